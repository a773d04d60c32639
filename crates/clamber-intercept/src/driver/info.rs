//! The `clGet*Info` functions.

use std::ptr::null_mut;

use opencl_sys::*;

use super::{Code, Device, Handle, Key, call};

/// What a `clGet*Info` function is asked about.
#[derive(Clone, Copy)]
pub enum InfoQuery<'a> {
    Platform(Handle<'a>),
    Device(Handle<'a>),
    Context(Handle<'a>),
    Queue(Handle<'a>),
    Memory(Handle<'a>),
    Image(Handle<'a>),
    Sampler(Handle<'a>),
    Program(Handle<'a>),
    /// A program, and a device.
    Build(Handle<'a>, Handle<'a>),
    Kernel(Handle<'a>),
    /// A kernel, and a device.
    Group(Handle<'a>, Handle<'a>),
    /// A kernel, and the index of a parameter.
    Parameter(Handle<'a>, cl_uint),
    Event(Handle<'a>),
    /// The times of an event.
    Times(Handle<'a>),
}

/// A type of which every bit pattern is a value.
pub trait Plain: Copy + sealed::Sealed {
    const ZERO: Self;
}

macro_rules! plain {
    ($($number:ty)*) => {$(
        impl sealed::Sealed for $number {}

        impl Plain for $number {
            const ZERO: Self = 0;
        }
    )*};
}

plain!(u8 i32 u32 u64 usize);

mod sealed {
    pub trait Sealed {}
}

impl<T: Plain, const N: usize> sealed::Sealed for [T; N] {}

impl<T: Plain, const N: usize> Plain for [T; N] {
    const ZERO: Self = [T::ZERO; N];
}

impl sealed::Sealed for Key {}

impl Plain for Key {
    const ZERO: Self = Self(0);
}

impl<'a> InfoQuery<'a> {
    /// Fills `out`, and returns how many bytes the answer has.
    fn ask<T: Plain>(self, name: cl_uint, out: &mut [T]) -> Result<usize, Code> {
        // The driver would write through the pointers that it takes to be in `out`.
        if matches!(self, Self::Program(_)) && name == CL_PROGRAM_BINARIES {
            return Err(Code(CL_INVALID_VALUE));
        }
        let size = size_of_val(out);
        let out = if size == 0 {
            null_mut()
        } else {
            out.as_mut_ptr().cast()
        };
        let mut needed = 0;
        // A checker beneath this layer would blame the program for a query about a null handle.
        let given = |it: Handle| {
            Some(it.raw())
                .filter(|it| !it.is_null())
                .ok_or(Code(CL_INVALID_VALUE))
        };
        macro_rules! ask {
            ($function:ident($($object:expr),*)) => {
                call!($function($(given($object)?,)* name, size, out, &mut needed))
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
                Self::Sampler(it) => ask!(clGetSamplerInfo(it)),
                Self::Program(it) => ask!(clGetProgramInfo(it)),
                Self::Build(it, device) => ask!(clGetProgramBuildInfo(it, device)),
                Self::Kernel(it) => ask!(clGetKernelInfo(it)),
                Self::Group(it, device) => ask!(clGetKernelWorkGroupInfo(it, device)),
                Self::Parameter(it, index) => call!(clGetKernelArgInfo(
                    it.raw(),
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

    /// What the object belongs to, and keeps alive: a device's platform, a kernel's program, an
    /// event's queue, or else its context.
    pub fn parent(self) -> Option<Handle<'a>> {
        let name = match self {
            Self::Device(_) => CL_DEVICE_PLATFORM,
            Self::Queue(_) => CL_QUEUE_CONTEXT,
            Self::Memory(_) => CL_MEM_CONTEXT,
            Self::Program(_) => CL_PROGRAM_CONTEXT,
            Self::Kernel(_) => CL_KERNEL_PROGRAM,
            Self::Event(_) => CL_EVENT_COMMAND_QUEUE,
            _ => return None,
        };
        let address: usize = self.value(name).filter(|&it| it != 0)?;
        // SAFETY: the answer is such an object.
        Some(unsafe { Handle::from_raw(address as _) })
    }

    /// The devices of a context or a program, or the one of a queue.
    pub fn devices(self) -> Vec<Device> {
        let addresses: Vec<usize> = match self {
            Self::Context(_) => self.list(CL_CONTEXT_DEVICES),
            Self::Program(_) => self.list(CL_PROGRAM_DEVICES),
            Self::Queue(_) => Vec::from_iter(self.value::<usize>(CL_QUEUE_DEVICE)),
            _ => Vec::new(),
        };
        // SAFETY: each is a device that the object keeps alive.
        let device = |address: usize| unsafe { Handle::from_raw(address as _) }.device();
        addresses.into_iter().filter_map(device).collect()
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
