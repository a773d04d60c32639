//! The vertices that a search reached, as CSV.

use std::path::Path;

use clamber_formats::{Vertices, quoted};

use super::Arguments;
use crate::failure::Result;
use crate::output::kind::VERTICES_HEADER;
use crate::output::{BLOCK, Output, STANDARD, header_line};
use crate::terminal;

/// A vertex, its distance and its parent.
pub type Row = (u32, u32, Option<u32>);

pub struct Rows {
    output: Output,
    separator: u8,
    guards_formulas: bool,
    text: Vec<u8>,
    /// The first vertex whose name got an apostrophe.
    guarded: Option<u32>,
}

impl Rows {
    pub fn create(arguments: &Arguments) -> Result<Self> {
        let path = arguments.output.as_deref().unwrap_or(Path::new(STANDARD));
        let (output, separator) = Output::for_table(path, &[&arguments.graph])?;
        Ok(Self {
            output,
            separator,
            guards_formulas: !arguments.exact_names,
            text: Vec::new(),
            guarded: None,
        })
    }

    /// Writes the whole of the results.
    pub fn write(mut self, vertices: &Vertices, rows: impl Iterator<Item = Row>) -> Result<()> {
        self.text = header_line(VERTICES_HEADER, self.separator);
        let are_numbers = vertices.are_numbers();
        let mut digits = itoa::Buffer::new();
        for (vertex, distance, parent) in rows {
            self.push_name(vertices, vertex, are_numbers);
            self.text.push(self.separator);
            self.text.extend(digits.format(distance).as_bytes());
            self.text.push(self.separator);
            if let Some(parent) = parent {
                self.push_name(vertices, parent, are_numbers);
            }
            self.text.push(b'\n');
            if self.text.len() >= BLOCK {
                self.output.write(&self.text)?;
                self.text.clear();
            }
        }
        self.output.write_whole(&self.text)?;
        if let Some(vertex) = self.guarded {
            terminal::note(format_args!(
                "names such as {} got an apostrophe, so that no spreadsheet runs them as formulas; \
                 --exact-names leaves it out",
                quoted(vertices.name(vertex))
            ));
        }
        Ok(())
    }

    #[inline]
    fn push_name(&mut self, vertices: &Vertices, vertex: u32, is_number: bool) {
        let start = self.text.len();
        vertices.write_name(vertex, &mut self.text);
        if is_number {
            return;
        }
        if self.guards_formulas && is_formula(&self.text[start..]) {
            self.text.insert(start, b'\'');
            self.guarded.get_or_insert(vertex);
        }
        if needs_quotes(&self.text[start..]) {
            let name = self.text.split_off(start);
            let parts: Vec<_> = name.split(|byte| *byte == b'"').collect();
            self.text.push(b'"');
            self.text.extend(parts.join(&b"\"\""[..]));
            self.text.push(b'"');
        }
    }
}

/// Whichever separator a reader assumes, and even if it takes `#` for the start of a comment.
fn needs_quotes(name: &[u8]) -> bool {
    let is_special = |byte: &u8| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r');
    name.starts_with(b"#") || name.iter().any(is_special)
}

/// Whether a spreadsheet could run a name. One such as `@ada` or `-1.5` can call nothing.
fn is_formula(name: &[u8]) -> bool {
    let is_inert = |byte: &u8| !byte.is_ascii_punctuation() || b"_.-@".contains(byte);
    let is_number = || str::from_utf8(name).is_ok_and(|name| name.parse::<f64>().is_ok());
    match name {
        [b'=', ..] => true,
        [b'+' | b'-' | b'@', rest @ ..] => !rest.iter().all(is_inert) && !is_number(),
        _ => false,
    }
}
