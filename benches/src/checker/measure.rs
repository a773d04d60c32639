//! Times the four kernels in this process, under whatever tool it was started by.
//!
//! They go straight to the driver, so that each is built from source and each run is one launch.
//! Inputs are small whole numbers, whose sums are exact in any order.

use std::time::Instant;

use anyhow::Result;
use bytemuck::Pod;
use clamber_driver::{Context, Grid, Memory, Program, Queue};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::host::{ensure_all, generate};
use crate::open_device;

/// The kernels, in the order of [`Times::seconds`].
pub const KERNELS: [&str; 4] = ["saxpy", "reduction", "matmul", "histogram"];

const GROUP: usize = 256;
const TILE: usize = 16;
const BINS: usize = 256;

/// What to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// A selector, or nothing for the default device.
    pub device: Option<String>,
    /// Elements in an array.
    pub len: usize,
    /// The side of the matrices.
    pub side: usize,
    /// Untimed launches of each kernel.
    pub warm_ups: usize,
    /// Timed launches of each kernel.
    pub repeats: usize,
}

/// What a job measured.
#[derive(Debug, Serialize, Deserialize)]
pub struct Times {
    pub device: String,
    /// Each kernel's median, from enqueueing it until the queue is idle.
    pub seconds: [f64; 4],
}

impl Job {
    /// The launches of each kernel.
    pub fn runs(&self) -> usize {
        self.warm_ups + self.repeats
    }

    pub fn run(&self) -> Result<Times> {
        let chosen = open_device(self.device.as_deref())?;
        let (device, info) = &clamber_driver::devices()?[chosen.info().index];
        let context = Context::new(*device)?;
        let mut program = Program::from_source(&context, include_str!("kernels.cl"))?;
        program.build(*device, "")?;
        let bench = Bench {
            job: self,
            queue: Queue::new(&context, *device)?,
            context,
            program,
        };
        Ok(Times {
            device: format!("{} (driver {})", info.name, info.driver_version),
            seconds: [
                bench.saxpy()?,
                bench.reduction()?,
                bench.matmul()?,
                bench.histogram()?,
            ],
        })
    }
}

enum Argument<'a> {
    Buffer(&'a Memory),
    Local(usize),
    Float(f32),
    Count(usize),
}

use Argument::{Buffer, Count, Float, Local};

struct Bench<'a> {
    job: &'a Job,
    queue: Queue,
    program: Program,
    context: Context,
}

impl Bench<'_> {
    fn saxpy(&self) -> Result<f64> {
        let len = self.job.len;
        let (x, y) = (digits(len, 1), digits(len, 2));
        let (input, output) = (self.upload(&x)?, self.upload(&y)?);
        let arguments = [Buffer(&input), Buffer(&output), Float(2.0), Count(len)];
        let seconds = self.time("saxpy", line(len), &arguments)?;
        let (found, factor) = (self.download::<f32>(&output, len)?, 2 * self.job.runs());
        ensure_all(len, "saxpy is wrong", |i| {
            found[i] == factor as f32 * x[i] + y[i]
        })?;
        Ok(seconds)
    }

    fn reduction(&self) -> Result<f64> {
        let len = self.job.len;
        let (values, groups) = (digits(len, 3), len.div_ceil(GROUP));
        let (input, sums) = (self.upload(&values)?, self.upload(&vec![-1f32; groups])?);
        let arguments = [Buffer(&input), Buffer(&sums), Local(4 * GROUP), Count(len)];
        let seconds = self.time("reduction", line(len), &arguments)?;
        let found = self.download::<f32>(&sums, groups)?;
        ensure_all(groups, "reduction is wrong", |group| {
            found[group] == values[group * GROUP..].iter().take(GROUP).sum::<f32>()
        })?;
        Ok(seconds)
    }

    fn matmul(&self) -> Result<f64> {
        let side = self.job.side;
        let (a, b) = (digits(side * side, 4), digits(side * side, 5));
        let (left, right) = (self.upload(&a)?, self.upload(&b)?);
        let product = self.upload(&vec![-1f32; side * side])?;
        let grid = Grid {
            dimensions: 2,
            offset: [0; 3],
            size: [side, side, 1],
            group: [TILE, TILE, 1],
        };
        let arguments = [Buffer(&left), Buffer(&right), Buffer(&product), Count(side)];
        let seconds = self.time("matmul", grid, &arguments)?;

        // Freivalds' test: compare both sides' effect on a vector, in quadratic time.
        let apply = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
            let dot = |row: &[f32]| row.iter().zip(vector).map(|(&m, v)| m as f64 * v).sum();
            matrix.chunks(side).map(dot).collect()
        };
        let vector = generate(side, 6, |rng| f64::from(rng.random_range(1..1000)));
        let expected = apply(&a, &apply(&b, &vector));
        let found = apply(&self.download(&product, side * side)?, &vector);
        ensure_all(side, "matmul is wrong", |row| found[row] == expected[row])?;
        Ok(seconds)
    }

    fn histogram(&self) -> Result<f64> {
        let len = self.job.len;
        let values = generate(len, 7, |rng| rng.random::<u32>());
        let (input, bins) = (self.upload(&values)?, self.upload(&[0u32; BINS])?);
        let arguments = [Buffer(&input), Buffer(&bins), Count(len)];
        let seconds = self.time("histogram", line(len), &arguments)?;
        let mut expected = [0; BINS];
        for value in values {
            expected[value as usize % BINS] += self.job.runs() as u32;
        }
        let found = self.download::<u32>(&bins, BINS)?;
        ensure_all(BINS, "histogram is wrong", |bin| {
            found[bin] == expected[bin]
        })?;
        Ok(seconds)
    }

    fn time(&self, name: &str, grid: Grid, arguments: &[Argument]) -> Result<f64> {
        let mut kernel = self.program.kernel(name)?;
        for (index, argument) in arguments.iter().enumerate() {
            // SAFETY: each caller lists its kernel's parameters, by their types and in order.
            unsafe {
                match *argument {
                    Buffer(memory) => kernel.set_memory(index, memory.raw()),
                    Local(bytes) => kernel.set_local(index, bytes),
                    Float(value) => kernel.set_value(index, &value.to_ne_bytes()),
                    Count(count) => kernel.set_value(index, &i32::try_from(count)?.to_ne_bytes()),
                }?;
            }
        }
        let mut seconds = Vec::new();
        for _ in 0..self.job.runs() {
            let start = Instant::now();
            // SAFETY: the buffers are borrowed, and as long as the count that the kernel is given.
            unsafe { self.queue.launch(&kernel, &grid)? };
            self.queue.finish()?;
            seconds.push(start.elapsed().as_secs_f64());
        }
        let timed = &mut seconds[self.job.warm_ups..];
        timed.sort_by(f64::total_cmp);
        Ok(timed[timed.len() / 2])
    }

    fn upload<T: Pod>(&self, values: &[T]) -> Result<Memory> {
        let memory = Memory::new(&self.context, size_of_val(values))?;
        self.queue.write(&memory, 0, bytemuck::cast_slice(values))?;
        Ok(memory)
    }

    fn download<T: Pod>(&self, memory: &Memory, len: usize) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(len);
        (self.queue).read(memory, 0, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}

fn digits(len: usize, seed: u64) -> Vec<f32> {
    generate(len, seed, |rng| f32::from(rng.random_range(0..10u8)))
}

fn line(len: usize) -> Grid {
    Grid {
        dimensions: 1,
        offset: [0; 3],
        size: [len.next_multiple_of(GROUP), 1, 1],
        group: [GROUP, 1, 1],
    }
}
