//! The shapes and formats of images, and samplers.

use opencl_sys::*;

use super::Objects;
use super::memory::IMAGE_SIDE;
use crate::Tool;
use crate::driver::{Handle, InfoQuery};
use crate::region::Region;

#[derive(Clone, Copy)]
pub struct Image {
    pub kind: cl_mem_object_type,
    pub pixel_bytes: u64,
    /// In pixels. The layers of an array come after its other dimensions.
    pub extent: [u64; 3],
    /// How many of those it uses.
    pub dimensions: usize,
    /// From one row to the next in the buffer that it is made from, or else when it is packed.
    pub row_bytes: u64,
    pub channel_order: cl_channel_order,
    pub channel_type: cl_channel_type,
    pub(super) is_on_buffer: bool,
    has_rows: bool,
}

impl Image {
    pub(super) fn of(handle: Handle, is_on_buffer: bool) -> Option<Self> {
        let fact = |name| {
            InfoQuery::Image(handle)
                .value::<usize>(name)
                .map(|it| it as u64)
        };
        let sides = [
            CL_IMAGE_WIDTH,
            CL_IMAGE_HEIGHT,
            CL_IMAGE_DEPTH,
            CL_IMAGE_ARRAY_SIZE,
        ]
        .map(fact);
        // Rusticl gives 1, and not 0, for a side that the image lacks.
        let kind = InfoQuery::Memory(handle).value(CL_MEM_TYPE)?;
        let has = match kind {
            CL_MEM_OBJECT_IMAGE2D => [true, true, false, false],
            CL_MEM_OBJECT_IMAGE3D => [true, true, true, false],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [true, false, false, true],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [true, true, false, true],
            _ => [true, false, false, false],
        };
        let mut used = sides
            .into_iter()
            .zip(has)
            .filter_map(|it| it.0.filter(|_| it.1));
        let (dimensions, pixel_bytes) = (used.clone().count(), fact(CL_IMAGE_ELEMENT_SIZE)?);
        let extent = std::array::from_fn(|_| used.next().unwrap_or(1));
        let pitch = fact(CL_IMAGE_ROW_PITCH).filter(|_| is_on_buffer);
        let [channel_order, channel_type] = InfoQuery::Image(handle).value(CL_IMAGE_FORMAT)?;
        Some(Self {
            kind,
            pixel_bytes,
            extent,
            dimensions,
            row_bytes: pitch.unwrap_or(0).max(extent[0] * pixel_bytes),
            channel_order,
            channel_type,
            is_on_buffer,
            has_rows: has[1],
        })
    }

    /// The number in its allocation of the pixel that has a byte, if rows are `row_bytes` apart.
    pub fn number(&self, byte: u64) -> u64 {
        let (row, x) = (
            byte / self.row_bytes,
            byte % self.row_bytes / self.pixel_bytes,
        );
        let (z, y) = (row / self.extent[1], row % self.extent[1]);
        (z * IMAGE_SIDE + y) * IMAGE_SIDE + x
    }

    /// How many bytes a box of its pixels has when it is packed.
    pub fn bytes_in(&self, size: [u64; 3]) -> u64 {
        size.into_iter().fold(self.pixel_bytes, u64::saturating_mul)
    }

    /// The bytes of a box of its pixels on the host, at these pitches. Drivers disagree on which
    /// pitch parts the layers of a 1-D array.
    pub(crate) fn on_host(&self, size: [u64; 3], pitches: [usize; 2]) -> Option<Region> {
        let ([width, height, depth], pitches) = (size, pitches.map(|it| it as u64));
        let size = [width.saturating_mul(self.pixel_bytes), height, depth];
        let is_plain =
            self.has_rows || height == 1 || pitches.iter().all(|it| [0, size[0]].contains(it));
        is_plain.then(|| Region::rect([0; 3], size, pitches))
    }

    /// Whether all of it has no gaps on the host at these pitches.
    pub(crate) fn is_packed_at(&self, pitches: [usize; 2]) -> bool {
        let ([width, height, depth], pitches) = (self.extent, pitches.map(|it| it as u64));
        let size = [width * self.pixel_bytes, height, depth];
        // The layers of a 1-D array are a slice apart, though they count as rows.
        let has_odd_layers = !self.has_rows && ![0, size[0]].contains(&pitches[1]);
        !has_odd_layers && !Region::rect([0; 3], size, pitches).has_gaps()
    }
}

pub struct Sampler {
    pub addressing: cl_addressing_mode,
    pub is_normalized: bool,
    pub is_linear: bool,
}

impl<T: Tool> Objects<T> {
    pub(crate) fn enter_sampler(&self, handle: Handle) -> Option<()> {
        let fact = |name| InfoQuery::Sampler(handle).value::<cl_uint>(name);
        let sampler = Sampler {
            addressing: fact(CL_SAMPLER_ADDRESSING_MODE)?,
            is_normalized: fact(CL_SAMPLER_NORMALIZED_COORDS)? != CL_FALSE,
            is_linear: fact(CL_SAMPLER_FILTER_MODE)? == CL_FILTER_LINEAR,
        };
        self.samplers.enter(handle, sampler);
        Some(())
    }
}
