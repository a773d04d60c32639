//! Finds a place of a kernel's source in a file that holds the source, or a part of it.
//!
//! The file may be OpenCL C, or any language with the source in a string literal or a macro's
//! argument. So both texts are squeezed: they lose white space, and whatever quoting, escaping or a
//! format string would alter. The place's statement must then be in the file. Each occurrence is
//! judged by how much of the same function surrounds it, piece by piece.

use std::ops::Range;

use clamber_clc::{Function, Scanner, position, without_comments};
use memchr::memmem;

/// How far apart two pieces may be in the file, as around a comment or a placeholder.
const MAX_GAP: usize = 200;

/// How many pieces are compared on each side of the statement.
const MAX_PIECES: usize = 400;

/// Outside a function, this many pieces on each side stand for one.
const NEIGHBOURS: usize = 4;

/// A statement that a file has more often than this is not looked at.
const MAX_OCCURRENCES: usize = 1000;

/// The bytes that squeezing keeps, each with its offset.
pub fn kept(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut is_escaped = false;
    text.bytes().enumerate().filter(move |&(_, byte)| {
        let is_space = std::mem::replace(&mut is_escaped, byte == b'\\') && b"nrt".contains(&byte);
        !(is_space || byte.is_ascii_whitespace() || b"\\\"'{}%".contains(&byte))
    })
}

pub fn squeezed(text: &str) -> Vec<u8> {
    kept(text).map(|(_, byte)| byte).collect()
}

/// A kernel's source, ready to be looked for.
pub struct Source {
    squeezed: Vec<u8>,
    /// Of each squeezed byte in the text.
    offsets: Vec<usize>,
    /// Where each statement or line starts in the squeezed text, and then its end.
    statements: Vec<usize>,
    /// The same for pieces, which also end after a comma or an opening parenthesis.
    pieces: Vec<usize>,
    pub functions: Vec<Definition>,
}

/// A function of a source.
pub struct Definition {
    pub name: String,
    pub is_kernel: bool,
    /// In the text, from its name on.
    pub bytes: Range<usize>,
}

/// How well the surroundings of an occurrence agree with the source. Greater is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// The function's bytes that were found.
    found: usize,
    /// Those that follow their neighbours without a gap.
    adjacent: usize,
    /// The bytes beyond the function that do.
    beyond: usize,
}

