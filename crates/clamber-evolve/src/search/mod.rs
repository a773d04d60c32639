//! Symbolic regression.

mod breed;
mod checkpoint;
mod finish;
mod front;
mod island;
mod judge;
mod polish;
mod problem;

use std::fmt;

use clamber_algorithms::Engine;
use clamber_runtime::Device;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::interpreter::Fitness;
use crate::settings::SMALLEST_ISLAND;
use crate::{Data, Formula, Model, Part, Settings, knob};
use breed::Repertoire;
use front::Front;
use island::{Brood, Island};
use judge::Judge;
use problem::{Problem, mix};

/// The trees that an island breeds in a generation, unless the settings say otherwise.
const ISLAND_SHARE: usize = 256;

/// The host breeds and selects for one wave of islands while the device works on another.
const WAVES: usize = 2;

/// A formula is exact if its errors are within this share of the target's deviation. The search
/// for a shorter one is given up after so many more trees.
const EXACT: f64 = 1e-5;
const TREES_AFTER_EXACT: u64 = 500_000;

/// A search for formulas that predict a column, one generation at a time.
///
/// The same data, settings and number of steps give the same formulas on the same device.
pub struct Search {
    problem: Problem,
    repertoire: Repertoire,
    judge: Judge,
    islands: Vec<Island>,
    /// The best that any island has had.
    archive: Front,
    tally: Tally,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    generations: u64,
    trees: u64,
    nodes: u64,
    /// The trees that had been scored when the best last changed its size, or was not exact.
    trees_at_change: u64,
}

/// Where a search stands.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Generations so far, those before a checkpoint included.
    pub generations: u64,
    /// Trees scored so far.
    pub trees: u64,
    /// Their nodes.
    pub nodes: u64,
    /// The formula that does best on the training rows for its size, before its final polish.
    pub formula: Formula,
    /// Its mean loss on those rows, in the target's units, from single precision.
    pub loss: f64,
    /// That loss as a share of the best constant's. For squared error it is 1 - R².
    pub relative_loss: f64,
    /// Whether the formula fits to within rounding, and no shorter one has turned up for a while.
    pub is_solved: bool,
}

impl Search {
    /// Checks and splits the data, uploads it and builds the kernels.
    pub fn new(device: &Device, data: &Data, settings: &Settings) -> Result<Self> {
        Self::with_engine(&Engine::new(device), data, settings)
    }

    pub(crate) fn with_engine(engine: &Engine, data: &Data, settings: &Settings) -> Result<Self> {
        settings.check()?;
        let least = settings.islands.unwrap_or(1) * SMALLEST_ISLAND;
        let population = (settings.population).unwrap_or(engine.tuning.population.max(least));
        let count = (settings.islands).unwrap_or(population.div_ceil(ISLAND_SHARE));
        let settings = settings.clone().population(population).islands(count);
        let (problem, sample) = Problem::new(data, settings, engine.tuning.fit_rows)?;
        let island = |number| {
            let share = (population + number) / count;
            Island::new(number, share, size_limit(&problem, number, 0), &problem)
        };
        Ok(Self {
            repertoire: Repertoire::new(&problem.settings.operators),
            judge: Judge::new(engine, &sample, &problem)?,
            islands: (0..count).map(island).collect(),
            archive: Front::new(knob!("adepth", 2.0) as usize, &problem),
            tally: Tally::default(),
            problem,
        })
    }

