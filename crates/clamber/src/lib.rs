//! OpenCL with typed buffers, checked launches and tuned algorithms.
//!
//! ```
//! let device = clamber::Device::open()?;
//! let mut values = device.upload(&[3u32, 1, 2])?;
//! clamber::sort(&mut values)?;
//! assert_eq!(values.to_vec()?, [1, 2, 3]);
//! assert_eq!(clamber::sum(&values)?, 6);
//! # Ok::<(), clamber::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Choose a device and move data | [`Device`], [`Buffer`], [`Element`](trait@Element) |
//! | Run your own kernels | [`Source`], [`Kernel::launch`] |
//! | Build many kernels at once | [`BuildPool`] |
//! | Reduce, scan, filter, sort and select | [`sum`], [`reduce`], [`inclusive_scan`], [`filter`], [`sort`], [`top_k`] |
//! | Do so with slices in host memory | [`host`] |
//! | Find nearest neighbours | [`KnnIndex`] |
//! | Search a graph | [`Graph`] |
//! | Find formulas, or evolve kernels | [`evolve`] |
//! | Share a queue with other OpenCL code | [`Device::adopt_queue`] |
//!
//! # Stability
//!
//! A program that follows the user documentation keeps working. A release breaks one only where
//! users gain from the change, and `CHANGELOG.md` then gives the upgrade step. Stored files, such as
//! models and checkpoints, open in every later release.
//!
//! Enums may gain variants, and structs and variants may gain fields. Hidden items, the wording of
//! messages and `Debug` output may change.
//!
//! Two other crates show in the interface. An [`Element`](trait@Element) is a `Pod` of bytemuck 1.
//! With serde 1, a [`DeviceInfo`] is written as by `clamber devices --json`, and a
//! [`Formula`](evolve::Formula), an [`Operator`](evolve::Operator) and a [`Loss`](evolve::Loss) are
//! written and read as in a model file.

pub use clamber_algorithms::{
    Bfs, BfsTree, Coordinate, DeviceNeighbors, Graph, GraphError, KnnError, KnnIndex, KnnMethod,
    KnnMetric, KnnOptions, NO_NEIGHBOR, NO_PARENT, Neighbors, Number, RadiusNeighbors, TopK,
    UNREACHED, Visit, argmax, argmin, bottom_k, compact, exclusive_scan, filter, inclusive_scan,
    max, min, reduce, sort, sort_pairs, sum, top_k,
};
#[doc(hidden)]
pub use clamber_runtime::__derive;
pub use clamber_runtime::{
    Argument, Buffer, Build, BuildPool, Builds, Counters, Device, DeviceInfo, DeviceKind,
    DriverError, Element, Error, Extent, Kernel, KernelTime, Launch, Local, Program, Result,
    Source, WorkSize, devices, vector,
};

/// The primitives on slices in host memory.
///
/// A reduction or a scan takes its slice through the device in pieces, and overlaps the transfers
/// with the kernels, so the slice may be larger than the device's memory. A CPU device works on the
/// slices themselves.
pub mod host {
    pub use clamber_algorithms::host::{
        argmax, argmin, exclusive_scan, inclusive_scan, max, min, reduce, sort, sum,
    };
}

/// Genetic programming: formulas from a table with [`Search`](evolve::Search), and your own
/// OpenCL C with [`Compiled`](evolve::Compiled).
pub mod evolve {
    pub use clamber_evolve::{
        Compiled, Data, Entry, Evaluator, Evolution, EvolutionSettings, EvolveError, Formula,
        Genome, Interpreter, Loss, Model, Notation, Operator, Part, Progress, Random, Score,
        Search, Settings, Tally,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
