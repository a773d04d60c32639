//! The functions through which a loader takes the layer in.

use std::ffi::c_void;

use opencl_sys::cl_layer::*;
use opencl_sys::*;

use crate::call::guard;
use crate::driver::{self, Out};
use crate::library::{self, pin};
use crate::{outbox, platforms, process};

/// What a copy of the library does in a process.
pub struct Layer {
    /// The copy is the file `libclamber_NAME-HASH.so`.
    pub name: &'static str,
    /// Whether the environment has what the tool needs to know.
    pub has_settings: fn() -> bool,
    /// Puts the tool's functions in a table, in place of the next layer's. Once for each loader.
    pub install: fn(&mut cl_icd_dispatch),
    /// Once for each process, when the first loader has taken the layer in.
    pub attach: fn(),
    /// Before the drivers go: when a newer loader says so, and at an exit that the tool has asked
    /// to hear of. It may be called more than once.
    pub exit: fn(),
}

/// A dispatch table, seen as the addresses that it consists of.
type Addresses = [usize; ENTRIES];

const ENTRIES: usize = size_of::<cl_icd_dispatch>() / size_of::<usize>();

/// The tool that this copy of the library is, if the process runs under it and can reach it.
fn tool(tools: &[Layer]) -> Option<&Layer> {
    let path = library::holding(tool as _)?;
    let name = path.file_name()?.to_str()?.strip_prefix("libclamber_")?;
    let (name, _hash) = name.split_once('-')?;
    let tool = tools.iter().find(|tool| tool.name == name)?;
    ((tool.has_settings)() && outbox::open(name)).then_some(tool)
}

/// The table to put over a loader's.
///
/// Every hook calls the first loader's functions. Those dispatch on their object, so they serve
/// a second loader's objects as well.
fn install_hooks(tool: &Layer, next: cl_icd_dispatch) -> cl_icd_dispatch {
    let is_first = driver::connect(next);
    let mut table = next;
    (tool.install)(&mut table);
    if is_first {
        next.clFinish.inspect(|&it| pin(it as _));
        pin(install_hooks as _);
        process::attach(tool.exit);
        (tool.attach)();
    } else {
        // These answers depend on which drivers a loader has found.
        table.clGetPlatformIDs = next.clGetPlatformIDs;
        table.clGetPlatformInfo = next.clGetPlatformInfo;
        table.clGetDeviceIDs = next.clGetDeviceIDs;
        table.clCreateContextFromType = next.clCreateContextFromType;
        table.clGetExtensionFunctionAddress = next.clGetExtensionFunctionAddress;
    }
    platforms::restore_order(&next, &mut table);
    table
}

/// Tells the loader which interface the layer has.
///
/// # Safety
/// `value` must be null or hold `size` bytes, and `needed` must be null or writable.
pub unsafe fn layer_info(
    name: cl_layer_info,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let version = CL_LAYER_API_VERSION_100.to_ne_bytes();
    let answer: &[u8] = match name {
        CL_LAYER_API_VERSION => &version,
        CL_LAYER_NAME => b"clamber\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: the caller's promise.
    let given = unsafe { Out(size, value, needed).give(answer) };
    driver::status_of(given)
}

/// Takes the loader's table of functions and gives it the layer's.
///
/// # Safety
/// `next` must hold `entries` function pointers, and the other two must be writable.
pub unsafe fn init(
    tools: &[Layer],
    entries: cl_uint,
    next: *const cl_icd_dispatch,
    entries_out: *mut cl_uint,
    table_out: *mut *const cl_icd_dispatch,
) -> cl_int {
    if next.is_null() || entries_out.is_null() || table_out.is_null() {
        return CL_INVALID_VALUE;
    }
    let entries = ENTRIES.min(entries as usize);
    let mut table: Addresses = [0; ENTRIES];
    // SAFETY: the caller promises at least this many.
    table[..entries].copy_from_slice(unsafe { std::slice::from_raw_parts(next.cast(), entries) });
    // SAFETY: both types are the same run of addresses, of which any may be null.
    let table: cl_icd_dispatch = unsafe { std::mem::transmute(table) };
    let hooked = guard(|| tool(tools).map(|tool| install_hooks(tool, table)));
    let table = Box::leak(Box::new(hooked.flatten().unwrap_or(table)));
    // SAFETY: the caller promises that both are writable.
    unsafe {
        entries_out.write(entries as cl_uint);
        table_out.write(table);
    }
    CL_SUCCESS
}

/// Tells the tool that the loader is about to unload the drivers.
pub fn deinit(tools: &[Layer]) -> cl_int {
    guard(|| tool(tools).map(|tool| (tool.exit)()));
    CL_SUCCESS
}
