//! Images and samplers.

use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::api::{call, create, handle, query, value};
use crate::{Access, Context, Memory, Queue, Result};

/// An image, which is read and written whole with its pixels packed.
#[derive(Debug)]
pub struct Image {
    memory: Memory,
    sides: [usize; 3],
    bytes: usize,
}

handle! {
    /// How a kernel reads an image.
    Sampler, clReleaseSampler
}

impl Image {
    /// Takes the constants for its type, its channel order and its channel type. `size` has the
    /// width first, and an array's layers last. An `image1d_buffer_t` needs its `buffer`.
    pub fn new(
        context: &Context,
        access: Access,
        [image_type, image_channel_order, image_channel_data_type]: [u32; 3],
        size: &[usize],
        buffer: Option<&Memory>,
    ) -> Result<Self> {
        let sides = [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
        let only_in = |types: &[u32], side| if types.contains(&image_type) { side } else { 0 };
        let (array, volume) = (CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D);
        let format = cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        let description = cl_image_desc {
            image_type,
            image_width: sides[0],
            image_height: only_in(&[CL_MEM_OBJECT_IMAGE2D, array, volume], sides[1]),
            image_depth: only_in(&[volume], sides[2]),
            image_array_size: only_in(&[CL_MEM_OBJECT_IMAGE1D_ARRAY], sides[1])
                + only_in(&[array], sides[2]),
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.map_or(null_mut(), Memory::raw),
        };
        // SAFETY: the handles are live, no host memory is lent, and the answer is an integer.
        unsafe {
            let flags = access as cl_mem_flags;
            let memory = Memory(create!(clCreateImage(
                context.0,
                flags,
                &format,
                &description,
                null_mut()
            ))?);
            let pixel: usize = value(query!(clGetImageInfo(memory.0, CL_IMAGE_ELEMENT_SIZE)))?;
            let bytes = sides.into_iter().fold(pixel, usize::saturating_mul);
            Ok(Self {
                memory,
                sides,
                bytes,
            })
        }
    }

    /// Its memory object.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    fn check_size(&self, bytes: usize) -> Result<()> {
        let status = if bytes == self.bytes {
            CL_SUCCESS
        } else {
            CL_INVALID_IMAGE_SIZE
        };
        crate::api::check("clCreateImage", status)
    }

    /// Replaces all of its pixels.
    pub fn write(&self, queue: &Queue, pixels: &[u8]) -> Result<()> {
        self.check_size(pixels.len())?;
        let (it, sides, from) = (
            self.memory.0,
            self.sides.as_ptr(),
            pixels.as_ptr().cast_mut().cast(),
        );
        // SAFETY: there are as many bytes as the image has, and the call blocks.
        unsafe {
            call!(clEnqueueWriteImage(
                queue.0,
                it,
                CL_TRUE,
                [0; 3].as_ptr(),
                sides,
                0,
                0,
                from,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Copies all of its pixels.
    pub fn read(&self, queue: &Queue, pixels: &mut [u8]) -> Result<()> {
        self.check_size(pixels.len())?;
        let (it, sides, to) = (
            self.memory.0,
            self.sides.as_ptr(),
            pixels.as_mut_ptr().cast(),
        );
        // SAFETY: there is room for as many bytes as the image has, and the call blocks.
        unsafe {
            call!(clEnqueueReadImage(
                queue.0,
                it,
                CL_TRUE,
                [0; 3].as_ptr(),
                sides,
                0,
                0,
                to,
                0,
                null(),
                null_mut()
            ))
        }
    }
}

impl Sampler {
    /// `addressing` is a constant such as `CL_ADDRESS_CLAMP`.
    pub fn new(
        context: &Context,
        is_normalized: bool,
        addressing: u32,
        is_linear: bool,
    ) -> Result<Self> {
        let filter = if is_linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        };
        // SAFETY: the context is live.
        unsafe {
            create!(clCreateSampler(
                context.0,
                is_normalized.into(),
                addressing,
                filter
            ))
        }
        .map(Self)
    }
}
