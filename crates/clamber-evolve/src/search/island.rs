//! An island: a subpopulation that breeds by itself.

use std::ops::Range;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::breed::Breeder;
use super::front::{Front, Member, effective_size};
use super::problem::{Problem, mix};
use crate::formula::Node;
use crate::interpreter::{Fitness, Programs};

/// How many trees an island keeps for each size.
const DEPTH: usize = 6;

/// Every fourth island is a hub, which receives the best trees of all islands as migrants and never
/// restarts. The others receive no migrants, so that they find other kinds of formula.
const ISLANDS_PER_HUB: usize = 4;
const MIGRATION_INTERVAL: u64 = 10;

/// An island that is no hub restarts when `STALL_LIMIT` trees in a row have not lowered its mean
/// cost by `NOTABLE_GAIN`.
const STALL_LIMIT: u64 = 20_000;
const NOTABLE_GAIN: f64 = 0.02;

/// Half of the restarts limit trees to a size from this range, since short trees are quick to fit.
const SHORT: Range<usize> = 12..32;

/// An island's state between two restarts. Checkpoints store its fields by name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Epoch {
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
    pub epoch: Epoch,
    pub offspring: Offspring,
}

/// An island's new trees.
pub(super) struct Offspring {
    generation: Option<u64>,
    pub nodes: Vec<Node>,
    /// Where each ends.
    ends: Vec<usize>,
    pub programs: Programs,
    pub fitness: Vec<Fitness>,
    /// Those that may join the island.
    pub candidates: Vec<Member>,
}

impl Island {
    pub fn new(number: usize, share: usize, programs: Programs, problem: &Problem) -> Self {
        Self {
            number,
            share,
            front: Front::new(DEPTH, problem),
            epoch: Epoch::new(number, 0, problem),
            offspring: Offspring {
                generation: None,
                nodes: Vec::new(),
                ends: Vec::new(),
                programs,
                fitness: Vec::new(),
                candidates: Vec::new(),
            },
        }
    }

    /// Moves it among the islands of another group, where it makes other random choices.
    pub fn renumber(&mut self, first: usize, is_new: bool, problem: &Problem) {
        self.number += first * ISLANDS_PER_HUB;
        if is_new {
            self.epoch = Epoch::new(self.number, 0, problem);
        }
    }

    pub fn has_bred(&self, generation: u64) -> bool {
        self.offspring.generation == Some(generation)
    }

    fn takes_migrants(&self, generation: u64) -> bool {
        is_hub(self.number) && generation.is_multiple_of(MIGRATION_INTERVAL)
    }

    fn is_stalled(&self) -> bool {
        !is_hub(self.number) && self.epoch.idle > STALL_LIMIT
    }

    /// Starts a generation.
    pub fn begin(&mut self, generation: u64, archive: &Front, problem: &Problem) {
        if self.takes_migrants(generation) {
            let migrants = Vec::from_iter(self.front.improvements(archive.leaders()));
            self.front.admit(migrants, problem);
        } else if self.is_stalled() {
            self.front = Front::new(DEPTH, problem);
            self.epoch = Epoch::new(self.number, generation, problem);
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
        let (offspring, mut child) = (&mut self.offspring, Vec::new());
        offspring.generation = Some(generation);
        offspring.nodes.clear();
        offspring.ends.clear();
        offspring.programs.clear();
        for _ in 0..self.share {
            breeder.breed(&mut child);
            offspring
                .programs
                .push_with_threshold(&child, self.front.threshold(effective_size(&child)));
            offspring.nodes.extend_from_slice(&child);
            offspring.ends.push(offspring.nodes.len());
        }
    }

    fn max_size(&self, problem: &Problem) -> usize {
        self.epoch.max_size.clamp(1, problem.max_tree)
    }

    /// Finds the new trees that got below their thresholds, or below `least_threshold`.
    pub fn find_candidates(&mut self, least_threshold: f32, problem: &Problem) {
        let (offspring, mut start) = (&mut self.offspring, 0);
        for (i, (&end, &fitness)) in offspring.ends.iter().zip(&offspring.fitness).enumerate() {
            let nodes = &mut offspring.nodes[std::mem::replace(&mut start, end)..end];
            // Many mutations leave the function as it was, and simplifying is expensive.
            if fitness.loss < offspring.programs.thresholds[i].max(least_threshold)
                && !self
                    .front
                    .has_duplicate(fitness.loss, effective_size(nodes))
            {
                offspring.programs.read_constants(i, nodes);
                offspring
                    .candidates
                    .extend(Member::new(nodes, fitness, problem));
            }
        }
    }

    /// Ends a generation. Waking threads takes as long as breeding, so it also breeds the next,
    /// unless the members are to change first.
    pub fn admit(&mut self, problem: &Problem) {
        self.front
            .admit(self.offspring.candidates.drain(..), problem);
        let cost = self.front.mean_cost(self.max_size(problem));
        let epoch = &mut self.epoch;
        epoch.idle = epoch.idle.saturating_add(self.share as u64);
        if cost < epoch.mark - NOTABLE_GAIN {
            (epoch.mark, epoch.idle) = (cost, 0);
        }
        if let Some(next) = self.offspring.generation.map(|generation| generation + 1)
            && !self.takes_migrants(next)
            && !self.is_stalled()
        {
            self.breed(next, problem);
        }
    }
}

fn is_hub(number: usize) -> bool {
    number.is_multiple_of(ISLANDS_PER_HUB)
}

impl Epoch {
    fn new(island: usize, generation: u64, problem: &Problem) -> Self {
        let mut random =
            Rng::with_seed(mix(mix(problem.settings.seed, !generation), island as u64));
        let is_short = !is_hub(island) && random.bool();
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
