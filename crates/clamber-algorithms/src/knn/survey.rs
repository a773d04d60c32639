//! A sample of the points, from which an index is planned. What it shows affects speed only.

use clamber_runtime::{Buffer, Result};

use super::space::{PointStats, Space};
use super::{Coordinate, KnnMetric};
use crate::builder::cl;

/// With fewer points, any plan is fast.
const WORTH_MEASURING: usize = 1024;
/// The sizes of a sample. The largest is `KEY_ROWS` in `survey.cl`.
const FEWEST_ROWS: usize = 63;
const MOST_ROWS: usize = 512;
/// Bounds a sample of very long rows.
const MOST_COORDINATES: usize = 1 << 21;
const NEAREST: usize = 5;

pub(super) struct Survey<T> {
    dimensions: usize,
    sample: Vec<T>,
    /// For each row of the sample, the binary logarithms of the distances to its nearest others.
    /// Empty if there are few points.
    logarithms: Vec<f32>,
}

/// A step that visits all of `count` rows, spreading them as evenly as the golden ratio does.
pub(super) fn scattering_stride(count: usize) -> u32 {
    let coprime = |&stride: &usize| {
        let (mut a, mut b) = (stride, count);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let golden = (count as f64 * 0.618_033_988_75) as usize;
    (golden..count).find(coprime).unwrap_or(1) as u32
}

impl<T: Coordinate> Survey<T> {
    /// There is at least one point.
    pub fn take(space: &Space, points: &Buffer<T>, stats: PointStats) -> Result<Self> {
        let (engine, rows, dimensions) = (&space.engine, space.rows(points), space.dimensions);
        // Clusters are found by Euclidean scores.
        let is_flat = matches!(space.metric, KnnMetric::Euclidean | KnnMetric::Cosine);
        let measured = is_flat && rows >= WORTH_MEASURING;
        let taken = match measured {
            true => (MOST_COORDINATES / dimensions).clamp(FEWEST_ROWS, MOST_ROWS),
            false => rows.min(FEWEST_ROWS),
        };
        let kernels = space
            .program::<T>(engine.tuning.stream_group, stats.wide)
            .define("NEAREST", NEAREST)
            .file(cl!("knn/sample.cl"))
            .file(cl!("knn/brute/score.cl"))
            .file(cl!("knn/survey.cl"))
            .build()?;

        let mut sample = engine.scratch::<T>(taken * dimensions)?;
        let draw = kernels.get("survey_draw")?;
        let launch = draw.groups(taken).arg(points).arg(rows as u32);
        // SAFETY: places map to rows modulo their count, and each group writes one row.
        unsafe { launch.arg(scattering_stride(rows)).arg(&mut sample).run()? };

        let mut logarithms = engine.scratch::<f32>(usize::from(measured) * taken * NEAREST)?;
        if measured {
            let nearest = kernels.get("survey_nearest")?;
            let launch = nearest.groups(taken).arg(&sample).arg(taken as u32);
            // SAFETY: the sample has at most `MOST_ROWS` rows, and each has `NEAREST` places.
            unsafe { launch.arg(&mut logarithms).run()? };
        }
        Ok(Self {
            dimensions,
            sample: sample.to_vec()?,
            logarithms: logarithms.to_vec()?,
        })
    }

    /// The finite rows of the sample.
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        let rows = self.sample.chunks(self.dimensions);
        rows.filter(|row| row.iter().all(|&x| x.into().is_finite()))
    }

    /// The measured rows, each with the radius that holds two others of the sample.
    pub fn spacings(&self) -> impl Iterator<Item = (&[T], f64)> {
        let radii = self.logarithms.chunks(NEAREST);
        let radii = radii.map(|nearest| f64::from(nearest[1]).exp2());
        let rows = self.sample.chunks(self.dimensions).zip(radii);
        rows.filter(|(_, radius)| radius.is_finite())
    }

    /// The number of dimensions that the points fill locally.
    ///
    /// In d of them, i ln(r[i + 1] / r[i]) is exponential with rate d, where r[i] is the distance to
    /// the i-th neighbour. Its median is not misled by the gaps between clusters, as its mean is.
    pub fn intrinsic_dimensions(&self) -> Option<f32> {
        if self.logarithms.is_empty() {
            return None;
        }
        let steps = self.logarithms.chunks(NEAREST).flat_map(|nearest| {
            let pairs = nearest.windows(2).zip(1_u8..);
            pairs.map(|(pair, rank)| f32::from(rank) * (pair[1] - pair[0]))
        });
        // Copies of a point fill no space.
        let mut steps: Vec<f32> = steps.filter(|step| step.is_finite()).collect();
        steps.sort_unstable_by(f32::total_cmp);
        let median = steps.get(steps.len() / 2);
        Some(median.map_or(0.0, |step| step.recip()))
    }

    /// Up to `count` axes that tell the points apart. Each is the one with the most variance that
    /// those before it do not explain, as in a pivoted QR decomposition.
    pub fn leading_axes(&self, count: usize) -> Vec<u32> {
        /// Enough rows for a few dozen axes.
        const ROWS: usize = 96;
        if count >= self.dimensions {
            return (0..self.dimensions as u32).collect();
        }
        let rows: Vec<&[T]> = self.rows().take(ROWS).collect();
        let centred = |axis: usize| {
            let values = rows.iter().map(|row| row[axis].into());
            let mean = values.clone().sum::<f64>() / rows.len() as f64;
            (axis as u32, values.map(|x| x - mean).collect::<Vec<f64>>())
        };
        let mut columns: Vec<_> = (0..self.dimensions).map(centred).collect();
        let mut axes = Vec::new();
        while axes.len() < count {
            let variances = columns.iter().map(|(_, column)| dot(column, column));
            let widest = variances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((position, variance)) = widest else {
                break;
            };
            let (axis, pivot) = columns.swap_remove(position);
            axes.push(axis);
            for (_, column) in &mut columns {
                // A little is left, so that points in few dimensions still get their widest axes.
                let share = 0.99 * dot(column, &pivot) / variance.max(f64::MIN_POSITIVE);
                (column.iter_mut().zip(&pivot)).for_each(|(x, along)| *x -= share * along);
            }
        }
        axes
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}
