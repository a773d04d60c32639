//! How far apart two numbers may be and still count as the same result.

use serde::{Deserialize, Serialize};

use crate::{Number, Scalar};

/// What the user allows. Either part has a default for each type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    /// As a share of the larger of two floats.
    pub relative: Option<f64>,
    /// For floats and for integers.
    pub absolute: Option<f64>,
}

/// A tolerance with its defaults filled in.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub relative: f64,
    pub absolute: f64,
}

/// The lower quartile of the distinct magnitudes among some floats. Unlike a mean or a median, it
/// is not raised by a marker such as `FLT_MAX`, however many elements hold that.
fn typical(sample: impl Iterator<Item = Number>) -> f64 {
    let magnitude = |number| match number {
        Number::Float(it) if it.is_normal() => Some(it.abs()),
        _ => None,
    };
    let mut magnitudes = Vec::from_iter(sample.filter_map(magnitude));
    magnitudes.sort_by(f64::total_cmp);
    magnitudes.dedup();
    magnitudes.get(magnitudes.len() / 4).copied().unwrap_or(0.0)
}

impl Tolerance {
    /// The bounds for numbers of one type, of which `sample` has some.
    ///
    /// A sum that nearly cancels has the rounding error of its terms, which are not seen. So by
    /// default each float may also be off by the relative tolerance of a typical one.
    pub(crate) fn bounds(
        self,
        scalar: Scalar,
        is_rounded: bool,
        sample: impl Iterator<Item = Number>,
    ) -> Bounds {
        // Devices may flush what is below the smallest normal number.
        let (relative, smallest) = match scalar {
            Scalar::Float16 => (1e-2, 6.2e-5),
            Scalar::Float32 => (1e-4, f32::MIN_POSITIVE.into()),
            Scalar::Float64 => (1e-10, f64::MIN_POSITIVE),
            _ => {
                let absolute = self.absolute.unwrap_or(u8::from(is_rounded).into());
                return Bounds {
                    relative: 0.0,
                    absolute,
                };
            }
        };
        let relative = self.relative.unwrap_or(relative);
        let usual = || match relative > 0.0 {
            true => (relative * typical(sample)).max(smallest),
            false => 0.0,
        };
        let absolute = self.absolute.unwrap_or_else(usual);
        Bounds { relative, absolute }
    }
}

/// How far apart two numbers are, and the larger magnitude. Any two NaNs are the same, and a
/// number that is not finite is infinitely far from any other.
pub(crate) fn distance(one: Number, other: Number) -> (f64, f64) {
    match (one, other) {
        (Number::Integer(a), Number::Integer(b)) => {
            ((a - b).abs() as f64, a.abs().max(b.abs()) as f64)
        }
        (Number::Float(a), Number::Float(b)) if a.is_finite() && b.is_finite() => {
            ((a - b).abs(), a.abs().max(b.abs()))
        }
        (Number::Float(a), Number::Float(b)) if a == b || (a.is_nan() && b.is_nan()) => (0.0, 1.0),
        _ => (f64::INFINITY, 1.0),
    }
}

impl Bounds {
    pub fn allow(self, one: Number, other: Number) -> bool {
        let (distance, magnitude) = distance(one, other);
        distance <= self.absolute + self.relative * magnitude
    }
}
