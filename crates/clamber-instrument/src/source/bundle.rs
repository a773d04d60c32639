//! Gathers the files that a source includes, so that it can be built where they are not.
//!
//! Conditionals are ignored, so the result still builds for another device or with other macros.
//! Only a name that a macro gives depends on them. clang is asked for those.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use clamber_clc::{directives, tokens};
use clamber_report::decode;
use serde::{Deserialize, Serialize};

use super::{Clang, Dialect, Driver, Options, SearchPath, consult};
use crate::program::isolated;
use crate::{Device, Error, Probe, Source};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 256 << 20;

/// Each round can reveal a header that defines the macro for another's name.
const MAX_ROUNDS: usize = 16;

/// Begins a line in which clang expands the operand of an `#include`.
const TAG: &str = "_ck_include";

/// Sources in which each `#include` names one of `headers` in quotes. One whose file was not found
/// has become an `#error`. Every line keeps its number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Bundle {
    /// The text and the options of each unit. The options are as the program gave them.
    pub units: Vec<(String, String)>,
    /// Each header's text, by a name that has no directory.
    pub headers: BTreeMap<String, String>,
}

/// A directive whose operand is a macro: its file, and its place there.
type Site = (PathBuf, usize);

/// One pass over the files of a unit.
struct Pass<'a> {
    directories: &'a [String],
    /// What the operand at each site was expanded to in the last round.
    expansions: &'a HashMap<Site, String>,
    /// Whether to put a line with a [`TAG`] before each such directive.
    tags: bool,
    sites: Vec<Site>,
    /// Those of earlier units too.
    headers: BTreeMap<String, String>,
    names: HashMap<PathBuf, String>,
    unread: Vec<PathBuf>,
    bytes: u64,
}

/// The name in an operand such as `"a.h"`, and whether it is in quotes.
fn literal(operand: &str) -> Option<(&str, bool)> {
    match operand.strip_prefix('"') {
        Some(rest) => Some((rest.split_once('"')?.0, true)),
        None => Some((operand.strip_prefix('<')?.split_once('>')?.0.trim(), false)),
    }
}

impl Pass<'_> {
    /// The name in the bundle of the file that an operand leads to.
    fn find(&mut self, operand: &str, from: &Path, is_next: bool) -> Option<String> {
        let (name, is_quoted) = literal(operand)?;
        let beside = from.parent().filter(|_| is_quoted && !is_next);
        let directories = beside
            .into_iter()
            .chain(self.directories.iter().map(Path::new));
        // A link's neighbours are not its target's, so only the directory is resolved.
        let resolved = |it: PathBuf| Some(it.parent()?.canonicalize().ok()?.join(it.file_name()?));
        let files = directories
            .map(|it| it.join(name))
            .filter(|it| it.is_file());
        let files = Vec::from_iter(files.filter_map(resolved));
        let own = files.iter().rposition(|it| is_next && it == from);
        let path = files.into_iter().nth(own.map_or(0, |it| it + 1))?;
        if !self.names.contains_key(&path) {
            let plain = |it: char| {
                if it.is_ascii_alphanumeric() || "._-".contains(it) {
                    it
                } else {
                    '_'
                }
            };
            let base = String::from_iter(path.file_name()?.to_string_lossy().chars().map(plain));
            let mut names = [base.clone()]
                .into_iter()
                .chain((2..).map(|it| format!("{it}-{base}")));
            let name = names.find(|it| !self.headers.contains_key(it))?;
            self.headers.insert(name.clone(), String::new());
            self.names.insert(path.clone(), name);
            self.unread.push(path.clone());
        }
        self.names.get(&path).cloned()
    }

    /// The text of a file with each `#include` rewritten. The unit's own has an empty path.
    fn rewritten(&mut self, text: &str, path: &Path) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        for (span, code) in directives(text) {
            let word = tokens(&code).next().unwrap_or_default();
            if !["include", "include_next", "import"].contains(&word) {
                continue;
            }
            result += &text[copied..span.start];
            let (written, site) = (code[word.len()..].trim(), (path.to_owned(), span.start));
            let operand = self.expansions.get(&site).map_or(written, String::as_str);
            if self.tags && literal(written).is_none() {
                result += &format!("{TAG} {} {written}\n", self.sites.len());
                self.sites.push(site);
            }
            result += &match self.find(operand, path, word == "include_next") {
                Some(name) if word == "import" => format!("#import \"{name}\""),
                Some(name) => format!("#include \"{name}\""),
                None => format!("#error the capture does not have {written}"),
            };
            result += &"\n".repeat(text[span.clone()].matches('\n').count());
            copied = span.end;
        }
        result + &text[copied..]
    }

    /// Returns the unit's text, and adds the headers.
    fn run(&mut self, text: &str) -> Result<String, Error> {
        let text = self.rewritten(text, Path::new(""));
        while let Some(path) = self.unread.pop() {
            self.bytes += fs::metadata(&path).map_or(0, |it| it.len());
            if self.names.len() > MAX_FILES || self.bytes > MAX_BYTES {
                return Err(Error::Unsupported(format!(
                    "it includes more than {MAX_FILES} files or {} MiB",
                    MAX_BYTES >> 20
                )));
            }
            let unreadable = |cause| Error::Unsupported(format!("{}: {cause}", path.display()));
            let header = self.rewritten(&decode(&fs::read(&path).map_err(unreadable)?), &path);
            self.headers.insert(self.names[&path].clone(), header);
        }
        Ok(text)
    }

    /// Has clang expand the tagged operands of `text`, which this pass has written.
    fn expand(
        &self,
        clang: &Clang,
        dialect: &Dialect,
        text: &str,
    ) -> Result<HashMap<Site, Vec<String>>, Error> {
        let source = Source {
            headers: self.headers.clone().into_iter().collect(),
            ..Source::default()
        };
        let options = Options::default();
        let search = SearchPath::new(&source, &options)?;
        let (output, _) = search.preprocess(clang, &dialect.preprocessor_arguments(), text)?;
        let tagged = |line: &str| {
            let (number, operand) = line.trim().strip_prefix(TAG)?.trim().split_once(' ')?;
            Some((
                self.sites.get(number.parse::<usize>().ok()?)?.clone(),
                operand.trim().to_owned(),
            ))
        };
        let mut found = HashMap::<_, Vec<_>>::new();
        for (site, operand) in output.lines().filter_map(tagged) {
            found.entry(site).or_default().push(operand);
        }
        Ok(found)
    }
}

