//! What the first rows say about a table's columns.

use std::collections::HashSet;

use super::number::{integer, is_number};
use super::record::Record;
use super::sample::{Sample, has_fractions};
use crate::columns::words_of;

#[derive(Default)]
pub(crate) struct Layout {
    pub width: usize,
    /// The columns that hold mostly numbers, in ascending order.
    pub numeric: Vec<usize>,
    /// The row or comment with the names.
    pub header: Option<Record>,
    /// Empty without a header, and shorter than `width` if the header is.
    pub names: Vec<String>,
    /// The other rows above the data.
    pub titles: Vec<Record>,
    /// The first rows of data.
    pub rows: Vec<Record>,
}

impl Layout {
    /// The columns of a sample, of which there are at least `fewest`.
    pub(super) fn of(sample: &Sample, fewest: usize, is_missing: impl Fn(&[u8]) -> bool) -> Self {
        let usual = sample.usual_len();
        let rows = sample.rows.iter().filter(|row| row.len() == usual);
        let width = rows.map(Record::filled).fold(fewest, usize::max);
        let is_numeric = |&column: &usize| {
            let cells = sample.body().iter().map(|row| row.field(column));
            let numbers = cells.clone().filter(|cell| is_number(cell)).count();
            let texts = cells.filter(|it| !is_missing(it) && !is_number(it)).count();
            let mut all = sample.rows.iter().map(|row| row.field(column));
            numbers >= texts && all.any(|it| is_number(it) || (is_missing(it) && !it.is_empty()))
        };
        Self {
            width,
            numeric: (0..width).filter(is_numeric).collect(),
            ..Self::default()
        }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.numeric.binary_search(&column).is_ok()
    }

    /// A row's cells in the numeric columns.
    pub fn numeric_cells<'a>(&'a self, row: &'a Record) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.numeric.iter().map(|&column| row.field(column))
    }

    /// A column's cells in the first rows.
    pub fn column(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.rows.iter().map(move |row| row.field(column))
    }

    /// Whether a column has neither a name nor a value in the first rows, as a sheet's margin.
    pub fn is_blank(&self, column: usize) -> bool {
        self.names.get(column).is_none_or(String::is_empty)
            && self.column(column).all(<[u8]>::is_empty)
    }

    /// Whether a column is the index that pandas or R adds to a table.
    pub fn is_index(&self, column: usize) -> bool {
        let name = self.names.get(column).map(|name| name.to_lowercase());
        match name.as_deref() {
            Some("") => {
                column < 8
                    && self.names[..column].iter().all(String::is_empty)
                    && (column == 0
                        || self.is_blank(column - 1)
                        || !has_fractions(&self.rows, column))
            }
            Some("index" | "level_0" | "level_1" | "row.names" | "...1" | "rownames") => {
                !has_fractions(&self.rows, column)
            }
            name => name.is_some_and(|name| name.starts_with("unnamed: 0")),
        }
    }

    /// Whether a column is an index or an id. An `Id` with fractions is a current, and a later `ID`
    /// with repeats an inner diameter. A comment may be prose, so there only the first name counts.
    pub fn is_id(&self, column: usize) -> bool {
        let name = self.names.get(column).map_or("", String::as_str);
        let words = words_of(name);
        let is_whole = || !has_fractions(&self.rows, column);
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            _ if column > 0 && self.header.as_ref().is_some_and(|it| it.is_comment) => false,
            _ if self.is_index(column) => true,
            ["id"] if column > 0 && self.is_numeric(column) => self.is_key(column),
            ["id", ..] | [.., "id" | "idx"] => is_whole(),
            [.., "no" | "nr" | "row" | "index" | "point"] => self.is_key(column),
            [word] if word.ends_with("id") => self.is_key(column),
            _ => name == "#" && self.is_key(column),
        }
    }

    /// Whether a column holds integers that all differ.
    pub fn is_key(&self, column: usize) -> bool {
        let mut seen = HashSet::new();
        self.column(column)
            .all(|it| integer(it).is_some() && seen.insert(it))
    }
}
