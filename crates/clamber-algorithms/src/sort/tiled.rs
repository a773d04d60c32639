//! The radix passes for GPUs.

use clamber_runtime::{Buffer, Result};

use super::{DIGITS, KeyBytes, Pairs};
use crate::builder::cl;
use crate::{Engine, Number};

/// Counts in the status array have 30 bits, and include the last tile's padding.
const LONGEST_PORTION: usize = (1 << 30) - 1;

/// As in `team.cl`.
const TEAM: usize = 32;

/// Moves the pairs back and forth between `from` and `to`, once per byte.
pub(super) fn sort<'a, K: Number, V: Number>(
    engine: &Engine,
    mut from: Pairs<'a, K, V>,
    mut to: Pairs<'a, K, V>,
    bytes: KeyBytes,
) -> Result<()> {
    let tuning = &engine.tuning;
    let pairs = !from.values.is_empty();
    let items = match size_of::<K>().max(size_of::<V>()) {
        4 if pairs => tuning.sort_pair_items,
        4 => tuning.sort_items,
        _ => tuning.sort_wide_items,
    };
    let build = |stable: bool, group: usize| {
        from.program(engine, group)
            .smallest_group(TEAM)
            .define("ITEMS", items)
            .define("LOOK", tuning.sort_look)
            .define("SPIN_LIMIT", tuning.spin_limit)
            .flag("STABLE", stable)
            .file(cl!("sort/team.cl"))
            .file(cl!("sort/tiled.cl"))
            .build()?
            .get("sort_tiles")
    };
    // All passes have the same tiles, and so the smaller of the two kernels' groups.
    let mut group = tuning.sort_group;
    let (first_kernel, later_kernel) = loop {
        let later = build(true, group)?;
        // Before the first pass, bare integers have no order worth keeping.
        let first = build(pairs || K::IS_FLOAT, later.group())?;
        group = first.group();
        if group == later.group() {
            break (first, later);
        }
    };

    let len = from.keys.len();
    let tile = group * items;
    let portion = tuning.sort_portion_tiles.min(LONGEST_PORTION / tile) * tile;
    let (tiles, portions) = (len.div_ceil(tile), len.div_ceil(portion));
    let histogram = Histogram::plan(engine, len, bytes);
    // One fill clears the histograms and, behind them, every pass's status array.
    let words = histogram.words() + bytes.count * tiles * DIGITS;
    let mut status = engine.device.zeros::<u32>(words)?;
    let mut starts = histogram.digit_starts(engine, from.keys, &mut status, portions)?;

    for pass in 0..bytes.count {
        let kernel = if pass == 0 {
            &first_kernel
        } else {
            &later_kernel
        };
        for (nth, first) in (0..len).step_by(portion).enumerate() {
            let count = portion.min(len - first);
            let status_start = histogram.words() + (pass * tiles + first / tile) * DIGITS;
            let launch = kernel
                .groups(count.div_ceil(tile))
                .arg(&*from.keys)
                .arg(&*from.values)
                .arg(first as u64)
                .arg(count as u32)
                .arg(bytes.shift(pass))
                .arg(&mut status)
                .arg(status_start as u64)
                .arg(&mut starts)
                .arg((pass * portions + nth) as u32)
                .arg(u32::from(nth + 1 == portions));
            // SAFETY: the launch has its own rows of the status array, and `starts` comes from
            // these keys' histogram, so the destinations are a permutation of the length.
            unsafe { launch.arg(&mut *to.keys).arg(&mut *to.values).run()? };
        }
        std::mem::swap(&mut from, &mut to);
    }
    Ok(())
}

/// The counting of digits for all passes.
struct Histogram {
    bytes: KeyBytes,
    chunks: crate::engine::Chunks,
    chunks_per_table: usize,
}

impl Histogram {
    fn plan(engine: &Engine, len: usize, bytes: KeyBytes) -> Self {
        let tuning = &engine.tuning;
        let chunks = engine.chunks(len, tuning.sort_group, tuning.sort_count_groups);
        Self {
            bytes,
            chunks,
            chunks_per_table: LONGEST_PORTION / chunks.len as usize,
        }
    }

    fn tables(&self) -> usize {
        self.chunks.count.div_ceil(self.chunks_per_table)
    }

    fn words(&self) -> usize {
        self.tables() * self.bytes.count * DIGITS
    }

    /// Where each digit's keys begin: `portions` rows per pass, of which the first is filled in.
    /// `counts` begins with [`Self::words`] zeros.
    fn digit_starts<K: Number>(
        &self,
        engine: &Engine,
        keys: &Buffer<K>,
        counts: &mut Buffer<u32>,
        portions: usize,
    ) -> Result<Buffer<u64>> {
        let kernels = engine
            .stream_program::<K>(engine.tuning.sort_group)
            .define("PASSES", self.bytes.count)
            .file(cl!("sort/digit.cl"))
            .file(cl!("sort/histogram.cl"))
            .build()?;
        let histogram = kernels.get("sort_histogram")?;
        let launch = histogram
            .groups(self.chunks.count)
            .arg(keys)
            .arg(keys.len() as u64)
            .arg(self.chunks.len)
            .arg(self.bytes.first_bit)
            .arg(self.chunks_per_table as u32);
        // SAFETY: reads stop at the length, and `counts` has room for every table.
        unsafe { launch.arg(&mut *counts).run()? };

        let mut starts = engine.scratch::<u64>(self.bytes.count * portions * DIGITS)?;
        let scan = kernels.get("sort_starts")?;
        let launch = scan.groups(self.bytes.count).arg(&*counts);
        let launch = launch.arg(self.tables() as u32).arg(portions as u32);
        // SAFETY: each pass reads its row of every table, and writes the first of its own rows.
        unsafe { launch.arg(&mut starts).run()? };
        Ok(starts)
    }
}
