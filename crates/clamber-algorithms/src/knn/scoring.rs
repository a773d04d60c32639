//! Scores, by which searches compare points, and the distances that users are given for them.

use clamber_runtime::Result;

use super::space::Space;
use super::{Coordinate, DeviceNeighbors, KnnMetric};
use crate::builder::{Kernels, cl};

/// How one batch of queries is scored, in every shard alike.
#[derive(Clone, Copy)]
pub(super) struct Scoring<T> {
    /// Whether Euclidean scores are distances, not their squares.
    pub wide: bool,
    /// The highest score that is wanted.
    pub limit: T,
    /// Whether searches leave scores for [`Self::finish`]. If not, they write Euclidean distances,
    /// and an empty place has that of the limit.
    pub keeps_scores: bool,
}

fn kernels<T: Coordinate>(space: &Space, wide: bool) -> Result<Kernels> {
    let builder = space.program::<T>(space.engine.tuning.map_group, wide);
    builder
        .flag("COSINE", space.metric == KnnMetric::Cosine)
        .file(cl!("knn/scoring.cl"))
        .build()
}

impl<T: Coordinate> Scoring<T> {
    /// For the points whose reported distance is at most `radius`.
    pub fn new(space: &Space, radius: T, wide: bool, keeps_scores: bool) -> Result<Self> {
        let limit = match space.metric {
            _ if radius.into() == f64::INFINITY => radius,
            KnnMetric::Euclidean if !wide => radius.largest_square(),
            KnnMetric::Euclidean | KnnMetric::InnerProduct => radius,
            KnnMetric::Cosine | KnnMetric::Haversine => {
                let kernel = kernels::<T>(space, wide)?.get("scoring_limit")?;
                let mut limit = space.engine.scratch::<T>(1)?;
                // SAFETY: one element is written.
                unsafe { kernel.items(1).arg(radius).arg(&mut limit).run()? };
                limit.get(0)?
            }
        };
        Ok(Self {
            wide,
            limit,
            keeps_scores: keeps_scores || space.metric != KnnMetric::Euclidean,
        })
    }

    /// Leaves distances in `found`.
    pub fn finish(&self, space: &Space, found: &mut DeviceNeighbors<T>) -> Result<()> {
        if !self.keeps_scores {
            return Ok(());
        }
        let kernel = kernels::<T>(space, self.wide)?.get("scoring_finish")?;
        let count = found.indices.len();
        let launch = kernel.items(count).arg(&found.indices).arg(count as u64);
        // SAFETY: there is a score for each row.
        unsafe { launch.arg(&mut found.distances).run() }
    }
}
