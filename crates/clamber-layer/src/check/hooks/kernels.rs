//! The making of kernels, their arguments and their launches.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use clamber_report::Check;
use opencl_sys::*;

use super::programs::explain_unbuilt;
use crate::call::{Call, Hooked, guard};
use crate::check::command::Command;
use crate::check::launch::{self, Grid};
use crate::check::mismatch::HostType;
use crate::check::objects::{Argument, KERNELS, Kernel, MEMORY, PROGRAMS};
use crate::check::{explain, launcher};
use crate::driver::{self, About, Handle};

pub unsafe fn create(call: &Call, program: cl_program, name: *const c_char) -> Hooked {
    let kernel = call.forward_or(|code| {
        let program = PROGRAMS.get(Handle(program))?;
        // SAFETY: the name is null or a C string.
        let name = unsafe { driver::string(name) };
        match code {
            // PyOpenCL looks for a kernel by the name of any attribute that a program lacks.
            CL_INVALID_KERNEL_NAME if name.starts_with('_') => {
                call.excuse();
                None
            }
            CL_INVALID_KERNEL_NAME => Some(explain::kernel_name(&name, &program.kernel_names())),
            CL_INVALID_PROGRAM_EXECUTABLE => explain_unbuilt(&program),
            _ => None,
        }
    })?;
    Kernel::adopt(kernel).map(drop)
}

pub unsafe fn create_all(
    call: &Call,
    program: cl_program,
    capacity: cl_uint,
    kernels: *mut cl_kernel,
    _: *mut cl_uint,
) -> Hooked {
    call.forward_or(|code| {
        (code == CL_INVALID_PROGRAM_EXECUTABLE).then_some(())?;
        explain_unbuilt(&*PROGRAMS.get(Handle(program))?)
    })?;
    let count: usize = About::Program(Handle(program)).value(CL_PROGRAM_NUM_KERNELS)?;
    // SAFETY: the driver has just stored this many, unless the pointer is null.
    for &kernel in unsafe { driver::array(kernels, capacity.min(count as cl_uint)) } {
        Kernel::adopt(Handle(kernel));
    }
    Some(())
}

pub fn clone(call: &Call, original: cl_kernel) -> Hooked {
    let copy = Kernel::adopt(call.forward().ok()?)?;
    let setup = KERNELS.get(Handle(original))?.setup.lock().clone();
    *copy.setup.lock() = setup;
    Some(())
}

pub unsafe fn set_argument(
    call: &Call,
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Hooked {
    let kernel = KERNELS.get(Handle(kernel))?;
    let accepted = call.forward_or(|code| {
        let count = kernel.setup.lock().arguments.len();
        if index as usize >= count {
            return Some(explain::argument_index(&kernel.name, index, count));
        }
        let parameter = kernel.parameter(index as usize)?;
        let wrong_size = explain::value_size(&kernel.name, &parameter, size);
        match wrong_size.filter(|_| !value.is_null()) {
            Some(finding) if launcher::wants(Check::Host) => {
                call.report(finding);
                None
            }
            _ => explain::argument(&kernel.name, &parameter, code, size, !value.is_null()),
        }
    });
    accepted?;
    let argument = if value.is_null() {
        Argument::Size(size)
    } else {
        // SAFETY: the driver has just read this many bytes there.
        let bytes = unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size) };
        let address = bytes.try_into().map(usize::from_ne_bytes).ok();
        Argument::Bytes {
            bytes: bytes.into(),
            memory: address.and_then(|address| MEMORY.get(Handle(address as _))),
            host_type: None,
        }
    };
    kernel.set(index, argument);
    Some(())
}

pub fn set_pointer(call: &Call, kernel: cl_kernel, index: cl_uint) -> Hooked {
    call.forward().ok()?;
    KERNELS.get(Handle(kernel))?.set(index, Argument::Pointer);
    Some(())
}

pub fn set_exec_info(call: &Call, kernel: cl_kernel) -> Hooked {
    call.forward().ok()?;
    KERNELS.get(Handle(kernel))?.setup.lock().has_exec_info = true;
    Some(())
}

/// Lets an interpreter say what type the value that it has just set has.
///
/// # Safety
/// `json` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clamber_describe_argument(
    kernel: cl_kernel,
    index: u32,
    json: *const c_char,
) {
    guard(|| {
        // SAFETY: the caller's promise.
        let described = HostType::parse(&unsafe { driver::string(json) });
        let kernel = KERNELS.get(Handle(kernel))?;
        let mut setup = kernel.setup.lock();
        if let Argument::Bytes { host_type, .. } = setup.arguments.get_mut(index as usize)? {
            *host_type = described.map(Arc::new);
        }
        Some(())
    });
}

pub unsafe fn enqueue_range(
    call: &Call,
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?;
    let sizes = |sizes: *const usize| {
        let is_readable = !sizes.is_null() && (1..=3).contains(&dimensions);
        // SAFETY: the program promises one size for each dimension.
        is_readable.then(|| unsafe { driver::array(sizes, dimensions) })
    };
    let grid = Grid {
        dimensions,
        offset: sizes(offset),
        global: sizes(global),
        local: sizes(local),
        is_task: false,
    };
    launch::enqueue(call, &command, Handle(kernel), &grid)
}

pub unsafe fn enqueue_task(
    call: &Call,
    queue: cl_command_queue,
    kernel: cl_kernel,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?;
    let grid = Grid {
        is_task: true,
        ..Grid::ONE
    };
    launch::enqueue(call, &command, Handle(kernel), &grid)
}

pub unsafe fn enqueue_native(
    call: &Call,
    queue: cl_command_queue,
    _: Option<unsafe extern "C" fn(*mut c_void)>,
    _: *mut c_void,
    _: usize,
    buffer_count: cl_uint,
    buffers: *const cl_mem,
    _: *mut *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let (command, buffers) = unsafe {
        let command = Command::new(queue, count, waits, event)?;
        (command, driver::array(buffers, buffer_count))
    };
    command.run(call, &[], |_| None)?;
    let buffers = buffers.iter().filter_map(|&it| MEMORY.get(Handle(it)));
    buffers.for_each(|buffer| buffer.assume_written());
    let reason = "it is a function of the host, not OpenCL C";
    launcher::send([launcher::unchecked("<native kernel>", reason)]);
    Some(())
}
