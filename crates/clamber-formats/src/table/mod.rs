//! The one reader of tables: points, edge lists and measurements, as text or in a workbook.
//!
//! What a file says is followed. What it leaves open is an error that names the line, the cause
//! and the option that settles it.

mod dataset;
mod decimal;
mod header;
mod layout;
mod missing;
mod number;
mod numeric;
mod options;
mod record;
mod sample;
mod separator;
mod source;
mod totals;
mod workbook;

use std::collections::VecDeque;

use crate::error::{Error, Result};
pub use dataset::{Column, Dataset, Selection};
use header::Rule;
pub(crate) use layout::Layout;
pub(crate) use missing::{Missing, is_missing_word};
pub(crate) use number::{any_number, integer, is_number};
pub use numeric::{Cell, NumericTable};
pub use options::{Decimal, Separator, TableOptions};
use record::Records;
pub use record::trim_spaces;
pub(crate) use record::{Record, strip_comment_mark};
use sample::Sample;
pub(crate) use sample::{counts_rows, even_step, has_fractions, mostly};
pub(crate) use source::Source;

/// What a table is expected to hold, which helps to tell its header.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    /// Names that the header is likely to have.
    pub sought: &'a [String],
    /// For a graph, whether a row's names say where an edge starts and ends.
    pub names_ends: Option<fn(&[String]) -> bool>,
    /// Whether its rows are lists, which have a header only if they are padded to one length.
    pub has_lists: bool,
}

impl Content<'_> {
    fn is_graph(&self) -> bool {
        self.names_ends.is_some()
    }
}

/// A cursor over the records below a table's header.
pub(crate) struct Table {
    pub layout: Layout,
    pub separator: Separator,
    pub missing: Missing,
    /// The current record. It may have any number of fields, and may be a comment that could
    /// also be a row.
    pub row: Record,
    /// The line of the first row of bare separators, which is passed over as a blank line is.
    pub empty_row: Option<u64>,
    records: Records,
    /// Records that have been read, of which the last `footer` rows may be the footer.
    ahead: VecDeque<Record>,
    rows_ahead: usize,
    footer: usize,
    trusts_comments: bool,
}

impl Table {
    pub fn new(source: Source, options: &TableOptions, content: Content) -> Result<Self> {
        let Source {
            mut input,
            separator,
            is_sheet,
            ..
        } = source;
        let before = input.line();
        let start = input.first_lines()?;
        let separator = separator.unwrap_or_else(|| separator::detect(start, options));
        let sample = Sample::split(start, before, separator, options);
        let missing = Missing::new(&options.missing);
        let usual = sample.usual_len();
        let is_grid = (sample.body().iter()).all(|it| it.len() == usual && is_number(it.field(0)));
        let header = options
            .header
            .or((content.has_lists && !is_grid).then_some(false));
        let fewest_columns = 1 + usize::from(content.is_graph());
        let rule = Rule {
            layout: Layout::of(&sample, fewest_columns, |cell| missing.includes(cell)),
            content,
            missing: &missing,
            by_spaces: separator == Separator::Whitespace,
            is_sheet,
        };
        Ok(Self {
            layout: rule.apply(sample, header)?,
            separator,
            missing,
            row: Record::default(),
            empty_row: None,
            records: Records::new(input, separator, options.comments != Some(false)),
            ahead: VecDeque::new(),
            rows_ahead: 0,
            footer: options.skip_footer.unwrap_or(0),
            trusts_comments: options.comments.is_some(),
        })
    }

