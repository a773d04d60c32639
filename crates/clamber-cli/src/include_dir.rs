//! `clamber include-dir`.

use std::io;
use std::path::{self, Path};

use clamber_build::include_dir;
use clamber_cache::Cache;
use clamber_runtime::internal::HEADERS;

use crate::failure::{Failure, Result};
use crate::findings;
use crate::output::Output;

pub const AFTER_HELP: &str = "\
Put -I and this directory among a program's build options, and its kernels can #include <clamber/stop.h>
and the other headers. The path needs no quoting. CLAMBER_CACHE_DIR moves it.

Examples:
  ls $(clamber include-dir)/clamber
  PYOPENCL_BUILD_OPTIONS=\"-I $(clamber include-dir)\" python app.py";

pub fn run() -> Result<()> {
    match include_dir(Cache::from_environment().as_ref(), HEADERS, require_plain) {
        Ok(directory) => findings::write(Output::stdout(), &format!("{}\n", directory.display())),
        Err(obstacles) => Err(Failure::System(format!(
            "there is nowhere to put the headers; set {} to a directory that only you can write \
             to\n{obstacles}",
            Cache::VARIABLE
        ))),
    }
}

/// The path passes through a shell and then a driver's own parser. PoCL 3.1 splits its options at
/// every space, quoted or not.
fn require_plain(path: &Path) -> io::Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || path::is_separator(c) || "._-+@:~".contains(c);
    match path.to_string_lossy().chars().find(|&c| !is_plain(c)) {
        None => Ok(()),
        Some(c) => Err(io::Error::other(format!(
            "the {c:?} in its path may not survive in build options"
        ))),
    }
}
