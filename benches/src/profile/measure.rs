//! A program whose kernels take a set time, run in this process under whatever tool started it.

use std::time::Instant;

use anyhow::{Result, ensure};
use clamber_driver::{Context, Grid, Kernel, Memory, Program, Queue};
use clamber_runtime::DeviceKind;
use serde::{Deserialize, Serialize};

use crate::open_device;

const SOURCE: &str = "
kernel void churn(global const uint* in, global uint* out, uint rounds) {
    uint value = in[get_global_id(0)];
    for (uint round = 0; round < rounds; round++) value = (value ^ value >> 7) * 2654435761u + 1;
    out[get_global_id(0)] = value;
}";

const GROUP: usize = 64;
const KERNEL_SECONDS: f64 = 1e-3;
const LARGEST_TRANSFER: usize = 16 << 20;

/// What goes on around each launch.
#[derive(Clone, Copy)]
pub enum Pattern {
    Wait,
    Queue,
    /// An upload of this many new bytes, and a download of as many.
    Exchange(usize),
    /// An upload of the same bytes each time, which the profiler has to look into.
    Repeat(usize),
}

pub const PATTERNS: [(&str, Pattern); 5] = [
    ("waiting after each launch", Pattern::Wait),
    ("all launches queued", Pattern::Queue),
    ("1 MiB up and down for each", Pattern::Exchange(1 << 20)),
    (
        "16 MiB up and down for each",
        Pattern::Exchange(LARGEST_TRANSFER),
    ),
    ("the same 1 MiB up for each", Pattern::Repeat(1 << 20)),
];

/// What to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A selector, or nothing for the default device.
    pub device: Option<String>,
    /// The length of the kernel's loop, or nothing to find that out.
    pub rounds: Option<u32>,
    /// An index into [`PATTERNS`].
    pub pattern: usize,
    pub launches: usize,
}

/// What a job measured.
#[derive(Debug, Serialize, Deserialize)]
pub struct Timing {
    pub device: String,
    pub rounds: u32,
    /// For each launch, with all that goes on around it.
    pub seconds: f64,
}

struct Bench {
    queue: Queue,
    kernel: Kernel,
    grid: Grid,
    input: Memory,
    output: Memory,
}

impl Job {
    /// Besides its timed launches, a job with `rounds` makes one to warm up.
    pub fn run(&self) -> Result<Timing> {
        let chosen = open_device(self.device.as_deref())?;
        let (device, info) = &clamber_driver::devices()?[chosen.info().index];
        let context = Context::new(*device)?;
        let mut program = Program::from_source(&context, SOURCE)?;
        program.build(*device, "")?;
        let groups_per_unit = if info.kind == DeviceKind::Cpu { 4 } else { 8 };
        let items = GROUP * groups_per_unit * info.compute_units;
        let mut bench = Bench {
            queue: Queue::new(&context, *device)?,
            kernel: program.kernel("churn")?,
            grid: Grid {
                dimensions: 1,
                offset: [0; 3],
                size: [items, 1, 1],
                group: [GROUP, 1, 1],
            },
            input: Memory::new(&context, LARGEST_TRANSFER)?,
            output: Memory::new(&context, LARGEST_TRANSFER)?,
        };
        ensure!(4 * items <= LARGEST_TRANSFER, "the device is too wide");
        for buffer in [&bench.input, &bench.output] {
            bench.queue.fill(buffer, &[1], 0, LARGEST_TRANSFER)?;
        }
        let rounds = self.rounds.map_or_else(|| bench.calibrate(), Ok)?;
        bench.time(rounds, Pattern::Wait, 1)?;
        Ok(Timing {
            device: format!("{} (driver {})", info.name, info.driver_version),
            rounds,
            seconds: bench.time(rounds, PATTERNS[self.pattern].1, self.launches)?,
        })
    }
}

impl Bench {
    fn calibrate(&mut self) -> Result<u32> {
        let mut rounds = 100;
        for _ in 0..10 {
            let scale = KERNEL_SECONDS / self.time(rounds, Pattern::Queue, 40)?;
            rounds = ((f64::from(rounds) * scale.min(10.0)) as u32).max(1);
        }
        Ok(rounds)
    }

    fn time(&mut self, rounds: u32, pattern: Pattern, launches: usize) -> Result<f64> {
        let bytes = match pattern {
            Pattern::Exchange(bytes) | Pattern::Repeat(bytes) => bytes,
            _ => 0,
        };
        let (mut up, mut down) = (vec![1u8; bytes], vec![2u8; bytes]);
        // SAFETY: the arguments are those of the kernel's parameters.
        unsafe {
            self.kernel.set_memory(0, self.input.raw())?;
            self.kernel.set_memory(1, self.output.raw())?;
            self.kernel.set_value(2, &rounds.to_ne_bytes())?;
        }
        let start = Instant::now();
        for launch in 0..launches {
            if let Pattern::Exchange(_) = pattern {
                up[..4].copy_from_slice(&(launch as u32).to_ne_bytes());
            }
            if bytes > 0 {
                self.queue.write(&self.input, 0, &up)?;
            }
            // SAFETY: each work-item uses its own element of two buffers that are large enough.
            unsafe { self.queue.launch(&self.kernel, &self.grid)? };
            match pattern {
                Pattern::Queue => {}
                Pattern::Exchange(_) => self.queue.read(&self.output, 0, &mut down)?,
                Pattern::Wait | Pattern::Repeat(_) => self.queue.finish()?,
            }
        }
        self.queue.finish()?;
        let seconds = start.elapsed().as_secs_f64() / launches as f64;

        let churn = |value: u32, _| {
            (value ^ value >> 7)
                .wrapping_mul(2654435761)
                .wrapping_add(1)
        };
        let (mut given, mut found) = ([0; 4], [0; 4]);
        self.queue.read(&self.input, 0, &mut given)?;
        self.queue.read(&self.output, 0, &mut found)?;
        let expected = (0..rounds).fold(u32::from_ne_bytes(given), churn);
        ensure!(
            found == expected.to_ne_bytes(),
            "the kernel's result is wrong"
        );
        Ok(seconds)
    }
}
