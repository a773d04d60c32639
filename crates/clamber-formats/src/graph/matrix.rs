//! An adjacency matrix as a table, with or without labels on its rows and columns.

use super::edges::Edges;
use super::{GraphFile, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::table::{Table, any_number};

/// An entry other than 0 is an edge from its row to its column, unless it is missing or infinite.
pub(super) fn read(mut table: Table, options: &GraphOptions) -> Result<GraphFile> {
    let layout = &table.layout;
    let (width, mut names) = (layout.width, layout.names.clone());
    // A row of numbers as labels has passed for data.
    let labels_line = match &layout.rows[..] {
        [first, next, ..]
            if names.is_empty() && first.field(0).is_empty() && first.field(1) == next.field(0) =>
        {
            names = first.names();
            first.line
        }
        _ => 0,
    };
    let labelled =
        usize::from(names.first().is_some_and(String::is_empty) || !layout.is_numeric(0));
    let mut names = Vec::from_iter(names.into_iter().skip(labelled).map(String::into_bytes));
    if names.is_empty() && labelled == 0 {
        names.extend((0..width).map(|column| column.to_string().into_bytes()));
    } else if names.len() != width - labelled {
        return Err(Error::new(
            "the columns of this matrix need a name each, as its rows have",
        ));
    }

    let mut edges = Edges::new(&table, &[], options);
    let mut rows = 0;
    while table.advance()? {
        let row = &table.row;
        if row.is_comment || row.line == labels_line {
            continue;
        } else if !row.fits(width) {
            return Err(table.ragged(""));
        }
        let start = match names.get(rows) {
            Some(_) if labelled == 1 => row.field(0),
            Some(name) => name,
            None => return Err(not_square(row.line, "more", names.len())),
        };
        edges.push([Some(start), None], row.line)?;
        for (cell, end) in row.fields().skip(labelled).zip(&names) {
            match any_number(cell) {
                Some(0.0) => {}
                _ if table.missing.includes(cell) => {}
                Some(_) => edges.push([Some(start), Some(end)], row.line)?,
                None => {
                    return Err(Error::at(
                        row.line,
                        format!("{} is not a number", quoted(cell)),
                    ));
                }
            }
        }
        rows += 1;
    }
    if rows < names.len() {
        return Err(not_square(table.row.line, "fewer", names.len()));
    }
    let gathered = edges.finish()?;
    Ok(GraphFile {
        vertices: gathered.vertices,
        edges: gathered.edges,
        directed: options.directed != Some(false),
        notes: table.notes(),
    })
}

fn not_square(line: u64, how: &str, columns: usize) -> Error {
    let cause = format!(
        "the matrix has {how} rows than its {columns} columns; if the first names them, pass --header"
    );
    Error::at(line, cause)
}
