//! The making of memory objects.

use std::ffi::{c_char, c_void};

use clamber_report::Check;
use opencl_sys::*;

use crate::call::{Call, Hooked, guard};
use crate::check::mismatch::HostType;
use crate::check::objects::{MEMORY, Memory};
use crate::check::{explain, launcher};
use crate::driver::{self, About, Handle};

/// One property of each of a context's devices.
fn of_devices<T: driver::Plain>(context: Handle, name: cl_device_info) -> impl Iterator<Item = T> {
    let devices = About::Context(context).list(CL_CONTEXT_DEVICES).into_iter();
    devices.filter_map(move |device| About::Device(device).value(name))
}

/// Any object whose contents are not followed.
pub fn create(call: &Call) -> Hooked {
    Memory::adopt(call.forward().ok()?, false)
}

pub fn create_buffer(
    call: &Call,
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Hooked {
    let buffer = call.forward_or(|code| {
        (code != CL_INVALID_CONTEXT).then_some(())?;
        let limit = of_devices(Handle(context), CL_DEVICE_MAX_MEM_ALLOC_SIZE).max()?;
        explain::buffer(flags, size as u64, !host.is_null(), limit)
    })?;
    Memory::adopt(buffer, host.is_null())
}

pub unsafe fn create_buffer_with_properties(
    call: &Call,
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Hooked {
    // SAFETY: the list is null, or has at least its closing zero.
    match unsafe { properties.as_ref() } {
        None | Some(0) => create_buffer(call, context, flags, size, host),
        // Properties can import memory that already has contents.
        Some(_) => create(call),
    }
}

pub unsafe fn create_sub_buffer(
    call: &Call,
    parent: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
) -> Hooked {
    let fault = || {
        (kind == CL_BUFFER_CREATE_TYPE_REGION).then_some(())?;
        // SAFETY: this is the type that goes with that kind.
        let region = unsafe { region.cast::<cl_buffer_region>().as_ref() }?;
        let parent = MEMORY.get(Handle(parent))?;
        let bits: u32 = of_devices(parent.context, CL_DEVICE_MEM_BASE_ADDR_ALIGN).min()?;
        explain::sub_buffer(&explain::SubBuffer {
            origin: region.origin as u64,
            size: region.size as u64,
            flags,
            parent_size: parent.size(),
            parent_flags: parent.flags,
            parent_is_part: parent.parent.is_some(),
            alignment: u64::from(bits / 8).max(1),
        })
    };
    let buffer = call.forward_or(|_| fault())?;
    // NVIDIA takes an origin that is not aligned.
    if launcher::wants(Check::Api)
        && let Some(mut finding) = fault()
    {
        let preface = "is not valid, though this driver took it";
        finding.message = format!("{} {preface}: {}", call.name, finding.message);
        call.report(finding);
    }
    Memory::adopt(buffer, false)
}

/// Lets an interpreter say what type of array has met a buffer.
///
/// # Safety
/// `json` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clamber_describe_buffer(buffer: cl_mem, json: *const c_char) {
    guard(|| {
        launcher::wants(Check::Host).then_some(())?;
        // SAFETY: the caller's promise.
        let host_type = HostType::parse(&unsafe { driver::string(json) })?;
        let finding = MEMORY.get(Handle(buffer))?.describe(host_type)?;
        launcher::send([clamber_report::Message::Finding(finding)]);
        Some(())
    });
}
