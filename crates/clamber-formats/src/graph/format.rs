//! Telling which format a graph's file has.

use std::fmt;
use std::path::Path;

use super::{dimacs, matrix_market};
use crate::input::{extension, lines, words};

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
    /// The neighbours of vertex i in row i, padded with -1.
    Neighbours,
    /// An adjacency matrix as a table.
    Matrix,
}

impl GraphFormat {
    /// The format that a file's first lines announce, if they announce one.
    pub(super) fn of_content(start: &[u8]) -> Option<Self> {
        let mut lines = lines(start)
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        let mut comments = lines.clone().take_while(|line| line.starts_with(b"%"));
        if comments.any(matrix_market::is_banner) {
            return Some(Self::MatrixMarket);
        }
        let statement = lines.find(|line| !dimacs::is_comment(line));
        statement
            .is_some_and(dimacs::is_problem_line)
            .then_some(Self::Dimacs)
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
            Self::Neighbours => "rows of neighbours",
            Self::Matrix => "an adjacency matrix",
        })
    }
}

/// Whether each of the first lines is a lone vertex or has a relation that Cytoscape's manual suggests.
pub(super) fn is_sif(start: &[u8]) -> bool {
    const RELATIONS: [&[u8]; 8] = [b"pp", b"pd", b"pr", b"rc", b"cr", b"gl", b"pm", b"mp"];
    let is_link = |line: &[u8]| words(line).skip(1).any(|word| RELATIONS.contains(&word));
    let mut rows = lines(start)
        .take(200)
        .filter(|line| words(line).count() > 1)
        .peekable();
    rows.peek().is_some() && rows.all(|line| words(line).count() > 2 && is_link(line))
}
