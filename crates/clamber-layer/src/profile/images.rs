//! Transfers of images. Their data is compared only where a whole image moves, without gaps.

use std::ffi::c_void;
use std::ptr::null;

use clamber_profile::event::Operation::{Copy, Fill, Map, Read, Write};
use opencl_sys::*;

use super::commands::{Request, enqueuing};
use super::memory::{Memory, changed};
use super::process::timed;
use super::transfers::{changed_part, is_packed, triple, volume, with_host};
use crate::call::{Call, Hooked};
use crate::driver::{About, Handle};

fn fact(image: cl_mem, name: cl_image_info) -> usize {
    About::Image(Handle(image)).value(name).unwrap_or(0)
}

/// An image's size in pixels. The layers of an array come after its other dimensions.
fn extent(image: cl_mem) -> [usize; 3] {
    let names = [
        CL_IMAGE_WIDTH,
        CL_IMAGE_HEIGHT,
        CL_IMAGE_DEPTH,
        CL_IMAGE_ARRAY_SIZE,
    ];
    let mut sides = names
        .map(|name| fact(image, name))
        .into_iter()
        .filter(|&side| side > 0);
    std::array::from_fn(|_| sides.next().unwrap_or(1))
}

/// # Safety
/// The driver must have accepted `size` as a region of the image.
unsafe fn bytes_in(image: cl_mem, size: *const usize) -> usize {
    // SAFETY: the caller's promise.
    fact(image, CL_IMAGE_ELEMENT_SIZE) * unsafe { volume(size) }
}

/// The offset and size of a transfer that is all of the image, and has no gaps on the host.
fn run(image: cl_mem, size: [usize; 3], pitches: [usize; 2]) -> Option<(usize, usize)> {
    let in_bytes = [
        size[0] * fact(image, CL_IMAGE_ELEMENT_SIZE),
        size[1],
        size[2],
    ];
    // The layers of a 1-D array are a slice apart, though they count as rows.
    let has_odd_layers =
        fact(image, CL_IMAGE_HEIGHT) == 0 && ![0, in_bytes[0]].contains(&pitches[1]);
    let is_one_run = size == extent(image) && is_packed(in_bytes, pitches) && !has_odd_layers;
    is_one_run.then(|| (0, in_bytes.into_iter().product()))
}

/// `pitches` is asked for only once the driver has accepted the call.
fn make(
    call: &Call,
    flags: cl_mem_flags,
    host: *mut c_void,
    pitches: impl FnOnce() -> [usize; 2],
) -> Hooked {
    let (span, image) = timed(|| call.forward());
    let image = image.ok()?;
    let memory = Memory::adopt(image)?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        let size = extent(image.0);
        let host = run(image.0, size, pitches()).map_or(null(), |_| host);
        // SAFETY: the driver has just copied the image from there, and it is one run.
        unsafe { memory.filled(span, bytes_in(image.0, size.as_ptr()), host) };
    }
    Some(())
}

pub unsafe fn create(
    call: &Call,
    _: cl_context,
    flags: cl_mem_flags,
    _: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
) -> Hooked {
    // SAFETY: the driver has accepted the description.
    make(call, flags, host, || unsafe {
        [
            (*description).image_row_pitch,
            (*description).image_slice_pitch,
        ]
    })
}

pub unsafe fn create_with_properties(
    call: &Call,
    context: cl_context,
    _: *const u64,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe { create(call, context, flags, format, description, host) }
}

pub fn create_2d(
    call: &Call,
    _: cl_context,
    flags: cl_mem_flags,
    _: *const cl_image_format,
    _width: usize,
    _height: usize,
    row: usize,
    host: *mut c_void,
) -> Hooked {
    make(call, flags, host, || [row, 0])
}

pub fn create_3d(
    call: &Call,
    _: cl_context,
    flags: cl_mem_flags,
    _: *const cl_image_format,
    _width: usize,
    _height: usize,
    _depth: usize,
    row: usize,
    slice: usize,
    host: *mut c_void,
) -> Hooked {
    make(call, flags, host, || [row, slice])
}

pub unsafe fn read(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    at: *const usize,
    size: *const usize,
    row: usize,
    slice: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueReadImage(
            queue, image, blocking, at, size, row, slice, host, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Read, || bytes_in(image, size), enqueue)?;
        let run = run(image, triple(size), [row, slice]);
        with_host(&command, Read, image, run, host)
    }
}

pub unsafe fn write(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    at: *const usize,
    size: *const usize,
    row: usize,
    slice: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueWriteImage(
            queue, image, blocking, at, size, row, slice, host, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Write, || bytes_in(image, size), enqueue)?;
        let run = run(image, triple(size), [row, slice]);
        with_host(&command, Write, image, run, host)
    }
}

pub unsafe fn copy(
    call: &Call,
    queue: cl_command_queue,
    from: cl_mem,
    to: cl_mem,
    from_at: *const usize,
    to_at: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueCopyImage(
            queue, from, to, from_at, to_at, size, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Copy, || bytes_in(from, size), enqueue)?;
        changed(to)
    }
}

pub unsafe fn fill(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    colour: *const c_void,
    at: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueFillImage(
            queue, image, colour, at, size, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Fill, || bytes_in(image, size), enqueue)?;
        changed(image)
    }
}

pub unsafe fn to_buffer(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    at: *const usize,
    size: *const usize,
    offset: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueCopyImageToBuffer(
            queue, image, buffer, at, size, offset, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Copy, || bytes_in(image, size), enqueue)?;
        changed_part(buffer, offset, bytes_in(image, size))
    }
}

pub unsafe fn from_buffer(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    at: *const usize,
    size: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueCopyBufferToImage(
            queue, buffer, image, offset, at, size, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Copy, || bytes_in(image, size), enqueue)?;
        changed(image)
    }
}

pub unsafe fn map(
    call: &Call,
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    at: *const usize,
    size: *const usize,
    row: *mut usize,
    slice: *mut usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(map clEnqueueMapImage(
            queue, image, blocking, flags, at, size, row, slice, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Map, || bytes_in(image, size), enqueue)?;
        let pitches = [row, slice].map(|pitch| pitch.as_ref().map_or(0, |pitch| *pitch));
        let offset = run(image, triple(size), pitches).map(|(offset, _)| offset);
        Memory::of(image).map(|it| it.mapped(&command, flags, offset, bytes_in(image, size)))
    }
}
