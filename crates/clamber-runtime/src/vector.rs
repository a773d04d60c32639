//! OpenCL's vector types, such as [`Float4`] for `float4`.
//!
//! Each converts to and from an array, and can be indexed like one. As in OpenCL C, a vector of
//! three has the size and alignment of a vector of four.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use crate::Element;
use crate::layout::Layout;

macro_rules! vectors {
    ($($name:ident $opencl:ident [$scalar:ty; $lanes:literal] $bytes:literal,)*) => {
        $(
            #[doc = concat!("OpenCL's `", stringify!($opencl), "`.")]
            #[derive(Clone, Copy, Default)]
            #[repr(C, align($bytes))]
            pub struct $name {
                lanes: [$scalar; $lanes],
                unused: [$scalar; $bytes / size_of::<$scalar>() - $lanes],
            }

            impl $name {
                /// Makes a vector from its components.
                pub const fn new(lanes: [$scalar; $lanes]) -> Self {
                    Self { lanes, unused: [0 as $scalar; $bytes / size_of::<$scalar>() - $lanes] }
                }
            }

            // SAFETY: the fields are numbers.
            unsafe impl Zeroable for $name {}
            // SAFETY: the fields are numbers, and together fill the alignment exactly.
            unsafe impl Pod for $name {}
            // SAFETY: OpenCL C aligns a vector to its size, rounded up to a power of two.
            unsafe impl Element for $name {
                fn layout() -> Layout {
                    Layout::of_builtin::<Self>(stringify!($opencl))
                }
            }

            impl From<[$scalar; $lanes]> for $name {
                fn from(lanes: [$scalar; $lanes]) -> Self {
                    Self::new(lanes)
                }
            }

            impl From<$name> for [$scalar; $lanes] {
                fn from(vector: $name) -> Self {
                    vector.lanes
                }
            }

            impl Deref for $name {
                type Target = [$scalar; $lanes];

                fn deref(&self) -> &Self::Target {
                    &self.lanes
                }
            }

            impl DerefMut for $name {
                fn deref_mut(&mut self) -> &mut Self::Target {
                    &mut self.lanes
                }
            }

            impl PartialEq for $name {
                fn eq(&self, other: &Self) -> bool {
                    self.lanes == other.lanes
                }
            }

            impl fmt::Debug for $name {
                fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                    formatter.debug_tuple(stringify!($name)).field(&self.lanes).finish()
                }
            }
        )*

        pub(crate) const NAMES: &[&str] = &[$(stringify!($opencl)),*];
    };
}

vectors! {
    Char2 char2 [i8; 2] 2,
    Char3 char3 [i8; 3] 4,
    Char4 char4 [i8; 4] 4,
    Char8 char8 [i8; 8] 8,
    Char16 char16 [i8; 16] 16,
    Uchar2 uchar2 [u8; 2] 2,
    Uchar3 uchar3 [u8; 3] 4,
    Uchar4 uchar4 [u8; 4] 4,
    Uchar8 uchar8 [u8; 8] 8,
    Uchar16 uchar16 [u8; 16] 16,
    Short2 short2 [i16; 2] 4,
    Short3 short3 [i16; 3] 8,
    Short4 short4 [i16; 4] 8,
    Short8 short8 [i16; 8] 16,
    Short16 short16 [i16; 16] 32,
    Ushort2 ushort2 [u16; 2] 4,
    Ushort3 ushort3 [u16; 3] 8,
    Ushort4 ushort4 [u16; 4] 8,
    Ushort8 ushort8 [u16; 8] 16,
    Ushort16 ushort16 [u16; 16] 32,
    Int2 int2 [i32; 2] 8,
    Int3 int3 [i32; 3] 16,
    Int4 int4 [i32; 4] 16,
    Int8 int8 [i32; 8] 32,
    Int16 int16 [i32; 16] 64,
    Uint2 uint2 [u32; 2] 8,
    Uint3 uint3 [u32; 3] 16,
    Uint4 uint4 [u32; 4] 16,
    Uint8 uint8 [u32; 8] 32,
    Uint16 uint16 [u32; 16] 64,
    Long2 long2 [i64; 2] 16,
    Long3 long3 [i64; 3] 32,
    Long4 long4 [i64; 4] 32,
    Long8 long8 [i64; 8] 64,
    Long16 long16 [i64; 16] 128,
    Ulong2 ulong2 [u64; 2] 16,
    Ulong3 ulong3 [u64; 3] 32,
    Ulong4 ulong4 [u64; 4] 32,
    Ulong8 ulong8 [u64; 8] 64,
    Ulong16 ulong16 [u64; 16] 128,
    Float2 float2 [f32; 2] 8,
    Float3 float3 [f32; 3] 16,
    Float4 float4 [f32; 4] 16,
    Float8 float8 [f32; 8] 32,
    Float16 float16 [f32; 16] 64,
    Double2 double2 [f64; 2] 16,
    Double3 double3 [f64; 3] 32,
    Double4 double4 [f64; 4] 32,
    Double8 double8 [f64; 8] 64,
    Double16 double16 [f64; 16] 128,
}
