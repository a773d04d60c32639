//! Suppression files: findings and gaps that the user has judged and does not want to see again.
//!
//! ```text
//! version 1
//! # Every work-item stores the same flag.
//! data-race kernel=scan_* file=scan.cl line=40-45 source="done[0] = 1"
//! unchecked kernel=vendor_*
//! ```
//!
//! The format is public. A file that one release reads must mean the same to all later ones.

use std::fmt;
use std::ops::RangeInclusive;

use wildmatch::WildMatch;

use crate::{Context, Finding, Kind, Location, decode, harmless};

const VERSION: u32 = 1;

/// Starts an entry that accepts gaps. No wildcard stands for it, so `*` means findings only.
const UNCHECKED: &str = "unchecked";

/// The entries of any number of files.
#[derive(Default)]
pub struct Suppressions {
    entries: Vec<Entry>,
    accepts_all_gaps: bool,
}

/// What is wrong with a suppression file, and where.
#[derive(Debug)]
pub struct SuppressionError {
    file: String,
    line: usize,
    cause: String,
}

impl fmt::Display for SuppressionError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, cause } = self;
        write!(formatter, "{file}: line {line}: {}", harmless(cause))
    }
}

impl std::error::Error for SuppressionError {}

#[derive(Default)]
struct Entry {
    /// The file and line that it is on.
    origin: String,
    used: bool,
    is_for_gaps: bool,
    kinds: Vec<Kind>,
    kernel: Option<WildMatch>,
    file: Option<WildMatch>,
    lines: Option<RangeInclusive<u32>>,
    source: Option<WildMatch>,
}

impl Suppressions {
    /// Adds the entries of a file with this name and these contents.
    pub fn read(&mut self, file: &str, contents: &[u8]) -> Result<(), SuppressionError> {
        // A comment in another encoding does no harm.
        let text = decode(contents).replace("\r\n", "\n");
        for (line, text) in (1..).zip(text.split(['\n', '\r'])) {
            // Files that were joined end to end have byte-order marks and version lines in the
            // middle.
            let entry = parse_line(&decode(text));
            let entry = entry.map_err(|cause| SuppressionError {
                file: file.to_owned(),
                line,
                cause,
            })?;
            self.entries.extend(entry.map(|entry| Entry {
                origin: format!("{file}:{line}"),
                ..entry
            }));
        }
        Ok(())
    }

    /// Whether `finding` is suppressed. Every entry that matches it counts as used.
    pub fn apply(&mut self, finding: &Finding) -> bool {
        let mut suppressed = false;
        for entry in self.entries.iter_mut().filter(|it| it.matches(finding)) {
            entry.used = true;
            suppressed = true;
        }
        suppressed
    }

    /// Accepts every gap, whatever the entries say.
    pub fn accept_all_gaps(&mut self) {
        self.accepts_all_gaps = true;
    }

    /// Whether the gaps of `kernel` are accepted.
    pub fn accepts_gap(&self, kernel: &str) -> bool {
        self.accepts_all_gaps || self.entries.iter().any(|entry| entry.accepts_gap(kernel))
    }

    /// The file and line of each entry that has matched no finding, and none of these kernels.
    pub fn unused<'a>(&'a self, kernels_with_gaps: &[&str]) -> impl Iterator<Item = &'a str> {
        let unused = self.entries.iter().filter(|entry| {
            !entry.used && !kernels_with_gaps.iter().any(|it| entry.accepts_gap(it))
        });
        unused.map(|entry| entry.origin.as_str())
    }
}

fn parse_line(text: &str) -> Result<Option<Entry>, String> {
    if text.contains('\0') {
        return Err("this is not UTF-8 text; save the file as UTF-8".to_owned());
    }
    let words = shlex::split(text).ok_or("a quote is not closed, or a backslash ends the line")?;
    let Some((first, rest)) = words.split_first() else {
        return Ok(None);
    };
    if first.eq_ignore_ascii_case("version") {
        return check_version(&rest.join(" ")).map(|()| None);
    }
    let mut entry = Entry::default();
    if first.eq_ignore_ascii_case(UNCHECKED) {
        entry.is_for_gaps = true;
    } else {
        entry.kinds = parse_kinds(first)?;
    }
    for word in rest {
        entry.add_condition(word)?;
    }
    if entry.is_for_gaps && entry.names_a_place() {
        return Err(format!(
            "a gap has no place, so `{UNCHECKED}` takes only `kernel=`"
        ));
    }
    Ok(Some(entry))
}

