//! A table of measurements: every column has a name of its own, and a value may be missing.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use super::Table;
use super::number::marks_missing;
use super::separator::first_lines;
use crate::columns::{self, Columns};
use crate::error::{Error, Result, quoted};
use crate::input::Input;

const STANDARD_INPUT: &str = "-";

/// What messages call the table at `path`.
pub fn table_name(path: &Path) -> &Path {
    match path.to_str() {
        Some(STANDARD_INPUT) => Path::new("standard input"),
        _ => path,
    }
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// A finite number.
    Number(f64),
    /// Nothing, a mark such as `NA` or `?`, NaN or an infinity.
    Missing,
    /// Anything else.
    Text,
}

/// A cursor over a [`Table`] whose columns are found by name.
pub struct NumericTable {
    pub(super) table: Table,
    names: Vec<String>,
}

impl NumericTable {
    /// Opens a table. `-` is standard input. Where several lines could be the header, one that
    /// holds any of the `expected` names is.
    pub fn open(path: &Path, expected: &[String]) -> Result<Self> {
        let name = table_name(path);
        let open = || {
            let input = if path == Path::new(STANDARD_INPUT) {
                Input::unpacking(io::stdin())
            } else {
                Input::open(path)
            };
            let mut input = input?.into_text();
            if first_lines(&mut input)?.contains(&0) {
                return Err(Error::new("this is not a text table; export it as CSV"));
            }
            let table = Table::new(input, name, expected)?;
            if table.numeric_columns().is_empty() {
                return Err(Error::new("the file holds no rows of numbers"));
            }
            let names = distinct_names(table.names(), table.width());
            Ok(Self { table, names })
        };
        open().map_err(|error| error.in_file(name))
    }

    /// The columns' names, all different. One without a name is `x` and its number, and several
    /// called `a` are `a.1`, `a.2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        !self.table.names().is_empty()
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
        let error = error.in_file(&self.table.path);
        let is_garbled = |name: &String| name.contains(char::REPLACEMENT_CHARACTER);
        if self.names.iter().any(is_garbled) {
            error.with_remark(format_args!(
                "the header is not UTF-8; save the file as that"
            ))
        } else if self.has_header() {
            error
        } else {
            let line = self.table.layout.first_line;
            error.with_remark(format_args!("no header was found above line {line}"))
        }
    }

    /// Moves to the next data row. Returns false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        self.table.advance()
    }

    /// The line on which the current row begins, counted from 1.
    pub fn line(&self) -> u64 {
        self.table.row.line
    }

    /// A field of the current row.
    #[inline]
    pub fn cell(&mut self, column: usize) -> Cell {
        let Table { numbers, row, .. } = &mut self.table;
        let field = row.field(column);
        match numbers.parse(row, column) {
            Some(value) if value.is_finite() => Cell::Number(value),
            None if !field.is_empty() && !marks_missing(field) => Cell::Text,
            _ => Cell::Missing,
        }
    }

    /// The error for a field of the current row that is unfit.
    #[cold]
    pub fn refuse(&mut self, column: usize, remedy: &str) -> Error {
        let text = quoted(self.table.text(column));
        let fault = match self.cell(column) {
            _ if self.table.text(column).is_empty() => "is empty".to_owned(),
            Cell::Number(_) => format!("holds {text}"),
            Cell::Missing => format!("holds {text}, which counts as missing"),
            Cell::Text => format!("holds {text}, which is not a number"),
        };
        let cause = format!("{} {fault}; {remedy}", self.label(column));
        self.error(cause).on_line(self.line())
    }

    /// An error about this file.
    pub fn error(&self, cause: String) -> Error {
        Error::new(cause).in_file(&self.table.path)
    }

    pub(super) fn label(&self, column: usize) -> String {
        format!("column {column} ({})", quoted(&self.names[column]))
    }

    /// Checks the table as a whole, and returns notes on what was passed over.
    pub fn finish(self) -> Result<Vec<String>> {
        self.table.finish()
    }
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
