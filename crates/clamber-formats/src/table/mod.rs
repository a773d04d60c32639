//! Text tables as people save them, one row at a time.

mod dataset;
mod grouping;
mod layout;
mod number;
mod numeric;
mod record;
mod separator;

use std::path::{Path, PathBuf};

use crate::error::{Error, Result, quoted};
use crate::input::Input;
pub use dataset::{Column, Dataset, Selection};
use layout::{Layout, row_count};
use number::Numbers;
pub(crate) use number::{is_number, resembles_number};
pub use numeric::{Cell, NumericTable, table_name};
pub(crate) use record::{Kind, Record, Records};
pub use record::{Separator, trim_spaces};
pub(crate) use separator::{Sample, first_lines};

/// A cursor over the data rows of a CSV, TSV or whitespace-separated file, gzipped or not.
///
/// Call [`advance`](Self::advance) before each row and [`finish`](Self::finish) after the last:
/// some faults show only once the whole table has been seen.
pub struct Table {
    path: PathBuf,
    records: Records,
    layout: Layout,
    numbers: Numbers,
    row: Record,
    /// Where the latest record began, be it a row or not.
    last_line: u64,
    /// Rows read since the line that promised a number of them.
    rows_read: u64,
    /// The first row of bare separators, and whether data came after it.
    empty_row: Option<(u64, bool)>,
    /// The line of the latest data row, if that is labelled as a total.
    total_row: Option<u64>,
}

impl Table {
    /// Opens a table and works out its separator, its header and where its data begins.
    pub fn open(path: &Path) -> Result<Self> {
        Input::open(path)
            .and_then(|input| Self::new(input, path, &[]))
            .map_err(|e| e.in_file(path))
    }

    /// `expected` are names that the header is likely to hold.
    pub(crate) fn new(input: Input, path: &Path, expected: &[String]) -> Result<Self> {
        let mut input = input.into_text();
        let sample = Sample::take(&mut input)?;
        Ok(Self {
            path: path.to_owned(),
            layout: Layout::of(&sample, expected)?,
            records: Records::new(input, sample.separator),
            numbers: Numbers::new(sample.separator),
            row: Record::default(),
            last_line: 0,
            rows_read: 0,
            empty_row: None,
            total_row: None,
        })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// The name of each column; empty if there is no header.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The columns that hold mostly numbers in the first rows.
    pub fn numeric_columns(&self) -> &[usize] {
        &self.layout.numeric
    }

    /// The first `count` columns that are not blank, and the blank ones passed over on the way.
    pub(crate) fn first_columns(&self, count: usize) -> (Vec<usize>, Vec<usize>) {
        let (mut used, mut blank) = (Vec::new(), Vec::new());
        for column in 0..self.width() {
            match self.layout.blank.binary_search(&column) {
                _ if used.len() == count => break,
                Ok(_) => blank.push(column),
                Err(_) => used.push(column),
            }
        }
        (used, blank)
    }

    /// Fails if the current row has a value in one of these columns, which seemed blank.
    pub(crate) fn check_blank(&self, columns: &[usize]) -> Result<()> {
        match columns
            .iter()
            .find(|&&column| !self.text(column).is_empty())
        {
            None => Ok(()),
            Some(column) => Err(Error::at(
                self.row.line,
                format!(
                    "column {column} has a value here but none above; pick the columns with --columns"
                ),
            )),
        }
    }

    /// Moves to the next data row. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.next_row().map_err(|error| error.in_file(&self.path))
    }

    fn next_row(&mut self) -> Result<bool> {
        while self.records.read(&mut self.row)? {
            let row = &self.row;
            let line_before = std::mem::replace(&mut self.last_line, row.line);
            // With one column, a row without a value is a blank line.
            if self.layout.width == 1 && self.rows_read > 0 && row.line > line_before + 1 {
                self.empty_row.get_or_insert((line_before + 1, false));
            }
            if row.is_comment() {
                if self.layout.could_be_row(row) {
                    let cause = "this could be a comment or a row of data; \
                                 put its first field in quotes, or a space after the comment mark";
                    return Err(Error::at(row.line, cause));
                }
            } else if row.line < self.layout.first_line {
                if row.filled() == 0 && self.layout.header_line.is_some_and(|line| line < row.line)
                {
                    self.empty_row.get_or_insert((row.line, false));
                }
            } else if row.filled() == 0 {
                self.empty_row.get_or_insert((row.line, false));
            } else if self.layout.fits(row) {
                self.rows_read += 1;
                self.total_row = is_total_label(row.field(0)).then_some(row.line);
                if let Some((_, data_follows)) = &mut self.empty_row {
                    *data_follows = true;
                }
                return Ok(true);
            } else if self.layout.promised_rows == Some(self.rows_read) && row_count(row).is_some()
            {
                // A PTS file with several scans gives a count before each.
                self.layout.promised_rows = row_count(row);
                self.rows_read = 0;
            } else {
                return Err(self.layout.ragged(row));
            }
        }
        Ok(false)
    }

    /// A field of the current row, unquoted and trimmed.
    pub fn text(&self, column: usize) -> &[u8] {
        self.row.field(column)
    }

    /// A field of the current row as a number, which may be NaN or infinite.
    #[inline]
    pub fn number(&mut self, column: usize) -> Result<f64> {
        let value = self.numbers.parse(&self.row, column);
        value.ok_or_else(|| self.not_a_number(column))
    }

    #[cold]
    fn not_a_number(&self, column: usize) -> Error {
        let label = match self.names().get(column) {
            Some(name) if !name.is_empty() => format!("column {column} ({})", quoted(name)),
            _ => format!("column {column}"),
        };
        let fault = match self.text(column) {
            [] => "is empty".to_owned(),
            text => format!("holds {}, which is not a number", quoted(text)),
        };
        let remedy = if self.layout.numeric.contains(&column) {
            "write a plain number, or nan for a missing one"
        } else {
            "pick the numeric columns with --columns"
        };
        Error::at(self.row.line, format!("{label} {fault}; {remedy}")).in_file(&self.path)
    }

    /// Checks the table as a whole, and returns notes on what was passed over.
    pub fn finish(self) -> Result<Vec<String>> {
        self.check_whole()
            .map_err(|error| error.in_file(&self.path))?;
        let mut notes = self.layout.notes;
        notes.extend(self.numbers.note());
        if let Some((line, true)) = self.empty_row {
            notes.push(format!(
                "rows with no values, as on line {line}, get no row number"
            ));
        }
        if let Some(line) = self.total_row {
            notes.push(format!(
                "line {line} is read as data; remove it if it is a total"
            ));
        }
        Ok(notes)
    }

    fn check_whole(&self) -> Result<()> {
        self.numbers.check()?;
        match self.layout.promised_rows {
            Some(promised) if promised != self.rows_read => Err(Error::new(format!(
                "a line with a single number promises {promised} rows, but {} follow; \
                 the file is truncated, or that line is an incomplete row",
                self.rows_read
            ))),
            _ => Ok(()),
        }
    }
}

fn is_total_label(field: &[u8]) -> bool {
    const LABELS: [&[u8]; 6] = [
        b"total",
        b"totals",
        b"grand total",
        b"sum",
        b"mean",
        b"average",
    ];
    field.first().is_some_and(u8::is_ascii_alphabetic)
        && LABELS.iter().any(|label| field.eq_ignore_ascii_case(label))
}
