//! Finds what a source could learn of its compiler: the macros and operators that it tests.

use std::collections::{BTreeSet, HashMap};

use clamber_clc::{directive, is_name, lines, tokens, without_comments};

use super::probe::Question;
use super::strings::quoted_names;
use super::{Options, position};

/// Names that stand for the place or time of their use, or that no macro can have.
const NOT_ASKED: &str = "defined __VA_ARGS__ __VA_OPT__ _Pragma __LINE__ __FILE__ __FILE_NAME__ \
    __BASE_FILE__ __COUNTER__ __INCLUDE_LEVEL__ __DATE__ __TIME__ __TIMESTAMP__";

/// Blanking a comment spoils this, so a directive goes on past a comment of several lines.
const LINE_END: &str = "\n\0";

/// The operators whose operand is a file or a string, and not a name.
const OF_LITERALS: [&str; 4] = [
    "__has_include",
    "__has_include_next",
    "__has_embed",
    "__has_warning",
];

/// Whether `name` is one of the preprocessor's operators, such as `__has_builtin`.
pub(super) fn is_operator(name: &str) -> bool {
    name.starts_with("__has_") || name.starts_with("__is_") || name == "__building_module"
}

/// Whether it is an operator whose operand is a name.
pub(super) fn tests_names(name: &str) -> bool {
    is_operator(name) && !OF_LITERALS.contains(&name)
}

/// Whether only a driver would define `name`, so that it is worth asking about wherever it stands.
fn is_reserved(name: &str) -> bool {
    let is_vendors = ["__", "CL_", "POCL_"].iter().any(|it| name.starts_with(it));
    is_vendors && (name.ends_with("__") || !name.contains(char::is_lowercase) || is_operator(name))
}

/// The directives of all files that have been read, in live branches or not.
#[derive(Default)]
pub(super) struct Mentions {
    /// The expressions of `#if` and `#elif`.
    conditions: Vec<String>,
    /// What follows the name in each definition.
    bodies: HashMap<String, Vec<String>>,
    /// The operands of `#ifdef` and its like, and reserved names.
    names: BTreeSet<String>,
    /// The names that `#` may have put into strings.
    pub quoted: BTreeSet<String>,
}

/// What the conditionals depend on, through any number of macros.
#[derive(Default)]
pub(super) struct Dependencies {
    pub questions: BTreeSet<Question>,
    /// The names whose values may be used, and not only whether they are defined.
    pub evaluated: BTreeSet<String>,
    /// Tests such as `__has_include("a.h")`.
    pub lookups: BTreeSet<String>,
}

impl Mentions {
    pub fn new(options: &Options) -> Self {
        let mut mentions = Self::default();
        for head in options.heads() {
            let name = tokens(&head).next().unwrap_or_default();
            mentions.define(name, &options.body(&head).unwrap_or_default());
        }
        mentions
    }

    fn define(&mut self, name: &str, body: &str) {
        let bodies = self.bodies.entry(name.to_owned()).or_default();
        bodies.push(body.to_owned());
    }

    pub fn read(&mut self, file: &str) {
        let spliced = lines(file);
        let spliced = spliced.flat_map(|line| match line.trim_end().strip_suffix('\\') {
            Some(start) => [start, ""],
            None => [line, LINE_END],
        });
        let spliced: String = spliced.collect();
        let code = without_comments(&spliced.replace("%:", "#").replace("??=", "#"));
        let reserved = tokens(&code).filter(|it| is_reserved(it));
        self.names.extend(reserved.map(str::to_owned));
        for line in code.split(LINE_END).filter_map(directive) {
            let mut words = tokens(line);
            let (Some(keyword), Some(first)) = (words.next(), words.next()) else {
                continue;
            };
            let rest = &line[position(line, first)..];
            match keyword {
                "if" | "elif" => self.conditions.push(rest.to_owned()),
                "ifdef" | "ifndef" | "elifdef" | "elifndef" => {
                    self.names.insert(first.into());
                }
                "define" => self.define(first, &rest[first.len()..]),
                _ => {}
            }
        }
    }

