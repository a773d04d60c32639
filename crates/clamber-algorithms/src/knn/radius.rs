//! Searches for all points within a radius. They count first, and then fill lists of those lengths.

use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;

use clamber_runtime::Buffer;

use super::error::count_rows;
use super::list::Output;
use super::merge::{Lengths, Lists};
use super::rows::{Points, Role};
use super::scoring::Scoring;
use super::shard::Shard;
use super::space::Space;
use super::{Coordinate, DeviceNeighbors, KnnError, KnnIndex, Neighbors, RadiusNeighbors, ranking};
use crate::Engine;

/// A batch of queries whose neighbours have been counted.
struct Counted<'a, T: Coordinate> {
    batch: &'a [T],
    /// The batch on the device.
    queries: Points<'a, T>,
    scoring: Scoring<T>,
    /// By a shard's first row, how many of its points each query has.
    counts: BTreeMap<usize, Vec<u32>>,
    /// Where each query's neighbours start among the batch's, and where the last one's end.
    offsets: Vec<usize>,
}

impl<T: Coordinate> Counted<'_, T> {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Cuts `rows` into runs that have `room` neighbours or fewer, or else a single query.
    fn runs(&self, mut rows: Range<usize>, room: usize) -> impl Iterator<Item = Range<usize>> {
        iter::from_fn(move || {
            let (first, ends) = (rows.start, &self.offsets[1..][rows.clone()]);
            rows.start += (ends.partition_point(|end| end - self.offsets[first] <= room))
                .max(1)
                .min(rows.len());
            Some(first..rows.start).filter(|run| !run.is_empty())
        })
    }

    /// The offsets of an answer that has only `rows`.
    fn offsets_of(&self, rows: Range<usize>) -> Vec<usize> {
        let offsets = &self.offsets[rows.start..=rows.end];
        offsets.iter().map(|at| at - offsets[0]).collect()
    }
}

impl<T: Coordinate> KnnIndex<T> {
    /// All points at most `radius` from each of `queries`.
    ///
    /// A query with a non-finite coordinate has none.
    pub fn within(&self, queries: &[T], radius: T) -> Result<RadiusNeighbors<T>, KnnError> {
        let mut offsets = vec![0];
        let mut all = Neighbors::with_room(0)?;
        for counted in self.count_batches(queries, radius)? {
            let (counted, start) = (counted?, all.indices.len());
            offsets.extend(counted.offsets[1..].iter().map(|end| start + end));
            self.append_within(&counted, 0..counted.rows(), &mut all)?;
        }
        Ok(all.with_offsets(offsets))
    }

