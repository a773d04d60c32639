//! The types that points are made of.

use crate::Number;

/// `f32` or `f64`. Distances are computed in the same type. The trait is sealed.
pub trait Coordinate: Number + sealed::Float {}

pub(crate) mod sealed {
    /// The little arithmetic that the host does on coordinates.
    #[doc(hidden)]
    pub trait Float: Into<f64> {
        /// The exponent of the largest power of two that is safe to scale by, up or down.
        const SAFE_EXPONENT: i32;
        /// The nearest value.
        fn from_f64(value: f64) -> Self;
        /// The smallest value that is not below `value`.
        fn at_least(value: f64) -> Self;
        /// The largest value whose rounded square root is at most `self`, which is not negative.
        fn largest_square(self) -> Self;
    }
}

macro_rules! coordinates {
    ($($float:ty: $exponent:literal;)*) => {$(
        impl Coordinate for $float {}

        impl sealed::Float for $float {
            const SAFE_EXPONENT: i32 = $exponent;

            fn from_f64(value: f64) -> Self {
                value as Self
            }

            fn at_least(value: f64) -> Self {
                match value as Self {
                    nearest if f64::from(nearest) < value => nearest.next_up(),
                    nearest => nearest,
                }
            }

            fn largest_square(self) -> Self {
                let mut square = self * self;
                while square.sqrt() > self {
                    square = square.next_down();
                }
                while square.is_finite() && square.next_up().sqrt() <= self {
                    square = square.next_up();
                }
                square
            }
        }
    )*};
}

coordinates! {
    f32: 126;
    f64: 1022;
}
