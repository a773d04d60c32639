//! What `clamber profile` costs: this program runs itself natively and under it, by turns.

mod measure;
pub mod uncaptured;

use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rerun::{self, Clamber};
use measure::{Job, PATTERNS, Timing};

// Where the loop runs, and under which command.
#[derive(clap::Args)]
struct Setup {
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    clamber: Clamber,
}

/// Times a program whose kernels take a millisecond each, natively and under `clamber profile`.
///
/// A figure is the wall-clock time of the program's loop for each launch. The overhead is the median
/// over pairs of runs. The profiler writes its report and its trace, and must have timed every launch.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// Launches in each run
    #[arg(long, value_name = "N", default_value = "1000")]
    launches: NonZeroUsize,
    /// Pairs of runs for each figure
    #[arg(long, value_name = "N", default_value = "5")]
    repeats: NonZeroUsize,
    /// Run this JSON job here, and print its time
    #[arg(long, hide = true)]
    job: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    if let Some(job) = &arguments.job {
        return rerun::answer(job, Job::run);
    }
    let this = env::current_exe()?;
    let clamber = arguments.setup.clamber.path()?;
    let mut job = Job {
        device: arguments.setup.device,
        rounds: None,
        pattern: 0,
        launches: 1,
    };
    let calibration = measure(Command::new(&this), &job)?;
    (job.rounds, job.launches) = (Some(calibration.rounds), arguments.launches.get());
    println!(
        "{}; {} launches of 1 ms; wall clock for each launch, median of {}",
        calibration.device, job.launches, arguments.repeats
    );
    let titles = ["native", "profiled", "overhead"].map(|title| format!("{title:>12}"));
    println!("{:<28}{}  range", "", titles.concat());

    for (index, (title, _)) in PATTERNS.iter().enumerate() {
        job.pattern = index;
        let native = || measure(Command::new(&this), &job).map(|timing| timing.seconds);
        let profiled = || measure_profiled(&clamber, &job);
        let mut pairs = Vec::new();
        for repeat in 0..arguments.repeats.get() {
            // The two runs alternate in order, to cancel any drift.
            pairs.push(if repeat % 2 == 0 {
                (native()?, profiled()?)
            } else {
                let profiled = profiled()?;
                (native()?, profiled)
            });
        }
        let sorted = |figure: fn(&(f64, f64)) -> f64| {
            let mut figures = Vec::from_iter(pairs.iter().map(figure));
            figures.sort_by(f64::total_cmp);
            figures
        };
        let overheads = sorted(|(native, profiled)| 100.0 * (profiled / native - 1.0));
        let middle = pairs.len() / 2;
        println!(
            "{title:<28}{:>9.3} ms{:>9.3} ms{:>+11.1}%  {:+.1}% to {:+.1}%",
            1e3 * sorted(|pair| pair.0)[middle],
            1e3 * sorted(|pair| pair.1)[middle],
            overheads[middle],
            overheads[0],
            overheads[pairs.len() - 1],
        );
    }
    Ok(())
}

fn measure(command: Command, job: &Job) -> Result<Timing> {
    rerun::ask(command, "profile", job)
}

fn measure_profiled(clamber: &Path, job: &Job) -> Result<f64> {
    let directory = tempfile::tempdir()?;
    let [report, trace] = ["report.json", "trace.json"].map(|name| directory.path().join(name));
    let mut command = Command::new(clamber);
    command.args(["profile", "--report"]).arg(&report);
    command.arg("--trace").arg(trace);
    command.arg("--").arg(env::current_exe()?);
    let timing = measure(command, job)?;

    let report: Value = serde_json::from_slice(&fs::read(report)?)?;
    let launches = job.launches + 1;
    ensure!(
        report["profile"]["kernels"][0]["timed"] == launches,
        "all {launches} launches should be timed, but the report is {report:#}"
    );
    Ok(timing.seconds)
}
