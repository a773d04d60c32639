//! Symbolic regression.

mod breed;
mod checkpoint;
mod evaluation;
mod finish;
mod front;
mod group;
mod island;
mod patterns;
mod polish;
mod problem;
mod split;

use std::fmt;
use std::ops::Range;

use clamber_algorithms::Engine;
use clamber_runtime::Device;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::interpreter::Batch;
use crate::settings::SMALLEST_ISLAND;
use crate::{Data, Formula, Model, Part, Settings};
use evaluation::Evaluation;
use front::Front;
pub use group::Group;
use island::Island;
use problem::Problem;
use split::SplitBy;

/// The trees that an island breeds in a generation, unless the settings say otherwise.
const ISLAND_SHARE: usize = 256;

/// A formula is exact if its errors are within this share of the target's deviation. The search
/// for a shorter one is given up after so many more trees.
const EXACT: f64 = 1e-6;
const TREES_AFTER_EXACT: u64 = 500_000;

/// A search for formulas that predict a column, one generation at a time.
///
/// The same data, settings and number of steps give the same formulas on the same device.
pub struct Search {
    problem: Problem,
    evaluation: Evaluation,
    islands: Vec<Island>,
    /// The islands in a wave. It has no bearing on the result.
    wave: usize,
    /// The next generation's first wave, if the device has it already.
    head_start: Option<Batch>,
    /// The best that any island has had.
    archive: Front,
    tally: Counters,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counters {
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
        Self::with_split(engine, data, settings, None)
    }

    fn with_split(
        engine: &Engine,
        data: &Data,
        settings: &Settings,
        by: Option<SplitBy>,
    ) -> Result<Self> {
        settings.check()?;
        let least = settings.islands.unwrap_or(1) * SMALLEST_ISLAND;
        let population = (settings.population).unwrap_or(engine.tuning.population.max(least));
        let count = (settings.islands).unwrap_or(population.div_ceil(ISLAND_SHARE));
        let settings = settings.clone().population(population).islands(count);
        let (problem, sample) = Problem::new(data, settings, by)?;
        let evaluation = Evaluation::new(engine, &sample, &problem)?;
        let island = |n| Island::new(n, (population + n) / count, evaluation.programs(), &problem);
        Ok(Self {
            wave: count.div_ceil(engine.tuning.waves.max(1)),
            head_start: None,
            islands: (0..count).map(island).collect(),
            archive: Front::new(1, &problem),
            tally: Counters::default(),
            evaluation,
            problem,
        })
    }

    /// Runs one generation. That takes milliseconds, or on a huge table seconds.
    pub fn step(&mut self) -> Result<()> {
        let (generation, count) = (self.tally.generations, self.islands.len());
        let length = self.wave;
        let wave = |first: usize| first..count.min(first + length);
        let mut running = self.head_start.take();
        for first in (0..count).step_by(length) {
            let batch = match running.take() {
                Some(batch) => batch,
                None => self.start(wave(first))?,
            };
            let next = wave(first).end % count;
            if next > 0 {
                self.breed(wave(next));
            }
            // There is one queue, so this wave's results must be read before the next one starts.
            self.evaluation
                .collect(&batch, &mut self.islands[wave(first)])?;
            for island in &self.islands[wave(first)] {
                self.tally.trees += island.share as u64;
                self.tally.nodes += island.offspring.nodes.len() as u64;
            }
            let is_ahead = |island: &Island| island.has_bred(generation + 1);
            if next > 0 || self.islands[wave(0)].iter().all(is_ahead) {
                running = Some(self.evaluation.start(&self.islands[wave(next)])?);
            }
            (self.evaluation).select(&mut self.islands[wave(first)], &self.problem)?;
        }
        self.head_start = running;
        self.tally.generations += 1;
        self.keep_the_best();
        Ok(())
    }

    /// Breeds this generation's offspring on those of the islands that have not done so in advance.
    fn breed(&mut self, islands: Range<usize>) {
        let generation = self.tally.generations;
        let islands = self.islands[islands].iter_mut();
        let waiting = Vec::from_iter(islands.filter(|island| !island.has_bred(generation)));
        (waiting.into_par_iter())
            .for_each(|island| island.begin(generation, &self.archive, &self.problem));
    }

    fn start(&mut self, islands: Range<usize>) -> Result<Batch> {
        self.breed(islands.clone());
        self.evaluation.start(&self.islands[islands])
    }

    fn keep_the_best(&mut self) {
        let best_size = |front: &Front| front.best().map(|best| best.size);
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

    /// What each row of the data is used for. Copies of a row share their part.
    pub fn parts(&self) -> &[Part] {
        &self.problem.split.parts
    }

    /// The front so far, polished and scored in double precision. The search can go on afterwards.
    pub fn model(&self) -> Model {
        finish::model(&self.problem, &self.archive)
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_tuple("Search"))
            .field(&self.progress())
            .finish()
    }
}
