//! The order in which rows are staged: cell by cell, each cell padded to whole tiles.

use std::ops::Range;

use clamber_runtime::{Buffer, Result};

use crate::Engine;
use crate::builder::{Kernels, cl};
use crate::sort::KeyBytes;

#[derive(Debug)]
pub(super) struct Slots {
    /// The row in each slot, or `NO_ROW` for padding.
    pub rows: Buffer<u32>,
    pub tile_cells: Buffer<u32>,
    /// Each cell's first slot, and the end of the last.
    pub starts: Vec<u32>,
}

/// Rows, each with the cell that it goes to.
pub(super) struct Assignment {
    pub cells: Buffer<u32>,
    pub rows: Buffer<u32>,
}

impl Assignment {
    /// Cells are sorted as bytes, and the last of those stands for none.
    pub const MOST_CELLS: usize = 255;

    pub fn scratch(engine: &Engine, rows: usize) -> Result<Self> {
        Ok(Self {
            cells: engine.scratch(rows)?,
            rows: engine.scratch(rows)?,
        })
    }
}

fn kernels(engine: &Engine) -> Result<Kernels> {
    let builder = engine.program(engine.tuning.map_group);
    let builder = builder.file(cl!("knn/sample.cl"));
    builder.file(cl!("knn/brute/slots.cl")).build()
}

impl Slots {
    /// One cell of `count` rows, scattered by `stride`.
    pub fn of_one_cell(engine: &Engine, count: usize, stride: u32, tile: usize) -> Result<Self> {
        let starts = vec![0, count.next_multiple_of(tile) as u32];
        let none = engine.null()?;
        Self::fill(engine, [&none; 3], [count as u32, stride], starts, tile)
    }

    /// The rows that are assigned to one of `cells`, in their order within each.
    pub fn of_cells(
        engine: &Engine,
        mut assignment: Assignment,
        cells: usize,
        tile: usize,
    ) -> Result<Self> {
        let count = assignment.rows.len();
        engine.sort_by(
            &mut assignment.cells,
            &mut assignment.rows,
            KeyBytes::lowest(8),
        )?;
        let mut ends = engine.device.zeros::<u32>(Assignment::MOST_CELLS + 1)?;
        let kernel = kernels(engine)?.get("slots_ends")?;
        let launch = kernel.items(count).arg(&assignment.cells).arg(count as u32);
        // SAFETY: every cell is a byte.
        unsafe { launch.arg(&mut ends).run()? };

        let (mut sorted_starts, mut starts) = (vec![0], vec![0]);
        for (cell, &end) in ends.to_vec()?[..cells].iter().enumerate() {
            let len = end.saturating_sub(sorted_starts[cell]);
            sorted_starts.push(sorted_starts[cell] + len);
            starts.push(starts[cell] + len.next_multiple_of(tile as u32));
        }
        let device = &engine.device;
        let sorted = [
            &assignment.rows,
            &device.upload(&sorted_starts)?,
            &device.upload(&starts)?,
        ];
        Self::fill(engine, sorted, [0, 0], starts, tile)
    }

    /// `sorted` and `scattered` are the first parameters of `slots_fill`.
    fn fill(
        engine: &Engine,
        sorted: [&Buffer<u32>; 3],
        scattered: [u32; 2],
        starts: Vec<u32>,
        tile: usize,
    ) -> Result<Self> {
        let len = starts[starts.len() - 1] as usize;
        let mut slots = Self {
            rows: engine.scratch(len)?,
            tile_cells: engine.scratch(len / tile)?,
            starts,
        };
        if len > 0 {
            let kernel = kernels(engine)?.get("slots_fill")?;
            let launch = kernel
                .items(len)
                .arg(sorted[0])
                .arg(sorted[1])
                .arg(sorted[2]);
            let launch = launch
                .arg(scattered[0])
                .arg(scattered[1])
                .arg(len as u32)
                .arg(tile as u32);
            // SAFETY: every slot is below the last start, and places are checked against their
            // cell's end.
            unsafe {
                launch
                    .arg(&mut slots.rows)
                    .arg(&mut slots.tile_cells)
                    .run()?
            };
        }
        Ok(slots)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The slots of each cell.
    pub fn cells(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.starts.windows(2);
        ends.map(|ends| ends[0] as usize..ends[1] as usize)
    }
}
