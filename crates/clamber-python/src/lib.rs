//! `clamber._native`: devices, buffers and algorithms for the package in `python/clamber`.
//!
//! The Python side checks users' arguments and deals with their arrays; `_native.pyi` there
//! describes this side. Every call that can take time releases the GIL.

mod buffer;
mod builds;
mod device;
mod error;
mod findings;
mod graph;
#[cfg(target_os = "linux")]
mod inbox;
mod knn;
mod model;
mod search;
mod signals;
mod stream;
mod view;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[cfg(target_os = "linux")]
    #[pymodule_export]
    use crate::inbox::Inbox;
    #[pymodule_export]
    use crate::{
        buffer::Buffer,
        builds::{Builds, Outcome, dismiss_workers},
        device::{Device, loader_of, use_loader},
        findings::Findings,
        graph::{Graph, Tree},
        knn::Knn,
        model::Model,
        search::{Search, constant_model},
        stream::{scan, sum, wide_sum},
        view::assign,
    };
}