    /// Notes what only a run of the preprocessor shows: names that `##` has made, and strings.
    pub fn read_run(&mut self, output: &str, log: &str) {
        let undefined = log.lines().filter_map(|line| {
            let (start, _) = line.split_once("' is not defined, evaluates to 0")?;
            Some(start.rsplit_once('\'')?.1)
        });
        let undefined: BTreeSet<_> = undefined.collect();
        self.conditions
            .extend(undefined.into_iter().map(str::to_owned));
        let mut bodies = self.bodies.values().flatten();
        if bodies.any(|body| body.replace("##", "").contains('#')) {
            // Clamber's own stand-ins for these must stay, whatever the driver has.
            let is_kept = |name: &&str| name.starts_with("as_") || *name == "asm";
            let names = quoted_names(output).into_iter().filter(|it| !is_kept(it));
            self.quoted.extend(names.map(str::to_owned));
        }
    }

    pub fn dependencies(&self) -> Dependencies {
        let mut found = Dependencies::default();
        let mut names: BTreeSet<_> = self.names.union(&self.quoted).map(String::as_str).collect();
        let mut texts: Vec<_> = self.conditions.iter().collect();
        let mut next = 0;
        while let Some(&text) = texts.get(next) {
            next += 1;
            let words: Vec<_> = tokens(text).collect();
            for (at, &word) in words.iter().enumerate().filter(|it| is_name(it.1)) {
                names.insert(word);
                if let ["(", operand, ")", ..] = words[at + 1..]
                    && tests_names(word)
                    && is_name(operand)
                {
                    let question = Question::Test(word.into(), operand.into());
                    found.questions.insert(question);
                }
                let is_only_tested = matches!(words[..at], [.., "defined"] | [.., "defined", "("]);
                if !is_only_tested && found.evaluated.insert(word.to_owned()) {
                    texts.extend(self.bodies.get(word).into_iter().flatten());
                }
            }
        }
        // An operand may come through a macro, so each literal is tried with each operator.
        let literals = || texts.iter().flat_map(|text| literals(text));
        if names.iter().any(|it| it.starts_with("__has_include")) {
            let files = literals().filter(|it| !it.starts_with("\"-W"));
            (found.lookups).extend(files.map(|it| format!("__has_include({it})")));
        }
        if names.contains("__has_warning") {
            let warnings = literals().filter(|it| it.starts_with("\"-W"));
            (found.lookups).extend(warnings.map(|it| format!("__has_warning({it})")));
        }
        names.retain(|name| is_name(name) && !NOT_ASKED.split(' ').any(|it| it == *name));
        let macros = names.into_iter().map(|it| Question::Macro(it.into()));
        found.questions.extend(macros);
        found
    }
}

/// The strings in `text`, and what looks like a header's name between `<` and `>`.
fn literals(text: &str) -> impl Iterator<Item = &str> {
    let is_in_path = |c: char| c.is_alphanumeric() || "_./+-".contains(c);
    let angled = text.match_indices('<').filter_map(move |(at, _)| {
        let rest = text[at + 1..].trim_start_matches(is_in_path);
        (rest.starts_with('>')).then(|| &text[at..=position(text, rest)])
    });
    let quoted = tokens(text).filter(|it| it.starts_with('"') && it.ends_with('"'));
    quoted.chain(angled).filter(|it| it.len() > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditionals_are_followed_through_macros_and_options() {
        let mut mentions = Mentions::new(&Options::parse("-DA=B -DUNUSED=C", ""));
        mentions.read(
            "#ifdef max\n#define HAS(x) __has_include(x) // D\n#define E F\n\
             #elif A || defined(E) \\\n|| HAS(<a/b.h>) || __has_builtin(g)\nint n = __WIDTH__ + __LINE__;",
        );
        let found = mentions.dependencies();
        let names = "A B E HAS __WIDTH__ __has_builtin __has_include a b g h max x".split(' ');
        let names = names.map(|name| Question::Macro(name.into()));
        let test = Question::Test("__has_builtin".into(), "g".into());
        assert_eq!(found.questions, names.chain([test]).collect());
        assert_eq!(Vec::from_iter(found.lookups), ["__has_include(<a/b.h>)"]);
        assert!(found.evaluated.contains("B") && !found.evaluated.contains("E"));
    }
}
