//! What Matrix Market, METIS and DIMACS share: a header that declares the vertices 1 to n, above
//! lines of numbers.

use super::bulk::{Parsed, after_line_end, skip};
use super::id::{leading_digits, whole_number};
use super::numbering::Numbering;
use super::{GraphFile, GraphOptions, MOST_ARCS, MOST_VERTICES};
use crate::error::{Error, Result, quoted};

/// The words of a line, taken from the left.
pub(super) struct Line<'a> {
    pub number: u64,
    /// Begins with a word, or is empty.
    rest: &'a [u8],
}

impl<'a> Line<'a> {
    #[inline]
    pub fn new((number, text): (u64, &'a [u8])) -> Self {
        Self {
            number,
            rest: text.trim_ascii_start(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether the line begins as comments do in Matrix Market and METIS, or in most other files.
    pub fn is_comment(&self) -> bool {
        matches!(self.rest, [b'%' | b'#', ..])
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::at(self.number, cause)
    }

    /// The next word; empty at the end.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let len = self.rest.iter().position(u8::is_ascii_whitespace);
        let (word, rest) = self.rest.split_at(len.unwrap_or(self.rest.len()));
        self.rest = rest.trim_ascii_start();
        word
    }

    /// The next word as a whole number from 0 up. `what` says what it is, as in "a row".
    #[inline(always)]
    pub fn count(&mut self, what: &str) -> Result<u64> {
        match leading_digits(self.rest) {
            Some((value, len)) if self.rest.get(len).is_none_or(u8::is_ascii_whitespace) => {
                self.rest = self.rest[len..].trim_ascii_start();
                Ok(value)
            }
            _ => Err(self.unexpected(what)),
        }
    }

    /// The next word as one of the vertices 1 to `count`.
    #[inline(always)]
    pub fn vertex(&mut self, count: u32) -> Result<u32> {
        match self.count("a vertex's number")? {
            id if (1..=count.into()).contains(&id) => Ok(id as u32),
            id => Err(self.error(format!(
                "there is no vertex {id}: the header declares {count}, numbered from 1"
            ))),
        }
    }

    /// The next word as any number.
    #[inline]
    pub fn value(&mut self, what: &str) -> Result<f64> {
        let start = self.rest;
        let word = self.word();
        // Fortran writes 1.5D+00.
        let with_e = || String::from_utf8_lossy(word).replace(['D', 'd'], "e");
        fast_float2::parse(word)
            .or_else(|_| fast_float2::parse(with_e()))
            .map_err(|_| {
                self.rest = start;
                self.unexpected(what)
            })
    }

    #[inline]
    pub fn end(&mut self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        Err(self.unexpected("the end of the line"))
    }

    #[cold]
    fn unexpected(&mut self, what: &str) -> Error {
        let cause = match self.word() {
            [] => format!("expected {what}, but the line ends"),
            word => format!("expected {what}, but found {}", quoted(word)),
        };
        self.error(cause)
    }
}

/// The counts in a header. They are only ever compared with, and size nothing.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub line: u64,
    pub vertices: u32,
    pub edges: u64,
    pub directed: bool,
}

impl Header {
    pub fn new(line: &Line, vertices: u64, edges: u64, directed: bool) -> Result<Self> {
        let most_edges = if directed { MOST_ARCS } else { MOST_ARCS / 2 };
        for (count, what, limit) in [
            (vertices, "vertices", MOST_VERTICES),
            (edges, "edges", most_edges),
        ] {
            if count > limit {
                let cause = format!("the header declares {count} {what}, but the limit is {limit}");
                return Err(line.error(cause));
            }
        }
        Ok(Self {
            line: line.number,
            vertices: vertices as u32,
            edges,
            directed,
        })
    }

    /// For the [fast path](super::bulk): a line of two vertices and `values` numbers, all of which
    /// pass `is_ordinary`.
    #[inline(always)]
    pub fn plain_line<'a>(
        &self,
        text: &'a [u8],
        values: usize,
        is_ordinary: impl Fn(f64) -> bool,
    ) -> Parsed<'a> {
        let unpadded = |text| skip(text, |byte| matches!(byte, b' ' | b'\t'));
        let next = |text: &'a [u8]| Some(unpadded(text)).filter(|rest| rest.len() < text.len());
        let vertex = |text: &'a [u8]| {
            let (id, len) = leading_digits(text)?;
            let is_declared = (1..=self.vertices.into()).contains(&id);
            is_declared.then(|| (i128::from(id), &text[len..]))
        };
        let (start, text) = vertex(unpadded(text))?;
        let (end, mut text) = vertex(next(text)?)?;
        for _ in 0..values {
            text = next(text)?;
            let (value, len) = fast_float2::parse_partial(text).ok()?;
            text = is_ordinary(value).then(|| &text[len..])?;
        }
        Some(([start, end], after_line_end(unpadded(text))?))
    }

    /// The error for a line that comes after all that the header declares.
    pub fn exceeded(&self, line: &Line, promised: u64, what: &str) -> Error {
        line.error(format!(
            "the header on line {} promises {promised} {what}, but there are more",
            self.line
        ))
    }

    /// Numbers the vertices that have an edge or are to be kept.
    pub fn finish(&self, mut numbering: Numbering, options: &GraphOptions) -> Result<GraphFile> {
        if options.directed == Some(true) && !self.directed {
            let cause = "the header declares an undirected graph, so --directed has no meaning";
            return Err(Error::at(self.line, cause));
        }
        let ids = options.keep.iter().filter_map(|name| whole_number(name));
        let mut kept = 0;
        // Each is brought in by a self-loop, which is then dropped.
        for id in ids.filter(|id| (1..=self.vertices.into()).contains(id)) {
            numbering.push([id, id])?;
            kept += 1;
        }
        let (vertices, mut edges) = numbering.finish()?;
        edges.truncate(edges.len() - kept);
        Ok(GraphFile {
            vertices: vertices.declaring(self.vertices),
            edges,
            directed: self.directed && options.directed != Some(false),
            notes: Vec::new(),
        })
    }
}
