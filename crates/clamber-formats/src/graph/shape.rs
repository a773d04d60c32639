//! Tables of numbers that are no edge lists: an edge index, padded neighbours and a matrix.

use std::collections::HashSet;

use super::edges::PADDING;
use super::id::whole_number;
use crate::error::{Error, Result};
use crate::table::{Layout, Record, any_number, is_number};

/// KONECT's edges have four columns: the ends, a weight and a time.
const WIDEST_EDGE_LIST: usize = 4;

pub(super) enum Shape {
    Edges,
    /// A row of starts above a row of ends, as PyTorch Geometric has them.
    Index(Vec<[i128; 2]>),
    /// A vertex and its neighbours in each row, if the whole file bears that out.
    Padded,
}

pub(super) const WHOSE_NEIGHBOURS: &str = "pass --format adjlist if each row is a vertex and its \
    neighbours, --format neighbours if row i holds only the neighbours of vertex i, counted from 0";

/// The shape of a table whose header, if it has one, does not name the ends of an edge.
pub(super) fn of(layout: &Layout) -> Result<Shape> {
    let (rows, width) = (&layout.rows[..], layout.width);
    let skipped = usize::from(layout.is_index(0));
    let is_unnamed = layout
        .names
        .iter()
        .skip(skipped)
        .all(|it| is_number(it.as_bytes()));
    let is_wide = is_unnamed && layout.numeric.len() == width && width - skipped > WIDEST_EDGE_LIST;
    let cause = if !rows.iter().all(|row| row.fits(width)) {
        return Ok(Shape::Edges);
    } else if is_matrix(layout) {
        "the table is square, as an adjacency matrix is; pass --format matrix if it is one".into()
    } else if is_padded(rows) {
        let heads = HashSet::<_>::from_iter(layout.column(0).map(whole_number));
        if heads.len() == rows.len() && !heads.contains(&Some(PADDING)) {
            return Ok(Shape::Padded);
        }
        format!("the rows are padded with -1, as neighbours are; {WHOSE_NEIGHBOURS}")
    } else if !is_wide {
        return Ok(Shape::Edges);
    } else if let Some([starts, ends]) = whole_numbers(rows).as_deref() {
        let edges = starts.iter().zip(ends).skip(skipped);
        return Ok(Shape::Index(edges.map(|(&a, &b)| [a, b]).collect()));
    } else {
        format!("the rows have {width} numbers; {WHOSE_NEIGHBOURS}, --format matrix for a matrix")
    };
    let cause = format!("{cause}, or name the two ends of each edge with --columns");
    Err(Error::at(rows[0].line, cause))
}

fn whole_numbers(rows: &[Record]) -> Option<Vec<Vec<i128>>> {
    let values = |row: &Record| row.fields().take(row.filled()).map(whole_number).collect();
    rows.iter().map(values).collect()
}

/// Whether rows of whole numbers end in runs of -1, and those are not the signs of edges.
pub(super) fn is_padded(rows: &[Record]) -> bool {
    let rows = whole_numbers(rows).unwrap_or_default();
    let ends_in_run = |row: &[i128]| {
        row.iter()
            .skip_while(|it| **it >= 0)
            .all(|it| *it == PADDING)
    };
    let is_signed_edge = |row: &Vec<i128>| matches!(row[..], [(0..), (0..), -1..=1]);
    rows.iter().all(|row| row.len() > 2 && ends_in_run(row))
        && rows.iter().any(|row| row.contains(&PADDING))
        && !rows.iter().all(is_signed_edge)
}

/// Whether the rows are labelled as the columns are, or form a square of bits or with no diagonal.
fn is_matrix(layout: &Layout) -> bool {
    let (rows, width) = (&layout.rows, layout.width);
    // A first row of numbers may have passed for data.
    let all = Vec::from_iter(layout.header.iter().chain(rows));
    let names = all[0].fields().skip(usize::from(all[0].len() >= width));
    let has_labels = (width == all.len() || width.min(all.len()) > 16)
        && (width > 3 || (width == 3 && !layout.is_numeric(0)))
        && names.zip(&all[1..]).all(|(name, row)| name == row.field(0));
    let square = &rows[usize::from(rows.len() > width && all[0].field(2) == b"2")..];
    let cell = |row: usize, column| any_number(square[row].field(column));
    let size = square.len();
    let is_bit = |at: usize| matches!(cell(at / size, at % size), Some(0.0 | 1.0));
    // The sample has only the first rows of a large one.
    let is_square = width > 2 && (size == width || (17..width).contains(&size));
    has_labels
        || (is_square
            && ((0..size).all(|at| cell(at, at) == Some(0.0)) || (0..size * size).all(is_bit)))
}
