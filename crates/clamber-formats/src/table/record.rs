//! Lines split into fields.

use std::io::{self, Cursor, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::missing::SPREADSHEET_ERRORS;
use super::options::Separator;
use crate::error::{Error, Result};
use crate::input::{Input, LONGEST_RECORD};

const COMMENT_MARKS: [&[u8]; 4] = [b"#", b"//", b"%", b"```"];

#[derive(Clone, Default)]
pub(crate) struct Record {
    /// The line on which the record begins.
    pub line: u64,
    /// Whether it begins with a comment mark. The mark stays in the first field.
    pub is_comment: bool,
    /// Whether spaces separate the fields, and the line begins with one.
    pub is_indented: bool,
    /// A bit for each of the first fields that stood in quotes.
    quoted: u64,
    fields: ByteRecord,
}

impl Record {
    /// The number of fields.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The number of fields up to the last that is not empty.
    pub fn filled(&self) -> usize {
        let last = (0..self.len()).rfind(|&column| !self.field(column).is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Whether the record has one field for each of `width` columns, trailing separators aside.
    #[inline]
    pub fn fits(&self, width: usize) -> bool {
        self.len() == width || (self.filled()..=self.len()).contains(&width)
    }

    /// A field without the spaces around it; empty past the end.
    #[inline]
    pub fn field(&self, column: usize) -> &[u8] {
        self.fields.get(column).map_or(&[], <[u8]>::trim_ascii)
    }

    pub fn fields(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|column| self.field(column))
    }

    /// The fields as the names of columns.
    pub fn names(&self) -> Vec<String> {
        let names = self.fields().take(self.filled());
        (names.map(|name| String::from_utf8_lossy(name).into_owned())).collect()
    }

    pub fn is_quoted(&self, column: usize) -> bool {
        column < 64 && self.quoted >> column & 1 == 1
    }

    /// Whether a space follows a comment's mark within its first field, as it does in prose.
    pub fn is_prose(&self) -> bool {
        matches!(strip_comment_mark(self.field(0)), Some([b' ', ..]))
    }

    /// A comment's text as the names of `width` columns, whatever separates them there.
    pub fn uncommented(&self, width: usize, by_spaces: bool) -> Self {
        let first = strip_comment_mark(self.field(0)).unwrap_or_default();
        // Between other separators, the mark alone can head the column that numbers the rows.
        let first = (!first.is_empty() || (!by_spaces && self.filled() == width)).then_some(first);
        let mut names = Vec::from_iter(first.into_iter().chain(self.fields().skip(1)));
        if by_spaces || self.len() == 1 {
            let words = names
                .iter()
                .flat_map(|it| it.split(|byte| b" ,".contains(byte)));
            names = words
                .filter(|it| !it.is_empty() && !it.ends_with(b":"))
                .collect();
        }
        Self {
            fields: names.into(),
            ..self.clone()
        }
    }
}

/// Gives the CSV parser one line at a time, so that it never reads past the end of its record.
struct Feed {
    input: Input,
    line: Cursor<Vec<u8>>,
    /// The size of the record so far.
    fed: usize,
    /// Why a record could not be continued.
    failure: Option<Error>,
}

impl Read for Feed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The parser asks for more than a line only while a quote is open.
        if self.line.position() == self.line.get_ref().len() as u64 {
            match self.input.next_line() {
                Ok(Some((_, text))) if self.fed <= LONGEST_RECORD => {
                    self.line = Cursor::new([text, b"\n"].concat());
                }
                other => {
                    self.failure = other.err();
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
            }
        }
        self.line.read(buffer).inspect(|len| self.fed += len)
    }
}

pub(crate) struct Records {
    parser: Reader<Feed>,
    separator: Separator,
    has_comments: bool,
}

impl Records {
    pub fn new(input: Input, separator: Separator, has_comments: bool) -> Self {
        let feed = Feed {
            input,
            line: Cursor::default(),
            fed: 0,
            failure: None,
        };
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true);
        Self {
            parser: builder.delimiter(separator as u8).from_reader(feed),
            separator,
            has_comments,
        }
    }

    /// The stream, which stands at the beginning of a line.
    pub fn input(&mut self) -> &mut Input {
        &mut self.parser.get_mut().input
    }

    /// Reads the next line that is not blank. Returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let by_spaces = self.separator == Separator::Whitespace;
        let feed = self.parser.get_mut();
        let (text, start) = loop {
            let Some((line, text)) = feed.input.next_line()? else {
                return Ok(false);
            };
            record.line = line;
            if !trim_spaces(text).is_empty() {
                break (text, text.trim_ascii_start());
            }
        };
        let is_first_field = self.separator != Separator::Tab || text[0] != b'\t';
        record.is_indented = by_spaces && start.len() < text.len();
        record.is_comment =
            self.has_comments && is_first_field && strip_comment_mark(start).is_some();

        feed.line.set_position(0);
        feed.fed = 0;
        let line = feed.line.get_mut();
        line.clear();
        record.quoted = 0;
        if record.is_comment {
            // A stray quote must not swallow the rows below.
            let text = Vec::from_iter(start.iter().copied().filter(|byte| *byte != b'"'));
            tidy(&text, self.separator, false, line);
        } else if by_spaces || memchr::memchr(b'"', text).is_some() {
            record.quoted = tidy(text, self.separator, self.has_comments, line);
        } else {
            line.extend_from_slice(text);
        }
        line.push(b'\n');

        if self.parser.read_byte_record(&mut record.fields).is_err() {
            let unclosed = || Error::at(record.line, "a quote is opened and never closed");
            return Err(self
                .parser
                .get_mut()
                .failure
                .take()
                .unwrap_or_else(unclosed));
        }
        if !record.fields.as_slice().is_ascii() && record.fields().any(|it| trim_spaces(it) != it) {
            let trimmed = record.fields().map(trim_spaces);
            record.fields = trimmed.filter(|it| !(by_spaces && it.is_empty())).collect();
        }
        Ok(true)
    }
}

