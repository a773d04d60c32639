//! Telling a table's titles and header from its data.
//!
//! In doubt a line counts as data: a title mistaken for data gets an error, whereas data mistaken
//! for a title would shift every row number.

use std::collections::HashSet;

use super::number::{is_number, resembles_number};
use super::record::{Kind, Record, Separator};
use super::separator::Sample;
use crate::columns::loosely;
use crate::error::{Error, Result};
use crate::input::parse_count;

#[derive(Default)]
pub(super) struct Layout {
    /// Data begins on this line.
    pub first_line: u64,
    /// The line of the names, if there are any.
    pub header_line: Option<u64>,
    pub width: usize,
    /// One for each column, or none.
    pub names: Vec<String>,
    /// The columns that hold mostly numbers.
    pub numeric: Vec<usize>,
    /// The columns with neither a name nor a value in the first rows, such as a sheet's margin.
    pub blank: Vec<usize>,
    /// The number of rows, if a line above them gives it, as in a PTS file.
    pub promised_rows: Option<u64>,
    pub notes: Vec<String>,
}

impl Layout {
    /// `expected` are names that the header is likely to hold. They settle which line it is.
    pub fn of(sample: &Sample, expected: &[String]) -> Result<Self> {
        if sample.rows.is_empty() {
            return Ok(Self::default());
        }
        let numeric = numeric_columns(sample.body());
        let mut start = first_data_row(sample, &numeric);
        // Names such as wavelengths make a header look like data.
        if let (above, [first, _, ..]) = sample.rows.split_at(start)
            && holds_names(first, expected)
            && !above.iter().any(|row| holds_names(row, expected))
        {
            start += 1;
        }
        let (above, data) = sample.rows.split_at(start);
        let first = &data[0];
        let filled = data
            .iter()
            .map(|row| row.filled().min(first.len()))
            .max()
            .unwrap_or(0);
        let mut layout = Self {
            first_line: first.line,
            width: filled,
            numeric,
            ..Self::default()
        };

        let (counts, mut titles): (Vec<_>, Vec<_>) =
            above.iter().partition(|row| row_count(row).is_some());
        if let [_, second, ..] = counts[..] {
            return Err(layout.ragged(second));
        }
        layout.promised_rows = counts.first().and_then(|row| row_count(row));

        let header = match header_among(&titles, first, expected) {
            Some(position) => Some(titles.remove(position)),
            None => {
                if let Some(last) = titles.last() {
                    check_is_title(last, first, sample.separator)?;
                }
                // NumPy and CloudCompare write the header as a comment.
                let comment = sample
                    .comments
                    .iter()
                    .rfind(|comment| comment.line < first.line);
                comment.filter(|comment| comment.filled() == filled)
            }
        };
        if let Some(header) = header {
            layout.header_line = Some(header.line);
            layout.width = filled.max(header.filled());
            let name = |column| String::from_utf8_lossy(header.field(column)).into_owned();
            layout.names = (0..layout.width).map(name).collect();
        } else if counts_from_zero(first) && (filled > 2 || data[1..].iter().any(has_fraction)) {
            layout.notes.push(format!(
                "line {} is read as data, though it only counts 0, 1, ...; remove it if it is a header",
                first.line
            ));
        }
        let is_blank = |&column: &usize| {
            layout.names.get(column).is_none_or(String::is_empty)
                && data.iter().all(|row| row.field(column).is_empty())
        };
        layout.blank = (0..layout.width).filter(is_blank).collect();
        match titles[..] {
            [] => {}
            [only] => layout
                .notes
                .push(format!("skipped the text on line {}", only.line)),
            _ => layout.notes.push(format!(
                "skipped {} lines of text above the data, which begins on line {}",
                titles.len(),
                first.line
            )),
        }
        Ok(layout)
    }

    /// Whether a record has one field for each column, trailing separators aside.
    #[inline]
    pub fn fits(&self, record: &Record) -> bool {
        record.len() == self.width || (record.filled()..=record.len()).contains(&self.width)
    }

    pub fn ragged(&self, record: &Record) -> Error {
        let found = if record.len() < self.width {
            record.len()
        } else {
            record.filled()
        };
        Error::at(
            record.line,
            format!("expected {} fields, but found {found}", self.width),
        )
    }

    /// Whether a comment could as well be a row with a label such as `#7` or `#ff8800`.
    pub fn could_be_row(&self, comment: &Record) -> bool {
        comment.kind == Kind::TightComment
            && self.numeric.first().is_some_and(|&column| column > 0)
            && self.fits(comment)
            && self
                .numeric
                .iter()
                .all(|&column| is_number(comment.field(column)))
    }
}

/// The value of a line that holds one whole number and nothing else.
pub(super) fn row_count(record: &Record) -> Option<u64> {
    parse_count(record.field(0)).filter(|_| record.len() == 1)
}

