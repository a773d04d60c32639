//! Choices made when building an index.

use clamber_runtime::{Buffer, Device};

use super::error::{MAX_DIMENSIONS, MAX_TREE_DIMENSIONS, count_resident_rows};
use super::{Coordinate, KnnError, KnnIndex};
use crate::Engine;

/// How an index is searched. Both ways are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnnMethod {
    /// A tree of bounding boxes, for up to 8 dimensions.
    Tree,
    /// Every query against every point, for any number of dimensions.
    BruteForce,
}

/// Builds a [`KnnIndex`] with other settings than the defaults.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct KnnOptions {
    method: Option<KnnMethod>,
    pub(super) batch_bytes: Option<usize>,
}

impl KnnOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses `method`, instead of choosing by the number of dimensions.
    pub fn method(mut self, method: KnnMethod) -> Self {
        self.method = Some(method);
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
        let method = self.check(points.len(), dimensions)?;
        let points = Points::Owned(device.upload(points)?);
        KnnIndex::build(Engine::new(device), self, method, points, dimensions)
    }

    /// As [`KnnIndex::from_buffer`].
    pub fn build_from_buffer<T: Coordinate>(
        &self,
        points: &Buffer<T>,
        dimensions: usize,
    ) -> Result<KnnIndex<T>, KnnError> {
        Engine::new(points.device()).knn_index(self, points, dimensions)
    }

    /// The method for points of this shape, if they are acceptable.
    fn check(&self, coordinates: usize, dimensions: usize) -> Result<KnnMethod, KnnError> {
        if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
            return Err(KnnError::Dimensions { dimensions });
        }
        count_resident_rows("points", coordinates, dimensions)?;
        match (self.method, dimensions <= MAX_TREE_DIMENSIONS) {
            (Some(KnnMethod::Tree), false) => Err(KnnError::TreeDimensions { dimensions }),
            (Some(method), _) => Ok(method),
            (None, true) => Ok(KnnMethod::Tree),
            (None, false) => Ok(KnnMethod::BruteForce),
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
        let method = options.check(points.len(), dimensions)?;
        let points = Points::Borrowed(points);
        KnnIndex::build(self.clone(), options, method, points, dimensions)
    }
}

/// Points on the device. Brute force keeps them, so it copies only those it does not own.
pub(super) enum Points<'a, T: Coordinate> {
    Borrowed(&'a Buffer<T>),
    Owned(Buffer<T>),
}

impl<T: Coordinate> Points<'_, T> {
    pub fn buffer(&self) -> &Buffer<T> {
        match self {
            Self::Borrowed(buffer) => buffer,
            Self::Owned(buffer) => buffer,
        }
    }

    pub fn into_owned(self) -> clamber_runtime::Result<Buffer<T>> {
        match self {
            Self::Borrowed(buffer) => buffer.try_clone(),
            Self::Owned(buffer) => Ok(buffer),
        }
    }
}
