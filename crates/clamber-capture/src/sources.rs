//! The texts of a captured program. Each `#include` in them names one of the capture's headers.

use std::ops::Range;

use clamber_clc::{
    BuildOption, Flag, check_options, directive, directives, logical_lines, parse_options, tokens,
};
use serde::{Deserialize, Serialize};

/// Where in a capture its headers are.
pub const HEADER_DIRECTORY: &str = "include";

/// A source or a header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    /// The name of its file.
    pub name: String,
    /// Its OpenCL C.
    pub text: String,
}

/// All that a program is built from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sources {
    /// Each translation unit, with its options.
    pub units: Vec<(Text, String)>,
    /// The linker's options, if the units are compiled and then linked.
    pub link_options: Option<String>,
    /// What they include.
    pub headers: Vec<Text>,
}

/// A `#define` of a macro without parameters.
pub struct Definition {
    /// The name of its file.
    pub file: String,
    /// Its line there.
    pub line: usize,
    /// What the macro stands for.
    pub value: String,
    /// Whether it gives way to a `-D`, since it follows an `#ifndef`.
    pub is_default: bool,
    span: Range<usize>,
}

/// Whether an option could have a compiler read or write a file.
fn names_path(option: &BuildOption) -> bool {
    const STARTS: [&str; 7] = ["@", "-i", "--", "-X", "-Wp", "-fplugin", "-save-temps"];
    match option.flag {
        Some(flag) => matches!(flag, Flag::IncludeDir | Flag::Include),
        None => option.value.contains('/') || STARTS.iter().any(|it| option.value.starts_with(it)),
    }
}

/// The options that pass a test, as they were written.
fn retained(options: &str, keeps: impl Fn(&BuildOption) -> bool) -> String {
    let kept = parse_options(options).filter(keeps);
    Vec::from_iter(kept.map(|it| &options[it.span])).join(" ")
}

/// Build options without those that name a path.
pub fn without_paths(options: &str) -> String {
    retained(options, |it| !names_path(it))
}

/// The name and the value that a `-D` gives.
fn definition(option: &BuildOption) -> Option<(&str, &str)> {
    let parts = option.value.split_once('=').unwrap_or((&option.value, "1"));
    (option.flag == Some(Flag::Define)).then_some(parts)
}

impl Text {
    /// Fails if it could include anything but `headers`.
    pub(crate) fn validate(&self, headers: &[String]) -> Result<(), String> {
        let code = logical_lines(&self.text.replace("??=", "#").replace("??/", "\\"));
        for line in code.replace("%:", "#").lines().filter_map(directive) {
            let word = tokens(line).next().unwrap_or_default();
            let operand = line[word.len()..].trim();
            if ["include", "include_next", "import", "embed"].contains(&word)
                && !headers.iter().any(|it| operand == format!("\"{it}\""))
            {
                return Err(format!(
                    "it includes {operand}, which is no header of the capture"
                ));
            }
        }
        match self.text.contains('\0') {
            true => Err("it has a NUL byte, so it is not text".into()),
            false => Ok(()),
        }
    }

    /// Each `#define` of a macro without parameters.
    fn definitions(&self, name: &str) -> Vec<Definition> {
        let (mut found, mut is_default) = (Vec::new(), false);
        for (span, code) in directives(&self.text) {
            let rest = code
                .strip_prefix("define")
                .and_then(|it| it.trim_start().strip_prefix(name));
            if let Some(value) =
                rest.filter(|it| it.is_empty() || it.starts_with(char::is_whitespace))
            {
                found.push(Definition {
                    file: self.name.clone(),
                    line: self.text[..span.start].matches('\n').count() + 1,
                    value: value.trim().to_owned(),
                    is_default,
                    span,
                });
            }
            let words = Vec::from_iter(tokens(&code).filter(|it| !["(", ")"].contains(it)));
            is_default = words == ["ifndef", name] || words == ["if", "!", "defined", name];
        }
        found
    }
}

impl Sources {
    /// Fails if an option or a header's name could lead outside the capture.
    pub(crate) fn validate(&self) -> Result<(), String> {
        for options in self.units.iter().map(|it| &it.1).chain(&self.link_options) {
            check_options(std::slice::from_ref(options))?;
            if let Some(option) = parse_options(options).find(names_path) {
                let option = &options[option.span];
                return Err(format!(
                    "the option `{option}` could lead outside the capture's folder"
                ));
            }
        }
        match self.headers.iter().find(|it| it.name.contains('/')) {
            Some(header) => Err(format!("`{}` is no name for a header", header.name)),
            None => Ok(()),
        }
    }

    /// The units, and then the headers.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.units.iter().map(|it| &it.0).chain(&self.headers)
    }

    /// Whether any of its texts or options has a token that passes a test.
    pub fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        let options = self.units.iter().flat_map(|it| parse_options(&it.1));
        let mut all =
            (self.texts().map(|it| logical_lines(&it.text))).chain(options.map(|it| it.value));
        all.any(|code| tokens(&code).any(&test))
    }

    /// Drops each option that fails a test.
    pub fn retain_options(&mut self, keeps: impl Fn(&str) -> bool) {
        for options in self
            .units
            .iter_mut()
            .map(|it| &mut it.1)
            .chain(&mut self.link_options)
        {
            *options = retained(options, |it| it.flag.is_some() || keeps(&it.value));
        }
    }

    /// Adds options to each unit. A `-D` replaces any other definition of its macro, even one in
    /// the text, which would otherwise win.
    pub fn add_options(&mut self, added: &str) {
        for option in parse_options(added) {
            if let Some((name, _)) = definition(&option) {
                self.undefine(name);
            }
        }
        for (_, options) in &mut self.units {
            *options = format!("{options} {added}").trim().to_owned();
        }
    }

    fn undefine(&mut self, name: &str) {
        for (_, options) in &mut self.units {
            *options = retained(options, |it| definition(it).is_none_or(|it| it.0 != name));
        }
        for file in self
            .units
            .iter_mut()
            .map(|it| &mut it.0)
            .chain(&mut self.headers)
        {
            let overriding = file
                .definitions(name)
                .into_iter()
                .filter(|it| !it.is_default);
            for Definition { span, .. } in overriding.rev() {
                let blank = "\n".repeat(file.text[span.clone()].matches('\n').count());
                file.text.replace_range(span, &blank);
            }
        }
    }

    /// The value that the options give a macro.
    pub fn option_value(&self, name: &str) -> Option<String> {
        let options = self.units.iter().flat_map(|it| parse_options(&it.1));
        let value = |it: BuildOption| Some(definition(&it).filter(|it| it.0 == name)?.1.to_owned());
        options.filter_map(value).last()
    }

    /// Each `#define` of a macro.
    pub fn definitions(&self, name: &str) -> Vec<Definition> {
        self.texts().flat_map(|it| it.definitions(name)).collect()
    }
}
