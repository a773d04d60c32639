//! NumPy's array format: a matrix with a row for each point, or a vector of records.

use std::iter::repeat_n;

use py_literal::Value;

use super::binary::{Field, Gather, Scalar};
use super::{Points, check_width, pick_named, pick_unnamed};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{Input, LONGEST_RECORD};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses more than 10,000 bytes unless told otherwise.
const LONGEST_HEADER: usize = 64 << 10;

/// The literal parser takes time exponential in nesting; a record type needs four levels.
const DEEPEST_HEADER: i32 = 5;

struct Header {
    dtype: Value,
    fortran_order: bool,
    shape: Vec<u64>,
}

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let header = read_header(&mut input)?;
    let points = match (&header.dtype, &header.shape[..]) {
        (Value::List(members), &[count]) => read_records(&mut input, members, count, columns)?,
        (Value::String(dtype), &[count]) => {
            read_matrix(&mut input, dtype, count, 1, false, columns)?
        }
        (Value::String(dtype), &[count, width]) => read_matrix(
            &mut input,
            dtype,
            count,
            width,
            header.fortran_order,
            columns,
        )?,
        (_, shape) => {
            return Err(Error::new(format!(
                "the array has shape {shape:?}; reshape it to one row for each point"
            )));
        }
    };
    input.expect_end()?;
    Ok(points)
}

fn read_header(input: &mut Input) -> Result<Header> {
    let truncated = || Error::new("the file is truncated: it ends within the NPY header");
    if input.take(MAGIC.len())? != MAGIC {
        return Err(Error::new(
            "this is not an NPY file: it does not begin with NumPy's mark",
        ));
    }
    let length_size = match *input.take(2)? {
        [1, _] => 2,
        [2 | 3, _] => 4,
        [major, minor] => {
            return Err(Error::new(format!(
                "NPY version {major}.{minor} is not supported"
            )));
        }
        _ => return Err(truncated()),
    };
    let length = match *input.take(length_size)? {
        [a, b] if length_size == 2 => u16::from_le_bytes([a, b]) as usize,
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]) as usize,
        _ => return Err(truncated()),
    };
    if length > LONGEST_HEADER {
        return Err(Error::new(format!(
            "the NPY header claims {length} bytes; the limit is 64 KiB"
        )));
    }
    let text = input.take(length)?;
    if text.len() < length {
        return Err(truncated());
    }
    parse_header(text)
        .ok_or_else(|| Error::new(format!("the NPY header is not valid: {}", quoted(text))))
}

/// Whether brackets nest no deeper than the limit. Escapes and triple quotes, which could hide
/// some from this count, are refused.
fn is_shallow(text: &[u8]) -> bool {
    let (mut depth, mut quote) = (0, None);
    for &byte in text {
        match (quote, byte) {
            (_, b'\\') => return false,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') if depth == DEEPEST_HEADER => return false,
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth -= 1,
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    !text.windows(3).any(|run| run == b"'''" || run == b"\"\"\"")
}

fn parse_header(text: &[u8]) -> Option<Header> {
    if !is_shallow(text) {
        return None;
    }
    let literal: Value = String::from_utf8_lossy(text).trim().parse().ok()?;
    let entries = literal.as_dict()?;
    let entry = |name: &str| {
        let found = entries
            .iter()
            .find(|(key, _)| key.as_string().is_some_and(|key| key == name));
        found.map(|(_, value)| value)
    };
    let extent = |value: &Value| u64::try_from(value.as_integer()?).ok();
    Some(Header {
        dtype: entry("descr")?.clone(),
        fortran_order: entry("fortran_order")?.as_boolean()?,
        shape: entry("shape")?
            .as_tuple()?
            .iter()
            .map(extent)
            .collect::<Option<_>>()?,
    })
}

/// Splits a type such as `<f4` into whether it is big-endian, its letter and its size.
fn split_dtype(dtype: &str) -> Option<(bool, u8, u64)> {
    let code = dtype.trim_start_matches(['<', '>', '|', '=']);
    Some((
        dtype.starts_with('>'),
        *code.as_bytes().first()?,
        code.get(1..)?.parse().ok()?,
    ))
}

fn numeric_dtype(dtype: &str) -> Result<(Scalar, bool)> {
    split_dtype(dtype)
        .filter(|(_, letter, _)| letter.is_ascii_lowercase())
        .and_then(|(big_endian, letter, size)| {
            Some((Scalar::from_letter(letter, size)?, big_endian))
        })
        .ok_or_else(|| unsupported(dtype))
}

fn unsupported(dtype: &str) -> Error {
    Error::new(format!(
        "the array's dtype {} is not supported; save integers or floats of up to 64 bits",
        quoted(dtype)
    ))
}

fn read_matrix(
    input: &mut Input,
    dtype: &str,
    count: u64,
    width: u64,
    fortran_order: bool,
    columns: Option<&Columns>,
) -> Result<Points> {
    let (scalar, big_endian) = numeric_dtype(dtype)?;
    let width = check_width(width)?;
    let picked = pick_unnamed(columns, width)?;
    let row_size = width * scalar.size();
    if !fortran_order {
        let fields = Field::packed(repeat_n((scalar, big_endian), width));
        let mut gather = Gather::picking(&fields, &picked);
        gather.read(input, count, row_size)?;
        return Ok(Points::new(gather.finish(), &picked, &[]));
    }
    let size = count.saturating_mul(row_size as u64);
    let data = input.take(size.try_into().unwrap_or(usize::MAX))?;
    if (data.len() as u64) < size {
        return Err(Error::truncated(size, data.len() as u64, "bytes of data"));
    }
    let column_size = data.len() / width;
    let first_of = |column: &usize| Field {
        scalar,
        big_endian,
        offset: column * column_size,
    };
    let mut gather = Gather::new(picked.iter().map(first_of).collect());
    gather.extend_from_columns(data, count as usize, &vec![scalar.size(); picked.len()]);
    Ok(Points::new(gather.finish(), &picked, &[]))
}

/// Reads a structured array. Its numeric members are the columns; text and padding are passed over.
fn read_records(
    input: &mut Input,
    members: &[Value],
    count: u64,
    columns: Option<&Columns>,
) -> Result<Points> {
    let (mut fields, mut names, mut offset) = (Vec::new(), Vec::new(), 0);
    for member in members {
        let Some([Value::String(name), Value::String(dtype)]) =
            member.as_tuple().map(Vec::as_slice)
        else {
            return Err(unsupported(&member.to_string()));
        };
        let size = match split_dtype(dtype) {
            Some((_, b'V' | b'S', bytes)) => bytes,
            Some((_, b'U', characters)) => characters.saturating_mul(4),
            _ => {
                let (scalar, big_endian) = numeric_dtype(dtype)?;
                fields.push(Field {
                    scalar,
                    big_endian,
                    offset,
                });
                names.push(name.clone());
                scalar.size() as u64
            }
        };
        if size.saturating_add(offset as u64) > LONGEST_RECORD as u64 {
            return Err(Error::new(
                "the array's records are larger than the limit of 64 MiB",
            ));
        }
        offset += size as usize;
    }
    let picked = pick_named(columns, &names)?;
    let mut gather = Gather::picking(&fields, &picked);
    gather.read(input, count, offset)?;
    Ok(Points::new(gather.finish(), &picked, &names))
}