fn numeric_columns(rows: &[Record]) -> Vec<usize> {
    let mut votes = vec![0; rows.iter().map(Record::len).max().unwrap_or(0)];
    for row in rows {
        for (votes, field) in votes.iter_mut().zip(row.fields()) {
            *votes += usize::from(resembles_number(field));
        }
    }
    (0..votes.len())
        .filter(|&column| 2 * votes[column] >= rows.len())
        .collect()
}

fn first_data_row(sample: &Sample, numeric: &[usize]) -> usize {
    let rows = &sample.rows;
    let several_columns = sample.body().iter().any(|row| row.len() > 1);
    let is_data = |row: &Record| {
        let complete = !numeric.is_empty()
            && numeric
                .iter()
                .all(|&column| resembles_number(row.field(column)));
        (complete || is_number(row.field(0)) || has_digits_but_no_words(row))
            && !(several_columns && row_count(row).is_some())
    };
    let Some(mut first) = rows.iter().position(is_data) else {
        return 0;
    };
    let is_spoilt_data = |row: &Record, next: &Record| {
        let mut cells = numeric.iter().map(|&column| row.field(column));
        let only_labels = !numeric.is_empty() && cells.clone().all(<[u8]>::is_empty);
        row.len() == next.len() && (only_labels || cells.any(is_number))
    };
    while first > 0 && is_spoilt_data(&rows[first - 1], &rows[first]) {
        first -= 1;
    }
    first
}

fn has_digits_but_no_words(row: &Record) -> bool {
    let bytes = || row.fields().flatten();
    bytes().any(u8::is_ascii_digit)
        && bytes().all(|byte| {
            byte.is_ascii() && (!byte.is_ascii_alphabetic() || matches!(byte, b'e' | b'E'))
        })
}

/// Whether a row has one of these names that is no number, or else all of several.
fn holds_names(row: &Record, names: &[String]) -> bool {
    let fields = row
        .fields()
        .map(|field| loosely(&String::from_utf8_lossy(field)));
    let fields = HashSet::<_>::from_iter(fields.filter(|field| !field.is_empty()));
    let held = names.iter().filter(|name| fields.contains(&loosely(name)));
    held.clone().any(|name| !is_number(name.as_bytes())) || held.count() == names.len().max(2)
}

/// Which of the lines above the data names its columns. Group names may come before that line
/// and units after it.
fn header_among(lines: &[&Record], first: &Record, expected: &[String]) -> Option<usize> {
    let as_wide = |row: &Record| row.len() >= first.filled() && row.filled() <= first.len();
    let could_be_names = |row: &Record| {
        let mut seen = HashSet::new();
        row.filled() >= first.filled()
            && row
                .fields()
                .take(row.filled())
                .all(|name| seen.insert(name) && !name.starts_with(b"(") && !name.starts_with(b"["))
    };
    // Units are often lacking for some column, whereas only an index goes without a name.
    let has_no_gap =
        |row: &Record| (1..row.filled()).all(|at| !matches!(row.field(at), b"" | b"-"));
    let candidates = (0..lines.len())
        .rev()
        .take_while(|&line| as_wide(lines[line]));
    let nearest = candidates.clone().next();
    let mut likely = candidates.filter(|&line| could_be_names(lines[line]));
    let whole = likely.clone().filter(|&line| has_no_gap(lines[line]));
    // A name may be a unit too, as `m` is, and units come second.
    let named = whole
        .clone()
        .filter(|&line| holds_names(lines[line], expected));
    named
        .last()
        .or(whole.clone().next())
        .or(likely.next())
        .or(nearest)
}

/// Fails if the line above the data seems to be a header that disagrees with it, as happens with
/// unquoted decimal commas and with R's row names.
fn check_is_title(line: &Record, first: &Record, separator: Separator) -> Result<()> {
    let is_header = match separator {
        Separator::Whitespace => line.kind == Kind::Quoted && line.filled() > 1,
        Separator::Comma if first.len() == 2 && !has_fraction(first) => true,
        _ => line.filled() > 1,
    };
    if !is_header {
        return Ok(());
    }
    let (names, fields) = (line.filled(), first.filled());
    let mut cause = format!(
        "expected {names} fields, as in the header on line {}, but found {fields}",
        line.line
    );
    if fields == names + 1 && first.kind == Kind::Quoted {
        cause += "; if the rows begin with names, as R writes them, name that column too";
    }
    Err(Error::at(first.line, cause))
}

/// Whether a row reads 0, 1, 2, ..., which is the header that pandas gives to unnamed columns.
fn counts_from_zero(row: &Record) -> bool {
    let fields = row.fields().filter(|field| !field.is_empty());
    row.filled() > 1
        && fields
            .zip(0..)
            .all(|(field, count)| parse_count(field) == Some(count))
}

fn has_fraction(row: &Record) -> bool {
    row.fields().any(|field| field.contains(&b'.'))
}
