//! The origin and units that the prefilter measures a cell in. They affect speed only.

use crate::knn::space::Space;
use crate::knn::{Coordinate, KnnMetric};

/// Enough rows for a median.
const ROWS: usize = 63;
/// A typical point's largest coordinate is scaled to this power of two, mid-range for a half.
const TYPICAL_EXPONENT: i32 = 6;
/// The share of coordinates that fit a byte's range. Clipping the rest leaves finer steps.
const UNCLIPPED: f64 = 0.999;
/// Enough coordinates to estimate that.
const MOST_OFFSETS: usize = 4096;

/// The prefilter's error grows with distance from the origin, so the origin is put among the
/// points. Medians of a sample are used, which outliers do not move.
pub(super) struct Frame<T> {
    pub centre: Vec<T>,
    /// A power of two.
    pub float_scale: T,
    pub byte_scale: T,
}

impl<T: Coordinate> Frame<T> {
    /// `rows` are finite.
    pub fn around<'a>(rows: impl Iterator<Item = &'a [T]>, space: &Space) -> Self {
        let rows: Vec<&[T]> = rows.take(ROWS).collect();
        let column = |d: usize| rows.iter().map(move |row| row[d].into());
        let dimensions = space.dimensions;
        let centre: Vec<f64> = match space.metric {
            // Moving the origin would change the products.
            KnnMetric::InnerProduct => vec![0.0; dimensions],
            _ => (0..dimensions)
                .map(|d| quantile(column(d), 0.5).unwrap_or(0.0))
                .collect(),
        };
        let offsets = |row: &'a [T]| row.iter().zip(&centre).map(|(&x, c)| (x.into() - c).abs());
        let is_usable = |offset: &f64| offset.is_finite() && *offset > 0.0;

        let reaches = rows.iter().map(|row| offsets(row).fold(0.0, f64::max));
        let typical = quantile(reaches.filter(is_usable), 0.5).unwrap_or(1.0);
        let exponent =
            (TYPICAL_EXPONENT - typical.log2() as i32).clamp(-T::SAFE_EXPONENT, T::SAFE_EXPONENT);

        let some_rows = rows.iter().take(MOST_OFFSETS.div_ceil(dimensions));
        let all = some_rows.flat_map(|row| offsets(row)).filter(is_usable);
        let range = quantile(all, UNCLIPPED).unwrap_or(1.0).min(4.0 * typical);
        let safe = 2_f64.powi(T::SAFE_EXPONENT);
        Self {
            centre: centre.iter().copied().map(T::from_f64).collect(),
            float_scale: T::from_f64(2_f64.powi(exponent)),
            byte_scale: T::from_f64((127.0 / range).clamp(1.0 / safe, safe)),
        }
    }
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let place = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}
