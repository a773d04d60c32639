//! The `clGet*Info` functions.

use std::ptr::null_mut;

use opencl_sys::*;

use super::{Code, Handle, call};

/// What a `clGet*Info` function is asked about.
#[derive(Clone, Copy)]
pub enum About {
    Platform(Handle),
    Device(Handle),
    Context(Handle),
    Queue(Handle),
    Memory(Handle),
    Image(Handle),
    Program(Handle),
    /// A program, and a device.
    Build(Handle, Handle),
    Kernel(Handle),
    /// A kernel, and a device.
    Group(Handle, Handle),
    /// A kernel, and the index of a parameter.
    Parameter(Handle, cl_uint),
    Event(Handle),
    /// The times of an event.
    Times(Handle),
}

/// A type of which every bit pattern is a value.
pub trait Plain: Copy {
    const ZERO: Self;
}

macro_rules! plain {
    ($($number:ty)*) => { $(impl Plain for $number { const ZERO: Self = 0; })* };
}

plain!(u8 i32 u32 u64 usize);

impl Plain for Handle {
    const ZERO: Self = Self(null_mut());
}

impl About {
    /// Fills `out`, and returns how many bytes the answer has.
    fn ask<T: Plain>(self, name: cl_uint, out: &mut [T]) -> Result<usize, Code> {
        let size = size_of_val(out);
        let out = if size == 0 {
            null_mut()
        } else {
            out.as_mut_ptr().cast()
        };
        let mut needed = 0;
        macro_rules! ask {
            ($function:ident($($object:ident),*)) => {
                call!($function($($object.0,)* name, size, out, &mut needed))
            };
        }
        // SAFETY: the handles are alive, and `out` has `size` bytes that may hold anything.
        unsafe {
            match self {
                Self::Platform(it) => ask!(clGetPlatformInfo(it)),
                Self::Device(it) => ask!(clGetDeviceInfo(it)),
                Self::Context(it) => ask!(clGetContextInfo(it)),
                Self::Queue(it) => ask!(clGetCommandQueueInfo(it)),
                Self::Memory(it) => ask!(clGetMemObjectInfo(it)),
                Self::Image(it) => ask!(clGetImageInfo(it)),
                Self::Program(it) => ask!(clGetProgramInfo(it)),
                Self::Build(it, device) => ask!(clGetProgramBuildInfo(it, device)),
                Self::Kernel(it) => ask!(clGetKernelInfo(it)),
                Self::Group(it, device) => ask!(clGetKernelWorkGroupInfo(it, device)),
                Self::Parameter(it, index) => call!(clGetKernelArgInfo(
                    it.0,
                    index,
                    name,
                    size,
                    out,
                    &mut needed
                )),
                Self::Event(it) => ask!(clGetEventInfo(it)),
                Self::Times(it) => ask!(clGetEventProfilingInfo(it)),
            }
        }?;
        Ok(needed)
    }

    /// How many bytes the answer has.
    pub fn size(self, name: cl_uint) -> Option<usize> {
        self.ask::<u8>(name, &mut []).ok()
    }

    pub fn value<T: Plain>(self, name: cl_uint) -> Option<T> {
        let mut value = [T::ZERO];
        self.ask(name, &mut value).ok().map(|_| value[0])
    }

    pub fn try_list<T: Plain>(self, name: cl_uint) -> Result<Vec<T>, Code> {
        let size = self.ask::<u8>(name, &mut [])?;
        let mut items = vec![T::ZERO; size.div_ceil(size_of::<T>())];
        self.ask(name, &mut items).map(|_| items)
    }

    /// Empty if the driver does not answer.
    pub fn list<T: Plain>(self, name: cl_uint) -> Vec<T> {
        self.try_list(name).unwrap_or_default()
    }

    /// Empty if the driver does not answer.
    pub fn text(self, name: cl_uint) -> String {
        let text = String::from_utf8_lossy(&self.list(name)).into_owned();
        text.trim_end_matches('\0').to_owned()
    }
}
