//! A byte stream that can be read as lines, as blocks, or as one and then the other.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result};

/// The most bytes in one line or one binary record: room for a million columns.
pub(crate) const LONGEST_RECORD: usize = 64 << 20;

/// The size of an ordinary read.
pub(crate) const BLOCK: usize = 256 << 10;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b, 0x08];

pub(crate) struct Input {
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    /// Where the unread part of `buffer` begins.
    start: usize,
    exhausted: bool,
    line: u64,
}

impl Input {
    /// Opens a file, decompressing it if it is gzipped. `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        match path == Path::new("-") {
            true => Self::unpacking(io::stdin()),
            false => Self::unpacking(File::open(path)?),
        }
    }

    /// A stream, decompressed if it is gzipped.
    pub fn unpacking(reader: impl Read + 'static) -> Result<Self> {
        let mut input = Self::new(reader);
        if input.peek(GZIP_MAGIC.len())? == GZIP_MAGIC {
            input = Self::new(MultiGzDecoder::new(input.into_reader()));
        }
        Ok(input)
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self {
            buffer: bytes,
            ..Self::new(io::empty())
        }
    }

    fn new(reader: impl Read + 'static) -> Self {
        Self {
            reader: Box::new(reader),
            buffer: Vec::new(),
            start: 0,
            exhausted: false,
            line: 0,
        }
    }

    fn into_reader(self) -> impl Read {
        let mut unread = Cursor::new(self.buffer);
        unread.set_position(self.start as u64);
        unread.chain(self.reader)
    }

    /// The rest of the stream as UTF-8, following its byte-order mark if it has one. Without
    /// one, the bytes pass unchanged.
    pub fn into_text(self) -> Self {
        let mut decoder = DecodeReaderBytesBuilder::new();
        Self::new(
            decoder
                .utf8_passthru(true)
                .strip_bom(true)
                .build(self.into_reader()),
        )
    }

    /// The number of the line last returned, counting from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Buffers `len` bytes, or all that are left. `read_to_end` grows the buffer only as data
    /// arrives, so `len` may come from a header.
    #[inline]
    fn fill(&mut self, len: usize) -> Result<()> {
        if self.unread().len() < len && !self.exhausted {
            self.buffer.drain(..self.start);
            self.start = 0;
            let wanted = (len - self.buffer.len()).max(BLOCK);
            let got = (&mut self.reader)
                .take(wanted as u64)
                .read_to_end(&mut self.buffer)?;
            self.exhausted = got < wanted;
        }
        Ok(())
    }

    /// The next `len` bytes, or fewer at the end, without consuming them.
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        self.fill(len)?;
        Ok(&self.unread()[..len.min(self.unread().len())])
    }

    /// The next `len` bytes, or fewer at the end.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&[u8]> {
        self.fill(len)?;
        let from = self.start;
        self.start += len.min(self.unread().len());
        Ok(&self.buffer[from..self.start])
    }

    /// Passes over up to `len` bytes and returns how many there were.
    pub fn skip(&mut self, len: u64) -> Result<u64> {
        let mut left = len;
        while left > 0 {
            match self.take(left.min(BLOCK as u64) as usize)?.len() {
                0 => break,
                taken => left -= taken as u64,
            }
        }
        Ok(len - left)
    }

    /// The next line and its number. Lines end in LF, CRLF or CR.
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        let mut len = 0;
        loop {
            if let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.unread()[len..]) {
                len += offset;
                break;
            }
            len = self.unread().len();
            if len > LONGEST_RECORD {
                let limit = LONGEST_RECORD >> 20;
                let cause = format!("the line is longer than the limit of {limit} MiB");
                return Err(Error::at(self.line + 1, cause));
            }
            if self.exhausted {
                if len == 0 {
                    return Ok(None);
                }
                break;
            }
            self.fill(len + 1)?;
        }
        self.fill(len + 2)?;
        let ending = if self.unread()[len..].starts_with(b"\r\n") {
            2
        } else {
            1
        };
        let from = self.start;
        self.start = (from + len + ending).min(self.buffer.len());
        self.line += 1;
        Ok(Some((self.line, &self.buffer[from..from + len])))
    }

    /// The next whole lines, without consuming them: at least a few rows, however long they are
    /// and however many comments come first.
    pub fn first_lines(&mut self) -> Result<&[u8]> {
        const FEWEST_ROWS: usize = 16;
        let mut size = 64 << 10;
        let len = loop {
            let text = self.peek(size)?;
            if text.len() < size {
                break text.len();
            }
            let mut rows = (lines(text).map(<[u8]>::trim_ascii))
                .filter(|line| !matches!(line, [] | [b'#' | b'%' | b'/', ..]));
            if rows.nth(FEWEST_ROWS).is_some() || size >= LONGEST_RECORD {
                break memchr::memrchr2(b'\n', b'\r', text).unwrap_or(0);
            }
            size *= 4;
        };
        self.peek(len)
    }

    /// What is buffered, for a reader that finds the ends of lines itself. The last may be partial.
    pub fn buffered(&mut self) -> Result<&[u8]> {
        self.fill(1)?;
        Ok(self.unread())
    }

    /// Consumes `lines` lines of what is [buffered](Self::buffered), which take `len` bytes.
    pub fn pass_lines(&mut self, lines: u64, len: usize) {
        self.start += len;
        self.line += lines;
    }

    /// Reads to the end, which also verifies a gzip checksum, and accepts only padding there.
    pub fn expect_end(&mut self) -> Result<()> {
        loop {
            let rest = self.take(BLOCK)?;
            if rest.is_empty() {
                return Ok(());
            }
            if rest
                .iter()
                .any(|byte| *byte != 0 && !byte.is_ascii_whitespace())
            {
                return Err(Error::new(
                    "the file holds more data than its header declares",
                ));
            }
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let available = self.buffered().map_err(io::Error::other)?.read(buffer)?;
        self.start += available;
        Ok(available)
    }
}

/// What messages call the file at `path`.
pub fn shown_name(path: &Path) -> &Path {
    match path == Path::new("-") {
        true => Path::new("standard input"),
        false => path,
    }
}

/// A file's extension in lower case, not counting `.gz`.
pub(crate) fn extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let (_, last) = name.trim_end_matches(".gz").rsplit_once('.')?;
    Some(last.to_owned())
}

/// The lines of a text, which end in LF, CRLF or CR.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|byte| *byte == b'\n')
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        .flat_map(|line| line.split(|byte| *byte == b'\r'))
}

/// The whitespace-separated words of a line.
pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// A whole, non-negative number.
pub(crate) fn parse_count(word: &[u8]) -> Option<u64> {
    str::from_utf8(word).ok()?.parse().ok()
}
