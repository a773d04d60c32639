//! Where launches and sources come from.

pub mod texts;

use std::collections::BTreeMap;
use std::env;
use std::path::{self, PathBuf};
use std::sync::LazyLock;

use parking_lot::Mutex;

const SCRIPT_EXTENSIONS: [&str; 7] = ["py", "jl", "js", "lua", "pl", "R", "rb"];

/// The launches of the kernels that share a name.
struct Named {
    count: u64,
    are_own: bool,
}

/// How many launches there have been, and those of each name.
static LAUNCHES: Mutex<(u64, BTreeMap<String, Named>)> = Mutex::new((0, BTreeMap::new()));

/// Counts a launch. Returns its number among all launches and among those of its kernel, from 1.
pub fn note_launch(kernel: &str, is_own: bool) -> (u64, u64) {
    let (all, by_name) = &mut *LAUNCHES.lock();
    let named = match by_name.get_mut(kernel) {
        Some(named) => named,
        None => by_name.entry(kernel.to_owned()).or_insert(Named {
            count: 0,
            are_own: true,
        }),
    };
    named.are_own &= is_own;
    named.count += 1;
    *all += 1;
    (*all, named.count)
}

/// Whether every kernel of this name that has been launched is of Clamber's own library.
pub fn is_own(kernel: &str) -> bool {
    LAUNCHES.lock().1.get(kernel).is_some_and(|it| it.are_own)
}

/// This process's script, or else its executable.
pub fn program() -> Option<String> {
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
    Some(PROGRAM.as_ref()?.display().to_string())
}
