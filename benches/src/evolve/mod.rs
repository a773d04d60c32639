//! `clamber-bench evolve`: the speed of fitness, and of whole generations.

mod tree;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, ensure};
use clamber_algorithms::{Engine, Tuning};
use clamber_evolve::{Data, Evaluator, Formula, Loss, Search, Settings, internal};
use clamber_runtime::Device;
use clap::{Args, ValueEnum};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::sweep::{self, Sweep};
use tree::{OPERATORS, Row, Tree, VARIABLES};

/// Trees whose losses the host checks, and how closely as a share of the target's variance.
const CHECKED: usize = 300;
const TOLERANCE: f64 = 5e-4;

/// Generations in which the trees grow to their usual size.
const WARM_UP: usize = 40;

/// Time the fitness of random trees, and generations of a search for formulas
#[derive(Args)]
pub struct Arguments {
    /// What to time
    #[arg(default_values = ["fitness", "generation", "search"])]
    parts: Vec<Part>,
    #[arg(long, value_delimiter = ',', default_values = ["100000", "1000"])]
    rows: Vec<usize>,
    #[arg(long, default_value_t = 10_000)]
    trees: usize,
    /// Timed runs or generations for each figure
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u16).range(1..))]
    repeats: u16,
    /// Time every combination of tuning values, as in 'score.vectors=2,4 score.trees=16,32'
    #[arg(long, value_name = "VALUES")]
    sweep: Vec<Sweep>,
    /// Write the random trees as JSON, for `peers/operon_fitness.py`
    #[arg(long, value_name = "FILE")]
    save_trees: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Random trees of + - * /, each under its best line
    Fitness,
    /// A search with those operators that fits no constants
    Generation,
    /// A search with the default settings
    Search,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = Device::open()?;
    let info = device.info();
    println!(
        "{} (driver {}, {} compute units), {} host threads; {} runs each",
        info.name,
        info.driver_version,
        info.compute_units,
        rayon::current_num_threads(),
        arguments.repeats
    );
    let mut random = StdRng::seed_from_u64(1);
    let trees = Vec::from_iter((0..arguments.trees).map(|_| Tree::random(&mut random)));
    let formulas = trees
        .iter()
        .map(Tree::formula)
        .collect::<Result<Vec<_>>>()?;
    if let Some(path) = &arguments.save_trees {
        std::fs::write(path, serde_json::to_string(&formulas)?)?;
    }
    let mut combinations = Vec::from_iter(arguments.sweep.iter().flat_map(Sweep::combinations));
    combinations.resize(combinations.len().max(1), Vec::new());

    for &count in &arguments.rows {
        let rows = Vec::from_iter((0..count).map(|_| row(&mut random)));
        let column = |c: usize| Vec::from_iter(rows.iter().map(|row| row[c]));
        let target = Data::new("y", column(VARIABLES));
        let data = (0..VARIABLES).fold(target, |data, c| data.column(format!("x{c}"), column(c)));
        let expected = trees
            .par_iter()
            .take(CHECKED)
            .map(|tree| tree.unexplained(&rows));
        let expected: Vec<_> = expected.collect();
        for settings in &combinations {
            let mut tuning = Tuning::for_device(&device);
            for (name, value) in settings {
                tuning.set(name, *value).map_err(Error::msg)?;
            }
            let trial = Trial {
                engine: Engine::with_tuning(&device, tuning),
                data: &data,
                rows: count,
                repeats: arguments.repeats.into(),
            };
            let all_rows = Settings::new().validation_share(0.0).test_share(0.0);
            for part in &arguments.parts {
                let figure = match part {
                    Part::Fitness => trial.fitness(&formulas, &expected),
                    Part::Generation => {
                        let settings = all_rows.clone().operators(&OPERATORS).fit_constants(false);
                        trial.generations(
                            "generation",
                            &settings.population(arguments.trees).max_size(100),
                        )
                    }
                    Part::Search => trial.generations("search", &all_rows),
                };
                println!("{}  {}", figure?, sweep::describe(settings));
            }
        }
    }
    Ok(())
}

/// The inputs are floats, and the target is one that no short formula gives.
fn row(random: &mut impl Rng) -> Row {
    let [a, b, c, d, e] = [(); VARIABLES].map(|()| f64::from(random.random_range(1.0..5.0f32)));
    let y = a * b.sin() + (c * d).sqrt() / e + (a - c).abs() + (b * e).ln() * d.cos();
    [a, b, c, d, e, y + random.random_range(-0.1..0.1)]
}