impl Bundle {
    fn add(&mut self, clang: &Clang, source: &Source, driver: Driver) -> Result<(), Error> {
        let options = Options::parse(
            &source.options,
            &(driver.device.environment.added_options)(),
        );
        let mut text = decode(&source.text).into_owned();
        if !options.prefixes.is_empty() {
            let lines = options
                .prefixes
                .iter()
                .map(|it| format!("#include \"{it}\"\n"));
            text = format!("{}#line 1\n{text}", String::from_iter(lines));
        }
        let is_include = |code: &str| code.starts_with("include") || code.starts_with("import");
        if !directives(&text).iter().any(|it| is_include(&it.1)) {
            self.units.push((text, source.options.clone()));
            return Ok(());
        }
        let mut search = SearchPath::new(source, &options)?;
        // A source that clang cannot follow may still name its headers plainly.
        let dialect = consult(clang, source, driver, &options, &mut search);
        let dialect = dialect.map_or_else(|_| Dialect::typical(&options), |it| it.0);
        let (directories, mut expansions) = (search.directories(), HashMap::new());
        for _ in 0..MAX_ROUNDS {
            let pass = |tags| Pass {
                directories: &directories,
                expansions: &expansions,
                tags,
                sites: Vec::new(),
                headers: self.headers.clone(),
                names: HashMap::new(),
                unread: Vec::new(),
                bytes: 0,
            };
            let (mut tagged, mut plain) = (pass(true), pass(false));
            let probe = tagged.run(&text)?;
            let found = match tagged.sites.is_empty() {
                true => HashMap::new(),
                false => tagged.expand(clang, &dialect, &probe)?,
            };
            let is_settled = |(site, operands): (_, &Vec<String>)| {
                operands.iter().all(|it| expansions.get(site) == Some(it))
            };
            if found.iter().all(is_settled) {
                self.units.push((plain.run(&text)?, source.options.clone()));
                self.headers = plain.headers;
                return Ok(());
            }
            expansions.extend(
                found
                    .into_iter()
                    .map(|(site, mut all)| (site, all.swap_remove(0))),
            );
        }
        let reason = "one of its `#include` lines names several files in turn, through a macro";
        Err(Error::Unsupported(reason.into()))
    }
}

/// Reads the files that the units of a program include now.
pub fn bundle(
    clang: &Clang,
    units: &[Source],
    device: &Device,
    probe: Probe,
) -> Result<Bundle, Error> {
    isolated(|| {
        let mut bundle = Bundle::default();
        let driver = Driver { device, probe };
        units
            .iter()
            .try_for_each(|unit| bundle.add(clang, unit, driver))?;
        Ok(bundle)
    })
}
