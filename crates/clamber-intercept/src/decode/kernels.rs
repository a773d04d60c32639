//! The making of kernels, their arguments and their launches.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;

use super::{Call, Launch, Work, tell};
use crate::driver::{self, Handle, Key};
use crate::launch::NdRange;
use crate::objects::{Argument, ExecInfo, PointerSetter};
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
) -> Option<()> {
    let (program, name) = (T::objects().programs.live(program), None);
    tell::<T>(call, Request::NewKernels { program, name });
    call.forward().ok()?;
    // SAFETY: the fourth argument is the place for a count, and the driver stores so many kernels.
    let kernels: &[Handle] = unsafe { driver::array(kernels.cast(), room.min(call.count(3))) };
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
    // SAFETY: the program promises this many bytes there, and may be giving them as an object.
    let as_handle = (has_value && size == size_of::<cl_mem>())
        .then(|| unsafe { Handle::from_raw(value.cast::<cl_mem>().read_unaligned()) });
    let known = objects.kernels.live(handle);
    if let Some(kernel) = &known {
        tell::<T>(
            call,
            Request::SetArgument {
                kernel,
                index,
                size,
                has_value,
                as_handle,
            },
        );
    }
    call.forward().ok()?;
    let argument = if has_value {
        // SAFETY: the driver has just read this many bytes there.
        let bytes = unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size) };
        Argument::Bytes {
            bytes: bytes.into(),
            memory: as_handle.and_then(|it| objects.memory.get(it.key())),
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

pub unsafe fn set_pointer<T: Tool>(
    call: &Call<T>,
    handle: Handle,
    index: cl_uint,
    address: usize,
) -> Option<()> {
    let (index, pointer) = (index as usize, T::objects().shared.pointer(address));
    if let Some(kernel) = &T::objects().kernels.live(handle) {
        tell::<T>(
            call,
            Request::SetPointer {
                kernel,
                index,
                pointer: &pointer,
            },
        );
    }
    call.forward().ok()?;
    // SAFETY: every function that sets a pointer takes a kernel, an index and an address.
    let setter = PointerSetter(unsafe { call.function() }?);
    (T::objects().kernel(handle)?).set(index, Argument::Pointer(pointer, setter));
    Some(())
}

pub unsafe fn set_exec_info<T: Tool>(
    call: &Call<T>,
    kernel: Key,
    name: cl_uint,
    size: usize,
    value: *const c_void,
) -> Option<()> {
    call.forward().ok()?;
    // SAFETY: the driver has just read this many bytes there, and that is the function's type.
    let (bytes, function) = unsafe {
        (
            driver::array(value.cast::<u8>(), size as cl_uint),
            call.function()?,
        )
    };
    let addresses = match ExecInfo::<T>::LISTS.contains(&name) {
        true => bytes.as_chunks().0,
        false => &[],
    };
    let pointer = |address: &_| T::objects().shared.pointer(usize::from_ne_bytes(*address));
    let info = Arc::new(ExecInfo {
        function,
        name,
        bytes: bytes.to_vec(),
        pointers: addresses.iter().map(pointer).collect(),
    });
    let kernel = T::objects().kernels.get(kernel)?;
    let all = &mut kernel.setup.lock().exec_info;
    all.retain(|it| it.name != name);
    all.push(info);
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
