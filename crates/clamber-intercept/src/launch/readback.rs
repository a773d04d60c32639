//! Copies a buffer, an image or a shared range to the host, in the order of a queue.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use crate::Tool;
use crate::driver::{self, Code, Handle, InfoQuery, Owned, enqueue};

/// A read that has been enqueued. An image's pixels are packed.
pub struct Readback {
    /// The driver's until the event has ended.
    bytes: Vec<u8>,
    size: usize,
    event: Owned,
}

impl Readback {
    /// Enqueues the read, to follow `waits`. The program must still hold the memory.
    ///
    /// With `of_root`, it reads those bytes of the allocation, through the buffer that the memory
    /// was made from.
    pub fn new<T: Tool>(
        queue: Handle,
        memory: &Arc<T::Memory>,
        of_root: Option<Range<u64>>,
        waits: &[Handle],
    ) -> Result<Self, Code> {
        let is_held = match memory.shared {
            Some(_) => !memory.is_freed(),
            None => T::objects().memory.holds(memory.key, memory) && !memory.is_freed(),
        };
        if !is_held || !(memory.is_buffer || memory.image.is_some()) {
            return Err(Code(CL_INVALID_MEM_OBJECT));
        }
        let mut memory = memory;
        while let Some(parent) = memory.parent.as_ref().filter(|_| of_root.is_some()) {
            memory = parent;
        }
        let whole = 0..(memory.image).map_or(memory.size, |it| it.bytes_in(it.extent));
        let range = of_root.map_or(whole, |it| {
            it.start - memory.span.start..it.end - memory.span.start
        });
        let (start, size) = (range.start as usize, (range.end - range.start) as usize);
        let mut bytes = Vec::<u8>::new();
        (bytes.try_reserve_exact(size)).map_err(|_| Code(CL_OUT_OF_HOST_MEMORY))?;
        let (it, to) = (memory.key.0 as cl_mem, bytes.as_mut_ptr().cast());
        let sides = memory.image.map(|it| it.extent.map(|side| side as usize));
        let origin = [0_usize; 3];
        let is_closed = memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0;
        // SAFETY: the program holds the memory, which keeps its parents, and `bytes` has room for
        // what is read. That room is neither used nor freed until the read has ended.
        let event = unsafe {
            match &sides {
                _ if memory.shared.is_some() => {
                    enqueue!(clEnqueueSVMMemcpy(queue, CL_FALSE, to, it.cast_const(), size; waits))
                }
                // The host may read only a copy.
                _ if is_closed => {
                    let context = InfoQuery::Queue(queue)
                        .parent()
                        .ok_or(Code(CL_INVALID_CONTEXT))?;
                    let copy = driver::buffer(context, CL_MEM_READ_WRITE, size as u64)?;
                    let copied = match &sides {
                        Some(sides) => enqueue!(clEnqueueCopyImageToBuffer(
                            queue, it, copy.raw(), origin.as_ptr(), sides.as_ptr(), 0; waits
                        )),
                        None => {
                            enqueue!(clEnqueueCopyBuffer(queue, it, copy.raw(), start, 0, size; waits))
                        }
                    }?;
                    enqueue!(clEnqueueReadBuffer(queue, copy.raw(), CL_FALSE, 0, size, to; &[copied.handle()]))
                }
                Some(sides) => enqueue!(clEnqueueReadImage(
                    queue, it, CL_FALSE, origin.as_ptr(), sides.as_ptr(), 0, 0, to; waits
                )),
                None => enqueue!(clEnqueueReadBuffer(queue, it, CL_FALSE, start, size, to; waits)),
            }
        }?;
        Ok(Self { bytes, size, event })
    }

    pub fn event(&self) -> &Owned {
        &self.event
    }

    /// What was read. It fails with the event's status unless the read is complete.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, Code> {
        driver::check(driver::status(&self.event))?;
        // SAFETY: the driver has written so many bytes.
        unsafe { self.bytes.set_len(self.size) };
        Ok(std::mem::take(&mut self.bytes))
    }
}

impl Drop for Readback {
    fn drop(&mut self) {
        if driver::status(&self.event) > CL_COMPLETE {
            std::mem::forget(std::mem::take(&mut self.bytes));
        }
    }
}