/// One occurrence in a squeezed file.
pub struct Match {
    pub score: Score,
    /// The share of the function that was found.
    pub share: f64,
    /// Whether the whole function is there, and nothing else among it.
    pub is_exact: bool,
    /// The squeezed bytes of the place.
    pub bytes: Range<usize>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let (offsets, squeezed): (Vec<_>, Vec<_>) = kept(text).unzip();
        let (mut statements, mut pieces) = (vec![0], vec![0]);
        for (index, pair) in offsets.windows(2).enumerate() {
            let between = &text.as_bytes()[pair[0]..pair[1]];
            let has_any = |ends: &[u8]| between.iter().any(|byte| ends.contains(byte));
            statements.extend(has_any(b";{}\n\r").then_some(index + 1));
            pieces.extend(has_any(b";{}\n\r(,").then_some(index + 1));
        }
        statements.push(squeezed.len());
        pieces.push(squeezed.len());
        let code = without_comments(text);
        let scanner = Scanner::new(&code);
        let extent = |function: Function| {
            let end = position(&code, scanner.token(function.body.end - 1));
            Definition {
                name: function.name.to_owned(),
                is_kernel: function.is_kernel,
                bytes: position(&code, function.name)..end + 1,
            }
        };
        Self {
            functions: scanner.functions().into_iter().map(extent).collect(),
            squeezed,
            offsets,
            statements,
            pieces,
        }
    }

    /// The function that holds a byte of the text.
    pub fn function_at(&self, offset: usize) -> Option<&Definition> {
        self.functions.iter().find(|it| it.bytes.contains(&offset))
    }

    fn squeeze(&self, bytes: &Range<usize>) -> Range<usize> {
        let index = |offset| self.offsets.partition_point(|&it| it < offset);
        index(bytes.start)..index(bytes.end)
    }

    /// The occurrences in a squeezed `file` of some bytes of the text, which lie within one line.
    pub fn matches(&self, bytes: &Range<usize>, file: &[u8]) -> Vec<Match> {
        let place = self.squeeze(bytes);
        let after = self.statements.partition_point(|&it| it <= place.start);
        let Some(&[start, end]) = self.statements.get(after - 1..=after) else {
            return Vec::new();
        };
        let occurrences = memmem::find_iter(file, &self.squeezed[start..end]);
        let occurrences = Vec::from_iter(occurrences.take(MAX_OCCURRENCES + 1));
        if occurrences.len() > MAX_OCCURRENCES {
            return Vec::new();
        }
        let index = |at| self.pieces.partition_point(|&it| it < at);
        let (first, last) = (index(start), index(end));
        let around = |count| {
            &self.pieces[first.saturating_sub(count)..(last + count + 1).min(self.pieces.len())]
        };
        let function = match self.function_at(self.offsets[end - 1]) {
            Some(function) => self.squeeze(&function.bytes),
            None => around(NEIGHBOURS)[0]..around(NEIGHBOURS).last().copied().unwrap_or(end),
        };
        let pieces = around(MAX_PIECES).windows(2).map(|it| it[0]..it[1]);
        let is_inside =
            |piece: &Range<usize>| piece.end > function.start && piece.start < function.end;
        let others = pieces
            .clone()
            .filter(|it| it.end <= start || it.start >= end);
        let total = end - start + others.filter(is_inside).map(|it| it.len()).sum::<usize>();
        let judge = |at: usize| {
            let mut score = Score {
                found: end - start,
                adjacent: end - start,
                beyond: 0,
            };
            let before = pieces.clone().rev().filter(|it| it.end <= start);
            let after = pieces.clone().filter(|it| it.start >= end);
            self.compare(before, &file[..at], true, is_inside, &mut score);
            self.compare(
                after,
                &file[at + end - start..],
                false,
                is_inside,
                &mut score,
            );
            let first = at + place.start - start;
            // The rest of a place that has several statements may not follow.
            let same = self.squeezed[place.clone()].iter().zip(&file[first..]);
            Match {
                score,
                share: score.found as f64 / total as f64,
                is_exact: score.adjacent == total,
                bytes: first..first + same.take_while(|(a, b)| a == b).count().max(1),
            }
        };
        occurrences.into_iter().map(judge).collect()
    }

    /// Looks for pieces one after another, from the start of `file` or `backwards` from its end.
    fn compare(
        &self,
        pieces: impl Iterator<Item = Range<usize>>,
        mut file: &[u8],
        backwards: bool,
        is_inside: impl Fn(&Range<usize>) -> bool,
        score: &mut Score,
    ) {
        for range in pieces {
            let piece = &self.squeezed[range.clone()];
            let reach = (piece.len() + MAX_GAP).min(file.len());
            let gap = match backwards {
                true => memmem::rfind(&file[file.len() - reach..], piece)
                    .map(|at| reach - at - piece.len()),
                false => memmem::find(&file[..reach], piece),
            };
            let Some(gap) = gap else {
                match is_inside(&range) {
                    true => continue,
                    false => return,
                }
            };
            let adjacent = if gap == 0 { piece.len() } else { 0 };
            if is_inside(&range) {
                score.found += piece.len();
                score.adjacent += adjacent;
            } else {
                score.beyond += adjacent;
            }
            file = match backwards {
                true => &file[..file.len() - gap - piece.len()],
                false => &file[gap + piece.len()..],
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ways in which a host's file holds a line of a kernel.
    const QUOTINGS: [fn(&str) -> String; 5] = [
        |line| line.to_owned(),
        |line| format!("        {line}\r"),
        |line| format!("    {:?}", format!("{line}\n")),
        |line| format!("  {line:?} \"\\n\" /* why */"),
        |line| {
            line.replace('{', "{{")
                .replace('}', "}}")
                .replace('%', "%%")
                + " \\"
        },
    ];

    /// Functions are made of a few statements that recur, so only their order tells lines apart.
    #[test]
    fn each_line_is_found_where_it_was_put_however_it_is_quoted() {
        let statements = [
            "v[i] = i % 3;",
            "if (n) { v[0]++; }",
            "printf(\"%d\\n\", n);",
            "i++;",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for quote in QUOTINGS.iter().cycle().take(50) {
            let mut lines = Vec::new();
            for number in 0..3 {
                lines.push(format!(
                    "kernel void k{number}(global int *v, int i, int n) {{"
                ));
                for _ in 0..random.usize(1..8) {
                    lines.push(statements[random.usize(..statements.len())].to_owned());
                }
                lines.push("}".to_owned());
            }
            let file = Vec::from_iter(lines.iter().map(|line| quote(line))).join("\n");
            let (file, prefix) = (format!("source = (\n{file}\n)"), "#define N 4\n\n");
            let source = Source::new(&format!("{prefix}{}\nconstant int end;", lines.join("\n")));
            let mut start = prefix.len();
            for (index, line) in lines.iter().enumerate() {
                if line != "}" {
                    let matches = source.matches(&(start..start + 1), &squeezed(&file));
                    let best = matches.iter().max_by_key(|it| it.score).unwrap();
                    let (offset, _) = kept(&file).nth(best.bytes.start).unwrap();
                    assert_eq!(file[..offset].matches('\n').count(), index + 1, "{file}");
                    assert_eq!(best.share, 1.0);
                }
                start += line.len() + 1;
            }
        }
    }
}
