//! Large buffers of the layer's own that start as zeros, and whose allocation fails at once if it
//! is going to.
//!
//! PoCL allocates a buffer at its first use, and aborts if it cannot. So on a CPU the layer maps the
//! memory itself, and then a page costs nothing until a kernel touches it.

use std::ffi::c_void;
use std::ptr::null_mut;

use memmap2::MmapMut;
use opencl_sys::*;

use super::RecordPool;
use crate::driver::{self, Class, Code, Handle, Owned, call, create, enqueue};

/// A smaller buffer is left to the driver, and cleared by a fill.
const MIN_MAPPED: u64 = 1 << 20;

/// A mapping must leave as much free as it takes, up to this, for the driver's compiler and the
/// program.
const HEADROOM: u64 = 128 << 20;

/// The smallest page of any system.
const PAGE: u64 = 4096;

/// A buffer that started as zeros.
pub struct Zeros {
    pub buffer: Owned,
    /// The address of the mapping that it lies in, if the layer made one.
    mapping: Option<usize>,
}

/// The arguments of [`discard`]. The driver replaces `start` by the buffer's address.
#[repr(C)]
struct Discarding {
    start: *mut c_void,
    mapping: usize,
    bytes: usize,
}

/// A native kernel that gives pages back to the system, which hands them out again as zeros.
unsafe extern "C" fn discard(arguments: *mut c_void) {
    // SAFETY: the driver passes a copy of the arguments, and the buffer is this command's alone.
    unsafe {
        let it = arguments.cast::<Discarding>().read_unaligned();
        let is_mapping = it.start.addr() == it.mapping;
        if !is_mapping || libc::madvise(it.start, it.bytes, libc::MADV_DONTNEED) != 0 {
            it.start.cast::<u8>().write_bytes(0, it.bytes);
        }
    }
}

unsafe extern "C" fn unmap(_buffer: cl_mem, mapping: *mut c_void) {
    // SAFETY: this is the box that `Zeros::mapped` gave up, and the driver is done with its pages.
    drop(unsafe { Box::from_raw(mapping.cast::<MmapMut>()) });
}

impl Zeros {
    /// Also gives the event, if any, that its first use must wait for. This does not block.
    /// `promised` says how many bytes the driver has yet to allocate for the program.
    pub fn new(
        pool: &RecordPool,
        bytes: u64,
        promised: impl FnOnce() -> u64,
    ) -> Result<(Self, Option<Owned>), Code> {
        if pool.is_cpu && bytes >= MIN_MAPPED {
            let spare = bytes.min(HEADROOM) + promised();
            return Ok((Self::mapped(pool.context()?, bytes, spare)?, None));
        }
        let buffer = driver::buffer(pool.context()?, CL_MEM_READ_WRITE, bytes)?;
        // A GPU's driver refuses this if it lacks the memory.
        let filled = driver::fill(pool.queue(), &buffer, 0..bytes, 0, &[])?;
        driver::flush(pool.queue())?;
        let mapping = None;
        Ok((Self { buffer, mapping }, Some(filled)))
    }

    /// Fails unless `spare` more bytes could be had too.
    fn mapped(context: Handle, bytes: u64, spare: u64) -> Result<Self, Code> {
        let lacking = Code(CL_OUT_OF_HOST_MEMORY);
        let map = |bytes: u64| MmapMut::map_anon(bytes.try_into().ok()?).ok();
        if clamber_driver::available_memory().is_some_and(|it| it < bytes + spare) {
            return Err(lacking);
        }
        let (mut pages, _) = map(bytes).zip(map(spare)).ok_or(lacking)?;
        let (start, size) = (pages.as_mut_ptr().cast(), pages.len());
        let flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
        // SAFETY: the context is alive, and the pages stay mapped until the buffer is deleted.
        unsafe {
            let buffer = create!(clCreateBuffer(context.raw(), flags, size, start))?;
            let buffer = Owned::new(buffer, Class::Memory);
            let pages = Box::into_raw(Box::new(pages)).cast();
            let set = call!(clSetMemObjectDestructorCallback(
                buffer.raw(),
                Some(unmap),
                pages
            ));
            if let Err(code) = set {
                drop(buffer);
                unmap(null_mut(), pages);
                return Err(code);
            }
            let mapping = Some(start.addr());
            Ok(Self { buffer, mapping })
        }
    }

    /// Enqueues the zeroing of at least its first bytes, for a launch of so many work-items.
    ///
    /// A fill touches every page, and a discarded page costs a fault if it is touched again. So pages
    /// are discarded if there are more of them than work-items, and the driver has native kernels.
    pub(super) fn clear(
        &self,
        queue: Handle,
        bytes: u64,
        items: u64,
        waits: &[Handle],
    ) -> Result<Owned, Code> {
        let is_sparse = bytes >= MIN_MAPPED && items < bytes / PAGE;
        let discarded = self.mapping.filter(|_| is_sparse).and_then(|mapping| {
            let buffer = self.buffer.raw();
            let mut arguments = Discarding {
                start: buffer,
                mapping,
                bytes: bytes as usize,
            };
            let (block, size) = ((&raw mut arguments).cast(), size_of::<Discarding>());
            let mut place: *const c_void = block;
            // SAFETY: the handles are alive, the driver copies the block, and the buffer is its
            // first field.
            unsafe {
                enqueue!(clEnqueueNativeKernel(
                    queue, Some(discard), block, size, 1, &buffer, &raw mut place; waits
                ))
            }
            .ok()
        });
        discarded.map_or_else(|| driver::fill(queue, &self.buffer, 0..bytes, 0, waits), Ok)
    }
}
