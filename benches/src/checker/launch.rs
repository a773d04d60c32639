//! A launch as a workload describes it, for OpenCL or CUDA to time.

use anyhow::Result;
use bytemuck::Pod;
use clamber_driver::Grid;
use serde::{Deserialize, Serialize};

/// The work-items of a group in one dimension, as in `kernels.cl`.
pub const GROUP: usize = 256;
/// The side of a group in two dimensions, as in `kernels.cl`.
pub const TILE: usize = 16;

pub enum Argument<'a> {
    Input(&'a [u8]),
    /// Uploaded before the first run, and downloaded after the last.
    Output(&'a mut [u8]),
    Local(usize),
    Value([u8; 4]),
}

pub fn input<T: Pod>(values: &[T]) -> Argument<'_> {
    Argument::Input(bytemuck::cast_slice(values))
}

pub fn output<T: Pod>(values: &mut [T]) -> Argument<'_> {
    Argument::Output(bytemuck::cast_slice_mut(values))
}

pub fn float(value: f32) -> Argument<'static> {
    Argument::Value(value.to_ne_bytes())
}

pub fn int(value: usize) -> Argument<'static> {
    let value = i32::try_from(value).expect("`--size` keeps counts within an int");
    Argument::Value(value.to_ne_bytes())
}

/// Whole groups that cover `len` work-items.
pub fn line(len: usize) -> Grid {
    let group = GROUP.min(len.next_power_of_two());
    Grid {
        dimensions: 1,
        offset: [0; 3],
        size: [len.next_multiple_of(group), 1, 1],
        group: [group, 1, 1],
    }
}

/// Whole groups that cover a rectangle of work-items.
pub fn plane(width: usize, height: usize) -> Grid {
    let [width, height] = [width, height].map(|side| side.next_multiple_of(TILE));
    Grid {
        dimensions: 2,
        offset: [0; 3],
        size: [width, height, 1],
        group: [TILE, TILE, 1],
    }
}

/// How often a kernel is launched.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Runs {
    pub warm_ups: usize,
    pub timed: usize,
}

impl Runs {
    pub fn total(self) -> usize {
        self.warm_ups + self.timed
    }

    /// The median of the timed runs, given the times of all.
    pub fn median(self, mut seconds: Vec<f64>) -> f64 {
        let timed = &mut seconds[self.warm_ups..];
        timed.sort_by(f64::total_cmp);
        timed[timed.len() / 2]
    }
}

/// Something that can launch the kernels of `kernels.cl`.
pub trait Runner {
    fn runs(&self) -> Runs;

    /// The median seconds from a launch until the device is idle. `arguments` are the kernel's, by
    /// their types and in order, and the buffers are as long as the counts among them say.
    fn time(&self, kernel: &str, grid: Grid, arguments: &mut [Argument]) -> Result<f64>;
}
