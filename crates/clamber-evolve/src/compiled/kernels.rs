//! Scores individuals by building and launching each one.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use clamber_runtime::{Build, BuildPool, Error, Program, Source, internal};

use super::infinite_if_nan;
use crate::Evaluator;
use crate::error::Result;

const KEPT_LOGS: usize = 16;
const MAX_LOG_BYTES: usize = 4096;

type Key = blake3::Hash;
type Launcher<'a> = dyn FnMut(&Program) -> Result<f64> + 'a;

/// An [`Evaluator`] for individuals that are OpenCL C.
///
/// Each is scored as soon as it is built, while the pool goes on with the others. One that cannot
/// be built, or whose loss is NaN, gets infinity.
#[must_use]
pub struct Compiled<'a, I> {
    pool: BuildPool,
    source: Box<dyn FnMut(&I) -> Source + 'a>,
    loss: Box<Launcher<'a>>,
    remembered_generations: usize,
    memory: HashMap<Key, Memory>,
    tally: Tally,
    logs: Vec<String>,
}

/// What a [`Compiled`] has done in all its evaluations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Sources that became programs, through the compiler or from the cache.
    pub built: u64,
    /// Sources that could not be built.
    pub failed: u64,
    /// Individuals that needed no build, as an equal source had one.
    pub repeated: u64,
}

struct Memory {
    loss: f64,
    /// The number of finished generations, from the last that had this source on.
    age: usize,
}

/// The outcome of one generation. It is taken in whole or not at all, so that an error leaves
/// nothing behind that depends on the order of the builds.
struct Scores {
    losses: Vec<f64>,
    failed: u64,
    /// The failures that come first in the population, by position.
    logs: BTreeMap<usize, String>,
}

impl<'a, I> Compiled<'a, I> {
    /// `source` gives an individual's code together with the fitness kernel. `loss` launches the
    /// program that was built from it, on the calling thread, and returns how bad it is.
    ///
    /// Programs come in any order, so `loss` should reset whatever it reuses. An error from it
    /// ends the evaluation. On PoCL, tell `pool` the [range](BuildPool::expect_launch) of its launch.
    pub fn new(
        mut pool: BuildPool,
        source: impl FnMut(&I) -> Source + 'a,
        loss: impl FnMut(&Program) -> Result<f64> + 'a,
    ) -> Self {
        internal::always_use_workers(&mut pool);
        Self {
            pool,
            source: Box::new(source),
            loss: Box::new(loss),
            remembered_generations: 32,
            memory: HashMap::new(),
            tally: Tally::default(),
            logs: Vec::new(),
        }
    }

    /// Sets for how many generations a source's loss is reused, counting the last one that had the
    /// source. The default is 32. With 1, only equal sources within a population share a loss.
    /// With 0, every individual is launched every time, which suits a noisy loss.
    pub fn remember(mut self, generations: usize) -> Self {
        self.remembered_generations = generations;
        self.forget();
        self
    }

    /// How many sources were built, failed or repeated.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Why sources could not be built: up to 16 logs, each cut to about 4 KiB. The latest
    /// generation's come first, in the order of its population.
    pub fn build_logs(&self) -> &[String] {
        &self.logs
    }

    fn forget(&mut self) {
        let generations = self.remembered_generations;
        self.memory.retain(|_, memory| memory.age < generations);
    }

    /// Fills in the losses at `positions[n]`, the individuals that have `sources[n]`.
    fn score(
        &mut self,
        sources: Vec<Source>,
        positions: &[Vec<usize>],
        scores: &mut Scores,
    ) -> Result<()> {
        for Build { index, result, .. } in self.pool.build(sources) {
            let positions = &positions[index];
            match result {
                Ok(program) => {
                    let mut shared = None;
                    for &position in positions {
                        let loss = shared.map_or_else(|| (self.loss)(&program), Ok)?;
                        shared = (self.remembered_generations > 0).then_some(loss);
                        scores.losses[position] = infinite_if_nan(loss);
                    }
                }
                // `Unsupported` is a source that uses doubles on a device without them.
                Err(
                    error @ (Error::Build { .. }
                    | Error::Compiler { .. }
                    | Error::Unsupported { .. }),
                ) => scores.fail(positions[0], &error),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

impl<I> Evaluator<I> for Compiled<'_, I> {
    fn evaluate(&mut self, population: &[I]) -> Result<Vec<f64>> {
        let mut scores = Scores {
            losses: vec![f64::INFINITY; population.len()],
            failed: 0,
            logs: BTreeMap::new(),
        };
        let (mut keys, mut sources, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let mut indices = HashMap::new();
        for (position, individual) in population.iter().enumerate() {
            let source = (self.source)(individual);
            let key = key_of(&source);
            keys.push(key);
            if let Some(memory) = self.memory.get(&key) {
                scores.losses[position] = memory.loss;
                continue;
            }
            let index = *indices.entry(key).or_insert_with(|| {
                sources.push(source);
                positions.push(Vec::new());
                sources.len() - 1
            });
            positions[index].push(position);
        }
        self.score(sources, &positions, &mut scores)?;

        self.tally.built += positions.len() as u64 - scores.failed;
        self.tally.failed += scores.failed;
        self.tally.repeated += (population.len() - positions.len()) as u64;
        self.logs.splice(..0, scores.logs.into_values());
        self.logs.truncate(KEPT_LOGS);
        for (key, &loss) in keys.into_iter().zip(&scores.losses) {
            self.memory.insert(key, Memory { loss, age: 0 });
        }
        self.memory.values_mut().for_each(|memory| memory.age += 1);
        self.forget();
        Ok(scores.losses)
    }
}

impl<I> fmt::Debug for Compiled<'_, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Compiled"))
            .field("pool", &self.pool)
            .field("tally", &self.tally)
            .finish_non_exhaustive()
    }
}

impl Scores {
    fn fail(&mut self, position: usize, error: &Error) {
        let mut log = error.to_string();
        if log.len() > MAX_LOG_BYTES {
            let end = (0..=MAX_LOG_BYTES).rfind(|&end| log.is_char_boundary(end));
            log = format!("{}\n[cut short]", &log[..end.unwrap_or(0)]);
        }
        self.failed += 1;
        self.logs.insert(position, log);
        if self.logs.len() > KEPT_LOGS {
            self.logs.pop_last();
        }
    }
}

/// The derived `Debug` form has every part of a source, quoted, so no two sources share one.
fn key_of(source: &Source) -> Key {
    blake3::hash(format!("{source:?}").as_bytes())
}
