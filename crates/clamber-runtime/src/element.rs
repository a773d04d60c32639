//! The types that buffers can hold.

use bytemuck::Pod;

use crate::layout::Layout;

/// A type with the same bytes on the host and on a device: a scalar, a [vector](crate::vector),
/// or a struct with `#[derive(Element)]`.
///
/// # Safety
/// Derive this trait. Implementing it by hand is not supported.
#[diagnostic::on_unimplemented(
    note = "devices take fixed-width numbers, `clamber::vector` types and structs with \
            #[derive(Element)]; use u8 for bool and u64 for usize"
)]
pub unsafe trait Element: Pod + Send + Sync {
    /// The type's name in OpenCL C.
    fn type_name() -> String {
        Self::layout().name.to_owned()
    }

    #[doc(hidden)]
    fn layout() -> Layout;
}

macro_rules! scalars {
    ($($rust:ident $opencl:ident,)*) => {
        $(
            // SAFETY: OpenCL C fixes the width and representation of this type.
            unsafe impl Element for $rust {
                fn layout() -> Layout {
                    Layout::of_builtin::<Self>(stringify!($opencl))
                }
            }
        )*

        /// Each scalar's name in OpenCL C and in Rust.
        pub(crate) const SCALARS: &[(&str, &str)] = &[$((stringify!($opencl), stringify!($rust))),*];
    };
}

scalars! {
    i8 char, u8 uchar, i16 short, u16 ushort, i32 int, u32 uint, i64 long, u64 ulong,
    f32 float, f64 double,
}

/// The name of every scalar and vector type in OpenCL C that has an [`Element`].
pub(crate) fn builtin_names() -> impl Iterator<Item = &'static str> + Clone {
    SCALARS
        .iter()
        .map(|(name, _)| *name)
        .chain(crate::vector::NAMES.iter().copied())
}
