//! A table of numbers: its rows have one length, and a value may be missing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::decimal::{self, Numbers};
use super::number::{has_unit, integer, is_number, is_rounded};
use super::totals::Totals;
use super::workbook::Uncalculated;
use super::{COMMENT_OR_ROW, Content, Layout, Record, Separator, Source, Table, TableOptions};
use crate::columns::{self, Columns};
use crate::error::{Error, Result, quoted};
use crate::input::{Input, shown_name};

const WITHOUT_UNITS: &str = "write plain numbers, without units and with a minus for south or west";

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// A finite number.
    Number(f64),
    /// Nothing, a word such as `NA` or `?`, NaN or an infinity.
    Missing,
    /// Anything else.
    Text,
}

/// A cursor over the rows of a table of numbers.
///
/// Call [`advance`](Self::advance) before each row and [`finish`](Self::finish) after the last:
/// some faults show only once the whole table has been seen.
pub struct NumericTable {
    table: Table,
    path: PathBuf,
    options: TableOptions,
    names: Vec<String>,
    numbers: Numbers,
    totals: Totals,
    uncalculated: Uncalculated,
    has_row: bool,
    /// The line of the latest row, and the first line above it that could be a row with no values.
    last_line: u64,
    gap: Option<u64>,
    /// The columns that were passed over because they seemed to hold nothing.
    blank: Vec<usize>,
    /// The number of rows that a line above them gives, as in a PTS file, and how many there were.
    promised: Option<i128>,
    rows_read: i128,
}

impl NumericTable {
    /// Opens a table. `-` is standard input. A row that has the `sought` names is the header.
    pub fn open(path: &Path, options: &TableOptions, sought: &[String]) -> Result<Self> {
        (Input::open(path).and_then(|input| Self::new(input, path, options, sought)))
            .map_err(|error| error.in_file(shown_name(path)))
    }

    pub(crate) fn new(
        input: Input,
        path: &Path,
        options: &TableOptions,
        sought: &[String],
    ) -> Result<Self> {
        let mut source = Source::new(input, path, options)?;
        source.check_is_table(path)?;
        let uncalculated = std::mem::take(&mut source.uncalculated);
        let content = Content {
            sought,
            names_ends: None,
            has_lists: false,
        };
        let mut table = Table::new(source, options, content)?;
        let layout = &table.layout;
        if layout.rows.is_empty() {
            return Err(table.no_rows());
        } else if layout.numeric.is_empty() {
            return Err(no_numbers(layout));
        }
        check_header(layout, table.separator)?;
        Ok(Self {
            path: shown_name(path).to_owned(),
            options: options.clone(),
            names: distinct_names(&layout.names, layout.width),
            numbers: Numbers::new(options.decimal, table.separator, layout.width),
            totals: Totals::new(layout.width),
            uncalculated,
            has_row: false,
            last_line: layout.rows[0].line,
            gap: None,
            blank: Vec::new(),
            promised: layout.titles.iter().find_map(row_count),
            rows_read: 0,
            table,
        })
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.table.layout
    }

