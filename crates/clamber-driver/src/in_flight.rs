//! Keeps apart the launches that a driver would
//! [miscount](crate::Quirks::miscounts_concurrent_launches) if they overlapped with each other, or
//! with a request for a binary.
//!
//! The driver's table is shared by the whole process, and so is this list. The launches may be in
//! different contexts, whose events no queue can wait for, so it is the host that waits.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Event, Grid, Queue};

type Launches = Vec<(LaunchKey, Arc<Event>)>;

/// The last launch with each key on each queue, until it is seen to have ended.
static IN_FLIGHT: Mutex<Launches> = Mutex::new(Vec::new());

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

/// Locks the list once no launch in it is `unwanted`.
fn lock_without(unwanted: impl Fn(&LaunchKey) -> bool) -> MutexGuard<'static, Launches> {
    loop {
        let mut launches = IN_FLIGHT.lock().unwrap_or_else(PoisonError::into_inner);
        launches.retain(|(_, event)| !event.has_ended());
        let Some((_, event)) = launches.iter().find(|(key, _)| unwanted(key)) else {
            return launches;
        };
        let event = event.clone();
        drop(launches);
        // A failure is for its own queue to report.
        let _ = event.wait();
    }
}

/// Calls `launch` once no other queue holds a launch that conflicts with it. `queue` must order it.
pub fn launch_without_conflict<E>(
    queue: &Queue,
    kernel: &str,
    grid: &Grid,
    launch: impl FnOnce() -> Result<Event, E>,
) -> Result<Arc<Event>, E> {
    let key = LaunchKey {
        queue: queue.raw().addr(),
        kernel: kernel.into(),
        grid: *grid,
    };
    let mut launches = lock_without(|other| key.conflicts_with(other));
    let event = Arc::new(launch()?);
    launches.retain(|(other, _)| *other != key);
    launches.push((key, event.clone()));
    Ok(event)
}

/// Calls `action` while none of `kernels` is running or can start.
pub(crate) fn without_launches<T>(kernels: &[String], action: impl FnOnce() -> T) -> T {
    let _launches = lock_without(|launch| kernels.contains(&launch.kernel));
    action()
}

/// Releases the events of launches that have ended, which keep their queues and contexts alive.
pub fn release_finished() {
    drop(lock_without(|_| false));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Program, Result};

    #[test]
    fn a_request_for_a_binary_waits_for_launches_of_its_kernels() -> Result<()> {
        const SLOW: &str = "
            kernel __attribute__((reqd_work_group_size(1, 1, 1))) void slow(uint steps) {
                for (volatile uint i = 0; i < steps; i++) {}
            }";
        let device = crate::devices()?[0].0;
        let context = Context::new(device)?;
        let queue = Queue::new(&context, device)?;
        let mut program = Program::from_source(&context, SLOW)?;
        program.build(device, "")?;
        let mut kernel = program.kernel("slow")?;
        let grid = Grid {
            dimensions: 1,
            offset: [0; 3],
            size: [1; 3],
            group: [1; 3],
        };
        // SAFETY: the parameter is a `uint`, and the kernel touches no memory.
        let event = launch_without_conflict(&queue, "slow", &grid, || unsafe {
            kernel.set_value(0, &(1_u32 << 28).to_ne_bytes())?;
            queue.launch_with_event(&kernel, &grid)
        })?;
        assert!(!program.binary(device)?.is_empty());
        assert!(event.has_ended());
        Ok(())
    }
}
