//! Formatters and linters for the Rust and the Python.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::setup;
use crate::shell::{self, cargo, root, target_directory};

/// The linters are pinned so that a new rule cannot fail an unchanged tree. NumPy is here for its
/// type annotations.
const PYTHON_PACKAGES: [&str; 3] = ["ruff==0.17.8", "mypy==2.5.0", "numpy"];

pub fn run() -> Result<()> {
    shell::run(cargo().args(["fmt", "--all", "--check"]))?;
    shell::run(cargo().args([
        "clippy",
        "--workspace",
        "--all-targets",
        "--",
        "-D",
        "warnings",
    ]))?;

    let environment = python_environment()?;
    let tool = |name: &str| {
        let mut command = Command::new(environment.join("bin").join(name));
        command.current_dir(root());
        command.env("RUFF_CACHE_DIR", environment.join("ruff-cache"));
        command.env("MYPY_CACHE_DIR", environment.join("mypy-cache"));
        command
    };
    shell::run(tool("ruff").args(["check", "."]))?;
    shell::run(tool("ruff").args(["format", "--check", "."]))?;
    // The benchmarks' peers import GPU libraries, which are too large to install for a lint.
    shell::run(tool("mypy").args([
        "--strict",
        "--ignore-missing-imports",
        "--exclude",
        "^target/",
        ".",
    ]))
}

/// A virtual environment that holds `PYTHON_PACKAGES`, made anew when that list changes.
fn python_environment() -> Result<PathBuf> {
    let directory = target_directory()?.join("lint-venv");
    let stamp = directory.join("installed.txt");
    // Scripts in an environment name its absolute path, so a moved one is of no use.
    let wanted = format!("{}\n{}\n", directory.display(), PYTHON_PACKAGES.join("\n"));
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        setup::ensure_python()?;
        eprintln!("Installing the Python linters in {}.", directory.display());
        shell::run(
            Command::new("python3")
                .args(["-m", "venv", "--clear"])
                .arg(&directory),
        )?;
        let mut pip = Command::new(directory.join("bin/pip"));
        shell::run(
            pip.args(["install", "--quiet", "--disable-pip-version-check"])
                .args(PYTHON_PACKAGES),
        )?;
        fs::write(&stamp, wanted)?;
    }
    Ok(directory)
}
