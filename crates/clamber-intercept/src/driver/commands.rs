//! The layer's own buffers and commands.

use std::ops::Range;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::{Class, Code, Handle, InfoQuery, Owned, call, counted, create, enqueue};

/// Allocates a buffer.
pub fn buffer(context: Handle, flags: cl_mem_flags, bytes: u64) -> Result<Owned, Code> {
    // SAFETY: the context is alive, and there is no host pointer.
    unsafe {
        let buffer = create!(clCreateBuffer(
            context.raw(),
            flags,
            bytes as usize,
            null_mut()
        ))?;
        Ok(Owned::new(buffer, Class::Memory))
    }
}

/// Allocates a buffer that starts with these bytes.
pub fn buffer_of(context: Handle, bytes: &[u8]) -> Result<Owned, Code> {
    let (flags, from) = (CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
    // SAFETY: the context is alive, and the driver only copies the bytes.
    unsafe {
        let buffer = create!(clCreateBuffer(context.raw(), flags, bytes.len(), from))?;
        Ok(Owned::new(buffer, Class::Memory))
    }
}

/// Enqueues the filling of a range of a buffer with one byte.
pub fn fill(
    queue: Handle,
    buffer: &Owned,
    bytes: Range<u64>,
    byte: u8,
    waits: &[Handle],
) -> Result<Owned, Code> {
    let pattern = u32::from_ne_bytes([byte; 4]);
    let in_words = bytes.start.is_multiple_of(4) && bytes.end.is_multiple_of(4);
    let (pattern, width) = ((&raw const pattern).cast(), if in_words { 4 } else { 1 });
    let (start, size) = (bytes.start as usize, (bytes.end - bytes.start) as usize);
    // SAFETY: the handles are alive, and the driver copies the pattern.
    unsafe {
        enqueue!(clEnqueueFillBuffer(queue, buffer.raw(), pattern, width, start, size; waits))
    }
}

/// Enqueues a copy of `bytes` of one buffer to the offset `to` of another.
pub fn copy(
    queue: Handle,
    [source, target]: [&Owned; 2],
    bytes: Range<u64>,
    to: u64,
    waits: &[Handle],
) -> Result<Owned, Code> {
    let [from, to, size] = [bytes.start, to, bytes.end - bytes.start].map(|it| it as usize);
    // SAFETY: the handles are alive.
    unsafe {
        enqueue!(clEnqueueCopyBuffer(queue, source.raw(), target.raw(), from, to, size; waits))
    }
}

/// Reads the first bytes of a buffer, and waits for them.
pub fn read(queue: Handle, buffer: &Owned, size: usize) -> Result<Vec<u8>, Code> {
    let mut bytes = vec![0_u8; size];
    let (queue, it, out) = (queue.raw(), buffer.raw(), bytes.as_mut_ptr().cast());
    // SAFETY: the handles are alive, and the read is over when the call returns.
    unsafe {
        call!(clEnqueueReadBuffer(
            queue,
            it,
            CL_TRUE,
            0,
            size,
            out,
            0,
            null(),
            null_mut()
        ))
    }?;
    Ok(bytes)
}

/// Enqueues a marker that ends when all of the queue's earlier commands have.
pub fn marker(queue: Handle) -> Result<Owned, Code> {
    let mut event = null_mut();
    // SAFETY: the queue is alive, and the driver hands out a reference.
    unsafe {
        call!(clEnqueueMarkerWithWaitList(
            queue.raw(),
            0,
            null(),
            &mut event
        ))?;
        Ok(Owned::new(event, Class::Event))
    }
}

pub fn flush(queue: Handle) -> Result<(), Code> {
    // SAFETY: the queue is alive.
    unsafe { call!(clFlush(queue.raw())) }
}

/// Blocks until a command has ended.
pub fn wait(event: &Owned) -> Result<(), Code> {
    let events = [event.handle()];
    let (count, events) = counted(&events);
    // SAFETY: the list is one live event.
    unsafe { call!(clWaitForEvents(count, events)) }
}

/// `CL_COMPLETE`, a positive stage on the way there, or a negative error.
pub fn status(event: &Owned) -> cl_int {
    let status = InfoQuery::Event(event.handle()).value(CL_EVENT_COMMAND_EXECUTION_STATUS);
    status.unwrap_or(CL_INVALID_EVENT)
}
