//! The functions that return no status: those of shared virtual memory, and the look-up of
//! extension functions that set arguments or run kernels.
//!
//! A program calls those by an address that it looks up, so they are not in the dispatch table.
//! Each platform has its own address, and each address that is hooked takes one slot.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::kernels;
use crate::Tool;
use crate::call::guard;
use crate::driver::{self, Key};

const POINTER_SETTERS: [&str; 3] = [
    "clSetKernelArgMemPointerINTEL",
    "clSetKernelArgSVMPointerARM",
    "clSetKernelArgDevicePointerEXT",
];

type SetPointer = unsafe extern "C" fn(cl_kernel, cl_uint, usize) -> cl_int;
type Replay = unsafe extern "C" fn(cl_uint, usize, usize, cl_uint, usize, usize) -> cl_int;

const SLOTS: usize = 6;

static NEXT: [AtomicPtr<c_void>; SLOTS] = [const { AtomicPtr::new(null_mut()) }; SLOTS];

unsafe extern "C" fn set_pointer<T: Tool, const SLOT: usize>(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: usize,
) -> cl_int {
    let next = NEXT[SLOT].load(Ordering::Acquire);
    // SAFETY: the slot holds a function of this type, and these are the program's arguments.
    let status =
        unsafe { std::mem::transmute::<*mut c_void, SetPointer>(next)(kernel, index, pointer) };
    if status == CL_SUCCESS {
        guard(|| kernels::set_pointer::<T>(Key(kernel.addr()), index, pointer));
    }
    status
}

unsafe extern "C" fn replay<T: Tool, const SLOT: usize>(
    queue_count: cl_uint,
    queues: usize,
    commands: usize,
    count: cl_uint,
    waits: usize,
    event: usize,
) -> cl_int {
    guard(T::unseen_commands);
    let next = NEXT[SLOT].load(Ordering::Acquire);
    // SAFETY: the slot holds a function of this type, and these are the program's arguments.
    unsafe {
        let next = std::mem::transmute::<*mut c_void, Replay>(next);
        next(queue_count, queues, commands, count, waits, event)
    }
}

/// The function to hand out in place of the driver's.
fn hook<T: Tool>(name: &str, next: *mut c_void) -> Option<*mut c_void> {
    macro_rules! each_slot {
        ($function:ident) => {
            each_slot!($function: 0 1 2 3 4 5)
        };
        ($function:ident: $($slot:literal)*) => {
            [$($function::<T, $slot> as *mut c_void),*]
        };
    }
    let hooks: [_; SLOTS] = match name {
        _ if next.is_null() => return None,
        "clEnqueueCommandBufferKHR" => each_slot!(replay),
        _ if POINTER_SETTERS.contains(&name) => each_slot!(set_pointer),
        _ => return None,
    };
    let slot = NEXT.iter().position(|slot| {
        let taken = slot.compare_exchange(null_mut(), next, Ordering::AcqRel, Ordering::Acquire);
        taken.is_ok() || taken == Err(next)
    })?;
    Some(hooks[slot])
}

unsafe extern "C" fn look_up<T: Tool>(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    let next = driver::next_dispatch().and_then(|it| it.clGetExtensionFunctionAddressForPlatform);
    // SAFETY: these are the program's arguments, of which the name is null or a C string.
    let (function, name) = unsafe {
        let function = next.map_or(null_mut(), |look_up| look_up(platform, name));
        (function, driver::string(name))
    };
    guard(|| hook::<T>(&name, function))
        .flatten()
        .unwrap_or(function)
}

unsafe extern "C" fn allocate<T: Tool>(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let next = driver::next_dispatch().and_then(|it| it.clSVMAlloc);
    // SAFETY: these are the program's arguments.
    let start = next.map_or(null_mut(), |it| unsafe {
        it(context, flags, size, alignment)
    });
    if !start.is_null() {
        guard(|| T::objects().enter_shared(start.addr()..start.addr() + size));
    }
    start
}

unsafe extern "C" fn free<T: Tool>(context: cl_context, start: *mut c_void) {
    guard(|| T::objects().free_shared(start.addr()));
    let next = driver::next_dispatch().and_then(|it| it.clSVMFree);
    // SAFETY: these are the program's arguments.
    next.inspect(|it| unsafe { it(context, start) });
}

pub fn install<T: Tool>(table: &mut cl_icd_dispatch) {
    table.clGetExtensionFunctionAddressForPlatform = Some(look_up::<T>);
    if table.clSVMAlloc.is_some() && table.clSVMFree.is_some() {
        table.clSVMAlloc = Some(allocate::<T>);
        table.clSVMFree = Some(free::<T>);
    }
}
