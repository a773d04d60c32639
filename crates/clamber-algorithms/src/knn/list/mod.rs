//! What a search keeps for each query, and the buffers it ends up in.

use clamber_runtime::{Buffer, Launch, Result};

use super::scoring::Scoring;
use super::{Coordinate, DeviceNeighbors};
use crate::builder::{File, ProgramBuilder, cl};
use crate::{Engine, Tuning};

/// The kind of answer wanted.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// The k nearest.
    Nearest(usize),
    /// How many are within the limit.
    Count,
    /// Those within the limit, whose number is known. Most of them are in lists of up to `usual`.
    Ranges { usual: usize },
}

/// Where one work-item keeps a query's nearest points.
#[derive(Clone, Copy)]
pub(super) struct PrivateList {
    /// The most queries in a work-group that leave room for it.
    pub group: usize,
    /// Its code and capacity, unless it lives in the output.
    held: Option<(File, usize)>,
}

/// The host's side of `Output` in `output.cl`.
pub(super) struct Output<T: Coordinate> {
    pub goal: Goal,
    /// Whether scores are distances, not their squares.
    pub wide: bool,
    pub found: DeviceNeighbors<T>,
    offsets: Buffer<u64>,
    limit: T,
    keeps_scores: bool,
}

impl<T: Coordinate> Output<T> {
    pub fn nearest(engine: &Engine, queries: usize, k: usize, scoring: Scoring<T>) -> Result<Self> {
        let len = queries.saturating_mul(k);
        Self::new(engine, Goal::Nearest(k), [len, len], &[], scoring)
    }

    /// The counts arrive in `found.indices`.
    pub fn counts(engine: &Engine, queries: usize, scoring: Scoring<T>) -> Result<Self> {
        Self::new(engine, Goal::Count, [queries, 0], &[], scoring)
    }

    /// `offsets` rises from zero, and has one more element than there are queries.
    pub fn ranges(engine: &Engine, offsets: &[u64], scoring: Scoring<T>) -> Result<Self> {
        let len = offsets.last().map_or(0, |&end| end as usize);
        let lengths = offsets.windows(2).map(|range| (range[1] - range[0]) as f64);
        // Weighted by entries, since long lists are where the time goes.
        let mean = lengths.map(|length| length * length).sum::<f64>() / len.max(1) as f64;
        let usual = ((1.25 * mean) as usize).max(16).next_power_of_two();
        Self::new(engine, Goal::Ranges { usual }, [len, len], offsets, scoring)
    }

    fn new(
        engine: &Engine,
        goal: Goal,
        [indices, distances]: [usize; 2],
        offsets: &[u64],
        scoring: Scoring<T>,
    ) -> Result<Self> {
        Ok(Self {
            goal,
            wide: scoring.wide,
            found: DeviceNeighbors {
                indices: engine.scratch(indices)?,
                distances: engine.scratch(distances)?,
            },
            offsets: engine.device.upload(offsets)?,
            limit: scoring.limit,
            keeps_scores: scoring.keeps_scores,
        })
    }

    /// Adds a list that lives in the output, and so lasts from one launch to the next.
    pub fn persistent_list<'a>(&self, builder: ProgramBuilder<'a>) -> ProgramBuilder<'a> {
        let builder = builder.file(cl!("knn/list/output.cl"));
        match self.goal {
            Goal::Count => builder.file(cl!("knn/list/count.cl")),
            _ => builder.define("CAPACITY", 0).file(cl!("knn/list/heap.cl")),
        }
    }

    /// The fastest list for a search that one work-item does from start to end.
    pub fn private_list(&self, tuning: &Tuning) -> PrivateList {
        let group = tuning.tree_group;
        let in_output = PrivateList { group, held: None };
        let k = match self.goal {
            Goal::Nearest(k) | Goal::Ranges { usual: k } => k,
            Goal::Count => return in_output,
        };
        // Rounding up lets neighbouring values of k share a program.
        let capacity = k.next_multiple_of(tuning.width.max(k.next_power_of_two() / 16));
        if k <= tuning.tree_sorted_k && !self.spills() {
            let file = match tuning.tiled {
                true => cl!("knn/list/registers.cl"),
                false => cl!("knn/list/vectors.cl"),
            };
            let held = Some((file, capacity));
            return PrivateList { group, held };
        }
        // Even a nearly empty work-group beats heaps in global memory, whose loads are not
        // coalesced.
        let heaps = (tuning.tree_heap_kib << 10) / (capacity * 2 * size_of::<T>());
        match heaps.checked_ilog2() {
            Some(power) => PrivateList {
                group: group.min(1 << power),
                held: Some((cl!("knn/list/heap.cl"), capacity)),
            },
            None => in_output,
        }
    }

    /// Adds `list` to a program that has its work-group size.
    pub fn with_list<'a>(
        &self,
        list: PrivateList,
        builder: ProgramBuilder<'a>,
    ) -> ProgramBuilder<'a> {
        let Some((file, capacity)) = list.held else {
            return self.persistent_list(builder);
        };
        let builder = builder
            .define("CAPACITY", capacity)
            .flag("SPILLS", self.spills());
        builder.file(cl!("knn/list/output.cl")).file(file)
    }

    fn spills(&self) -> bool {
        matches!(self.goal, Goal::Ranges { .. })
    }

    /// Appends `OUTPUT_PARAMETERS`.
    pub fn pass_to<'a>(&'a mut self, launch: Launch<'a>) -> Launch<'a> {
        let k = match self.goal {
            Goal::Nearest(k) => k as u32,
            Goal::Count | Goal::Ranges { .. } => 0,
        };
        launch
            .arg(&mut self.found.indices)
            .arg(&mut self.found.distances)
            .arg(&self.offsets)
            .arg(k)
            .arg(self.limit)
            .arg(u32::from(self.keeps_scores))
    }
}
