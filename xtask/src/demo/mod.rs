//! `cargo xtask demo`: five users' problems, and Clamber's answers. A wrong answer fails the task.

mod builds;
mod findings;
mod formula;
mod graph;
mod launches;
mod neighbors;
mod records;
mod stage;

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::shell::{self, binary, cargo};
use crate::{python, setup};
use stage::Stage;

const PROGRAMS: [&str; 3] = ["01_resident_records", "03_data_race", "06_spin_lock"];

/// `profile` is `release`, or `debug`, which shares its build with the tests.
pub fn run(profile: &str) -> Result<()> {
    let stage = prepare(profile)?;
    let started = Instant::now();
    println!();
    let devices = stage.capture("clamber devices")?;
    stage.show(
        devices
            .lines()
            .filter(|line| line.starts_with(char::is_numeric)),
    );

    println!("\n1. \"I evolve programs, and my threads queue for the driver's compiler.\"\n");
    builds::spread(&stage)?;
    formula::recover(&stage)?;

    println!("\n2. \"I keep the nearest points in a list behind a lock, and my GPU hangs.\"\n");
    findings::faulty(
        &stage,
        "./06_spin_lock --broken",
        &["spin-lock", "data-race"],
    )?;
    neighbors::search(&stage)?;

    println!("\n3. \"I run three kernels over 100,000 records, and then need their sum.\"\n");
    records::total(&stage)?;
    println!("\n   \"And which local size should I use?\"\n");
    launches::tune(&stage)?;

    println!("\n4. \"My results change when I add an empty loop.\"\n");
    launches::disagree(&stage)?;
    mend_race(&stage)?;

    println!("\n5. \"I search a graph from PyOpenCL, and all should stop at the goal.\"\n");
    graph::search(&stage)?;

    println!(
        "\nEvery answer was right, in {} s. The programs are in examples/, and the command is\n{}",
        started.elapsed().as_secs(),
        binary(profile, "clamber")?.display()
    );
    Ok(())
}

fn prepare(profile: &str) -> Result<Stage> {
    let mut build = cargo();
    build.args(["build", "--bin", "clamber"]);
    build.args(PROGRAMS.iter().flat_map(|name| ["--example", name]));
    shell::run(build.args(match profile {
        "release" => &["--release", "-p", "clamber-cli", "-p", "clamber-manual"][..],
        _ => &["--workspace"],
    }))?;
    let clamber = binary(profile, "clamber")?;
    setup::ensure_opencl(&clamber)?;
    setup::ensure_clang(&clamber)?;
    setup::ensure_host_compilers()?;
    let python = python::environment("demo-venv", &["numpy", "pyopencl"])?;
    Stage::new(profile, &PROGRAMS, &python)
}

fn mend_race(stage: &Stage) -> Result<()> {
    findings::faulty(stage, "./03_data_race", &["data-race", "compiler-warning"])?;
    let output = findings::sound(stage, "./03_data_race --fixed")?;
    let cells = format!("{:?}", Vec::from_iter((0..12).map(|cell| cell / 4)));
    ensure!(output.contains(&cells), "the cells should be {cells}");
    stage.confirm("once mended, each work-item has four cells of its own");
    Ok(())
}
