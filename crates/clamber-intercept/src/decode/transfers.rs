//! The parts of buffers, of images and of the host's memory that a transfer names.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;

use super::Work;
use crate::Tool;
use crate::driver::Key;
use crate::objects::Image;
use crate::region::Region;

/// A part of a memory object. The driver has yet to accept its numbers.
pub struct Place<T: Tool> {
    /// Missing if it was released, or made by an extension.
    pub memory: Option<Arc<T::Memory>>,
    pub region: Option<Region>,
    pub bytes: u64,
    /// Where it begins, if it is one run of a buffer or all of an image.
    pub offset: Option<u64>,
    /// The origin and the sides of a box of an image.
    pub pixels: Option<([u64; 3], [u64; 3])>,
}

/// The host's side of a read or a write.
pub struct Host {
    pub is_null: bool,
    /// Its addresses, if those are known.
    pub region: Option<Region>,
    /// Where it begins, if it is one run.
    pub(super) run: Option<*const c_void>,
}

/// One of the program's triples of sizes.
unsafe fn triple(sizes: *const usize) -> Option<[u64; 3]> {
    // SAFETY: the pointer is null or has three.
    Some(unsafe { sizes.cast::<[usize; 3]>().as_ref() }?.map(|size| size as u64))
}

unsafe fn rectangle(
    origin: *const usize,
    size: *const usize,
    pitches: [usize; 2],
) -> Option<Region> {
    // SAFETY: both are the program's triples.
    let (origin, size) = unsafe { (triple(origin)?, triple(size)?) };
    Some(Region::rect(origin, size, pitches.map(|it| it as u64)))
}

fn start_of_run(region: Option<Region>) -> Option<u64> {
    region.filter(|it| !it.has_gaps()).map(|it| it.hull().start)
}

impl<T: Tool> Place<T> {
    fn in_buffer(buffer: cl_mem, region: Option<Region>) -> Self {
        Self {
            memory: T::objects().memory.get(Key(buffer.addr())),
            region,
            bytes: region.map_or(0, |it| it.bytes()),
            offset: start_of_run(region),
            pixels: None,
        }
    }

    pub(super) fn range(buffer: cl_mem, offset: usize, bytes: usize) -> Self {
        let bytes = offset as u64..offset.saturating_add(bytes) as u64;
        Self::in_buffer(buffer, Some(bytes.into()))
    }

    pub(super) unsafe fn rect(
        buffer: cl_mem,
        origin: *const usize,
        size: *const usize,
        pitches: [usize; 2],
    ) -> Self {
        // SAFETY: both are the program's triples.
        Self::in_buffer(buffer, unsafe { rectangle(origin, size, pitches) })
    }

    pub(super) unsafe fn pixels(image: cl_mem, origin: *const usize, size: *const usize) -> Self {
        // SAFETY: both are the program's triples.
        let (origin, size) = unsafe { (triple(origin), triple(size)) };
        let memory = T::objects().memory.get(Key(image.addr()));
        let shape = memory.as_ref().and_then(|it| it.image).zip(size);
        Self {
            region: memory
                .as_ref()
                .zip(origin.zip(size))
                .map(|(it, (origin, size))| it.pixels(origin, size)),
            bytes: shape.map_or(0, |(image, size)| image.bytes_in(size)),
            offset: shape
                .filter(|(image, size)| image.extent == *size)
                .map(|_| 0),
            pixels: origin.zip(size),
            memory,
        }
    }

    /// Whether it has no gaps on the host at these pitches, if it is all of an image.
    pub(super) fn is_packed_at(&self, pitches: [usize; 2]) -> bool {
        let image: Option<Image> = self.memory.as_ref().and_then(|it| it.image);
        image.is_none_or(|image| image.is_packed_at(pitches))
    }

    /// A read or a write of these pixels, which lie at these pitches on the host.
    pub(super) fn with_host<'a>(
        self,
        work: fn(Self, Host) -> Work<'a, T>,
        host: *const c_void,
        pitches: [usize; 2],
    ) -> Work<'a, T> {
        let image = self.memory.as_ref().and_then(|it| it.image);
        let region = image
            .zip(self.pixels)
            .and_then(|(it, (_, size))| it.on_host(size, pitches));
        let host = Host {
            is_null: host.is_null(),
            region: region.map(|it| it.shifted(host.addr() as u64)),
            run: self.is_packed_at(pitches).then_some(host),
        };
        work(self, host)
    }
}

impl Host {
    pub(super) fn run(start: *const c_void, bytes: usize) -> Self {
        Self {
            region: Some(Region::from(0..bytes as u64).shifted(start.addr() as u64)),
            is_null: start.is_null(),
            run: Some(start),
        }
    }

    pub(super) unsafe fn rect(
        base: *const c_void,
        origin: *const usize,
        size: *const usize,
        pitches: [usize; 2],
    ) -> Self {
        // SAFETY: both are the program's triples.
        let region = unsafe { rectangle(origin, size, pitches) };
        let start = start_of_run(region);
        Self {
            region: region.map(|it| it.shifted(base.addr() as u64)),
            is_null: base.is_null(),
            run: start.map(|skip| base.wrapping_byte_add(skip as usize)),
        }
    }
}

/// A copy between an image and a buffer, in which the pixels are packed.
pub(super) fn packed<'a, T: Tool>(
    pixels: Place<T>,
    buffer: cl_mem,
    offset: usize,
    to_image: bool,
) -> Work<'a, T> {
    let packed = Place::range(buffer, offset, pixels.bytes as usize);
    match to_image {
        true => Work::Copy(packed, pixels),
        false => Work::Copy(pixels, packed),
    }
}

/// The mapping is taken before the driver's call, after which another thread's map may get this
/// pointer.
pub(super) fn unmap<'a, T: Tool>(memory: cl_mem, pointer: *mut c_void) -> Work<'a, T> {
    let memory = T::objects().memory.get(Key(memory.addr()));
    let mapping = (memory.as_ref()).and_then(|it| it.take_mapping(pointer.addr()));
    Work::Unmap(memory, mapping)
}
