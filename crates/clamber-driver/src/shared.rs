//! Coarse-grained shared virtual memory. Its functions are of OpenCL 2.0, so a loader may lack them.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::cl_function_types::*;
use opencl_sys::*;

use crate::api::{Nullable, api, call, check, create};
use crate::{Code, Context, DeviceId, Error, Kernel, Memory, Queue, Result};

/// Looks a function up.
macro_rules! function {
    ($name:ident: $alias:ty) => {
        api().and_then(|api| {
            let found = api
                .library
                .get::<<$alias as Nullable>::Present>(stringify!($name).as_bytes());
            found
                .map(|it| *it)
                .map_err(|cause| Error::NoLoader(cause.to_string()))
        })
    };
}

/// One allocation.
#[derive(Debug)]
pub struct SharedMemory {
    start: *mut c_void,
    bytes: usize,
    context: Context,
}

impl SharedMemory {
    /// Allocates `bytes`. It fails with `CL_INVALID_OPERATION` on a device that has no such memory.
    pub fn new(context: &Context, device: DeviceId, bytes: usize) -> Result<Self> {
        let failed = |code| Error::Call {
            function: "clSVMAlloc",
            code: Code(code),
        };
        // An older driver has no entry for the function.
        if device
            .number::<u64>(CL_DEVICE_SVM_CAPABILITIES)
            .unwrap_or(0)
            == 0
        {
            return Err(failed(CL_INVALID_OPERATION));
        }
        // SAFETY: the function has that type, and the context is live and gets a reference.
        unsafe {
            let allocate = function!(clSVMAlloc: clSVMAlloc_t)?;
            let context = call!(clRetainContext(context.0)).map(|()| Context(context.0))?;
            match allocate(context.0, CL_MEM_READ_WRITE, bytes, 0) {
                start if start.is_null() => Err(failed(CL_MEM_OBJECT_ALLOCATION_FAILURE)),
                start => Ok(Self {
                    start,
                    bytes,
                    context,
                }),
            }
        }
    }

    /// Its first address.
    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }

    /// A buffer that is all of it.
    ///
    /// # Safety
    /// The buffer must not be used once this has been dropped.
    pub unsafe fn buffer(&self) -> Result<Memory> {
        // SAFETY: the context is live, and the caller keeps the memory.
        unsafe {
            create!(clCreateBuffer(
                self.context.0,
                CL_MEM_USE_HOST_PTR,
                self.bytes,
                self.start
            ))
        }
        .map(Memory)
    }

    /// # Safety
    /// Both must have so many bytes.
    unsafe fn copy(
        queue: &Queue,
        to: *mut c_void,
        from: *const c_void,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the function has that type, the call blocks, and the caller vouches for the rest.
        unsafe {
            let copy = function!(clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t)?;
            check(
                "clEnqueueSVMMemcpy",
                copy(queue.0, CL_TRUE, to, from, bytes, 0, null(), null_mut()),
            )
        }
    }

    /// Replaces its contents with the first of `data`, which must have as many bytes.
    pub fn write(&self, queue: &Queue, data: &[u8]) -> Result<()> {
        // SAFETY: the slice has that length.
        unsafe {
            Self::copy(
                queue,
                self.start,
                data[..self.bytes].as_ptr().cast(),
                self.bytes,
            )
        }
    }

    /// Copies its contents to the start of `data`, which must have room.
    pub fn read(&self, queue: &Queue, data: &mut [u8]) -> Result<()> {
        // SAFETY: the slice has that length.
        unsafe {
            Self::copy(
                queue,
                data[..self.bytes].as_mut_ptr().cast(),
                self.start,
                self.bytes,
            )
        }
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: the function has that type, and whoever launched a kernel on it has waited.
        let _ = unsafe {
            function!(clSVMFree: clSVMFree_t).map(|free| free(self.context.0, self.start))
        };
    }
}

impl Kernel {
    /// Sets a pointer to a place in shared memory.
    pub fn set_shared(&mut self, index: usize, memory: &SharedMemory, offset: usize) -> Result<()> {
        let pointer = memory.start.wrapping_byte_add(offset);
        // SAFETY: the function has that type, and the driver only keeps the address.
        unsafe {
            let set = function!(clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t)?;
            check(
                "clSetKernelArgSVMPointer",
                set(self.0, index as cl_uint, pointer),
            )
        }
    }

    /// Lets it follow pointers into these allocations.
    pub fn allow_shared(&mut self, all: &[&SharedMemory]) -> Result<()> {
        let starts = Vec::from_iter(all.iter().map(|it| it.start));
        let (size, list) = (size_of_val(&starts[..]), starts.as_ptr().cast());
        // SAFETY: the function has that type, and the list has that size.
        unsafe {
            let set = function!(clSetKernelExecInfo: clSetKernelExecInfo_t)?;
            check(
                "clSetKernelExecInfo",
                set(self.0, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list),
            )
        }
    }
}
