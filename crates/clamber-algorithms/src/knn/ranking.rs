//! Search for very many neighbours: the whole device scores every point for one query, and selects.
//!
//! The other searches give each query's list to one work-item, which on a GPU takes seconds to
//! order a million entries.

use clamber_runtime::{Buffer, Result};

use super::Coordinate;
use super::list::Output;
use super::space::Space;
use crate::builder::{GroupedKernel, cl};

/// Whether `k` neighbours of a query among `rows` points are found sooner here than with a list.
pub(super) fn pays(space: &Space, k: usize, rows: usize) -> bool {
    /// A list's entry costs about as much as scoring this many points.
    const POINTS_PER_ENTRY: usize = 1024;
    k >= space.engine.tuning.knn_ranked_k && k >= rows / POINTS_PER_ENTRY
}

/// An index's `score_all` kernel, which writes the score of each finite point at its row, and
/// nothing for a non-finite query.
pub(super) struct Scorer<'a, T: Coordinate> {
    pub kernel: GroupedKernel,
    pub points: &'a Buffer<T>,
    pub work_items: usize,
}

impl<T: Coordinate> Scorer<'_, T> {
    /// `rows` counts the skipped points too, and `output` has `k` places for each query.
    pub fn search(
        &self,
        space: &Space,
        rows: usize,
        queries: &Buffer<T>,
        k: usize,
        output: &mut Output<T>,
    ) -> Result<()> {
        let engine = &space.engine;
        let builder = space.program::<T>(engine.tuning.map_group, output.wide);
        let builder = builder.file(cl!("knn/list/output.cl"));
        let take = builder.file(cl!("knn/ranking.cl")).build()?;
        let take = take.get("ranking_take")?;
        let mut scores = engine.scratch::<T>(rows)?;
        let sides = space.sides::<T>()?;
        for query in 0..space.rows(queries) {
            scores.fill(T::from_f64(f64::NAN))?;
            let launch = self.kernel.items(self.work_items).arg(self.points);
            let launch = launch.arg(self.work_items as u32).arg(queries);
            // SAFETY: the query exists, and every point's row is below `rows`.
            unsafe {
                launch
                    .arg(query as u32)
                    .arg(&sides)
                    .arg(&mut scores)
                    .run()?
            };

            let nearest = engine.bottom_k(&scores, k)?;
            let launch = take.items(k).arg(&nearest.values).arg(&nearest.indices);
            // SAFETY: there are `k` winners, and as many places from the query's start.
            unsafe { output.pass_to(launch.arg((query * k) as u64)).run()? };
        }
        Ok(())
    }
}
