//! NumPy's array format: a matrix with a row for each point, or a vector of records.

use std::io::Read;
use std::iter::repeat_n;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::binary::{Field, Gather, Scalar};
use super::{Points, check_width, pick_named, pick_unnamed};
use crate::columns::Columns;
use crate::error::{Error, Result, quoted};
use crate::input::{Input, LONGEST_RECORD};

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy itself refuses more than 10,000 bytes unless told otherwise.
const LONGEST_HEADER: u64 = 64 << 10;

/// The literal parser takes time exponential in nesting; a record type needs four levels.
const DEEPEST_HEADER: i32 = 5;

pub(super) fn read(mut input: Input, columns: Option<&Columns>) -> Result<Points> {
    let points = read_array(&mut input, columns)?;
    input.expect_end()?;
    Ok(points)
}

pub(super) fn read_array(input: &mut dyn Read, columns: Option<&Columns>) -> Result<Points> {
    let header = read_header(input)?;
    match (&header.dtype(), header.shape()) {
        (DType::Record(members), &[count]) => read_records(input, members, count, columns),
        (dtype, &[count]) => read_matrix(input, dtype, [count, 1], Order::C, columns),
        (dtype @ DType::Plain(_), &[count, width]) => {
            read_matrix(input, dtype, [count, width], header.order(), columns)
        }
        (_, shape) => Err(Error::new(format!(
            "the array has shape {shape:?}; reshape it to one row for each point"
        ))),
    }
}

/// The next `len` bytes, or fewer at the end.
fn take(input: &mut dyn Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `npyz` trusts a header's length and depth, so it is given a copy that has been checked.
pub(super) fn read_header(input: &mut dyn Read) -> Result<NpyHeader> {
    if take(input, MAGIC.len() as u64)? != MAGIC {
        return Err(Error::new(
            "this is not an NPY file: it does not begin with NumPy's mark",
        ));
    }
    let mut next = |len| {
        let whole = Some(take(input, len)?).filter(|bytes| bytes.len() as u64 == len);
        whole.ok_or_else(|| Error::new("the file is truncated: it ends within the NPY header"))
    };
    let length = match next(2)?[0] {
        1 => next(2)?,
        2 | 3 => next(4)?,
        other => return Err(Error::new(format!("NPY version {other} is not supported"))),
    };
    let length = (length.iter()).rfold(0, |high, &low| high << 8 | u64::from(low));
    if length > LONGEST_HEADER {
        return Err(Error::new(format!(
            "the NPY header claims {length} bytes; the limit is 64 KiB"
        )));
    }
    let text = next(length)?;
    let invalid = || Error::new(format!("the NPY header is not valid: {}", quoted(&text)));
    let copy = checked_copy(String::from_utf8_lossy(&text).trim()).ok_or_else(invalid)?;
    let length = (copy.len() as u32).to_le_bytes();
    let copy = [MAGIC, &[3, 0], &length, copy.as_bytes()].concat();
    NpyHeader::from_reader(&copy[..]).map_err(|_| invalid())
}

/// The header, if its brackets nest no deeper than the limit. Escapes and triple quotes, which
/// could hide some from this count, are refused. A type such as `f8` or `=f8`, which NumPy accepts
/// and `npyz` does not, gets its byte order.
fn checked_copy(text: &str) -> Option<String> {
    if ["\\", "'''", "\"\"\""].iter().any(|it| text.contains(it)) {
        return None;
    }
    let (mut copy, mut depth, mut quote) = (String::new(), 0, None);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let mut order = None;
        match (quote, letter) {
            (None, '\'' | '"') => {
                quote = Some(letter);
                let before = copy.trim_end();
                if before.ends_with(':') || (depth > 1 && before.ends_with(',')) {
                    let given = letters.next_if(|it| "<>|=".contains(*it));
                    order = match (given, letters.peek()) {
                        (Some('|'), Some('f' | 'i' | 'u')) | (Some('=') | None, _) => Some('<'),
                        _ => given,
                    };
                }
            }
            (None, '(' | '[' | '{') if depth == DEEPEST_HEADER => return None,
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
        copy.push(letter);
        copy.extend(order);
    }
    Some(copy)
}

/// Whether the type is text or padding.
pub(super) fn is_text(dtype: &DType) -> bool {
    use TypeChar::{ByteStr, RawData, UnicodeStr};
    matches!(dtype, DType::Plain(it) if matches!(it.type_char(), ByteStr | UnicodeStr | RawData))
}

/// A type of number, and whether it is big-endian.
fn numeric(dtype: &DType) -> Result<(Scalar, bool)> {
    if let DType::Plain(plain) = dtype
        && let [letter @ b'a'..=b'z'] = *plain.type_char().to_str().as_bytes()
        && let Some(scalar) = Scalar::from_letter(letter, plain.size_field())
    {
        return Ok((scalar, plain.endianness() == Endianness::Big));
    }
    Err(Error::new(format!(
        "the array's dtype {} is not supported; save integers or floats of up to 64 bits",
        quoted(dtype.descr().trim_matches('\''))
    )))
}

fn read_matrix(
    input: &mut dyn Read,
    dtype: &DType,
    [count, width]: [u64; 2],
    order: Order,
    columns: Option<&Columns>,
) -> Result<Points> {
    let (scalar, big_endian) = numeric(dtype)?;
    let width = check_width(width)?;
    let picked = pick_unnamed(columns, width)?;
    let row_size = width * scalar.size();
    let mut fields = Field::packed(repeat_n((scalar, big_endian), width));
    if order == Order::C {
        let mut gather = Gather::new(&fields, &picked, &[]);
        gather.read(input, count, row_size)?;
        return Ok(Points::new(gather.finish(), &picked, &[]));
    }
    let size = count.saturating_mul(row_size as u64);
    let data = take(input, size)?;
    if (data.len() as u64) < size {
        return Err(Error::truncated(size, data.len() as u64, "bytes of data"));
    }
    for field in &mut fields {
        field.offset *= count as usize;
    }
    let mut gather = Gather::new(&fields, &picked, &[]);
    gather.extend_from_columns(&data, count as usize, &vec![scalar.size(); picked.len()])?;
    Ok(Points::new(gather.finish(), &picked, &[]))
}

/// Reads a structured array. Its numeric members are the columns; text and padding are passed over.
fn read_records(
    input: &mut dyn Read,
    members: &[npyz::Field],
    count: u64,
    columns: Option<&Columns>,
) -> Result<Points> {
    let (mut fields, mut names, mut offset) = (Vec::new(), Vec::new(), 0);
    for member in members {
        if !is_text(&member.dtype) {
            let (scalar, big_endian) = numeric(&member.dtype)?;
            fields.push(Field {
                scalar,
                big_endian,
                offset,
            });
            names.push(member.name.clone());
        }
        offset = (member.dtype.num_bytes())
            .and_then(|size| size.checked_add(offset))
            .filter(|end| *end <= LONGEST_RECORD)
            .ok_or_else(|| Error::new("the array's records are larger than the limit of 64 MiB"))?;
    }
    let picked = pick_named(columns, &names)?;
    let mut gather = Gather::new(&fields, &picked, &names);
    gather.read(input, count, offset)?;
    Ok(Points::new(gather.finish(), &picked, &names))
}
