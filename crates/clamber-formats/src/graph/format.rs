//! Telling which format a graph's file has.

use std::fmt;
use std::path::Path;

use super::{dimacs, matrix_market};
use crate::error::{Error, Result};
use crate::input::{BLOCK, Input, extension, lines, words};

/// The formats that graphs are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphFormat {
    /// A table with one edge in each row.
    Edges,
    /// An adjacency matrix in the Matrix Market exchange format.
    MatrixMarket,
    /// The adjacency lists of METIS and Chaco.
    Metis,
    /// The format of the DIMACS challenges.
    Dimacs,
    /// A vertex and its neighbours on each line, as NetworkX writes them.
    Adjacency,
    /// Cytoscape's simple interaction format.
    Sif,
}

impl GraphFormat {
    /// The format that a file's first lines announce, if they announce one.
    pub(super) fn of_content(start: &[u8]) -> Result<Option<Self>> {
        let mut lines = lines(start)
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        let first = lines.clone().next().unwrap_or_default();
        if let Some(name) = unread_format(first, lines.clone().nth(1).unwrap_or_default()) {
            return Err(Error::new(format!(
                "this seems to be {name}, which is not read; export the graph as an edge list, \
                 or pass --format edges if it is one"
            )));
        }
        let mut comments = lines.clone().take_while(|line| line.starts_with(b"%"));
        Ok(if comments.any(matrix_market::is_banner) {
            Some(Self::MatrixMarket)
        } else {
            let statement = lines.find(|line| !dimacs::is_comment(line));
            statement
                .is_some_and(dimacs::is_problem_line)
                .then_some(Self::Dimacs)
        })
    }

    /// The format that a file's extension stands for.
    pub(super) fn of_name(path: &Path) -> Option<Self> {
        match extension(path)?.as_str() {
            "mtx" | "mm" => Some(Self::MatrixMarket),
            "graph" | "metis" | "chaco" => Some(Self::Metis),
            "gr" | "col" | "clq" | "dimacs" => Some(Self::Dimacs),
            "adjlist" => Some(Self::Adjacency),
            "sif" => Some(Self::Sif),
            _ => None,
        }
    }

    /// Whether a header declares the vertices. If not, the lines could be an edge list's rows.
    pub(super) fn has_header(self) -> bool {
        matches!(self, Self::MatrixMarket | Self::Metis | Self::Dimacs)
    }
}

impl fmt::Display for GraphFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Edges => "an edge list",
            Self::MatrixMarket => "Matrix Market",
            Self::Metis => "METIS",
            Self::Dimacs => "DIMACS",
            Self::Adjacency => "an adjacency list",
            Self::Sif => "SIF",
        })
    }
}

/// The beginning of a file, which must be text.
pub(super) fn text_start(input: &mut Input) -> Result<&[u8]> {
    match input.peek(BLOCK)? {
        [] => Err(Error::new("the file is empty")),
        start if start.contains(&0) => Err(Error::new(
            "this is not text: graphs are read from edge lists and from Matrix Market, METIS and \
             DIMACS files, plain or gzipped; unpack other archives, and export workbooks as CSV",
        )),
        start => Ok(start),
    }
}

/// The name of a format whose lines would pass for edges between odd names.
fn unread_format(first: &[u8], second: &[u8]) -> Option<&'static str> {
    let word = words(first).next()?.to_ascii_lowercase();
    let opens = |bracket: &[u8]| first.ends_with(bracket) || second == bracket;
    match &word[..] {
        b"<?xml" | b"<graphml" | b"<graphml>" | b"<gexf" => Some("GraphML or GEXF"),
        b"*vertices" | b"*network" => Some("a Pajek network"),
        b"graph" | b"digraph" | b"strict" if first.contains(&b'{') || opens(b"{") => Some("DOT"),
        b"graph" if opens(b"[") => Some("GML"),
        b"creator" if second.starts_with(b"graph") => Some("GML"),
        [b'{' | b'['] | [b'{', b'"', ..] | [b'[', b'[' | b'{', ..] => Some("JSON"),
        _ => None,
    }
}
