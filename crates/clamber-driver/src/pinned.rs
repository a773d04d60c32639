//! Page-locked host memory, which a device copies to and from while the host goes on.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl_sys::*;

use crate::api::{call, create};
use crate::{Context, Event, Memory, Queue, Result};

/// Page-locked host memory, which OpenCL hands out as a mapped buffer.
#[derive(Debug)]
pub struct PinnedMemory {
    memory: Memory,
    queue: Arc<Queue>,
    address: *mut u8,
    bytes: usize,
    /// The copy that is using the memory.
    pending: Option<Event>,
}

// SAFETY: the mapping is ordinary memory, reached only through `&mut self`.
unsafe impl Send for PinnedMemory {}

impl PinnedMemory {
    /// Allocates `bytes`, which must not be 0. Both this and dropping them wait for `queue`.
    pub fn new(context: &Context, queue: Arc<Queue>, bytes: usize) -> Result<Self> {
        let memory = Memory::with_flags(context, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)?;
        let access = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the whole buffer is mapped by a blocking call, so all of it can be written.
        let address = unsafe {
            let address = create!(clEnqueueMapBuffer(
                queue.0,
                memory.0,
                CL_TRUE,
                access,
                0,
                bytes,
                0,
                null(),
                null_mut()
            ))?;
            address.write_bytes(0, bytes);
            address.cast()
        };
        Ok(Self {
            memory,
            queue,
            address,
            bytes,
            pending: None,
        })
    }

    /// Its size in bytes.
    pub fn capacity(&self) -> usize {
        self.bytes
    }

    /// Waits for the last copy, and returns the memory.
    pub fn wait(&mut self) -> Result<&mut [u8]> {
        if let Some(copy) = &self.pending {
            copy.wait()?;
            self.pending = None;
        }
        // SAFETY: the mapping is initialised, lasts until `drop`, and no copy is using it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.address, self.bytes) })
    }

    /// Enqueues a copy of the first `bytes` to `offset` in `to`.
    pub fn send(&mut self, queue: &Queue, to: &Memory, offset: usize, bytes: usize) -> Result<()> {
        let (data, mut copy) = (self.wait()?[..bytes].as_ptr().cast(), null_mut());
        // SAFETY: the range is within the mapping, which nothing touches until the copy has ended.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue.0,
                to.0,
                CL_FALSE,
                offset,
                bytes,
                data,
                0,
                null(),
                &mut copy
            ))?;
        }
        self.pending = Some(Event(copy));
        Ok(())
    }

    /// Enqueues a copy from `offset` in `from` to the first `bytes`.
    pub fn receive(
        &mut self,
        queue: &Queue,
        from: &Memory,
        offset: usize,
        bytes: usize,
    ) -> Result<()> {
        let (data, mut copy) = (self.wait()?[..bytes].as_mut_ptr().cast(), null_mut());
        // SAFETY: the range is within the mapping, which nothing touches until the copy has ended.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue.0,
                from.0,
                CL_FALSE,
                offset,
                bytes,
                data,
                0,
                null(),
                &mut copy
            ))?;
        }
        self.pending = Some(Event(copy));
        Ok(())
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // A copy that failed has ended too.
        let _ = self.wait();
        let (queue, memory, address) = (self.queue.0, self.memory.0, self.address.cast());
        // SAFETY: this undoes the mapping that `new` made, and no slice of it outlives `self`.
        let _ = unsafe {
            call!(clEnqueueUnmapMemObject(
                queue,
                memory,
                address,
                0,
                null(),
                null_mut()
            ))
        };
        let _ = self.queue.finish();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pinned_memory_sends_and_receives() -> Result<()> {
        let device = crate::devices()?[0].0;
        let context = Context::new(device)?;
        let queue = Arc::new(Queue::new(&context, device)?);
        let memory = Memory::new(&context, 4)?;
        queue.write(&memory, 0, &[1, 2, 3, 4])?;
        let mut pinned = PinnedMemory::new(&context, queue.clone(), 5)?;
        pinned.wait()?[0] = 9;
        pinned.send(&queue, &memory, 2, 1)?;
        pinned.receive(&queue, &memory, 1, 3)?;
        assert_eq!(pinned.wait()?, [2, 9, 4, 0, 0]);
        Ok(())
    }
}
