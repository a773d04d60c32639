//! The functions that the library exports: those for a loader, and those for an interpreter.

use std::ffi::{CStr, c_char, c_void};

use clamber_intercept::attach::{self, Layer};
use clamber_intercept::call::guard;
use clamber_intercept::driver::{self, Key};
use clamber_intercept::outbox;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::{capture, check, profile, run};

static TOOLS: &[Layer] = &[check::LAYER, run::LAYER, profile::LAYER, capture::LAYER];

/// # Safety
/// As for [`attach::layer_info`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    name: cl_uint,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { attach::layer_info(name, size, value, needed) }
}

/// # Safety
/// As for [`attach::init`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    entries: cl_uint,
    next: *const cl_icd_dispatch,
    entries_out: *mut cl_uint,
    table_out: *mut *const cl_icd_dispatch,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { attach::init(TOOLS, entries, next, entries_out, table_out) }
}

/// Newer loaders ignore a layer that lacks this.
///
/// # Safety
/// As for [`attach::init`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayerWithProperties(
    entries: cl_uint,
    next: *const cl_icd_dispatch,
    entries_out: *mut cl_uint,
    table_out: *mut *const cl_icd_dispatch,
    _properties: *const c_void,
) -> cl_int {
    // SAFETY: the caller's promise.
    unsafe { attach::init(TOOLS, entries, next, entries_out, table_out) }
}

#[unsafe(no_mangle)]
pub extern "C" fn clDeinitLayer() -> cl_int {
    attach::deinit(TOOLS)
}

/// Says what type the value that has just been set on a kernel has.
///
/// # Safety
/// `json` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clamber_describe_argument(kernel: Key, index: u32, json: *const c_char) {
    // SAFETY: the caller's promise.
    let json = unsafe { driver::string(json) };
    guard(|| check::describe_argument(kernel, index as usize, &json));
}

/// Says what type of array has been copied to or from a buffer.
///
/// # Safety
/// `json` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clamber_describe_buffer(buffer: Key, json: *const c_char) {
    // SAFETY: the caller's promise.
    let json = unsafe { driver::string(json) };
    guard(|| check::describe_buffer(buffer, &json));
}

/// Sends one of the checker's messages, given as JSON.
///
/// # Safety
/// `json` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clamber_send(json: *const c_char) {
    // SAFETY: the caller's promise.
    let json = unsafe { CStr::from_ptr(json) };
    guard(|| outbox::open(check::LAYER.name).then(|| outbox::send(json.to_bytes())));
}

/// Lets a test runner have all of one test's findings before the next test starts.
#[unsafe(no_mangle)]
pub extern "C" fn clamber_await_launches() {
    guard(check::drain);
}
