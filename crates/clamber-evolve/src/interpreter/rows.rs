//! Rows in the layout that the kernels read.

use clamber_runtime::{Buffer, Device};
use rayon::prelude::*;

use crate::error::Result;
use crate::sample::Sample;

/// Tiles of rows on the device. Each has its weights, its targets and then each input.
pub(super) struct Rows {
    pub cells: Buffer<f32>,
    /// Columns in a tile.
    pub width: u32,
    pub tiles: u32,
    /// Each tile's sum of weights, and of weighted targets.
    pub totals: Vec<[f64; 2]>,
}

impl Rows {
    /// Uploads the first `count` rows, with `weight` of each one's weight. The last tile is filled
    /// with weightless copies of its first row, on which a formula is defined if it is on the rest.
    pub fn upload(
        device: &Device,
        sample: &Sample,
        count: usize,
        tile_rows: usize,
        weight: fn(f64) -> f64,
    ) -> Result<Self> {
        let (width, tiles) = (sample.columns.len() + 2, count.div_ceil(tile_rows));
        let mut cells = vec![0.0; tiles * width * tile_rows];
        let fill = |(number, tile): (usize, &mut [f32])| {
            let rows = number * tile_rows..count.min((number + 1) * tile_rows);
            let (weights, targets) = (&sample.weights[rows.clone()], &sample.target[rows.clone()]);
            let (weight_cells, others) = tile.split_at_mut(tile_rows);
            for (cell, &value) in weight_cells.iter_mut().zip(weights) {
                *cell = weight(value) as f32;
            }
            let columns = [&sample.target].into_iter().chain(&sample.columns);
            for (cells, column) in others.chunks_mut(tile_rows).zip(columns) {
                cells.fill(column[rows.start] as f32);
                for (cell, &value) in cells.iter_mut().zip(&column[rows.clone()]) {
                    *cell = value as f32;
                }
            }
            let weighted = weights.iter().zip(targets).map(|(w, y)| w * y);
            [weights.iter().sum(), weighted.sum()]
        };
        let totals = (cells
            .par_chunks_mut(width * tile_rows)
            .enumerate()
            .map(fill))
        .collect();
        Ok(Self {
            cells: device.upload(&cells)?,
            width: width as u32,
            tiles: tiles as u32,
            totals,
        })
    }
}
