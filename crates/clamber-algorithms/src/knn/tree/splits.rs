//! Ordering points by median splits. `splits.cl` has the method.
//!
//! It takes a sort for each level, where a curve takes one or two in all. In return it adapts to
//! any number of dimensions, and its boxes hardly overlap.

use clamber_runtime::{Buffer, Result};

use super::Located;
use crate::builder::{Kernels, cl};
use crate::knn::Coordinate;
use crate::knn::space::{PointStats, Space};
use crate::sort::KeyBytes;

/// The fewest bits of a mantissa that a key keeps.
const MANTISSA_BITS: u32 = 6;

/// What is needed to find a query's place among the points.
#[derive(Debug)]
pub(super) struct Splits<T: Coordinate> {
    levels: u32,
    axes: Buffer<u32>,
    values: Buffer<T>,
}

fn kernels<T: Coordinate>(space: &Space, group: usize) -> Result<Kernels> {
    let builder = space.program::<T>(group, false);
    builder.file(cl!("knn/tree/splits.cl")).build()
}

impl<T: Coordinate> Splits<T> {
    /// The splits, and the rows of the finite points in their order.
    pub fn build(
        space: &Space,
        points: &Buffer<T>,
        stats: PointStats,
    ) -> Result<(Self, Buffer<u32>)> {
        let (engine, rows) = (&space.engine, space.rows(points));
        let (count, leaf) = (rows - stats.skipped, engine.tuning.tree_leaf);
        let each = kernels::<T>(space, engine.tuning.map_group)?;
        let choose = kernels::<T>(space, engine.tuning.tree_split_team)?.get("splits_axes")?;
        let (encode, take) = (each.get("splits_keys")?, each.get("splits_take")?);

        let (mut order, mut keys) = (engine.scratch::<u32>(rows)?, engine.scratch::<u64>(rows)?);
        let (start, any_skipped) = (each.get("splits_start")?, u32::from(count < rows));
        let launch = start
            .items(rows)
            .arg(points)
            .arg(rows as u32)
            .arg(any_skipped);
        // SAFETY: both outputs have a place for each row.
        unsafe { launch.arg(&mut order).arg(&mut keys).run()? };
        engine.sort_by(&mut keys, &mut order, KeyBytes::lowest(any_skipped))?;
        keys.truncate(count);
        order.truncate(count);

        let levels = count.div_ceil(leaf).next_power_of_two().ilog2();
        let mut splits = Self {
            levels,
            axes: engine.scratch(1 << levels)?,
            values: engine.scratch(1 << levels)?,
        };
        for level in 0..levels {
            let span = leaf << (levels - level);
            let segments = count.div_ceil(span);
            let sign_and_exponent = T::SAFE_EXPONENT.ilog2() + 3;
            let key_bits = (level + sign_and_exponent + MANTISSA_BITS).next_multiple_of(8);
            let [count_32, span] = [count as u32, span as u32];

            let launch = choose
                .groups(segments)
                .arg(points)
                .arg(&order)
                .arg(count_32)
                .arg(level)
                .arg(span);
            // SAFETY: a level has at most 2^level segments, and `order` holds rows of `points`.
            unsafe { launch.arg(&mut splits.axes).arg(&mut splits.values).run()? };

            let launch = encode
                .items(count)
                .arg(points)
                .arg(&order)
                .arg(count_32)
                .arg(level)
                .arg(span);
            let launch = launch
                .arg(&splits.axes)
                .arg(&splits.values)
                .arg(key_bits - level);
            // SAFETY: every segment has just been given one of the dimensions.
            unsafe { launch.arg(&mut keys).run()? };
            engine.sort_by(&mut keys, &mut order, KeyBytes::lowest(key_bits))?;

            let launch = take
                .items(segments)
                .arg(points)
                .arg(&order)
                .arg(count_32)
                .arg(level)
                .arg(span);
            // SAFETY: as before, and a middle is read only if it exists.
            unsafe { launch.arg(&splits.axes).arg(&mut splits.values).run()? };
        }
        Ok((splits, order))
    }

    pub fn bytes(&self) -> usize {
        self.axes.len() * (size_of::<u32>() + size_of::<T>())
    }

    pub fn locate(&self, space: &Space, queries: &Buffer<T>, located: &mut Located) -> Result<()> {
        let rows = space.rows(queries);
        let kernel = kernels::<T>(space, space.engine.tuning.map_group)?.get("splits_locate")?;
        let launch = kernel
            .items(rows)
            .arg(queries)
            .arg(rows as u32)
            .arg(self.levels);
        let launch = launch.arg(&self.axes).arg(&self.values);
        // SAFETY: nothing is above an infinite split, so only segments that exist are entered.
        unsafe { launch.arg(&mut located.seeds).arg(&mut located.order).run() }
    }
}
