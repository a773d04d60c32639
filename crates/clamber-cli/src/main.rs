//! The `clamber` command.

mod bfs;
mod build;
mod cache;
#[cfg(target_os = "linux")]
mod capture;
#[cfg(target_os = "linux")]
mod check;
#[cfg(target_os = "linux")]
mod compare;
mod completions;
mod devices;
mod evolve;
mod failure;
mod findings;
mod include_dir;
mod interrupt;
mod knn;
#[cfg(target_os = "linux")]
mod launcher;
mod lint;
mod memory;
mod output;
#[cfg(target_os = "linux")]
mod profile;
#[cfg(target_os = "linux")]
mod replay;
#[cfg(target_os = "linux")]
mod run;
mod sources;
mod table_options;
mod terminal;
#[cfg(target_os = "linux")]
mod tune;
mod values;
mod visible;

use std::env;
use std::process::ExitCode;

use clamber_report::harmless;
use clap::{CommandFactory, Parser};

/// A toolkit for people who write OpenCL
#[derive(Parser)]
#[command(name = "clamber", version)]
enum Command {
    /// List the OpenCL devices and their limits
    Devices(devices::Arguments),
    /// Find each query's exact nearest neighbours among a set of points
    Knn(knn::Arguments),
    /// Search a graph breadth first, for distances or for a shortest path
    Bfs(bfs::Arguments),
    /// Find short formulas that predict a column of a table
    Evolve(Box<evolve::Arguments>),
    /// Apply a saved formula to a table, or export it
    Predict(evolve::predict::Arguments),
    /// Build OpenCL C files in parallel, into the cache
    Build(build::Arguments),
    /// Show or clear the cache of built programs
    Cache(cache::Arguments),
    /// Print a directory that holds Clamber's device headers, for a compiler's -I option
    #[command(after_help = include_dir::AFTER_HELP)]
    IncludeDir,
    /// Run an OpenCL program and find its races, hangs and bad accesses
    #[cfg(target_os = "linux")]
    Check(check::Arguments),
    /// Run an OpenCL program with its builds in parallel, and cached
    #[cfg(target_os = "linux")]
    Run(run::Arguments),
    /// Run an OpenCL program, show where its time went, and advise on what it wastes
    #[cfg(target_os = "linux")]
    Profile(profile::Arguments),
    /// Run an OpenCL program, and save some of its launches in folders
    #[cfg(target_os = "linux")]
    Capture(capture::Arguments),
    /// Run a captured launch again and compare its output, or export it as a program
    #[cfg(target_os = "linux")]
    Replay(replay::Arguments),
    /// Run an OpenCL program, and find the launches whose results depend on the compiler or device
    #[cfg(target_os = "linux")]
    Compare(compare::Arguments),
    /// Find the fastest local size and -D values for a captured launch
    #[cfg(target_os = "linux")]
    Tune(tune::Arguments),
    /// Find the faults in OpenCL C files that show without running them
    Lint(lint::Arguments),
    /// Print a script that makes a shell complete these commands and their options
    Completions(completions::Arguments),
}

/// clap's errors mix the arguments with its own escape codes. So the error is made from a copy of
/// the arguments without control characters, unless those characters caused it.
fn parse() -> Command {
    Command::try_parse().unwrap_or_else(|error| {
        let copy = env::args_os().map(|argument| harmless(&argument.to_string_lossy()));
        match Command::try_parse_from(copy) {
            Err(again) if again.kind() == error.kind() => again.exit(),
            _ => terminal::line(error.to_string().trim_end()),
        }
        std::process::exit(error.exit_code())
    })
}

fn main() -> ExitCode {
    memory::watch();
    #[cfg(target_os = "linux")]
    clamber_replay::serve_if_runner();
    let outcome = match parse() {
        Command::Devices(arguments) => devices::run(&arguments).map(|()| 0),
        Command::Knn(arguments) => knn::run(&arguments).map(|()| 0),
        Command::Bfs(arguments) => bfs::run(&arguments),
        Command::Evolve(arguments) => evolve::run(&arguments).map(|()| 0),
        Command::Predict(arguments) => evolve::predict::run(&arguments).map(|()| 0),
        Command::Build(arguments) => build::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments).map(|()| 0),
        Command::IncludeDir => include_dir::run().map(|()| 0),
        #[cfg(target_os = "linux")]
        Command::Check(arguments) => check::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Run(arguments) => run::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Profile(arguments) => profile::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Capture(arguments) => capture::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Replay(arguments) => replay::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Compare(arguments) => compare::run(&arguments),
        #[cfg(target_os = "linux")]
        Command::Tune(arguments) => tune::run(&arguments),
        Command::Lint(arguments) => lint::run(&arguments),
        Command::Completions(arguments) => {
            completions::run(&arguments, Command::command()).map(|()| 0)
        }
    };
    outcome.map_or_else(failure::Failure::report, ExitCode::from)
}
