//! What findings call a source, which reaches the driver without a name.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clamber_cache::SAVED_SOURCES;
use clamber_capture::Capture;
use clamber_clc::{tokens, without_comments};
use clamber_report::decode;

/// How the names of kernel files end.
pub const ENDINGS: [&str; 2] = [".cl", ".ocl"];

const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 4000;
const SKIPPED: [&str; 5] = [
    "node_modules",
    "site-packages",
    "target",
    "__pycache__",
    SAVED_SOURCES,
];

/// The kernel files in the nearest part of a tree.
fn kernel_files(root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut directories = VecDeque::from([(root.to_owned(), 0)]);
    let mut budget = MAX_ENTRIES;
    while let Some((directory, depth)) = directories.pop_front() {
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        let mut entries = Vec::from_iter(entries.take(budget));
        budget -= entries.len();
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            if ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                files.push(entry.path());
            } else if depth < MAX_DEPTH
                && entry.file_type().is_ok_and(|kind| kind.is_dir())
                && !name.starts_with('.')
                && !SKIPPED.contains(&name.as_str())
                && !Capture::is_at(&entry.path())
            {
                directories.push_back((entry.path(), depth + 1));
            }
        }
        if budget == 0 {
            break;
        }
    }
    files
}

fn holds(path: &Path, text: &str) -> bool {
    // A program may drop or add a last newline.
    let is_near = |file: fs::Metadata| file.is_file() && file.len().abs_diff(text.len() as u64) < 8;
    fs::metadata(path).is_ok_and(is_near)
        && fs::read(path).is_ok_and(|it| decode(&it).trim_end() == decode(text).trim_end())
}

/// The working directory, and the kernel files near it or the executable.
static FILES: LazyLock<(PathBuf, Vec<PathBuf>)> = LazyLock::new(|| {
    let working = std::env::current_dir().unwrap_or_default();
    let mut files = kernel_files(&working);
    // An interpreter's script is as likely to have kernels beside it as an executable is.
    let script = std::env::args_os().nth(1).map(|it| working.join(it));
    let programs = std::env::current_exe().into_iter().chain(script);
    for program in programs.filter(|it| it.is_file()) {
        let directory = program.parent().filter(|it| *it != working);
        // A replay's source is its capture's, even where the original is at hand.
        let at = if directory.is_some_and(Capture::is_at) {
            0
        } else {
            files.len()
        };
        files.splice(at..at, directory.into_iter().flat_map(kernel_files));
    }
    (working, files)
});

/// The kernel files near the working directory or the executable.
pub fn nearby_files() -> &'static [PathBuf] {
    &FILES.1
}

/// The nearby file with this text.
pub fn file_with(text: &str) -> Option<String> {
    let (working, files) = &*FILES;
    let path = files.iter().find(|path| holds(path, text))?;
    let path = path.strip_prefix(working).unwrap_or(path);
    Some(path.display().to_string())
}

/// A name for unit number `index` of a program with these kernels. Suppression files know sources
/// by it; findings get a path in its place.
pub fn invented(text: &str, index: usize, kernels: &[String]) -> String {
    let code = without_comments(text);
    let is_kernel = |word: &&str| kernels.iter().any(|kernel| kernel == word);
    match (tokens(&code).find(is_kernel), kernels.iter().min()) {
        (Some(kernel), _) => format!("<source of {kernel}>"),
        (None, Some(kernel)) => format!("<source {} of {kernel}>", index + 1),
        (None, None) => "<source>".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernel_files_are_found_nearest_first_and_matched_by_text() {
        let root = tempfile::tempdir().unwrap();
        for name in ["a/deep.ocl", "z.cl", "a/other.c", ".git/hidden.cl"] {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "int x;\n").unwrap();
        }
        let files = kernel_files(root.path());
        assert_eq!(files, ["z.cl", "a/deep.ocl"].map(|it| root.path().join(it)));
        assert!(holds(&files[0], "int x;"));
        assert!(!holds(&files[0], "int y;"));
    }

    #[test]
    fn a_source_is_named_after_its_first_kernel() {
        let kernels = ["add".to_owned(), "sum".to_owned()];
        let text = "// add\nkernel void sum() {} kernel void add() {}";
        assert_eq!(invented(text, 0, &kernels), "<source of sum>");
        assert_eq!(invented("int helper();", 1, &kernels), "<source 2 of add>");
    }
}
