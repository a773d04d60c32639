//! Times kernels in this process, under whatever tool it was started by.
//!
//! They go straight to the driver, so that each is built from source and each run is one launch.

use std::cell::Cell;
use std::time::Instant;

use anyhow::Result;
use clamber_driver::{Context, Grid, Memory, Program, Queue};
use serde::{Deserialize, Serialize};

use super::launch::{Argument, Runner, Runs};
use super::workloads::{Sizes, Workload};
use crate::host::memory_status;
use crate::open_device;

/// What to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A selector, or nothing for the default device.
    pub device: Option<String>,
    pub workloads: Vec<Workload>,
    pub sizes: Sizes,
    pub runs: Runs,
    /// So many queues take the launches in turn.
    pub queues: usize,
}

/// What a job measured.
#[derive(Debug, Serialize, Deserialize)]
pub struct Measured {
    /// Each workload's median.
    pub seconds: Vec<f64>,
    /// The most that the process had resident up to its last launch, where the system tells.
    pub peak_bytes: Option<u64>,
}

impl Job {
    pub fn run(&self) -> Result<Measured> {
        let chosen = open_device(self.device.as_deref())?;
        let (device, _) = clamber_driver::devices()?[chosen.info().index];
        let context = Context::new(device)?;
        let mut program = Program::from_source(&context, super::SOURCE)?;
        program.build(device, "")?;
        let queues = (0..self.queues).map(|_| Queue::new(&context, device));
        let runner = OpenCl {
            runs: self.runs,
            queues: queues.collect::<Result<_, _>>()?,
            program,
            context,
            peak_bytes: Cell::new(None),
        };
        let seconds = self.workloads.iter().map(|it| it.run(&runner, self.sizes));
        Ok(Measured {
            seconds: seconds.collect::<Result<_>>()?,
            peak_bytes: runner.peak_bytes.get(),
        })
    }
}

struct OpenCl {
    runs: Runs,
    queues: Vec<Queue>,
    program: Program,
    context: Context,
    peak_bytes: Cell<Option<u64>>,
}

impl OpenCl {
    fn upload(&self, argument: &Argument) -> Result<Option<Memory>> {
        let bytes: &[u8] = match argument {
            Argument::Input(bytes) => bytes,
            Argument::Output(bytes) => bytes,
            Argument::Local(_) | Argument::Value(_) => return Ok(None),
        };
        let memory = Memory::new(&self.context, bytes.len())?;
        self.queues[0].write(&memory, 0, bytes)?;
        self.queues[0].finish()?;
        Ok(Some(memory))
    }
}

impl Runner for OpenCl {
    fn runs(&self) -> Runs {
        self.runs
    }

    fn time(&self, kernel: &str, grid: Grid, arguments: &mut [Argument]) -> Result<f64> {
        let mut kernel = self.program.kernel(kernel)?;
        let buffers = arguments.iter().map(|argument| self.upload(argument));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        for (index, (argument, buffer)) in arguments.iter().zip(&buffers).enumerate() {
            match (argument, buffer) {
                // SAFETY: the arguments are of the kernel's types, and the buffers outlive the launches.
                (_, Some(memory)) => unsafe { kernel.set_memory(index, memory.raw()) },
                // SAFETY: the arguments are of the kernel's types.
                (Argument::Value(bytes), _) => unsafe { kernel.set_value(index, bytes) },
                (Argument::Local(bytes), _) => kernel.set_local(index, *bytes),
                (_, None) => unreachable!("each input and output has a buffer"),
            }?;
        }
        let mut seconds = Vec::new();
        for queue in self.queues.iter().cycle().take(self.runs.total()) {
            let start = Instant::now();
            // SAFETY: the buffers are live, and as long as the counts that the kernel is given.
            unsafe { queue.launch(&kernel, &grid)? };
            queue.finish()?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        // Before the results arrive, which are no part of the checker's cost.
        self.peak_bytes.set(memory_status("self", "VmHWM:"));
        for pair in arguments.iter_mut().zip(&buffers) {
            if let (Argument::Output(bytes), Some(memory)) = pair {
                self.queues[0].read(memory, 0, bytes)?;
            }
        }
        Ok(self.runs.median(seconds))
    }
}
