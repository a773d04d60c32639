//! Reads from a source's words where its kernels are, and which parameters they only read.
//!
//! No compiler runs, so whatever is in doubt counts as written. That costs a piece of advice, where
//! the opposite would give a wrong one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use clamber_clc::{Function, Scanner, is_name, line_directive, lines, position, without_comments};
use clamber_report::Location;

/// Generated sources can have a whole program on a line.
const LONGEST_LINE: usize = 400;

/// A kernel in a source.
pub struct Definition {
    pub name: String,
    /// Where its name is, in bytes.
    offset: usize,
    /// For each parameter, whether nothing is written through it. Empty if the kernel is defined twice,
    /// or has directives among its parameters.
    pub only_reads: Vec<bool>,
}

impl Definition {
    /// `file` is asked for the source's name unless a `#line` gives it.
    pub fn locate(&self, source: &str, file: impl FnOnce() -> String) -> Location {
        let before = &source[..self.offset];
        let start = before.rfind(['\n', '\r']).map_or(0, |end| end + 1);
        let (mut line, mut named) = (1, None);
        for text in lines(&before[..start]) {
            line += 1;
            if let Some((number, name)) = line_directive(text) {
                (line, named) = (number, name.or(named));
            }
        }
        let text = lines(&source[start..]).next().unwrap_or_default();
        Location {
            file: named.unwrap_or_else(file),
            line: line as u32,
            column: before[start..].chars().count() as u32 + 1,
            length: self.name.chars().count() as u32,
            source: text.chars().take(LONGEST_LINE).collect(),
            label: String::new(),
        }
    }
}

struct Code<'a> {
    scanner: Scanner<'a>,
    /// The names of macros, and every word in them.
    in_macros: HashSet<&'a str>,
    /// Words that are ever followed by `[`.
    indexed: HashSet<&'a str>,
}

/// The kernels that a source defines, in their order.
pub fn definitions(source: &str) -> Vec<Definition> {
    let text = without_comments(source);
    let code = Code::new(&text);
    let (mut found, mut places) = (Vec::<Definition>::new(), HashMap::new());
    for kernel in code.scanner.functions().iter().filter(|it| it.is_kernel) {
        let name = kernel.name;
        match *places.entry(name).or_insert(found.len()) {
            earlier if earlier < found.len() => found[earlier].only_reads.clear(),
            _ => found.push(Definition {
                name: name.to_owned(),
                offset: position(&text, name),
                only_reads: code.only_reads(kernel),
            }),
        }
    }
    found
}

impl<'a> Code<'a> {
    fn new(text: &'a str) -> Self {
        let scanner = Scanner::new(text);
        let macros = scanner.directives.iter().filter(|it| it.is("define"));
        let indexed = scanner.tokens.windows(2).filter(|pair| pair[1] == "[");
        Self {
            in_macros: macros.flat_map(|it| &it.tokens).copied().collect(),
            indexed: indexed.map(|pair| pair[0]).collect(),
            scanner,
        }
    }

    fn only_reads(&self, kernel: &Function) -> Vec<bool> {
        if !self.scanner.directives_in(&kernel.parameters).is_empty() {
            return Vec::new();
        }
        let exposed = self.exposed(kernel.body.clone());
        let only_reads = |parameter: &[&str]| {
            let pointee = parameter.split(|&word| word == "*").next().unwrap_or(&[]);
            let has =
                |qualifier| (pointee.iter()).any(|it| it.trim_start_matches('_') == qualifier);
            let is_pointer = pointee.len() < parameter.len();
            let name = parameter.last().filter(|name| is_name(name));
            let is_unexposed = |name| !exposed.contains(name) && !self.in_macros.contains(name);
            has("read_only")
                || is_pointer && (has("const") || has("constant"))
                || is_pointer && name.is_some_and(is_unexposed) && !exposed.contains("#")
        };
        let parameters = self.scanner.tokens[kernel.parameters.clone()].split(|&it| it == ",");
        parameters.map(only_reads).collect()
    }

