//! A share of the population that breeds by itself.

use serde::{Deserialize, Serialize};

use super::breed::{Breeder, Repertoire};
use super::front::{Front, Member};
use super::problem::{Problem, mix};
use crate::formula::Node;
use crate::interpreter::{Fitness, Programs};
use crate::knob;

/// What an island remembers beside its members.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct History {
    /// The most nodes in its trees.
    pub max_size: usize,
    /// Generations since it began, and since its mean cost last fell notably, to `mark`.
    pub age: u64,
    pub idle: u64,
    pub mark: f64,
}

pub(super) struct Island {
    pub number: usize,
    pub front: Front,
    pub history: History,
    /// Trees that it breeds in a generation.
    pub share: usize,
}

/// An island's new trees.
pub(super) struct Brood {
    nodes: Vec<Node>,
    /// Where each ends.
    ends: Vec<usize>,
    pub programs: Programs,
    pub bars: Vec<f32>,
}

impl Brood {
    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// The trees that got below their bars, or below `least_bar`, with their fitted constants.
    pub fn successes(
        &mut self,
        fitness: &[Fitness],
        least_bar: f32,
        problem: &Problem,
    ) -> Vec<Member> {
        let passed = (0..fitness.len()).filter(|&i| fitness[i].loss < self.bars[i].max(least_bar));
        Vec::from_iter(passed.filter_map(|i| {
            let start = i.checked_sub(1).map_or(0, |before| self.ends[before]);
            let nodes = &mut self.nodes[start..self.ends[i]];
            self.programs.read_constants(i, nodes);
            Member::new(nodes, fitness[i], problem)
        }))
    }
}

impl Island {
    pub fn new(number: usize, share: usize, max_size: usize, problem: &Problem) -> Self {
        Self {
            number,
            front: Front::new(knob!("depth", 4.0) as usize, problem),
            history: History {
                max_size,
                age: 0,
                idle: 0,
                mark: 0.0,
            },
            share,
        }
    }

    pub fn breed(
        &self,
        problem: &Problem,
        repertoire: &Repertoire,
        abroad: &Front,
        generation: u64,
        programs: Programs,
    ) -> Brood {
        let seed = mix(
            mix(problem.settings.seed, generation + 1),
            self.number as u64,
        );
        let mut breeder = Breeder {
            problem,
            repertoire,
            parents: &self.front,
            abroad,
            max_size: self.history.max_size,
            random: fastrand::Rng::with_seed(seed),
            spare: Vec::new(),
        };
        let mut brood = Brood {
            nodes: Vec::with_capacity(self.share * self.history.max_size),
            ends: Vec::with_capacity(self.share),
            programs,
            bars: Vec::with_capacity(self.share),
        };
        let mut child = Vec::new();
        for _ in 0..self.share {
            breeder.breed(&mut child);
            brood.programs.push(&child);
            brood.nodes.extend_from_slice(&child);
            brood.ends.push(brood.nodes.len());
            brood.bars.push(self.front.bar(child.len()));
        }
        brood
    }

    /// Ends a generation.
    pub fn admit(&mut self, newcomers: Vec<Member>, problem: &Problem) {
        self.front.admit(newcomers, problem);
        let history = &mut self.history;
        let cost = self.front.mean_cost(history.max_size);
        history.age += 1;
        history.idle += 1;
        if cost < history.mark - knob!("gain", 0.02) {
            (history.mark, history.idle) = (cost, 0);
        }
    }

    /// Whether its time would be better spent on a new start.
    pub fn is_stuck(&self) -> bool {
        self.history.idle as f64 * self.share as f64 > knob!("patience", 20000.0)
    }
}
