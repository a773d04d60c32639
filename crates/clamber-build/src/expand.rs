//! Joins a unit's files and embedded headers into the one text that a driver compiles.

use std::path::PathBuf;
use std::rc::Rc;

use clamber_clc::{directive, included_name, line_directive, lines, without_comments};
use clamber_driver::NO_WARNINGS;
use clamber_report::harmless;

/// A piece of source, with the name that messages give it.
#[derive(Clone, Debug)]
pub struct File {
    /// The name in messages.
    pub name: String,
    /// OpenCL C, without a byte-order mark.
    pub text: String,
}

/// A header that can be included without being on disk. It may include others, but not in a cycle.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The name in `#include`.
    pub name: &'static str,
    /// OpenCL C, with an include guard.
    pub text: &'static str,
}

/// Everything that goes into one program.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Compiled as one text, in this order.
    pub files: Vec<File>,
    /// Headers that the files may include.
    pub headers: &'static [Header],
    /// Where the compiler looks for other headers.
    pub include_dirs: Vec<PathBuf>,
    /// Compiler options.
    pub options: Vec<String>,
}

impl Unit {
    /// The length of its text.
    pub fn bytes(&self) -> usize {
        self.files.iter().map(|file| file.text.len()).sum()
    }

    /// The options, without `-w`, which the expanded text replaces with a pragma.
    pub(crate) fn driver_options(&self) -> impl Iterator<Item = &str> {
        let options = self.options.iter().map(String::as_str);
        options.filter(|option| option.trim() != "-w")
    }
}

/// A line as its author wrote it, under the name and number that messages give it.
#[derive(Clone)]
pub(crate) struct Line<'a> {
    pub file: Rc<str>,
    pub number: usize,
    pub text: &'a str,
}

#[derive(Default)]
pub(crate) struct Expanded<'a> {
    pub text: String,
    /// The origin of each line of `text`; `None` for inserted ones.
    pub origins: Vec<Option<Line<'a>>>,
    /// The lines that a file's own `#line` renumbers, at their true places. The compiler uses
    /// those if the directive is in a skipped branch.
    pub renumbered: Vec<Line<'a>>,
    /// Whether the compiler will read files that `text` does not contain.
    pub reads_files: bool,
}

impl<'a> Expanded<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        let mut expanded = Self {
            reads_files: unit
                .options
                .iter()
                .any(|option| option.contains("-include")),
            ..Self::default()
        };
        if unit.driver_options().count() < unit.options.len() {
            expanded.push(NO_WARNINGS, None);
        }
        for file in &unit.files {
            expanded.append(&file.name, &file.text, unit.headers);
        }
        // No file follows the last blank line, and a missing `}` would be reported on it.
        expanded.text.pop();
        expanded.origins.pop();
        expanded
    }

    fn append(&mut self, name: &str, text: &'a str, headers: &[Header]) {
        let code = without_comments(text);
        let mut has_header = false;
        // As it will come back in the log.
        let name = Rc::<str>::from(harmless(name).replace(char::is_control, " "));
        let (mut file, mut next) = (name.clone(), 1);
        self.number_next_line(&file, next);
        for ((text, code), number) in lines(text).zip(lines(&code)).zip(1..) {
            let line = Line {
                file: file.clone(),
                number: next,
                text,
            };
            if (&file, next) != (&name, number) {
                let file = name.clone();
                self.renumbered.push(Line { file, number, text });
            }
            next += 1;
            let included = included_name(code);
            if let Some(header) = headers.iter().find(|header| Some(header.name) == included) {
                // A comment may end before the directive or begin after it.
                let (start, end) = (code.len() - code.trim_start().len(), code.trim_end().len());
                self.push(&text[..start], Some(line.clone()));
                self.append(header.name, header.text, headers);
                self.number_next_line(&file, line.number);
                self.push(&text[end..], Some(line));
                has_header = true;
                continue;
            }
            self.reads_files |= included.is_some() || code.contains("__has_include");
            self.push(text, Some(line));
            if let Some((number, renamed)) = line_directive(code) {
                (file, next) = (renamed.map_or(file, Rc::from), number);
            }
            // A header in a skipped branch takes up lines, and its `#line` is skipped with it.
            let ends_branch = directive(code)
                .is_some_and(|directive| directive.starts_with("el") || directive == "endif");
            if has_header && ends_branch && !text.ends_with('\\') {
                self.number_next_line(&file, next);
            }
        }
        // A final backslash must not swallow the first line of the next file.
        self.push("", None);
    }

    fn number_next_line(&mut self, file: &str, number: usize) {
        let quoted = file
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace(char::is_control, " ");
        self.push(&format!("#line {number} \"{quoted}\""), None);
    }

    fn push(&mut self, text: &str, origin: Option<Line<'a>>) {
        self.text.push_str(text);
        self.text.push('\n');
        self.origins.push(origin);
    }
}
