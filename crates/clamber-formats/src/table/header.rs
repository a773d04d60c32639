//! The rule for the header: a row with words where the others have numbers, or with the names that
//! are sought. Titles may stand above it, and units below.
//!
//! In doubt a line counts as data. A title that is taken for data gets an error, whereas data that
//! is taken for a title would be lost in silence.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::number::{integer, is_number};
use super::sample::{Sample, counts_rows, even_step, mostly};
use super::{Content, Layout, Missing, Record};
use crate::columns::loosely;
use crate::error::{Error, Result};

pub(super) struct Rule<'a> {
    pub layout: Layout,
    pub content: Content<'a>,
    pub missing: &'a Missing,
    pub by_spaces: bool,
    /// Whether the table is a workbook's sheet, which writes `5.0` as `5`.
    pub is_sheet: bool,
}

impl Rule<'_> {
    /// Divides a sample into titles, header and data. `stated` is what the user has said of a header.
    pub fn apply(self, sample: Sample, stated: Option<bool>) -> Result<Layout> {
        let (mut rows, mut titles, mut header) = (sample.rows, Vec::new(), None);
        if stated != Some(false) {
            let above = rows.iter().take_while(|row| !self.is_data(row)).count();
            let found = self.best_header(&rows, above);
            let below = found.map_or(0, |at| at + 1);
            // A row that comes twice is no title and has no units.
            let is_text = |at: usize| {
                let is_same = |next: &Record| next.fields().eq(rows[at].fields());
                self.is_text(&rows[at]) && !rows.get(at + 1).is_some_and(is_same)
            };
            let data = (below..rows.len()).find(|&at| !is_text(at));
            titles.extend(rows.drain(..data.unwrap_or(rows.len())));
            header = found.map(|at| titles.remove(at));
        }
        if header.is_none() && stated != Some(false) && !rows.is_empty() {
            header = self.header_in_comment(&sample.comments, rows[0].line);
            let is_named = header.as_ref().is_some_and(|it| self.is_named(it));
            if !is_named && (stated.is_some() || self.numbers_are_names(&rows)?) {
                header = Some(rows.remove(0));
            }
        }
        let names = header
            .as_ref()
            .map_or(Vec::new(), |it| self.names(it, &rows));
        Ok(Layout {
            width: self.layout.width.max(names.len()),
            numeric: self.layout.numeric,
            header,
            names,
            titles,
            rows,
        })
    }

    /// Text, unlike a spoilt number such as `$12`.
    fn is_word(&self, cell: &[u8]) -> bool {
        let text = String::from_utf8_lossy(cell);
        let first = text.chars().find(|it| it.is_alphanumeric());
        !first.is_some_and(char::is_numeric) && !is_number(cell) && !self.missing.includes(cell)
    }

    fn has_number(&self, row: &Record) -> bool {
        self.layout.numeric_cells(row).any(is_number)
    }

    fn has_word(&self, row: &Record) -> bool {
        self.layout.numeric_cells(row).any(|it| self.is_word(it))
    }

    /// Whether a row has words, or an index's empty name, where the others have numbers.
    fn is_wordy(&self, row: &Record) -> bool {
        let heads_index = row.field(0).is_empty() && self.layout.numeric == [0] && row.filled() > 2;
        (self.has_word(row) || heads_index) && !self.has_number(row)
    }

    /// Whether a row has a sought name above numbers, all of several, the ends of an edge, or the
    /// `,0,1` with which pandas heads an index and unnamed columns.
    fn is_named(&self, row: &Record) -> bool {
        let sought = HashSet::<_>::from_iter(self.content.sought.iter().map(|it| loosely(it)));
        let is_sought = |cell: &&[u8]| sought.contains(&loosely(&String::from_utf8_lossy(cell)));
        let is_set_off = row.is_indented && row.len() + 1 == self.layout.width;
        let has_index = is_set_off || row.field(0).is_empty() || self.is_word(row.field(0));
        let names = row
            .fields()
            .take(row.filled())
            .skip(usize::from(!is_set_off));
        (self.layout.numeric_cells(row)).any(|cell| !is_number(cell) && is_sought(&cell))
            || (sought.len() > 1 && row.fields().filter(is_sought).count() >= sought.len())
            || (self.content.names_ends).is_some_and(|it| !self.has_number(row) && it(&row.names()))
            || (has_index
                && self.layout.is_numeric(0)
                && row.filled() > 1
                && counts_from_zero(names))
    }

    /// Whether a row is complete, so that no header can come after it.
    fn is_data(&self, row: &Record) -> bool {
        let is_full = row.fits(self.layout.width) && row.filled() >= self.layout.width.min(2);
        let has_numbers = is_full && self.layout.numeric_cells(row).all(is_number);
        (has_numbers || (row.len() > 1 && row.fields().all(is_number))) && !self.is_named(row)
    }

    /// The best of the first `above` rows. Of equals, units come second and a title stands apart.
    fn best_header(&self, rows: &[Record], above: usize) -> Option<usize> {
        let width = self.layout.width;
        let merit = |(at, row): (usize, &Record)| {
            let count = row.fields().filter(|it| !it.is_empty()).count();
            let (fits, is_named, is_wordy) =
                (row.fits(width), self.is_named(row), self.is_wordy(row));
            // One of another width is a header only right above the rows. Spaces split any title.
            let is_short = count < width && (is_named || row.is_quoted(0) || row.is_indented);
            let is_close = rows.get(at + 1).is_some_and(|it| it.line == row.line + 1);
            let could_be = (is_named || is_wordy)
                && (count > 1 || (width <= 2 && row.filled() == width))
                && (fits || ((is_close || is_named) && (is_short || !self.by_spaces)));
            let distinct = HashSet::<_>::from_iter(row.fields().skip(1).chain([&b""[..]]));
            let signs = (fits, is_named, is_wordy, distinct.len() >= width);
            could_be.then_some((signs, row.line - at as u64, Reverse(at)))
        };
        let (.., Reverse(at)) = rows[..above].iter().enumerate().filter_map(merit).max()?;
        Some(at)
    }

    /// NumPy, SNAP and CloudCompare write the header as a comment.
    fn header_in_comment(&self, comments: &[Record], first_line: u64) -> Option<Record> {
        let is_last = |it: &Record| it.line + 1 == first_line && !self.content.is_graph();
        (comments.iter().take_while(|it| it.line < first_line))
            .map(|comment| comment.uncommented(self.layout.width, self.by_spaces))
            .filter(|it| it.filled() == self.layout.width && !self.has_number(it))
            .filter(|it| self.is_named(it) || is_last(it))
            .max_by_key(|it| self.is_named(it))
    }

    /// Whether a row is a title, the count of a PTS file, or units. A row that has a label of its
    /// own is data, whatever stands in place of its numbers.
    fn is_text(&self, row: &Record) -> bool {
        let (layout, is_graph) = (&self.layout, self.content.is_graph());
        let is_label = |(column, cell): (usize, &[u8])| {
            (!layout.is_numeric(column) || (is_graph && column < 2))
                && !matches!(cell, [] | [b'-'] | [b'(' | b'[', ..])
        };
        match (row.fits(layout.width), self.is_word(row.field(0))) {
            (true, _) => self.is_wordy(row) && !row.fields().enumerate().any(is_label),
            (_, true) => self.has_word(row) || row.len() == 1 || layout.numeric.is_empty(),
            (_, false) => !is_graph && row.len() == 1 && integer(row.field(0)).is_some(),
        }
    }

    /// R and pandas leave out the name of the index, and some edge lists that of the weights.
    fn names(&self, header: &Record, rows: &[Record]) -> Vec<String> {
        let (width, is_quoted) = (self.layout.width, mostly(rows, |row| row.is_quoted(0)));
        let is_set_off = header.is_indented && !rows.iter().any(|row| row.is_indented);
        let has_index = match self.content.is_graph() {
            true => {
                is_set_off
                    || counts_rows(rows, 0) && (is_quoted || !self.layout.is_numeric(width - 1))
            }
            false if self.by_spaces && !is_set_off => is_quoted || counts_rows(rows, 0),
            false => {
                is_quoted
                    || counts_rows(rows, 0)
                    || !self.layout.is_numeric(0)
                    || (is_set_off && self.is_named(header))
            }
        };
        let mut names = header.names();
        if header.len() + 1 == width && has_index {
            names.insert(0, String::new());
        } else if header.fits(width) {
            names.resize(width, String::new());
        }
        names
    }

    /// Whether a first row of evenly spaced integers, such as pandas' `0,1,2` or years, is a header.
    /// pandas writes all numbers of a column with decimals, or none.
    fn numbers_are_names(&self, rows: &[Record]) -> Result<bool> {
        let (layout, rest) = (&self.layout, &rows[1..]);
        let first = layout.numeric_cells(&rows[0]);
        let has = |&column: &usize, is_integer: bool| {
            let mut cells = rest.iter().map(|row| row.field(column));
            cells.any(|it| is_number(it) && integer(it).is_some() == is_integer)
        };
        let begins_series = |&at: &usize| even_step(rows.iter().map(|it| it.field(at))).is_some();
        let has_index =
            rows[0].field(0).is_empty() && rest.iter().all(|it| !it.field(0).is_empty());
        if has_index
            && !self.content.is_graph()
            && rest.len() > 1
            && (counts_rows(rest, 0) || !layout.is_numeric(0))
        {
            return Ok(rows[0].fields().skip(1).all(|name| integer(name).is_some()));
        }
        if first.clone().any(|cell| integer(cell).is_none())
            || even_step(first.clone()).is_none_or(|step| step <= 0.0)
            || (rest.len() > 1 && layout.numeric.first().is_some_and(begins_series))
            || (!self.is_sheet
                && layout
                    .numeric
                    .iter()
                    .any(|it| has(it, false) && has(it, true)))
        {
            return Ok(false);
        }
        let decimals = layout.numeric.iter().filter(|it| has(it, false)).count();
        let has_edges = self.content.is_graph() && !self.content.has_lists;
        let is_open = match (counts_from_zero(first), has_edges) {
            (false, _) => decimals == layout.numeric.len().max(3) && rest.len() >= 8,
            (true, true) => (decimals > 0 || layout.width > 4) && !self.by_spaces && rest.len() > 1,
            _ if decimals > 0 && rest.len() > 2 && !self.by_spaces && !self.is_sheet => {
                return Ok(true);
            }
            _ => !rest.is_empty() && (decimals > 0 || !self.by_spaces),
        };
        let cause = "these numbers could name the columns or be data; pass --header or --no-header";
        is_open
            .then(|| Error::at(rows[0].line, cause))
            .map_or(Ok(false), Err)
    }
}

fn counts_from_zero<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    (cells.zip(0..)).all(|(cell, count)| integer(cell) == Some(count))
}
