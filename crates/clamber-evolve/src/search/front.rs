//! The trees that survive: for each size, the few best that are no larger.

use serde::{Deserialize, Serialize};

use super::problem::{Problem, mix};
use crate::formula::{Node, is_bounded, operands};
use crate::interpreter::Fitness;
use crate::{Formula, Operator};

/// Errors below this share of the target's deviation are single-precision rounding.
const ROUNDING: f64 = 6e-7;

/// A tree that may have a pole is penalised by about this share of its loss, which an exact formula
/// still outweighs.
const RISK: f64 = 0.2;

/// Two trees whose losses differ by less than this share are taken for one function.
const SAME_LOSS: f32 = 1e-4;

fn is_same(a: f32, b: f32) -> bool {
    (a - b).abs() <= SAME_LOSS * b
}

/// The size that selection counts. Linear scaling absorbs the `c` of `c / g`, so that tree is no
/// longer than a scaled `g`.
pub(super) fn effective_size(nodes: &[Node]) -> usize {
    match nodes {
        [Node::Constant(_), .., Node::Apply(Operator::Div)] if operands(nodes).0.len() == 1 => {
            nodes.len() - 2
        }
        _ => nodes.len(),
    }
}

/// A tree that has been scored and simplified.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub tree: Formula,
    pub fitness: Fitness,
    /// The loss that it was admitted with, which may be from fewer rows than its fitness.
    pub first_loss: f32,
    /// Whether it may have a pole, or no value, between the rows.
    pub is_risky: bool,
}

impl Member {
    /// `None` if it simplifies to a constant, or its slope or intercept is out of an `f32`'s range.
    pub fn new(nodes: &[Node], fitness: Fitness, problem: &Problem) -> Option<Self> {
        let (nodes, factor, term) = problem.simplifier().simplify_within_line(nodes);
        let slope = f64::from(fitness.slope);
        let fitness = Fitness {
            slope: (slope * factor) as f32,
            intercept: (f64::from(fitness.intercept) + slope * term) as f32,
            ..fitness
        };
        let is_sound = fitness.slope.is_normal() && fitness.intercept.is_finite();
        let tree = Formula::try_from(nodes).ok()?;
        (is_sound && !matches!(tree.nodes[..], [Node::Constant(_)])).then(|| Self {
            is_risky: !is_bounded(&tree.nodes, &problem.bounds),
            tree,
            fitness,
            first_loss: fitness.loss,
        })
    }

    /// What selection minimises.
    pub fn cost(&self, problem: &Problem) -> f64 {
        let loss = f64::from(self.fitness.loss).max(problem.loss_of(ROUNDING));
        loss.ln() + self.penalty(problem)
    }

    fn penalty(&self, problem: &Problem) -> f64 {
        let risk = if self.is_risky { RISK } else { 0.0 };
        problem.parsimony * effective_size(&self.tree.nodes) as f64 + risk
    }

    /// The same for trees that differ only in their constants.
    fn shape(&self) -> u64 {
        self.tree.nodes.iter().fold(0, |hash, node| match *node {
            Node::Constant(_) => mix(hash, 0),
            Node::Apply(operator) => mix(hash, 1 + operator as u64),
            Node::Variable { column } => mix(hash, 64 + u64::from(column)),
        })
    }
}

/// A member, and what follows from it and the others.
#[derive(Clone)]
pub(super) struct Ranked {
    pub member: Member,
    pub size: usize,
    pub cost: f64,
    shape: u64,
    /// How many members cost less and are no larger.
    pub rank: usize,
}

#[derive(Clone)]
pub(super) struct Front {
    /// In order of size.
    pub members: Vec<Ranked>,
    /// A member's rank is below this.
    depth: usize,
    /// For each size, the first loss that a new tree must get below to have a chance.
    thresholds: Vec<f32>,
}

impl Front {
    pub fn new(depth: usize, problem: &Problem) -> Self {
        Self {
            members: Vec::new(),
            depth,
            thresholds: vec![f32::INFINITY; problem.max_tree + 1],
        }
    }

    pub fn threshold(&self, size: usize) -> f32 {
        self.thresholds[size]
    }

    /// Whether a member that is no larger than `size` came in with the same loss.
    pub fn has_duplicate(&self, loss: f32, size: usize) -> bool {
        (self.members.iter().take_while(|ranked| ranked.size <= size))
            .any(|ranked| is_same(ranked.member.first_loss, loss))
    }

    /// The member that costs least.
    pub fn best(&self) -> Option<&Ranked> {
        self.leaders().last()
    }

    /// The members that cost less than every smaller one.
    pub fn leaders(&self) -> impl Iterator<Item = &Ranked> {
        self.members.iter().filter(|member| member.rank == 0)
    }

    /// The least cost within each size up to `max_size`, on average.
    pub fn mean_cost(&self, max_size: usize) -> f64 {
        let (mut total, mut size, mut cost) = (0.0, 0, 0.0);
        for leader in self.leaders() {
            total += cost * (leader.size - size) as f64;
            (size, cost) = (leader.size, leader.cost);
        }
        (total + cost * (max_size + 1).saturating_sub(size) as f64) / max_size as f64
    }

    /// Copies of those of another front's members that would have rank 0 in this front.
    pub fn improvements<'a>(
        &self,
        others: impl Iterator<Item = &'a Ranked>,
    ) -> impl Iterator<Item = Member> {
        let mut least = vec![f64::INFINITY; self.thresholds.len()];
        for leader in self.leaders() {
            least[leader.size..].fill(leader.cost);
        }
        let better = others.filter(move |other| other.cost < least[other.size]);
        better.map(|other| other.member.clone())
    }

    /// Adds members, and drops those that are then not among the best.
    pub fn admit(&mut self, newcomers: impl IntoIterator<Item = Member>, problem: &Problem) {
        let mut all = std::mem::take(&mut self.members);
        let newcomers = newcomers
            .into_iter()
            .filter(|new| new.fitness.loss.is_finite());
        all.extend(newcomers.map(|member| Ranked {
            size: effective_size(&member.tree.nodes),
            cost: member.cost(problem),
            shape: member.shape(),
            rank: 0,
            member,
        }));
        all.sort_by(|a, b| a.size.cmp(&b.size).then(a.cost.total_cmp(&b.cost)));

        // The places in `self.members` of the best so far, from the best.
        let mut best = Vec::<usize>::new();
        let mut all = all.into_iter().peekable();
        for limit in 0..self.thresholds.len() {
            let first_of_size = self.members.len();
            while let Some(mut ranked) = all.next_if(|ranked| ranked.size == limit) {
                ranked.rank = best.partition_point(|&at| self.members[at].cost <= ranked.cost);
                let loss = ranked.member.fitness.loss;
                let is_duplicate =
                    |&at: &usize| is_same(self.members[at].member.fitness.loss, loss);
                if ranked.rank >= self.depth
                    || best[..ranked.rank].iter().any(is_duplicate)
                    || (self.members[first_of_size..].iter())
                        .any(|other| other.shape == ranked.shape)
                {
                    continue;
                }
                best.insert(ranked.rank, self.members.len());
                best.truncate(self.depth);
                self.members.push(ranked);
            }
            self.thresholds[limit] = best.get(self.depth - 1).map_or(f32::INFINITY, |&at| {
                let last = &self.members[at].member;
                let advantage = last.penalty(problem) - problem.parsimony * limit as f64;
                last.first_loss.max(problem.loss_of(ROUNDING) as f32) * advantage.exp() as f32
            });
        }
    }
}
