//! The order of commands. All of them pass through one queue, each after the one before, so a
//! buffer's memory can be reused as soon as its last command has been enqueued.

use std::sync::{Arc, OnceLock};

use clamber_driver::{self as driver, Event, Grid, Queue, in_flight};

use crate::Result;
use crate::device::Shared;

pub(crate) struct Commands {
    pub queue: Queue,
    /// Only an adopted queue can be.
    is_out_of_order: bool,
    /// For timed launches and probes. The main queue then needs no profiling, which costs time
    /// and which an adopted queue may lack.
    side_queue: OnceLock<Queue>,
}

impl Commands {
    pub fn new(queue: Queue) -> Result<Self> {
        Ok(Self {
            is_out_of_order: queue.is_out_of_order()?,
            queue,
            side_queue: OnceLock::new(),
        })
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // A process that exits while a driver's threads are still compiling or running can crash.
        if self.queue.finish().is_ok() {
            in_flight::release_finished();
        }
    }
}

impl Shared {
    /// Enqueues one command after all earlier ones, and starts it.
    pub fn submit<T>(&self, mut command: impl FnMut(&Queue) -> driver::Result<T>) -> Result<T> {
        let Commands {
            queue,
            is_out_of_order,
            ..
        } = &self.commands;
        // A barrier on each side also orders the command against those of the queue's owner.
        let barrier = || {
            if *is_out_of_order {
                queue.barrier()
            } else {
                Ok(())
            }
        };
        barrier()?;
        let outcome = self.with_memory(|| command(queue))?;
        barrier()?;
        queue.flush()?;
        Ok(outcome)
    }

    /// Runs `attempt`, and once more with the pool emptied if it runs out of memory. Drivers
    /// allocate lazily, so any command may.
    pub fn with_memory<T>(&self, mut attempt: impl FnMut() -> driver::Result<T>) -> Result<T> {
        match attempt() {
            Err(error) if error.is_out_of_memory() => {
                self.pool.clear();
                // Released buffers are freed only when the commands that use them have ended.
                self.commands.queue.finish()?;
                Ok(attempt()?)
            }
            outcome => Ok(outcome?),
        }
    }

    pub fn side_queue(&self) -> Result<&Queue> {
        if let Some(queue) = self.commands.side_queue.get() {
            return Ok(queue);
        }
        let queue = Queue::with_timing(&self.context, self.id)?;
        Ok(self.commands.side_queue.get_or_init(|| queue))
    }

    /// Launches the kernel called `name` on the main queue.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn launch(&self, name: &str, kernel: &driver::Kernel, grid: &Grid) -> Result<()> {
        if !self.quirks.miscounts_concurrent_launches {
            // SAFETY: the caller's promise.
            return self.submit(|queue| unsafe { queue.launch(kernel, grid) });
        }
        // SAFETY: the caller's promise.
        let launch = || self.submit(|queue| unsafe { queue.launch_with_event(kernel, grid) });
        in_flight::launch_without_conflict(&self.commands.queue, name, grid, launch).map(drop)
    }

    /// Launches on the side queue, ordered as if on the main one.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn launch_timed(
        &self,
        name: &str,
        kernel: &driver::Kernel,
        grid: &Grid,
    ) -> Result<Arc<Event>> {
        let (main, side) = (&self.commands.queue, self.side_queue()?);
        let launch = || {
            side.wait_for(main)?;
            // SAFETY: the caller's promise.
            let event = self.with_memory(|| unsafe { side.launch_with_event(kernel, grid) })?;
            main.wait_for(side)?;
            Ok(event)
        };
        match self.quirks.miscounts_concurrent_launches {
            true => in_flight::launch_without_conflict(main, name, grid, launch),
            false => launch().map(Arc::new),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn running_out_of_memory_empties_the_pool_and_retries_once() -> Result<()> {
        const ALLOCATION_FAILURE: driver::Error = driver::Error::Call {
            function: "clEnqueueNDRangeKernel",
            code: driver::Code(opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE),
        };
        let device = Device::open()?;
        drop(device.zeros::<u8>(100)?);
        let mut outcomes = vec![Ok(()), Err(ALLOCATION_FAILURE)];
        device.0.submit(|_| outcomes.pop().unwrap())?;
        device.zeros::<u8>(100)?;
        assert_eq!(device.counters().allocations, 2);
        assert!(
            device
                .0
                .submit(|_| Err::<(), _>(ALLOCATION_FAILURE))
                .is_err()
        );
        Ok(())
    }
}
