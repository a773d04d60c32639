//! Transfers of buffers, of boxes within them, and of shared virtual memory.

use std::ffi::c_void;
use std::sync::atomic::Ordering;

use clamber_profile::event::Event;
use clamber_profile::event::Operation::{self, Copy, Fill, Map, Read, Unmap, Write};
use opencl_sys::*;

use super::commands::{Accepted, Request, enqueuing};
use super::contents;
use super::memory::{Memory, changed};
use super::process::{process, record};
use crate::call::{Call, Hooked};
use crate::driver::{Code, Handle};

/// Notes a read or a write that the driver has accepted. `run` is its offset and size, if it is one
/// run of bytes on both sides.
///
/// # Safety
/// The program's call must not have returned yet.
pub unsafe fn with_host(
    command: &Accepted,
    operation: Operation,
    handle: cl_mem,
    run: Option<(usize, usize)>,
    host: *const c_void,
) -> Hooked {
    process().contents.copies.fetch_add(1, Ordering::Relaxed);
    let place = Memory::of(handle).zip(run);
    let transfer = place.map(|(memory, run)| memory.transfer(operation, run.0, run.1, host));
    // SAFETY: the caller's promise.
    unsafe {
        match (operation, transfer) {
            (Read, Some(transfer)) => transfer.downloaded(command),
            (Read, None) if command.blocks => {}
            (Read, None) => contents::lose_track(),
            (_, Some(transfer)) => transfer.uploaded(command.blocks),
            (_, None) => changed(handle)?,
        }
    }
    Some(())
}

pub fn changed_part(buffer: cl_mem, offset: usize, bytes: usize) -> Hooked {
    Memory::of(buffer).map(|memory| record(Event::Changed(memory.region(offset, bytes))))
}

/// # Safety
/// The driver must have accepted these as three sizes.
pub unsafe fn triple(sizes: *const usize) -> [usize; 3] {
    // SAFETY: the caller's promise.
    unsafe { sizes.cast::<[usize; 3]>().as_ref() }.map_or([0; 3], |sizes| *sizes)
}

/// Whether a box of `size`, whose width is in bytes, has no gaps at these pitches.
pub fn is_packed([width, height, depth]: [usize; 3], [row, slice]: [usize; 2]) -> bool {
    let has_packed_rows = row == 0 || row == width || height * depth == 1;
    has_packed_rows && (slice == 0 || slice == width * height || depth == 1)
}

/// Where a box starts, if it has no gaps.
unsafe fn start(origin: *const usize, size: [usize; 3], pitches: [usize; 2]) -> Option<usize> {
    // SAFETY: the driver has accepted the origin.
    let [x, y, z] = unsafe { triple(origin) };
    let row = if pitches[0] == 0 { size[0] } else { pitches[0] };
    let slice = if pitches[1] == 0 {
        row * size[1]
    } else {
        pitches[1]
    };
    is_packed(size, pitches).then_some(x + y * row + z * slice)
}

/// Enqueues a read or a write of a box. `origins` and `pitches` are the buffer's and the host's.
unsafe fn with_host_box(
    request: Request,
    operation: Operation,
    buffer: cl_mem,
    origins: [*const usize; 2],
    size: *const usize,
    pitches: [[usize; 2]; 2],
    host: *const c_void,
    enqueue: impl FnOnce(*mut cl_event) -> Result<Handle, Code>,
) -> Hooked {
    // SAFETY: the pointers are read only once the driver has accepted them.
    unsafe {
        let command = request.transfer(operation, || volume(size), enqueue)?;
        let [offset, skip] = [0, 1].map(|side| start(origins[side], triple(size), pitches[side]));
        let run = skip.and(offset).map(|offset| (offset, volume(size)));
        let host = host.wrapping_byte_add(skip.unwrap_or(0));
        with_host(&command, operation, buffer, run, host)
    }
}

/// # Safety
/// As for [`triple`].
pub unsafe fn volume(sizes: *const usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { triple(sizes) }.into_iter().product()
}

pub unsafe fn read(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueReadBuffer(
            queue, buffer, blocking, offset, bytes, host, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Read, || bytes, enqueue)?;
        with_host(&command, Read, buffer, Some((offset, bytes)), host)
    }
}

pub unsafe fn write(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueWriteBuffer(
            queue, buffer, blocking, offset, bytes, host, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Write, || bytes, enqueue)?;
        with_host(&command, Write, buffer, Some((offset, bytes)), host)
    }
}

pub unsafe fn copy(
    call: &Call,
    queue: cl_command_queue,
    from: cl_mem,
    to: cl_mem,
    skip: usize,
    offset: usize,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueCopyBuffer(
            queue, from, to, skip, offset, bytes, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Copy, || bytes, enqueue)?;
        changed_part(to, offset, bytes)
    }
}

pub unsafe fn fill(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: *const c_void,
    width: usize,
    offset: usize,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueFillBuffer(
            queue, buffer, pattern, width, offset, bytes, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Fill, || bytes, enqueue)?;
        changed_part(buffer, offset, bytes)
    }
}

pub unsafe fn read_box(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    at: *const usize,
    host_at: *const usize,
    size: *const usize,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueReadBufferRect(
            queue, buffer, blocking, at, host_at, size, row, slice, host_row, host_slice, host,
            count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let (origins, pitches) = ([at, host_at], [[row, slice], [host_row, host_slice]]);
        with_host_box(request, Read, buffer, origins, size, pitches, host, enqueue)
    }
}

pub unsafe fn write_box(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    at: *const usize,
    host_at: *const usize,
    size: *const usize,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueWriteBufferRect(
            queue, buffer, blocking, at, host_at, size, row, slice, host_row, host_slice, host,
            count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let (origins, pitches) = ([at, host_at], [[row, slice], [host_row, host_slice]]);
        with_host_box(
            request, Write, buffer, origins, size, pitches, host, enqueue,
        )
    }
}

pub unsafe fn copy_box(
    call: &Call,
    queue: cl_command_queue,
    from: cl_mem,
    to: cl_mem,
    from_at: *const usize,
    to_at: *const usize,
    size: *const usize,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueCopyBufferRect(
            queue, from, to, from_at, to_at, size, from_row, from_slice, to_row, to_slice, count,
            waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Copy, || volume(size), enqueue)?;
        changed(to)
    }
}

pub unsafe fn copy_shared(
    call: &Call,
    queue: cl_command_queue,
    blocking: cl_bool,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueSVMMemcpy(
            queue, blocking, to, from, bytes, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        request.transfer(Copy, || bytes, enqueue).map(drop)
    }
}

pub unsafe fn fill_shared(
    call: &Call,
    queue: cl_command_queue,
    to: *mut c_void,
    pattern: *const c_void,
    width: usize,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueSVMMemFill(
            queue, to, pattern, width, bytes, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.transfer(Fill, || bytes, enqueue).map(drop)
    }
}

pub unsafe fn map_shared(
    call: &Call,
    queue: cl_command_queue,
    blocking: cl_bool,
    flags: cl_map_flags,
    at: *mut c_void,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueSVMMap(
            queue, blocking, flags, at, bytes, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        request.transfer(Map, || bytes, enqueue).map(drop)
    }
}

pub unsafe fn unmap_shared(
    call: &Call,
    queue: cl_command_queue,
    at: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueSVMUnmap(queue, at, count, waits));
        let request = Request::new(call, queue, event);
        request.transfer(Unmap, || 0, enqueue).map(drop)
    }
}
