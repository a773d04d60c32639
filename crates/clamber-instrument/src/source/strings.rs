//! Strings that the `#` operator makes of the driver's own macros. Elsewhere those stay in the text
//! under their names, for the driver to expand, but in a string it is too late for that.

use std::collections::BTreeSet;

use clamber_clc::{is_name, tokens};

use super::{code_lines, position};
use crate::Error;

fn strings(output: &str) -> impl Iterator<Item = &str> {
    let lines = code_lines(output).filter(|line| line.contains('"'));
    lines.flat_map(tokens).filter(|word| word.starts_with('"'))
}

/// The names in the strings of the preprocessor's output.
pub(super) fn quoted_names(output: &str) -> BTreeSet<&str> {
    let words =
        strings(output).flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| is_name(word)).collect()
}

/// `output` with the strings of `real_run`, a run in which those macros had their real values.
pub(super) fn with_strings_of(output: &str, real_run: &str) -> Result<String, Error> {
    if strings(output).count() != strings(real_run).count() {
        let reason = "it makes strings of the driver's own macros in a way that cannot be followed";
        return Err(Error::Unsupported(reason.into()));
    }
    let (mut text, mut done) = (String::with_capacity(output.len()), 0);
    for (own, real) in strings(output).zip(strings(real_run)) {
        let start = position(output, own);
        text.extend([&output[done..start], real]);
        done = start + own.len();
    }
    Ok(text + &output[done..])
}