    /// The columns' names, all different. One without a name is `x` and its number, and several
    /// called `a` are `a.1`, `a.2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.layout().header.is_some()
    }

    /// The column with this name. Letter case, spaces and underscores count only where they tell
    /// two columns apart.
    pub fn find(&self, name: &str) -> Result<usize> {
        let found = columns::find(&self.names, name).map_err(|error| self.about_names(error))?;
        found.ok_or_else(|| self.about_names(columns::unknown(&self.names, name)))
    }

    pub(super) fn resolve(&self, columns: &Columns) -> Result<Vec<usize>> {
        let found = columns.resolve(self.names.len(), &self.names);
        found.map_err(|error| self.about_names(error))
    }

    fn about_names(&self, error: Error) -> Error {
        let error = error.in_file(&self.path);
        let is_garbled = |name: &String| name.contains(char::REPLACEMENT_CHARACTER);
        if self.names.iter().any(is_garbled) {
            error.with_remark("the header is not UTF-8; save the file as that")
        } else if self.has_header() {
            error
        } else {
            let line = self.layout().rows[0].line;
            error.with_remark(format_args!(
                "line {line} is read as data unless you pass --header"
            ))
        }
    }

    /// Those of `columns` that hold something other than ids, and a note on any ids. The first
    /// `most` of them will be read.
    pub(crate) fn without_ids(
        &mut self,
        mut columns: Vec<usize>,
        most: usize,
    ) -> (Vec<usize>, Option<String>) {
        let layout = &self.table.layout;
        self.blank = columns
            .extract_if(.., |&mut it| layout.is_blank(it))
            .collect();
        let ids = Vec::from_iter(columns.extract_if(.., |&mut it| layout.is_id(it)));
        self.blank
            .retain(|blank| columns.get(most - 1).is_none_or(|last| blank < last));
        let note = ids.first().map(|&first| {
            let label = self.label(first);
            format!("an index or id, such as {label}, is left out unless --columns lists it")
        });
        (columns, note)
    }

    /// Moves to the next data row. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        if self.has_row {
            self.totals.end_row(&self.table.row);
        }
        self.has_row = self.next_row().map_err(|error| error.in_file(&self.path))?;
        Ok(self.has_row)
    }

    fn next_row(&mut self) -> Result<bool> {
        while self.table.advance()? {
            let (row, layout) = (&self.table.row, &self.table.layout);
            let is_remark =
                |it: &[u8]| self.table.separator == Separator::Whitespace && it.starts_with(b"#");
            if row.is_comment {
                if self.table.could_be_row() {
                    return Err(Error::at(row.line, COMMENT_OR_ROW));
                }
            } else if row.fits(layout.width) || is_remark(row.field(layout.width)) {
                if let Some(column) = self.blank.iter().find(|&&it| !row.field(it).is_empty()) {
                    let cause = format!(
                        "column {column} has a value here but none above; pick the columns with --columns"
                    );
                    return Err(Error::at(row.line, cause));
                }
                let blank =
                    Some(self.last_line + 1).filter(|&it| layout.width == 1 && it < row.line);
                self.gap = self.gap.or(self.table.empty_row).or(blank);
                (self.last_line, self.rows_read) = (row.line, self.rows_read + 1);
                return Ok(true);
            } else if self.promised == Some(self.rows_read) && row_count(row).is_some() {
                // A PTS file with several scans gives a count before each.
                (self.promised, self.rows_read) = (row_count(row), 0);
            } else {
                return Err(self.table.ragged(""));
            }
        }
        Ok(false)
    }

    /// The line on which the current row begins, counted from 1.
    pub fn line(&self) -> u64 {
        self.table.row.line
    }

    /// A field of the current row. An integer that a double would round is an error, and so is a
    /// formula without a result.
    #[inline]
    pub fn cell(&mut self, column: usize) -> Result<Cell> {
        let Table { row, missing, .. } = &self.table;
        (self.uncalculated.check(row.line, column)).map_err(|error| error.in_file(&self.path))?;
        let field = row.field(column);
        if missing.is_listed(field) {
            return Ok(Cell::Missing);
        }
        Ok(match self.numbers.parse(field, column, row.line) {
            Some(value) if !value.is_finite() || missing.numbers().contains(&value) => {
                Cell::Missing
            }
            Some(value) if is_rounded(field, value) && !self.options.round_integers => {
                let remedy =
                    "a double would round it, so subtract an offset or pass --round-integers";
                return Err(self.refuse(column, remedy));
            }
            Some(value) => {
                self.totals.add(column, value);
                Cell::Number(value)
            }
            None if missing.includes(field) => Cell::Missing,
            None => Cell::Text,
        })
    }

    /// The error for a field of the current row that is unfit.
    #[cold]
    pub fn refuse(&self, column: usize, remedy: &str) -> Error {
        let fault = match self.table.row.field(column) {
            [] => "is empty".to_owned(),
            text => format!("holds {}", quoted(text)),
        };
        let cause = format!("{} {fault}; {remedy}", self.label(column));
        self.error(cause).on_line(self.line())
    }

    /// The error for a field of the current row that is text. `otherwise` is the remedy if its
    /// whole column is.
    #[cold]
    pub fn refuse_text(&self, column: usize, otherwise: &str) -> Error {
        let (layout, line) = (self.layout(), self.line());
        let remedy = if is_number(self.table.row.field(column)) {
            decimal::REMEDY
        } else if !layout.is_numeric(column) && has_unit(self.table.row.field(column)) {
            &format!("{WITHOUT_UNITS}, or {otherwise}")
        } else if !layout.is_numeric(column) {
            otherwise
        } else if layout.header.is_none() && layout.rows[0].line == line {
            "pass --header if this row names the columns, or list it with --missing"
        } else {
            "write a plain number, list it with --missing, or leave out last rows with --skip-footer"
        };
        self.refuse(column, &format!("that is not a number, so {remedy}"))
    }

    /// An error about this file.
    pub fn error(&self, cause: String) -> Error {
        Error::new(cause).in_file(&self.path)
    }

    pub(crate) fn label(&self, column: usize) -> String {
        match self
            .layout()
            .names
            .get(column)
            .filter(|name| !name.is_empty())
        {
            Some(_) => format!("column {column} ({})", quoted(&self.names[column])),
            None => format!("column {column}"),
        }
    }

    /// Fails if a first row of integers counts the rows of decimals below it.
    fn check_first_row(&self) -> Result<()> {
        let Layout { rows, numeric, .. } = self.layout();
        let has_integers =
            |row: &Record| numeric.iter().all(|&it| integer(row.field(it)).is_some());
        let is_count = integer(rows[0].field(0)) == Some(self.rows_read - 1) && self.rows_read > 3;
        if is_count
            && !self.has_header()
            && self.options.header.is_none()
            && has_integers(&rows[0])
            && !rows[1..].iter().any(has_integers)
        {
            let line = rows[0].line;
            let cause = format!(
                "this could count the rows or be one; pass --skip-rows {line} or --no-header"
            );
            return Err(Error::at(line, cause));
        }
        Ok(())
    }

    /// Checks the table as a whole, and returns notes on what was passed over.
    pub fn finish(&self) -> Result<Vec<String>> {
        let check = || {
            self.numbers.check()?;
            if let Some(promised) = self.promised.filter(|&it| it != self.rows_read) {
                return Err(Error::new(format!(
                    "a line with a single number promises {promised} rows, but {} follow; \
                     if the file is not truncated, pass over that line with --skip-rows",
                    self.rows_read
                )));
            }
            self.check_first_row()?;
            match self.options.skip_footer {
                Some(0) => Ok(()),
                skipped => self.totals.check(skipped.unwrap_or(0)),
            }
        };
        check().map_err(|error| error.in_file(&self.path))?;
        let gap = self
            .gap
            .map(|line| format!("rows with no values, as on line {line}, get no row number"));
        Ok(self.table.notes().into_iter().chain(gap).collect())
    }
}

