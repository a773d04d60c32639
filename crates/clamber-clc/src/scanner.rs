//! The structure that shows without preprocessing: directives, brackets and function definitions.
//!
//! Every branch of a conditional is read, and no macro is expanded.

use std::collections::HashMap;
use std::ops::Range;

use crate::{directive, is_name, lines, tokens};

/// A source's tokens, with its directives set apart and its brackets matched.
pub struct Scanner<'a> {
    /// The tokens outside directives. Positions and ranges are indices into this.
    pub tokens: Vec<&'a str>,
    /// The directives, in order.
    pub directives: Vec<Directive<'a>>,
    /// Whether every brace has a partner, in the code and within each macro. If not, a function
    /// may begin or end elsewhere than it seems to.
    pub has_balanced_braces: bool,
    /// The position of each opening bracket's partner.
    closers: HashMap<usize, usize>,
}

/// A preprocessor line, with the lines that continue it.
pub struct Directive<'a> {
    /// How many tokens of code come before it.
    pub position: usize,
    /// What follows the `#`.
    pub tokens: Vec<&'a str>,
}

/// A function with a body.
pub struct Function<'a> {
    /// Its name, as a slice of the code.
    pub name: &'a str,
    /// Whether `kernel` is written before it. A macro that stands for the keyword is not seen.
    pub is_kernel: bool,
    /// The tokens between its parentheses.
    pub parameters: Range<usize>,
    /// Its braces and the tokens between them.
    pub body: Range<usize>,
}

/// Whether a token begins an attribute.
pub fn is_attribute(token: &str) -> bool {
    matches!(token, "__attribute__" | "__attribute")
}

impl<'a> Scanner<'a> {
    /// Scans code that has no comments.
    pub fn new(code: &'a str) -> Self {
        let (mut outside, mut directives) = (Vec::new(), Vec::<Directive>::new());
        let (mut is_continued, mut is_in_directive) = (false, false);
        for line in lines(code) {
            let continued = line.trim_end().strip_suffix('\\');
            let mut text = continued.unwrap_or(line);
            if !is_continued {
                is_in_directive = false;
                if let Some(rest) = directive(text) {
                    (is_in_directive, text) = (true, rest);
                    directives.push(Directive {
                        position: outside.len(),
                        tokens: Vec::new(),
                    });
                }
            }
            match directives.last_mut().filter(|_| is_in_directive) {
                Some(directive) => directive.tokens.extend(tokens(text)),
                None => outside.extend(tokens(text)),
            }
            is_continued = continued.is_some();
        }
        let mut macros = directives.iter().filter(|it| it.is("define"));
        Self {
            has_balanced_braces: is_balanced(&outside) && macros.all(|it| is_balanced(&it.tokens)),
            closers: closers(&outside),
            tokens: outside,
            directives,
        }
    }

    /// The token at `position`, or an empty one past the end.
    pub fn token(&self, position: usize) -> &'a str {
        self.tokens.get(position).copied().unwrap_or_default()
    }

    /// If the bracket `opener` is at `position`, the position after its partner.
    pub fn after_brackets(&self, position: usize, opener: &str) -> Option<usize> {
        let closer = self.closers.get(&position)?;
        (self.token(position) == opener).then_some(closer + 1)
    }

    /// The directives that stand among the tokens of `range`, or at either end of it.
    pub fn directives_in(&self, range: &Range<usize>) -> &[Directive<'a>] {
        let before = |end| self.directives.partition_point(|it| it.position < end);
        &self.directives[before(range.start)..before(range.end + 1)]
    }

    /// The functions that the source defines, in order.
    pub fn functions(&self) -> Vec<Function<'a>> {
        let mut functions = Vec::new();
        let (mut position, mut is_kernel) = (0, false);
        while let Some(&token) = self.tokens.get(position) {
            if let Some(function) = self.function_at(position, is_kernel) {
                (position, is_kernel) = (function.body.end, false);
                functions.push(function);
                continue;
            }
            match token {
                "kernel" | "__kernel" => is_kernel = true,
                ";" | "{" | "}" => is_kernel = false,
                _ => {}
            }
            position += 1;
        }
        functions
    }

    fn function_at(&self, position: usize, is_kernel: bool) -> Option<Function<'a>> {
        let name = self.token(position);
        if !is_name(name) || is_attribute(name) {
            return None;
        }
        let after = self.after_brackets(position + 1, "(")?;
        let mut body = after;
        while is_attribute(self.token(body)) {
            body = self.after_brackets(body + 1, "(")?;
        }
        Some(Function {
            name,
            is_kernel,
            parameters: position + 2..after - 1,
            body: body..self.after_brackets(body, "{")?,
        })
    }
}

impl Directive<'_> {
    /// Whether it is the directive `name`, such as `define`.
    pub fn is(&self, name: &str) -> bool {
        self.tokens.first() == Some(&name)
    }
}

/// Each kind is matched apart, so a call that both branches of an `#if` open does not affect braces.
fn closers(tokens: &[&str]) -> HashMap<usize, usize> {
    let mut closers = HashMap::new();
    for (opener, closer) in [("(", ")"), ("[", "]"), ("{", "}")] {
        let mut open = Vec::new();
        for (position, &token) in tokens.iter().enumerate() {
            if token == opener {
                open.push(position);
            } else if token == closer {
                closers.extend(open.pop().map(|start| (start, position)));
            }
        }
    }
    closers
}

fn is_balanced(tokens: &[&str]) -> bool {
    let depth = tokens.iter().try_fold(0usize, |depth, &token| match token {
        "{" => Some(depth + 1),
        "}" => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_are_found_past_attributes_macros_and_conditionals() {
        let scanner = Scanner::new(
            "kernel void declared(int);\nstruct __attribute__((packed)) { int x; } s;\n\
             #define HIDDEN \\\r void hidden() {}\n\
             int helper(int x) { if (x) {\n#if A\nf(1,\n#else\nf(2,\n#endif\n3); } }\n\
             __kernel SIZE(8) void first() __attribute__((vec_type_hint(int))) {}\n\
             void kernel second(global int* p, int n) {}\nkernel void open(",
        );
        let describe = |it: Function| {
            let directives = scanner.directives_in(&it.body).len();
            let parameters = scanner.tokens[it.parameters].join(" ");
            format!("{} {}({parameters}) {directives}", it.is_kernel, it.name)
        };
        assert_eq!(
            Vec::from_iter(scanner.functions().into_iter().map(describe)),
            [
                "false helper(int x) 3",
                "true first() 0",
                "true second(global int * p , int n) 0"
            ]
        );
        assert!(scanner.has_balanced_braces);
    }

    #[test]
    fn braces_without_a_partner_are_noticed() {
        for code in ["{", "} {", "#define BEGIN {\n#define END }"] {
            assert!(!Scanner::new(code).has_balanced_braces, "{code}");
        }
    }
}
