//! Records and shadows, which are reused because allocating one costs more than a short kernel.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use clamber_instrument::RECORD_BYTES;
use opencl_sys::*;
use parking_lot::Mutex;

use crate::check::objects::Device;
use crate::driver::{self, Class, Code, Handle, Owned, call, create};

/// How many records' host copies are allocated together.
const SLAB_RECORDS: usize = 64;
const SLAB_BYTES: usize = SLAB_RECORDS * RECORD_BYTES;

/// Host memory that records are read into.
struct Slab {
    start: *mut u8,
    /// The mapped buffer that it is, if it did not come from the heap, and a queue to unmap it on.
    pinned: Option<(Owned, Arc<Owned>)>,
}

// SAFETY: a slab is only an allocation. Each part of it belongs to one `Record`.
unsafe impl Send for Slab {}
// SAFETY: as for `Send`.
unsafe impl Sync for Slab {}

impl Slab {
    fn on_heap() -> Self {
        Self {
            start: Box::into_raw(vec![0u8; SLAB_BYTES].into_boxed_slice()).cast(),
            pinned: None,
        }
    }

    /// A GPU reads into page-locked memory without staging the data or blocking the caller.
    fn pinned(context: Handle, queue: &Arc<Owned>) -> Result<Self, Code> {
        let buffer = driver::buffer(context, CL_MEM_ALLOC_HOST_PTR, SLAB_BYTES as u64)?;
        let (it, flags) = (buffer.raw(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the handles are alive, and the range is the buffer's.
        let start = unsafe {
            create!(clEnqueueMapBuffer(
                queue.raw(),
                it,
                CL_TRUE,
                flags,
                0,
                SLAB_BYTES,
                0,
                null(),
                null_mut()
            ))
        }?;
        Ok(Self {
            start: start.0.cast(),
            pinned: Some((buffer, queue.clone())),
        })
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        let start = self.start;
        // SAFETY: this undoes what made the slab, and no record is left to use it.
        unsafe {
            match &self.pinned {
                Some((buffer, queue)) => {
                    let (queue, it) = (queue.raw(), buffer.raw());
                    let _ = call!(clEnqueueUnmapMemObject(
                        queue,
                        it,
                        start.cast(),
                        0,
                        null(),
                        null_mut()
                    ));
                }
                None => drop(Box::from_raw(start.cast::<[u8; SLAB_BYTES]>())),
            }
        }
    }
}

/// The buffer in which a launch writes what it found, and the host's copy of that.
pub struct Record {
    pub buffer: Owned,
    /// Whether the buffer is known to hold zeros.
    pub is_clean: bool,
    slab: Arc<Slab>,
    index: usize,
}

impl Record {
    fn copy(&self) -> *mut u8 {
        self.slab.start.wrapping_add(self.index * RECORD_BYTES)
    }

    /// Enqueues the read of the buffer, to follow an event.
    ///
    /// # Safety
    /// The record must be neither used nor dropped until the read has ended.
    pub unsafe fn fetch(&self, queue: Handle, after: &Owned) -> Result<Owned, Code> {
        let (it, copy, mut event) = (self.buffer.raw(), self.copy().cast(), null_mut());
        // SAFETY: the handles are alive, and the caller keeps the copy for the driver.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue.0,
                it,
                CL_FALSE,
                0,
                RECORD_BYTES,
                copy,
                1,
                &after.raw(),
                &mut event
            ))
        }?;
        Ok(Owned::new(Handle(event), Class::Event))
    }

    /// What was last fetched.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: this part of the slab is this record's, and no fetch is under way.
        unsafe { std::slice::from_raw_parts(self.copy(), RECORD_BYTES) }
    }
}

#[derive(Default)]
struct Records {
    idle: Vec<Record>,
    /// Parts of slabs that have no buffer yet.
    spare: Vec<(Arc<Slab>, usize)>,
}

/// What the layer keeps for one device of one context.
pub struct Station {
    context: Handle,
    is_cpu: bool,
    records: Mutex<Records>,
    queue: Arc<Owned>,
}

impl Station {
    pub fn new(context: Handle, device: &Device) -> Result<Self, Code> {
        // SAFETY: the handles are alive.
        let queue = unsafe { create!(clCreateCommandQueue(context.0, device.handle.0, 0)) }?;
        Ok(Self {
            context,
            is_cpu: device.is_cpu,
            records: Mutex::default(),
            queue: Arc::new(Owned::new(queue, Class::Queue)),
        })
    }

    /// An in-order queue that holds none of the program's commands, so is safe to wait on.
    pub fn queue(&self) -> Handle {
        self.queue.handle()
    }

    pub fn take_record(&self) -> Result<Record, Code> {
        let mut records = self.records.lock();
        if let Some(record) = records.idle.pop() {
            return Ok(record);
        }
        let spare = records.spare.pop();
        drop(records);
        let (slab, index) = spare.unwrap_or_else(|| {
            let pinned = (!self.is_cpu).then(|| Slab::pinned(self.context, &self.queue).ok());
            let slab = Arc::new(pinned.flatten().unwrap_or_else(Slab::on_heap));
            let others = (1..SLAB_RECORDS).map(|index| (slab.clone(), index));
            self.records.lock().spare.extend(others);
            (slab, 0)
        });
        Ok(Record {
            buffer: driver::buffer(self.context, CL_MEM_READ_WRITE, RECORD_BYTES as u64)?,
            is_clean: false,
            slab,
            index,
        })
    }

    /// Takes back a record that no command uses.
    pub fn return_record(&self, record: Record) {
        self.records.lock().idle.push(record);
    }
}

/// A buffer in which a launch tracks its accesses.
pub struct Shadow {
    pub buffer: Owned,
    capacity: u64,
}

/// The shadows of one queue. A launch holds those that it uses until it has ended.
#[derive(Default)]
pub struct Shadows(Vec<Arc<Shadow>>);

impl Shadows {
    /// One shadow of at least each size. In an in-order queue, launches take turns with the same.
    pub fn take(
        &mut self,
        context: Handle,
        in_order: bool,
        sizes: &[u64],
    ) -> Result<Vec<Arc<Shadow>>, Code> {
        let mut taken = Vec::<Arc<Shadow>>::new();
        for &capacity in sizes {
            let is_free = |shadow: &Arc<Shadow>| match in_order {
                true => !taken.iter().any(|it| Arc::ptr_eq(it, shadow)),
                false => Arc::strong_count(shadow) == 1,
            };
            let fitting = self
                .0
                .iter()
                .filter(|it| is_free(it) && it.capacity >= capacity);
            let shadow = match fitting.min_by_key(|it| it.capacity) {
                Some(shadow) => shadow.clone(),
                None => {
                    // The new one can do whatever these could.
                    self.0.retain(|it| !is_free(it));
                    let buffer = driver::buffer(context, CL_MEM_READ_WRITE, capacity)?;
                    self.0.push(Arc::new(Shadow { buffer, capacity }));
                    self.0[self.0.len() - 1].clone()
                }
            };
            taken.push(shadow);
        }
        Ok(taken)
    }

    /// Frees them all, once their launches have ended.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
