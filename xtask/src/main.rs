//! The project's chores, run as `cargo xtask TASK`.

mod clangs;
mod corpus;
mod demo;
mod drivers;
mod lint;
mod package;
mod python;
mod rusticl;
mod setup;
mod shell;
mod test;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};

use shell::{binary, cargo, run};

const USAGE: &str = "\
Usage: cargo xtask TASK

Tasks:
  demo [--debug]                  Show five common problems and Clamber's answers, and check each
  test [--driver NAME] [ARGS...]  Run the tests. NAME is pocl-7, intel, rusticl, nvidia, or the path of
                                  a vendors folder, an .icd file or a driver's library. ARGS go to
                                  `cargo test`, or after --python to pytest, and the other does not run
  lint                            Run rustfmt, clippy, ruff and mypy
  package                         Package the library, and run a program against the packages alone
  bench [--build-only] [ARGS...]  Build clamber-bench, print its path and run it with ARGS
  corpus [PART...] [--capture]    Check other projects' kernels, or capture and replay them; slow";

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let task = arguments.next().unwrap_or_default();
    match dispatch(&task.to_string_lossy(), arguments.collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(task: &str, arguments: Vec<OsString>) -> Result<()> {
    match (task, arguments.len()) {
        ("demo", 0) => demo::run("release"),
        ("demo", 1) if arguments[0] == "--debug" => demo::run("debug"),
        ("test", _) => test::run(&arguments),
        ("lint", 0) => lint::run(),
        ("package", 0) => package::run(),
        ("corpus", _) => corpus::run(&arguments),
        ("bench", _) => bench(arguments),
        ("" | "help" | "--help" | "-h", _) => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("unknown task or arguments\n\n{USAGE}"),
    }
}

fn bench(mut arguments: Vec<OsString>) -> Result<()> {
    let build_only = arguments.iter().any(|argument| argument == "--build-only");
    arguments.retain(|argument| argument != "--");
    // Some benchmarks run `clamber`.
    let packages = ["--package", "clamber-bench", "--package", "clamber-cli"];
    run(cargo().args(["build", "--release"]).args(packages))?;
    let path = binary("release", "clamber-bench")?;
    println!("{}", path.display());
    if build_only {
        Ok(())
    } else {
        run(Command::new(path).args(arguments))
    }
}
