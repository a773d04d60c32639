//! The origin and unit that the prefilter measures in. They affect speed only.

use clamber_runtime::{Buffer, Result};

use super::preparing_kernels;
use crate::knn::Coordinate;
use crate::knn::space::Space;

const SAMPLE: usize = 63;
/// A typical point's largest coordinate is scaled to this power of two, mid-range for a half.
const TYPICAL_EXPONENT: i32 = 6;

/// The prefilter's error grows with distance from the origin, so the origin is put among the
/// points. Medians of a sample are used, which outliers do not move.
#[derive(Debug)]
pub(super) struct Frame<T: Coordinate> {
    pub centre: Buffer<T>,
    /// A power of two.
    pub scale: T,
}

impl<T: Coordinate> Frame<T> {
    pub fn around(space: &Space, points: &Buffer<T>, stride: u32) -> Result<Self> {
        let (rows, dimensions) = (space.rows(points), space.dimensions);
        let taken = rows.min(SAMPLE);
        let mut sample = space.engine.scratch::<T>(taken * dimensions)?;
        let kernel = preparing_kernels::<T>(space)?.get("brute_sample")?;
        let launch = kernel.groups(taken).arg(points).arg(rows as u32);
        // SAFETY: slots map to rows modulo their count, and each group writes one row.
        unsafe { launch.arg(stride).arg(&mut sample).run()? };
        let sample: Vec<f64> = sample.to_vec()?.into_iter().map(T::into).collect();

        let column = |d: usize| sample.iter().copied().skip(d).step_by(dimensions);
        let centre: Vec<f64> = (0..dimensions)
            .map(|d| finite_median(column(d)).unwrap_or(0.0))
            .collect();
        let reaches = sample.chunks(dimensions).map(|point| {
            let offsets = point.iter().zip(&centre).map(|(x, c)| (x - c).abs());
            offsets.fold(0.0, f64::max)
        });
        let typical = finite_median(reaches.filter(|&reach| reach > 0.0)).unwrap_or(1.0);
        let exponent =
            (TYPICAL_EXPONENT - typical.log2() as i32).clamp(-T::SAFE_EXPONENT, T::SAFE_EXPONENT);

        let centre: Vec<T> = centre.into_iter().map(T::from_f64).collect();
        Ok(Self {
            centre: space.engine.device.upload(&centre)?,
            scale: T::from_f64(2_f64.powi(exponent)),
        })
    }
}

fn finite_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
