//! The work sizes of a launch.

use std::ptr::null;

use opencl_sys::*;

use crate::driver::{Code, Handle, Owned, enqueue};

/// Work sizes as the program gave them. Each list has one number for each dimension.
#[derive(Clone, Copy)]
pub struct NdRange<'a> {
    pub dimensions: cl_uint,
    pub offset: Option<&'a [usize]>,
    pub global: Option<&'a [usize]>,
    pub local: Option<&'a [usize]>,
    /// Whether it came from `clEnqueueTask`, whose event has a type of its own.
    pub is_task: bool,
}

impl NdRange<'_> {
    /// One work-item.
    pub const ONE: Self = Self {
        dimensions: 1,
        offset: None,
        global: Some(&[1]),
        local: Some(&[1]),
        is_task: false,
    };

    /// Three sizes, of which those that are missing are `rest`.
    pub fn padded(sizes: Option<&[usize]>, rest: u64) -> [u64; 3] {
        let sizes = sizes.unwrap_or_default();
        [0, 1, 2].map(|axis| sizes.get(axis).map_or(rest, |&size| size as u64))
    }

    /// Enqueues a kernel of the layer's over it. Only a decoded range or [`Self::ONE`] comes here.
    pub(super) fn enqueue(
        &self,
        queue: Handle,
        kernel: &Owned,
        waits: &[Handle],
    ) -> Result<Owned, Code> {
        let [offset, global, local] =
            [self.offset, self.global, self.local].map(|it| it.map_or(null(), <[usize]>::as_ptr));
        let (it, dimensions) = (kernel.raw(), self.dimensions);
        // SAFETY: the handles are alive, and each list has one size for each dimension.
        unsafe {
            match self.is_task {
                true => enqueue!(clEnqueueTask(queue, it; waits)),
                false => {
                    enqueue!(clEnqueueNDRangeKernel(queue, it, dimensions, offset, global, local; waits))
                }
            }
        }
    }
}
