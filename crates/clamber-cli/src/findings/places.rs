//! Puts every finding in a real file. GitHub refuses a whole SARIF log if one result is in none.
//!
//! A kernel that was built from a string has no file, but its lines are usually in one of the
//! host's sources.

use std::cell::LazyCell;
use std::fs;
use std::path::{Path, PathBuf};

use clamber_report::{Finding, Location, Report, decode};
use walkdir::{DirEntry, WalkDir};

const EXTENSIONS: [&str; 18] = [
    "c", "cc", "cl", "cpp", "cs", "cxx", "f90", "go", "h", "hpp", "inc", "java", "jl", "js", "ocl",
    "py", "rb", "rs",
];
const SKIPPED: [&str; 3] = ["node_modules", "site-packages", "target"];
const MAX_ENTRIES: usize = 20_000;
const MAX_BYTES: u64 = 1 << 20;

struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    fn read(path: &Path) -> Option<Self> {
        let is_source = EXTENSIONS.contains(&path.extension()?.to_str()?);
        let facts = fs::metadata(path).ok()?;
        if !is_source || !facts.is_file() || facts.len() > MAX_BYTES {
            return None;
        }
        let text = decode(&fs::read(path).ok()?).into_owned();
        let path = path.to_owned();
        Some(Self { path, text })
    }

    /// Where `place`'s line of `kernel` is in this file, if that leaves no doubt.
    fn locate(&self, place: &Location, kernel: &str) -> Option<Location> {
        let code = place.source.trim();
        if code.is_empty() || !self.text.contains(code) || !self.text.contains(kernel) {
            return None;
        }
        let lines = || (1..).zip(self.text.lines());
        let has_code = |(_, line): &(u32, &str)| line.contains(code);
        let (line, text) = only(lines().filter(has_code)).or_else(|| {
            let head = format!("void {kernel}(");
            let body = lines().skip_while(|(_, line)| !line.contains(&head));
            let body = body.take_while(|(_, it)| it.contains(&head) || !it.contains("kernel void"));
            only(body.filter(has_code))
        })?;
        let start = |line: &str| Some(line[..line.find(code)?].chars().count() as u32);
        Some(Location {
            file: self.path.display().to_string(),
            line,
            column: place.column.saturating_sub(start(&place.source)?) + start(text)?,
            source: text.to_owned(),
            ..place.clone()
        })
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn sources_under(base: &Path) -> Vec<Source> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || SKIPPED.contains(&&*name))
    };
    let entries = WalkDir::new(base).sort_by_file_name().into_iter();
    let entries = entries
        .filter_entry(is_searched)
        .take(MAX_ENTRIES)
        .flatten();
    entries.filter_map(|it| Source::read(it.path())).collect()
}

/// Looks for a place in the host's own file, in the source that its program is named after, and
/// then in any.
fn search<'a>(
    place: &Location,
    finding: &Finding,
    sources: impl Fn() -> &'a [Source],
) -> Option<Location> {
    let kernel = finding.kernel.as_deref().unwrap_or_default();
    let locate = |source: &Source| source.locate(place, kernel);
    let origin = Path::new(finding.origin.as_ref().map_or("", |origin| &origin.file));
    let is_namesake = |source: &&Source| source.path.file_stem() == origin.file_stem();
    (Source::read(origin).as_ref().and_then(locate))
        .or_else(|| only(sources().iter().filter(is_namesake).filter_map(locate)))
        .or_else(|| only(sources().iter().filter_map(locate)))
}

/// The report with each place in a file under or beyond `base`. A place that is in none becomes a
/// note, and a finding that is left without one is put at its origin, or else in `fallback`.
pub fn in_files(report: &Report, base: &Path, fallback: &str) -> Report {
    let sources = LazyCell::new(|| sources_under(base));
    let is_in_file = |place: &Location| base.join(&place.file).is_file();
    let mut report = report.clone();
    for finding in &mut report.findings {
        for place in std::mem::take(&mut finding.locations) {
            if is_in_file(&place) {
                finding.locations.push(place);
            } else if let Some(found) = search(&place, finding, || &sources) {
                finding.locations.push(found);
            } else {
                let note = format!("{place}: `{}` {}", place.source.trim(), place.label);
                finding.notes.push(note.trim_end().to_owned());
            }
        }
        if finding.locations.is_empty() {
            let origin = finding.origin.clone().filter(is_in_file);
            finding.locations.push(origin.unwrap_or_else(|| Location {
                file: fallback.to_owned(),
                ..Location::default()
            }));
        }
    }
    report
}
