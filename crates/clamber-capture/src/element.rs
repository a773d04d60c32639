//! The types of the values in memory.

use half::f16;
use serde::{Deserialize, Serialize};

/// A type of number, by its name in NumPy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    Int8,
    Int16,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
    Float16,
    Float32,
    Float64,
}

/// The value of any [`Scalar`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Of a signed or an unsigned type.
    Integer(i128),
    /// Of any width.
    Float(f64),
}

impl Scalar {
    const ALL: [(Self, char, usize); 11] = [
        (Self::Int8, 'i', 1),
        (Self::Int16, 'i', 2),
        (Self::Int32, 'i', 4),
        (Self::Int64, 'i', 8),
        (Self::Uint8, 'u', 1),
        (Self::Uint16, 'u', 2),
        (Self::Uint32, 'u', 4),
        (Self::Uint64, 'u', 8),
        (Self::Float16, 'f', 2),
        (Self::Float32, 'f', 4),
        (Self::Float64, 'f', 8),
    ];

    /// The type with this [kind](Self::kind) and size.
    pub fn of(kind: char, bytes: usize) -> Option<Self> {
        let found = Self::ALL.iter().find(|it| (it.1, it.2) == (kind, bytes));
        found.map(|it| it.0)
    }

    /// `i`, `u` or `f`, as in NumPy.
    pub fn kind(self) -> char {
        Self::ALL[self as usize].1
    }

    /// Its size.
    pub fn bytes(self) -> usize {
        Self::ALL[self as usize].2
    }

    /// Its name in NumPy.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The number that `bytes` begin with.
    pub fn read(self, bytes: &[u8]) -> Number {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.first_chunk().copied().unwrap_or([0; N])
        }
        match self {
            Self::Int8 => Number::Integer(i8::from_le_bytes(first(bytes)).into()),
            Self::Int16 => Number::Integer(i16::from_le_bytes(first(bytes)).into()),
            Self::Int32 => Number::Integer(i32::from_le_bytes(first(bytes)).into()),
            Self::Int64 => Number::Integer(i64::from_le_bytes(first(bytes)).into()),
            Self::Uint8 => Number::Integer(u8::from_le_bytes(first(bytes)).into()),
            Self::Uint16 => Number::Integer(u16::from_le_bytes(first(bytes)).into()),
            Self::Uint32 => Number::Integer(u32::from_le_bytes(first(bytes)).into()),
            Self::Uint64 => Number::Integer(u64::from_le_bytes(first(bytes)).into()),
            Self::Float16 => Number::Float(f16::from_le_bytes(first(bytes)).into()),
            Self::Float32 => Number::Float(f32::from_le_bytes(first(bytes)).into()),
            Self::Float64 => Number::Float(f64::from_le_bytes(first(bytes))),
        }
    }

    /// The number that `bytes` begin with, in the fewest digits that tell it from all others.
    pub fn show(self, bytes: &[u8]) -> String {
        match self.read(bytes) {
            Number::Integer(value) => value.to_string(),
            Number::Float(value) if self == Self::Float64 => format!("{value:?}"),
            Number::Float(value) => format!("{:?}", value as f32),
        }
    }

    /// The bytes of a number in decimal, if the type has it.
    pub fn parse(self, text: &str) -> Option<Vec<u8>> {
        Some(match self {
            Self::Float16 => f16::from_f32(text.parse().ok()?).to_le_bytes().into(),
            Self::Float32 => text.parse::<f32>().ok()?.to_le_bytes().into(),
            Self::Float64 => text.parse::<f64>().ok()?.to_le_bytes().into(),
            _ => {
                let value: i128 = text.parse().ok()?;
                let bytes = &value.to_le_bytes()[..self.bytes()];
                (self.read(bytes) == Number::Integer(value))
                    .then_some(bytes)?
                    .into()
            }
        })
    }
}

/// A type as it lies in memory. What has no better description is an array of `uint8`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a type such as \"float32\", an array or a struct"
)]
pub enum Element {
    /// One number.
    Scalar(Scalar),
    /// An array or a vector.
    Array {
        /// The type of its elements.
        of: Box<Element>,
        /// How many there are.
        length: usize,
        /// Its size, which has room for a fourth in a vector of three.
        bytes: usize,
    },
    /// A struct.
    Struct {
        /// In order of their offsets.
        fields: Vec<Field>,
        /// Its size, with padding.
        bytes: usize,
    },
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Where it starts in the struct.
    pub offset: usize,
    /// Its type.
    pub element: Element,
}

/// The most components that a vector has.
const MAX_LANES: usize = 16;

/// Numbers of one type that follow each other within an element.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub offset: usize,
    pub scalar: Scalar,
    pub count: usize,
}

impl Element {
    /// The type of memory of which nothing is known.
    pub const BYTE: Self = Self::Scalar(Scalar::Uint8);

    /// An array without padding.
    pub fn array(of: Self, length: usize) -> Self {
        Self::Array {
            bytes: of.bytes() * length,
            of: of.into(),
            length,
        }
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        match *self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::Array { bytes, .. } | Self::Struct { bytes, .. } => bytes,
        }
    }

    /// Fails unless it has a size, and its parts lie apart within it.
    pub fn validate(&self) -> Result<(), String> {
        let end = match self {
            Self::Scalar(_) => return Ok(()),
            Self::Array { of, length, .. } => {
                of.validate()?;
                of.bytes().checked_mul(*length)
            }
            Self::Struct { fields, .. } => {
                fields.iter().try_for_each(|it| it.element.validate())?;
                fields.iter().try_fold(0, |end, field| {
                    (end <= field.offset)
                        .then(|| field.offset.checked_add(field.element.bytes()))?
                })
            }
        };
        match end.is_some_and(|end| (1..=self.bytes()).contains(&end)) {
            true => Ok(()),
            false => Err("the parts of its type do not fit in it".into()),
        }
    }

    /// All of its numbers, without its padding.
    pub(crate) fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::new();
        self.add_runs(0, 1, &mut runs);
        runs
    }

    /// Adds those of `count` elements in a row.
    fn add_runs(&self, offset: usize, count: usize, runs: &mut Vec<Run>) {
        let starts = (0..count).map(|index| offset + index * self.bytes());
        match self {
            // The components of a vector often hold unlike things, such as a position and a mass.
            &Self::Scalar(scalar) if scalar.kind() == 'f' && (2..=MAX_LANES).contains(&count) => {
                starts.for_each(|it| self.add_runs(it, 1, runs));
            }
            &Self::Scalar(scalar) => runs.push(Run {
                offset,
                scalar,
                count,
            }),
            Self::Array { of, length, .. } => starts.for_each(|it| of.add_runs(it, *length, runs)),
            Self::Struct { fields, .. } => {
                for (start, field) in starts.flat_map(|it| fields.iter().map(move |f| (it, f))) {
                    field.element.add_runs(start + field.offset, 1, runs);
                }
            }
        }
    }

    /// How C reaches the number at an offset within it, as in `.position[2]`.
    pub(crate) fn path(&self, offset: usize) -> String {
        match self {
            Self::Scalar(_) => String::new(),
            Self::Array { of, .. } => {
                format!("[{}]{}", offset / of.bytes(), of.path(offset % of.bytes()))
            }
            Self::Struct { fields, .. } => {
                let field = fields.iter().rfind(|it| it.offset <= offset);
                let path =
                    |it: &Field| format!(".{}{}", it.name, it.element.path(offset - it.offset));
                field.map(path).unwrap_or_default()
            }
        }
    }
}
