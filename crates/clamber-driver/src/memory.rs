//! Untyped device memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::api::{call, create, handle, query, value};
use crate::{Context, DeviceId, Queue, Result};

handle! {
    /// A memory object.
    Memory, clReleaseMemObject
}

/// What the driver says of a memory object.
#[derive(Clone, Copy, Debug)]
pub struct MemoryInfo {
    /// The `cl_context` that it belongs to.
    pub context: *mut c_void,
    /// Its size.
    pub bytes: usize,
    /// False for images and pipes.
    pub is_buffer: bool,
    /// Whether kernels are forbidden to write to it.
    pub is_read_only: bool,
    /// The host memory that backs it, or 0.
    pub host_address: usize,
}

impl Memory {
    /// Allocates `bytes`, which must not be 0. Exhaustion may only show at first use.
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        Self::with_flags(context, bytes, CL_MEM_READ_WRITE)
    }

    fn with_flags(context: &Context, bytes: usize, flags: cl_mem_flags) -> Result<Self> {
        // SAFETY: the context is live, and no host memory is lent.
        unsafe { create!(clCreateBuffer(context.0, flags, bytes, null_mut())) }.map(Self)
    }

    /// Takes a new reference to someone else's memory object.
    ///
    /// # Safety
    /// `raw` must be a live `cl_mem`.
    pub unsafe fn retain(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { call!(clRetainMemObject(raw)) }.map(|()| Self(raw))
    }

    /// Asks the driver about this object.
    pub fn info(&self) -> Result<MemoryInfo> {
        // SAFETY: the object is live, and each answer is an integer or a pointer.
        unsafe {
            let kind: cl_mem_object_type = value(query!(clGetMemObjectInfo(self.0, CL_MEM_TYPE)))?;
            let flags: cl_mem_flags = value(query!(clGetMemObjectInfo(self.0, CL_MEM_FLAGS)))?;
            let host_address = match flags & CL_MEM_USE_HOST_PTR {
                0 => 0,
                _ => value(query!(clGetMemObjectInfo(self.0, CL_MEM_HOST_PTR)))?,
            };
            Ok(MemoryInfo {
                context: value(query!(clGetMemObjectInfo(self.0, CL_MEM_CONTEXT)))?,
                bytes: value(query!(clGetMemObjectInfo(self.0, CL_MEM_SIZE)))?,
                is_buffer: kind == CL_MEM_OBJECT_BUFFER,
                is_read_only: flags & CL_MEM_READ_ONLY != 0,
                host_address,
            })
        }
    }
}

/// Page-locked host memory, which OpenCL hands out as a mapped buffer.
#[derive(Debug)]
pub struct PinnedMemory {
    memory: Memory,
    queue: Queue,
    address: *mut u8,
    bytes: usize,
}

// SAFETY: the mapping is ordinary memory, reached only through `&mut self`.
unsafe impl Send for PinnedMemory {}

impl PinnedMemory {
    /// Allocates and maps `bytes`, which must not be 0.
    pub fn new(context: &Context, device: DeviceId, bytes: usize) -> Result<Self> {
        let queue = Queue::new(context, device)?;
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
        })
    }

    /// The memory.
    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is initialised, and lasts until `drop`.
        unsafe { std::slice::from_raw_parts_mut(self.address, self.bytes) }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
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
    fn pinned_memory_receives_a_read() -> Result<()> {
        let device = crate::devices()?[0].0;
        let context = Context::new(device)?;
        let queue = Queue::new(&context, device)?;
        let memory = Memory::new(&context, 4)?;
        queue.write(&memory, 0, &[1, 2, 3, 4])?;
        let mut pinned = PinnedMemory::new(&context, device, 5)?;
        queue.read(&memory, 1, &mut pinned.as_mut_slice()[..3])?;
        assert_eq!(pinned.as_mut_slice(), [2, 3, 4, 0, 0]);
        Ok(())
    }
}