struct Trial<'a> {
    engine: Engine,
    data: &'a Data,
    rows: usize,
    repeats: usize,
}

impl Trial<'_> {
    fn fitness(&self, formulas: &[Formula], expected: &[Option<f64>]) -> Result<String> {
        let interpreter = internal::interpreter(&self.engine, self.data, Loss::Squared)?;
        let mut interpreter = interpreter.linear_scaling(true);
        let variance = interpreter.evaluate(&[Formula::constant(1.0)])?[0];
        let first = interpreter.evaluate(formulas)?;
        ensure!(
            expected.iter().any(Option::is_some),
            "no tree can be checked"
        );
        for (tree, (loss, expected)) in first.iter().zip(expected).enumerate() {
            let found = loss / variance;
            let is_right = expected.is_none_or(|expected| (found - expected).abs() < TOLERANCE);
            ensure!(
                is_right,
                "tree {tree} leaves {found} of the variance, not {expected:?}"
            );
        }
        let mut evaluate = || {
            ensure!(
                interpreter.evaluate(formulas)? == first,
                "the losses differ from run to run"
            );
            Ok(())
        };
        let mut median = |in_kernels| -> Result<f64> {
            let times = (0..self.repeats).map(|_| self.time(in_kernels, &mut evaluate));
            let mut times = times.collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            Ok(times[times.len() / 2])
        };
        let times = [median(false)?, median(true)?];
        let nodes = formulas.iter().map(Formula::size).sum::<usize>();
        Ok(self.describe("fitness", formulas.len() as u64, nodes as u64, times))
    }

    /// The search is run twice, since timing its kernels slows it.
    fn generations(&self, name: &str, settings: &Settings) -> Result<String> {
        let run = |in_kernels| -> Result<(Search, _, f64)> {
            let mut search = internal::search(&self.engine, self.data, settings)?;
            (0..WARM_UP).try_for_each(|_| search.step())?;
            let before = search.progress();
            // Generations overlap on the device, so they are timed together.
            self.engine.device.finish()?;
            let time = self.time(in_kernels, || {
                (0..self.repeats).try_for_each(|_| search.step())?;
                Ok(self.engine.device.finish()?)
            })?;
            Ok((search, before, time / self.repeats as f64))
        };
        let ((search, before, wall), (again, _, kernels)) = (run(false)?, run(true)?);
        let (after, model) = (search.progress(), search.model());
        ensure!(
            after.formula == again.progress().formula,
            "the search differs from run to run"
        );
        let exact = model
            .front()
            .last()
            .map_or(f64::NAN, |entry| entry.train.loss);
        ensure!(
            (exact / after.loss - 1.0).abs() < 0.02,
            "the best loss is {exact}, not {}",
            after.loss
        );
        let steps = after.generations - before.generations;
        let [trees, nodes] =
            [after.trees - before.trees, after.nodes - before.nodes].map(|n| n / steps);
        Ok(self.describe(name, trees, nodes, [wall, kernels]))
    }

    /// The seconds of `call`, or of its kernels.
    fn time(&self, in_kernels: bool, call: impl FnOnce() -> Result<()>) -> Result<f64> {
        let device = &self.engine.device;
        device.record_kernel_times(in_kernels);
        let start = Instant::now();
        call()?;
        let wall = start.elapsed();
        let kernels = device.take_kernel_times()?;
        let kernels: Duration = kernels.iter().map(|kernel| kernel.duration).sum();
        device.record_kernel_times(false);
        Ok(if in_kernels { kernels } else { wall }.as_secs_f64())
    }

    fn describe(&self, name: &str, trees: u64, nodes: u64, [wall, kernels]: [f64; 2]) -> String {
        let rate = |seconds| nodes as f64 * self.rows as f64 / seconds;
        let speed = match name {
            // Most fits end after a few of the rows.
            "search" => format!("{:.2e} trees/s", trees as f64 / wall),
            _ => format!(
                "{:.2e} nodes/s, {:.2e} in kernels",
                rate(wall),
                rate(kernels)
            ),
        };
        format!(
            "{name:<10} {:>6} rows  {trees} trees of {:.1} nodes  {:.3} ms, {:.2}x its kernels' {:.3} ms  {speed}",
            self.rows,
            nodes as f64 / trees as f64,
            wall * 1e3,
            wall / kernels,
            kernels * 1e3,
        )
    }
}
