//! Tables of numbers that are no edge lists: an edge index, padded neighbours and a matrix.

use std::collections::{BTreeSet, HashSet};

use super::edges::PADDING;
use super::id::whole_number;
use crate::error::{Error, Result};
use crate::table::{Layout, Record, any_number, is_missing_word, is_number};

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
    } else if is_padded(layout) {
        let heads = HashSet::<_>::from_iter(layout.column(0).map(whole_number));
        if heads.len() == rows.len() && !heads.contains(&Some(PADDING)) {
            return Ok(Shape::Padded);
        }
        format!("the rows are padded with -1, as neighbours are; {WHOSE_NEIGHBOURS}")
    } else if !is_wide && !has_only_ids(layout) {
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

/// Whether a cell is -1, be it signed or not.
pub(super) fn is_padding(cell: &[u8]) -> bool {
    whole_number(cell).is_some_and(|it| it == PADDING || it == u32::MAX.into())
}

/// Whether rows of whole numbers end in padding or, past the third column, in missing values.
/// A third column of signs, or with weights that exceed every id, is no list of neighbours.
pub(super) fn is_padded(layout: &Layout) -> bool {
    let (rows, width) = (&layout.rows, layout.width);
    let is_gap =
        |it: &&[u8]| is_padding(it) || (width > 3 && (it.is_empty() || is_missing_word(it)));
    let is_id = |it: &&[u8]| !is_padding(it) && whole_number(it).is_some_and(|id| id >= 0);
    let ends_in_run = |row: &Record| {
        row.fields()
            .take(width)
            .skip_while(is_id)
            .all(|it| is_gap(&it))
    };
    let largest = |column| layout.column(column).filter_map(whole_number).max();
    let has_weights = width == 3
        && !layout.column(1).any(is_padding)
        && (largest(2) <= Some(1) || largest(2) > largest(0).max(largest(1)));
    width > 2
        && !has_weights
        && rows.iter().all(ends_in_run)
        && layout.column(width - 1).any(|it| is_gap(&it))
}

/// Whether all of four columns range over the same many values, as weights and times do not.
fn has_only_ids(layout: &Layout) -> bool {
    let values = |column| {
        layout
            .column(column)
            .map(whole_number)
            .collect::<Option<BTreeSet<_>>>()
    };
    let range = |column| values(column).filter(|it| it.len() >= 16)?.pop_last();
    let is_alike = |column| {
        range(column)
            .zip(range(1))
            .is_some_and(|(it, end)| it.abs_diff(end) <= end.unsigned_abs() / 4)
    };
    layout.width == WIDEST_EDGE_LIST && is_alike(2) && is_alike(3)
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
