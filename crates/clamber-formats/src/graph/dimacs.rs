//! DIMACS: a letter says what each line is, and the `p` line says what kind of graph follows.

use super::bulk;
use super::declared::{Header, Line};
use super::numbering::Numbering;
use super::{GraphFile, GraphOptions};
use crate::error::{Error, Result, quoted};
use crate::input::{Input, words};

/// How a problem writes its edges.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// `a 1 2`, directed.
    Arcs,
    /// `e 1 2`, undirected.
    Edges,
    /// `1 2`, undirected, as in the PACE challenges.
    Bare,
}

const PROBLEMS: [(&str, Style); 13] = [
    ("sp", Style::Arcs),
    ("max", Style::Arcs),
    ("min", Style::Arcs),
    ("asn", Style::Arcs),
    ("edge", Style::Edges),
    ("edges", Style::Edges),
    ("col", Style::Edges),
    ("clq", Style::Edges),
    ("mat", Style::Edges),
    ("tw", Style::Bare),
    ("td", Style::Bare),
    ("ds", Style::Bare),
    ("cep", Style::Bare),
];

fn style_of(problem: &[u8]) -> Option<Style> {
    let is_it = |(name, _): &&(&str, Style)| problem.eq_ignore_ascii_case(name.as_bytes());
    PROBLEMS.iter().find(is_it).map(|&(_, style)| style)
}

/// Whether a line is a comment or blank.
#[inline]
pub(super) fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'c' | b'%' | b'#', ..])
}

/// Whether a line states a problem, as opposed to an edge from a vertex named `p`.
pub(super) fn is_problem_line(line: &[u8]) -> bool {
    let is_count = |word: &[u8]| word.iter().all(u8::is_ascii_digit);
    match words(line).take(5).collect::<Vec<_>>()[..] {
        [b"p", problem, _, ..] if style_of(problem).is_some() => true,
        [b"p", b"cnf" | b"sat", vertices, edges] => is_count(vertices) && is_count(edges),
        _ => false,
    }
}

fn read_problem(input: &mut Input) -> Result<(Header, Style)> {
    while let Some((number, text)) = input.next_line()? {
        if is_comment(text) {
            continue;
        }
        let mut line = Line::new((number, text));
        if line.word() != b"p" {
            break;
        }
        let problem = line.word();
        let style = style_of(problem).ok_or_else(|| {
            line.error(format!(
                "the problem {} is none of the graph problems {}",
                quoted(problem),
                PROBLEMS.map(|(name, _)| name).join(", ")
            ))
        })?;
        let vertices = line.count("the number of vertices")?;
        let edges = line.count("the number of edges")?;
        line.end()?;
        let header = Header::new(&line, vertices, edges, style == Style::Arcs)?;
        return Ok((header, style));
    }
    let cause = "expected a problem line such as \"p sp 4 5\" or \"p edge 4 5\" above the edges";
    Err(Error::at(input.line(), cause))
}

pub(super) fn read(mut input: Input, options: &GraphOptions) -> Result<GraphFile> {
    let (header, style) = read_problem(&mut input)?;
    let (letter, what) = match style {
        Style::Arcs => ("a", "arcs"),
        Style::Edges | Style::Bare => ("e", "edges"),
    };
    let mut numbering = Numbering::new();
    let mut found = 0;
    while let Some((number, text)) = input.next_line()? {
        if is_comment(text) {
            continue;
        }
        let mut line = Line::new((number, text));
        if style != Style::Bare {
            match line.word() {
                word if word == letter.as_bytes() => {}
                // A vertex's weight, supply or role.
                b"n" => {
                    line.vertex(header.vertices)?;
                    continue;
                }
                // Coordinates, and the parameters of a generator.
                b"d" | b"v" | b"x" => continue,
                word => {
                    return Err(line.error(format!(
                        "the problem on line {} has {what}, whose lines begin with {letter:?}, \
                         but this one begins with {}",
                        header.line,
                        quoted(word)
                    )));
                }
            }
        }
        if found == header.edges {
            return Err(header.exceeded(&line, found, what));
        }
        found += 1;
        let edge = [line.vertex(header.vertices)?, line.vertex(header.vertices)?];
        let mut values = 0;
        while !line.is_empty() {
            values += 1;
            line.value("a length, a capacity or a cost")?;
        }
        numbering.push(edge.map(i128::from))?;
        found += bulk::read(&mut input, &mut numbering, header.edges - found, |text| {
            let numbers = match text {
                _ if style == Style::Bare => text,
                [first, b' ' | b'\t', rest @ ..] if [*first] == letter.as_bytes() => rest,
                _ => return None,
            };
            header.plain_line(numbers, values, |_| true)
        })?;
    }
    // Some of the colouring benchmarks count each edge both ways and list it once.
    let counts_both_ways = style == Style::Edges && found > 0 && 2 * found == header.edges;
    if found < header.edges && !counts_both_ways {
        return Err(Error::truncated(header.edges, found, what).on_line(input.line()));
    }
    header.finish(numbering, options)
}
