//! The element types that the primitives compute with.

use std::fmt::Debug;

use clamber_runtime::Element;

/// `u32`, `i32`, `u64`, `i64`, `f32` or `f64`. The trait is sealed.
///
/// Floats are ordered as in NumPy: the two zeros are equal, and NaN is above everything.
pub trait Number: Element + Debug + PartialOrd + sealed::Scalar {}

pub(crate) mod sealed {
    /// How kernels see a [`Number`](super::Number).
    #[doc(hidden)]
    pub trait Scalar {
        /// The unsigned integer of the same size.
        type Bits: super::Number;
        /// The OpenCL C name.
        const C_NAME: &'static str;
        /// Whether it is a floating-point type.
        const IS_FLOAT: bool;
        /// Whether it is a signed integer.
        const IS_SIGNED: bool;
        /// The value whose bits are the low bits of `word`.
        fn from_word(word: u64) -> Self;
    }
}

macro_rules! numbers {
    ($($rust:ty: $bits:ty, $name:literal, $float:literal, $signed:literal;)*) => {$(
        impl Number for $rust {}

        impl sealed::Scalar for $rust {
            type Bits = $bits;
            const C_NAME: &'static str = $name;
            const IS_FLOAT: bool = $float;
            const IS_SIGNED: bool = $signed;

            fn from_word(word: u64) -> Self {
                bytemuck::cast(word as $bits)
            }
        }
    )*};
}

numbers! {
    u32: u32, "uint", false, false;
    i32: u32, "int", false, true;
    u64: u64, "ulong", false, false;
    i64: u64, "long", false, true;
    f32: u32, "float", true, false;
    f64: u64, "double", true, false;
}
