//! The index that users hold: checks their queries, and streams them through the devices.

use clamber_runtime::{Buffer, Device, internal};

use super::error::{count_resident_rows, count_rows};
use super::list::Output;
use super::merge::{Lengths, Lists};
use super::partition::Partition;
use super::rows::{Points, Role};
use super::scoring::Scoring;
use super::shard::{Input, Shard};
use super::space::Space;
use super::{Coordinate, DeviceNeighbors, KnnError, KnnMethod, KnnMetric, KnnOptions, Neighbors};
use crate::Engine;

/// Points arranged on a device, or on several, for exact nearest-neighbour search.
///
/// Points and queries are rows of coordinates, one after another. A point is named by its row
/// number, and of points at the same distance the lower row comes first. Points with a NaN or
/// infinite coordinate are skipped; the others keep their row numbers.
#[derive(Debug)]
pub struct KnnIndex<T: Coordinate> {
    pub(super) partition: Partition<T>,
    method: KnnMethod,
    rows: usize,
    pub(super) batch_bytes: usize,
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
        engines: &[Engine],
        options: &KnnOptions,
        input: Input<'_, T>,
        dimensions: usize,
    ) -> Result<Self, KnnError> {
        let method = options.check(input.len(), dimensions)?;
        if engines.is_empty() {
            return Err(KnnError::NoDevices);
        }
        let spaces = (engines.iter()).map(|engine| Space::new(engine, options, dimensions));
        let partition = Partition::build(spaces.collect(), options, input, method)?;
        let chosen = partition.shards().next().map(|(_, shard)| shard.method);
        let batch_bytes = partition.spaces().map(|space| {
            let info = space.engine.device.info();
            let usual = (info.global_memory / 8).min(1 << 30);
            let bytes = options.batch_bytes.map_or(usual, |bytes| bytes as u64);
            bytes.min(info.max_allocation) as usize
        });
        Ok(Self {
            method: (chosen.or(method)).unwrap_or(KnnMethod::Tree),
            rows: input.len() / dimensions,
            batch_bytes: batch_bytes.fold(usize::MAX, usize::min),
            partition,
        })
    }

    /// The number of points that searches can find.
    pub fn len(&self) -> usize {
        self.shards().map(Shard::len).sum()
    }

    /// Whether there are no points to find.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of points left out for having a NaN or infinite coordinate.
    pub fn skipped(&self) -> usize {
        self.rows - self.len()
    }

    /// The number of coordinates in a point.
    pub fn dimensions(&self) -> usize {
        self.space().columns()
    }

    /// How the index is searched.
    pub fn method(&self) -> KnnMethod {
        self.method
    }

    /// How distance is measured.
    pub fn metric(&self) -> KnnMetric {
        self.space().metric
    }

    /// The periodic box's side along each axis, if there is one.
    pub fn box_size(&self) -> Option<&[f64]> {
        self.space().box_size.as_deref()
    }

    /// The number of pieces that are searched one by one.
    pub fn shard_count(&self) -> usize {
        self.shards().count()
    }

    /// The memory that the index holds on all its devices, its copy of the points included.
    pub fn device_bytes(&self) -> usize {
        self.shards().map(Shard::device_bytes).sum()
    }

    /// Rows from which the same index can be built again. They are the rows that were given, except
    /// that skipped ones may be all NaN, and that the cosine metric may have scaled them.
    pub fn points(&self) -> Result<Vec<T>, KnnError> {
        let columns = self.dimensions();
        let mut points = vec![T::from_f64(f64::NAN); self.rows * columns];
        for (space, shard) in self.partition.shards() {
            let own = shard.rows.start * columns..shard.rows.end * columns;
            shard.read_rows(space, &mut points[own])?;
        }
        Ok(points)
    }

    /// The `k` nearest points to each of `queries`, of which there may be any number.
    ///
    /// A query with a non-finite coordinate gets [`NO_NEIGHBOR`](crate::NO_NEIGHBOR) and infinity.
    pub fn query(&self, queries: &[T], k: usize) -> Result<Neighbors<T>, KnnError> {
        self.query_within(queries, k, T::from_f64(f64::INFINITY))
    }

    /// As [`Self::query`], among the points at most `bound` away. The places that are left hold
    /// [`NO_NEIGHBOR`](crate::NO_NEIGHBOR) and infinity.
    pub fn query_within(
        &self,
        queries: &[T],
        k: usize,
        bound: T,
    ) -> Result<Neighbors<T>, KnnError> {
        self.check_k(k)?;
        let bound = self.check_radius(bound, |bound| KnnError::Bound { bound })?;
        let rows = count_rows("queries", queries.len(), self.dimensions())?;
        let mut all = Neighbors::with_room(rows.saturating_mul(k))?;
        for (first_row, batch) in self.batches(queries, k) {
            all.append(&self.nearest(self.upload(batch)?, first_row, k, bound)?)?;
        }
        Ok(all)
    }

    /// As [`Self::query`], with the queries and the answer on the index's first device.
    pub fn query_buffer(
        &self,
        queries: &Buffer<T>,
        k: usize,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        self.query_buffer_within(queries, k, T::from_f64(f64::INFINITY))
    }

    /// As [`Self::query_within`], with the queries and the answer on the index's first device.
    pub fn query_buffer_within(
        &self,
        queries: &Buffer<T>,
        k: usize,
        bound: T,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        self.check_k(k)?;
        let bound = self.check_radius(bound, |bound| KnnError::Bound { bound })?;
        internal::same_device(&self.space().engine.device, queries.device())?;
        count_resident_rows("queries", queries.len(), self.dimensions())?;
        self.nearest(Points::Borrowed(queries), 0, k, bound)
    }

    fn nearest(
        &self,
        queries: Points<'_, T>,
        first_row: usize,
        k: usize,
        bound: T,
    ) -> Result<DeviceNeighbors<T>, KnnError> {
        let leaves_places = bound.into() < f64::INFINITY;
        let (queries, scoring) = self.prepare(queries, first_row, bound, leaves_places)?;
        let search = |space: &Space, shard: &Shard<T>, queries: &Buffer<T>| {
            let k = k.min(shard.len());
            let output = Output::nearest(&space.engine, space.rows(queries), k, scoring)?;
            Ok(Lists {
                found: shard.search(space, queries, output)?,
                lengths: Lengths::Each(k),
                first_row: shard.rows.start,
            })
        };
        self.partition.gather(queries.buffer(), k, scoring, search)
    }

    /// Readies a batch for a search within `radius`, whose lists may be left with empty places.
    pub(super) fn prepare<'a>(
        &self,
        queries: Points<'a, T>,
        first_row: usize,
        radius: T,
        leaves_places: bool,
    ) -> Result<(Points<'a, T>, Scoring<T>), KnnError> {
        let prepared = self.space().prepare(queries, Role::Queries(first_row))?;
        let wide = prepared.stats.wide || self.shards().any(|shard| shard.stats.wide);
        let keeps_scores = leaves_places || self.partition.merges();
        let scoring = Scoring::new(self.space(), radius, wide, keeps_scores)?;
        Ok((prepared.points, scoring))
    }

    pub(super) fn space(&self) -> &Space {
        self.partition.first_space()
    }

    pub(super) fn shards(&self) -> impl Iterator<Item = &Shard<T>> {
        self.partition.shards().map(|(_, shard)| shard)
    }

    pub(super) fn upload<'a>(&self, queries: &'a [T]) -> Result<Points<'a, T>, KnnError> {
        Ok(Points::from_host(&self.space().engine.device, queries)?)
    }

    fn check_k(&self, k: usize) -> Result<(), KnnError> {
        match (k, self.len()) {
            (0, _) => Err(KnnError::ZeroK),
            (k, points) if k > points => Err(KnnError::KTooLarge { k, points }),
            _ => Ok(()),
        }
    }

    /// Returns the radius as the kernels need it.
    pub(super) fn check_radius(
        &self,
        radius: T,
        refusal: fn(f64) -> KnnError,
    ) -> Result<T, KnnError> {
        let radius: f64 = radius.into();
        if radius.is_nan() || radius < 0.0 && self.metric() != KnnMetric::InnerProduct {
            return Err(refusal(radius));
        }
        // Kernels compare bits, so a negative zero must lose its sign.
        Ok(T::from_f64(radius + 0.0))
    }

    /// The device memory that a neighbour takes until it is downloaded.
    pub(super) fn neighbor_bytes(&self) -> usize {
        // A merge reads two lists and writes a third.
        Neighbors::<T>::ENTRY_BYTES * if self.partition.merges() { 3 } else { 1 }
    }

    /// Cuts `queries` into batches for `k` neighbours each, and gives each one's first row too.
    pub(super) fn batches<'a>(
        &self,
        queries: &'a [T],
        k: usize,
    ) -> impl Iterator<Item = (usize, &'a [T])> {
        let query = self.space().dimensions * size_of::<T>();
        let working = match self.method() {
            // Its seed and row, twice over while they are sorted.
            KnnMethod::Tree => 16,
            // Its staged copy and its row of the prefilter.
            KnnMethod::BruteForce => query + 256,
        };
        let bytes = query + working + k * self.neighbor_bytes();
        let rows = (self.batch_bytes / bytes).clamp(1, 1 << 28);
        (0..)
            .step_by(rows)
            .zip(queries.chunks(rows * self.dimensions()))
    }
}

impl Engine {
    /// Whether none of an index's shards waits on the host.
    pub fn is_resident<T: Coordinate>(index: &KnnIndex<T>) -> bool {
        index.shards().all(|shard| shard.resident().is_some())
    }

    /// An index's copy of its points, if it keeps them in their own order.
    pub fn kept_points<T: Coordinate>(index: &KnnIndex<T>) -> Option<&Buffer<T>> {
        let whole = index.shards().find(|shard| shard.rows.len() == index.rows);
        whole?.resident()?.kept_points()
    }
}
