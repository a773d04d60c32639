//! Notes on what was assumed about an edge list, where the whole of it leaves room for doubt.

use super::header::Verdict;
use super::layout::Layout;
use crate::error::{Error, Result, quoted};
use crate::graph::GraphFile;
use crate::input::{lines, parse_count, words};

/// What the comments at the top say of the graph, as SNAP and KONECT write them.
#[derive(Default)]
pub(super) struct Claims {
    /// The line that calls the graph undirected.
    undirected: Option<u64>,
    /// The line that calls it bipartite.
    bipartite: Option<u64>,
    /// The line that counts its edges, and that count.
    edges: Option<(u64, u64)>,
}

impl Claims {
    pub fn of(text: &[u8]) -> Self {
        let mut claims = Self::default();
        let lines = (1..).zip(lines(text));
        for (number, line) in lines.take_while(|(_, line)| matches!(line, [b'#' | b'%', ..])) {
            match words(&line[1..]).take(4).collect::<Vec<_>>()[..] {
                [b"Undirected", b"graph" | b"graph:", ..] | [b"sym", _] => {
                    claims.undirected = Some(number);
                }
                [b"bip", _] => claims.bipartite = Some(number),
                [b"Nodes:", _, b"Edges:", count] => {
                    claims.edges = parse_count(count).map(|count| (number, count));
                }
                _ => {}
            }
        }
        claims
    }

    /// KONECT numbers each side of a bipartite graph from 1, so one id may be two vertices.
    pub fn check_sides(&self, graph: &GraphFile) -> Result<()> {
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

    pub fn notes(&self, graph: &GraphFile) -> impl Iterator<Item = String> + use<> {
        let undirected = self.undirected.map(|line| (line, "the graph undirected"));
        let claim = undirected.or(self.bipartite.map(|line| (line, "the graph bipartite")));
        let direction = (claim.filter(|_| graph.directed)).map(|(line, it)| direction(line, it));
        let found = graph.edges.len() as u64;
        // More is no sign of damage: some files list each edge both ways and count it once.
        let count = self.edges.filter(|&(_, count)| found < count);
        let count = count.map(|(line, count)| {
            format!(
                "line {line} speaks of {count} edges, but there are {found}; is the file cut short?"
            )
        });
        direction.into_iter().chain(count)
    }
}

/// The note for a line whose `claim` is that edges lead both ways.
pub(super) fn direction(line: u64, claim: &str) -> String {
    format!(
        "line {line} calls {claim}, but an edge list is read as directed unless you pass \
         --undirected"
    )
}

/// A note, if the first row could be an edge and was read as a header, or the reverse.
pub(super) fn first_row(layout: &Layout, graph: &GraphFile, is_stated: bool) -> Option<String> {
    if let Some(header) = &layout.header {
        let names = layout.ids(header);
        let is_vertex = |name: &&[u8]| graph.vertices.find(name).is_some();
        let is_doubtful = match layout.verdict {
            _ if layout.is_indexed => false,
            Verdict::UsualNames => true,
            _ => !is_stated && names.iter().any(is_vertex),
        };
        let [start, end] = names.map(quoted);
        return is_doubtful.then(|| {
            format!(
                "line {} is read as a header; if it is an edge from {start} to {end}, \
                 pass --no-header",
                header.line
            )
        });
    }
    let (first, others) = graph.edges.split_first().filter(|_| !is_stated)?;
    let mut ends = others.iter().flatten();
    let what = if layout.verdict == Verdict::NoSign {
        // A header's names would appear nowhere else.
        (!ends.any(|end| first.contains(end))).then_some("a header")?
    } else {
        let value = |vertex: u32| graph.vertices.value(vertex as usize);
        let is_counts = others.len() > 2
            && value(first[1]) == Some(others.len() as i128)
            && ends.all(|&end| end <= first[0]);
        is_counts.then_some("the numbers of vertices and edges")?
    };
    let [start, end] = first.map(|vertex| quoted(graph.vertices.name(vertex)));
    Some(format!(
        "line {} is read as an edge from {start} to {end}; if it is {what}, pass --header",
        layout.first_line
    ))
}

/// A note, if two vertices' names spell one number.
pub(super) fn spellings(graph: &GraphFile) -> Option<String> {
    let vertices = graph.vertices.two_spellings()?;
    let [one, other] = vertices.map(|vertex| quoted(graph.vertices.name(vertex)));
    Some(format!(
        "{one} and {other} are read as two vertices; if they are one, pass --numeric-ids"
    ))
}