    /// The names that a body uses for anything but reading an element. `#` stands for all.
    fn exposed(&self, body: Range<usize>) -> HashSet<&'a str> {
        let mut exposed = HashSet::new();
        let inside = self.scanner.directives_in(&(body.start + 1..body.end - 1));
        if inside.iter().any(|it| it.is("include")) {
            exposed.insert("#");
        }
        // Up to here, words are a macro's arguments.
        let mut hidden_until = body.start;
        for index in body {
            let word = self.scanner.token(index);
            if matches!(word, "asm" | "__asm__" | "__asm") {
                exposed.insert("#");
            }
            if !is_name(word) {
                continue;
            }
            let may_be_macro = self.in_macros.contains(word) || !word.contains(char::is_lowercase);
            if let Some(after) = self
                .scanner
                .after_brackets(index + 1, "(")
                .filter(|_| may_be_macro)
            {
                hidden_until = hidden_until.max(after);
            }
            if index < hidden_until || !self.is_read(index) {
                exposed.insert(word);
            }
        }
        exposed
    }

    /// Whether the name at `index` is the `p` of a `p[i]`, `p[i].member` or `p[i][j]` that is only read.
    fn is_read(&self, index: usize) -> bool {
        let Some(mut after) = self.scanner.after_brackets(index + 1, "[") else {
            return false;
        };
        let before = self.scanner.tokens[..index]
            .iter()
            .rev()
            .filter(|&&it| it != "(");
        if matches!(
            Vec::from_iter(before.take(2).copied())[..],
            ["&", ..] | ["+", "+"] | ["-", "-"]
        ) {
            return false;
        }
        // A member that is an array turns into a pointer unless it is indexed.
        let mut may_be_array = false;
        loop {
            if let Some(next) = self.scanner.after_brackets(after, "[") {
                (after, may_be_array) = (next, false);
            } else if self.scanner.token(after) == "." {
                let member = self.scanner.token(after + 1);
                let is_lane = matches!(member, "x" | "y" | "z" | "w");
                (after, may_be_array) = (after + 2, !is_lane && self.indexed.contains(member));
            } else if self.scanner.token(after) == ")" {
                after += 1;
            } else {
                break;
            }
        }
        let is_written = match [0, 1, 2].map(|step| self.scanner.token(after + step)) {
            ["=", next, _] => next != "=",
            ["+" | "-" | "*" | "/" | "%" | "&" | "|" | "^", "=", _] => true,
            ["+", "+", _] | ["-", "-", _] | ["<", "<", "="] | [">", ">", "="] => true,
            _ => false,
        };
        !is_written && !may_be_array
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only_reads(parameter: &str, body: &str) -> bool {
        let source = format!(
            "#define set(place) \\\n place = 1\n#define CLEAR hidden[0] = 0\n\
             typedef struct {{ int items[4]; int count; }} List;\n\
             kernel void k({parameter}, global int* out) {{ {body} }}"
        );
        definitions(&source)[0].only_reads[0]
    }

    #[test]
    fn reads_of_elements_are_told_from_all_else() {
        for body in [
            "out[0] = p[0] + p[p[1]] * 2;",
            "if (p[0] == 1 || p[0] <= 2 || p[0] != 3) out[p[1]]++;",
            "out[0] = sqrt(p[0].x) + p[1].count + p[2].items[3]; /* p[0] = 1; */",
            "",
        ] {
            assert!(only_reads("global List* restrict p", body), "{body}");
        }
        for body in [
            "p[0] = 1;",
            "p[out[0]].items[1] += 1;",
            "(p[0]).x <<= 1;",
            "p[0]++;",
            "--(p[0]);",
            "*p = 1;",
            "atomic_inc(&p[0]);",
            "helper(p + 1);",
            "helper(p[0].items);",
            "set(p[0]);",
            "\n#include \"body.h\"\n",
            "FROM_A_HEADER(1, p[0]);",
            "asm(\"\" : \"=r\"(p[0]));",
        ] {
            assert!(!only_reads("global List* const p", body), "{body}");
        }
        assert!(!only_reads("global int* hidden", "CLEAR;"));
        assert!(!only_reads("write_only image2d_t p", "f(p);"));
        for parameter in ["global const int* p", "__constant int *p"] {
            assert!(only_reads(parameter, "helper(p);"), "{parameter}");
        }
    }

    #[test]
    fn kernels_are_found_past_attributes_and_placed_by_line_directives() {
        let source = "kernel void declared(int);\n// é\n\
                      __kernel __attribute__((vec_type_hint(int))) void first() {}\n\
                      #line 7 \"k.cl\"\n\n  kernel void second(global int* p) {}\n\
                      kernel void second(global int* p) {}\nkernel void open( {";
        let [first, second] = &definitions(source)[..] else {
            panic!("two kernels are defined");
        };
        let [one, other] = [first, second].map(|it| it.locate(source, || "given".to_owned()));
        assert_eq!((&*one.file, one.line, one.column), ("given", 3, 51));
        assert_eq!((&*other.file, other.line, other.column), ("k.cl", 8, 15));
        assert!(second.only_reads.is_empty());
    }
}
