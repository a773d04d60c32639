//! Ordering points and queries along a Hilbert curve, in rounds. `curve.cl` has the method.

use clamber_runtime::{Buffer, Result};

use super::Located;
use crate::builder::{Kernels, cl};
use crate::knn::Coordinate;
use crate::knn::space::{PointStats, Space};
use crate::sort::KeyBytes;

/// Leaves that a run of equal keys must span to be ordered again; as in `curve.cl`.
const CLUSTER: usize = 4;
/// Bounds time and memory for clouds with detail at dozens of scales, which are then searched more
/// slowly.
const MOST_ROUNDS: usize = 16;
/// Cells are found in single precision.
const MOST_BITS: u32 = 22;
/// Points per work-item when measuring grids.
const RUN: usize = 8;

/// What is needed to find a query's place among the points.
#[derive(Debug)]
pub(super) struct Curve<T: Coordinate> {
    rounds: Vec<Round<T>>,
    leaves: usize,
}

#[derive(Debug)]
struct Round<T: Coordinate> {
    grids: Grids<T>,
    /// Bits per axis.
    bits: u32,
    leaf_keys: Buffer<u64>,
}

/// One grid per cluster.
#[derive(Debug)]
struct Grids<T: Coordinate> {
    anchors: Buffer<T>,
    reaches: Buffer<u32>,
}

fn kernels<T: Coordinate>(space: &Space) -> Result<Kernels> {
    let tuning = &space.engine.tuning;
    space
        .program::<T>(tuning.map_group, false)
        .define("RUN", RUN)
        .define("LEAF", tuning.tree_leaf)
        .file(cl!("knn/tree/curve.cl"))
        .build()
}

impl<T: Coordinate> Curve<T> {
    /// The curve, and the rows of the finite points in its order.
    pub fn build(
        space: &Space,
        points: &Buffer<T>,
        stats: PointStats,
    ) -> Result<(Self, Buffer<u32>)> {
        let (engine, rows) = (&space.engine, space.rows(points));
        let finite = rows - stats.skipped;
        let leaves = finite.div_ceil(engine.tuning.tree_leaf);
        let mut ordering = Ordering {
            space,
            kernels: kernels::<T>(space)?,
            points,
            stats,
            leaves,
            order: engine.scratch(rows)?,
            keys: engine.scratch(rows)?,
            clusters: engine.null()?,
        };
        let mut rounds = Vec::new();
        let (mut grids, _) = ordering.measure(&engine.null()?)?;
        loop {
            let (round, crowded) = ordering.sort_round(grids, finite)?;
            let next = match rounds.len() + 1 < MOST_ROUNDS && crowded {
                true => Some(ordering.measure(&round.leaf_keys)?),
                false => None,
            };
            rounds.push(round);
            match next {
                Some((finer, splits)) if splits.get(0)? != 0 => grids = finer,
                _ => return Ok((Self { rounds, leaves }, ordering.order)),
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let bytes = |round: &Round<T>| {
            let Grids { anchors, reaches } = &round.grids;
            anchors.len() * size_of::<T>() + reaches.len() * 4 + round.leaf_keys.len() * 8
        };
        self.rounds.iter().map(bytes).sum()
    }

    pub fn locate(&self, space: &Space, queries: &Buffer<T>, located: &mut Located) -> Result<()> {
        let (engine, rows) = (&space.engine, space.rows(queries));
        let kernel = kernels::<T>(space)?.get("curve_locate")?;
        for (nth, round) in self.rounds.iter().enumerate() {
            let launch = kernel
                .items(rows.div_ceil(engine.tuning.width))
                .arg(queries)
                .arg(rows as u32)
                .arg(u32::from(nth == 0))
                .arg(&round.grids.anchors)
                .arg(&round.grids.reaches)
                .arg(round.bits)
                .arg(&round.leaf_keys)
                .arg(self.leaves as u32);
            // SAFETY: a seed flagged in one round starts a cluster, which has a grid in the next.
            unsafe {
                launch
                    .arg(&mut located.seeds)
                    .arg(&mut located.order)
                    .run()?
            };
        }
        Ok(())
    }
}

/// The state of the points between rounds.
struct Ordering<'a, T: Coordinate> {
    space: &'a Space,
    kernels: Kernels,
    points: &'a Buffer<T>,
    stats: PointStats,
    leaves: usize,
    order: Buffer<u32>,
    keys: Buffer<u64>,
    /// Each point's cluster; empty in the first round.
    clusters: Buffer<u32>,
}

impl<T: Coordinate> Ordering<'_, T> {
    /// A grid for each cluster of the last round's `leaf_keys`, or for all points if those are
    /// empty; and a flag that is set if some cluster is more than copies of one point.
    fn measure(&mut self, leaf_keys: &Buffer<u64>) -> Result<(Grids<T>, Buffer<u32>)> {
        let (engine, count) = (&self.space.engine, self.order.len());
        if !leaf_keys.is_empty() {
            self.clusters = engine.scratch(count)?;
        }
        let slots = leaf_keys.len() / CLUSTER + 1;
        let mut anchors = engine.scratch::<T>(slots * self.space.dimensions)?;
        let mut reaches = engine.device.zeros::<u32>(slots)?;
        let mut splits = engine.device.zeros::<u32>(1)?;
        let kernel = self.kernels.get("curve_measure")?;
        let launch = kernel
            .items(count.div_ceil(RUN))
            .arg(self.points)
            .arg(&self.order)
            .arg(&self.keys)
            .arg(count as u32)
            .arg(leaf_keys)
            .arg(self.leaves as u32)
            .arg(self.stats.first_finite)
            .arg(&mut self.clusters)
            .arg(&mut anchors);
        // SAFETY: a cluster starts at one of the leaves, so its grid is within `slots`; `order`,
        // `keys` and `clusters` are touched only after the first round, when all have `count`
        // elements.
        unsafe { launch.arg(&mut reaches).arg(&mut splits).run()? };
        Ok((Grids { anchors, reaches }, splits))
    }

