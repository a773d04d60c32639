//! Chooses the file, and the place in it, where a part of a kernel's source was written.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clamber_capture::Launch;
use clamber_report::{Location, SourceText};

use crate::Base;
use crate::alignment::{Match, Source, kept};
use crate::files::{self, File, Files, project_of};

/// How much of the function a file that the program has run must hold. The rest may be a
/// template's placeholders. Any other file must hold all of it.
const MIN_SHARE: f64 = 0.6;

/// What ties a file to the program, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// It lies nearby.
    Nearby,
    /// It lies nearby, and is named as the program is, or is part of the capture that is replayed.
    Namesake,
    /// It is a Python module that was loaded.
    Module,
    /// It is on the stack of the build.
    Caller,
}

struct Candidate {
    path: PathBuf,
    tie: Tie,
    found: Match,
}

/// The search for some bytes of a source.
pub struct Search<'a> {
    pub base: &'a Base,
    pub sent: &'a SourceText,
    pub source: &'a Source,
    pub bytes: Range<usize>,
    /// The script, the capture's description or the executable.
    pub program: Option<&'a Path>,
}

impl Search<'_> {
    /// None unless one place agrees better than all others.
    pub fn run(&self, files: &mut Files) -> Option<Location> {
        let (mut seen, mut candidates) = (HashSet::new(), Vec::new());
        let mut examine = |path: &Path, file: Option<Arc<File>>, tie, all: &mut Vec<Candidate>| {
            let Some(file) = file.filter(|it| seen.insert(it.real.clone())) else {
                return;
            };
            let least = if tie >= Tie::Module { MIN_SHARE } else { 1.0 };
            let matches = self.source.matches(&self.bytes, &file.squeezed).into_iter();
            all.extend(
                matches
                    .filter(|it| it.share >= least)
                    .map(|found| Candidate {
                        path: path.into(),
                        tie,
                        found,
                    }),
            );
        };
        for path in self.callers(true) {
            examine(&path, files.current(&path), Tie::Caller, &mut candidates);
        }
        if !candidates.iter().any(|it| it.found.is_exact) {
            for path in self.sent.modules.iter().map(Path::new) {
                examine(path, files.any(path), Tie::Module, &mut candidates);
            }
            for root in self.roots() {
                for path in files.beneath(&root).to_vec() {
                    let is_namesake = path.file_stem() == self.program.and_then(Path::file_stem)
                        || Some(&*path.with_file_name(Launch::FILE)) == self.program;
                    let tie = if is_namesake {
                        Tie::Namesake
                    } else {
                        Tie::Nearby
                    };
                    // A Python file that was never loaded has at most a copy.
                    if !is_namesake && path.extension().is_some_and(|it| it == "py") {
                        continue;
                    }
                    examine(&path, files.any(&path), tie, &mut candidates);
                }
            }
        }
        let rank = |it: &Candidate| (it.found.score, it.tie);
        candidates.sort_by_key(rank);
        let best = candidates.pop()?;
        let is_alone = candidates.last().is_none_or(|it| rank(it) < rank(&best));
        self.place(&best).filter(|_| is_alone)
    }

    /// The files on the stack of the build. The innermost Python frame counts as the user's own.
    fn callers(&self, with_libraries: bool) -> impl Iterator<Item = PathBuf> {
        let frames = self.sent.built_from.iter().enumerate();
        let frames = frames.filter(move |(index, it)| {
            with_libraries || !it.library || (*index == 0 && it.module.is_none())
        });
        frames.filter_map(|(_, frame)| Some(self.base.0.join(frame.file.as_ref()?)))
    }

    /// The directories to search beneath.
    fn roots(&self) -> Vec<PathBuf> {
        let files = self.callers(false).filter(|it| it.is_file());
        let files = files.chain(self.program.map(Path::to_owned));
        let mut roots = Vec::from_iter(files.filter_map(|it| Some(project_of(&it)?.to_owned())));
        roots.push(self.base.0.clone());
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert(root.clone()));
        roots
    }

    fn place(&self, candidate: &Candidate) -> Option<Location> {
        let (text, bytes) = (files::read(&candidate.path)?, &candidate.found.bytes);
        let offset = |index| Some(kept(&text).nth(index)?.0);
        let (start, end) = (offset(bytes.start)?, offset(bytes.end - 1)? + 1);
        let (before, after) = text.split_at_checked(start)?;
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let meant = after.get(..end - start)?.lines().next()?.trim_end();
        Some(Location {
            file: self.base.shown(&candidate.path),
            line: before.matches('\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            length: meant.chars().count() as u32,
            source: text[line_start..].lines().next()?.to_owned(),
            label: String::new(),
        })
    }
}
