//! Long chains of `else if`, which clang is shown in pieces.
//!
//! Each link is a level of the syntax tree, and the dump indents every line by its level. So a chain
//! of thousands would take gigabytes.

use std::collections::HashSet;

use clamber_clc::tokens;

use super::dump::Raw;
use crate::Error;
use crate::source::{code_lines, position};

/// The links in a piece.
const PIECE: usize = 64;

/// Every later step recurses once for each link.
const MAX_LINKS: usize = 8192;

pub(super) struct Pieces {
    /// With blanks for the `else` between two pieces, so that all offsets hold.
    pub code: String,
    /// Where the `if` after each such `else` starts.
    starts: HashSet<usize>,
}

/// The current statement of a block.
#[derive(Default)]
struct Statement {
    has_begun: bool,
    /// Whether it is a chain so far, with no `if` as a branch unless that is in braces.
    is_chain: bool,
    ifs: usize,
    links: usize,
}

impl Pieces {
    pub fn of(code: &str) -> Result<Self, Error> {
        let mut pieces = Self {
            code: code.to_owned(),
            starts: HashSet::new(),
        };
        let (mut current, mut outer) = (Statement::default(), Vec::new());
        let mut words = code_lines(code).flat_map(tokens).peekable();
        while let Some(word) = words.next() {
            let next = words.peek().copied().unwrap_or_default();
            if !std::mem::replace(&mut current.has_begun, true) {
                current.is_chain = word == "if";
            }
            match word {
                "if" => current.ifs += 1,
                "else" if next == "if" => {
                    current.links += 1;
                    current.is_chain &= current.ifs == current.links;
                    let around: usize = outer.iter().map(|it: &Statement| it.links).sum();
                    if around + current.links > MAX_LINKS {
                        return Err(Error::Unsupported(format!(
                            "it has more than {MAX_LINKS} `else if`s in a row"
                        )));
                    }
                    if current.is_chain && current.links % PIECE == 0 {
                        let at = position(code, word);
                        pieces.code.replace_range(at..at + word.len(), "    ");
                        pieces.starts.insert(position(code, next));
                    }
                }
                "else" => current.is_chain = false,
                "(" | "{" => outer.push(std::mem::take(&mut current)),
                ")" | "}" => current = outer.pop().unwrap_or_default(),
                _ => {}
            }
            if [";", "}"].contains(&word) && next != "else" {
                current = Statement::default();
            }
        }
        Ok(pieces)
    }

    /// Makes each piece under `raw` the last `else` of the piece before it.
    pub fn join(&self, raw: &mut Raw) {
        if self.starts.is_empty() {
            return;
        }
        raw.inner.iter_mut().for_each(|inner| self.join(inner));
        if &*raw.kind != "CompoundStmt" {
            return;
        }
        for index in (1..raw.inner.len()).rev() {
            if self.starts.contains(&raw.inner[index].span().start) {
                let piece = raw.inner.remove(index);
                let mut last = &mut raw.inner[index - 1];
                while last.inner.len() == 3 {
                    last = &mut last.inner[2];
                }
                last.inner.push(piece);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuts(before: &str, links: usize) -> Result<usize, Error> {
        let chain = "else if (b) { if (c) d; }\n".repeat(links);
        let pieces = Pieces::of(&format!("f() {{ {before} if (a) e; {chain} }}"))?;
        Ok(pieces.starts.len())
    }

    #[test]
    fn only_a_chain_that_is_a_statement_of_its_own_is_cut() {
        assert_eq!(cuts("g();", 2 * PIECE).unwrap(), 2);
        for before in ["if (g)", "for (;;)", "if (g) h; else while (i)"] {
            assert_eq!(cuts(before, 2 * PIECE).unwrap(), 0);
        }
        assert!(cuts("", MAX_LINKS + 1).is_err());
    }
}
