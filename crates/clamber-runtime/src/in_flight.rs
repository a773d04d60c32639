//! Keeps apart the launches that a driver would [confuse](clamber_driver::Quirks::confuses_launches).
//!
//! The driver's table is shared by the whole process, and so is this list. The launches may be in
//! different contexts, whose events no queue can wait for, so it is the host that waits.

use std::sync::Arc;

use clamber_driver::{Event, Grid, Queue};
use parking_lot::Mutex;

use crate::Result;

/// The last launch of each kind on each queue, until it is seen to have ended.
static IN_FLIGHT: Mutex<Vec<(Kind, Arc<Event>)>> = Mutex::new(Vec::new());

#[derive(PartialEq, Eq)]
struct Kind {
    /// The address of the queue that orders it.
    queue: usize,
    /// The driver goes by a hash of the preprocessed program too, which is not known here.
    kernel: String,
    grid: Grid,
}

impl Kind {
    fn clashes_with(&self, other: &Self) -> bool {
        self.queue != other.queue
            && self.kernel == other.kernel
            && self.grid.may_be_confused_with(&other.grid)
    }
}

/// Calls `launch` once no other queue holds a launch that clashes with it. `queue` must order it.
pub(crate) fn launch_apart(
    queue: &Queue,
    kernel: &str,
    grid: &Grid,
    launch: impl FnOnce() -> Result<Event>,
) -> Result<Arc<Event>> {
    let kind = Kind {
        queue: queue.raw().addr(),
        kernel: kernel.into(),
        grid: *grid,
    };
    loop {
        let mut launches = IN_FLIGHT.lock();
        launches.retain(|(_, event)| !event.has_ended());
        let Some((_, rival)) = launches.iter().find(|(other, _)| kind.clashes_with(other)) else {
            let event = Arc::new(launch()?);
            launches.retain(|(other, _)| *other != kind);
            launches.push((kind, event.clone()));
            return Ok(event);
        };
        let rival = rival.clone();
        drop(launches);
        // A failure is for its own queue to report.
        let _ = rival.wait();
    }
}

/// Releases the events of launches that have ended, which keep their queues and contexts alive.
pub(crate) fn forget_ended() {
    IN_FLIGHT.lock().retain(|(_, event)| !event.has_ended());
}
