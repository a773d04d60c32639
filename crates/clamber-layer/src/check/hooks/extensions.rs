//! Extension functions that set arguments or run kernels.
//!
//! A program calls these by an address that it looks up, so they are not in the dispatch table.
//! Each platform has its own address, and each address that is covered takes one slot.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::call::guard;
use crate::check::objects::{Argument, KERNELS, distrust_written_maps};
use crate::check::{launcher, ordering};
use crate::driver::{self, Handle};

const POINTER_SETTERS: [&str; 3] = [
    "clSetKernelArgMemPointerINTEL",
    "clSetKernelArgSVMPointerARM",
    "clSetKernelArgDevicePointerEXT",
];

type SetPointer = unsafe extern "C" fn(cl_kernel, cl_uint, usize) -> cl_int;
type Replay = unsafe extern "C" fn(cl_uint, usize, usize, cl_uint, usize, usize) -> cl_int;

const SLOTS: usize = 6;

static BENEATH: [AtomicPtr<c_void>; SLOTS] = [const { AtomicPtr::new(null_mut()) }; SLOTS];

unsafe extern "C" fn set_pointer<const SLOT: usize>(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: usize,
) -> cl_int {
    let beneath = BENEATH[SLOT].load(Ordering::Acquire);
    // SAFETY: the slot holds a function of this type, and these are the program's arguments.
    let status =
        unsafe { std::mem::transmute::<*mut c_void, SetPointer>(beneath)(kernel, index, pointer) };
    if status == CL_SUCCESS {
        guard(|| (KERNELS.get(Handle(kernel))).map(|it| it.set(index, Argument::Pointer)));
    }
    status
}

unsafe extern "C" fn replay<const SLOT: usize>(
    queue_count: cl_uint,
    queues: usize,
    commands: usize,
    count: cl_uint,
    waits: usize,
    event: usize,
) -> cl_int {
    guard(|| {
        let reason = "its commands were recorded by an extension that the checker cannot see into";
        launcher::send([launcher::unchecked("<command buffer>", reason)]);
        distrust_written_maps();
        // It may put any earlier command before any later one.
        let timeline = &mut ordering::history().timeline;
        timeline.end(&timeline.all());
    });
    let beneath = BENEATH[SLOT].load(Ordering::Acquire);
    // SAFETY: the slot holds a function of this type, and these are the program's arguments.
    unsafe {
        let beneath = std::mem::transmute::<*mut c_void, Replay>(beneath);
        beneath(queue_count, queues, commands, count, waits, event)
    }
}

/// The function to hand out in place of the driver's.
fn cover(name: &str, beneath: *mut c_void) -> Option<*mut c_void> {
    macro_rules! each_slot {
        ($function:ident) => {
            each_slot!($function: 0 1 2 3 4 5)
        };
        ($function:ident: $($slot:literal)*) => {
            [$($function::<$slot> as *mut c_void),*]
        };
    }
    let covers: [_; SLOTS] = match name {
        _ if beneath.is_null() => return None,
        "clEnqueueCommandBufferKHR" => each_slot!(replay),
        _ if POINTER_SETTERS.contains(&name) => each_slot!(set_pointer),
        _ => return None,
    };
    let slot = BENEATH.iter().position(|slot| {
        let taken = slot.compare_exchange(null_mut(), beneath, Ordering::AcqRel, Ordering::Acquire);
        taken.is_ok() || taken == Err(beneath)
    })?;
    Some(covers[slot])
}

unsafe extern "C" fn look_up(platform: cl_platform_id, name: *const c_char) -> *mut c_void {
    let beneath = driver::beneath().and_then(|it| it.clGetExtensionFunctionAddressForPlatform);
    // SAFETY: these are the program's arguments, of which the name is null or a C string.
    let (function, name) = unsafe {
        let function = beneath.map_or(null_mut(), |look_up| look_up(platform, name));
        (function, driver::string(name))
    };
    cover(&name, function).unwrap_or(function)
}

pub fn install(table: &mut cl_icd_dispatch) {
    table.clGetExtensionFunctionAddressForPlatform = Some(look_up);
}
