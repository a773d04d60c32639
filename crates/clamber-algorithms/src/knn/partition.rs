//! The division of points into shards and among devices, and work on all the devices at once.

use std::ops::Range;
use std::{panic, thread};

use clamber_runtime::Buffer;

use super::merge::Lists;
use super::scoring::Scoring;
use super::shard::{Input, Shard};
use super::space::Space;
use super::{Coordinate, DeviceNeighbors, KnnError, KnnMethod, KnnOptions};

/// The shards of each device. The first device also prepares queries and joins the answers.
#[derive(Debug)]
pub(super) struct Partition<T: Coordinate>(Vec<Share<T>>);

#[derive(Debug)]
struct Share<T: Coordinate> {
    space: Space,
    shards: Vec<Shard<T>>,
}

/// The most rows that can be indexed together, in a quarter of the device's memory. Resident shards
/// may take half, and a batch of queries an eighth.
fn most_rows<T>(space: &Space) -> usize {
    let info = space.engine.device.info();
    // No buffer has more than a point and its row number, or 16 halves, for each row.
    let widest = ((space.dimensions + 1) * size_of::<T>()).max(32) as u64;
    // The rows, the points made of them, their arrangement, and keys that are being sorted.
    let building = 3 * widest + 32;
    // Buffers are padded.
    let in_one_buffer = info.max_allocation / widest / 8 * 7;
    (info.global_memory / 4 / building).min(in_one_buffer) as usize
}

/// Ranges of nearly equal length, as many for each device, with `most` rows or fewer.
fn divide(rows: usize, most: usize, devices: usize) -> Vec<Range<usize>> {
    let count = rows.div_ceil(most.max(1)).next_multiple_of(devices);
    let count = count.min(rows);
    let start = |nth: usize| (nth as u64 * rows as u64 / count as u64) as usize;
    (0..count).map(|nth| start(nth)..start(nth + 1)).collect()
}

/// Does `work` on every item at once: the first on this thread, and the others on one each.
fn in_parallel<I: Send, R: Send>(
    mut items: impl Iterator<Item = I>,
    work: impl Fn(I) -> R + Sync,
) -> Vec<R> {
    thread::scope(|scope| {
        let first = items.next();
        let others = Vec::from_iter(items.map(|item| scope.spawn(|| work(item))));
        let others = others.into_iter().map(|thread| thread.join());
        let others = others.map(|result| result.unwrap_or_else(|it| panic::resume_unwind(it)));
        first.map(&work).into_iter().chain(others).collect()
    })
}

impl<T: Coordinate> Share<T> {
    fn add(
        &mut self,
        options: &KnnOptions,
        input: Input<'_, T>,
        rows: Range<usize>,
        method: Option<KnnMethod>,
    ) -> Result<(), KnnError> {
        let half = self.space.engine.device.info().global_memory / 2;
        let held: usize = self.shards.iter().map(Shard::device_bytes).sum();
        let room = options.resident_bytes.unwrap_or(half as usize) - held;
        let shard = Shard::build(&self.space, input, rows, method, room)?;
        self.shards.extend(shard);
        Ok(())
    }
}

impl<T: Coordinate> Partition<T> {
    /// There is at least one of `spaces`.
    pub fn build(
        spaces: Vec<Space>,
        options: &KnnOptions,
        input: Input<'_, T>,
        mut method: Option<KnnMethod>,
    ) -> Result<Self, KnnError> {
        let (devices, columns) = (spaces.len(), spaces[0].columns());
        let asked = options.shard_bytes.unwrap_or(usize::MAX) / (columns * size_of::<T>());
        let most = spaces.iter().map(most_rows::<T>).fold(asked, usize::min);
        let ranges = divide(input.len() / columns, most, devices);
        let mut shares = Vec::from_iter(spaces.into_iter().map(|space| Share {
            space,
            shards: Vec::new(),
        }));

        // The methods round differently, so all shards follow the first one's choice.
        let mut ranges = (0..devices).cycle().zip(ranges);
        while method.is_none()
            && let Some((device, rows)) = ranges.next()
        {
            shares[device].add(options, input, rows, None)?;
            method = shares[device].shards.last().map(|shard| shard.method);
        }
        let built = in_parallel(shares.iter_mut().enumerate(), |(nth, share)| {
            let mut own = ranges.clone().filter(|(device, _)| *device == nth);
            own.try_for_each(|(_, rows)| {
                (share.add(options, input, rows.clone(), method))
                    .map_err(|it| (rows.start, Box::new(it)))
            })
        });
        let failures = built.into_iter().filter_map(Result::err);
        match failures.min_by_key(|(first_row, _)| *first_row) {
            Some((_, error)) => Err(*error),
            None => Ok(Self(shares)),
        }
    }

    pub fn first_space(&self) -> &Space {
        &self.0[0].space
    }

    pub fn spaces(&self) -> impl Iterator<Item = &Space> {
        self.0.iter().map(|share| &share.space)
    }

    pub fn shards(&self) -> impl Iterator<Item = (&Space, &Shard<T>)> {
        (self.0.iter()).flat_map(|share| share.shards.iter().map(|shard| (&share.space, shard)))
    }

    /// Whether an answer has to be put together.
    pub fn merges(&self) -> bool {
        self.shards().any(|(_, shard)| shard.rows.start > 0)
    }

    /// The results of `work` on each shard, in the order of [`Self::shards`].
    pub fn map<R: Send>(
        &self,
        queries: &Buffer<T>,
        work: impl Fn(&Space, &Shard<T>, &Buffer<T>) -> Result<R, KnnError> + Sync,
    ) -> Result<Vec<R>, KnnError> {
        let results = self.on_each_device(queries, |share, queries| {
            let work = |shard| work(&share.space, shard, queries);
            share.shards.iter().map(work).collect::<Result<Vec<_>, _>>()
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Merges the lists that `search` gives for each shard, and leaves the nearest `k` of each
    /// query on the first device, with their distances.
    pub fn gather(
        &self,
        queries: &Buffer<T>,
        k: usize,
        scoring: Scoring<T>,
        search: impl Fn(&Space, &Shard<T>, &Buffer<T>) -> Result<Lists<T>, KnnError> + Sync,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        let first = self.first_space();
        let count = first.rows(queries);
        let mut lists = self.on_each_device(queries, |Share { space, shards }, queries| {
            shards.iter().try_fold(Lists::empty(space)?, |all, shard| {
                Ok(all.merge(search(space, shard, queries)?, space, count, k)?)
            })
        })?;
        let mut all = lists.remove(0);
        for other in lists {
            all = all.merge(other.move_to(&first.engine.device)?, first, count, k)?;
        }
        scoring.finish(first, &mut all.found)?;
        Ok(all.found)
    }

    /// Gives each device its copy of `queries`, which are on the first.
    fn on_each_device<R: Send>(
        &self,
        queries: &Buffer<T>,
        work: impl Fn(&Share<T>, &Buffer<T>) -> Result<R, KnnError> + Sync,
    ) -> Result<Vec<R>, KnnError> {
        let copy = match self.0.len() {
            1 => Vec::new(),
            _ => queries.to_vec()?,
        };
        let results = in_parallel(self.0.iter().enumerate(), |(nth, share)| match nth {
            0 => work(share, queries),
            _ => work(share, &share.space.engine.device.upload(&copy)?),
        });
        results.into_iter().collect()
    }
}
