//! Search in many dimensions: a fast, approximate prefilter over all pairs, then exact scores for
//! the few that pass. `stage.cl` says why no neighbour is lost.

mod cells;
mod frame;
mod search;
mod slots;
mod stage;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use clamber_runtime::{Buffer, Result};

use self::cells::Cells;
use self::stage::{Precision, StagedPoints};
use super::ranking::Scorer;
use super::space::{PointStats, Space};
use super::survey::Survey;
use super::{Coordinate, KnnMetric};
use crate::builder::cl;

/// A cell's points come in multiples of this, the most that the prefilter takes at a time.
const POINT_TILE: usize = 128;
/// In fewer dimensions bytes save little, and in more their sums could overflow.
const BYTE_DIMENSIONS: RangeInclusive<usize> = 33..=1 << 14;

#[derive(Debug)]
pub(super) struct BruteForce<T: Coordinate> {
    pub points: Buffer<T>,
    cells: Cells<T>,
    /// What a search starts with.
    staged: StagedPoints<T>,
    /// Floats, once a search has found bytes too coarse.
    finer: OnceLock<StagedPoints<T>>,
}

/// `PARTS` in `score.cl`, for every kernel whose scores are reported.
fn parts(space: &Space) -> usize {
    /// A part has at least this many coordinates.
    const SHORTEST: usize = 32;
    let most = 1 << (space.dimensions / SHORTEST).max(1).ilog2();
    space.engine.tuning.brute_parts.min(most)
}

impl<T: Coordinate> BruteForce<T> {
    /// There is at least one point.
    pub fn build(
        space: &Space,
        points: Buffer<T>,
        stats: PointStats,
        survey: &Survey<T>,
    ) -> Result<Self> {
        let cells = Cells::build(space, &points, stats, survey)?;
        let largest = cells.points.cells().map(|cell| cell.len()).max();
        let fewest = space.engine.tuning.brute_byte_points;
        let bytes_pay =
            space.metric != KnnMetric::InnerProduct && fewest != 0 && largest >= Some(fewest);
        let precision = match bytes_pay && BYTE_DIMENSIONS.contains(&space.dimensions) {
            true => Precision::Bytes,
            false => Precision::Floats,
        };
        Ok(Self {
            staged: StagedPoints::new(space, &points, &cells, precision)?,
            finer: OnceLock::new(),
            points,
            cells,
        })
    }

    pub fn bytes(&self) -> usize {
        let staged = self.staged.bytes() + self.finer.get().map_or(0, StagedPoints::bytes);
        self.points.len() * size_of::<T>() + self.cells.bytes() + staged
    }

    pub fn scorer(&self, space: &Space, wide: bool) -> Result<Scorer<'_, T>> {
        let builder = space
            .program::<T>(space.engine.tuning.map_group, wide)
            .define("PARTS", parts(space))
            .file(cl!("knn/brute/score.cl"))
            .file(cl!("knn/brute/score_all.cl"));
        Ok(Scorer {
            kernel: builder.build()?.get("score_all")?,
            points: &self.points,
            work_items: space.rows(&self.points),
        })
    }

    fn finer(&self, space: &Space) -> Result<&StagedPoints<T>> {
        if let Some(finer) = self.finer.get() {
            return Ok(finer);
        }
        let finer = StagedPoints::new(space, &self.points, &self.cells, Precision::Floats)?;
        Ok(self.finer.get_or_init(|| finer))
    }
}
