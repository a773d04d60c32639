//! What the layer knows of the program's objects.

mod kernel;
mod memory;
mod program;
mod queue;
mod written;

use std::sync::atomic::{AtomicU64, Ordering};

pub use kernel::{Argument, Kernel};
pub use memory::{Mapping, Memory};
pub use program::{Build, Program};
pub use queue::{Context, Device, Queue};
pub use written::distrust_written_maps;

use crate::check::ordering::Stamp;
use crate::registry::Registry;

pub static QUEUES: Registry<Queue> = Registry::new();
pub static MEMORY: Registry<Memory> = Registry::new();
pub static PROGRAMS: Registry<Program> = Registry::new();
pub static KERNELS: Registry<Kernel> = Registry::new();
pub static EVENTS: Registry<Stamp> = Registry::new();

/// Counts from 1.
fn next(counter: &AtomicU64) -> u64 {
    counter.fetch_add(1, Ordering::Relaxed) + 1
}
