//! Signs that what was read as a decimal mark separates thousands, as in a German sheet's `2.867`.

use super::number::could_be_grouped;
use super::record::Separator;
use crate::error::{Error, Result, quoted};

pub(super) struct Grouping {
    separator: Separator,
    /// Every mark so far has one to three digits before it and three after.
    is_possible: bool,
    columns: Vec<Seen>,
}

/// The kinds of number in a column.
#[derive(Clone, Default)]
struct Seen {
    /// The first with a mark, and the first of those that ends in 0, each with its line.
    marked: Option<(u64, String)>,
    padded: Option<(u64, String)>,
    /// Whole numbers from 1 to 999, and larger ones that have no mark.
    has_short: bool,
    has_long: bool,
}

impl Grouping {
    pub fn new(separator: Separator) -> Self {
        Self {
            separator,
            // Spreadsheets write these, with the numbers as they are shown.
            is_possible: matches!(separator, Separator::Semicolon | Separator::Tab),
            columns: Vec::new(),
        }
    }

    /// `field` is a number.
    #[inline]
    pub fn observe(&mut self, field: &[u8], column: usize, line: u64) {
        if !self.is_possible {
            return;
        }
        if self.columns.len() <= column {
            self.columns.resize(column + 1, Seen::default());
        }
        let (seen, place) = (&mut self.columns[column], || (line, quoted(field)));
        if let Some(&mark) = field.iter().find(|byte| matches!(byte, b'.' | b',')) {
            self.is_possible = could_be_grouped(field, mark);
            seen.marked.get_or_insert_with(place);
            if field.ends_with(b"0") {
                seen.padded.get_or_insert_with(place);
            }
        } else if could_be_grouped(field, b'.') {
            seen.has_short = true;
        } else {
            seen.has_long |= field.iter().filter(|byte| byte.is_ascii_digit()).count() > 3;
        }
    }

    fn suspects(&self) -> impl Iterator<Item = &Seen> {
        (self.columns.iter()).filter(|seen| self.is_possible && !seen.has_long)
    }

    /// Fails if a column has both `520` and `3.120`, since nothing writes decimals in both ways.
    pub fn check(&self) -> Result<()> {
        let mut mixed = self.suspects().filter(|seen| seen.has_short);
        match mixed.find_map(|seen| seen.padded.as_ref()) {
            None => Ok(()),
            Some((line, number)) => Err(Error::at(
                *line,
                format!(
                    "{number} seems to have a thousands separator, since its column's numbers \
                     below 1000 have no decimals; write numbers without one"
                ),
            )),
        }
    }

    pub fn note(&self) -> Option<String> {
        self.suspects().find_map(|seen| {
            let (line, number) = seen.marked.as_ref()?;
            let is_foreign = self.separator == Separator::Semicolon && number.contains('.');
            (seen.has_short || is_foreign).then(|| {
                format!(
                    "{number} on line {line} is read as a decimal; \
                     if its mark separates thousands, write numbers without one"
                )
            })
        })
    }
}
