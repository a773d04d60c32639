//! How far apart two numbers may be and still count as the same result.

use half::f16;
use serde::{Deserialize, Serialize};

use crate::columns::Column;
use crate::scale::Scale;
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
#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub relative: f64,
    pub absolute: f64,
    /// A float that is below this and is not 0 holds the bits of an integer.
    bits_below: f64,
}

/// What the default tolerance needs to know of a type of float.
struct Precision {
    relative: f64,
    epsilon: f64,
    smallest_normal: f64,
    /// Numbers of which none is this small do not underflow.
    near_underflow: f64,
}

impl Precision {
    fn of(scalar: Scalar) -> Option<Self> {
        let (relative, epsilon, smallest_normal, near_underflow) = match scalar {
            Scalar::Float16 => (
                1e-2,
                f16::EPSILON.into(),
                f16::MIN_POSITIVE.into(),
                f64::MAX,
            ),
            Scalar::Float32 => (1e-4, f32::EPSILON.into(), f32::MIN_POSITIVE.into(), 1e-30),
            Scalar::Float64 => (1e-10, f64::EPSILON, f64::MIN_POSITIVE, 1e-290),
            _ => return None,
        };
        Some(Self {
            relative,
            epsilon,
            smallest_normal,
            near_underflow,
        })
    }
}

/// How many steps of rounding a sum that cancels may be left with.
const ROUNDING_STEPS: f64 = 4.0;

/// The distinct magnitudes of some floats of one type that are finite and normal, in rising order.
/// Those beyond a vast gap are left out.
pub(crate) struct Magnitudes(Vec<f64>);

impl Magnitudes {
    pub fn of(scalar: Scalar, sample: impl Iterator<Item = Number>) -> Self {
        let Some(precision) = Precision::of(scalar) else {
            return Self(Vec::new());
        };
        let all = sample.filter_map(magnitude);
        let mut all = Vec::from_iter(all.filter(|&it| it >= precision.smallest_normal));
        all.sort_by(f64::total_cmp);
        all.dedup();
        // Numbers this far above both 1 and the others are markers, even if no two are equal.
        let gap =
            (all.windows(2)).position(|it| it[0].max(1.0) < it[1] * precision.epsilon.powi(2));
        all.truncate(gap.map_or(usize::MAX, |it| it + 1));
        Self(all)
    }

    /// Their lower quartile. Unlike a mean or a median, it is not raised by a marker such as
    /// `FLT_MAX`, however many elements hold that.
    pub fn typical(&self) -> Option<f64> {
        self.0.get(self.0.len() / 4).copied()
    }
}

/// That of a finite float.
pub(crate) fn magnitude(number: Number) -> Option<f64> {
    match number {
        Number::Float(it) if it.is_finite() => Some(it.abs()),
        _ => None,
    }
}

impl Tolerance {
    /// The bounds for the numbers of one column.
    ///
    /// A sum that nearly cancels has the rounding error of its terms, which are not seen. So by
    /// default each float may also be off by the relative tolerance of a typical one. Where most
    /// sums cancel, as in the spectrum of a sine, the typical one is itself such an error. That shows
    /// in its being mere rounding beside both the input and the peak, and the peak then sets the bound.
    pub(crate) fn bounds(self, column: Column, is_rounded: bool, scale: &Scale) -> Bounds {
        let Some(precision) = Precision::of(column.run.scalar) else {
            let absolute = self.absolute.unwrap_or(u8::from(is_rounded).into());
            return Bounds {
                absolute,
                ..Bounds::default()
            };
        };
        let relative = self.relative.unwrap_or(precision.relative);
        let mut bounds = Bounds {
            relative,
            absolute: self.absolute.unwrap_or(0.0),
            bits_below: 0.0,
        };
        if self.absolute.is_some() || relative == 0.0 {
            return bounds;
        }
        let written = scale.written(column);
        let typical = written.typical().unwrap_or(0.0);
        bounds.absolute = relative * typical;
        let rounding = |size: f64| ROUNDING_STEPS * precision.epsilon * size;
        if typical > 0.0
            && typical <= rounding(scale.input_norm())
            && typical <= rounding(scale.peak())
        {
            bounds.absolute = bounds.absolute.max(rounding(scale.peak()));
        }
        let least = written.0.first().copied().unwrap_or(f64::MAX);
        match least <= precision.near_underflow {
            // Devices may flush what is below the smallest normal number.
            true => bounds.absolute = bounds.absolute.max(precision.smallest_normal),
            false => bounds.bits_below = precision.smallest_normal,
        }
        bounds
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
        let is_bits = |it| magnitude(it).is_some_and(|it| it > 0.0 && it < self.bits_below);
        let (distance, larger) = distance(one, other);
        distance == 0.0
            || (distance <= self.absolute + self.relative * larger
                && !is_bits(one)
                && !is_bits(other))
    }
}