    /// Runs one generation. That takes milliseconds, or on a huge table seconds.
    pub fn step(&mut self) -> Result<()> {
        let Self {
            problem,
            repertoire,
            judge,
            archive,
            tally,
            ..
        } = self;
        let admit =
            |islands: &mut [Island], broods: Vec<Brood>, fitness: Vec<Fitness>| -> Result<()> {
                let successes = judge.select(broods, &fitness, problem)?;
                let islands = islands.par_iter_mut().zip(successes);
                islands.for_each(|(island, successes)| island.admit(successes, problem));
                Ok(())
            };
        let wave = self
            .islands
            .len()
            .div_ceil(knob!("waves", WAVES as f64) as usize);
        let mut running = None;
        for islands in self.islands.chunks_mut(wave) {
            let broods: Vec<_> = (islands.par_iter())
                .map(|island| {
                    island.breed(
                        problem,
                        repertoire,
                        archive,
                        tally.generations,
                        judge.programs(),
                    )
                })
                .collect();
            tally.trees += islands
                .iter()
                .map(|island| island.share as u64)
                .sum::<u64>();
            tally.nodes += broods.iter().map(|brood| brood.nodes() as u64).sum::<u64>();
            // There is one queue, so the last wave's results must be read before this one starts.
            let mut earlier: Option<(&mut [Island], Vec<Brood>, _)> = running.take();
            let fitness = earlier
                .as_mut()
                .map(|(_, broods, batch)| judge.collect(batch, broods));
            let batch = judge.start(&broods)?;
            running = Some((islands, broods, batch));
            if let Some(((islands, broods, _), fitness)) = earlier.zip(fitness) {
                admit(islands, broods, fitness?)?;
            }
        }
        if let Some((islands, mut broods, batch)) = running {
            let fitness = judge.collect(&batch, &mut broods)?;
            admit(islands, broods, fitness)?;
        }
        self.tally.generations += 1;
        self.keep_the_best();
        self.migrate();
        Ok(())
    }

    fn keep_the_best(&mut self) {
        let best_size = |front: &Front| front.best().map(|best| best.member.tree.size());
        let before = best_size(&self.archive);
        let leaders = self
            .islands
            .iter()
            .flat_map(|island| island.front.leaders());
        let newcomers = Vec::from_iter(self.archive.improvements(leaders));
        self.archive.admit(newcomers, &self.problem);
        let exact = self.problem.loss_of(EXACT) as f32;
        let is_exact = (self.archive.best()).is_some_and(|best| best.member.fitness.loss < exact);
        if !is_exact || best_size(&self.archive) != before {
            self.tally.trees_at_change = self.tally.trees;
        }
    }

    fn migrate(&mut self) {
        let (problem, generation) = (&self.problem, self.tally.generations);
        let capitals = (self.islands.len() as f64 * knob!("capitals", 0.25)).ceil() as usize;
        for island in &mut self.islands {
            if island.number < capitals {
                if generation % knob!("migrate", 10.0) as u64 == 0 {
                    let migrants =
                        Vec::from_iter(island.front.improvements(self.archive.leaders()));
                    island.front.admit(migrants, problem);
                }
            } else if island.is_stuck() {
                let max_size = size_limit(problem, island.number, generation);
                *island = Island::new(island.number, island.share, max_size, problem);
            }
        }
    }

    /// Where the search stands. This is cheap.
    pub fn progress(&self) -> Progress {
        let (problem, tally) = (&self.problem, self.tally);
        let best = self.archive.best().map(|best| &best.member);
        let loss = best.map_or(problem.baseline.1, |best| best.fitness.loss.into());
        Progress {
            generations: tally.generations,
            trees: tally.trees,
            nodes: tally.nodes,
            formula: finish::formula(problem, best),
            loss: loss * problem.settings.loss.of(problem.target.scale),
            relative_loss: loss / problem.baseline.1,
            is_solved: tally.trees.saturating_sub(tally.trees_at_change) >= TREES_AFTER_EXACT,
        }
    }

    /// The settings, with those that were left to the device filled in.
    pub fn settings(&self) -> &Settings {
        &self.problem.settings
    }

    /// What each row of the data is used for.
    pub fn parts(&self) -> &[Part] {
        &self.problem.parts
    }

    /// The front so far, polished and scored in double precision. The search can go on afterwards.
    pub fn model(&self) -> Model {
        finish::model(&self.problem, &self.archive)
    }
}

/// Some islands are kept to short trees, among which an exact formula is soonest found.
fn size_limit(problem: &Problem, island: usize, generation: u64) -> usize {
    let draw = mix(mix(problem.settings.seed, !generation), island as u64);
    let is_short = island > 1 && (draw % 100) < (knob!("short", 0.5) * 100.0) as u64;
    problem.max_tree.min(if is_short {
        12 + (draw >> 32) as usize % 20
    } else {
        usize::MAX
    })
}

impl fmt::Debug for Search {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_tuple("Search"))
            .field(&self.progress())
            .finish()
    }
}
