//! Where each launched kernel comes from: which line of the host, and whose source.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, PathBuf};
use std::sync::LazyLock;

use clamber_report::Location;
use parking_lot::Mutex;

use crate::interpreter::host_line;

const SCRIPT_EXTENSIONS: [&str; 7] = ["py", "jl", "js", "lua", "pl", "R", "rb"];

/// The launches of the kernels that share a name.
struct Launches {
    /// Of the first, where an interpreter could tell.
    line: Option<Location>,
    are_own: bool,
}

static LAUNCHES: Mutex<BTreeMap<String, Launches>> = Mutex::new(BTreeMap::new());

/// No lock may be held, since finding the line runs the interpreter.
pub fn note_launch(kernel: &str, is_own: bool) {
    if let Some(launches) = LAUNCHES.lock().get_mut(kernel) {
        launches.are_own &= is_own;
        return;
    }
    let line = host_line().map(|line| line.labelled("launched here"));
    let first = Launches {
        line,
        are_own: true,
    };
    LAUNCHES
        .lock()
        .entry(kernel.to_owned())
        .or_insert(first)
        .are_own &= is_own;
}

/// Whether every kernel of this name that has been launched is of Clamber's own library.
pub fn is_own(kernel: &str) -> bool {
    LAUNCHES.lock().get(kernel).is_some_and(|it| it.are_own)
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
    let launch = kernel.and_then(|kernel| LAUNCHES.lock().get(kernel)?.line.clone());
    launch.or_else(|| {
        Some(Location {
            file: PROGRAM.as_ref()?.display().to_string(),
            ..Location::default()
        })
    })
}
