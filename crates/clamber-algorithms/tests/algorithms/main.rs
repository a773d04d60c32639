//! Every algorithm against a host oracle.
//!
//! This is one binary so that the tests share a device and build each kernel once. Building is
//! most of their time: data and lengths are free to vary, but each new type, dimension or class of
//! `k` costs seconds.

// The `Element` derive refers to the runtime by its public name.
extern crate clamber_runtime as clamber;

#[path = "../../../clamber-runtime/tests/altered/mod.rs"]
mod altered;
mod bfs;
mod compact;
mod devices;
mod group;
mod host;
mod huge;
mod knn;
mod limits;
mod reduce;
mod scan;
mod sort;
mod support;
mod top_k;
