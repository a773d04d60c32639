//! A device with its tuning.

use clamber_runtime::{Buffer, Device, Element, Result, internal};

use crate::Tuning;

/// Runs the algorithms on one device with one [`Tuning`].
#[derive(Clone, Debug)]
pub struct Engine {
    /// Where kernels run.
    pub device: Device,
    /// What they are built with.
    pub tuning: Tuning,
}

/// The division of an array among the work-groups of `stream.cl`.
#[derive(Clone, Copy)]
pub(crate) struct Chunks {
    pub count: usize,
    pub len: u64,
}

impl Engine {
    /// An engine with other values than the device's own.
    pub fn with_tuning(device: &Device, tuning: Tuning) -> Self {
        let device = device.clone();
        Self { device, tuning }
    }

    /// An engine with the device's own values.
    pub fn new(device: &Device) -> Self {
        Self::with_tuning(device, Tuning::for_device(device))
    }

    /// A buffer whose contents are about to be overwritten.
    pub fn scratch<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        internal::scratch(&self.device, len)
    }

    /// An empty buffer, which kernels receive as a null pointer.
    pub(crate) fn null<T: Element>(&self) -> Result<Buffer<T>> {
        self.scratch(0)
    }

    /// Divides `len` elements among about `per_unit` work-groups per compute unit.
    pub(crate) fn chunks(&self, len: usize, group: usize, per_unit: usize) -> Chunks {
        /// A shorter chunk is not worth a work-group.
        const SHORTEST: usize = 1 << 12;
        /// Bounds the terms that one lane adds up, and so a float sum's error.
        const MOST_STEPS: usize = 1 << 10;
        let step = group * self.tuning.width * self.tuning.stream_unroll;
        let share = len.div_ceil(self.device.info().compute_units * per_unit);
        let chunk = share.max(SHORTEST).div_ceil(step).min(MOST_STEPS) * step;
        Chunks {
            count: len.div_ceil(chunk),
            len: chunk as u64,
        }
    }

    /// The division that sums and other single passes use.
    pub(crate) fn stream_chunks(&self, len: usize) -> Chunks {
        self.chunks(len, self.tuning.stream_group, self.tuning.stream_groups)
    }
}
