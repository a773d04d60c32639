//! Formatters and linters for the Rust and the Python.

use std::process::Command;

use anyhow::Result;

use crate::python;
use crate::shell::{self, cargo, root};

/// The linters are pinned so that a new rule cannot fail an unchanged tree. The rest are here for
/// their type annotations.
const PYTHON_PACKAGES: [&str; 5] = ["ruff==0.17.8", "mypy==2.5.0", "numpy", "pyopencl", "pytest"];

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

    let environment = python::environment("lint-venv", &PYTHON_PACKAGES)?;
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
    // The programs under test are written as users write them, without annotations.
    shell::run(tool("mypy").args([
        "--strict",
        "--ignore-missing-imports",
        "--exclude",
        "^target/|/tests/",
        ".",
    ]))
}
