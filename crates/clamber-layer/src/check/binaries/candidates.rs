//! The sources and options that a binary may have been built from, with the likeliest first.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use clamber_build::tokens;

use super::strings::{MAX_TEXT_BYTES, Strings, Text};
use crate::source_name;

/// How many sources are tried with other options than the binary was given, and how many others.
const SOURCES_WITH_OTHER_OPTIONS: usize = 2;
const MAX_OTHER_OPTIONS: usize = 8;

pub struct Candidates {
    sources: Vec<Text>,
    /// What the binary was built with. Most programs pass the source's options again.
    options: String,
    other_options: Vec<String>,
}

impl Candidates {
    pub fn new(strings: Strings, kernels: &[&str], options: &str) -> Self {
        let mut sources = strings.sources;
        let mut directories = values("-I", options);
        directories.insert(0, String::new());
        let named = (strings.paths.iter())
            .flat_map(|path| directories.iter().map(move |it| Path::new(it).join(path)));
        sources.extend(read(named.chain(source_name::nearby_files().to_vec())));
        let sources = ranked(sources, kernels, options);
        let other_options = match sources.first() {
            Some(source) => other_options(strings.options, &source.text, options),
            None => Vec::new(),
        };
        Self {
            sources,
            options: options.to_owned(),
            other_options,
        }
    }

    /// Each source with the options to try it with. The likeliest have all of theirs early on.
    pub fn pairs(&self) -> impl Iterator<Item = (&Text, &str)> {
        let count = self.sources.len().min(SOURCES_WITH_OTHER_OPTIONS);
        let (likeliest, rest) = self.sources.split_at(count);
        let others = (self.other_options.iter())
            .flat_map(move |options| likeliest.iter().map(move |it| (it, options.as_str())));
        let as_given = |it| (it, self.options.as_str());
        let (next, last) = rest.split_at(rest.len().min(MAX_OTHER_OPTIONS));
        (likeliest.iter().chain(next).map(as_given))
            .chain(others)
            .chain(last.iter().map(as_given))
    }
}

fn read(paths: impl Iterator<Item = PathBuf>) -> impl Iterator<Item = Text> {
    let mut seen = HashSet::new();
    let is_usable = |facts: fs::Metadata| facts.is_file() && facts.len() <= MAX_TEXT_BYTES as u64;
    paths
        .filter(move |path| seen.insert(path.clone()) && fs::metadata(path).is_ok_and(is_usable))
        .filter_map(|path| Some(Text::whole(&fs::read(path).ok()?)))
}

/// The values that `options` give with a flag such as `-I`.
fn values(flag: &str, options: &str) -> Vec<String> {
    let mut words = shlex::split(options).unwrap_or_default().into_iter();
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix(flag) {
            Some("") => values.extend(words.next()),
            value => values.extend(value.map(str::to_owned)),
        }
    }
    values
}

fn macros(options: &str) -> Vec<String> {
    let name = |definition: String| Some(tokens(&definition).next()?.to_owned());
    values("-D", options).into_iter().filter_map(name).collect()
}

/// The texts that could define these kernels, each once.
fn ranked(mut texts: Vec<Text>, kernels: &[&str], options: &str) -> Vec<Text> {
    let mut seen = HashSet::new();
    texts.retain(|it| seen.insert(it.text.clone()));
    let macros = macros(options);
    let rank = |it: Text| {
        let words: HashSet<_> = tokens(&it.text).collect();
        let named = kernels.iter().filter(|name| words.contains(*name)).count();
        let used = macros.iter().filter(|name| words.contains(name.as_str()));
        let used = used.count();
        // Freed memory holds parts of sources.
        let is_part = it.text.matches('{').count() != it.text.matches('}').count();
        // A kernel's name may come from a macro or a header.
        let may_hide_names =
            used > 0 || ["##", "#include"].iter().any(|sign| it.text.contains(sign));
        (named > 0 || may_hide_names).then_some(((Reverse(named), is_part, Reverse(used)), it))
    };
    let mut ranked = Vec::from_iter(texts.into_iter().filter_map(rank));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, text)| text).collect()
}

/// What a source may have been built with, if its binary was not given the same.
fn other_options(mut strings: Vec<String>, source: &str, given: &str) -> Vec<String> {
    let words: HashSet<_> = tokens(source).collect();
    let mut seen = HashSet::new();
    strings.retain(|it| seen.insert(it.clone()) && !given.contains(it.as_str()));
    let (defining, mut others): (Vec<_>, Vec<_>) =
        strings.into_iter().partition(|it| !macros(it).is_empty());
    let is_used = |options: &String| macros(options).iter().any(|it| words.contains(it.as_str()));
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
    fn whole_sources_that_name_the_kernels_come_first() {
        let texts = [
            "kernel void NAME() {}",
            "kernel void summary() {}",
            "kernel void sum() { if (1) {",
            "kernel void sum() {}",
            "kernel void sum() {}",
        ];
        let found = texts.map(|it| Text::whole(it.as_bytes())).into();
        let found = ranked(found, &["sum"], "-D NAME=sum");
        let found = Vec::from_iter(found.iter().map(|it| &*it.text));
        assert_eq!(found, [texts[3], texts[2], texts[0]]);
    }

    #[test]
    fn other_options_define_what_the_source_uses() {
        let strings = ["-cl-mad-enable", "-DN=4", "-DOTHER", "-D M=2", "-I ."];
        let found = other_options(strings.map(String::from).into(), "int a[N][M];", "-I .");
        let expected = ["-DN=4", "-DN=4 -D M=2", "-D M=2", "-cl-mad-enable"];
        assert_eq!(found[..4], expected.map(|it| format!("-I . {it}")));
        assert_eq!(found[4..], [""]);
    }
}
