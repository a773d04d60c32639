//! Whole columns of a table: one to predict, and those to predict it from.

use std::path::Path;

use super::numeric::{Cell, NumericTable};
use super::options::TableOptions;
use super::sample::counts_rows;
use crate::columns::Columns;
use crate::error::{Result, quoted};

/// Which columns and rows of a table to read.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// The one column to predict.
    pub target: &'a Columns,
    /// The one column that says how much each row counts.
    pub weights: Option<&'a Columns>,
    /// The inputs; with none listed, every other column.
    pub inputs: &'a [Columns],
    /// Columns that are not inputs.
    pub ignored: &'a [Columns],
    /// Whether a row that lacks a value is left out. Otherwise it is an error.
    pub skips_missing: bool,
}

/// A column of finite numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// As [`NumericTable::names`] gives it.
    pub name: String,
    /// One for each row that was kept.
    pub values: Vec<f64>,
}

/// What a [`Selection`] picks from a table.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// It has at least two different values in the rows that count.
    pub target: Column,
    /// At least one, in the file's order.
    pub inputs: Vec<Column>,
    /// None is negative.
    pub weights: Option<Vec<f64>>,
    /// The rows that were left out, counted from 0 among the file's data rows, in ascending order.
    pub skipped: Vec<usize>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl Dataset {
    /// Reads a table. `-` is standard input.
    pub fn read(path: &Path, options: &TableOptions, selection: Selection) -> Result<Self> {
        let target =
            Some(selection.target.to_string()).filter(|_| !selection.target.names().is_empty());
        let mut table = NumericTable::open(path, options, target.as_slice())?;
        let mut notes = Vec::new();
        let roles = Roles::assign(&mut table, selection, &mut notes)?;
        let picked = Vec::from_iter(roles.all());

        let mut values = vec![Vec::new(); picked.len()];
        let mut gaps = Gaps::new(table.names().len());
        let mut kept = 0;
        while table.advance()? {
            let mut is_whole = true;
            for (&column, values) in picked.iter().zip(&mut values) {
                match table.cell(column)? {
                    Cell::Number(value) if value < 0.0 && roles.weights == Some(column) => {
                        return Err(table.refuse(column, "a weight cannot be negative"));
                    }
                    Cell::Number(value) => values.push(value),
                    Cell::Missing if selection.skips_missing => {
                        is_whole = false;
                        gaps.in_column[column] += 1;
                    }
                    Cell::Missing => return Err(table.refuse(column, &roles.for_missing(column))),
                    Cell::Text => {
                        return Err(table.refuse_text(column, &roles.for_text(&table, column)));
                    }
                }
            }
            if is_whole {
                kept += 1;
            } else {
                values.iter_mut().for_each(|values| values.truncate(kept));
                gaps.first_line.get_or_insert(table.line());
                gaps.rows.push(kept + gaps.rows.len());
            }
        }
        if let Some(summary) = gaps.summary(&table, kept) {
            if kept == 0 {
                return Err(table.error(format!("no row is left: {summary}")));
            }
            notes.push(summary);
        }

        let mut columns = Vec::from_iter(picked.iter().zip(values).map(|(&column, values)| {
            let name = table.names()[column].clone();
            Column { name, values }
        }));
        let inputs = columns.split_off(picked.len() - roles.inputs.len());
        let mut dataset = Self {
            target: columns.remove(0),
            weights: columns.pop().map(|column| column.values),
            inputs,
            skipped: gaps.rows,
            notes,
        };
        if let Some(cause) = dataset.lack_of_variety(&table.label(roles.target)) {
            return Err(table.error(cause));
        }
        dataset.notes.splice(..0, table.finish()?);
        if selection.inputs.is_empty() {
            roles.check_counter(&table, &dataset.target.values)?;
        }
        Ok(dataset)
    }

    /// The number of each row that was kept, among the file's data rows.
    pub fn row_numbers(&self) -> impl Iterator<Item = usize> {
        let all = 0..self.target.values.len() + self.skipped.len();
        all.filter(|row| self.skipped.binary_search(row).is_err())
    }

    /// How much a row that was kept counts.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn lack_of_variety(&self, target: &str) -> Option<String> {
        let rows = self.target.values.iter().enumerate();
        let mut counted = rows.filter(|&(row, _)| self.weight(row) > 0.0);
        let Some((_, first)) = counted.next() else {
            return Some("no row has a weight above zero".to_owned());
        };
        let rows = match self.weights {
            Some(_) => "every row with a weight",
            None => "every row",
        };
        counted.all(|(_, value)| value == first).then(|| {
            format!(
                "{target} is {first:?} in {rows}, so there is nothing to explain; \
                 give --target a column that varies"
            )
        })
    }
}

