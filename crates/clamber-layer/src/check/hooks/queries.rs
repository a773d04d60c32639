//! Queries whose failure could be taken for harmless probing, though the program's buffer is short.

use std::ffi::c_void;

use opencl_sys::*;

use crate::call::{Call, Hooked};
use crate::check::explain;
use crate::driver::{About, Handle};

fn query(call: &Call, about: About, name: cl_uint, size: usize, out: *mut c_void) -> Hooked {
    call.forward_or(|code| {
        (code == CL_INVALID_VALUE && !out.is_null()).then_some(())?;
        explain::short_answer(name, size, about.size(name)?)
    })
    .map(drop)
}

pub fn platform(
    call: &Call,
    platform: cl_platform_id,
    name: cl_uint,
    size: usize,
    out: *mut c_void,
    _: *mut usize,
) -> Hooked {
    query(call, About::Platform(Handle(platform)), name, size, out)
}

pub fn device(
    call: &Call,
    device: cl_device_id,
    name: cl_uint,
    size: usize,
    out: *mut c_void,
    _: *mut usize,
) -> Hooked {
    query(call, About::Device(Handle(device)), name, size, out)
}

pub fn build(
    call: &Call,
    program: cl_program,
    device: cl_device_id,
    name: cl_uint,
    size: usize,
    out: *mut c_void,
    _: *mut usize,
) -> Hooked {
    let about = About::Build(Handle(program), Handle(device));
    query(call, about, name, size, out)
}
