//! Joining what two shards have found.
//!
//! Lists are merged by score. Two scores can round to one distance, so merging by distance would
//! not give the answer of an index in one piece.

use clamber_runtime::{Buffer, Device, Launch, Result};

use super::space::Space;
use super::{Coordinate, DeviceNeighbors};
use crate::builder::cl;

/// A list for each query, nearest first.
pub(super) struct Lists<T: Coordinate> {
    pub found: DeviceNeighbors<T>,
    pub lengths: Lengths,
    /// The row that index 0 stands for.
    pub first_row: usize,
}

pub(super) enum Lengths {
    Each(usize),
    /// Where each list starts, and where the last one ends.
    Offsets(Vec<u64>),
}

impl<T: Coordinate> Lists<T> {
    pub fn empty(space: &Space) -> Result<Self> {
        Ok(Self {
            found: DeviceNeighbors::unfilled(&space.engine, 0)?,
            lengths: Lengths::Each(0),
            first_row: 0,
        })
    }

    pub fn move_to(self, device: &Device) -> Result<Self> {
        let found = DeviceNeighbors {
            indices: device.upload(&self.found.indices.to_vec()?)?,
            distances: device.upload(&self.found.distances.to_vec()?)?,
        };
        Ok(Self { found, ..self })
    }

    /// The nearest `k` of both for each of `queries`, or all if they have offsets.
    pub fn merge(self, other: Self, space: &Space, queries: usize, k: usize) -> Result<Self> {
        if self.found.indices.is_empty() && other.first_row == 0 {
            return Ok(other);
        } else if other.found.indices.is_empty() {
            return Ok(self);
        }
        let (length, lengths) = match (&self.lengths, &other.lengths) {
            (Lengths::Each(a), Lengths::Each(b)) => (k.min(a + b), Lengths::Each(k.min(a + b))),
            (a, b) => {
                let offsets = (0..=queries).map(|query| a.start(query) + b.start(query));
                (0, Lengths::Offsets(offsets.collect()))
            }
        };
        let engine = &space.engine;
        let mut found = DeviceNeighbors::unfilled(engine, lengths.start(queries) as usize)?;
        let builder = space.program::<T>(engine.tuning.map_group, false);
        let kernels = builder.file(cl!("knn/merge.cl")).build()?;
        let kernel = kernels.get("merge_lists")?;
        let offsets = (
            self.offsets(&engine.device)?,
            other.offsets(&engine.device)?,
        );
        let launch = self.pass_to(kernel.items(queries).arg(queries as u32), &offsets.0);
        let launch = other.pass_to(launch, &offsets.1).arg(length as u32);
        let launch = launch.arg(&mut found.indices).arg(&mut found.distances);
        // SAFETY: each of the three has lists of its `lengths`, and reading stops at a list's end.
        unsafe { launch.run()? };
        Ok(Self {
            found,
            lengths,
            first_row: 0,
        })
    }

    fn offsets(&self, device: &Device) -> Result<Buffer<u64>> {
        device.upload(match &self.lengths {
            Lengths::Each(_) => &[],
            Lengths::Offsets(offsets) => offsets,
        })
    }

    /// Appends `LISTS`.
    fn pass_to<'a>(&'a self, launch: Launch<'a>, offsets: &'a Buffer<u64>) -> Launch<'a> {
        let launch = launch.arg(&self.found.indices).arg(&self.found.distances);
        let launch = launch.arg(offsets).arg(self.lengths.start(1) as u32);
        launch.arg(self.first_row as u32)
    }
}

impl Lengths {
    fn start(&self, query: usize) -> u64 {
        match self {
            Self::Each(length) => query as u64 * *length as u64,
            Self::Offsets(offsets) => offsets[query],
        }
    }
}