/// What each column is for.
struct Roles {
    target: usize,
    weights: Option<usize>,
    inputs: Vec<usize>,
}

impl Roles {
    fn assign(
        table: &mut NumericTable,
        selection: Selection,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let one = |option, columns| match table.resolve(columns)?[..] {
            [column] => Ok(column),
            _ => Err(table.error(format!("{option} takes one column"))),
        };
        let listed = |lists: &[Columns]| -> Result<Vec<bool>> {
            let mut listed = vec![false; table.names().len()];
            for list in lists {
                (table.resolve(list)?.into_iter()).for_each(|column| listed[column] = true);
            }
            Ok(listed)
        };
        let target = one("--target", selection.target)?;
        let weights = (selection.weights.map(|it| one("--weights", it))).transpose()?;
        if weights == Some(target) {
            let label = table.label(target);
            return Err(table.error(format!("{label} is both the target and the weights")));
        }
        let (wanted, ignored) = (listed(selection.inputs)?, listed(selection.ignored)?);
        let is_free = |&column: &usize| {
            column != target && !ignored[column] && (Some(column) != weights || wanted[column])
        };
        let mut inputs = Vec::from_iter((0..wanted.len()).filter(is_free));
        if selection.inputs.is_empty() {
            let note;
            (inputs, note) = table.without_ids(inputs, usize::MAX);
            notes.extend(note);
        } else {
            inputs.retain(|&column| wanted[column]);
        }
        if inputs.is_empty() {
            let label = table.label(target);
            return Err(table.error(format!(
                "no column is left to predict {label} from; an index or id is an input only if \
                 --columns lists it"
            )));
        }
        let header = &table.layout().names;
        let is_repeated = |&&column: &&usize| {
            (header.get(column)).is_some_and(|it| !it.is_empty() && *it != table.names()[column])
        };
        if let Some(&column) = inputs.iter().find(is_repeated) {
            notes.push(format!(
                "columns that share a name are numbered: column {column} is {}",
                quoted(&table.names()[column])
            ));
        }
        Ok(Self {
            target,
            weights,
            inputs,
        })
    }

    fn all(&self) -> impl Iterator<Item = usize> {
        let first = [self.target].into_iter().chain(self.weights);
        first.chain(self.inputs.iter().copied())
    }

    /// Fails if the first of several inputs counts the rows, and could be their id: it has no name,
    /// or it predicts the target for no better reason than that the rows are sorted.
    fn check_counter(&self, table: &NumericTable, target: &[f64]) -> Result<()> {
        let (first, rows) = (self.inputs[0], &table.layout().rows);
        let is_sorted = target.is_sorted() || target.iter().rev().is_sorted();
        let is_open = self.inputs.len() > 1 && (is_sorted || !table.has_header());
        if !(is_open && rows.len() >= 5 && counts_rows(rows, first)) {
            return Ok(());
        }
        let cause = format!(
            "{} counts the rows, so it could be an id or an input; pass --ignore {first}, or list \
             the inputs with --columns",
            table.label(first)
        );
        Err(table.error(cause).on_line(rows[0].line))
    }

    fn for_missing(&self, column: usize) -> String {
        let remedy = "that is a missing value, and --skip-missing leaves out such rows";
        match self.inputs.contains(&column) {
            true => format!("{remedy}, or --ignore {column} the column"),
            false => remedy.to_owned(),
        }
    }

    fn for_text(&self, table: &NumericTable, column: usize) -> String {
        if !self.inputs.contains(&column) {
            return "pick another column, since the target and the weights must be numbers".into();
        }
        // All at once, so that one more try is enough.
        let is_text = |&&column: &&usize| !table.layout().is_numeric(column);
        let list = Vec::from_iter(
            self.inputs
                .iter()
                .filter(is_text)
                .take(32)
                .map(usize::to_string),
        );
        format!("leave text out with --ignore {}", list.join(","))
    }
}

/// The rows that lack a value.
struct Gaps {
    rows: Vec<usize>,
    first_line: Option<u64>,
    in_column: Vec<usize>,
}

impl Gaps {
    fn new(width: usize) -> Self {
        Self {
            rows: Vec::new(),
            first_line: None,
            in_column: vec![0; width],
        }
    }

    fn summary(&self, table: &NumericTable, kept: usize) -> Option<String> {
        let line = self.first_line?;
        let (worst, count) =
            (self.in_column.iter().enumerate()).max_by_key(|(_, count)| **count)?;
        let skipped = self.rows.len();
        Some(format!(
            "skipped {skipped} of {} rows for missing values, the first on line {line}; \
             {} lacks {count}",
            skipped + kept,
            table.label(worst)
        ))
    }
}
