//! What can be passed to a kernel.

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null_mut;

use crate::layout::Layout;
use crate::{Buffer, Device, Element};

/// Something that a kernel parameter can take. The trait is sealed.
///
/// | Parameter | Argument |
/// |---|---|
/// | `T` | a `T` |
/// | `global const T*`, `constant T*` | `&Buffer<T>` or `&mut Buffer<T>` |
/// | `global T*` | `&mut Buffer<T>` |
/// | `local T*` | [`Local<T>`] |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "pass `&buffer`, `&mut buffer`, `Local::new(len)`, or a value of a fixed-width type \
            (`n as u64` for a usize)"
)]
pub trait Argument {
    #[doc(hidden)]
    fn bind(self, arguments: &mut Arguments, device: &Device);
}

/// Local memory for a `local T*` parameter. Each work-group gets its own.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Local<T> {
    /// Room for `len` elements.
    pub fn new(len: usize) -> Self {
        Self {
            len,
            element: PhantomData,
        }
    }
}

/// The arguments of one launch, with their types erased. Other crates cannot name this type, which
/// is what seals [`Argument`].
pub struct Arguments {
    pub(crate) bound: Vec<Bound>,
    /// The bytes of all that are passed by value.
    pub(crate) values: Vec<u8>,
}

pub(crate) struct Bound {
    pub type_id: TypeId,
    pub layout: fn() -> Layout,
    pub passed: Passed,
}

pub(crate) enum Passed {
    Value(Range<usize>),
    Buffer(BoundBuffer),
    Local {
        len: usize,
        bytes: usize,
    },
    /// A buffer of another device, named here.
    Foreign(String),
}

pub(crate) struct BoundBuffer {
    /// A `cl_mem` that the launch's borrow keeps alive, or null.
    pub handle: *mut c_void,
    pub bytes: usize,
    pub is_mutable: bool,
    pub is_read_only: bool,
}

impl Arguments {
    fn push<T: Element>(&mut self, passed: Passed) {
        self.bound.push(Bound {
            type_id: TypeId::of::<T>(),
            layout: T::layout,
            passed,
        });
    }

    fn push_buffer<T: Element>(&mut self, buffer: &Buffer<T>, is_mutable: bool, device: &Device) {
        if !buffer.device.is(device) {
            return self.push::<T>(Passed::Foreign(buffer.device.info().name.clone()));
        }
        let storage = buffer.storage();
        self.push::<T>(Passed::Buffer(BoundBuffer {
            handle: storage.map_or(null_mut(), |storage| storage.memory.raw()),
            bytes: buffer.bytes(),
            is_mutable,
            is_read_only: storage.is_some_and(|storage| storage.is_read_only),
        }));
    }
}

impl<T: Element> Argument for T {
    fn bind(self, arguments: &mut Arguments, _: &Device) {
        let start = arguments.values.len();
        arguments
            .values
            .extend_from_slice(bytemuck::bytes_of(&self));
        arguments.push::<T>(Passed::Value(start..start + size_of::<T>()));
    }
}

impl<T: Element> Argument for &Buffer<T> {
    fn bind(self, arguments: &mut Arguments, device: &Device) {
        arguments.push_buffer(self, false, device);
    }
}

impl<T: Element> Argument for &mut Buffer<T> {
    fn bind(self, arguments: &mut Arguments, device: &Device) {
        arguments.push_buffer(self, true, device);
    }
}

impl<T: Element> Argument for Local<T> {
    fn bind(self, arguments: &mut Arguments, _: &Device) {
        // OpenCL refuses a size of zero.
        let bytes = self.len.max(1).saturating_mul(size_of::<T>());
        arguments.push::<T>(Passed::Local {
            len: self.len,
            bytes,
        });
    }
}
