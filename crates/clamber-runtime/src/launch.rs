//! Launching a kernel.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use clamber_driver::{self as driver, Event, Grid};

use crate::argument::{Arguments, Passed};
use crate::{Argument, Error, Extent, Kernel, Result, WorkSize, type_check};

/// A kernel with its range and arguments. It borrows the buffers until it is last used.
#[must_use = "a launch does nothing until it is run"]
pub struct Launch<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) global: Extent,
    pub(crate) group: Option<Extent>,
    pub(crate) arguments: Arguments,
    buffers: PhantomData<&'a ()>,
}

impl<'a> Launch<'a> {
    pub(crate) fn new(kernel: Kernel, global: Extent) -> Self {
        let count = kernel.signature().parameters.len();
        let arguments = Arguments {
            bound: Vec::with_capacity(count),
            values: Vec::with_capacity(8 * count),
        };
        Self {
            kernel,
            global,
            group: None,
            arguments,
            buffers: PhantomData,
        }
    }

    /// Sets the shape of the work-groups instead of leaving it to Clamber.
    ///
    /// It must divide the range if the kernel uses local memory, barriers or group ids.
    pub fn group(mut self, group: impl Into<Extent>) -> Self {
        self.group = Some(group.into());
        self
    }

    /// Adds the next argument. It is checked when the launch is run.
    pub fn arg(mut self, argument: impl Argument + 'a) -> Self {
        argument.bind(&mut self.arguments, self.kernel.device());
        self
    }

    /// The work-groups that [`run`](Self::run) would use, and why. It needs no arguments.
    pub fn work_size(&self) -> Result<WorkSize> {
        self.kernel.work_size(self.global, self.group)
    }

    /// Checks the arguments and starts the kernel, without waiting for it. Later commands on the
    /// device see its results. With an empty range nothing runs.
    ///
    /// # Safety
    /// Types are checked, but accesses are not. The kernel must stay within its buffers and local
    /// arrays, must not write through `const` pointers, and must be free of data races.
    pub unsafe fn run(&self) -> Result<()> {
        self.check()?;
        let size = self.work_size()?;
        if self.global.count() == Some(0) {
            return Ok(());
        }
        let shared = &self.kernel.device().0;
        if shared.timeline.is_recording() {
            // SAFETY: the arguments are checked, and the caller vouches for the kernel.
            let events = unsafe { self.enqueue_timed(&size)? };
            shared.timeline.record(self.kernel.name(), events)?;
        } else {
            // SAFETY: as above.
            unsafe {
                self.enqueue(&size, |kernel, grid| {
                    shared.launch(self.kernel.name(), kernel, grid)
                })?
            }
        }
        shared.metrics.launches.add(1);
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<()> {
        type_check::check(&self.kernel, &self.arguments.bound)?;
        let shared = &self.kernel.device().0;
        let mut needed = match shared.quirks.misreports_kernel_limits {
            true => 0,
            false => self.kernel.state.limits.local_memory,
        };
        for bound in &self.arguments.bound {
            if let Passed::Local { bytes, .. } = bound.passed {
                needed = needed.saturating_add(bytes as u64);
            }
        }
        let available = shared.info.local_memory;
        if needed > available {
            return Err(self.kernel.refuse(format!(
                "it needs {needed} bytes of local memory, but the device has {available}"
            )));
        }
        Ok(())
    }

    /// # Safety
    /// As for [`run`](Self::run), and [`check`](Self::check) must have passed.
    pub(crate) unsafe fn enqueue_timed(&self, size: &WorkSize) -> Result<Vec<Arc<Event>>> {
        let shared = &self.kernel.device().0;
        let mut events = Vec::new();
        // SAFETY: the caller's promise.
        unsafe {
            self.enqueue(size, |kernel, grid| {
                events.push(shared.launch_timed(self.kernel.name(), kernel, grid)?);
                Ok(())
            })?;
        }
        Ok(events)
    }

    /// Sets the arguments, and hands each piece of the range to `launch`.
    ///
    /// # Safety
    /// [`check`](Self::check) must have passed.
    unsafe fn enqueue(
        &self,
        size: &WorkSize,
        mut launch: impl FnMut(&driver::Kernel, &Grid) -> Result<()>,
    ) -> Result<()> {
        let carry_range = size.is_split() && self.kernel.usage().queries_range;
        let handle = match carry_range {
            true => self.kernel.whole_range_handle()?,
            false => &self.kernel.state.handle,
        };
        let mut handle = handle.lock();
        for (index, bound) in self.arguments.bound.iter().enumerate() {
            // SAFETY: each argument is of its parameter's kind, and the buffers are borrowed.
            let outcome = unsafe {
                match &bound.passed {
                    Passed::Value(at) => {
                        handle.set_value(index, &self.arguments.values[at.clone()])
                    }
                    Passed::Buffer(buffer) => handle.set_memory(index, buffer.handle),
                    Passed::Local { bytes, .. } => handle.set_local(index, *bytes),
                    Passed::Foreign(_) => unreachable!("the check refuses other devices' buffers"),
                }
            };
            outcome.map_err(|error| type_check::refuse(&self.kernel, index, error.to_string()))?;
        }
        let outcome = size
            .pieces(carry_range)
            .try_for_each(|grid| launch(&handle, &grid));
        outcome.map_err(|error| match error {
            Error::Driver(error) => self.kernel.refuse(format!("{error}, with {size}")),
            other => other,
        })
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "Launch of {} over {}",
            self.kernel.name(),
            self.global
        )
    }
}