    /// Sorts the points within `grids` and keeps the first `finite`. Also says if another round is
    /// worth its cost.
    fn sort_round(&mut self, grids: Grids<T>, finite: usize) -> Result<(Round<T>, bool)> {
        let (engine, count) = (&self.space.engine, self.order.len());
        let (prefix_bits, key_bits) = match self.clusters.is_empty() {
            true => (0, engine.tuning.tree_key_bits as u32),
            false => ((2 * self.leaves).ilog2() + 1, 64),
        };
        let dimensions = self.space.dimensions as u32;
        let bits = ((key_bits - prefix_bits) / dimensions).min(MOST_BITS);

        let encode = self.kernels.get("curve_keys")?;
        let launch = encode
            .items(count.div_ceil(engine.tuning.width))
            .arg(self.points)
            .arg(&mut self.order)
            .arg(count as u32)
            .arg(&self.clusters)
            .arg(&grids.anchors)
            .arg(&grids.reaches)
            .arg(bits);
        // SAFETY: `grids` was measured with these clusters, and all arrays have `count` elements.
        unsafe { launch.arg(&mut self.keys).run()? };
        let bytes = KeyBytes::lowest(prefix_bits + bits * dimensions);
        engine.sort_by(&mut self.keys, &mut self.order, bytes)?;
        self.keys.truncate(finite);
        self.order.truncate(finite);

        let mut leaf_keys = engine.scratch::<u64>(self.leaves)?;
        let mut cluster_counts = engine.device.zeros::<u32>(2)?;
        let sample = self.kernels.get("curve_leaf_keys")?;
        let launch = sample.items(self.leaves).arg(&self.keys);
        let launch = launch.arg(self.leaves as u32).arg(&mut leaf_keys);
        // SAFETY: every leaf has a first point, and so a key.
        unsafe { launch.arg(&mut cluster_counts).run()? };
        // A few short clusters slow the search less than sorting everything again would.
        let cluster_counts = cluster_counts.to_vec()?;
        let crowded = cluster_counts[0] as usize > self.leaves / 32 || cluster_counts[1] > 0;
        let round = Round {
            grids,
            bits,
            leaf_keys,
        };
        Ok((round, crowded))
    }
}
