//! Choices made when building an index.

use clamber_runtime::{Buffer, Device};

use super::error::{MAX_DIMENSIONS, MAX_TREE_DIMENSIONS, count_resident_rows};
use super::shard::Input;
use super::{Coordinate, KnnError, KnnIndex, KnnMetric};
use crate::Engine;

/// How an index is searched. Both ways are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnnMethod {
    /// A tree of bounding boxes, for points that fill few of their up to 1,024 dimensions.
    Tree,
    /// Every query against every point, for any number of dimensions.
    BruteForce,
}

/// Builds a [`KnnIndex`] with other settings than the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct KnnOptions {
    method: Option<KnnMethod>,
    pub(super) metric: KnnMetric,
    pub(super) box_size: Option<Vec<f64>>,
    pub(super) batch_bytes: Option<usize>,
    pub(super) shard_bytes: Option<usize>,
    pub(super) resident_bytes: Option<usize>,
}

impl KnnOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses `method`, instead of choosing from the points.
    pub fn method(mut self, method: KnnMethod) -> Self {
        self.method = Some(method);
        self
    }

    /// Measures distance by `metric`. The default is Euclidean.
    pub fn metric(mut self, metric: KnnMetric) -> Self {
        self.metric = metric;
        self
    }

    /// Makes space wrap around, with one side for all axes or one for each. An axis whose side is
    /// zero or infinite does not wrap.
    ///
    /// Points must lie from 0 up to, but not at, the side. Queries may lie anywhere. The metric
    /// must be Euclidean.
    pub fn box_size(mut self, sides: &[f64]) -> Self {
        self.box_size = Some(sides.to_vec());
        self
    }

    /// Indexes at most `bytes` of points together. The default, and the limit, is what one
    /// allocation and a quarter of the device's memory have room for while they are indexed.
    pub fn shard_bytes(mut self, bytes: usize) -> Self {
        self.shard_bytes = Some(bytes);
        self
    }

    /// Keeps at most `bytes` of shards on each device. The others stay on the host, and pass
    /// through the device in turn for each batch of queries. The default is half of its memory.
    pub fn resident_bytes(mut self, bytes: usize) -> Self {
        self.resident_bytes = Some(bytes);
        self
    }

    /// Sends host queries through the device in batches that, with their answers, take about
    /// `bytes`. The default is an eighth of the device's memory, up to 1 GiB.
    pub fn batch_bytes(mut self, bytes: usize) -> Self {
        self.batch_bytes = Some(bytes);
        self
    }

    /// As [`KnnIndex::new`].
    pub fn build<T: Coordinate>(
        &self,
        device: &Device,
        points: &[T],
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        self.build_on(std::slice::from_ref(device), points, dimensions)
    }

    /// As [`Self::build`], with an equal share of the points on each of `devices`. They all search
    /// at once.
    pub fn build_on<T: Coordinate>(
        &self,
        devices: &[Device],
        points: &[T],
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        let engines = Vec::from_iter(devices.iter().map(Engine::new));
        Engine::knn_index_on(&engines, self, points, dimensions)
    }

    /// As [`KnnIndex::from_buffer`].
    pub fn build_from_buffer<T: Coordinate>(
        &self,
        points: &Buffer<T>,
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        Engine::new(points.device()).knn_index(self, points, dimensions)
    }

    /// Refuses points of this shape, or gives the method that they must have, if any.
    pub(super) fn check(
        &self,
        coordinates: usize,
        dimensions: usize,
    ) -> Result<Option<KnnMethod>, KnnError> {
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            return Err(KnnError::Dimensions { dimensions });
        }
        if self.metric == KnnMetric::Haversine && dimensions != 2 {
            return Err(KnnError::HaversineDimensions { dimensions });
        }
        count_resident_rows("points", coordinates, dimensions)?;
        if let Some(sides) = &self.box_size {
            return self
                .check_box(sides, dimensions)
                .map(|()| Some(KnnMethod::Tree));
        }
        let is_product = self.metric == KnnMetric::InnerProduct;
        match self.method {
            Some(KnnMethod::Tree) if is_product => Err(KnnError::InnerProductMethod),
            None if is_product => Ok(Some(KnnMethod::BruteForce)),
            Some(KnnMethod::Tree) if dimensions > MAX_TREE_DIMENSIONS => {
                Err(KnnError::TreeDimensions { dimensions })
            }
            method => Ok(method),
        }
    }

    fn check_box(&self, sides: &[f64], dimensions: usize) -> Result<(), KnnError> {
        let (metric, count) = (self.metric, sides.len());
        if metric != KnnMetric::Euclidean {
            return Err(KnnError::BoxMetric { metric });
        }
        if self.method == Some(KnnMethod::BruteForce) {
            return Err(KnnError::BoxMethod);
        }
        if dimensions > MAX_TREE_DIMENSIONS {
            return Err(KnnError::BoxDimensions { dimensions });
        }
        if count != 1 && count != dimensions {
            return Err(KnnError::BoxShape { count, dimensions });
        }
        match sides.iter().find(|side| side.is_nan() || **side < 0.0) {
            Some(&side) => Err(KnnError::BoxSide { side }),
            None => Ok(()),
        }
    }
}

impl Engine {
    /// See [`KnnOptions::build_from_buffer`].
    pub fn knn_index<T: Coordinate>(
        &self,
        options: &KnnOptions,
        points: &Buffer<T>,
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        let engines = std::slice::from_ref(self);
        KnnIndex::build(engines, options, Input::Device(points), dimensions)
    }

    /// See [`KnnOptions::build_on`].
    pub fn knn_index_on<T: Coordinate>(
        engines: &[Self],
        options: &KnnOptions,
        points: &[T],
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        KnnIndex::build(engines, options, Input::Host(points), dimensions)
    }
}
