//! Edge lists: tables with an edge in each row, whose ids are numbers or names.

mod ends;
mod plain;

use super::adjacency::{self, Grounds};
use super::edges::{Edges, Gathered};
use super::id::whole_number;
use super::numbering::Numbering;
use super::shape::{self, Shape, WHOSE_NEIGHBOURS};
use super::{GraphFile, GraphFormat, GraphOptions};
use crate::error::{Error, Result};
use crate::table::{
    COMMENT_OR_ROW, Layout, Record, Separator, Table, counts_rows, has_fractions, is_number,
};
pub(super) use ends::are_named;
use plain::Plain;

pub(super) fn read(table: Table, options: &GraphOptions) -> Result<GraphFile> {
    let layout = &table.layout;
    let ends = match &options.columns {
        Some(list) => Some(ends::listed(layout, list)?),
        None => ends::named(layout)?,
    };
    if ends.is_none() && options.format.is_none() {
        match shape::of(layout)? {
            Shape::Edges => {}
            Shape::Index(edges) => return read_index(table, &edges, options),
            Shape::Padded => {
                return adjacency::read(table, GraphFormat::Adjacency, Grounds::Padding, options);
            }
        }
    }
    if options.columns.is_none() {
        check_header(layout)?;
    }
    let ends = ends.map_or_else(|| ends::first(layout, table.separator), Ok)?;
    if !options.text_ids {
        check_lists(layout, ends)?;
    }
    read_rows(table, ends, options)
}

/// Fails if a cell beside a number holds a list of numbers, such as `2,3` or `[2, 3]`.
fn check_lists(layout: &Layout, [start, end]: [usize; 2]) -> Result<()> {
    let is_list = |row: &&Record| {
        let parts = row.field(end).split(|byte| b"[], ;".contains(byte));
        let is_one = !row.field(end).iter().any(|byte| b"[, ;".contains(byte));
        !is_one
            && whole_number(row.field(start)).is_some()
            && parts
                .filter(|it| !it.is_empty())
                .all(|it| whole_number(it).is_some())
    };
    let cause = "this end could be a list of neighbours; give each a field and pass --format \
                 adjlist, or pass --text-ids if it is one id";
    layout
        .rows
        .iter()
        .find(is_list)
        .map_or(Ok(()), |row| Err(Error::at(row.line, cause)))
}

/// A header may leave weights without a name, but not what could be an id.
fn check_header(layout: &Layout) -> Result<()> {
    let (named, width) = (layout.names.len(), layout.width);
    let is_weight = |column| {
        layout.is_numeric(column)
            && (has_fractions(&layout.rows, column) || !counts_rows(&layout.rows, 0))
    };
    match &layout.header {
        Some(header) if !(named..width).all(is_weight) => Err(Error::at(
            header.line,
            format!(
                "the header names {named} columns, but the rows have {width}; put names that hold \
                 a separator in quotes, or number the two ends of each edge with --columns"
            ),
        )),
        _ => Ok(()),
    }
}

/// The column that says whether each edge is directed, as Gephi's `Type` and `a -- b` do.
#[derive(Clone, Copy)]
struct Kinds {
    column: usize,
    /// What the column has for an undirected edge.
    words: [&'static str; 3],
    /// Whether the first edge is one.
    is_undirected: bool,
}

impl Kinds {
    fn of(layout: &Layout, ends: [usize; 2]) -> Option<Self> {
        let known = ["directed", "undirected", "mutual", "--", "->"];
        let is_kind = |it: &[u8]| {
            known
                .iter()
                .any(|word| it.eq_ignore_ascii_case(word.as_bytes()))
        };
        let mut columns = (0..layout.width).filter(|it| !ends.contains(it));
        let (column, words) = columns.find_map(|column| {
            match layout
                .names
                .get(column)
                .map(|it| it.to_lowercase())
                .as_deref()
            {
                Some("directed") => Some((column, ["false", "0", "no"])),
                name if name == Some("type") || layout.column(column).all(is_kind) => {
                    Some((column, ["undirected", "mutual", "--"]))
                }
                _ => None,
            }
        })?;
        let kinds = Self {
            column,
            words,
            is_undirected: false,
        };
        let is_undirected = kinds.is_unusual(layout.rows[0].field(column));
        Some(Self {
            is_undirected,
            ..kinds
        })
    }

