//! Gives a declaration of its own to each type that is defined in passing: in a function's return
//! type or parameters, or in a cast, `sizeof` or compound literal.
//!
//! Clang's dump leaves out most such definitions, and the rewriting repeats the text around them.

use std::collections::HashMap;

use clamber_clc::{directive, is_name, tokens};

use super::pragmas::pragma;
use super::{Span, code_lines, position};

const KEYWORDS: [&str; 3] = ["struct", "union", "enum"];
const LOOPS: [&str; 3] = ["for", "while", "do"];

/// The file, or what is between two brackets.
struct Frame<'a> {
    /// The index of the opening bracket.
    open: usize,
    /// Whether it is a list of statements or declarations.
    is_block: bool,
    /// The index of the word that starts its current statement.
    statement: usize,
    /// How many `do`s in that statement await their `while`.
    open_loops: usize,
    /// The tags that have another name until that statement ends.
    renamed: HashMap<&'a str, String>,
}

/// `struct Tag { ... }` with its attributes, by the indices of its words.
struct Definition {
    tag: Option<usize>,
    brace: usize,
    end: usize,
}

struct Hoister<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    frames: Vec<Frame<'a>>,
    edits: Vec<(Span, String)>,
}

/// Rewrites the preprocessor's output. Everything stays on its line, but for the definitions.
pub(super) fn hoisted(text: &str) -> String {
    let mut hoister = Hoister {
        text,
        words: code_lines(text).flat_map(tokens).collect(),
        frames: Vec::new(),
        edits: Vec::new(),
    };
    hoister.open(0, true);
    hoister.frames[0].statement = 0;
    hoister.walk();
    hoister
        .edits
        .sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in &hoister.edits {
        result.extend([&text[done..span.start], replacement]);
        done = span.end;
    }
    result + &text[done..]
}

