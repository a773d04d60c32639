//! `cargo xtask test`: installs what the tests need and runs them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use crate::drivers::Driver;
use crate::shell::{self, binary, cargo, root};
use crate::{clangs, python, setup};

const PYTHON_PACKAGES: [&str; 12] = [
    "dask[distributed]",
    "mako",
    "maturin",
    "mypy",
    "numpy",
    "pandas",
    "pyopencl",
    "pytest",
    "pytest-xdist",
    "scikit-learn",
    "scipy",
    "sympy",
];

/// The tests that are run again with the oldest and the newest clang, each after its target.
const CLANG_SAMPLE: [[&str; 2]; 8] = [
    ["properties", "front_end::"],
    ["check", "ok_conditionals_as_the_driver_takes_them"],
    ["check", "ok_expression_values"],
    ["check", "ok_layouts"],
    ["check", "ok_types_defined_in_passing"],
    ["check", "ok_unusual_syntax"],
    ["check", "race_shared_lane"],
    ["check", "warning_long_as_int"],
];

pub fn run(arguments: &[OsString]) -> Result<()> {
    let (driver, arguments) = match arguments {
        [flag, name, rest @ ..] if flag == "--driver" => (Some(name.as_os_str()), rest),
        _ => (None, arguments),
    };
    if (arguments.iter()).any(|word| word.as_encoded_bytes().starts_with(b"--driver")) {
        bail!("`--driver NAME` must come first, as two words");
    }
    let (for_cargo, for_pytest) = match arguments {
        [] => (Some(arguments), Some(arguments)),
        [flag, rest @ ..] if flag == "--python" => (None, Some(rest)),
        _ => (Some(arguments), None),
    };

    // Building the tests also builds `clamber`, which tells whether a driver and clang work.
    shell::run(cargo().args(["test", "--workspace", "--no-run"]))?;
    let clamber = binary("debug", "clamber")?;
    setup::ensure_pocl(&clamber)?;
    setup::ensure_clang(&clamber)?;
    setup::ensure_host_compilers()?;
    setup::ensure_shells()?;
    let python = match std::env::var_os("CLAMBER_TEST_PYTHON") {
        Some(python) => python.into(),
        None => install_package(&clamber)?,
    };
    let driver = Driver::choose(driver, &clamber)?;
    if let Some(arguments) = for_cargo {
        shell::run(driver.cargo_test().args(arguments))?;
    }
    if arguments.is_empty() {
        for clang in clangs::oldest_and_newest()? {
            eprintln!("A sample of the tests runs with {clang}.");
            for sample in CLANG_SAMPLE {
                let mut test = driver.cargo_test();
                shell::run(test.arg("--test").args(sample).env("CLAMBER_CLANG", &clang))?;
            }
        }
    }
    if let Some(arguments) = for_pytest {
        let mut pytest = driver.command(&python);
        pytest.current_dir(root()).args(["-m", "pytest", "--quiet"]);
        shell::run(pytest.args(arguments))?;
    }
    Ok(())
}

/// Returns an interpreter that has the Python package, with `clamber` as its command.
fn install_package(clamber: &Path) -> Result<PathBuf> {
    let programs = python::environment("test-venv", &PYTHON_PACKAGES)?.join("bin");
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = [programs.clone()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    shell::run(
        Command::new(programs.join("pip"))
            .args(["install", "--quiet", "--disable-pip-version-check"])
            .args(["--no-build-isolation", "--no-deps", "--force-reinstall"])
            .arg(root())
            .env("PATH", std::env::join_paths(path)?)
            .env("MATURIN_PEP517_ARGS", "--profile dev")
            .env("CLAMBER_PREBUILT_COMMAND", clamber),
    )?;
    Ok(programs.join("python"))
}
