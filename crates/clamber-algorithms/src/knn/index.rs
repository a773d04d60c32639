//! The index that users hold: checks their queries, and streams them through the device.

use std::ops::Range;

use clamber_runtime::{Buffer, Device, internal};

use super::brute::BruteForce;
use super::error::{count_resident_rows, count_rows};
use super::list::{Goal, Output};
use super::options::Points;
use super::ranking;
use super::space::{PointStats, Space};
use super::tree::Tree;
use super::{
    Coordinate, DeviceNeighbors, KnnError, KnnMethod, KnnOptions, Neighbors, RadiusNeighbors,
};
use crate::Engine;

/// Points arranged on a device for exact nearest-neighbour search.
///
/// Points and queries are rows of coordinates, one after another. A point is named by its row
/// number, and of points at the same distance the lower row comes first. Points with a NaN or
/// infinite coordinate are skipped; the others keep their row numbers.
#[derive(Debug)]
pub struct KnnIndex<T: Coordinate> {
    space: Space,
    structure: Structure<T>,
    stats: PointStats,
    len: usize,
    batch_bytes: usize,
}

#[derive(Debug)]
enum Structure<T: Coordinate> {
    /// No point is finite.
    Empty(KnnMethod),
    Tree(Tree<T>),
    BruteForce(BruteForce<T>),
}

/// A batch of queries whose neighbours within a radius have been counted.
struct Counted<'a, T: Coordinate> {
    batch: &'a [T],
    /// The batch on the device.
    queries: Buffer<T>,
    radius: T,
    wide: bool,
    /// Where each query's neighbours start among the batch's, and where the last one's end.
    offsets: Vec<usize>,
}

impl<T: Coordinate> Counted<'_, T> {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }
}

/// How many of the queries with these `offsets` have `room` neighbours or fewer. At least one.
fn fitting_rows(offsets: &[usize], room: usize) -> usize {
    (offsets[1..].partition_point(|end| end - offsets[0] <= room)).max(1)
}

impl<T: Coordinate> KnnIndex<T> {
    /// Indexes `points` of `dimensions` coordinates each.
    pub fn new(device: &Device, points: &[T], dimensions: usize) -> Result<Self, KnnError> {
        KnnOptions::new().build(device, points, dimensions)
    }

    /// Indexes points that are already on a device. The buffer is not needed afterwards.
    pub fn from_buffer(points: &Buffer<T>, dimensions: usize) -> Result<Self, KnnError> {
        KnnOptions::new().build_from_buffer(points, dimensions)
    }

    pub(super) fn build(
        engine: Engine,
        options: &KnnOptions,
        method: KnnMethod,
        points: Points<'_, T>,
        dimensions: usize,
    ) -> Result<Self, KnnError> {
        let info = engine.device.info();
        let usual = (info.global_memory / 8).min(1 << 30);
        let batch_bytes = options.batch_bytes.map_or(usual, |bytes| bytes as u64);
        let batch_bytes = batch_bytes.min(info.max_allocation) as usize;

        let space = Space { engine, dimensions };
        let stats = space.point_stats(points.buffer())?;
        let len = space.rows(points.buffer()) - stats.skipped;
        let structure = match method {
            _ if len == 0 => Structure::Empty(method),
            KnnMethod::Tree => Structure::Tree(Tree::build(&space, points.buffer(), stats)?),
            KnnMethod::BruteForce => {
                Structure::BruteForce(BruteForce::build(&space, points.into_owned()?)?)
            }
        };
        Ok(Self {
            space,
            structure,
            stats,
            len,
            batch_bytes,
        })
    }

    /// The number of points that searches can find.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no points to find.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of points left out for having a NaN or infinite coordinate.
    pub fn skipped(&self) -> usize {
        self.stats.skipped
    }

    /// The number of coordinates in a point.
    pub fn dimensions(&self) -> usize {
        self.space.dimensions
    }

    /// How the index is searched.
    pub fn method(&self) -> KnnMethod {
        match self.structure {
            Structure::Empty(method) => method,
            Structure::Tree(_) => KnnMethod::Tree,
            Structure::BruteForce(_) => KnnMethod::BruteForce,
        }
    }

    /// The device memory that the index holds, its copy of the points included.
    pub fn device_bytes(&self) -> usize {
        match &self.structure {
            Structure::Empty(_) => 0,
            Structure::Tree(tree) => tree.bytes(),
            Structure::BruteForce(brute) => brute.bytes(),
        }
    }

