//! Serialises the launches that a driver would
//! [miscount](clamber_driver::Quirks::miscounts_concurrent_launches) if they overlapped.
//!
//! The driver's table is shared by the whole process, and so is this list. The launches may be in
//! different contexts, whose events no queue can wait for, so it is the host that waits.

use std::sync::Arc;

use clamber_driver::{Event, Grid, Queue};
use parking_lot::Mutex;

use crate::Result;

/// The last launch with each key on each queue, until it is seen to have ended.
static IN_FLIGHT: Mutex<Vec<(LaunchKey, Arc<Event>)>> = Mutex::new(Vec::new());

#[derive(PartialEq, Eq)]
struct LaunchKey {
    /// The address of the queue that orders it.
    queue: usize,
    /// The driver keys on a hash of the preprocessed program too, which is not known here.
    kernel: String,
    grid: Grid,
}

impl LaunchKey {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.queue != other.queue
            && self.kernel == other.kernel
            && self.grid.conflicts_with(&other.grid)
    }
}

/// Calls `launch` once no other queue holds a launch that conflicts with it. `queue` must order it.
pub(crate) fn launch_without_conflict(
    queue: &Queue,
    kernel: &str,
    grid: &Grid,
    launch: impl FnOnce() -> Result<Event>,
) -> Result<Arc<Event>> {
    let key = LaunchKey {
        queue: queue.raw().addr(),
        kernel: kernel.into(),
        grid: *grid,
    };
    loop {
        let mut launches = IN_FLIGHT.lock();
        launches.retain(|(_, event)| !event.has_ended());
        let Some((_, conflicting)) = launches.iter().find(|(other, _)| key.conflicts_with(other))
        else {
            let event = Arc::new(launch()?);
            launches.retain(|(other, _)| *other != key);
            launches.push((key, event.clone()));
            return Ok(event);
        };
        let conflicting = conflicting.clone();
        drop(launches);
        // A failure is for its own queue to report.
        let _ = conflicting.wait();
    }
}

/// Releases the events of launches that have ended, which keep their queues and contexts alive.
pub(crate) fn release_finished() {
    IN_FLIGHT.lock().retain(|(_, event)| !event.has_ended());
}
