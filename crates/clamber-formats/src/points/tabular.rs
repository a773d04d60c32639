//! Points from the columns of a text table.

use std::path::Path;

use super::{Coordinates, Points};
use crate::columns::{self, Columns, is_label};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::table::Table;

/// Without `columns`, the coordinates are the first `default_width` columns, or all if fewer.
/// Blank columns do not count.
pub(super) fn read(
    input: Input,
    path: &Path,
    columns: Option<&Columns>,
    default_width: usize,
) -> Result<Points> {
    let mut table = Table::new(input, path, &[])?;
    let mut has_row = table.advance()?;
    if !has_row || table.numeric_columns().is_empty() {
        return Err(Error::new("the file holds no rows of numbers"));
    }
    let (picked, passed_over) = match columns {
        Some(columns) => (columns.resolve(table.width(), table.names())?, Vec::new()),
        None => table.first_columns(default_width),
    };
    let mut values = Vec::new();
    while has_row {
        table.check_blank(&passed_over)?;
        for &column in &picked {
            values.push(table.number(column)?);
        }
        has_row = table.advance()?;
    }
    let mut points = Points::new(Coordinates::F64(values), &picked, table.names());
    if columns.is_none() && default_is_doubtful(table.names(), &picked) {
        points.notes.push(format!(
            "the coordinates are the columns {}; use --columns to pick others",
            columns::list(&points.names)
        ));
    }
    points.notes.extend(table.finish()?);
    Ok(points)
}

/// Whether the header suggests that a picked column is not a coordinate: it is an index or a
/// label, or it stands beside x and y.
fn default_is_doubtful(names: &[String], picked: &[usize]) -> bool {
    let has = |axis: &str| names.iter().any(|name| name.eq_ignore_ascii_case(axis));
    let is_axis = |name: &str| {
        ["x", "y", "z"]
            .iter()
            .any(|axis| name.eq_ignore_ascii_case(axis))
    };
    let mut picked = picked.iter().filter_map(|&column| names.get(column));
    picked.any(|name| is_label(name) || (has("x") && has("y") && !is_axis(name)))
}
