//! The radix passes for CPUs.

use clamber_runtime::Result;

use super::{DIGITS, KeyBytes, Pairs};
use crate::builder::cl;
use crate::{Engine, Number};

/// Moves the pairs back and forth between `from` and `to`, once per byte.
pub(super) fn sort<'a, K: Number, V: Number>(
    engine: &Engine,
    mut from: Pairs<'a, K, V>,
    mut to: Pairs<'a, K, V>,
    bytes: KeyBytes,
) -> Result<()> {
    /// Every chunk reads all chunks' counts, so short ones would spend their time on that.
    const SHORTEST_CHUNK: usize = 1 << 14;
    let builder = from.program(engine, 1).file(cl!("sort/serial.cl"));
    let kernels = builder.build()?;
    let count = kernels.get("sort_count_chunks")?;
    let mover = kernels.get("sort_move_chunks")?;

    let len = from.keys.len();
    let wanted = engine.device.info().compute_units * engine.tuning.sort_count_groups;
    let chunk = len.div_ceil(wanted).max(SHORTEST_CHUNK);
    let chunks = len.div_ceil(chunk);
    let mut counts = engine.scratch::<u64>(chunks * DIGITS)?;
    let (len, chunk) = (len as u64, chunk as u64);
    for pass in 0..bytes.count {
        let shift = bytes.shift(pass);
        let launch = count.groups(chunks).arg(&*from.keys).arg(len).arg(chunk);
        // SAFETY: reads stop at the length, and each chunk writes its own row of counts.
        unsafe { launch.arg(shift).arg(&mut counts).run()? };
        let launch = mover.groups(chunks).arg(&*from.keys).arg(&*from.values);
        let launch = launch.arg(len).arg(chunk).arg(shift).arg(&counts);
        // SAFETY: the counts are of these keys, so the destinations are a permutation of the length.
        unsafe { launch.arg(&mut *to.keys).arg(&mut *to.values).run()? };
        std::mem::swap(&mut from, &mut to);
    }
    Ok(())
}