/// Appends a line in the form that the parser expects: no space before a quote, and one separator
/// for a run of spaces. Returns a bit for each of the first fields that stands in quotes.
fn tidy(mut text: &[u8], separator: Separator, cuts_remarks: bool, line: &mut Vec<u8>) -> u64 {
    let by_spaces = separator == Separator::Whitespace;
    let is_separator = |byte: u8| byte == separator as u8 || (by_spaces && byte == b'\t');
    let is_padding = |byte: u8| byte == b' ' || (by_spaces && byte == b'\t');
    let mut quoted = 0;
    for column in 0.. {
        text = &text[text.iter().take_while(|&&byte| is_padding(byte)).count()..];
        // A comment or NetworkX's dictionary of attributes may follow the last field.
        let is_over = match text {
            [b'#', b' ', ..] => cuts_remarks && column > 0,
            [b'{', b'\'' | b'"' | b'}', ..] => column > 1,
            rest => rest.is_empty(),
        };
        if by_spaces && is_over {
            line.pop();
            break;
        }
        let (is_quoted, mut is_open) = (text.starts_with(b"\""), false);
        quoted |= u64::from(is_quoted).checked_shl(column).unwrap_or(0);
        let end = text.iter().position(|&byte| {
            is_open ^= is_quoted && byte == b'"';
            !is_open && is_separator(byte)
        });
        line.extend_from_slice(&text[..end.unwrap_or(text.len())]);
        let Some(end) = end else { break };
        line.push(separator as u8);
        text = &text[end + 1..];
    }
    quoted
}

/// A name without the spaces around it, be they no-break, wide or of no width.
#[inline]
pub fn trim_spaces(name: &[u8]) -> &[u8] {
    let name = name.trim_ascii();
    if name.first().is_none_or(u8::is_ascii) && name.last().is_none_or(u8::is_ascii) {
        return name;
    }
    let is_space =
        |it: char| it.is_whitespace() || matches!(it, '\u{200b}' | '\u{2060}' | '\u{feff}');
    str::from_utf8(name).map_or(name, |text| text.trim_matches(is_space).as_bytes())
}

/// The text of a comment line; `None` for any other line.
#[inline]
pub(crate) fn strip_comment_mark(line: &[u8]) -> Option<&[u8]> {
    if line.first()?.is_ascii_alphanumeric() {
        return None;
    }
    let text = (COMMENT_MARKS.iter()).find_map(|mark| line.strip_prefix(*mark))?;
    let is_error = |error: &&str| line.starts_with(error.as_bytes());
    (!SPREADSHEET_ERRORS.iter().any(is_error)).then_some(text)
}
