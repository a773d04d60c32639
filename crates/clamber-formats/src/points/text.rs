//! Coordinates from the rows of PLY, PCD, OBJ and OFF as text.

use std::ops::Range;

use super::binary::Scalar;
use super::{Coordinates, column_label, would_round};
use crate::error::{Error, Result, quoted};
use crate::input::{Input, words};

/// Collects the picked fields of text rows, in single precision if they are declared so and that
/// keeps every written digit. Survey coordinates are often declared `float` and are not.
pub(super) struct TextGather<'a> {
    types: &'a [Scalar],
    names: &'a [String],
    /// For each field of a row, the dimension that it gives.
    dimension_of: Vec<Option<usize>>,
    point: Vec<f64>,
    values: Vec<f64>,
    single: bool,
}

impl<'a> TextGather<'a> {
    pub fn new(types: &'a [Scalar], picked: &[usize], names: &'a [String]) -> Self {
        let mut dimension_of = vec![None; types.len()];
        for (dimension, &column) in picked.iter().enumerate() {
            dimension_of[column] = Some(dimension);
        }
        let single = picked.iter().all(|&column| types[column] == Scalar::F32);
        Self {
            types,
            names,
            dimension_of,
            point: vec![0.0; picked.len()],
            values: Vec::new(),
            single,
        }
    }

    /// Takes one field of the current row.
    #[inline]
    pub fn set(&mut self, column: usize, word: &[u8]) -> Result<()> {
        if let Some(dimension) = self.dimension_of[column] {
            let value: f64 = fast_float2::parse(word)
                .map_err(|_| Error::new(format!("{} is not a number", quoted(word))))?;
            if value.abs() >= (1u64 << f64::MANTISSA_DIGITS) as f64
                && is_rounded_integer(word, value, self.types[column])
            {
                let row = (self.values.len() / self.point.len()) as u64;
                let column = column_label(self.names, column);
                return Err(would_round(quoted(word), row, &column));
            }
            self.single = self.single && f32_keeps_digits(word, value);
            self.point[dimension] = value;
        }
        Ok(())
    }

    /// Takes a whole row, which must have every field.
    pub fn push_row<'w>(&mut self, words: impl Iterator<Item = &'w [u8]>) -> Result<()> {
        let (expected, mut found) = (self.types.len(), 0);
        for word in words {
            if found < expected {
                self.set(found, word)?;
            }
            found += 1;
        }
        if found != expected {
            let cause = format!("expected {expected} values, but found {found}");
            return Err(Error::new(cause));
        }
        self.end_row();
        Ok(())
    }

    pub fn end_row(&mut self) {
        self.values.extend_from_slice(&self.point);
    }

    pub fn finish(self) -> Coordinates {
        if self.single {
            Coordinates::F32(self.values.iter().map(|&value| value as f32).collect())
        } else {
            Coordinates::F64(self.values)
        }
    }
}

/// Whether `word` is an integer other than `value`. A float may be written as its shortest digits,
/// filled up with zeros.
#[cold]
fn is_rounded_integer(word: &[u8], value: f64, declared: Scalar) -> bool {
    let word = String::from_utf8_lossy(word);
    let (whole, fraction) = word.split_once('.').unwrap_or((&word, ""));
    let (digits, size) = (whole.trim_start_matches(['+', '-', '0']), value.abs());
    digits.bytes().all(|byte| byte.is_ascii_digit())
        && fraction.bytes().all(|byte| byte == b'0')
        && digits != format!("{size:.0}")
        && !(declared.is_float() && digits == size.to_string())
}

/// Whether the nearest `f32`, printed to as many places as `word` has, reads the same.
fn f32_keeps_digits(word: &[u8], value: f64) -> bool {
    if !value.is_finite() {
        return true;
    }
    let (mantissa, exponent) = match word.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (
            &word[..at],
            fast_float2::parse(&word[at + 1..]).unwrap_or(0.0),
        ),
        None => (word, 0.0),
    };
    let decimals = mantissa
        .iter()
        .rev()
        .position(|byte| *byte == b'.')
        .unwrap_or(0);
    let last_place = 10f64.powi((exponent - decimals as f64) as i32);
    // A little over a half, so that an exact tie survives the rounding of this arithmetic.
    (f64::from(value as f32) - value).abs() <= 0.5001 * last_place
}

/// The words of a line before any comment.
pub(super) fn row_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(line).take_while(|word| !word.starts_with(b"#"))
}

/// Gives `read_row` the next lines that are neither blank nor comments, one for each of `rows`.
pub(super) fn for_each_row(
    input: &mut Input,
    rows: Range<u64>,
    what: &str,
    mut read_row: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (mut done, count) = (rows.start, rows.end);
    while done < count {
        let Some((line, text)) = input.next_line()? else {
            return Err(Error::truncated(count, done, what).on_line(input.line()));
        };
        if matches!(text.trim_ascii_start(), [] | [b'#', ..]) {
            continue;
        }
        if let Err(error) = read_row(text) {
            let cut_short = done + 1 < count && input.peek(1)?.is_empty();
            let error = if cut_short {
                Error::truncated(count, done, what)
            } else {
                error
            };
            return Err(error.on_line(line));
        }
        done += 1;
    }
    Ok(())
}

pub(super) fn expect_no_more_rows(input: &mut Input) -> Result<()> {
    while let Some((line, text)) = input.next_line()? {
        if row_words(text).flatten().any(|byte| *byte != 0) {
            return Err(Error::at(
                line,
                "the file holds more rows than its header declares",
            ));
        }
    }
    Ok(())
}