impl<'a> Hoister<'a> {
    fn word(&self, index: usize) -> &'a str {
        self.words.get(index).copied().unwrap_or_default()
    }

    fn span(&self, index: usize) -> Span {
        let start = position(self.text, self.words[index]);
        start..start + self.words[index].len()
    }

    fn open(&mut self, open: usize, is_block: bool) {
        self.frames.push(Frame {
            open,
            is_block,
            statement: open + 1,
            open_loops: 0,
            renamed: HashMap::new(),
        });
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the file's frame stays")
    }

    fn walk(&mut self) {
        // The word before the bracket that was closed last, and the brace of the last definition.
        let (mut before_closed, mut body) = ("", None);
        let mut at = 0;
        while at < self.words.len() {
            match self.word(at) {
                "(" | "[" => self.open(at, false),
                "{" => {
                    let is_block = body != Some(at) && self.starts_block(at, before_closed);
                    self.open(at, is_block);
                }
                ")" | "]" | "}" if self.frames.len() > 1 => {
                    let (open, was_block) = (self.frame().open, self.frame().is_block);
                    self.frames.pop();
                    before_closed = self.word(open.wrapping_sub(1));
                    if was_block {
                        self.end_statement(at + 1);
                    }
                }
                ";" => self.end_statement(at + 1),
                "do" => self.frame().open_loops += 1,
                word if KEYWORDS.contains(&word) => match self.definition(at) {
                    Some(found) if self.hoist(at, &found) => at = found.end - 1,
                    Some(found) => body = Some(found.brace),
                    None => self.rename(at + 1),
                },
                _ => {}
            }
            at += 1;
        }
    }

    fn starts_block(&mut self, brace: usize, before_closed: &str) -> bool {
        let (is_in_block, start) = (self.frame().is_block, self.frame().statement);
        match self.word(brace.wrapping_sub(1)) {
            "(" => true,
            _ if self.frames.len() == 1 => !self.words[start..brace].contains(&"="),
            ")" => ["if", "for", "while", "switch"].contains(&before_closed),
            previous => is_in_block && previous != "=",
        }
    }

    fn end_statement(&mut self, next: usize) {
        let word = self.word(next);
        let frame = self.frame();
        if word == "while" && frame.open_loops > 0 {
            frame.open_loops -= 1;
        } else if word != "else" {
            frame.statement = next;
            frame.renamed.clear();
        }
    }

    /// The index after the bracket that closes the one at `open`.
    fn past_brackets(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |word: &&str| {
            depth += i32::from(["(", "{"].contains(word)) - i32::from([")", "}"].contains(word));
            depth <= 0
        };
        let length = self.words.iter().skip(open).position(closes);
        length.map_or(self.words.len(), |length| open + length + 1)
    }

    fn past_attributes(&self, mut at: usize) -> usize {
        while ["__attribute__", "__attribute"].contains(&self.word(at)) {
            at = self.past_brackets(at + 1);
        }
        at
    }

    fn definition(&self, keyword: usize) -> Option<Definition> {
        let next = self.past_attributes(keyword + 1);
        let tag = is_name(self.word(next)).then_some(next);
        let brace = next + usize::from(tag.is_some());
        (self.word(brace) == "{").then(|| Definition {
            tag,
            brace,
            end: self.past_attributes(self.past_brackets(brace)),
        })
    }

    /// Whether the declarator that starts at `at` is a function's.
    fn declares_function(&self, mut at: usize) -> bool {
        loop {
            at = self.past_attributes(at);
            match self.word(at) {
                "(" => return true,
                word if word == "*" || is_name(word) => at += 1,
                _ => return false,
            }
        }
    }

    /// Moves a definition if it is made in passing, and says whether it did.
    fn hoist(&mut self, keyword: usize, definition: &Definition) -> bool {
        let block = self.frames.iter().rposition(|it| it.is_block).unwrap_or(0);
        let start = self.frames[block].statement;
        let mut inner = self.frames[block + 1..].iter();
        let is_in_brackets = inner.any(|it| self.word(it.open) != "{");
        let is_returned = self.frames.len() == 1 && self.declares_function(definition.end);
        let span = self.span(keyword).start..self.span(definition.end - 1).end;
        let lines = || self.text[span.clone()].split('\n');
        if !(is_in_brackets || is_returned) || lines().any(|line| pragma(line).is_some()) {
            return false;
        }

        // The type's scope grows, where it was that of a function or of a loop or branch.
        let first = self.word(start);
        let is_loop = LOOPS.contains(&first);
        let was_scoped =
            is_in_brackets && (block == 0 || is_loop || ["if", "switch"].contains(&first));
        let written = definition.tag.map(|at| self.word(at));
        let is_taken = |tag: &str| {
            let is_rival = |it: &&[&str]| KEYWORDS.contains(&it[0]) && it[1..] == [tag, "{"];
            self.words.windows(3).filter(is_rival).count() > 1
        };
        let tag = match written {
            Some(tag) if was_scoped && is_taken(tag) => format!("{tag}_{keyword}_"),
            Some(tag) => tag.to_owned(),
            None => format!("unnamed_{keyword}_"),
        };
        if let Some(written) = written.filter(|written| *written != tag) {
            self.frames[block].renamed.insert(written, tag.clone());
        }

        let one_line = |span: Span| Vec::from_iter(code_lines(&self.text[span])).join(" ");
        let head =
            one_line(span.start..self.span(definition.tag.unwrap_or(definition.brace)).start);
        let body = one_line(self.span(definition.brace).start..span.end);
        // A pragma before a loop must stay next to it.
        let place = match start.checked_sub(1).filter(|_| is_loop) {
            Some(previous) => self.span(previous).end,
            None => self.span(start).start,
        };
        let markers = lines().skip(1);
        let markers = markers.flat_map(|it| ["\n", directive(it).map_or("", |_| it)]);
        let left = format!(
            "{} {tag} {}",
            self.word(keyword),
            String::from_iter(markers)
        );
        let moved = (place..place, format!("{head} {tag} {body}; "));
        self.edits.extend([moved, (span, left)]);
        true
    }

    fn rename(&mut self, tag: usize) {
        let mut frames = self.frames.iter().rev();
        if let Some(name) = frames.find_map(|it| it.renamed.get(self.word(tag))) {
            self.edits.push((self.span(tag), name.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_hoisted(text: &str, expected: &str) {
        let found = hoisted(text);
        assert!(tokens(&found).eq(tokens(expected)), "{found}");
        assert_eq!(found.lines().count(), text.lines().count());
    }

    #[test]
    fn ordinary_definitions_stay() {
        let text = "typedef struct { union { int a; }; } T; struct S { int b; } s = { 1 }; \
                    struct S f(struct S x) { enum { A } e = A; ({ struct U { int c; } u; }); }";
        assert_hoisted(text, text);
    }

    #[test]
    fn a_return_type_moves_before_its_function() {
        assert_hoisted(
            "int a; static struct {\nint b;\n} __attribute__((packed)) *f() {}",
            "int a; struct unnamed_4_ { int b; } __attribute__((packed)); static struct unnamed_4_ *f() {}",
        );
    }

    #[test]
    fn a_cast_moves_before_its_whole_statement() {
        assert_hoisted(
            "f() { g(); do if (a) {} else b; while ((enum E { A })c); }",
            "f() { g(); enum E { A }; do if (a) {} else b; while ((enum E)c); }",
        );
    }

    #[test]
    fn parameters_of_two_functions_do_not_clash() {
        assert_hoisted(
            "f(struct P {} *p) { struct P q; } g(struct P {} *p) {}",
            "struct P_2_ {}; f(struct P_2_ *p) { struct P_2_ q; } struct P_17_ {}; g(struct P_17_ *p) {}",
        );
    }
}