    /// Moves to the next record. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        while self.read()? {
            let (row, layout) = (&self.row, &self.layout);
            let header = layout.header.as_ref();
            let top = [header, layout.titles.last()].map(|it| it.map_or(0, |it| it.line));
            if row.line <= top[0].max(top[1]) || (row.is_comment && self.trusts_comments) {
                continue;
            }
            // Files that were joined repeat their header.
            let repeats = |it: &Record| it.fields().eq(row.fields()) && !it.fields().all(is_number);
            // pandas writes a missing value as `""` where it would be a blank line otherwise.
            if row.filled() == 0 && !(layout.width == 1 && row.is_quoted(0)) {
                self.empty_row.get_or_insert(row.line);
            } else if !header.is_some_and(repeats) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    fn read(&mut self) -> Result<bool> {
        if self.footer == 0 {
            return self.records.read(&mut self.row);
        }
        let is_row = |record: &Record| usize::from(!record.is_comment && record.filled() > 0);
        while self.rows_ahead <= self.footer {
            if !self.records.read(&mut self.row)? {
                return Ok(false);
            }
            self.rows_ahead += is_row(&self.row);
            self.ahead.push_back(self.row.clone());
        }
        self.row = self.ahead.pop_front().unwrap_or_default();
        self.rows_ahead -= is_row(&self.row);
        Ok(true)
    }

    /// Whether the current record, a comment, would do as a row with a label such as `#7` or `%`.
    pub fn could_be_row(&self) -> bool {
        let (row, layout) = (&self.row, &self.layout);
        let mut cells = layout
            .numeric
            .iter()
            .filter(|&&it| it > 0)
            .map(|&it| row.field(it));
        // In place of a number, `#NV` is a spreadsheet's error and `#1.5` a row that was struck out.
        let text = strip_comment_mark(row.field(0)).unwrap_or_default();
        let is_error =
            text.len() > 1 && !text.iter().any(u8::is_ascii_lowercase) && !is_number(text);
        row.fits(layout.width)
            && !row.is_prose()
            && (!layout.is_numeric(0) || (is_error && layout.width > 1))
            && cells.all(|cell| is_number(cell) || self.missing.includes(cell))
    }

    /// The rest of the stream, for a reader that takes whole lines itself. There is none while
    /// rows are held back.
    pub fn input(&mut self) -> Option<&mut crate::input::Input> {
        (self.footer == 0).then(|| self.records.input())
    }

    /// The error for a row with the wrong number of fields, with the options that may help.
    #[cold]
    pub fn ragged(&self, remedies: &str) -> Error {
        let (row, width) = (&self.row, self.layout.width);
        let found = if row.len() < width {
            row.len()
        } else {
            row.filled()
        };
        let skip = match self.layout.rows.first() {
            Some(first) if first.line == row.line => format!("--skip-rows {}", row.line),
            _ => "--skip-footer".to_owned(),
        };
        Error::at(
            row.line,
            format!(
                "expected {width} fields, but found {found}; {remedies}put text that holds a \
                 separator in quotes, name the separator with --separator, or leave out what is \
                 no row with {skip}"
            ),
        )
    }

    /// The error for a file in which nothing is left below the header.
    pub fn no_rows(&mut self) -> Error {
        // A fault such as an open quote ends a sample in silence, and shows here.
        let mut has_comments = false;
        let cause = loop {
            match (self.advance(), &self.layout.header) {
                (Err(error), _) => return error,
                (Ok(true), _) => has_comments |= self.row.is_comment,
                _ if has_comments => {
                    break "; if lines that begin with #, % or // are rows, pass --no-comments";
                }
                (_, Some(_)) => break " below its header; if that is a row, pass --no-header",
                (_, None) if self.layout.titles.is_empty() => break "",
                (_, None) => break " of several fields; name the separator with --separator",
            }
        };
        Error::new(format!("the file holds no rows{cause}"))
    }

    /// Says what was passed over.
    pub fn notes(&self) -> Vec<String> {
        let mut titles = self
            .layout
            .titles
            .iter()
            .filter(|it| integer(it.field(0)).is_none());
        let titles = titles.next().map(|first| match titles.count() {
            0 => format!("skipped the text on line {}", first.line),
            more => format!(
                "skipped {} lines of text from line {} on",
                more + 1,
                first.line
            ),
        });
        titles.into_iter().collect()
    }
}

/// The error for a line that begins with a comment mark and would fit as a row.
pub(crate) const COMMENT_OR_ROW: &str =
    "this could be a comment or a row; pass --no-comments if it is a row, and --comments if not";
