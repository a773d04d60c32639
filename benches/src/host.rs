//! Host-side helpers that use every core, since the inputs run to gigabytes.

use anyhow::{Result, bail, ensure};
use clamber_runtime::{Buffer, Element};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rayon::prelude::*;

/// Elements in one core's share of work at a time.
pub const CHUNK: usize = 1 << 16;

/// `len` values of `draw`. They depend on the seed but not on the number of cores.
pub fn generate<T: bytemuck::Zeroable + Send>(
    len: usize,
    seed: u64,
    draw: impl Fn(&mut SmallRng) -> T + Sync,
) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    let chunks = values.par_chunks_mut(CHUNK).enumerate();
    chunks.for_each(|(number, chunk)| {
        let mut rng = SmallRng::seed_from_u64(seed << 32 | number as u64);
        chunk.fill_with(|| draw(&mut rng));
    });
    values
}

/// A buffer's contents, which must be `len` long.
pub fn download<T: Element>(buffer: &Buffer<T>, len: usize) -> Result<Vec<T>> {
    ensure!(buffer.len() == len, "{} elements, not {len}", buffer.len());
    // Touching the pages from every core first spares the driver's one thread the page faults.
    let mut values: Vec<T> = rayon::iter::repeat_n(T::zeroed(), len).collect();
    buffer.read(0, &mut values)?;
    Ok(values)
}

/// Fails, naming the first position, unless `holds` is true at every position below `len`.
pub fn ensure_all(len: usize, fault: &str, holds: impl Fn(usize) -> bool + Sync) -> Result<()> {
    let starts = (0..len).into_par_iter().step_by(CHUNK);
    let failures = starts.filter_map(|start| (start..len.min(start + CHUNK)).find(|&i| !holds(i)));
    match failures.min() {
        Some(position) => bail!("{fault} at position {position}"),
        None => Ok(()),
    }
}

/// A hash of `item(0)` to `item(len - 1)` that does not depend on their order.
pub fn multiset_hash(len: usize, item: impl Fn(usize) -> u64 + Sync) -> u64 {
    let mix = |x: u64| {
        let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    };
    let hashes = (0..len).into_par_iter().map(|i| mix(item(i)));
    hashes.reduce(|| 0, u64::wrapping_add)
}

/// The `k` least items offered so far, in order.
#[derive(Clone)]
pub struct Least<T> {
    k: usize,
    items: Vec<T>,
}

impl<T: PartialOrd> Least<T> {
    pub fn new(k: usize) -> Self {
        Self {
            k,
            items: Vec::new(),
        }
    }

    pub fn offer(&mut self, item: T) {
        if self.items.len() < self.k || self.items.last().is_some_and(|last| item < *last) {
            let place = self.items.partition_point(|kept| *kept < item);
            self.items.insert(place, item);
            self.items.truncate(self.k);
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        other.items.into_iter().for_each(|item| self.offer(item));
        self
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}

/// A length as a power of two and a remainder.
pub fn describe_length(len: usize) -> String {
    match (len.ilog2(), len - (1 << len.ilog2())) {
        (power, 0) => format!("2^{power}"),
        (power, rest) => format!("2^{power}+{rest}"),
    }
}

/// The bytes that Linux gives under `label` in a process's status.
pub fn memory_status(process: &str, label: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(label))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}