    #[inline]
    fn is_unusual(&self, field: &[u8]) -> bool {
        let is_field = |word: &&str| field.trim_ascii().eq_ignore_ascii_case(word.as_bytes());
        self.words.iter().any(is_field) != self.is_undirected
    }
}

fn read_rows(mut table: Table, ends: [usize; 2], options: &GraphOptions) -> Result<GraphFile> {
    let layout = &table.layout;
    let mut edges = Edges::new(&table, &ends, options);
    // Words above a column of weights leave no doubt about a header that names the ends.
    let is_sure = are_named(&layout.names) && layout.numeric.iter().any(|it| !ends.contains(it));
    if let Some(header) = layout
        .header
        .as_ref()
        .filter(|it| !it.is_comment && !is_sure && options.table.header.is_none())
    {
        let cause = "this could be the header or an edge; pass --header or --no-header";
        for name in ends.iter().filter_map(|&column| layout.names.get(column)) {
            edges.suspect(name.as_bytes(), header.line, cause);
        }
    }
    let kinds = Kinds::of(layout, ends).filter(|_| options.directed.is_none());
    let plain = Plain::new(&table, ends, kinds);
    let (mut unusual, mut first_gap) = (Vec::new(), None);
    while table.advance()? {
        let row = &table.row;
        if row.is_comment {
            pass_comment(&table, ends, &mut edges, options)?;
            continue;
        }
        if !row.fits(table.layout.width) || row.len() <= ends[0].max(ends[1]) {
            check_width(&table, ends, options)?;
        }
        let ids = [edges.id(row, ends[0])?, edges.id(row, ends[1])?];
        if ids.contains(&None) {
            first_gap.get_or_insert(row.line);
        } else if kinds.is_some_and(|kinds| kinds.is_unusual(row.field(kinds.column))) {
            unusual.push(edges.count());
        }
        edges.push(ids, row.line)?;
        if let Some(input) = table.input().filter(|_| !edges.numbering.is_named()) {
            edges.stored += plain.read(input, &mut edges.numbering)?;
        }
    }
    let Gathered {
        vertices, edges, ..
    } = edges.finish()?;
    let mut graph = GraphFile {
        vertices,
        edges,
        directed: options.directed != Some(false),
        notes: table.notes(),
    };
    if table.layout.header.is_none() && options.table.header.is_none() {
        check_first_row(&table.layout, &graph)?;
    }
    match kinds {
        Some(kinds) if unusual.is_empty() => graph.directed = !kinds.is_undirected,
        Some(kinds) => {
            let leads_back = |at: &usize| unusual.binary_search(at).is_ok() != kinds.is_undirected;
            for at in (0..graph.edges.len()).filter(leads_back) {
                let [start, end] = graph.edges[at];
                graph.edges.push([end, start]);
            }
        }
        None => {}
    }
    graph.notes.extend(
        first_gap.map(|line| format!("a row that lacks an end, as on line {line}, gives no edge")),
    );
    Ok(graph)
}

/// A comment that is really a row is missed only if a search can reach its start.
fn pass_comment(
    table: &Table,
    ends: [usize; 2],
    edges: &mut Edges,
    options: &GraphOptions,
) -> Result<()> {
    let row = &table.row;
    if ends.contains(&0) {
        edges.pass_comment(table);
    }
    let is_bare_mark = table.separator == Separator::Whitespace
        && row.field(0).iter().all(u8::is_ascii_punctuation);
    let could_be_reached = ends[0] != 0 || options.directed == Some(false);
    if could_be_reached
        && !table.layout.is_numeric(0)
        && table.could_be_row()
        && !(is_bare_mark && table.layout.numeric.is_empty())
    {
        let mut others = ends.iter().filter(|&&column| column > 0);
        others.try_for_each(|&column| match whole_number(row.field(column)) {
            Some(_) => Err(Error::at(row.line, COMMENT_OR_ROW)),
            None => {
                edges.suspect(row.field(column), row.line, COMMENT_OR_ROW);
                Ok(())
            }
        })?;
    }
    Ok(())
}

/// A row may lack columns that the header names, and may add or lack a weight. Any other change
/// in width may come from a separator within a name, or from a list of neighbours.
fn check_width(table: &Table, ends: [usize; 2], options: &GraphOptions) -> Result<()> {
    let (row, layout) = (&table.row, &table.layout);
    let by_spaces = table.separator == Separator::Whitespace;
    let has_names = ends.iter().any(|&column| !is_number(row.field(column)));
    let is_weighted = |rows: &[Record]| {
        let has_numbers = rows
            .iter()
            .all(|row| row.filled() < 3 || is_number(row.field(2)));
        has_numbers && (has_names || has_fractions(rows, 2))
    };
    let is_sound = match (row.filled(), layout.width) {
        _ if row.len() <= ends[0].max(ends[1]) => false,
        _ if options.columns.is_some() => true,
        (_, width) if by_spaces && matches!(row.field(width), [b'#' | b'%', ..]) => true,
        (found, width) if found < width && layout.names.len() == width && !by_spaces => true,
        (2, 3) => ends == [0, 1] && is_weighted(&layout.rows),
        (3, 2) => is_weighted(std::slice::from_ref(row)),
        _ => false,
    };
    if is_sound {
        return Ok(());
    }
    let lists = match row
        .fields()
        .take(row.filled())
        .all(|id| whole_number(id).is_some())
    {
        true => format!(
            "{WHOSE_NEIGHBOURS}, or --format metis if a line of counts heads them; otherwise "
        ),
        false => String::new(),
    };
    Err(table.ragged(&format!(
        "{lists}name the two ends of each edge with --columns, "
    )))
}

/// Fails if the first edge could be the numbers of vertices and of edges, or a matrix's sizes.
fn check_first_row(layout: &Layout, graph: &GraphFile) -> Result<()> {
    let row = &layout.rows[0];
    let numbers = row.fields().take(row.filled()).map(whole_number);
    let (count, listed) = match numbers.collect::<Option<Vec<_>>>().as_deref() {
        Some(&[count, listed]) => (count, listed),
        Some(&[rows, columns, listed]) if rows != columns && has_fractions(&layout.rows, 2) => {
            (rows.max(columns), listed)
        }
        _ => return Ok(()),
    };
    let value = |end: u32| graph.vertices.value(end as usize);
    let others = match &graph.edges[..] {
        // `0 0` ends some such lists.
        [_, others @ .., last]
            if others.len() as i128 == listed && last.map(value) == [Some(0); 2] =>
        {
            others
        }
        all => all.get(1..).unwrap_or_default(),
    };
    let is_within = |&end: &u32| value(end).is_some_and(|it| it <= count);
    if listed > 1 && listed == others.len() as i128 && others.iter().flatten().all(is_within) {
        let cause = format!(
            "this could be an edge or the numbers of vertices and edges; pass --skip-rows {} if it is not an edge, and --no-header if it is",
            row.line
        );
        return Err(Error::at(row.line, cause));
    }
    Ok(())
}

fn read_index(mut table: Table, edges: &[[i128; 2]], options: &GraphOptions) -> Result<GraphFile> {
    // A sample of very long rows stops short of the end.
    let last = table.layout.rows.last().map_or(0, |row| row.line);
    while table.advance()? {
        if table.row.line > last && !table.row.is_comment {
            let cause =
                "expected no more than a row of starts and a row of ends; name the --format";
            return Err(Error::at(table.row.line, cause));
        }
    }
    let mut numbering = Numbering::new();
    edges.iter().try_for_each(|&edge| numbering.push(edge))?;
    let (vertices, edges) = numbering.finish()?;
    Ok(GraphFile {
        vertices,
        edges,
        directed: options.directed != Some(false),
        notes: table.notes(),
    })
}
