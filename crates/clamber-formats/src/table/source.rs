//! From a file to the text of its table.

use std::path::Path;

use super::options::{Separator, TableOptions};
use super::separator::MARKS;
use super::workbook::{self, Uncalculated};
use crate::error::{Error, Result};
use crate::input::{BLOCK, Input, lines};
use crate::signature::{XLSX, ZIP, format_name};

/// Text in UTF-8, without the lines that the user has asked to skip.
pub(crate) struct Source {
    pub input: Input,
    /// The beginning of the text, with those lines.
    pub start: Vec<u8>,
    /// The one that the user or the file states.
    pub separator: Option<Separator>,
    /// Whether it was made from a workbook.
    pub is_sheet: bool,
    pub uncalculated: Uncalculated,
}

impl Source {
    pub fn new(mut input: Input, path: &Path, options: &TableOptions) -> Result<Self> {
        let start = input.peek(BLOCK)?;
        let is_sheet = matches!(format_name(path, start), Some(XLSX | ZIP));
        let mut uncalculated = Uncalculated::default();
        if start.is_empty() {
            return Err(Error::new("the file is empty"));
        } else if is_sheet {
            let bytes = input.take(workbook::LARGEST + 1)?.to_vec();
            workbook::check_size(bytes.len() as u64)?;
            let text;
            (text, uncalculated) = workbook::sheet_as_csv(bytes, options)?;
            input = Input::from_bytes(text);
        }
        let mut input = input.into_text();
        let start = input.peek(BLOCK)?.to_vec();
        while input.line() < options.skip_rows && input.next_line()?.is_some() {}
        // A first line such as `sep=;` tells Excel the separator.
        let first = lines(input.peek(8)?).next().unwrap_or_default();
        let declared = MARKS
            .into_iter()
            .find(|&it| *first == [b's', b'e', b'p', b'=', it as u8]);
        if declared.is_some() {
            input.next_line()?;
        }
        let separator = is_sheet
            .then_some(Separator::Comma)
            .or(options.separator)
            .or(declared);
        Ok(Self {
            input,
            start,
            separator,
            is_sheet,
            uncalculated,
        })
    }

    /// Fails if the file is of a known format that is no table, or is not text.
    pub fn check_is_table(&mut self, path: &Path) -> Result<()> {
        let start = self.input.peek(BLOCK)?;
        match format_name(path, start).filter(|_| !self.is_sheet) {
            Some(name) => Err(Error::new(format!(
                "this is {name}, which this command does not read; export it as CSV"
            ))),
            None if start.contains(&0) => Err(Error::new(
                "this has NUL bytes, so it is neither text nor a format that is read; export it as CSV in UTF-8",
            )),
            None => Ok(()),
        }
    }
}
