//! Times Clamber's algorithms on one device, and checks every result it times.

mod arrays;
mod bfs;
mod builds;
mod checker;
mod clouds;
mod evolve;
mod host;
mod knn;
mod load;
mod outcome;
mod profile;
mod python;
mod rerun;
mod session;
mod sweep;
mod vectors;
mod workload;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clamber_algorithms::Tuning;
use clamber_runtime::{Device, DeviceKind};
use clap::{Parser, Subcommand};

use session::Session;
use sweep::Sweep;
use workload::{Sizes, Workload};

/// Times Clamber's algorithms and checks every result it times.
///
/// A figure is the wall-clock time from the call until the device is idle, with the data already
/// on the device and the kernels already built. Exits 1 if any run fails or is wrong.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    other: Option<Other>,
    /// What to time [default: all but `huge`]
    workloads: Vec<Workload>,
    /// An index, `gpu`, `cpu` or part of a device's name
    #[arg(long)]
    device: Option<String>,
    /// Use small inputs, to see that everything works
    #[arg(long)]
    quick: bool,
    /// Neighbours to find, instead of each search's own number
    #[arg(short)]
    k: Option<NonZeroUsize>,
    /// Queries to answer, instead of each search's own number
    #[arg(long, value_name = "N")]
    queries: Option<NonZeroUsize>,
    /// Points to search among, instead of each search's own number
    #[arg(long, value_name = "N")]
    points: Option<NonZeroUsize>,
    /// The dimensions of vectors, instead of each workload's own
    #[arg(long, value_name = "N")]
    dimensions: Option<NonZeroUsize>,
    /// Timed runs for each figure [default: 15, or 5 on a CPU]
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroUsize>,
    /// Add each kernel's device time, from one more run
    #[arg(long)]
    kernels: bool,
    /// Start from the GPU's kernels and tuning, whatever the device
    #[arg(long)]
    gpu_kernels: bool,
    /// Time every combination of tuning values, as in 'sort.items=16,24 sort.group=256,512'.
    /// Each use of this flag is a product of its own
    #[arg(long, value_name = "VALUES")]
    sweep: Vec<Sweep>,
}

#[derive(Subcommand)]
enum Other {
    Builds(builds::Arguments),
    Capture(profile::uncaptured::Arguments),
    Checker(checker::Arguments),
    Evolve(evolve::Arguments),
    Load(load::Arguments),
    Profile(profile::Arguments),
    Python(python::Arguments),
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    match arguments.other {
        Some(Other::Builds(arguments)) => builds::run(&arguments)?,
        Some(Other::Capture(arguments)) => profile::uncaptured::run(arguments)?,
        Some(Other::Checker(arguments)) => checker::run(arguments)?,
        Some(Other::Evolve(arguments)) => evolve::run(&arguments)?,
        Some(Other::Load(arguments)) => load::run(&arguments)?,
        Some(Other::Profile(arguments)) => profile::run(arguments)?,
        Some(Other::Python(arguments)) => python::run(&arguments)?,
        None => return time_workloads(arguments),
    }
    Ok(ExitCode::SUCCESS)
}

fn open_device(selector: Option<&str>) -> Result<Device> {
    Ok(selector.map_or_else(Device::open, Device::select)?)
}

fn time_workloads(arguments: Arguments) -> Result<ExitCode> {
    let device = open_device(arguments.device.as_deref())?;
    let info = device.info();
    let on_cpu = info.kind == DeviceKind::Cpu;
    let default_repeats = if on_cpu { 5 } else { 15 };
    let repeats = arguments.repeats.map_or(default_repeats, usize::from);
    println!(
        "{} (driver {}, {} compute units); wall clock, median of {repeats}",
        info.name, info.driver_version, info.compute_units
    );

    let base = if arguments.gpu_kernels {
        Tuning::gpu(&device)
    } else {
        Tuning::for_device(&device)
    };
    let session = Session::new(&device, &base, &arguments.sweep, repeats, arguments.kernels);
    let sizes = Sizes::new(on_cpu, arguments.quick).searching(
        [
            arguments.k,
            arguments.queries,
            arguments.points,
            arguments.dimensions,
        ]
        .map(|size| size.map(usize::from)),
    );
    let mut workloads = arguments.workloads;
    if workloads.is_empty() {
        workloads = Workload::defaults();
    }
    for workload in workloads {
        if let Err(error) = workload.run(&session, &sizes) {
            session.fail(&workload.name(), &error);
        }
    }
    Ok(if session.has_failed() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}
