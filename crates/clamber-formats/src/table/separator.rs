//! The rule for the separator: the mark that splits the rows most evenly, or else spaces.

use super::number::is_number;
use super::options::Separator::{self, Bar, Comma, Semicolon, Tab, Whitespace};
use super::options::{Decimal, TableOptions};
use super::record::{Record, strip_comment_mark};
use super::sample::{Sample, mostly};
use crate::input::{lines, words};

/// Of equals the first is taken, since text holds the later ones more often.
pub(super) const MARKS: [Separator; 4] = [Tab, Semicolon, Comma, Bar];

pub(super) fn detect(start: &[u8], options: &TableOptions) -> Separator {
    let text = masked(start, options.comments != Some(false));
    let split = |separator| Sample::split(&text, 0, separator, options);
    let spaced = split(Whitespace);
    let has_spaces = spaced.rows.iter().any(|row| row.len() > 1);
    let is_taken = options.decimal == Some(Decimal::Comma) && !start.contains(&b'"');
    let splits = |it: &Sample| {
        let is_split = |row: &Record| row.len() > 1 && !is_half_split(row, it.separator);
        let is_usual = mostly(it.body(), is_split) || mostly(&it.rows, is_split);
        (is_usual || (!has_spaces && it.rows.iter().any(is_split)))
            && !(is_taken && it.separator == Comma)
    };
    let marks = MARKS.into_iter().rev().map(split).filter(splits);
    let best = marks.max_by_key(merit).filter(|it| !is_stray(it, &spaced));
    best.map_or(Whitespace, |sample| sample.separator)
}

/// Whether spaces make a full grid of the rows below any titles, and the mark does not. Tabs may
/// only align columns, and a few names may hold a comma.
fn is_stray(marked: &Sample, spaced: &Sample) -> bool {
    let is_title = |row: &&Record| row.len() == 1 && !words(row.field(0)).all(is_number);
    let titles = marked.rows.iter().take_while(is_title).count();
    let has_gap = |row: &Record| row.fields().take(row.filled()).any(<[u8]>::is_empty);
    let is_grid = |sample: &Sample| match sample.rows.get(titles..) {
        Some(rows @ [first, ..]) => rows.iter().all(|row| {
            (row.len() == first.len() || row.filled() == first.filled())
                && row.len() > 1
                && !(sample.separator == Tab && has_gap(row))
        }),
        _ => false,
    };
    is_grid(spaced) && !is_grid(marked)
}

/// The text without comments, NetworkX's dictionaries of attributes, and what stands in quotes.
fn masked(start: &[u8], has_comments: bool) -> Vec<u8> {
    let rows =
        lines(start).filter(|it| !has_comments || strip_comment_mark(it.trim_ascii()).is_none());
    let rows = rows.map(|it| &it[..memchr::memmem::find(it, b" {'").unwrap_or(it.len())]);
    let text = Vec::from_iter(rows).join(&b'\n');
    let parts = Vec::from_iter(text.split(|byte| *byte == b'"'));
    let outside = (parts.iter().enumerate()).filter(|(at, _)| at % 2 == 0 || at + 1 == parts.len());
    Vec::from_iter(outside.map(|(_, part)| *part)).join(&b"q"[..])
}

/// Numbers in every field count most, then rows of one length, then two numbers in a row.
fn merit(sample: &Sample) -> (bool, usize, usize) {
    let numbers = |row: &Record| row.fields().filter(|field| is_number(field)).count();
    let usual = sample.usual_len().max(2);
    (
        mostly(sample.body(), |row| numbers(row) == row.filled().max(2)),
        sample.rows.iter().filter(|row| row.len() == usual).count(),
        sample.rows.iter().filter(|row| numbers(row) > 1).count(),
    )
}

/// Whether a field is what the wrong separator leaves of a row, as the comma does of `1,5 2,5`.
fn is_half_split(row: &Record, separator: Separator) -> bool {
    let is_joined = |(column, field): (usize, &[u8])| {
        let numbers = words(field).take_while(|word| is_number(word)).count();
        numbers > 1 && (column == 0 || numbers == words(field).count()) && !is_number(field)
    };
    matches!(separator, Tab | Comma) && row.fields().enumerate().any(is_joined)
}
