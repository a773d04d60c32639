//! What `clamber check` costs: this program runs itself natively and under each tool.

mod cuda;
mod launch;
mod opencl;
mod table;
mod workloads;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use clamber_runtime::DeviceKind;
use clap::ValueEnum;
use serde_json::Value;

use crate::open_device;
use crate::rerun::{self, Clamber};
use cuda::{Tool, Twins};
use launch::Runs;
use opencl::{Job, Measured};
use table::Column;
use workloads::{Sizes, Workload};

/// Times fourteen ordinary kernels and two small launches, natively and under `clamber check`.
///
/// A figure is the wall-clock time from enqueueing a kernel until the queue is idle, so it includes
/// all that the checker does for a launch. Every result is verified, and so is that each launch was
/// checked and found clean. The summary of ten leaves out the first four kernels.
#[derive(clap::Args)]
pub struct Arguments {
    /// What to measure [default: all]
    workloads: Vec<Workload>,
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    #[command(flatten)]
    clamber: Clamber,
    /// Arrays have 2^N elements, and other inputs grow with them [default: 26, or 20 on a CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(14..=28))]
    size: Option<u32>,
    /// Compare with Oclgrind's race check too, on inputs that it can finish. FILE is its driver
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = OCLGRIND)]
    oclgrind: Option<PathBuf>,
    /// Time the kernels as CUDA too: natively, and under memcheck and racecheck with so many
    /// seconds for each kernel. Needs `nvcc` and `compute-sanitizer` in PATH
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "60")]
    compute_sanitizer: Option<u32>,
    /// Use tiny inputs, to see that everything works
    #[arg(long, conflicts_with = "size")]
    quick: bool,
    /// Timed runs for each figure
    #[arg(long, value_name = "N", default_value = "9")]
    repeats: NonZeroUsize,
    /// Time these values of `clamber check --checks` too, such as `bounds`; may be repeated
    #[arg(long, value_name = "LIST")]
    checks: Vec<String>,
    /// Time only the native runs
    #[arg(long, conflicts_with = "checks")]
    no_check: bool,
    /// Run this JSON job here, and print its times
    #[arg(long, hide = true)]
    job: Option<String>,
}

const SOURCE: &str = include_str!("kernels.cl");
/// Where Debian puts Oclgrind's driver.
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const QUEUES: usize = 16;

pub fn run(arguments: Arguments) -> Result<()> {
    if let Some(job) = &arguments.job {
        return rerun::answer(job, Job::run);
    }
    let device = open_device(arguments.device.as_deref())?;
    let info = device.info();
    let on_cpu = info.kind == DeviceKind::Cpu;
    let sizes = match arguments.size {
        Some(power) => Sizes::of(power),
        None if arguments.quick => Sizes::QUICK,
        None if arguments.oclgrind.is_some() => Sizes {
            len: 1 << 20,
            side: 192,
            bodies: 1024,
            ..Sizes::QUICK
        },
        None => Sizes::of(if on_cpu { 20 } else { 26 }),
    };
    let is_chosen =
        |it: &Workload| arguments.workloads.is_empty() || arguments.workloads.contains(it);
    let chosen = Workload::value_variants().iter().copied().filter(is_chosen);
    let job = Job {
        device: arguments.device.clone(),
        workloads: chosen.filter(|it| *it != Workload::Queues).collect(),
        sizes,
        runs: Runs {
            warm_ups: 2,
            timed: arguments.repeats.get(),
        },
        queues: 1,
    };
    println!(
        "{} (driver {}); {} elements, matrices of {}, {} bodies; wall clock, median of {}",
        info.name, info.driver_version, sizes.len, sizes.side, sizes.bodies, job.runs.timed
    );

    let ways = arguments.measure_each_way(&job)?.into_iter();
    let mut columns = Vec::from_iter(ways.map(|(title, it)| column(title, it.seconds)));
    if let Some(driver) = &arguments.oclgrind {
        let measured = measure_simulated(driver, &job)?;
        columns.push(column("oclgrind, one run", measured.seconds));
    }
    table::print(&job.workloads, &columns);
    if is_chosen(&Workload::Queues) {
        print_peak_memory(&arguments, &job, on_cpu)?;
    }
    if let Some(time_limit) = arguments.compute_sanitizer {
        print_twins(&job, time_limit)?;
    }
    Ok(())
}

