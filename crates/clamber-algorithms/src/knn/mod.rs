//! Exact nearest neighbours.
//!
//! `index` validates and batches queries. It hands each batch to a `tree` or to `brute` force,
//! which offer points to a `list` per query. For a very large k, they only score for `ranking`.

mod brute;
mod coordinate;
mod error;
mod index;
mod list;
mod options;
mod ranking;
mod space;
mod tree;

use clamber_runtime::Buffer;

pub use coordinate::Coordinate;
pub use error::KnnError;
pub use index::KnnIndex;
pub use options::{KnnMethod, KnnOptions};

/// The index reported for a query with a non-finite coordinate, beside an infinite distance.
pub const NO_NEIGHBOR: u32 = u32::MAX;

/// The k nearest points to each query: k entries per query, nearest first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbors<T> {
    /// The points' row numbers.
    pub indices: Vec<u32>,
    /// Their Euclidean distances.
    pub distances: Vec<T>,
}

/// [`Neighbors`] that are still on the device.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeviceNeighbors<T: Coordinate> {
    /// The points' row numbers.
    pub indices: Buffer<u32>,
    /// Their Euclidean distances.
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
    /// Their Euclidean distances.
    pub distances: Vec<T>,
}
