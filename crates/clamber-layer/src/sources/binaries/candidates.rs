//! The sources and options that a binary may have been built from, with the likeliest first.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use clamber_cache::cache_key;
use clamber_clc::{Flag, parse_options, tokens};
use memchr::memmem;

use super::strings::{MAX_TEXT_BYTES, Memory, Place, wipe};
use crate::source_name;

/// The first so many sources are tried with other options than the binary was given.
const SOURCES_WITH_OTHER_OPTIONS: usize = 2;
const MAX_OTHER_OPTIONS: usize = 8;

/// So many sources are tried with the binary's options before any is with others.
const SOURCES_TRIED_FIRST: usize = 8;

/// Allocators align to this, and so do the headers before interpreters' strings.
const ALIGNMENT: usize = 8;

/// Where a text is.
pub enum Candidate {
    Constant(Place),
    File(PathBuf),
    /// Memory that can change also holds text left over from earlier builds.
    Variable(Place),
}

pub struct Candidates {
    memory: Option<Memory>,
    sources: Vec<Candidate>,
    /// What the binary was built with. Most programs pass the source's options again.
    options: String,
    other_options: Vec<String>,
}

impl Candidates {
    pub fn find(kernels: &[&str], options: &str) -> Self {
        let mut this = Self {
            memory: Memory::open(),
            sources: Vec::new(),
            options: options.to_owned(),
            other_options: Vec::new(),
        };
        let strings = this
            .memory
            .as_ref()
            .map(Memory::strings)
            .unwrap_or_default();
        let mut directories = values(Flag::IncludeDir, options);
        directories.insert(0, String::new());
        let paths = this.lines(strings.paths);
        let named = (paths.iter())
            .flat_map(|path| directories.iter().map(move |it| Path::new(it).join(path)));
        let files = named.chain(source_name::nearby_files().to_vec());
        let all = (strings
            .constant_sources
            .into_iter()
            .map(Candidate::Constant))
        .chain(files.map(Candidate::File))
        .chain(strings.sources.into_iter().map(Candidate::Variable));
        this.sources = this.ranked(all, kernels);
        if let Some(source) = this.sources.first() {
            let (text, strings) = (this.text(source), this.lines(strings.options));
            this.other_options = other_options(strings, &text, options);
        }
        this
    }

    /// Each source with the options to try it with.
    pub fn pairs(&self) -> impl Iterator<Item = (&Candidate, &str)> {
        let as_given = self.sources.iter().map(|it| (it, self.options.as_str()));
        let likeliest = self.sources.iter().take(SOURCES_WITH_OTHER_OPTIONS);
        let others = (self.other_options.iter())
            .flat_map(move |options| likeliest.clone().map(move |it| (it, options.as_str())));
        (as_given.clone().take(SOURCES_TRIED_FIRST))
            .chain(others)
            .chain(as_given.skip(SOURCES_TRIED_FIRST))
    }

    /// What a candidate's source may be, with the longest first.
    pub fn readings(&self, candidate: &Candidate) -> impl Iterator<Item = String> + use<> {
        let address = match candidate {
            Candidate::Constant(place) | Candidate::Variable(place) => Some(place.start),
            Candidate::File(_) => None,
        };
        readings(self.text(candidate), address)
    }

    fn read(&self, candidate: &Candidate, bytes: &mut Vec<u8>) {
        let is_usable = |it: fs::Metadata| it.is_file() && it.len() <= MAX_TEXT_BYTES as u64;
        bytes.clear();
        match (candidate, &self.memory) {
            (Candidate::Constant(place) | Candidate::Variable(place), Some(memory)) => {
                memory.read(place, bytes);
            }
            (Candidate::File(path), _) if fs::metadata(path).is_ok_and(is_usable) => {
                // A file that cannot be read is no candidate.
                let _ = File::open(path).and_then(|mut file| file.read_to_end(bytes));
            }
            _ => {}
        }
    }

    fn text(&self, candidate: &Candidate) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.read(candidate, &mut bytes);
        bytes
    }

    /// The strings at these places, each once.
    fn lines(&self, places: Vec<Place>) -> Vec<String> {
        let mut seen = HashSet::new();
        let texts = places
            .into_iter()
            .map(|it| self.text(&Candidate::Variable(it)));
        let texts = texts.filter(|it| seen.insert(cache_key([it])));
        texts.filter_map(|it| String::from_utf8(it).ok()).collect()
    }

    /// The candidates that could define these kernels, each text once.
    fn ranked(&self, all: impl Iterator<Item = Candidate>, kernels: &[&str]) -> Vec<Candidate> {
        let (macros, mut seen, mut text) = (macros(&self.options), HashSet::new(), Vec::new());
        let rank = |candidate: Candidate| {
            self.read(&candidate, &mut text);
            let evidence = Evidence::of(&text, kernels, &macros)?;
            let trust = match candidate {
                Candidate::Constant(_) => 0,
                Candidate::File(_) => 1,
                Candidate::Variable(_) if has_matching_braces(&text) => 2,
                Candidate::Variable(_) => 3,
            };
            let rank = (Reverse(evidence.strength), trust, Reverse(evidence));
            seen.insert(cache_key([&text])).then_some((rank, candidate))
        };
        let mut ranked = Vec::from_iter(all.filter_map(rank));
        wipe(text);
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, it)| it).collect()
    }
}

