//! Runs a captured launch again, compares its results, and tunes it.
//!
//! A kernel may hang, crash its process or spoil its context. So only a [`Runner`], which is a
//! process of its own, calls the driver. `tasks` holds what it is asked, and `serve` what it does.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

#![cfg(target_os = "linux")]

mod code;
mod device;
mod fault;
mod memories;
mod mirror;
mod runner;
mod serve;
mod session;
mod tasks;
mod trials;
pub mod tune;
mod verdict;

pub use code::replace_source;
pub use fault::Fault;
pub use runner::{Limits, Runner};
pub use serve::serve_if_runner;
pub use tasks::{Changes, Found, Repeated, Sizes};
pub use verdict::{Nature, Verdict};
