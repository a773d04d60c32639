//! Lines that each begin with a vertex and go on to its neighbours: NetworkX's adjacency lists, and
//! Cytoscape's SIF, which puts a relation between the two.

use super::numbering::Numbering;
use super::{GraphFile, GraphFormat, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::input::{Input, lines, words};
use crate::table::{Record, Records, Sample, Separator, first_lines};

/// The relations that Cytoscape's manual suggests.
const RELATIONS: [&[u8]; 8] = [b"pp", b"pd", b"pr", b"rc", b"cr", b"gl", b"pm", b"mp"];

/// Whether a file begins with the command and the time, as NetworkX heads an adjacency list.
pub(super) fn is_from_networkx(start: &[u8]) -> bool {
    let is_time = |line: &[u8]| line.starts_with(b"# GMT ") && words(line).count() == 7;
    start.starts_with(b"#") && lines(start).nth(1).is_some_and(is_time)
}

/// Whether each of the first rows is a lone vertex or has one of SIF's usual relations.
pub(super) fn is_likely_sif(start: &[u8]) -> bool {
    let sample = Sample::split(start, sif_separator(start));
    let is_link = |row: &Record| row.filled() > 2 && RELATIONS.contains(&row.field(1));
    sample.rows.iter().any(is_link)
        && (sample.rows.iter()).all(|it| it.filled() == 1 || is_link(it))
}

/// Names may hold spaces if the file has tabs.
fn sif_separator(start: &[u8]) -> Separator {
    match start.contains(&b'\t') {
        true => Separator::Tab,
        false => Separator::Whitespace,
    }
}

/// A mark separates only if no space does, or if it is a tab.
fn list_separator(start: &[u8]) -> Separator {
    let has = |mark| {
        Sample::split(start, mark)
            .rows
            .iter()
            .any(|row| row.filled() > 1)
    };
    let marks = [
        Separator::Tab,
        Separator::Whitespace,
        Separator::Semicolon,
        Separator::Comma,
        Separator::Bar,
    ];
    marks
        .into_iter()
        .find(|&mark| has(mark))
        .unwrap_or(Separator::Whitespace)
}

pub(super) fn read(
    mut input: Input,
    format: GraphFormat,
    options: &GraphOptions,
) -> Result<GraphFile> {
    let start = first_lines(&mut input)?;
    let is_sif = format == GraphFormat::Sif;
    let is_from_networkx = !is_sif && is_from_networkx(start);
    let separator = options.separator.unwrap_or_else(|| match is_sif {
        true => sif_separator(start),
        false => list_separator(start),
    });
    let mut records = Records::new(input, separator);
    let (mut row, mut numbering) = (Record::default(), Numbering::new());
    // Each line begins with a self-loop, which brings in a vertex that has no edge. These are how
    // many edges follow it.
    let mut degrees = Vec::new();
    while records.read(&mut row)? {
        if row.is_comment() || row.filled() == 0 {
            continue;
        }
        check(&row, is_sif)?;
        let vertex = row.field(0);
        let neighbours = row.fields().skip(1 + usize::from(is_sif));
        let neighbours = neighbours.filter(|id| !id.is_empty());
        push([vertex, vertex], row.line, &mut numbering, options)?;
        let mut degree = 0;
        for neighbour in neighbours {
            push([vertex, neighbour], row.line, &mut numbering, options)?;
            degree += 1;
        }
        degrees.push(degree);
    }
    if degrees.is_empty() {
        return Err(Error::new(
            "the file has no vertices: each line is blank or a comment",
        ));
    }

    let (vertices, mut edges) = numbering.finish()?;
    let (mut has_line, mut leads_up) = (vec![false; vertices.len()], false);
    let (mut degrees, mut left) = (degrees.into_iter(), 0usize);
    edges.retain(|&[start, end]| {
        let is_edge = left > 0;
        if is_edge {
            leads_up |= start != end && has_line[end as usize];
            left -= 1;
        } else {
            has_line[start as usize] = true;
            left = degrees.next().unwrap_or(0);
        }
        is_edge
    });
    let mut notes = Vec::new();
    if is_from_networkx && let Some(vertex) = has_line.iter().position(|has| !has) {
        notes.push(format!(
            "{} has no line of its own; is the file cut short, or do names hold spaces?",
            quoted(vertices.name(vertex as u32))
        ));
    }
    if is_from_networkx && !leads_up && !options.undirected && !edges.is_empty() {
        notes.push(
            "no edge leads to an earlier line, which is how NetworkX writes an undirected graph, \
             but the list is read as directed unless you pass --undirected"
                .to_owned(),
        );
    }
    Ok(GraphFile {
        vertices,
        edges,
        directed: !options.undirected,
        notes,
    })
}

fn check(row: &Record, is_sif: bool) -> Result<()> {
    let cause = if row.field(0).is_empty() {
        "expected a vertex, but the first field is empty"
    } else if row.fields().any(|id| id.contains(&0)) {
        "the file is damaged: an id holds a NUL byte"
    } else if is_sif && row.filled() == 2 {
        "expected a vertex, a relation and another vertex, but found two fields"
    } else if !is_sif && row.field(1).starts_with(b"{") {
        "this seems to be NetworkX's multiline adjacency list, which is not read; \
         save the graph with write_adjlist or write_edgelist"
    } else {
        return Ok(());
    };
    Err(Error::at(row.line, cause))
}

fn push(
    ids: [&[u8]; 2],
    line: u64,
    numbering: &mut Numbering,
    options: &GraphOptions,
) -> Result<()> {
    if numbering.push_if_numbers(ids, line, options.numeric_ids)? {
        return Ok(());
    }
    numbering.push_names(ids)
}
