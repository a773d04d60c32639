//! The files in which a kernel's source may have been written.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use clamber_cache::SAVED_SOURCES;
use clamber_capture::Capture;
use clamber_report::decode;
use walkdir::{DirEntry, WalkDir};

use crate::alignment::squeezed;

const EXTENSIONS: [&str; 23] = [
    "c", "cc", "cl", "clh", "cpp", "cs", "cxx", "f90", "go", "h", "hh", "hpp", "hxx", "inc",
    "java", "jl", "js", "lua", "ocl", "opencl", "py", "rb", "rs",
];
const SKIPPED: [&str; 5] = [
    "__pycache__",
    "node_modules",
    "site-packages",
    "target",
    SAVED_SOURCES,
];

/// How many entries of one tree are looked at.
const MAX_ENTRIES: usize = 20_000;
const MAX_FILE_BYTES: u64 = 4 << 20;

/// Beyond this, no more files of trees and modules are read.
const MAX_BYTES: usize = 128 << 20;

/// A plain file's text, unless it is too large to be a source.
pub fn read(path: &Path) -> Option<String> {
    let facts = fs::metadata(path).ok()?;
    (facts.is_file() && facts.len() <= MAX_FILE_BYTES).then_some(())?;
    Some(decode(&fs::read(path).ok()?).into_owned())
}

pub struct File {
    /// Without links, so that a file that is reached in two ways is one.
    pub real: PathBuf,
    pub squeezed: Vec<u8>,
    modified: Option<SystemTime>,
}

/// Each tree is walked once, and each file is read once.
#[derive(Default)]
pub struct Files {
    trees: HashMap<PathBuf, Vec<PathBuf>>,
    files: HashMap<PathBuf, Option<Arc<File>>>,
    bytes: usize,
}

impl Files {
    /// A file that is one of many to search.
    pub fn any(&mut self, path: &Path) -> Option<Arc<File>> {
        match self.files.get(path) {
            Some(known) => known.clone(),
            None if self.bytes > MAX_BYTES => None,
            None => self.load(path),
        }
    }

    /// A file of the host's stack. It is read whatever the budget, and again if it has changed.
    pub fn current(&mut self, path: &Path) -> Option<Arc<File>> {
        let known = self.files.get(path).cloned().flatten();
        let known = known.filter(|file| file.modified == modified(path));
        known.or_else(|| self.load(path))
    }

    fn load(&mut self, path: &Path) -> Option<Arc<File>> {
        let file = read(path)
            .zip(fs::canonicalize(path).ok())
            .map(|(text, real)| {
                self.bytes += text.len();
                Arc::new(File {
                    real,
                    squeezed: squeezed(&text),
                    modified: modified(path),
                })
            });
        self.files.insert(path.into(), file.clone());
        file
    }

    /// The sources beneath a directory.
    pub fn beneath(&mut self, root: &Path) -> &[PathBuf] {
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let has_copies = || entry.file_type().is_dir() && Capture::is_at(entry.path());
            entry.depth() == 0
                || !(name.starts_with('.') || SKIPPED.contains(&&*name) || has_copies())
        };
        let is_source = |path: &PathBuf| {
            let extension = path.extension().unwrap_or_default();
            EXTENSIONS.iter().any(|it| extension == *it)
        };
        self.trees.entry(root.into()).or_insert_with(|| {
            // A directory's own files come before those of its subdirectories.
            let order =
                |entry: &DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
            let entries = WalkDir::new(root).same_file_system(true).sort_by_key(order);
            let entries = entries
                .into_iter()
                .filter_entry(is_searched)
                .take(MAX_ENTRIES);
            Vec::from_iter(entries.flatten().map(DirEntry::into_path).filter(is_source))
        })
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}

/// The directory of a file, or the top of the Python package that it is in.
pub fn project_of(file: &Path) -> Option<&Path> {
    let directory = file.parent()?;
    let packages = directory
        .ancestors()
        .take_while(|it| it.join("__init__.py").is_file());
    packages.last().or(Some(directory))
}
