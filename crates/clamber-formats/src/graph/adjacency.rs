//! Rows that each list the neighbours of one vertex: NetworkX's adjacency lists, Cytoscape's SIF,
//! and arrays that are padded with -1.

use super::edges::{Edges, Gathered};
use super::shape::{WHOSE_NEIGHBOURS, is_padded, is_padding};
use super::{GraphFile, GraphFormat, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::table::{Record, Table};

/// Why a file is taken for adjacency lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Grounds {
    /// Its name or the user says so.
    Stated,
    /// It has NetworkX's comments.
    NetworkX,
    /// Its first rows are padded, and begin with different ids.
    Padding,
}

pub(super) fn read(
    mut table: Table,
    format: GraphFormat,
    grounds: Grounds,
    options: &GraphOptions,
) -> Result<GraphFile> {
    let has_heads = format != GraphFormat::Neighbours || table.layout.is_index(0);
    let first_neighbour = usize::from(has_heads) + usize::from(format == GraphFormat::Sif);
    // -1 is a vertex only where it has a row of its own.
    let is_vertex =
        options.text_ids || grounds == Grounds::NetworkX || table.layout.column(0).any(is_padding);
    let has_padding = !has_heads || !is_vertex;
    let is_array = !has_heads || (!is_vertex && is_padded(&table.layout));
    let first_line = table.layout.rows[0].line;
    let options = &GraphOptions {
        numeric_ids: options.numeric_ids || is_array,
        ..options.clone()
    };
    let mut edges = Edges::new(&table, &[0], options);
    let mut number = 0u64;
    while table.advance()? {
        let row = &table.row;
        if row.is_comment {
            edges.pass_comment(&table);
            continue;
        }
        check(row, format)?;
        let counted = (!has_heads).then(|| number.to_string());
        let vertex = counted
            .as_ref()
            .map_or_else(|| edges.id(row, 0), |it| Ok(Some(it.as_bytes())))?;
        edges.push([vertex, None], row.line)?;
        for column in first_neighbour..row.filled() {
            if !(has_padding && is_padding(row.field(column)))
                && let Some(neighbour) = edges.id(row, column)?
            {
                edges.push([vertex, Some(neighbour)], row.line)?;
            }
        }
        number += 1;
    }
    let gathered = edges.finish()?;
    if (grounds != Grounds::Stated || !has_heads)
        && let Some(cause) = doubt(&gathered, grounds, options)
    {
        return Err(Error::at(first_line, cause));
    }
    Ok(GraphFile {
        vertices: gathered.vertices,
        edges: gathered.edges,
        directed: options.directed != Some(false),
        notes: table.notes(),
    })
}

fn check(row: &Record, format: GraphFormat) -> Result<()> {
    let cause = match format {
        GraphFormat::Neighbours => return Ok(()),
        _ if row.field(0).is_empty() => "expected a vertex, but the first field is empty",
        GraphFormat::Sif if row.filled() == 2 => {
            "expected a vertex, a relation and another vertex, but found two fields"
        }
        GraphFormat::Adjacency if row.field(1).starts_with(b"{") => {
            "this is NetworkX's multiline adjacency list, which is not read; \
             save the graph with write_adjlist or write_edgelist"
        }
        _ => return Ok(()),
    };
    Err(Error::at(row.line, cause))
}

/// What the whole of a file leaves open, in which each vertex should have one row.
fn doubt(graph: &Gathered, grounds: Grounds, options: &GraphOptions) -> Option<String> {
    let Gathered {
        vertices,
        edges,
        added,
    } = graph;
    let mut rows = vec![None; vertices.len()];
    for (row, &vertex) in added.iter().enumerate() {
        rows[vertex as usize] = Some(row);
    }
    if let Some(vertex) = rows.iter().position(Option::is_none) {
        let name = quoted(vertices.name(vertex as u32));
        let remedy = match grounds {
            Grounds::Stated => "rows are counted from 0, and one without neighbours must hold -1",
            _ => "if the file is not truncated, pass --format adjlist, or for edges --columns",
        };
        return Some(format!(
            "{name} is a neighbour but has no row of its own; {remedy}"
        ));
    }
    let largest = vertices.value(vertices.len().checked_sub(1)?);
    let could_be_rows = largest <= Some(added.len() as i128) && !added.is_sorted();
    let leads_up = edges
        .iter()
        .any(|&[start, end]| rows[end as usize] < rows[start as usize]);
    match grounds {
        Grounds::Padding if could_be_rows || added.len() > vertices.len() => Some(format!(
            "the rows are padded with -1, as neighbours are; {WHOSE_NEIGHBOURS}"
        )),
        Grounds::NetworkX if !leads_up && !edges.is_empty() && options.directed.is_none() => Some(
            "no edge leads to an earlier line, which is how NetworkX writes an undirected graph; \
             pass --undirected or --directed"
                .to_owned(),
        ),
        _ => None,
    }
}
