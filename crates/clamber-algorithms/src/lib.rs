//! Clamber's algorithms. This crate is internal: use it through `clamber`.
//!
//! Each algorithm is a method of [`Engine`], beside its `.cl` files, and a free function that
//! calls it with the device's own [`Tuning`].

mod bfs;
mod builder;
mod compact;
mod engine;
pub mod host;
mod knn;
mod number;
mod reduce;
mod scan;
mod sort;
mod top_k;
mod tuning;

pub use bfs::{Bfs, BfsTree, Graph, GraphError, NO_PARENT, UNREACHED, Visit};
pub use builder::{File, GroupedKernel, Kernels, ProgramBuilder};
pub use compact::{compact, filter};
pub use engine::Engine;
pub use knn::{
    Coordinate, DeviceNeighbors, KnnError, KnnIndex, KnnMethod, KnnMetric, KnnOptions, NO_NEIGHBOR,
    Neighbors, RadiusNeighbors,
};
pub use number::Number;
pub use reduce::{Total, argmax, argmin, max, min, reduce, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{sort, sort_pairs};
pub use top_k::{TopK, bottom_k, top_k};
pub use tuning::Tuning;
