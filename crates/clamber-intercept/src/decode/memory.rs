//! The making and releasing of memory objects.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use opencl_sys::*;

use super::{Call, HostBytes, tell};
use crate::driver::{Handle, Key};
use crate::objects::Live;
use crate::{Request, Tool};

/// What a new memory object is made from.
pub enum Source<'a, T: Tool> {
    Buffer {
        context: Handle<'a>,
        size: u64,
        /// Whether it has properties, which can import memory that already has contents.
        has_properties: bool,
    },
    SubBuffer {
        parent: Option<Live<'a, T::Memory>>,
        /// Its origin and its size.
        region: Option<[u64; 2]>,
    },
    /// With the pitches of the host's rows and slices.
    Image([usize; 2]),
    /// An object of OpenGL or EGL.
    Foreign,
}

/// A call that makes a memory object.
pub struct NewMemory<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub source: Source<'a, T>,
    pub flags: cl_mem_flags,
    host: *mut c_void,
    made: OnceCell<Option<Arc<T::Memory>>>,
}

impl<T: Tool> NewMemory<'_, T> {
    pub fn has_host_pointer(&self) -> bool {
        !self.host.is_null()
    }

    /// The host's memory that a buffer is to use or to copy.
    pub fn host_addresses(&self) -> Option<Range<u64>> {
        let Source::Buffer { size, .. } = self.source else {
            return None;
        };
        let is_used = self.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        let start = self.host.addr() as u64;
        (is_used && self.has_host_pointer()).then(|| start..start.saturating_add(size))
    }

    /// Forwards the call, and enters the object.
    pub fn made(&self) -> Option<&Arc<T::Memory>> {
        let is_plain = matches!(
            self.source,
            Source::Buffer {
                has_properties: false,
                ..
            } | Source::Image(_)
        );
        let enter = || {
            // SAFETY: the call returns an object.
            let handle = unsafe { self.call.object() }?;
            T::objects().enter_memory(handle, is_plain && self.host.is_null())
        };
        self.made.get_or_init(enter).as_ref()
    }

    /// How many bytes the call has copied from the host, and those bytes if they are one run.
    pub fn copied(&self) -> Option<(u64, Option<HostBytes<'_>>)> {
        let memory = self
            .made()
            .filter(|_| self.flags & CL_MEM_COPY_HOST_PTR != 0)?;
        let (bytes, is_run) = match (&self.source, memory.image) {
            (Source::Image(pitches), Some(image)) => {
                (image.bytes_in(image.extent), image.is_packed_at(*pitches))
            }
            (Source::Buffer { .. }, _) => (memory.size, true),
            _ => return None,
        };
        // SAFETY: the driver has just copied as much from there.
        Some((
            bytes,
            is_run
                .then(|| unsafe { HostBytes::new(self.host, bytes) })
                .flatten(),
        ))
    }
}

pub(super) fn create<'a, T: Tool>(
    call: &'a Call<'a, T>,
    source: Source<'a, T>,
    flags: cl_mem_flags,
    host: *mut c_void,
) -> Option<()> {
    let made = OnceCell::new();
    let request = NewMemory {
        call,
        source,
        flags,
        host,
        made,
    };
    tell::<T>(call, Request::NewMemory(&request));
    request.made().map(drop)
}

pub(super) unsafe fn buffer<T: Tool>(
    context: Handle,
    properties: *const cl_mem_properties,
    size: usize,
) -> Source<T> {
    Source::Buffer {
        context,
        size: size as u64,
        // SAFETY: the list is null, or has at least its closing zero.
        has_properties: unsafe { properties.as_ref() }.is_some_and(|first| *first != 0),
    }
}

pub(super) unsafe fn sub_buffer<T: Tool>(
    parent: Handle,
    kind: cl_buffer_create_type,
    region: *const c_void,
) -> Source<T> {
    // SAFETY: this is the type that goes with that kind.
    let region = (kind == CL_BUFFER_CREATE_TYPE_REGION)
        .then(|| unsafe { region.cast::<cl_buffer_region>().as_ref() });
    Source::SubBuffer {
        parent: T::objects().memory.live(parent),
        region: region
            .flatten()
            .map(|it| [it.origin as u64, it.size as u64]),
    }
}

pub(super) unsafe fn image<'a, T: Tool>(description: *const cl_image_desc) -> Source<'a, T> {
    // SAFETY: the pointer is null or has a description.
    let description = unsafe { description.as_ref() };
    Source::Image(description.map_or([0; 2], |it| [it.image_row_pitch, it.image_slice_pitch]))
}

pub(super) fn release<T: Tool>(call: &Call<T>, key: Key) -> Option<()> {
    let last = T::objects().memory.release(key)?;
    tell::<T>(call, Request::LastRelease(&*last))
}
