//! Sharing queues and buffers with other OpenCL code, by raw handle.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

use clamber_driver::{Memory, Queue};

use crate::buffer::Storage;
use crate::select::require_usable;
use crate::{Buffer, Device, Element, Error, Result};

fn refuse<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::Adoption {
        problem: problem.into(),
    })
}

impl Device {
    /// Works on an existing `cl_command_queue`, in its context and on its device.
    ///
    /// Clamber's commands are ordered with yours on that queue, even an out-of-order one. Clamber
    /// takes a reference of its own, so you may release yours at any time.
    ///
    /// # Safety
    /// `queue` must be a live `cl_command_queue` from the system's OpenCL loader.
    pub unsafe fn adopt_queue(queue: *mut c_void) -> Result<Self> {
        if queue.is_null() {
            return refuse("the queue is null");
        }
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::retain(queue)? };
        let id = queue.device()?;
        let info = id.info()?;
        require_usable(&[&info])?;
        Self::new(id, info, queue.context()?, queue)
    }

    /// Treats the start of an existing `cl_mem` as `len` elements, without copying.
    ///
    /// Clamber takes a reference of its own, so you may release yours at any time.
    ///
    /// # Safety
    /// `memory` must be a live `cl_mem`, and any host memory behind it must outlive the commands
    /// that use it. Other access to it must be ordered with Clamber's, as it is on
    /// [this device's queue](Self::raw_queue). No launch may be given two buffers that overlap,
    /// unless it only reads both.
    pub unsafe fn adopt_buffer<T: Element>(
        &self,
        memory: *mut c_void,
        len: usize,
    ) -> Result<Buffer<T>> {
        if memory.is_null() {
            return if len == 0 {
                Buffer::unfilled(self, 0)
            } else {
                refuse("the buffer is null")
            };
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { Memory::retain(memory)? };
        let info = memory.info()?;
        if !info.is_buffer {
            return refuse("it is an image or a pipe, not a buffer");
        }
        if info.context != self.raw_context() {
            return refuse("the buffer belongs to another context; adopt a queue of that context");
        }
        if len
            .checked_mul(size_of::<T>())
            .is_none_or(|bytes| bytes > info.bytes)
        {
            let (bytes, name) = (info.bytes, T::type_name());
            return refuse(format!(
                "its {bytes} bytes cannot hold {len} elements of `{name}`"
            ));
        }
        if info.host_address % align_of::<T>() != 0 {
            let (bytes, name) = (align_of::<T>(), T::type_name());
            return refuse(format!(
                "its host memory lacks the {bytes}-byte alignment of `{name}`"
            ));
        }
        let storage = Storage {
            memory,
            capacity: info.bytes,
            is_shared: true.into(),
            is_read_only: info.is_read_only,
            lent_address: None,
        };
        Ok(Buffer {
            device: self.clone(),
            storage: Some(storage),
            len,
            element: PhantomData,
        })
    }

    /// The `cl_command_queue`, valid while this device is. Retain it to keep it longer.
    pub fn raw_queue(&self) -> *mut c_void {
        self.0.commands.queue.raw()
    }

    /// The `cl_context`, valid while this device is. Retain it to keep it longer.
    pub fn raw_context(&self) -> *mut c_void {
        self.0.context.raw()
    }

    /// The `cl_device_id`.
    pub fn raw_device(&self) -> *mut c_void {
        self.0.id.raw()
    }
}

impl<T> Buffer<T> {
    /// The `cl_mem`, valid while this buffer is. Retain it to keep it longer.
    ///
    /// It may be larger than the elements need. It is null for an empty buffer.
    pub fn raw_handle(&self) -> *mut c_void {
        self.storage().map_or(null_mut(), |storage| {
            storage.is_shared.store(true, Ordering::Relaxed);
            storage.memory.raw()
        })
    }
}
