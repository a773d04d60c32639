//! A share of the population that breeds by itself.

use std::ops::Range;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::breed::Breeder;
use super::front::{Front, Member, size_in_line};
use super::problem::{Problem, mix};
use crate::formula::Node;
use crate::interpreter::{Fitness, Programs};

/// How many trees an island keeps for each size.
const DEPTH: usize = 6;

/// One island in so many is a capital. It takes in the best of all islands every few generations,
/// and never starts afresh. The others take in nothing, so that they find other kinds of formula.
const ISLANDS_PER_CAPITAL: usize = 4;
const MIGRATION_INTERVAL: u64 = 10;

/// Such an island starts afresh when so many trees have not lowered its mean cost by so much.
const PATIENCE: u64 = 20_000;
const NOTABLE_GAIN: f64 = 0.02;

/// Half of them keep to one of these sizes at a time. Short trees are quick to fit.
const SHORT: Range<usize> = 12..32;

/// An island's life from one start to the next.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Era {
    /// The most nodes in its trees.
    max_size: usize,
    /// Trees that it has bred since its mean cost last fell notably, to `mark`.
    idle: u64,
    mark: f64,
}

pub(super) struct Island {
    number: usize,
    /// Trees that it breeds in a generation.
    pub share: usize,
    pub front: Front,
    pub era: Era,
    pub brood: Brood,
}

/// An island's new trees.
pub(super) struct Brood {
    generation: Option<u64>,
    pub nodes: Vec<Node>,
    /// Where each ends.
    ends: Vec<usize>,
    pub programs: Programs,
    pub fitness: Vec<Fitness>,
    /// Those that may join the island.
    pub successes: Vec<Member>,
}

impl Island {
    pub fn new(number: usize, share: usize, programs: Programs, problem: &Problem) -> Self {
        Self {
            number,
            share,
            front: Front::new(DEPTH, problem),
            era: Era::new(number, 0, problem),
            brood: Brood {
                generation: None,
                nodes: Vec::new(),
                ends: Vec::new(),
                programs,
                fitness: Vec::new(),
                successes: Vec::new(),
            },
        }
    }

    /// Moves it among the islands of another group, where it makes other random choices.
    pub fn renumber(&mut self, first: usize, is_new: bool, problem: &Problem) {
        self.number += first * ISLANDS_PER_CAPITAL;
        if is_new {
            self.era = Era::new(self.number, 0, problem);
        }
    }

    pub fn has_bred(&self, generation: u64) -> bool {
        self.brood.generation == Some(generation)
    }

    fn takes_migrants(&self, generation: u64) -> bool {
        is_capital(self.number) && generation.is_multiple_of(MIGRATION_INTERVAL)
    }

    fn is_stalled(&self) -> bool {
        !is_capital(self.number) && self.era.idle > PATIENCE
    }

    /// Starts a generation.
    pub fn begin(&mut self, generation: u64, archive: &Front, problem: &Problem) {
        if self.takes_migrants(generation) {
            let migrants = Vec::from_iter(self.front.improvements(archive.leaders()));
            self.front.admit(migrants, problem);
        } else if self.is_stalled() {
            self.front = Front::new(DEPTH, problem);
            self.era = Era::new(self.number, generation, problem);
        }
        self.breed(generation, problem);
    }

    fn breed(&mut self, generation: u64, problem: &Problem) {
        let seed = mix(mix(problem.settings.seed, generation), self.number as u64);
        let mut breeder = Breeder {
            problem,
            parents: &self.front,
            max_size: self.max_size(problem),
            random: Rng::with_seed(seed),
            spare: Vec::new(),
        };
        let (brood, mut child) = (&mut self.brood, Vec::new());
        brood.generation = Some(generation);
        brood.nodes.clear();
        brood.ends.clear();
        brood.programs.clear();
        for _ in 0..self.share {
            breeder.breed(&mut child);
            brood
                .programs
                .push_with_bar(&child, self.front.bar(size_in_line(&child)));
            brood.nodes.extend_from_slice(&child);
            brood.ends.push(brood.nodes.len());
        }
    }

    fn max_size(&self, problem: &Problem) -> usize {
        self.era.max_size.clamp(1, problem.max_tree)
    }

    /// Finds the new trees that got below their bars, or below `least_bar`.
    pub fn sift(&mut self, least_bar: f32, problem: &Problem) {
        let (brood, mut start) = (&mut self.brood, 0);
        for (i, (&end, &fitness)) in brood.ends.iter().zip(&brood.fitness).enumerate() {
            let nodes = &mut brood.nodes[std::mem::replace(&mut start, end)..end];
            // Many changes change nothing, and simplifying is dear.
            if fitness.loss < brood.programs.bars[i].max(least_bar)
                && !self.front.has_twin(fitness.loss, size_in_line(nodes))
            {
                brood.programs.read_constants(i, nodes);
                brood.successes.extend(Member::new(nodes, fitness, problem));
            }
        }
    }

    /// Ends a generation. Waking threads takes as long as breeding, so it also breeds the next,
    /// unless the members are to change first.
    pub fn admit(&mut self, problem: &Problem) {
        self.front.admit(self.brood.successes.drain(..), problem);
        let cost = self.front.mean_cost(self.max_size(problem));
        let era = &mut self.era;
        era.idle = era.idle.saturating_add(self.share as u64);
        if cost < era.mark - NOTABLE_GAIN {
            (era.mark, era.idle) = (cost, 0);
        }
        if let Some(next) = self.brood.generation.map(|generation| generation + 1)
            && !self.takes_migrants(next)
            && !self.is_stalled()
        {
            self.breed(next, problem);
        }
    }
}

fn is_capital(number: usize) -> bool {
    number.is_multiple_of(ISLANDS_PER_CAPITAL)
}

impl Era {
    fn new(island: usize, generation: u64, problem: &Problem) -> Self {
        let mut random =
            Rng::with_seed(mix(mix(problem.settings.seed, !generation), island as u64));
        let is_short = !is_capital(island) && random.bool();
        Self {
            max_size: if is_short {
                random.usize(SHORT)
            } else {
                problem.max_tree
            },
            idle: 0,
            mark: 0.0,
        }
    }
}
