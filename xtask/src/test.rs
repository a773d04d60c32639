//! `cargo xtask test`: installs what the tests need and runs them.

use std::ffi::OsString;

use anyhow::{Result, bail};

use crate::drivers::Driver;
use crate::shell::{self, binary, cargo};
use crate::{python, setup};

pub fn run(arguments: &[OsString]) -> Result<()> {
    let (driver, arguments) = match arguments {
        [flag, name, rest @ ..] if flag == "--driver" => (Some(name.as_os_str()), rest),
        _ => (None, arguments),
    };
    if (arguments.iter()).any(|word| word.as_encoded_bytes().starts_with(b"--driver")) {
        bail!("`--driver NAME` must come first, as two words");
    }

    // Building the tests also builds `clamber`, which tells whether a driver and clang work.
    shell::run(cargo().args(["test", "--workspace", "--no-run"]))?;
    let clamber = binary("debug", "clamber")?;
    setup::ensure_pocl(&clamber)?;
    setup::ensure_clang(&clamber)?;
    setup::ensure_host_compilers()?;
    setup::ensure_shells()?;
    if std::env::var_os("CLAMBER_TEST_PYTHON").is_none() {
        python::environment("test-venv", &["mako", "numpy", "pyopencl", "sympy"])?;
    }
    let driver = Driver::choose(driver, &clamber)?;
    shell::run(driver.apply(cargo().args(["test", "--workspace"]).args(arguments)))
}
