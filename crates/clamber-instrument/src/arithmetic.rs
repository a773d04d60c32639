//! The operations that `--numerics` watches, and the types of their operands.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Number;
use crate::syntax::{Form, Qualified};

/// An operator, a built-in function or a conversion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Operation {
    /// The operator's sign or the function's name. A cast has none.
    pub name: String,
    pub hazard: Hazard,
    /// Those that a fault records.
    pub operands: Vec<Format>,
    pub result: Format,
}

/// What can go wrong in an operation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Hazard {
    NonFinite,
    /// The same, where each lane of the result depends on all lanes of the operands.
    NonFiniteAcrossLanes,
    Division,
    /// A factor of `mul24` or `mad24` does not fit.
    WideFactor,
    Conversion,
    /// The bounds of `clamp`, or the edges of `smoothstep`, are out of order.
    Bounds,
}

/// A scalar or a vector of numbers. It is displayed as its name in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Format {
    pub number: Number,
    /// Of one lane.
    pub bytes: u64,
    pub lanes: u64,
}

impl Format {
    /// `bool` has none.
    pub fn of(ty: &Qualified) -> Option<Self> {
        match &ty.form {
            &Form::Number(number) if ty.name != "bool" && ty.bytes <= 8 => Some(Self {
                number,
                bytes: ty.bytes,
                lanes: 1,
            }),
            Form::Vector(component, lanes @ (2 | 3 | 4 | 8 | 16)) => {
                Some(Self::of(component)?.with_lanes(*lanes))
            }
            _ => None,
        }
    }

    pub fn of_float(ty: &Qualified) -> Option<Self> {
        Self::of(ty).filter(|it| it.is_float())
    }

    pub fn is_float(self) -> bool {
        self.number == Number::Float
    }

    pub fn with_lanes(self, lanes: u64) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_number(self, number: Number) -> Self {
        Self { number, ..self }
    }

    pub fn ty(self) -> Qualified {
        let lane = Qualified::new(
            self.with_lanes(1).to_string(),
            Form::Number(self.number),
            self.bytes,
        );
        match self.lanes {
            1 => lane,
            lanes => Qualified::vector(lane, lanes),
        }
    }

    /// Of all its lanes, without padding.
    pub fn size(self) -> u64 {
        self.bytes * self.lanes
    }

    /// The type of a comparison of two such values.
    pub fn of_comparison(self) -> Self {
        let bytes = if self.lanes == 1 { 4 } else { self.bytes };
        Self { bytes, ..self }.with_number(Number::Signed)
    }

    /// For `device/numerics.cl`, from the lowest bit: four bits for the lanes less one, two for the
    /// logarithm of their size, one that is set for floats, and one that is always set.
    pub fn code(self) -> u64 {
        (self.lanes - 1)
            | u64::from(self.bytes.ilog2()) << 4
            | u64::from(self.is_float()) << 6
            | 128
    }

    /// The least and the greatest value of an integer.
    pub fn range(self) -> (i128, i128) {
        let count = 1 << (8 * self.bytes);
        match self.number {
            Number::Signed => (-count / 2, count / 2 - 1),
            _ => (0, count - 1),
        }
    }

    /// The bits of a float's positive infinity.
    pub fn infinity(self) -> u64 {
        match self.bytes {
            2 => 0x7c00,
            4 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        }
    }

    /// The float with these bits.
    pub fn float(self, bits: u64) -> f64 {
        match self.bytes {
            2 => {
                let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
                let magnitude = match exponent {
                    0 => fraction * 2f64.powi(-24),
                    31 if fraction == 0.0 => f64::INFINITY,
                    31 => f64::NAN,
                    _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
                };
                if bits >> 15 == 0 {
                    magnitude
                } else {
                    -magnitude
                }
            }
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the greatest finite float that passes `test`. All from 0 up to it must pass.
    pub fn greatest(self, test: impl Fn(f64) -> bool) -> u64 {
        let (mut passes, mut fails) = (0, self.infinity());
        while fails - passes > 1 {
            let middle = passes.midpoint(fails);
            *(if test(self.float(middle)) {
                &mut passes
            } else {
                &mut fails
            }) = middle;
        }
        passes
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = match self.number {
            Number::Signed => ["char", "short", "int", "long"],
            Number::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Number::Float => ["", "half", "float", "double"],
        };
        f.write_str(names[self.bytes.ilog2() as usize])?;
        match self.lanes {
            1 => Ok(()),
            lanes => lanes.fmt(f),
        }
    }
}
