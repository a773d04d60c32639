//! Preprocessed text, and the way from a place in it to the line that the user wrote.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use clamber_clc::{line_directive, lines, tokens, without_comments};
use clamber_report::{Location, decode};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, DiffTag};

use super::{Packing, position};
use crate::Source;

/// Bytes of a [`Text`].
pub(crate) type Span = Range<usize>;

/// In a line that expands to more than this, a finding marks all that was written.
const MAX_ALIGNED_TOKENS: usize = 1000;

/// What clang calls the source.
pub(super) const MAIN: &str = "<stdin>";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Text {
    /// With empty lines in place of the preprocessor's line markers.
    pub code: String,
    pub packing: Packing,
    lines: Vec<Line>,
    files: Vec<String>,
    /// By file and number. `#line` can give several lines the same number.
    written: HashMap<(usize, usize), Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Line {
    start: usize,
    file: usize,
    number: usize,
    /// Worked out once, since generated code can have thousands of sites in a line.
    #[serde(skip)]
    alignment: OnceLock<Box<Alignment>>,
}

/// A line of the code, and the line that the user wrote.
#[derive(Clone, Debug)]
struct Alignment {
    /// Where each token of the code starts.
    starts: Vec<usize>,
    source: String,
    /// The tokens of `source`.
    written: Vec<Span>,
    /// From those to the tokens of the code. Empty if the line is too long.
    changes: Vec<DiffOp>,
}

impl Text {
    /// Reads the preprocessor's `output`.
    pub fn new(output: &str, source: &Source, headers: &Path) -> Self {
        let mut text = Self::default();
        let shown = |name: &str| match Path::new(name).strip_prefix(headers) {
            _ if name == MAIN => source.name.clone(),
            Ok(header) => header.display().to_string(),
            Err(_) => name.trim_start_matches("./").to_owned(),
        };
        text.remember(&source.name, &source.text);
        let mut seen = HashSet::new();
        let (mut file, mut number) = (0, 1);
        for line in output.lines() {
            let start = text.code.len();
            text.lines.push(Line {
                start,
                file,
                number,
                alignment: OnceLock::new(),
            });
            number += 1;
            if let Some((next, Some(name))) = line_directive(line) {
                if entered_file(line).is_some()
                    && seen.insert(name.clone())
                    && let Ok(bytes) = fs::read(&name)
                {
                    text.remember(&shown(&name), &decode(&bytes));
                }
                (file, number) = (text.file(&shown(&name)), next);
            } else {
                text.code.push_str(line);
            }
            text.code.push('\n');
        }
        text.packing = Packing::of(&text.code);
        text
    }

    fn file(&mut self, name: &str) -> usize {
        self.files
            .iter()
            .position(|file| file == name)
            .unwrap_or_else(|| {
                self.files.push(name.to_owned());
                self.files.len() - 1
            })
    }

    fn remember(&mut self, name: &str, contents: &str) {
        let (mut file, mut number) = (self.file(name), 1);
        for line in lines(contents) {
            if let Some((next, name)) = line_directive(line) {
                (file, number) = (name.map_or(file, |name| self.file(&name)), next);
            } else {
                self.written
                    .entry((file, number))
                    .or_default()
                    .push(line.to_owned());
                number += 1;
            }
        }
    }

    /// Everything that [`Text::locate`] depends on, besides the code.
    pub fn origins(&self) -> String {
        let describe = |line: &Line| {
            let written = self.written.get(&(line.file, line.number));
            format!("{}:{}:{written:?}\n", self.files[line.file], line.number)
        };
        self.lines.iter().map(describe).collect()
    }

    /// The offset of a line and column of the code, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> Option<usize> {
        Some(self.lines.get(line.checked_sub(1)?)?.start + column.checked_sub(1)?)
    }

    /// Where the user wrote `span`, or the macro that produced it.
    pub fn locate(&self, span: &Span) -> Location {
        let index = self.lines.partition_point(|line| line.start <= span.start);
        let Some(line) = self.lines.get(index.wrapping_sub(1)) else {
            return Location::default();
        };
        let alignment = line.alignment.get_or_init(|| self.align(line).into());
        let count = |end: usize| alignment.starts.partition_point(|&start| start < end);
        let found = origin(&alignment.changes, count(span.start)..count(span.end));
        let (source, written) = (&alignment.source, &alignment.written);
        let found = found.map_or(&written[..], |it| &written[it]);
        let bytes = match (found.first(), found.last()) {
            (Some(first), Some(last)) => first.start..last.end,
            _ => 0..source.len(),
        };
        let characters = |bytes: Span| source.get(bytes).map_or(0, |part| part.chars().count());
        Location {
            file: self.files[line.file].clone(),
            line: line.number as u32,
            column: characters(0..bytes.start) as u32 + 1,
            length: characters(bytes) as u32,
            source: source.to_owned(),
            label: String::new(),
        }
    }

    fn align(&self, line: &Line) -> Alignment {
        let code = self.code[line.start..].lines().next().unwrap_or_default();
        let expanded: Vec<_> = tokens(code).collect();
        let candidates = self.written.get(&(line.file, line.number));
        let shared = |written: &&String| {
            let words: HashSet<_> = tokens(written).collect();
            expanded.iter().filter(|it| words.contains(*it)).count()
        };
        let source = candidates.into_iter().flatten().max_by_key(shared);
        let source = source.map_or(code, String::as_str);
        let plain = without_comments(source);
        let written: Vec<_> = tokens(&plain).collect();
        let span = |token: &&str| position(&plain, token)..position(&plain, token) + token.len();
        Alignment {
            starts: Vec::from_iter(expanded.iter().map(|it| position(&self.code, it))),
            source: source.to_owned(),
            changes: match expanded.len() > MAX_ALIGNED_TOKENS {
                true => Vec::new(),
                false => similar::capture_diff_slices(Algorithm::Myers, &written, &expanded),
            },
            written: written.iter().map(span).collect(),
        }
    }
}

