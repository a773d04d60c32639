//! Buffers, images and ranges of shared virtual memory: where each lies in its allocation.

use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use super::{Image, Objects, Shared};
use crate::Tool;
use crate::driver::{Handle, InfoQuery, Key};
use crate::region::{Region, common};

const KERNEL_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_FLAGS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

/// Only the driver knows an image's layout, so its pixels are numbered as if in a cube this wide.
pub(super) const IMAGE_SIDE: u64 = 1 << 20;

/// Storage that objects can share: a buffer with its sub-buffers and images, buffers that use
/// overlapping host memory, or a shared range with the buffers that use it. Bytes count from the
/// buffer's start, or are host addresses.
pub struct Allocation<T: Tool> {
    pub mappings: Mutex<Vec<Mapping<T>>>,
    pub data: T::Allocation,
}

impl<T: Tool> Allocation<T> {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            mappings: Mutex::default(),
            data: T::Allocation::default(),
        })
    }
}

/// A part of an allocation that the host has mapped.
pub struct Mapping<T: Tool> {
    pub(crate) memory: Key,
    pub(crate) address: usize,
    pub(crate) bytes: u64,
    /// Where it begins in the object, if it is one run there and on the host.
    pub(crate) offset: Option<u64>,
    /// The bytes of the allocation that the mapped object has.
    pub span: Range<u64>,
    /// What was mapped, in the object.
    pub region: Region,
    pub flags: cl_map_flags,
    pub data: T::Mapping,
}

impl<T: Tool> Mapping<T> {
    pub fn writes(&self) -> bool {
        self.flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0
    }

    /// Its offset in the object if it is one run, and its size.
    pub fn run(&self) -> (Option<u64>, u64) {
        (self.offset, self.bytes)
    }
}

/// A buffer, an image or a range of shared memory, which counts as a buffer.
pub struct Memory<T: Tool> {
    /// Its handle, or the first address of a shared range.
    pub key: Key,
    pub context: Key,
    /// With those that it inherits.
    pub flags: cl_mem_flags,
    pub is_buffer: bool,
    pub image: Option<Image>,
    pub shared: Option<Shared>,
    /// The shared range that it, or its parent, uses as its host memory.
    pub backing: Option<Arc<T::Memory>>,
    /// Whether it started with no contents.
    pub was_blank: bool,
    /// In bytes, as the driver reports it.
    pub size: u64,
    pub allocation: Arc<Allocation<T>>,
    /// Its bytes in the allocation.
    pub span: Range<u64>,
    pub parent: Option<Arc<T::Memory>>,
}

impl<T: Tool> Memory<T> {
    /// The state of the shared range that it is, or lies in.
    pub fn shared_range(&self) -> Option<&Shared> {
        (self.shared.as_ref()).or_else(|| self.backing.as_ref()?.shared.as_ref())
    }

    /// Whether it is, or lies in, a shared range that the program has freed.
    pub fn is_freed(&self) -> bool {
        self.shared_range().is_some_and(Shared::is_freed)
    }

    /// Takes out the latest of its mappings that is at this address.
    pub(crate) fn take_mapping(&self, address: usize) -> Option<Mapping<T>> {
        let mut mappings = self.allocation.mappings.lock();
        let index =
            (mappings.iter()).rposition(|it| it.memory == self.key && it.address == address);
        Some(mappings.remove(index?))
    }

    /// A box of an image's pixels. One that lies over another object is taken whole.
    pub(crate) fn pixels(&self, origin: [u64; 3], size: [u64; 3]) -> Region {
        match self.parent {
            Some(_) => (0..self.span.end - self.span.start).into(),
            None => Region::rect(origin, size, [IMAGE_SIDE, IMAGE_SIDE.pow(2)]),
        }
    }
}

impl<T: Tool> Drop for Memory<T> {
    fn drop(&mut self) {
        let mut mappings = self.allocation.mappings.lock();
        mappings.retain(|it| it.memory != self.key || it.span != self.span);
    }
}

impl<T: Tool> Objects<T> {
    pub(crate) fn enter_memory(&self, handle: Handle, was_blank: bool) -> Option<Arc<T::Memory>> {
        let info = InfoQuery::Memory(handle);
        let number = |name| info.value::<usize>(name).map(|it| it as u64);
        let (mut flags, size): (cl_mem_flags, _) =
            (info.value(CL_MEM_FLAGS)?, number(CL_MEM_SIZE)?);
        let is_buffer = info.value(CL_MEM_TYPE) == Some(CL_MEM_OBJECT_BUFFER);
        let parent = (info.value(CL_MEM_ASSOCIATED_MEMOBJECT)).and_then(|it| self.memory.get(it));
        let is_on_buffer = (parent.as_ref())
            .is_some_and(|it| it.is_buffer || it.image.is_some_and(|it| it.is_on_buffer));
        let on_host = is_buffer && parent.is_none() && flags & CL_MEM_USE_HOST_PTR != 0;
        let from = |start| start..start + size;
        let span = match &parent {
            Some(parent) if is_buffer => from(parent.span.start + number(CL_MEM_OFFSET)?),
            Some(parent) => parent.span.clone(),
            None if on_host => from(number(CL_MEM_HOST_PTR)?),
            None if is_buffer => from(0),
            None => 0..IMAGE_SIDE.pow(3),
        };
        let backing = match &parent {
            Some(parent) => parent.backing.clone(),
            None => on_host
                .then(|| self.shared.holding(span.start as usize))
                .flatten(),
        };
        let allocation = match parent.as_ref().or(backing.as_ref()) {
            Some(parent) => Some(parent.allocation.clone()),
            None if on_host => self.allocation_at(&span),
            None => None,
        };
        for group in [KERNEL_FLAGS, HOST_FLAGS] {
            if let Some(parent) = parent.as_ref().filter(|_| flags & group == 0) {
                flags |= parent.flags & group;
            }
        }
        let memory = T::new_memory(Memory {
            key: handle.key(),
            context: info.value(CL_MEM_CONTEXT)?,
            flags,
            is_buffer,
            image: (!is_buffer)
                .then(|| Image::of(handle, is_on_buffer))
                .flatten(),
            shared: None,
            backing,
            was_blank,
            size,
            allocation: allocation.unwrap_or_else(Allocation::new),
            span,
            parent,
        });
        let memory = self.memory.enter(handle, memory).record().clone();
        if on_host {
            (self.on_host.lock()).push((memory.span.clone(), Arc::downgrade(&memory)));
        }
        Some(memory)
    }

    fn allocation_at(&self, addresses: &Range<u64>) -> Option<Arc<Allocation<T>>> {
        let mut buffers = self.on_host.lock();
        buffers.retain(|(_, buffer)| buffer.strong_count() > 0);
        let sharing = (buffers.iter()).filter(|it| common(&it.0, addresses).is_some());
        let sharing = Vec::from_iter(sharing.filter_map(|(_, buffer)| buffer.upgrade()));
        drop(buffers);
        // The memory of a released buffer may have been freed and handed out again.
        let held = sharing.iter().find(|it| self.memory.holds(it.key, it))?;
        Some(held.allocation.clone())
    }
}
