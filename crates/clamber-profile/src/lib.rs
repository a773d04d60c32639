//! What `clamber profile` records of a program, and what it makes of that.
//!
//! The layer in each process sends [`event`]s, with a [`digest`] of the data that
//! the program moves. The command feeds them to an [`Analysis`], which keeps totals
//! and streams the trace, so that its memory does not grow with the length of a run.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod analysis;
pub mod digest;
pub mod event;
mod profile;
mod recent;
mod summary;
mod trace;

use clamber_report::units;

pub use analysis::Analysis;
pub use profile::{BuildTotals, CallTotals, KernelTotals, Outcome, Profile, TransferTotals};
pub use trace::Trace;
