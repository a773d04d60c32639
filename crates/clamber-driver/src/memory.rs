//! Untyped device memory.

use std::ffi::c_void;
use std::ptr::null_mut;

use opencl_sys::*;

use crate::api::{call, create, handle, query, value};
use crate::{Context, Result};

handle! {
    /// A memory object.
    Memory, clReleaseMemObject
}

/// What kernels may do with a memory object.
#[derive(Clone, Copy, Debug)]
#[repr(u64)]
pub enum Access {
    /// Anything.
    ReadWrite = CL_MEM_READ_WRITE,
    /// Only read.
    ReadOnly = CL_MEM_READ_ONLY,
    /// Only write.
    WriteOnly = CL_MEM_WRITE_ONLY,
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

    /// As [`new`](Self::new), for kernels that may only read or only write it.
    pub fn with_access(context: &Context, bytes: usize, access: Access) -> Result<Self> {
        Self::with_flags(context, bytes, access as cl_mem_flags)
    }

    /// A sub-buffer. `origin` must be a multiple of the device's alignment.
    pub fn part(&self, origin: usize, size: usize) -> Result<Self> {
        let (kind, region) = (
            CL_BUFFER_CREATE_TYPE_REGION,
            cl_buffer_region { origin, size },
        );
        // SAFETY: the buffer is live, and the region has the type that goes with that kind.
        unsafe {
            create!(clCreateSubBuffer(
                self.0,
                0,
                kind,
                (&raw const region).cast()
            ))
        }
        .map(Self)
    }

    /// A buffer whose contents are `host`, which must not be empty. A driver may work on a copy, so
    /// what kernels write is in `host` only once the buffer has been [read](crate::Queue::read) to it.
    ///
    /// # Safety
    /// `host` must outlive the buffer and its commands. Nothing else may write to it meanwhile, nor
    /// read it unless `is_read_only`.
    pub unsafe fn wrap(context: &Context, host: *mut [u8], is_read_only: bool) -> Result<Self> {
        let access = match is_read_only {
            true => CL_MEM_READ_ONLY,
            false => CL_MEM_READ_WRITE,
        };
        let flags = access | CL_MEM_USE_HOST_PTR;
        // SAFETY: the context is live, and the caller vouches for the memory.
        unsafe { create!(clCreateBuffer(context.0, flags, host.len(), host.cast())) }.map(Self)
    }

    pub(crate) fn with_flags(context: &Context, bytes: usize, flags: cl_mem_flags) -> Result<Self> {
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
