//! How fast kernels are built: by the driver alone, by the pool, and under `clamber run`.

mod endurance;
mod formula;
mod trial;

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use clamber_runtime::{BuildPool, DeviceKind};
use clap::ValueEnum;

use crate::open_device;
use crate::rerun::{self, Clamber};
use trial::{Seconds, Trial, Way};

/// Times the building of random one-expression kernels that no cache has seen.
///
/// Each figure comes from a new process and an empty Clamber cache, after a warm-up in which the
/// workers start. Kernels' results are checked against the host's.
#[derive(clap::Args)]
pub struct Arguments {
    /// What to time, beside one thread [default: all]
    rows: Vec<Row>,
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    /// Workers and threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Multiply the number of kernels in each figure by this
    #[arg(long, default_value = "1")]
    scale: f64,
    /// Turn off NVIDIA's and PoCL's own caches
    #[arg(long)]
    no_driver_cache: bool,
    /// Instead, build N kernels in a row and show the memory in use
    #[arg(long, value_name = "N")]
    endurance: Option<NonZeroUsize>,
    /// Do that without merging
    #[arg(long, requires = "endurance")]
    no_merge: bool,
    #[command(flatten)]
    clamber: Clamber,
    /// Run this JSON trial here, and print its times
    #[arg(long, hide = true)]
    trial: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// The driver, from many threads
    Threads,
    /// Separate programs of one thread each, which shows what the machine's cores can give
    Processes,
    /// The threaded program under `clamber run`
    Run,
    /// `BuildPool` without merging
    Pool,
    /// `BuildPool`
    Merged,
}

struct Bench<'a> {
    arguments: &'a Arguments,
    jobs: usize,
    device: String,
    is_cpu: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if let Some(trial) = &arguments.trial {
        return rerun::answer(trial, Trial::run);
    }
    let device = open_device(arguments.device.as_deref())?;
    let info = device.info();
    let jobs = arguments
        .jobs
        .map_or_else(thread::available_parallelism, Ok)?;
    let state = if arguments.no_driver_cache {
        "off"
    } else {
        "on"
    };
    println!(
        "{} (driver {}); {jobs} jobs; the driver's cache is {state}",
        info.name, info.driver_version
    );
    if let Some(count) = arguments.endurance {
        let pool = BuildPool::new(&device).workers(jobs.get());
        let pool = pool.merge(!arguments.no_merge);
        return endurance::run(&device, &pool, rand::random(), count.get());
    }
    let bench = Bench {
        arguments,
        jobs: jobs.get(),
        device: info.name.clone(),
        is_cpu: info.kind == DeviceKind::Cpu,
    };
    println!(
        "{:<10}{:>22}{:>22}{:>12}{:>16}",
        "kernels/s", "to the build's end", "to the first launch", "warm-up", "cache hit"
    );
    let base = bench.row(None, None)?;
    for &row in Row::value_variants() {
        if arguments.rows.is_empty() || arguments.rows.contains(&row) {
            bench.row(Some(row), Some(base))?;
        }
    }
    Ok(())
}

impl Bench<'_> {
    /// Prints a row, or that of one thread, and returns its two rates.
    fn row(&self, row: Option<Row>, base: Option<[f64; 2]>) -> Result<[f64; 2]> {
        let (jobs, workers) = (self.jobs, self.jobs);
        let pool = |merge| Way::Pool { workers, merge };
        // On a GPU each takes about four seconds. PoCL is four times slower.
        let (way, warm_up, count) = match row {
            None => (Way::Threads(1), 1, 48),
            Some(Row::Threads) => (Way::Threads(jobs), 1, 48),
            Some(Row::Processes) => (Way::Threads(1), 1, 48),
            Some(Row::Run) => (Way::Threads(jobs), 3 * jobs, 48 * jobs),
            Some(Row::Pool) => (pool(false), 3 * jobs, 48 * jobs),
            Some(Row::Merged) => (pool(true), 16 * jobs, 512 * jobs),
        };
        let scale = self.arguments.scale * if self.is_cpu { 0.25 } else { 1.0 };
        let count = ((count as f64 * scale) as usize).max(1);
        let trial = |launches| Trial {
            device: self.device.clone(),
            way,
            seed: rand::random(),
            warm_up,
            count,
            launches,
        };
        let cache = tempfile::tempdir()?;
        let building = trial(false);
        let copies = if row == Some(Row::Processes) { jobs } else { 1 };
        let together = |first: Trial| {
            let others = (1..copies).map(|_| trial(first.launches));
            let trials = Vec::from_iter(others.chain([first.clone()]));
            self.measure(trials, row == Some(Row::Run), cache.path())
        };
        let times = [together(building.clone())?, together(trial(true))?];
        // The same sources again. Only merged ones are loaded together.
        let way = match way {
            Way::Threads(_) => Way::Threads(1),
            Way::Pool { merge: false, .. } => Way::Library,
            way => way,
        };
        let again = vec![Trial { way, ..building }];
        let again = self.measure(again, row == Some(Row::Run), cache.path())?;

        let rates = times.each_ref().map(|it| (copies * count) as f64 / it.rest);
        let [built, launched] = [0, 1].map(|column| {
            let ratio = rates[column] / base.unwrap_or(rates)[column];
            format!("{:.1} ({ratio:.2}x)", rates[column])
        });
        let name = row.and_then(|row| row.to_possible_value());
        println!(
            "{:<10}{built:>22}{launched:>22}{:>10.2} s{:>13.3} ms",
            name.as_ref().map_or("1 thread", |name| name.get_name()),
            times[0].warm_up,
            again.rest * 1e3 / count as f64
        );
        Ok(rates)
    }

    /// Runs trials side by side, from the moment when all are warm, and gives the longest times.
    fn measure(&self, trials: Vec<Trial>, under_run: bool, cache: &Path) -> Result<Seconds> {
        let start = |trial| self.start(&trial, under_run, cache);
        let mut children = trials.into_iter().map(start).collect::<Result<Vec<_>>>()?;
        for child in &mut children {
            let output = child.stdout.as_mut().context("a trial has no output")?;
            output.read_exact(&mut [0]).context("a trial failed")?;
        }
        children.iter_mut().for_each(|child| child.stdin = None);
        let mut longest = Seconds::default();
        for child in children {
            let output = child.wait_with_output()?;
            ensure!(output.status.success(), "a trial failed: {}", output.status);
            let seconds: Seconds = serde_json::from_slice(&output.stdout)?;
            longest.warm_up = longest.warm_up.max(seconds.warm_up);
            longest.rest = longest.rest.max(seconds.rest);
        }
        Ok(longest)
    }

    fn start(&self, trial: &Trial, under_run: bool, cache: &Path) -> Result<Child> {
        let this = env::current_exe()?;
        let mut command = Command::new(&this);
        if under_run {
            command = Command::new(self.arguments.clamber.path()?);
            command
                .args(["run", "-j", &self.jobs.to_string(), "--"])
                .arg(this);
        }
        if self.arguments.no_driver_cache {
            command.envs([("CUDA_CACHE_DISABLE", "1"), ("POCL_KERNEL_CACHE", "0")]);
        }
        command
            .args(["builds", "--trial", &serde_json::to_string(trial)?])
            .env("CLAMBER_CACHE_DIR", cache)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))
    }
}
