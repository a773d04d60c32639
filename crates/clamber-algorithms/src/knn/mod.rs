//! Exact nearest neighbours.
//!
//! `index` and `radius` validate and batch queries, and `rows` turns them into points as the metric
//! needs. A `partition` hands each batch to its `shard`s and has their answers `merge`d. A shard's
//! `structure` is a `tree` or `brute` force, as a `survey` of its points suggests. Both offer points
//! to a `list` per query, or for a very large k only score for `ranking`.
//! Last, `scoring` turns scores into distances.

mod brute;
mod coordinate;
mod error;
mod index;
mod list;
mod merge;
mod metric;
mod neighbors;
mod options;
mod partition;
mod radius;
mod ranking;
mod rows;
mod scoring;
mod shard;
mod space;
mod structure;
mod survey;
mod tree;

pub use coordinate::Coordinate;
pub use error::KnnError;
pub use index::KnnIndex;
pub use metric::KnnMetric;
pub use neighbors::{DeviceNeighbors, NO_NEIGHBOR, Neighbors, RadiusNeighbors};
pub use options::{KnnMethod, KnnOptions};
