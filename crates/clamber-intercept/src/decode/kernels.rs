//! The making of kernels, their arguments and their launches.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::{Call, Launch, Work, tell};
use crate::driver::{self, Handle, Key};
use crate::launch::NdRange;
use crate::objects::Argument;
use crate::{Request, Tool};

pub unsafe fn create<T: Tool>(call: &Call<T>, program: Handle, name: *const c_char) -> Option<()> {
    let program = T::objects().programs.live(program);
    // SAFETY: the name is null or a C string, and the call returns an object.
    unsafe {
        let name = Some(&*driver::string(name));
        tell::<T>(call, Request::NewKernels { program, name });
        T::objects().enter_kernel(call.object()?).map(drop)
    }
}

pub unsafe fn create_all<T: Tool>(
    call: &Call<T>,
    program: Handle,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> Option<()> {
    let mut own = 0;
    let program = T::objects().programs.live(program);
    let count = if count.is_null() { &raw mut own } else { count };
    // SAFETY: the last argument is the place for a count, and the driver stores so many kernels.
    let kernels: &[Handle] = unsafe {
        // The call is forwarded before the tool sees it, since the place must not outlive this.
        call.replace_last(count);
        let result = call.forward();
        tell::<T>(
            call,
            Request::NewKernels {
                program,
                name: None,
            },
        );
        result.ok()?;
        driver::array(kernels.cast(), room.min(*count))
    };
    for &kernel in kernels {
        T::objects().enter_kernel(kernel);
    }
    Some(())
}

pub unsafe fn clone<T: Tool>(call: &Call<T>, original: Key) -> Option<()> {
    // SAFETY: the call returns an object.
    let copy = T::objects().enter_kernel(unsafe { call.object() }?)?;
    let setup = T::objects().kernels.get(original)?.setup.lock().clone();
    *copy.setup.lock() = setup;
    Some(())
}

pub unsafe fn set_argument<T: Tool>(
    call: &Call<T>,
    handle: Handle,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Option<()> {
    let (objects, index, has_value) = (T::objects(), index as usize, !value.is_null());
    let known = objects.kernels.live(handle);
    if let Some(kernel) = &known {
        tell::<T>(
            call,
            Request::SetArgument {
                kernel,
                index,
                size,
                has_value,
            },
        );
    }
    call.forward().ok()?;
    let argument = if has_value {
        // SAFETY: the driver has just read this many bytes there.
        let bytes = unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size) };
        let address = bytes.try_into().map(usize::from_ne_bytes).ok();
        Argument::Bytes {
            bytes: bytes.into(),
            memory: address.and_then(|address| objects.memory.get(Key(address))),
            data: T::Argument::default(),
        }
    } else {
        Argument::Size(size)
    };
    known
        .or_else(|| objects.kernel(handle))?
        .set(index, argument);
    Some(())
}

/// Notes a pointer that the driver has accepted as an argument.
pub fn set_pointer<T: Tool>(kernel: Key, index: cl_uint, address: usize) -> Option<()> {
    let argument = Argument::Pointer(T::objects().shared_range(address));
    T::objects()
        .kernels
        .get(kernel)?
        .set(index as usize, argument);
    Some(())
}

pub fn set_exec_info<T: Tool>(call: &Call<T>, kernel: Key) -> Option<()> {
    call.forward().ok()?;
    T::objects().kernels.get(kernel)?.setup.lock().has_exec_info = true;
    Some(())
}

pub fn launch<'a, T: Tool>(handle: Handle<'a>, range: NdRange<'a>) -> Work<'a, T> {
    let kernel = T::objects().kernels.live(handle);
    Work::Launch(Launch {
        handle,
        kernel,
        range,
    })
}

pub unsafe fn range<'a>(
    dimensions: cl_uint,
    [offset, global, local]: [*const usize; 3],
) -> NdRange<'a> {
    let sizes = |sizes: *const usize| {
        let is_readable = !sizes.is_null() && (1..=3).contains(&dimensions);
        // SAFETY: the program promises one size for each dimension.
        is_readable.then(|| unsafe { driver::array(sizes, dimensions) })
    };
    NdRange {
        dimensions,
        offset: sizes(offset),
        global: sizes(global),
        local: sizes(local),
        is_task: false,
    }
}

pub unsafe fn native<'a, T: Tool>(count: cl_uint, buffers: *const cl_mem) -> Work<'a, T> {
    // SAFETY: the program promises a list of this length.
    let buffers: &[Key] = unsafe { driver::array(buffers.cast(), count) };
    Work::Native(
        buffers
            .iter()
            .filter_map(|&it| T::objects().memory.get(it))
            .collect(),
    )
}
