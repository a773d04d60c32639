//! Where on the host a finding comes from, for reports that need a file for each.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, PathBuf};
use std::sync::LazyLock;

use clamber_report::Location;
use parking_lot::Mutex;

use crate::interpreter::host_line;

const SCRIPT_EXTENSIONS: [&str; 7] = ["py", "jl", "js", "lua", "pl", "R", "rb"];

/// The line of each kernel's first launch, where an interpreter could tell.
static LAUNCHES: Mutex<BTreeMap<String, Option<Location>>> = Mutex::new(BTreeMap::new());

/// No lock may be held, since finding the line runs the interpreter.
pub fn note_launch(kernel: &str) {
    if !LAUNCHES.lock().contains_key(kernel) {
        let line = host_line().map(|line| line.labelled("launched here"));
        LAUNCHES.lock().insert(kernel.to_owned(), line);
    }
}

/// The line that first launched `kernel`, or else this process's script or program.
pub fn of(kernel: Option<&str>) -> Option<Location> {
    static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let mut words = env::args_os().skip(1).map(PathBuf::from);
        let is_script = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            SCRIPT_EXTENSIONS.iter().any(|it| extension == *it) && path.is_file()
        };
        words
            .find(is_script)
            .map_or_else(env::current_exe, path::absolute)
            .ok()
    });
    let launch = kernel.and_then(|kernel| LAUNCHES.lock().get(kernel).cloned()?);
    launch.or_else(|| {
        Some(Location {
            file: PROGRAM.as_ref()?.display().to_string(),
            ..Location::default()
        })
    })
}
