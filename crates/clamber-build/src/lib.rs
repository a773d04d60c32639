//! From OpenCL C source to a built program: embedded headers, readable errors, a disk cache,
//! worker processes and merging.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod cache;
mod compiler;
mod diagnostics;
mod expand;
#[cfg(test)]
mod fuzz;
mod job;
mod merge;
mod scheduler;
mod search_path;
#[cfg(target_os = "linux")]
mod secure;
#[cfg(target_os = "linux")]
pub mod service;
mod task;
pub mod wire;
mod workers;

pub use cache::{Slot, hash_of_headers, include_dir};
pub use compiler::{Built, Compiler, Error};
pub use diagnostics::Diagnostic;
pub use expand::{File, Header, Unit};
pub use job::{Compiled, Job};
pub use scheduler::{BuildScheduler, CompilerProvider};
pub use task::FinishedBuild;
pub use workers::{Limits, Target, WorkerError, Workers, use_worker_executable};
