//! Coordinates from the text encodings of PLY and PCD.

use super::Coordinates;
use super::binary::Scalar;
use crate::error::{Error, Result, quoted};
use crate::input::Input;

/// Collects the picked fields of text rows, in single precision if they are declared so and that
/// keeps every written digit. Survey coordinates are often declared `float` and are not.
pub(super) struct TextGather {
    /// For each field of a row, the dimension that it gives.
    dimension_of: Vec<Option<usize>>,
    point: Vec<f64>,
    values: Vec<f64>,
    single: bool,
}

impl TextGather {
    pub fn new(types: &[Scalar], picked: &[usize]) -> Self {
        let mut dimension_of = vec![None; types.len()];
        for (dimension, &column) in picked.iter().enumerate() {
            dimension_of[column] = Some(dimension);
        }
        let single = picked.iter().all(|&column| types[column] == Scalar::F32);
        Self {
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
            let value = fast_float2::parse(word)
                .map_err(|_| Error::new(format!("{} is not a number", quoted(word))))?;
            self.single = self.single && f32_keeps_digits(word, value);
            self.point[dimension] = value;
        }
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

/// Gives each of the next `count` lines that are not blank to `read_row`.
pub(super) fn for_each_row(
    input: &mut Input,
    count: u64,
    what: &str,
    mut read_row: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut done = 0;
    while done < count {
        let Some((line, text)) = input.next_line()? else {
            return Err(Error::truncated(count, done, what).on_line(input.line()));
        };
        if text.trim_ascii().is_empty() {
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
        if text
            .iter()
            .any(|byte| *byte != 0 && !byte.is_ascii_whitespace())
        {
            return Err(Error::at(
                line,
                "the file holds more rows than its header declares",
            ));
        }
    }
    Ok(())
}