/// The error for a table with no column of numbers, which names the field that comes closest.
fn no_numbers(layout: &Layout) -> Error {
    let cause = "the file begins with no rows of numbers";
    let options = "--separator, --skip-rows or --no-comments may help";
    let first = |test: fn(&[u8]) -> bool| {
        (layout.rows.iter()).find_map(|row| Some((row, row.fields().position(test)?)))
    };
    let has_digit = |field: &[u8]| field.iter().any(u8::is_ascii_digit) && !is_number(field);
    let ((row, column), remedy) = match (first(has_unit), first(has_digit)) {
        (Some(found), _) => (found, WITHOUT_UNITS),
        (_, Some(found)) => (found, options),
        _ => return Error::new(format!("{cause}; {options}")),
    };
    let text = quoted(row.field(column));
    let cause =
        format!("column {column} holds {text}, which is not a number, and {cause}; {remedy}");
    Error::at(row.line, cause)
}

/// Fails if the header is short of the rows, as it is where decimal commas lack quotes.
fn check_header(layout: &Layout, separator: Separator) -> Result<()> {
    let is_split = |row: &Record| row.len() == 2 && row.fields().all(|it| integer(it).is_some());
    let is_name = |title: &&Record| {
        (separator, title.len(), title.line + 1) == (Separator::Comma, 1, layout.rows[0].line)
            && layout.rows.iter().all(is_split)
    };
    let Some(header) = (layout
        .header
        .as_ref()
        .or(layout.titles.last().filter(is_name)))
    .filter(|_| layout.names.len() < layout.width) else {
        return Ok(());
    };
    let cause = format!(
        "this names {} of {} columns; if commas mark decimals, pass --decimal comma, and if this \
         is no header, --skip-rows {}",
        header.filled(),
        layout.width,
        header.line
    );
    Err(Error::at(header.line, cause))
}

/// The value of a line that holds one whole number and nothing else.
fn row_count(record: &Record) -> Option<i128> {
    integer(record.field(0)).filter(|_| record.len() == 1)
}

fn distinct_names(header: &[String], width: usize) -> Vec<String> {
    // How often each name occurs, and the last suffix that it got.
    let mut uses = HashMap::<&str, (usize, usize)>::new();
    for name in header {
        uses.entry(name).or_default().0 += 1;
    }
    let mut taken: HashSet<String> = header.iter().cloned().collect();
    let name = |column: usize| {
        let written = header.get(column).map_or("", String::as_str);
        let (count, suffix) = uses.entry(written).or_default();
        let mut name = match written {
            "" => format!("x{column}"),
            _ if *count == 1 => return written.to_owned(),
            _ => {
                *suffix += 1;
                format!("{written}.{suffix}")
            }
        };
        while !taken.insert(name.clone()) {
            name.push('\'');
        }
        name
    };
    (0..width).map(name).collect()
}
