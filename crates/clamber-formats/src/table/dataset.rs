//! Whole columns of a table: one to predict, and those to predict it from.

use std::path::Path;

use super::numeric::{Cell, NumericTable};
use crate::columns::{self, Columns};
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
    pub fn read(path: &Path, selection: Selection) -> Result<Self> {
        let mut table = NumericTable::open(path, &[selection.target.to_string()])?;
        let mut notes = Vec::new();
        let roles = Roles::assign(&table, selection, &mut notes)?;
        let picked = Vec::from_iter(roles.all());

        let mut values = vec![Vec::new(); picked.len()];
        let mut gaps = Gaps::new(table.names().len());
        let mut kept = 0;
        while table.advance()? {
            (table.table.check_blank(&roles.blank)).map_err(|e| e.in_file(&table.table.path))?;
            let mut is_whole = true;
            for (&column, values) in picked.iter().zip(&mut values) {
                match table.cell(column) {
                    Cell::Number(value) if value < 0.0 && roles.weights == Some(column) => {
                        return Err(table.refuse(column, "a weight cannot be negative"));
                    }
                    Cell::Number(value) => values.push(value),
                    Cell::Missing if selection.skips_missing => {
                        is_whole = false;
                        gaps.in_column[column] += 1;
                    }
                    Cell::Missing | Cell::Text => {
                        let remedy = roles.remedy(&mut table, column);
                        return Err(table.refuse(column, &remedy));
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
    /// Those left out because they seemed to hold nothing.
    blank: Vec<usize>,
}

impl Roles {
    fn assign(table: &NumericTable, selection: Selection, notes: &mut Vec<String>) -> Result<Self> {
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
        let header = table.table.names();

        let (mut inputs, mut blank) = (Vec::new(), Vec::new());
        for column in 0..table.names().len() {
            let written = header.get(column).map(String::as_str);
            if column == target || ignored[column] || (Some(column) == weights && !wanted[column]) {
                continue;
            } else if !selection.inputs.is_empty() {
                inputs.extend(wanted[column].then_some(column));
            } else if table.table.layout.blank.binary_search(&column).is_ok() {
                blank.push(column);
            } else if column == blank.len() && matches!(written, Some("" | "Unnamed: 0")) {
                notes.push(format!(
                    "column {column} has no name and is left out as an index; \
                     --columns can list it by number"
                ));
            } else {
                inputs.push(column);
                if written.is_some_and(|name| !name.is_empty() && columns::is_label(name)) {
                    let label = table.label(column);
                    notes.push(format!(
                        "{label} is an input; if it only labels the rows, add --ignore {column}"
                    ));
                }
            }
        }
        if inputs.is_empty() {
            let label = table.label(target);
            return Err(table.error(format!("no column is left to predict {label} from")));
        }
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
            blank,
        })
    }

    fn all(&self) -> impl Iterator<Item = usize> {
        let first = [self.target].into_iter().chain(self.weights);
        first.chain(self.inputs.iter().copied())
    }

    /// What to do about a field of the current row that is missing or text.
    #[cold]
    fn remedy(&self, table: &mut NumericTable, column: usize) -> String {
        let is_input = self.inputs.contains(&column);
        match (table.cell(column), is_input) {
            (Cell::Text, false) => "the target and the weights must be plain numbers".to_owned(),
            (Cell::Text, true) => {
                // All at once, so that one more try is enough.
                let texts = (self.inputs.iter()).filter(|&&it| table.cell(it) == Cell::Text);
                let list = Vec::from_iter(texts.take(32).map(usize::to_string)).join(",");
                format!("write plain numbers, or leave text out with --ignore {list}")
            }
            (_, false) => "--skip-missing leaves out such rows".to_owned(),
            (_, true) => {
                format!("--skip-missing leaves out such rows, and --ignore {column} the column")
            }
        }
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