    /// As [`Self::within`], for an answer that need not fit in memory.
    ///
    /// `visit` gets the neighbours of consecutive queries, in order, with offsets that start at 0
    /// each time. A chunk has at most `chunk_len` neighbours, unless it is of a single query.
    pub fn within_chunks<E: From<KnnError>>(
        &self,
        queries: &[T],
        radius: T,
        chunk_len: usize,
        mut visit: impl FnMut(RadiusNeighbors<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        // A shard on the host is indexed again for every fetch, so those are then made long.
        let fetch_len = match Engine::is_resident(self) {
            true => chunk_len,
            false => chunk_len.max(self.batch_neighbors()),
        };
        for counted in self.count_batches(queries, radius)? {
            let counted = counted?;
            for run in counted.runs(0..counted.rows(), fetch_len) {
                let mut fetched = Neighbors::with_room(0)?;
                self.append_within(&counted, run.clone(), &mut fetched)?;
                if fetch_len == chunk_len {
                    visit(fetched.with_offsets(counted.offsets_of(run)))?;
                    continue;
                }
                let place = |row: usize| counted.offsets[row] - counted.offsets[run.start];
                for rows in counted.runs(run.clone(), chunk_len) {
                    let places = place(rows.start)..place(rows.end);
                    visit(RadiusNeighbors {
                        offsets: counted.offsets_of(rows),
                        indices: fetched.indices[places.clone()].to_vec(),
                        distances: fetched.distances[places].to_vec(),
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Every two rows of the index that are at most `radius` apart, the lower first, in order.
    pub fn pairs(&self, radius: T) -> Result<Vec<[u32; 2]>, KnnError> {
        const CHUNK_LEN: usize = 1 << 24;
        let (mut pairs, mut row) = (Vec::new(), 0);
        self.within_chunks(&self.points()?, radius, CHUNK_LEN, |chunk| {
            for range in chunk.offsets.windows(2) {
                let near = &chunk.indices[range[0]..range[1]];
                let (start, neighbors) = (pairs.len(), pairs.len() + near.len());
                (pairs.try_reserve(near.len()))
                    .map_err(|_| KnnError::AnswerTooLarge { neighbors })?;
                let later = near.iter().filter(|&&other| other > row);
                pairs.extend(later.map(|&other| [row, other]));
                pairs[start..].sort_unstable_by_key(|pair| pair[1]);
                row += 1;
            }
            Ok::<_, KnnError>(())
        })?;
        Ok(pairs)
    }

    /// How many neighbours are fetched from the device at a time.
    fn batch_neighbors(&self) -> usize {
        self.batch_bytes / self.neighbor_bytes()
    }

    fn count_batches<'a>(
        &'a self,
        queries: &'a [T],
        radius: T,
    ) -> Result<impl Iterator<Item = Result<Counted<'a, T>, KnnError>>, KnnError> {
        let radius = self.check_radius(radius, |radius| KnnError::Radius { radius })?;
        count_rows("queries", queries.len(), self.dimensions())?;
        let batches = self.batches(queries, self.shard_count().max(1));
        Ok(batches.map(move |(first_row, batch)| self.count(batch, first_row, radius)))
    }

    fn count<'a>(
        &self,
        batch: &'a [T],
        first_row: usize,
        radius: T,
    ) -> Result<Counted<'a, T>, KnnError> {
        let rows = batch.len() / self.dimensions();
        let (queries, scoring) = self.prepare(self.upload(batch)?, first_row, radius, false)?;
        let counts = (self.partition).map(queries.buffer(), |space, shard, queries| {
            let output = Output::counts(&space.engine, rows, scoring)?;
            let counts = shard.search(space, queries, output)?.indices.to_vec()?;
            Ok((shard.rows.start, counts))
        })?;
        let mut offsets = vec![0; rows + 1];
        for row in 0..rows {
            let own = counts.iter().map(|(_, counts)| counts[row] as usize);
            offsets[row + 1] = offsets[row] + own.sum::<usize>();
        }
        Ok(Counted {
            batch,
            queries,
            scoring,
            counts: counts.into_iter().collect(),
            offsets,
        })
    }

    /// Fetches the neighbours of some `rows` of a batch, as many at a time as fit on the device.
    fn append_within(
        &self,
        counted: &Counted<'_, T>,
        rows: Range<usize>,
        all: &mut Neighbors<T>,
    ) -> Result<(), KnnError> {
        all.reserve(counted.offsets[rows.end] - counted.offsets[rows.start])?;
        let shards =
            Vec::from_iter(self.partition.shards().map(|(space, shard)| {
                (space, shard.rows.len(), &counted.counts[&shard.rows.start])
            }));
        let is_ranked = |row: usize| {
            let mut shards = shards.iter();
            shards.any(|(space, rows, counts)| ranking::pays(space, counts[row] as usize, *rows))
        };
        for mut run in counted.runs(rows, self.batch_neighbors()) {
            while !run.is_empty() {
                // A query with very many neighbours goes alone.
                let listed = run.clone().take_while(|&row| !is_ranked(row)).count();
                let end = run.start + listed.max(1);
                all.append(&self.fetch(counted, run.start..end)?)?;
                run.start = end;
            }
        }
        Ok(())
    }

    fn fetch(
        &self,
        counted: &Counted<'_, T>,
        rows: Range<usize>,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        let scoring = counted.scoring;
        let queries = if rows.len() == counted.rows() {
            Points::Borrowed(counted.queries.buffer())
        } else {
            let columns = self.dimensions();
            let part = self.upload(&counted.batch[rows.start * columns..rows.end * columns])?;
            self.space().prepare(part, Role::Queries(0))?.points
        };
        let search = |space: &Space, shard: &Shard<T>, queries: &Buffer<T>| {
            let counts = &counted.counts[&shard.rows.start][rows.clone()];
            let ends = counts.iter().scan(0, |end, &count| {
                *end += u64::from(count);
                Some(*end)
            });
            let offsets = Vec::from_iter(iter::once(0).chain(ends));
            let output = match *counts {
                [count] if ranking::pays(space, count as usize, shard.rows.len()) => {
                    Output::nearest(&space.engine, 1, count as usize, scoring)?
                }
                _ => Output::ranges(&space.engine, &offsets, scoring)?,
            };
            Ok(Lists {
                found: shard.search(space, queries, output)?,
                lengths: Lengths::Offsets(offsets),
                first_row: shard.rows.start,
            })
        };
        (self.partition).gather(queries.buffer(), usize::MAX, scoring, search)
    }
}

impl Engine {
    /// How many neighbours [`KnnIndex::within`] would give for each query.
    pub fn count_within<T: Coordinate>(
        index: &KnnIndex<T>,
        queries: &[T],
        radius: T,
    ) -> Result<Vec<usize>, KnnError> {
        let mut counts = Vec::new();
        for counted in index.count_batches(queries, radius)? {
            counts.extend(counted?.offsets.windows(2).map(|range| range[1] - range[0]));
        }
        Ok(counts)
    }
}
