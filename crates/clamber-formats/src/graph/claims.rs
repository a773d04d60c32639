//! What the text above a list of edges says of its graph, as SNAP, KONECT and NetworkX write it.

use super::{GraphFile, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::input::{lines, parse_count, words};
use crate::table::strip_comment_mark;

/// Each claim has its line.
#[derive(Default)]
pub(super) struct Claims {
    directed: Option<bool>,
    /// The word "undirected", within a sentence that may say anything.
    mention: Option<u64>,
    bipartite: Option<u64>,
    edges: Option<(u64, u64)>,
}

impl Claims {
    /// The edges of `text` begin on line `end`. Of the `skipped` lines only a direction counts.
    pub fn of(text: &[u8], skipped: u64, end: u64) -> Self {
        let mut claims = Self::default();
        for (number, line) in (1..end).zip(lines(text)) {
            let line = strip_comment_mark(line.trim_ascii())
                .unwrap_or(line)
                .to_ascii_lowercase();
            let parts = line.split(|byte| !byte.is_ascii_alphanumeric());
            let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
            let says = |word: &[u8]| parts.contains(&word);
            let is_qualified = [&b"directed"[..], b"no", b"not", b"false"]
                .into_iter()
                .any(says);
            match parts[..] {
                [kind @ (b"directed" | b"undirected"), b"false" | b"no"] => {
                    claims.directed = Some(kind == b"undirected")
                }
                [b"undirected"]
                | [b"undirected", b"graph" | b"true" | b"yes", ..]
                | [b"sym", _]
                    if !is_qualified =>
                {
                    claims.directed = Some(false)
                }
                [b"directed"] | [b"directed", b"graph" | b"true" | b"yes", ..] | [b"asym", _] => {
                    claims.directed = Some(true)
                }
                _ if number <= skipped => {}
                [b"bip", _] => (claims.directed, claims.bipartite) = (Some(false), Some(number)),
                [b"nodes", _, b"edges", count] => {
                    claims.edges = parse_count(count).map(|it| (number, it))
                }
                // KONECT's second line has the numbers of edges, starts and ends.
                [count, _, _]
                    if number == 2 && text.starts_with(b"% ") && claims.directed.is_some() =>
                {
                    claims.edges = parse_count(count).map(|it| (number, it));
                }
                _ if says(b"undirected") => claims.mention = Some(number),
                _ => {}
            }
        }
        claims
    }

    /// The direction that the user or the file states, if either does.
    pub fn direction(&self, options: &GraphOptions) -> Result<Option<bool>> {
        match (options.directed.or(self.directed), self.mention) {
            (None, Some(line)) => Err(Error::at(
                line,
                "this speaks of an undirected graph; pass --undirected if it is one, and --directed if not",
            )),
            (stated, _) => Ok(stated),
        }
    }

    pub fn check(&self, graph: &GraphFile) -> Result<()> {
        // More is no sign of damage: some files list each edge both ways and count it once.
        let found = graph.edges.len() as u64;
        if let Some((line, count)) = self.edges.filter(|&(_, count)| found < count) {
            let cause = format!(
                "this promises {count} edges, but there are {found}; if the file is not truncated, pass --skip-rows {line}"
            );
            return Err(Error::at(line, cause));
        }
        // KONECT numbers each side of a bipartite graph from 1, so one id may be two vertices.
        let Some(line) = self.bipartite else {
            return Ok(());
        };
        let mut is_left = vec![false; graph.vertices.len()];
        for &[left, _] in &graph.edges {
            is_left[left as usize] = true;
        }
        let Some(&[_, shared]) = graph.edges.iter().find(|edge| is_left[edge[1] as usize]) else {
            return Ok(());
        };
        let cause = format!(
            "the graph is bipartite, and {} names a vertex on each side; give the sides different \
             names, as awk '!/^%/ {{ print \"L\" $1, \"R\" $2 }}' does, and pass --undirected",
            quoted(graph.vertices.name(shared))
        );
        Err(Error::at(line, cause))
    }
}

/// Whether a file begins with the command and the time, as NetworkX heads an adjacency list.
pub(super) fn is_from_networkx(start: &[u8]) -> bool {
    let is_time = |line: &[u8]| line.starts_with(b"# GMT ") && words(line).count() == 7;
    start.starts_with(b"#") && lines(start).nth(1).is_some_and(is_time)
}
