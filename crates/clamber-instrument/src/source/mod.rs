//! From the user's source to text without macros, as the driver would see it, and back again.
//!
//! Clang does the preprocessing, but whatever a source can find out about its compiler is asked of
//! the driver. An answer is adopted where it can be. Any other disagreement is an error.

mod bundle;
mod clang;
mod dialect;
mod hoist;
mod mentions;
mod options;
mod pragmas;
mod probe;
mod search;
mod strings;
mod text;

use std::collections::BTreeSet;
use std::fs;

use clamber_clc::directive;
pub(crate) use clamber_clc::position;
use clamber_report::decode;
use serde::{Deserialize, Serialize};

pub use bundle::{Bundle, bundle};
pub use clang::Clang;
pub(crate) use dialect::Dialect;
use dialect::Inquiry;
use mentions::Mentions;
pub(crate) use options::Options;
pub(crate) use pragmas::{Packing, pragma};
pub(crate) use probe::Driver;
use search::SearchPath;
pub(crate) use text::{Span, Text};

use crate::{Error, Source};

/// Each round of questions can reveal further included files. This limits the rounds.
const MAX_ROUNDS: usize = 64;

/// One translation unit, preprocessed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub text: Text,
    pub options: Options,
    pub dialect: Dialect,
}

/// Preprocesses `source` as `driver` would, or else as a typical one would.
pub(crate) fn preprocess(
    clang: &Clang,
    source: &Source,
    driver: Option<Driver>,
) -> Result<Unit, Error> {
    if let Some(earlier) = &source.preprocessed {
        return Ok(earlier.0.clone());
    }
    // A program may pass a file on to the driver with its byte-order mark.
    let source = &Source {
        text: decode(&source.text).into_owned(),
        ..source.clone()
    };
    let added = driver.map(|it| (it.device.environment.added_options)());
    let options = Options::parse(&source.options, &added.unwrap_or_default());
    let mut search = SearchPath::new(source, &options)?;
    let (dialect, (output, log)) = match driver {
        Some(driver) => consult(clang, source, driver, &options, &mut search)?,
        None => {
            let dialect = Dialect::typical(&options);
            let run = search.preprocess(clang, &dialect.preprocessor_arguments(), &source.text)?;
            (dialect, run)
        }
    };
    if let Some(error) = log.lines().find(|line| line.contains("error: ")) {
        return Err(Error::Rejected(error.replace("<stdin>:", "line ")));
    }
    if driver.is_some() && code_lines(&output).any(|it| it.contains(char::REPLACEMENT_CHARACTER)) {
        let reason = "it has a literal that is not UTF-8; spell such bytes as escapes";
        return Err(Error::Unsupported(reason.into()));
    }
    let output = pragmas::with_macros_expanded(output, |more| {
        let mut arguments = dialect.preprocessor_arguments();
        arguments.extend(more.iter().map(|it| it.to_string()));
        Ok(search.preprocess(clang, &arguments, &source.text)?.0)
    })?;
    let output = pragmas::without_disabling(&output);
    Ok(Unit {
        text: Text::new(&hoist::hoisted(&output), source, &search.headers()),
        options,
        dialect,
    })
}

/// Returns the driver's dialect, and clang's output and diagnostics under it.
///
/// Only the included files show which of the driver's macros matter, and those macros can change
/// what is included. So this goes on until the answers change nothing.
fn consult(
    clang: &Clang,
    source: &Source,
    driver: Driver,
    options: &Options,
    search: &mut SearchPath,
) -> Result<(Dialect, (String, String)), Error> {
    let mut inquiry = Inquiry::new(driver, options);
    let mut mentions = Mentions::new(options);
    mentions.read(&source.text);
    let (mut read, mut included) = (BTreeSet::new(), BTreeSet::new());
    let mut last: Option<(_, (String, String))> = None;
    for _ in 0..MAX_ROUNDS {
        let wanted = mentions.dependencies();
        let dialect = inquiry.dialect(&wanted)?;
        let arguments = dialect.preprocessor_arguments();
        if let Some((_, (mut output, log))) = last.take().filter(|(used, _)| *used == arguments)
            && !search.settle(driver, &included)?
        {
            let mut lookups = wanted.lookups;
            lookups.retain(|it| !dialect.lacks(it.split('(').next().unwrap_or_default()));
            search.confirm(clang, &arguments, driver, &lookups)?;
            let real = dialect.expansions(&mentions.quoted);
            if !real.is_empty() {
                let arguments = [arguments, real].concat();
                let (real_run, _) = search.preprocess(clang, &arguments, &source.text)?;
                output = strings::with_strings_of(&output, &real_run)?;
            }
            return Ok((dialect, (output, log)));
        }
        let (output, log) = search.preprocess(clang, &arguments, &source.text)?;
        inquiry.note_unasked(&output);
        inquiry.note_unasked(&log);
        included = output.lines().filter_map(text::entered_file).collect();
        for file in included.iter().filter(|&it| read.insert(it.clone())) {
            mentions.read(&decode(&fs::read(file).unwrap_or_default()));
        }
        mentions.read_run(&output, &log);
        last = Some((arguments, (output, log)));
    }
    Err(Error::Unsupported(format!(
        "its conditionals were not settled by {MAX_ROUNDS} rounds of questions to the driver"
    )))
}

/// The lines of the preprocessor's output that are not markers or pragmas.
pub(crate) fn code_lines(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter(|line| directive(line).is_none())
}