fn check_version(text: &str) -> Result<(), String> {
    match text.parse::<u32>() {
        Ok(1..=VERSION) => Ok(()),
        Ok(version) if version > VERSION => Err(format!(
            "version {version} needs a newer clamber; this one reads version {VERSION}"
        )),
        _ => Err(format!("expected `version {VERSION}`")),
    }
}

fn parse_kinds(word: &str) -> Result<Vec<Kind>, String> {
    let pattern = WildMatch::new(&word.to_ascii_lowercase());
    let mut kinds = Kind::FAULTS.to_vec();
    kinds.retain(|kind| pattern.matches(kind.name()));
    if kinds.is_empty() {
        let known = Kind::FAULTS.map(Kind::name).join(", ");
        return Err(format!(
            "`{word}` is not a kind of finding; an entry starts with * or one of {known}, or with {UNCHECKED}"
        ));
    }
    Ok(kinds)
}

fn parse_lines(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(first..=last),
        _ => Err(format!(
            "`{text}` is not a line such as 12, or a range such as 12-20"
        )),
    }
}

/// Without spaces, so that an entry outlives a reformatting of the source.
fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Entry {
    fn add_condition(&mut self, word: &str) -> Result<(), String> {
        let Some((key, value)) = word.split_once('=') else {
            return Err(format!(
                "expected KEY=VALUE, but found `{word}`; put a value with spaces in quotes"
            ));
        };
        if value.trim().is_empty() {
            return Err(format!("`{key}=` has no value"));
        }
        let repeated = match key.to_ascii_lowercase().as_str() {
            "kernel" => self.kernel.replace(WildMatch::new(value)).is_some(),
            "file" => {
                let pattern = WildMatch::new(value.trim_start_matches("./"));
                self.file.replace(pattern).is_some()
            }
            "line" => self.lines.replace(parse_lines(value)?).is_some(),
            "source" => {
                let pattern = WildMatch::new(&format!("*{}*", squeeze(value)));
                self.source.replace(pattern).is_some()
            }
            _ => {
                return Err(format!(
                    "`{key}` is not a key; the keys are kernel, file, line and source"
                ));
            }
        };
        if repeated {
            return Err(format!("`{key}` is given twice; write one entry for each"));
        }
        Ok(())
    }

    fn names_a_place(&self) -> bool {
        self.file.is_some() || self.lines.is_some() || self.source.is_some()
    }

    fn accepts_gap(&self, kernel: &str) -> bool {
        self.is_for_gaps && self.kernel.as_ref().is_none_or(|it| it.matches(kernel))
    }

    fn matches(&self, finding: &Finding) -> bool {
        let kernel = finding.kernel.as_deref();
        let Context { aliases, moved, .. } = &*finding.context;
        // A moved place has two line numbers, and an entry means only one. Unless `file` tells
        // them apart, that is the number in the driver's source, as in the first release.
        let is_renumbered = |place: &Location| {
            let mut formerly = moved.iter().filter(|(now, _)| now == place);
            self.lines.is_some() && formerly.any(|(_, former)| self.covers_file(former))
        };
        let mut places = (finding.locations.iter())
            .filter(|place| !is_renumbered(place))
            .chain(aliases)
            .chain(moved.iter().map(|(_, former)| former));
        self.kinds.contains(&finding.kind)
            && (self.kernel.as_ref()).is_none_or(|it| kernel.is_some_and(|name| it.matches(name)))
            && (!self.names_a_place() || places.any(|place| self.covers(place)))
    }

    fn covers_file(&self, place: &Location) -> bool {
        // The same file has another path in each checkout, so leading directories are optional.
        let path = place.file.as_str();
        let mut tails = (path.match_indices('/').map(|(at, _)| &path[at + 1..])).chain([path]);
        (self.file.as_ref()).is_none_or(|file| tails.any(|tail| file.matches(tail)))
    }

    fn covers(&self, place: &Location) -> bool {
        self.covers_file(place)
            && (self.lines.as_ref()).is_none_or(|lines| lines.contains(&place.line))
            && (self.source.as_ref()).is_none_or(|source| source.matches(&squeeze(&place.source)))
    }
}