/// How much a text looks like the source of some kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    /// One for having every kernel's name, and one for using most of the options' macros.
    strength: usize,
    kernels: usize,
    macros: usize,
}

impl Evidence {
    fn of(text: &[u8], kernels: &[&str], macros: &[String]) -> Option<Self> {
        let named = kernels.iter().filter(|it| has_word(text, it)).count();
        let used = macros.iter().filter(|it| has_word(text, it)).count();
        // A kernel's name may come from a macro or a header.
        let may_hide_names = ["##", "#include"].map(|it| memmem::find(text, it.as_bytes()));
        (named + used > 0 || may_hide_names != [None; 2]).then_some(Self {
            strength: usize::from(named == kernels.len()) + usize::from(2 * used > macros.len()),
            kernels: named,
            macros: used,
        })
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    let is_letter = |at: usize| {
        text.get(at)
            .is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'_')
    };
    let mut places = memmem::find_iter(text, word);
    places.any(|at| !is_letter(at.wrapping_sub(1)) && !is_letter(at + word.len()))
}

fn has_matching_braces(text: &[u8]) -> bool {
    let count = |brace| memchr::memchr_iter(brace, text).count();
    count(b'{') == count(b'}')
}

/// A text, and if it lay at `address`, what is left of it without stray bytes at either end.
fn readings(text: Vec<u8>, address: Option<usize>) -> impl Iterator<Item = String> {
    let (mut starts, mut ends) = (vec![0], vec![text.len()]);
    if let Some(address) = address {
        let aligned = ALIGNMENT - address % ALIGNMENT;
        starts.extend([aligned, aligned + ALIGNMENT]);
        let after_brace = memchr::memrchr(b'}', &text).map(|at| at + 1);
        ends.extend(after_brace.filter(|&end| end < text.trim_ascii_end().len()));
    }
    let parts = starts
        .into_iter()
        .flat_map(move |start| ends.clone().into_iter().map(move |end| start..end));
    parts.filter_map(move |part| Some(String::from_utf8_lossy(text.get(part)?).into_owned()))
}

/// The values that `options` give with a flag such as `-I`.
fn values(flag: Flag, options: &str) -> Vec<String> {
    let options = parse_options(options).filter(|it| it.flag == Some(flag));
    options.map(|it| it.value).collect()
}

fn macros(options: &str) -> Vec<String> {
    let name = |definition: String| Some(tokens(&definition).next()?.to_owned());
    values(Flag::Define, options)
        .into_iter()
        .filter_map(name)
        .collect()
}

/// What a source may have been built with, if its binary was not given the same.
fn other_options(mut strings: Vec<String>, source: &[u8], given: &str) -> Vec<String> {
    strings.retain(|it| !given.contains(it.as_str()));
    let (defining, mut others): (Vec<_>, Vec<_>) =
        strings.into_iter().partition(|it| !macros(it).is_empty());
    let is_used = |options: &String| macros(options).iter().any(|it| has_word(source, it));
    let mut additions = Vec::from_iter(defining.into_iter().filter(is_used));
    // A list of options is as many strings.
    if additions.len() > 1 {
        additions.insert(1, additions.join(" "));
    }
    others.sort_by_key(|it| Reverse(it.split_whitespace().count()));
    additions.extend(others);
    let extended = additions
        .iter()
        .map(|it| format!("{given} {it}").trim().to_owned());
    let none = (!given.is_empty()).then(String::new);
    let mut options = Vec::from_iter(extended.take(MAX_OTHER_OPTIONS));
    options.extend(none);
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_names_and_the_options_macros_are_evidence() {
        let of = |text: &str| Evidence::of(text.as_bytes(), &["sum"], &["T".into()]);
        assert!(of("kernel void sum(T x)") > of("kernel void sum(int x)"));
        assert!(of("kernel void NAME(T x)") > of("#include <a.cl>"));
        assert!(of("#include <a.cl>").is_some());
        assert_eq!(of("kernel void summary(Type x)"), None);
    }

    #[test]
    fn stray_bytes_around_a_source_in_memory_are_cut_off() {
        let source = "kernel void f() {}";
        let text = format!("d\u{e9}{source}ab").into_bytes();
        assert!(readings(text.clone(), Some(61)).any(|it| it == source));
        assert_eq!(readings(text, None).count(), 1);
    }

    #[test]
    fn other_options_define_what_the_source_uses() {
        let strings = ["-cl-mad-enable", "-DN=4", "-DOTHER", "-D M=2", "-I ."];
        let found = other_options(strings.map(String::from).into(), b"int a[N][M];", "-I .");
        let expected = ["-DN=4", "-DN=4 -D M=2", "-D M=2", "-cl-mad-enable"];
        assert_eq!(found[..4], expected.map(|it| format!("-I . {it}")));
        assert_eq!(found[4..], [""]);
    }
}