/// The file that a line of the preprocessor's output says is being included.
pub(super) fn entered_file(line: &str) -> Option<String> {
    let name = line_directive(line)?.1?;
    line.rsplit('"').next()?.contains('1').then_some(name)
}

/// The written tokens that became the tokens `meant` of the code, if `changes` tell.
fn origin(changes: &[DiffOp], meant: Range<usize>) -> Option<Range<usize>> {
    let origin = |token: usize| {
        let index = changes
            .iter()
            .position(|it| it.new_range().contains(&token));
        let (tag, old, new) = changes[index?].as_tag_tuple();
        let before = changes[..index?].last().filter(|_| token == new.start);
        let name = before.filter(|it| it.tag() == DiffTag::Delete);
        let exact = old.start + token - new.start;
        Some(match tag {
            // What only the written line has, just before, is the name of a macro.
            DiffTag::Equal => name.map_or(exact, |it| it.old_range().start)..exact + 1,
            _ => old,
        })
    };
    let (first, last) = (origin(meant.clone().next()?)?, origin(meant.end - 1)?);
    (first.start < last.end).then_some(first.start..last.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(written: &str, output: &str, meant: &str) -> (u32, String) {
        let source = Source {
            text: written.into(),
            ..Source::default()
        };
        let text = Text::new(
            &format!("# 1 \"<stdin>\"\n{output}"),
            &source,
            "/none".as_ref(),
        );
        let start = text.code.rfind(meant).unwrap();
        let place = text.locate(&(start..start + meant.len()));
        let rest = place.source.chars().skip(place.column as usize - 1);
        (place.column, rest.take(place.length as usize).collect())
    }

    #[test]
    fn a_span_is_found_in_the_line_as_written() {
        let written = "\ta[ i ] /* é a[i] */ = a[ i ];";
        assert_eq!(
            marked(written, " a[ i ] = a[ i ];", "a[ i ]"),
            (24, "a[ i ]".into())
        );
    }

    #[test]
    fn what_a_macro_produced_is_found_at_the_macro() {
        let found = marked("x = AT(m, 1) + 2;", "x = (m)[1 * 8] + 2;", "(m)[1 * 8]");
        assert_eq!(found, (5, "AT(m, 1)".into()));
    }

    #[test]
    fn a_span_is_found_between_macros() {
        let written = "if (i < N) b[i] = a[N * N] + a[i + N];";
        let found = marked(written, &written.replace('N', "64"), "a[64 * 64]");
        assert_eq!(found, (19, "a[N * N]".into()));
    }
}
