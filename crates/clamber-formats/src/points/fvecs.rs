//! The TEXMEX vector format: each vector is its length and then its values, all 32 bits wide.

use std::iter::{once, repeat_n};

use super::binary::{Field, Gather, Scalar};
use super::{Points, check_width, pick_unnamed};
use crate::columns::Columns;
use crate::error::{Error, Result};
use crate::input::Input;

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let length_of = |record: &[u8]| record.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
    let truncated = |row| {
        Error::new(format!(
            "the file is truncated: it ends within vector {row}"
        ))
    };

    let length = length_of(input.peek(4)?).ok_or_else(|| truncated(0))?;
    let width = check_width(length.into())?;
    let picked = pick_unnamed(columns, width)?;
    let types = once(Scalar::U32).chain(repeat_n(Scalar::F32, width));
    let fields = Field::packed(types.map(|scalar| (scalar, false)));
    let size = fields[width].end();

    let mut gather = Gather::new(&fields[1..], &picked, &[]);
    for row in 0u64.. {
        let record = input.take(size)?;
        match length_of(record) {
            _ if record.is_empty() => break,
            Some(other) if other != length => {
                return Err(Error::new(format!(
                    "vector {row} has {other} dimensions, but those before it have {length}"
                )));
            }
            _ if record.len() < size => return Err(truncated(row)),
            _ => gather.push(record)?,
        }
    }
    Ok(Points::new(gather.finish(), &picked, &[]))
}
