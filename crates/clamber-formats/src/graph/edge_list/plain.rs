//! The rows that take the [fast path](crate::graph::bulk): those of the usual width whose ids are
//! plain integers.

use super::Kinds;
use crate::error::Result;
use crate::graph::bulk::{self, Parsed, after_line_end, skip};
use crate::graph::edges::PADDING;
use crate::graph::id::leading_integer;
use crate::graph::numbering::Numbering;
use crate::input::Input;
use crate::table::{Separator, Table};

pub(super) struct Plain {
    mark: u8,
    width: usize,
    ends: [usize; 2],
    kinds: Option<Kinds>,
    /// The ids that may be no vertex: -1, and those that the user has listed as missing.
    doubtful: Vec<i128>,
}

impl Plain {
    pub fn new(table: &Table, ends: [usize; 2], kinds: Option<Kinds>) -> Self {
        let listed = table.missing.numbers().iter().map(|&id| id as i128);
        Self {
            mark: table.separator as u8,
            width: table.layout.width.max(ends[0].max(ends[1]) + 1),
            ends,
            kinds,
            doubtful: listed.chain([PADDING]).collect(),
        }
    }

    /// Reads rows up to the first that is not plain. Returns how many.
    pub fn read(&self, input: &mut Input, numbering: &mut Numbering) -> Result<u64> {
        if self.width == 2 && self.ends == [0, 1] && self.doubtful.iter().all(|&id| id < 0) {
            let mark = self.mark;
            bulk::read(
                input,
                numbering,
                u64::MAX,
                #[inline(always)]
                |text| pair(text, mark).or_else(|| self.row(text)),
            )
        } else {
            bulk::read(input, numbering, u64::MAX, |text| self.row(text))
        }
    }

    /// A row with further columns, padding or quotes.
    fn row<'a>(&self, mut text: &'a [u8]) -> Parsed<'a> {
        let mark = self.mark;
        let by_spaces = mark == Separator::Whitespace as u8;
        let is_padding = |byte: u8| byte == b' ' || (byte == b'\t' && mark != b'\t');
        let mut edge = [0; 2];
        text = skip(text, is_padding);
        for column in 0..self.width {
            let is_last = column + 1 == self.width;
            if let Some(end) = self.ends.iter().position(|&it| it == column) {
                (edge[end], text) = id(text)?;
                if self.doubtful.contains(&edge[end]) {
                    return None;
                }
            } else {
                // These may begin a comment, or a remark that is no field.
                if matches!(text.first()?, b'#' | b'%' | b'/' | b'`' | b'{') {
                    return None;
                }
                let start = text;
                text = skip(text, |byte| {
                    byte != mark && byte != b'"' && !byte.is_ascii_control()
                });
                let field = &start[..start.len() - text.len()];
                if (field.is_empty() && (by_spaces || is_last))
                    || self
                        .kinds
                        .is_some_and(|it| it.column == column && it.is_unusual(field))
                {
                    return None;
                }
            }
            let unpadded = skip(text, is_padding);
            text = match unpadded {
                // NetworkX's dictionary of attributes.
                [b'{', b'\'' | b'}', ..] if is_last && by_spaces && unpadded.len() < text.len() => {
                    skip(unpadded, |byte| !matches!(byte, b'\n' | b'\r'))
                }
                _ if is_last => unpadded,
                _ if by_spaces && unpadded.len() < text.len() => unpadded,
                _ => skip(unpadded.strip_prefix(&[mark])?, is_padding),
            };
        }
        text = skip(text, |byte| byte == mark);
        Some((edge, after_line_end(text)?))
    }
}

/// The commonest row: two ids that are not negative, and one separator.
#[inline(always)]
fn pair(text: &[u8], mark: u8) -> Parsed<'_> {
    let (start, len) = leading_integer(text)?;
    let text = text[len..].strip_prefix(&[mark])?;
    let (end, len) = leading_integer(text)?;
    let rest = after_line_end(&text[len..])?;
    (start | end >= 0).then_some(([start, end], rest))
}

#[inline(always)]
fn id(text: &[u8]) -> Option<(i128, &[u8])> {
    match text {
        [b'"', inside @ ..] => {
            let (id, len) = leading_integer(inside)?;
            Some((id, inside[len..].strip_prefix(b"\"")?))
        }
        _ => leading_integer(text).map(|(id, len)| (id, &text[len..])),
    }
}
