//! Coordinates from binary records, for every format that has them.

use std::io::Read;

use half::f16;

use super::{Coordinates, column_label, would_round};
use crate::error::{Error, Result};
use crate::input::BLOCK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// The type that NumPy and PCD spell as a letter and a size in bytes.
    pub fn from_letter(letter: u8, size: u64) -> Option<Self> {
        Some(match (letter.to_ascii_lowercase(), size) {
            (b'i', 1) => Self::I8,
            (b'i', 2) => Self::I16,
            (b'i', 4) => Self::I32,
            (b'i', 8) => Self::I64,
            (b'u' | b'b', 1) => Self::U8,
            (b'u', 2) => Self::U16,
            (b'u', 4) => Self::U32,
            (b'u', 8) => Self::U64,
            (b'f', 2) => Self::F16,
            (b'f', 4) => Self::F32,
            (b'f', 8) => Self::F64,
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether to search in single precision. Wider integers would fit, but not their squares.
    fn suits_f32(self) -> bool {
        matches!(self, Self::I8 | Self::U8 | Self::F16 | Self::F32)
    }
}

/// Where a value lies in its record and how it is encoded.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub scalar: Scalar,
    pub big_endian: bool,
    pub offset: usize,
}

impl Field {
    /// The fields of a record that holds these types without padding.
    pub fn packed(types: impl IntoIterator<Item = (Scalar, bool)>) -> Vec<Self> {
        let mut offset = 0;
        let place = |(scalar, big_endian): (Scalar, bool)| {
            let field = Self {
                scalar,
                big_endian,
                offset,
            };
            offset = field.end();
            field
        };
        types.into_iter().map(place).collect()
    }

    pub fn end(&self) -> usize {
        self.offset + self.scalar.size()
    }

    #[inline]
    pub fn read(&self, record: &[u8]) -> f64 {
        match self.scalar {
            Scalar::I8 => i8::from_le_bytes(self.little_endian(record)).into(),
            Scalar::I16 => i16::from_le_bytes(self.little_endian(record)).into(),
            Scalar::I32 => i32::from_le_bytes(self.little_endian(record)).into(),
            Scalar::I64 => i64::from_le_bytes(self.little_endian(record)) as f64,
            Scalar::U8 => u8::from_le_bytes(self.little_endian(record)).into(),
            Scalar::U16 => u16::from_le_bytes(self.little_endian(record)).into(),
            Scalar::U32 => u32::from_le_bytes(self.little_endian(record)).into(),
            Scalar::U64 => u64::from_le_bytes(self.little_endian(record)) as f64,
            Scalar::F16 => f16::from_le_bytes(self.little_endian(record)).into(),
            Scalar::F32 => f32::from_le_bytes(self.little_endian(record)).into(),
            Scalar::F64 => f64::from_le_bytes(self.little_endian(record)),
        }
    }

    /// The value of a 64-bit integer, if no double equals it.
    #[inline]
    fn inexact(&self, record: &[u8]) -> Option<i128> {
        let bits = u64::from_le_bytes(self.little_endian(record));
        let is_negative = self.scalar == Scalar::I64 && (bits as i64) < 0;
        let size = if is_negative {
            bits.wrapping_neg()
        } else {
            bits
        };
        let spare = u64::BITS - f64::MANTISSA_DIGITS;
        (size >> f64::MANTISSA_DIGITS != 0 && size.leading_zeros() + size.trailing_zeros() < spare)
            .then(|| i128::from(size) * if is_negative { -1 } else { 1 })
    }

    #[inline]
    fn little_endian<const N: usize>(&self, record: &[u8]) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&record[self.offset..][..N]);
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }
}

/// Collects the picked fields of records as coordinates.
pub(super) struct Gather {
    fields: Vec<Field>,
    /// The dimensions that hold 64-bit integers, and what messages call their columns.
    wide: Vec<(usize, String)>,
    rows: u64,
    coordinates: Coordinates,
}

impl Gather {
    /// `names` are those of all the `fields`, or empty.
    pub fn new(fields: &[Field], picked: &[usize], names: &[String]) -> Self {
        let fields: Vec<_> = picked.iter().map(|&column| fields[column]).collect();
        let wide = (0..fields.len())
            .filter(|&dimension| matches!(fields[dimension].scalar, Scalar::I64 | Scalar::U64))
            .map(|dimension| (dimension, column_label(names, picked[dimension])))
            .collect();
        let coordinates = if fields.iter().all(|field| field.scalar.suits_f32()) {
            Coordinates::F32(Vec::new())
        } else {
            Coordinates::F64(Vec::new())
        };
        Self {
            fields,
            wide,
            rows: 0,
            coordinates,
        }
    }

    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.push_from(|_| record)
    }

    /// Appends `count` points from data that is stored column by column. Each field locates the
    /// first point's value, and its stride is the distance to the next point's.
    pub fn extend_from_columns(
        &mut self,
        data: &[u8],
        count: usize,
        strides: &[usize],
    ) -> Result<()> {
        (0..count).try_for_each(|row| self.push_from(|dimension| &data[row * strides[dimension]..]))
    }

    #[inline]
    fn push_from<'a>(&mut self, record_of: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        for (dimension, column) in &self.wide {
            if let Some(value) = self.fields[*dimension].inexact(record_of(*dimension)) {
                return Err(would_round(value, self.rows, column));
            }
        }
        let point = (self.fields.iter().enumerate())
            .map(|(dimension, field)| field.read(record_of(dimension)));
        match &mut self.coordinates {
            Coordinates::F32(values) => values.extend(point.map(|value| value as f32)),
            Coordinates::F64(values) => values.extend(point),
        }
        self.rows += 1;
        Ok(())
    }

    /// Appends records of `size` bytes, which must not be 0.
    pub fn extend(&mut self, records: &[u8], size: usize) -> Result<()> {
        (records.chunks_exact(size)).try_for_each(|record| self.push(record))
    }

    /// Appends the next `count` records of `size` bytes.
    pub fn read(&mut self, input: &mut dyn Read, count: u64, size: usize) -> Result<()> {
        let (mut done, mut block) = (0, Vec::new());
        while done < count {
            let wanted = (count - done).min(BLOCK.div_ceil(size) as u64) * size as u64;
            block.clear();
            input.take(wanted).read_to_end(&mut block)?;
            done += (block.len() / size) as u64;
            if (block.len() as u64) < wanted {
                return Err(Error::truncated(count, done, "points"));
            }
            self.extend(&block, size)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Coordinates {
        self.coordinates
    }
}
