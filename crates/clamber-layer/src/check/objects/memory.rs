//! Buffers, sub-buffers and images: where each lies, and how it may be used.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use clamber_instrument::{AccessRestriction, Parameter};
use clamber_report::Finding;
use opencl_sys::*;
use parking_lot::Mutex;

use super::written::Written;
use super::{MEMORY, next};
use crate::check::mismatch::{Contents, HostType};
use crate::check::ordering::{self, Region, common};
use crate::driver::{About, Handle};

const KERNEL_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_FLAGS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

/// An image's layout is the driver's secret, so its pixels are numbered as if in a cube this wide.
const IMAGE_SIDE: u64 = 1 << 20;

/// A part of an allocation that the host has mapped.
#[derive(Clone)]
pub struct Mapping {
    pub memory: Handle,
    pub pointer: Handle,
    /// The bytes of the allocation that the mapped object has.
    pub span: Range<u64>,
    /// What was mapped, in the object.
    pub region: Region,
    pub writes: bool,
}

/// Storage that memory objects can share: a buffer with its sub-buffers, or buffers that use
/// overlapping host memory. Bytes count from the buffer's start, or are host addresses.
pub struct Allocation {
    pub id: u64,
    pub mappings: Mutex<Vec<Mapping>>,
}

impl Allocation {
    fn new() -> Arc<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: next(&MADE),
            mappings: Mutex::default(),
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        ordering::history().forget(self.id);
    }
}

/// The buffers that use host memory, with their addresses.
static ON_HOST: Mutex<Vec<(Range<u64>, Weak<Memory>)>> = Mutex::new(Vec::new());

fn allocation_at(addresses: &Range<u64>) -> Option<Arc<Allocation>> {
    let mut buffers = ON_HOST.lock();
    buffers.retain(|(_, buffer)| buffer.strong_count() > 0);
    let sharing = buffers
        .iter()
        .filter(|it| common(&it.0, addresses).is_some());
    let sharing = Vec::from_iter(sharing.filter_map(|(_, buffer)| buffer.upgrade()));
    drop(buffers);
    // The memory of a released buffer may have been freed and handed out again.
    let held = sharing.iter().find(|it| MEMORY.holds(it.handle, it))?;
    Some(held.allocation.clone())
}

/// One of the program's memory objects.
pub struct Memory {
    pub handle: Handle,
    pub context: Handle,
    /// With those that it inherits.
    pub flags: cl_mem_flags,
    pub is_buffer: bool,
    pub allocation: Arc<Allocation>,
    /// Its bytes in the allocation.
    pub span: Range<u64>,
    pub parent: Option<Arc<Memory>>,
    /// Used only in an object without a parent.
    pub(super) written: Mutex<Written>,
    /// `None` until the host describes it.
    contents: Mutex<Option<Contents>>,
}

