//! The layer's own buffers and commands.

use std::ptr::null_mut;

use opencl_sys::*;

use super::{About, Class, Code, Handle, Owned, call, counted, create};

/// Allocates a buffer.
pub fn buffer(context: Handle, flags: cl_mem_flags, bytes: u64) -> Result<Owned, Code> {
    // SAFETY: the context is alive, and there is no host pointer.
    let buffer = unsafe { create!(clCreateBuffer(context.0, flags, bytes as usize, null_mut())) }?;
    Ok(Owned::new(buffer, Class::Memory))
}

/// Enqueues the filling of a range of a buffer with one byte.
pub fn fill(
    queue: Handle,
    buffer: Handle,
    bytes: std::ops::Range<u64>,
    byte: u8,
    waits: &[Handle],
) -> Result<Owned, Code> {
    let pattern = u32::from_ne_bytes([byte; 4]);
    let in_words = bytes.start.is_multiple_of(4) && bytes.end.is_multiple_of(4);
    let (count, waits) = counted(waits);
    let mut event = null_mut();
    // SAFETY: the handles are alive, and the driver copies the pattern.
    unsafe {
        call!(clEnqueueFillBuffer(
            queue.0,
            buffer.0,
            (&raw const pattern).cast(),
            if in_words { 4 } else { 1 },
            bytes.start as usize,
            (bytes.end - bytes.start) as usize,
            count,
            waits,
            &mut event,
        ))
    }?;
    Ok(Owned::new(Handle(event), Class::Event))
}

/// Blocks until a command has ended.
pub fn wait(event: &Owned) -> Result<(), Code> {
    // SAFETY: the list is one live event.
    unsafe { call!(clWaitForEvents(1, &event.raw())) }
}

/// `CL_COMPLETE`, a positive stage on the way there, or a negative error.
pub fn status(event: &Owned) -> cl_int {
    let status = About::Event(event.handle()).value(CL_EVENT_COMMAND_EXECUTION_STATUS);
    status.unwrap_or(CL_INVALID_EVENT)
}
