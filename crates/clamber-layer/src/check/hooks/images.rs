//! Reads, writes, copies, fills and maps of images.

use std::ffi::c_void;

use opencl_sys::*;

use super::transfers::{bytes, mapping, on_device, triple, using, with_host};
use crate::call::{Call, Hooked};
use crate::check::command::{Command, Use};
use crate::check::objects::MEMORY;
use crate::driver::{About, Handle};

unsafe fn pixels(
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
    writes: bool,
) -> Option<Use> {
    // SAFETY: both are the program's triples.
    let (origin, size) = unsafe { (triple(origin)?, triple(size)?) };
    let region = MEMORY.get(Handle(image))?.pixels(origin, size);
    using(image, Some(region), writes)
}

/// How many bytes a box of an image has when it is packed.
unsafe fn packed_size(image: cl_mem, size: *const usize) -> Option<usize> {
    let pixel = About::Image(MEMORY.get(Handle(image))?.handle).value(CL_IMAGE_ELEMENT_SIZE)?;
    // SAFETY: this is the program's triple.
    let sides = unsafe { triple(size) }?.map(|side| side as usize);
    sides.into_iter().try_fold(pixel, usize::checked_mul)
}

pub unsafe fn read(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocks: cl_bool,
    origin: *const usize,
    size: *const usize,
    _: usize,
    _: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?.blocking(blocks);
        with_host(call, &command, pixels(image, origin, size, false), host)
    }
}

pub unsafe fn write(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocks: cl_bool,
    origin: *const usize,
    size: *const usize,
    _: usize,
    _: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?.blocking(blocks);
        with_host(call, &command, pixels(image, origin, size, true), host)
    }
}

pub unsafe fn copy(
    call: &Call,
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    from: *const usize,
    to: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?;
        let from = pixels(source, from, size, false);
        let to = pixels(target, to, size, true);
        on_device(call, &command, [from, to], |_| None)
    }
}

pub unsafe fn fill(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    _: *const c_void,
    origin: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?;
        let to = pixels(image, origin, size, true);
        on_device(call, &command, [to], |_| None)
    }
}

pub unsafe fn to_buffer(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    size: *const usize,
    offset: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?;
        let region = packed_size(image, size).and_then(|size| bytes(offset, size));
        let from = pixels(image, origin, size, false);
        on_device(call, &command, [from, using(buffer, region, true)], |_| {
            None
        })
    }
}

pub unsafe fn from_buffer(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?;
        let region = packed_size(image, size).and_then(|size| bytes(offset, size));
        let to = pixels(image, origin, size, true);
        on_device(call, &command, [using(buffer, region, false), to], |_| None)
    }
}

pub unsafe fn map(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocks: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    size: *const usize,
    _: *mut usize,
    _: *mut usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    unsafe {
        let command = Command::new(queue, count, waits, event)?.blocking(blocks);
        mapping(call, &command, pixels(image, origin, size, false), flags)
    }
}