impl Memory {
    /// Enters an object that has just been made. `is_blank` says that it starts with no contents.
    pub fn adopt(handle: Handle, is_blank: bool) -> Option<()> {
        let about = About::Memory(handle);
        let mut flags: cl_mem_flags = about.value(CL_MEM_FLAGS)?;
        let is_buffer = about.value(CL_MEM_TYPE) == Some(CL_MEM_OBJECT_BUFFER);
        let size = about.value::<usize>(CL_MEM_SIZE)? as u64;
        let parent = about.value(CL_MEM_ASSOCIATED_MEMOBJECT);
        let parent = parent.and_then(|parent| MEMORY.get(parent));
        let on_host = is_buffer && parent.is_none() && flags & CL_MEM_USE_HOST_PTR != 0;
        let span = match &parent {
            Some(parent) if is_buffer => {
                let start = parent.span.start + about.value::<usize>(CL_MEM_OFFSET)? as u64;
                start..start + size
            }
            Some(parent) => parent.span.clone(),
            None if on_host => {
                let start = about.value::<usize>(CL_MEM_HOST_PTR)? as u64;
                start..start + size
            }
            None if is_buffer => 0..size,
            None => 0..IMAGE_SIDE.pow(3),
        };
        let allocation = match &parent {
            Some(parent) => Some(parent.allocation.clone()),
            None if on_host => allocation_at(&span),
            None => None,
        };
        if let Some(parent) = &parent {
            for group in [KERNEL_FLAGS, HOST_FLAGS] {
                if flags & group == 0 {
                    flags |= parent.flags & group;
                }
            }
            if !is_buffer {
                parent.assume_written();
            }
        }
        let memory = Arc::new(Self {
            handle,
            context: about.value(CL_MEM_CONTEXT)?,
            flags,
            is_buffer,
            allocation: allocation.unwrap_or_else(Allocation::new),
            span,
            parent,
            written: Mutex::new(Written::new(is_blank)),
            contents: Mutex::default(),
        });
        if on_host {
            let buffer = (memory.span.clone(), Arc::downgrade(&memory));
            ON_HOST.lock().push(buffer);
        }
        MEMORY.insert(handle, memory);
        Some(())
    }

    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// The object that this is part of, or else itself.
    pub fn root(&self) -> &Self {
        self.parent.as_ref().map_or(self, |parent| parent.root())
    }

    /// A box of an image's pixels. One that lies over another object is taken whole.
    pub fn pixels(&self, origin: [u64; 3], size: [u64; 3]) -> Region {
        match self.parent {
            Some(_) => (0..self.size()).into(),
            None => Region::boxed(origin, size, [IMAGE_SIDE, IMAGE_SIDE.pow(2)]),
        }
    }

    /// Why a kernel must not read it, and why it must not write it.
    pub fn bans(&self) -> (Option<AccessRestriction>, Option<AccessRestriction>) {
        let mappings = self.allocation.mappings.lock();
        let ban = |flag, by_any_mapping: bool| {
            let forbids = |it: &Mapping| {
                (by_any_mapping || it.writes) && common(&it.span, &self.span).is_some()
            };
            let by_flags = (self.flags & flag != 0).then_some(AccessRestriction::Flags);
            by_flags.or(mappings
                .iter()
                .any(forbids)
                .then_some(AccessRestriction::Mapped))
        };
        (ban(CL_MEM_WRITE_ONLY, false), ban(CL_MEM_READ_ONLY, true))
    }

    /// A mapping that forbids a transfer to read, or write, a region of this object.
    pub fn mapping_against(&self, region: Region, writes: bool) -> Option<Mapping> {
        let region = region.shifted(self.span.start);
        let mappings = self.allocation.mappings.lock();
        let mut forbidding = mappings.iter().filter(|it| writes || it.writes);
        let overlaps = |it: &&Mapping| it.region.shifted(it.span.start).overlap(&region).is_some();
        forbidding.find(overlaps).cloned()
    }

    /// Takes in the type of a host array that met it. Reading a kernel's output can show a fault.
    pub fn describe(&self, host_type: HostType) -> Option<Finding> {
        self.contents
            .lock()
            .get_or_insert_default()
            .describe(host_type)
    }

    /// Compares the type that the host gave it, or else its parent, with a kernel's.
    pub fn compare(&self, kernel: &str, parameter: &Parameter) -> Option<Finding> {
        let mut own = self.contents.lock();
        let inherited = self.parent.as_ref().map(|parent| &parent.contents);
        match (&mut *own, inherited.and_then(|it| it.lock().clone())) {
            // What a kernel does to one part says nothing of the rest, so this is a copy.
            (None, Some(mut inherited)) => inherited.launch(kernel, parameter),
            (own, _) if self.parent.is_none() => {
                own.get_or_insert_default().launch(kernel, parameter)
            }
            (own, _) => own.as_mut()?.launch(kernel, parameter),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut mappings = self.allocation.mappings.lock();
        mappings.retain(|it| it.memory != self.handle || it.span != self.span);
    }
}
