//! `cargo xtask test`: installs what the tests need and runs them.

use std::ffi::OsString;

use anyhow::Result;

use crate::shell::{self, binary, cargo};
use crate::{python, setup};

pub fn run(arguments: &[OsString]) -> Result<()> {
    // Building the tests also builds `clamber`, which tells whether a driver and clang work.
    shell::run(cargo().args(["test", "--workspace", "--no-run"]))?;
    let clamber = binary("debug", "clamber")?;
    setup::ensure_opencl(&clamber)?;
    setup::ensure_clang(&clamber)?;
    setup::ensure_host_compilers()?;
    if std::env::var_os("CLAMBER_TEST_PYTHON").is_none() {
        python::environment("test-venv", &["mako", "numpy", "pyopencl", "sympy"])?;
    }
    shell::run(cargo().args(["test", "--workspace"]).args(arguments))
}
