//! The answers of searches.

use clamber_runtime::{Buffer, internal};

use super::{Coordinate, KnnError};
use crate::Engine;

/// The index in a place for which there is no neighbour, beside an infinite distance.
pub const NO_NEIGHBOR: u32 = u32::MAX;

/// The k nearest points to each query: k entries per query, nearest first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbors<T> {
    /// The points' row numbers.
    pub indices: Vec<u32>,
    /// Their distances.
    pub distances: Vec<T>,
}

/// [`Neighbors`] that are still on the device.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeviceNeighbors<T: Coordinate> {
    /// The points' row numbers.
    pub indices: Buffer<u32>,
    /// Their distances.
    pub distances: Buffer<T>,
}

/// The points within a radius of each query, nearest first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RadiusNeighbors<T> {
    /// Query `q` has the entries `offsets[q]..offsets[q + 1]`.
    pub offsets: Vec<usize>,
    /// The points' row numbers.
    pub indices: Vec<u32>,
    /// Their distances.
    pub distances: Vec<T>,
}

impl<T: Coordinate> DeviceNeighbors<T> {
    pub(super) fn unfilled(engine: &Engine, len: usize) -> clamber_runtime::Result<Self> {
        Ok(Self {
            indices: engine.scratch(len)?,
            distances: engine.scratch(len)?,
        })
    }
}

impl<T: Coordinate> Neighbors<T> {
    /// The bytes of an index and its distance.
    pub(super) const ENTRY_BYTES: usize = size_of::<u32>() + size_of::<T>();

    pub(super) fn with_room(neighbors: usize) -> Result<Self, KnnError> {
        let mut empty = Self {
            indices: Vec::new(),
            distances: Vec::new(),
        };
        empty.reserve(neighbors)?;
        Ok(empty)
    }

    pub(super) fn reserve(&mut self, more: usize) -> Result<(), KnnError> {
        let neighbors = self.indices.len() + more;
        (self.indices.try_reserve(more))
            .and_then(|()| self.distances.try_reserve(more))
            .map_err(|_| KnnError::AnswerTooLarge { neighbors })
    }

    pub(super) fn append(&mut self, found: &DeviceNeighbors<T>) -> Result<(), KnnError> {
        internal::append(&found.indices, &mut self.indices)?;
        internal::append(&found.distances, &mut self.distances)?;
        Ok(())
    }

    pub(super) fn with_offsets(self, offsets: Vec<usize>) -> RadiusNeighbors<T> {
        RadiusNeighbors {
            offsets,
            indices: self.indices,
            distances: self.distances,
        }
    }
}