impl Arguments {
    /// Natively, and then with each set of checks.
    fn measure_each_way(&self, job: &Job) -> Result<Vec<(&str, Measured)>> {
        let mut ways = vec![("native", measure(Command::new(env::current_exe()?), job)?)];
        if !self.no_check {
            let lists = self.checks.iter().map(|list| Some(list.as_str()));
            for checks in [None].into_iter().chain(lists) {
                let measured = measure_checked(&self.clamber.path()?, checks, job)?;
                ways.push((checks.unwrap_or("default checks"), measured));
            }
        }
        Ok(ways)
    }
}

fn column(title: &str, seconds: Vec<f64>) -> Column {
    Column {
        title: title.to_owned(),
        seconds: seconds.into_iter().map(Some).collect(),
    }
}

fn print_peak_memory(arguments: &Arguments, job: &Job, on_cpu: bool) -> Result<()> {
    let job = Job {
        workloads: vec![Workload::Queues],
        runs: Runs {
            warm_ups: 0,
            timed: QUEUES,
        },
        queues: QUEUES,
        ..job.clone()
    };
    let cell = |(_, measured): (_, Measured)| match measured.peak_bytes {
        Some(bytes) => format!("{:.0} MB", bytes as f64 / 1e6),
        None => "unknown".to_owned(),
    };
    // Only a CPU's buffers count towards the process's resident memory.
    let title = if on_cpu {
        "queues, peak"
    } else {
        "queues, host"
    };
    let ways = arguments.measure_each_way(&job)?;
    table::print_row(title, ways.into_iter().map(cell));
    Ok(())
}

fn print_twins(job: &Job, time_limit: u32) -> Result<()> {
    let twins = Twins::build()?;
    println!(
        "\n{}, through CUDA; one run under racecheck",
        twins.device()?
    );
    let kernels = Vec::from_iter(job.workloads.iter().copied().filter(|it| it.is_kernel()));
    // Racecheck can take 10,000 times as long as the kernel.
    let once = Runs {
        warm_ups: 1,
        timed: 1,
    };
    let ways = [
        (None, job.runs),
        (Some("memcheck"), job.runs),
        (Some("racecheck"), once),
    ];
    let mut columns = Vec::new();
    for (name, runs) in ways {
        let tool = name.map(|name| Tool { name, time_limit });
        let times = kernels
            .iter()
            .map(|&it| twins.time(it, job.sizes, runs, tool));
        columns.push(Column {
            title: name.unwrap_or("native").to_owned(),
            seconds: times.collect::<Result<_>>()?,
        });
    }
    table::print(&kernels, &columns);
    Ok(())
}

fn measure(command: Command, job: &Job) -> Result<Measured> {
    rerun::ask(command, "checker", job)
}

fn measure_checked(clamber: &Path, checks: Option<&str>, job: &Job) -> Result<Measured> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("report.json");
    let mut command = Command::new(clamber);
    command.args(["check", "--report"]).arg(&path);
    command.args(checks.iter().flat_map(|list| ["--checks", list]));
    command.arg("--").arg(env::current_exe()?);
    let measured = measure(command, job)?;

    let report: Value = serde_json::from_slice(&fs::read(path)?)?;
    let launches = job.workloads.len() * job.runs.total();
    let is_empty = |list: &str| report[list].as_array().is_some_and(Vec::is_empty);
    ensure!(
        report["launches_checked"] == launches && is_empty("unchecked") && is_empty("findings"),
        "all {launches} launches should be checked and clean, but the report is {report:#}"
    );
    Ok(measured)
}

/// The `oclgrind` command preloads a library, which a program that opens the loader at run time
/// never calls. Its driver with this variable is the same simulator as `oclgrind --data-races`.
fn measure_simulated(driver: &Path, job: &Job) -> Result<Measured> {
    ensure!(driver.exists(), "no Oclgrind at {}", driver.display());
    let mut command = Command::new(env::current_exe()?);
    command.env("OCL_ICD_VENDORS", driver);
    command.env("OCLGRIND_DATA_RACES", "1");
    // A simulator has nothing to warm up, and each launch takes many seconds.
    let job = Job {
        device: Some("oclgrind".to_owned()),
        runs: Runs {
            warm_ups: 0,
            timed: 1,
        },
        ..job.clone()
    };
    measure(command, &job)
}
