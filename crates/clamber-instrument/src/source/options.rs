//! A program's build options, sorted by who needs them.
//!
//! Drivers differ in what they make of quotes, so this reading is a guess wherever there are any.

use std::collections::BTreeSet;

use clamber_clc::{Flag, is_name, parse_options, tokens};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Options {
    /// As the program gave them, less any `-include`.
    pub(super) written: String,
    /// What variables in the environment may add to them.
    pub(super) added: String,
    /// Each `-D` and `-U`, as one word that a shell would have passed on.
    pub(super) macros: Vec<String>,
    pub(super) directories: Vec<Directory>,
    /// The files that `-include` names.
    pub(super) prefixes: Vec<String>,
    /// What the driver is given with rewritten source.
    pub compiler: Vec<String>,
}

/// The operand of an `-I`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Directory {
    pub path: String,
    /// Whether every driver takes it to mean that path.
    pub is_certain: bool,
}

impl Options {
    pub(super) fn parse(written: &str, added: &str) -> Self {
        let mut options = Self::of(written);
        options.directories.extend(Self::of(added).directories);
        options.added = added.to_owned();
        options
    }

    fn of(text: &str) -> Self {
        let mut options = Self {
            written: text.to_owned(),
            ..Self::default()
        };
        for option in parse_options(text) {
            match option.flag {
                Some(Flag::Define) => options.macros.push(format!("-D{}", option.value)),
                Some(Flag::Undefine) => options.macros.push(format!("-U{}", option.value)),
                Some(Flag::IncludeDir) => options.directories.push(Directory {
                    is_certain: !option.is_quoted,
                    path: option.value,
                }),
                Some(Flag::Include) => {
                    let blank = " ".repeat(option.span.len());
                    options.written.replace_range(option.span, &blank);
                    options.prefixes.push(option.value);
                }
                None => match &text[option.span] {
                    "-w" | "-Werror" | "-cl-kernel-arg-info" => {}
                    word => options.compiler.push(word.to_owned()),
                },
            }
        }
        options
    }

    /// All the text that the driver may take options from.
    pub(super) fn text(&self) -> String {
        format!("{} {}", self.written, self.added)
    }

    /// Whether the macros can be read in one way only.
    pub(super) fn are_plain(&self) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " =_.+-(),".contains(c);
        self.added.trim().is_empty()
            && !self.written.contains(['\'', '"', '\\'])
            && (self.macros.iter()).all(|it| it.starts_with("-D") && it.chars().all(is_plain))
    }

    /// The name, with its parameters, of each macro that any reading would define or undefine.
    pub(super) fn heads(&self) -> BTreeSet<String> {
        let text = self.text();
        let starts = text.match_indices("-D").chain(text.match_indices("-U"));
        let is_padding = |c: char| c.is_whitespace() || "'\"\\".contains(c);
        let starts = starts.filter(|(at, _)| *at == 0 || text[..*at].ends_with(is_padding));
        let heads =
            starts.filter_map(|(at, _)| head(text[at + 2..].trim_start_matches(is_padding)));
        heads.map(str::to_owned).collect()
    }

    /// The body of the last definition with this head, as a shell would have passed it on.
    pub(super) fn body(&self, head: &str) -> Option<String> {
        let all = self.macros.iter().cloned();
        let mut all = all.chain(Self::of(&self.added).macros).rev();
        let start = format!("-D{head}=");
        all.find_map(|it| it.strip_prefix(&start).map(str::to_owned))
    }

    /// What the driver is given with rewritten source. The checks need OpenCL C 1.2, which has all
    /// that the earlier versions have.
    pub fn of_checked_source(&self) -> String {
        let raised = self.compiler.iter().map(|option| match option.as_str() {
            "-cl-std=CL1.0" | "-cl-std=CL1.1" => "-cl-std=CL1.2",
            other => other,
        });
        raised.collect::<Vec<_>>().join(" ")
    }
}

/// The macro's name that starts a definition, with any parameters.
fn head(definition: &str) -> Option<&str> {
    let name = tokens(definition).next().filter(|it| is_name(it))?;
    let parameters = definition[name.len()..].strip_prefix('(');
    let parameters = parameters.and_then(|it| Some(it.split_once(')')?.0));
    let is_listed = |c: char| c.is_alphanumeric() || " _,.".contains(c);
    Some(match parameters {
        Some(list) if list.chars().all(is_listed) => &definition[..name.len() + list.len() + 2],
        _ => name,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_sorted_whatever_their_quotes() {
        let text =
            r#"-D A="1 + 2" -include x.h -I'a b' -cl-mad-enable -w -DF(x,y)=x -DQ='"' -DR=""#;
        let options = Options::parse(text, "-Ic -DB");
        assert_eq!(
            options.macros,
            ["-DA=1 + 2", "-DF(x,y)=x", "-DQ=\"", "-DR=\""]
        );
        assert_eq!(
            Vec::from_iter(options.heads()),
            ["A", "B", "F(x,y)", "Q", "R"]
        );
        let directories = options.directories.iter();
        let directories: Vec<_> = directories.map(|it| (&*it.path, it.is_certain)).collect();
        assert_eq!(directories, [("a b", false), ("c", true)]);
        assert_eq!(options.compiler, ["-cl-mad-enable"]);
        assert_eq!(options.prefixes, ["x.h"]);
        assert!(!options.written.contains("x.h"));
    }
}
