//! The buffers in which substitutes write what they find. They are reused, because allocating one
//! costs more than a short kernel.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use crate::driver::{self, Class, Code, Device, Handle, InfoQuery, Owned, create, enqueue};

/// How many records' host copies are allocated together.
const SLAB_RECORDS: usize = 64;

/// Host memory that records are read into.
struct Slab {
    bytes: *mut [u8],
    /// The mapped buffer that it is, if it did not come from the heap, and a queue to unmap it on.
    pinned: Option<(Owned, Arc<Owned>)>,
}

// SAFETY: a slab is only an allocation. Each part of it belongs to one `Record`.
unsafe impl Send for Slab {}
// SAFETY: as for `Send`.
unsafe impl Sync for Slab {}

impl Slab {
    fn on_heap(size: usize) -> Self {
        Self {
            bytes: Box::into_raw(vec![0; size].into_boxed_slice()),
            pinned: None,
        }
    }

    /// A GPU reads into page-locked memory without staging the data or blocking the caller.
    fn pinned(context: Handle, queue: &Arc<Owned>, size: usize) -> Result<Self, Code> {
        let buffer = driver::buffer(context, CL_MEM_ALLOC_HOST_PTR, size as u64)?;
        let (it, flags) = (buffer.raw(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the handles are alive, and the range is the buffer's.
        let start = unsafe {
            create!(clEnqueueMapBuffer(
                queue.raw(),
                it,
                CL_TRUE,
                flags,
                0,
                size,
                0,
                null(),
                null_mut()
            ))
        }?;
        Ok(Self {
            bytes: std::ptr::slice_from_raw_parts_mut(start.cast(), size),
            pinned: Some((buffer, queue.clone())),
        })
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: this undoes what made the slab, and no record is left to use it.
        unsafe {
            match &self.pinned {
                Some((it, queue)) => {
                    drop(enqueue!(clEnqueueUnmapMemObject(queue, it.raw(), self.bytes.cast(); &[])))
                }
                None => drop(Box::from_raw(self.bytes)),
            }
        }
    }
}

/// The buffer in which a launch writes what it found, and the host's copy of that.
pub(super) struct Record {
    pub(super) buffer: Owned,
    size: usize,
    /// Whether the buffer is known to hold zeros.
    is_clean: bool,
    slab: Arc<Slab>,
    index: usize,
}

/// A record that a launch has, and the pool that it goes back to.
pub struct Loan {
    pub(super) record: Record,
    pub(super) pool: Arc<RecordPool>,
}

impl Record {
    fn copy(&self) -> *mut u8 {
        (self.slab.bytes.cast::<u8>()).wrapping_add(self.index * self.size)
    }

    /// The buffer and its size, if it must be set to zero before a launch.
    pub(super) fn dirty(&self) -> Option<(&Owned, u64)> {
        (!self.is_clean).then_some((&self.buffer, self.size as u64))
    }

    /// Enqueues the read of the buffer, to follow an event.
    ///
    /// # Safety
    /// The record must be neither used nor dropped until the read has ended.
    pub(super) unsafe fn fetch(&self, queue: Handle, after: &Owned) -> Result<Owned, Code> {
        let (it, copy) = (self.buffer.raw(), self.copy().cast());
        // SAFETY: the handles are alive, and the caller keeps the copy for the driver.
        unsafe {
            enqueue!(clEnqueueReadBuffer(queue, it, CL_FALSE, 0, self.size, copy; &[after.handle()]))
        }
    }

    /// What was last fetched, or nothing if that is all zeros, as it mostly is.
    pub(super) fn contents(&mut self, pool: &RecordPool) -> &[u8] {
        // SAFETY: this part of the slab is this record's, and no fetch is under way.
        let bytes = unsafe { std::slice::from_raw_parts(self.copy(), self.size) };
        self.is_clean = bytes == pool.zeros;
        if self.is_clean { &[] } else { bytes }
    }
}

/// The records for one device of one context, and a queue of the layer's own there.
pub struct RecordPool {
    /// What a clean record holds.
    zeros: Vec<u8>,
    pub(super) is_cpu: bool,
    idle: Mutex<Vec<Record>>,
    /// Parts of slabs that have no buffer yet.
    spare: Mutex<Vec<(Arc<Slab>, usize)>>,
    queue: Arc<Owned>,
}

impl RecordPool {
    /// Each record has `size` bytes.
    pub fn new(context: Handle, device: Device, size: usize) -> Result<Self, Code> {
        // SAFETY: the handles are alive, and the driver hands out a reference.
        let queue = unsafe {
            Owned::new(
                create!(clCreateCommandQueue(context.raw(), device.raw(), 0))?,
                Class::Queue,
            )
        };
        let kind: Option<cl_device_type> = InfoQuery::Device(device).value(CL_DEVICE_TYPE);
        Ok(Self {
            zeros: vec![0; size],
            is_cpu: kind.unwrap_or(0) & CL_DEVICE_TYPE_CPU != 0,
            idle: Mutex::default(),
            spare: Mutex::default(),
            queue: Arc::new(queue),
        })
    }

    /// An in-order queue that holds none of the program's commands, so is safe to wait on.
    pub fn queue(&self) -> Handle<'_> {
        self.queue.handle()
    }

    pub(super) fn context(&self) -> Result<Handle<'_>, Code> {
        (InfoQuery::Queue(self.queue()).parent()).ok_or(Code(CL_INVALID_CONTEXT))
    }

    pub fn lend(self: Arc<Self>) -> Result<Loan, Code> {
        let record = self.take()?;
        Ok(Loan { record, pool: self })
    }

    fn take(&self) -> Result<Record, Code> {
        if let Some(record) = self.idle.lock().pop() {
            return Ok(record);
        }
        let (context, size) = (self.context()?, SLAB_RECORDS * self.zeros.len());
        let spare = self.spare.lock().pop();
        let (slab, index) = spare.unwrap_or_else(|| {
            let pinned = (!self.is_cpu).then(|| Slab::pinned(context, &self.queue, size).ok());
            let slab = Arc::new(pinned.flatten().unwrap_or_else(|| Slab::on_heap(size)));
            (self.spare.lock()).extend((1..SLAB_RECORDS).map(|index| (slab.clone(), index)));
            (slab, 0)
        });
        Ok(Record {
            buffer: driver::buffer(context, CL_MEM_READ_WRITE, self.zeros.len() as u64)?,
            size: self.zeros.len(),
            is_clean: false,
            slab,
            index,
        })
    }

    /// Takes back a record whose contents have been looked at.
    pub(super) fn give_back(&self, record: Record) {
        self.idle.lock().push(record);
    }
}