    /// The `k` nearest points to each of `queries`, of which there may be any number.
    ///
    /// A query with a non-finite coordinate gets [`NO_NEIGHBOR`](crate::NO_NEIGHBOR) and infinity.
    pub fn query(&self, queries: &[T], k: usize) -> Result<Neighbors<T>, KnnError> {
        self.check_k(k)?;
        let rows = count_rows("queries", queries.len(), self.dimensions())?;
        let mut all = Neighbors::with_room(rows.saturating_mul(k))?;
        for batch in queries.chunks(self.batch_rows(k) * self.dimensions()) {
            all.append(&self.query_buffer(&self.device().upload(batch)?, k)?)?;
        }
        Ok(all)
    }

    /// As [`Self::query`], with the queries and the answer on the index's device.
    pub fn query_buffer(
        &self,
        queries: &Buffer<T>,
        k: usize,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        self.check_k(k)?;
        internal::same_device(self.device(), queries.device())?;
        let rows = count_resident_rows("queries", queries.len(), self.dimensions())?;
        let output = Output::nearest(&self.space.engine, rows, k, self.is_wide(queries)?)?;
        self.search(queries, output)
    }

    /// All points at most `radius` from each of `queries`.
    ///
    /// A query with a non-finite coordinate has none.
    pub fn within(&self, queries: &[T], radius: T) -> Result<RadiusNeighbors<T>, KnnError> {
        let radius = self.check_within(queries, radius)?;
        let mut offsets = vec![0];
        let mut all = Neighbors::with_room(0)?;
        for batch in queries.chunks(self.batch_rows(1) * self.dimensions()) {
            let counted = self.count(batch, radius)?;
            let start = all.indices.len();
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
        let radius = self.check_within(queries, radius)?;
        for batch in queries.chunks(self.batch_rows(1) * self.dimensions()) {
            let counted = self.count(batch, radius)?;
            let mut first = 0;
            while first < counted.rows() {
                let end = first + fitting_rows(&counted.offsets[first..], chunk_len);
                let mut chunk = Neighbors::with_room(0)?;
                self.append_within(&counted, first..end, &mut chunk)?;
                let offsets = &counted.offsets[first..=end];
                visit(chunk.with_offsets(offsets.iter().map(|at| at - offsets[0]).collect()))?;
                first = end;
            }
        }
        Ok(())
    }

    /// Returns the radius as the kernels need it.
    fn check_within(&self, queries: &[T], radius: T) -> Result<T, KnnError> {
        let radius: f64 = radius.into();
        if radius.is_nan() || radius < 0.0 {
            return Err(KnnError::Radius { radius });
        }
        count_rows("queries", queries.len(), self.dimensions())?;
        // Kernels compare bits, so a negative zero must lose its sign.
        Ok(T::from_f64(radius.abs()))
    }

    fn count<'a>(&self, batch: &'a [T], radius: T) -> Result<Counted<'a, T>, KnnError> {
        let rows = batch.len() / self.dimensions();
        let queries = self.device().upload(batch)?;
        let wide = self.is_wide(&queries)?;
        let mut offsets = vec![0; rows + 1];
        if !self.is_empty() {
            let output = Output::counts(&self.space.engine, rows, radius, wide)?;
            let counts = self.search(&queries, output)?.indices.to_vec()?;
            for (row, count) in counts.into_iter().enumerate() {
                offsets[row + 1] = offsets[row] + count as usize;
            }
        }
        Ok(Counted {
            batch,
            queries,
            radius,
            wide,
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
        let (engine, dimensions) = (&self.space.engine, self.dimensions());
        let (radius, wide) = (counted.radius, counted.wide);
        let mut ranges = &counted.offsets[rows.start..=rows.end];
        let mut batch = &counted.batch[rows.start * dimensions..];
        all.reserve_total(all.indices.len() + ranges[rows.len()] - ranges[0])?;

        let room = self.batch_bytes / Self::NEIGHBOR_BYTES;
        while let [start, ends @ ..] = ranges
            && !ends.is_empty()
        {
            let lengths = ranges.windows(2).map(|range| range[1] - range[0]);
            let fitting = fitting_rows(ranges, room);
            let listed = lengths.take(fitting).take_while(|&k| !self.is_ranked(k));
            let (taken, output) = match listed.count() {
                0 => (1, Output::nearest(engine, 1, ends[0] - start, wide)?),
                taken => {
                    let local = ranges[..=taken].iter().map(|&at| (at - start) as u64);
                    let local: Vec<_> = local.collect();
                    (taken, Output::ranges(engine, &local, radius, wide)?)
                }
            };
            let (part, rest) = batch.split_at(taken * dimensions);
            all.append(&match taken == counted.rows() {
                true => self.search(&counted.queries, output)?,
                false => self.search(&self.device().upload(part)?, output)?,
            })?;
            (ranges, batch) = (&ranges[taken..], rest);
        }
        Ok(())
    }

    const NEIGHBOR_BYTES: usize = size_of::<u32>() + size_of::<T>();

    fn device(&self) -> &Device {
        &self.space.engine.device
    }

    fn check_k(&self, k: usize) -> Result<(), KnnError> {
        match k {
            0 => Err(KnnError::ZeroK),
            k if k > self.len => Err(KnnError::KTooLarge {
                k,
                points: self.len,
            }),
            _ => Ok(()),
        }
    }

    /// How many queries make a batch.
    fn batch_rows(&self, k: usize) -> usize {
        let query = self.dimensions() * size_of::<T>();
        let working = match self.method() {
            // Its seed and row, twice over while they are sorted.
            KnnMethod::Tree => 16,
            // Its staged copy and its row of the prefilter.
            KnnMethod::BruteForce => query + 256,
        };
        let bytes = query + working + k * Self::NEIGHBOR_BYTES;
        (self.batch_bytes / bytes).clamp(1, 1 << 28)
    }

    fn is_wide(&self, queries: &Buffer<T>) -> Result<bool, KnnError> {
        Ok(self.stats.wide || self.space.point_stats(queries)?.wide)
    }

    fn is_ranked(&self, k: usize) -> bool {
        ranking::pays(&self.space, k, self.len + self.skipped())
    }

    fn search(
        &self,
        queries: &Buffer<T>,
        mut output: Output<T>,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        let (space, rows) = (&self.space, self.len + self.skipped());
        match (&self.structure, output.goal) {
            _ if output.found.indices.is_empty() => {}
            (Structure::Empty(_), _) => {}
            (Structure::Tree(tree), Goal::Nearest(k)) if self.is_ranked(k) => {
                let scorer = tree.scorer(space, output.wide)?;
                scorer.search(space, rows, queries, k, &mut output)?;
            }
            (Structure::BruteForce(brute), Goal::Nearest(k)) if self.is_ranked(k) => {
                let scorer = brute.scorer(space, output.wide)?;
                scorer.search(space, rows, queries, k, &mut output)?;
            }
            (Structure::Tree(tree), _) => tree.search(space, queries, &mut output)?,
            (Structure::BruteForce(brute), _) => brute.search(space, queries, &mut output)?,
        }
        Ok(output.found)
    }
}

impl Engine {
    /// An index's copy of its points, if it keeps them in their own order.
    pub fn kept_points<T: Coordinate>(index: &KnnIndex<T>) -> Option<&Buffer<T>> {
        match &index.structure {
            Structure::BruteForce(brute) => Some(&brute.points),
            _ => None,
        }
    }
}

impl<T: Coordinate> Neighbors<T> {
    fn with_room(neighbors: usize) -> Result<Self, KnnError> {
        let mut empty = Self {
            indices: Vec::new(),
            distances: Vec::new(),
        };
        empty.reserve_total(neighbors)?;
        Ok(empty)
    }

    fn with_offsets(self, offsets: Vec<usize>) -> RadiusNeighbors<T> {
        RadiusNeighbors {
            offsets,
            indices: self.indices,
            distances: self.distances,
        }
    }

    fn reserve_total(&mut self, neighbors: usize) -> Result<(), KnnError> {
        let more = neighbors - self.indices.len();
        (self.indices.try_reserve(more))
            .and_then(|()| self.distances.try_reserve(more))
            .map_err(|_| KnnError::AnswerTooLarge { neighbors })
    }

    fn append(&mut self, found: &DeviceNeighbors<T>) -> Result<(), KnnError> {
        let start = self.indices.len();
        let end = start + found.indices.len();
        self.indices.resize(end, 0);
        self.distances.resize(end, T::zeroed());
        found.indices.read(0, &mut self.indices[start..])?;
        found.distances.read(0, &mut self.distances[start..])?;
        Ok(())
    }
}
