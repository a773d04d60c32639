//! Include directories as compiler options.
//!
//! PoCL 3.1 splits its options at every space, quoted or not. So a directory with a space or a
//! quote in its path is reached through a temporary link.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

#[derive(Default)]
pub(crate) struct SearchPath {
    pub options: Vec<String>,
    /// Each link, removed on drop, and the directory that it stands for.
    links: Vec<(TempPath, String)>,
}

impl SearchPath {
    pub fn new<'a>(directories: impl Iterator<Item = &'a PathBuf>) -> Self {
        let mut search_path = Self::default();
        for directory in directories {
            let name = directory.to_string_lossy();
            if !name.contains([' ', '\t', '\n', '"']) {
                search_path.options.push(format!("-I {name}"));
            } else if let Ok(link) = link_to(directory) {
                search_path.options.push(format!("-I {}", link.display()));
                search_path.links.push((link, name.into_owned()));
            } else {
                search_path.options.push(format!("-I \"{name}\""));
            }
        }
        search_path
    }

    /// Replaces the links in a build log with the directories that the user named.
    pub fn with_real_names(&self, log: String) -> String {
        let restore = |log: String, (link, name): &(TempPath, String)| {
            log.replace(&*link.to_string_lossy(), name)
        };
        self.links.iter().fold(log, restore)
    }
}

#[cfg(unix)]
fn link_to(directory: &Path) -> io::Result<TempPath> {
    let target = directory.canonicalize()?;
    let make = |path: &Path| std::os::unix::fs::symlink(&target, path);
    let link = clamber_cache::trust::in_temporary_directory(|it| {
        tempfile::Builder::new().make_in(it, make)
    })?;
    Ok(link.into_temp_path())
}

#[cfg(not(unix))]
fn link_to(_: &Path) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}
