//! What the checker adds to the records of the program's objects.

mod kernel;
mod memory;
mod program;
mod queue;
mod users;
mod written;

use std::sync::atomic::{AtomicU64, Ordering};

use clamber_intercept::{Tool, objects as core};
pub use kernel::{Kernel, Takes};
pub use memory::{AllocationId, Memory};
pub use program::Program;
pub use queue::{Context, Queue};
pub use users::{User, note_users};
pub use written::distrust_written_maps;

use super::Checker;

pub type Argument = core::Argument<Checker>;
pub type Mapping = core::Mapping<Checker>;

pub fn objects() -> &'static core::Objects<Checker> {
    Checker::objects()
}

/// Counts from 1.
fn next(counter: &AtomicU64) -> u64 {
    counter.fetch_add(1, Ordering::Relaxed) + 1
}
