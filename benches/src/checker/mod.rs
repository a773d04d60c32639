//! What `clamber check` costs: this program runs itself natively and under each tool.

mod measure;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rerun::{self, Clamber};
use measure::{Job, KERNELS, Times};

/// Times saxpy, a tree reduction, a tiled matrix product and an atomic histogram, natively and
/// under `clamber check`.
///
/// A figure is the wall-clock time from enqueueing a kernel until the queue is idle, so it includes
/// clearing shadow memory and reading findings back. Every result is verified, and so is that each
/// launch was checked and found clean.
#[derive(clap::Args)]
pub struct Arguments {
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    clamber: Clamber,
    /// Compare with Oclgrind's race check too, on inputs that it can finish. FILE is its driver
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = OCLGRIND)]
    oclgrind: Option<PathBuf>,
    /// Use tiny inputs, to see that everything works
    #[arg(long)]
    quick: bool,
    /// Timed runs for each figure
    #[arg(long, value_name = "N", default_value = "9")]
    repeats: NonZeroUsize,
    /// Time these values of `clamber check --checks` too; may be repeated
    #[arg(long, value_name = "LIST")]
    checks: Vec<String>,
    /// Time only the native runs
    #[arg(long, conflicts_with = "checks")]
    no_check: bool,
    /// Run this JSON job here, and print its times
    #[arg(long, hide = true)]
    job: Option<String>,
}

/// Where Debian puts Oclgrind's driver.
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

pub fn run(arguments: Arguments) -> Result<()> {
    if let Some(job) = &arguments.job {
        return rerun::answer(job, Job::run);
    }
    let (len, side) = match (arguments.quick, &arguments.oclgrind) {
        (true, _) => (5000, 32),
        (false, Some(_)) => (1 << 20, 192),
        (false, None) => (1 << 26, 2048),
    };
    let job = Job {
        device: arguments.device,
        len,
        side,
        warm_ups: 2,
        repeats: arguments.repeats.get(),
    };
    let this = env::current_exe()?;
    let native = measure(Command::new(&this), &job)?;
    println!(
        "{}; {len} elements, matrices of {side}; wall clock, median of {}",
        native.device, job.repeats
    );
    let titles = KERNELS.map(|name| format!("{name:>14}")).concat();
    println!("{:<24}{titles}{:>14}", "", "geomean");
    print_times("native", &native);

    let clamber = arguments.clamber.path()?;
    let mut by_default = None;
    if !arguments.no_check {
        let lists = arguments.checks.iter().map(|list| Some(list.as_str()));
        for checks in [None, Some("bounds")].into_iter().chain(lists) {
            let times = measure_checked(&clamber, checks, &job)?;
            print_times(checks.unwrap_or("default checks"), &times);
            print_ratios("over native", &times, &native);
            by_default.get_or_insert(times);
        }
    }
    if let Some(driver) = &arguments.oclgrind {
        let times = measure_simulated(driver, &job)?;
        print_times("oclgrind, one run", &times);
        print_ratios("over native", &times, &native);
        if let Some(checked) = &by_default {
            print_ratios("over default checks", &times, checked);
        }
    }
    Ok(())
}

fn measure(command: Command, job: &Job) -> Result<Times> {
    rerun::ask(command, "checker", job)
}

fn measure_checked(clamber: &Path, checks: Option<&str>, job: &Job) -> Result<Times> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("report.json");
    let mut command = Command::new(clamber);
    command.args(["check", "--report"]).arg(&path);
    command.args(checks.iter().flat_map(|list| ["--checks", list]));
    command.arg("--").arg(env::current_exe()?);
    let times = measure(command, job)?;

    let report: Value = serde_json::from_slice(&fs::read(path)?)?;
    let launches = KERNELS.len() * job.runs();
    let is_empty = |list: &str| report[list].as_array().is_some_and(Vec::is_empty);
    ensure!(
        report["launches_checked"] == launches && is_empty("unchecked") && is_empty("findings"),
        "all {launches} launches should be checked and clean, but the report is {report:#}"
    );
    Ok(times)
}

/// The `oclgrind` command preloads a library, which a program that opens the loader at run time
/// never calls. Its driver with this variable is the same simulator as `oclgrind --data-races`.
fn measure_simulated(driver: &Path, job: &Job) -> Result<Times> {
    ensure!(driver.exists(), "no Oclgrind at {}", driver.display());
    let mut command = Command::new(env::current_exe()?);
    command.env("OCL_ICD_VENDORS", driver);
    command.env("OCLGRIND_DATA_RACES", "1");
    // A simulator has nothing to warm up, and each launch takes many seconds.
    let job = Job {
        device: Some("oclgrind".to_owned()),
        warm_ups: 0,
        repeats: 1,
        ..job.clone()
    };
    measure(command, &job)
}

fn print_times(title: &str, times: &Times) {
    let cells = (times.seconds).map(|seconds| format!("{:>11.3} ms", seconds * 1e3));
    println!("{title:<24}{}", cells.concat());
}

fn print_ratios(title: &str, times: &Times, base: &Times) {
    let pairs = times.seconds.iter().zip(base.seconds);
    let mut ratios: Vec<_> = pairs.map(|(time, base)| time / base).collect();
    let product: f64 = ratios.iter().product();
    ratios.push(product.powf(1.0 / KERNELS.len() as f64));
    let cells: String = ratios.iter().map(|it| format!("{it:>13.2}x")).collect();
    println!("  {title:<22}{cells}");
}
