//! Counts and times of transfers and kernels, in tables of bounded size.

use std::collections::{BTreeMap, HashMap};

use super::groups::TinyLaunches;
use crate::event::{Grid, Nanos, Operation};
use crate::profile::{KernelTotals, TransferTotals};
use crate::units::seconds;

const MOST_KERNELS: usize = 10_000;
const MOST_GRIDS: usize = 16;
const OTHER_KERNELS: &str = "(other kernels)";

/// Commands of one sort, of which some may never be timed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: u64,
    pub timed: u64,
    pub nanos: Nanos,
}

impl Tally {
    pub fn time(&mut self, nanos: Nanos) {
        self.timed += 1;
        self.nanos = self.nanos.saturating_add(nanos);
    }
}

#[derive(Clone, Copy, Default)]
struct Moved {
    tally: Tally,
    bytes: u64,
    timed_bytes: u64,
}

impl Moved {
    fn rate(&self) -> Option<f64> {
        let nanos = self.tally.nanos;
        (nanos > 0).then(|| self.timed_bytes as f64 / seconds(nanos))
    }
}

/// Transfers by operation, and by the logarithm of their size, on which the rate depends.
#[derive(Default)]
pub struct Transfers(BTreeMap<(Operation, u32), Moved>);

impl Transfers {
    fn class(operation: Operation, bytes: u64) -> (Operation, u32) {
        (operation, bytes.max(1).ilog2())
    }

    pub fn count(&mut self, operation: Operation, bytes: u64) {
        let moved = self.0.entry(Self::class(operation, bytes)).or_default();
        moved.tally.count += 1;
        moved.bytes = moved.bytes.saturating_add(bytes);
    }

    pub fn time(&mut self, operation: Operation, bytes: u64, nanos: Nanos) {
        let moved = self.0.entry(Self::class(operation, bytes)).or_default();
        moved.tally.time(nanos);
        moved.timed_bytes = moved.timed_bytes.saturating_add(bytes);
    }

    /// The seconds that such a transfer took on average in this run.
    pub fn cost(&self, operation: Operation, bytes: u64) -> f64 {
        let moved = self.0.get(&Self::class(operation, bytes));
        let rate = moved.and_then(Moved::rate).filter(|&rate| rate > 0.0);
        rate.map_or(0.0, |rate| bytes as f64 / rate)
    }

    pub fn totals(&self) -> Vec<TransferTotals> {
        let mut sums = BTreeMap::<_, Moved>::new();
        for (&(operation, _), moved) in &self.0 {
            let sum = sums.entry(operation).or_default();
            sum.tally.count += moved.tally.count;
            sum.tally.timed += moved.tally.timed;
            sum.tally.nanos = sum.tally.nanos.saturating_add(moved.tally.nanos);
            sum.bytes = sum.bytes.saturating_add(moved.bytes);
            sum.timed_bytes = sum.timed_bytes.saturating_add(moved.timed_bytes);
        }
        let totals = sums.into_iter().map(|(operation, sum)| TransferTotals {
            operation,
            count: sum.tally.count,
            bytes: sum.bytes,
            timed: sum.tally.timed,
            seconds: seconds(sum.tally.nanos),
            bytes_per_second: sum.rate(),
        });
        totals.collect()
    }
}

/// The launches of all kernels of one name, on devices of one name.
pub struct Launches {
    pub name: String,
    device: String,
    /// `None` stands for the sizes that came after the first few.
    grids: BTreeMap<Option<Grid>, Tally>,
    pub tiny: TinyLaunches,
}

impl Launches {
    pub fn tally(&mut self, grid: Grid) -> &mut Tally {
        let has_row = self.grids.len() < MOST_GRIDS || self.grids.contains_key(&Some(grid));
        self.grids.entry(has_row.then_some(grid)).or_default()
    }
}

#[derive(Default)]
pub struct Kernels {
    pub all: Vec<Launches>,
    indices: HashMap<(String, String), usize>,
}

impl Kernels {
    /// Where in `all` this kernel's launches are counted.
    pub fn index(&mut self, name: &str, device: &str) -> usize {
        let mut key = (name.to_owned(), device.to_owned());
        if self.all.len() >= MOST_KERNELS && !self.indices.contains_key(&key) {
            key.0 = OTHER_KERNELS.to_owned();
        }
        *self.indices.entry(key).or_insert_with_key(|key| {
            self.all.push(Launches {
                name: key.0.clone(),
                device: key.1.clone(),
                grids: BTreeMap::new(),
                tiny: TinyLaunches::default(),
            });
            self.all.len() - 1
        })
    }

    pub fn totals(&self) -> Vec<KernelTotals> {
        let mut totals = Vec::new();
        for launches in &self.all {
            totals.extend(launches.grids.iter().map(|(grid, tally)| KernelTotals {
                name: launches.name.clone(),
                device: launches.device.clone(),
                global_size: grid.map(|it| it.used(&it.global).to_vec()),
                local_size: grid.and_then(|it| Some(it.used(&it.local?).to_vec())),
                count: tally.count,
                timed: tally.timed,
                seconds: seconds(tally.nanos),
                mean_seconds: (tally.timed > 0).then(|| seconds(tally.nanos) / tally.timed as f64),
            }));
        }
        totals.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
        totals
    }
}
