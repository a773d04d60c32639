//! The oldest and the newest clang, whose syntax trees differ the most.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use crate::setup;

/// The oldest that the checker accepts.
const OLDEST: u32 = 14;

/// Their commands, of those that are on the `PATH` or that apt can install. Installs them.
pub fn oldest_and_newest() -> Result<BTreeSet<String>> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let files = std::env::split_paths(&path).flat_map(std::fs::read_dir);
    let names = files.flatten().flatten().map(|file| file.file_name());
    let mut versions: BTreeSet<_> = names.filter_map(|it| version(it.to_str()?)).collect();
    let mut search = Command::new("apt-cache");
    search.args(["search", "--names-only", "^clang-[0-9]+$"]);
    if let Ok(found) = search.output() {
        let found = String::from_utf8_lossy(&found.stdout);
        versions.extend((found.lines()).filter_map(|line| version(line.split(' ').next()?)));
    }
    let ends = versions.first().into_iter().chain(versions.last());
    let commands: BTreeSet<_> = ends.map(|version| format!("clang-{version}")).collect();
    for command in &commands {
        setup::ensure_clang_named(command)?;
    }
    Ok(commands)
}

fn version(name: &str) -> Option<u32> {
    let version = name.strip_prefix("clang-")?.parse().ok()?;
    (version >= OLDEST).then_some(version)
}
