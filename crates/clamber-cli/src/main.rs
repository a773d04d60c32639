//! The `clamber` command.

mod devices;
mod failure;
mod knn;
mod output;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

/// A toolkit for people who write OpenCL
#[derive(Parser)]
#[command(name = "clamber", version)]
enum Command {
    /// List the OpenCL devices and their limits
    Devices(devices::Arguments),
    /// Find each query's exact nearest neighbours among a set of points
    Knn(knn::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Knn(arguments) => knn::run(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
