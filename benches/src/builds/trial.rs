//! One way of building, timed in a process of its own.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow};
use clamber_driver::{self as driver, Context, Grid, Memory, Queue};
use clamber_runtime::{BuildPool, Device, DeviceKind, Program, Source};
use serde::{Deserialize, Serialize};

use super::formula::{Formula, GROUP, ROWS, inputs};

/// On a CPU a first launch compiles, so only this many are checked where launches are not timed.
const SAMPLES: usize = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Way {
    /// `clBuildProgram` from this many threads, as an unchanged program calls it.
    Threads(usize),
    /// `Device::build`, one after another.
    Library,
    Pool {
        workers: usize,
        merge: bool,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub device: String,
    pub way: Way,
    pub seed: u64,
    /// Kernels that are built first, while the workers start and the compiler loads.
    pub warm_up: usize,
    pub count: usize,
    /// Whether a kernel is done at the end of its first launch, or of its build.
    pub launches: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Seconds {
    pub warm_up: f64,
    pub rest: f64,
}

/// Launches `program` and checks its results against `formula`.
pub fn evaluate(device: &Device, program: &Program, formula: &Formula, rows: &[f32]) -> Result<()> {
    let (input, mut output) = (device.upload(rows)?, device.zeros::<f32>(ROWS)?);
    let launch = program.kernel("evaluate")?.launch(ROWS).group(GROUP);
    // SAFETY: each work-item reads its four inputs and writes its one output.
    unsafe { launch.arg(&input).arg(&mut output).run()? };
    formula.check(rows, &output.to_vec()?)
}

impl Trial {
    pub fn run(&self) -> Result<Seconds> {
        let device = Device::select(&self.device)?;
        let rows = inputs();
        let check = |number, program: &Program| {
            evaluate(
                &device,
                program,
                &Formula::numbered(self.seed, number),
                &rows,
            )
        };
        let done = |number, program: Program| {
            if self.launches {
                check(number, &program)?;
            }
            Ok((number, program))
        };
        match self.way {
            Way::Threads(threads) => self.with_threads(&device, threads, &rows),
            Way::Library => self.time(&device, check, |numbers| {
                let build = |number| done(number, device.build(&Source::new(self.text(number)))?);
                numbers.map(build).collect()
            }),
            Way::Pool { workers, merge } => {
                let mut pool = BuildPool::new(&device).workers(workers).merge(merge);
                if self.launches {
                    pool = pool.expect_launch_in_groups(ROWS, GROUP);
                }
                self.time(&device, check, |numbers| {
                    let first = numbers.start;
                    let builds = pool.build(numbers.map(|number| Source::new(self.text(number))));
                    builds
                        .map(|it| done(first + it.index, it.result?))
                        .collect()
                })
            }
        }
    }

    fn text(&self, number: usize) -> String {
        Formula::numbered(self.seed, number).source(self.seed, number)
    }

    fn time<P>(
        &self,
        device: &Device,
        check: impl Fn(usize, &P) -> Result<()>,
        build: impl Fn(Range<usize>) -> Result<Vec<(usize, P)>>,
    ) -> Result<Seconds> {
        let start = Instant::now();
        build(0..self.warm_up)?;
        let warm_up = start.elapsed().as_secs_f64();
        // An empty line says that this is warm, and the end of the input that all are.
        println!();
        std::io::stdin().read_line(&mut String::new())?;
        let start = Instant::now();
        let programs = build(self.warm_up..self.warm_up + self.count)?;
        let rest = start.elapsed().as_secs_f64();
        let is_cpu = device.info().kind == DeviceKind::Cpu;
        let step = if is_cpu {
            self.count.div_ceil(SAMPLES)
        } else {
            1
        };
        for (number, program) in programs.iter().step_by(step).filter(|_| !self.launches) {
            check(*number, program)?;
        }
        Ok(Seconds { warm_up, rest })
    }

    fn with_threads(&self, device: &Device, threads: usize, rows: &[f32]) -> Result<Seconds> {
        let id = driver::devices()?[device.info().index].0;
        let context = Context::new(id)?;
        let queue = Queue::new(&context, id)?;
        let input = Memory::new(&context, size_of_val(rows))?;
        queue.write(&input, 0, bytemuck::cast_slice(rows))?;
        let check = |number, program: &driver::Program| {
            let mut results = [0f32; ROWS];
            let output = Memory::new(&context, size_of_val(&results))?;
            let mut kernel = program.kernel("evaluate")?;
            let grid = Grid {
                dimensions: 1,
                offset: [0; 3],
                size: [ROWS, 1, 1],
                group: [GROUP, 1, 1],
            };
            // SAFETY: as in `evaluate`, and the buffers outlive the blocking read.
            unsafe {
                kernel.set_memory(0, input.raw())?;
                kernel.set_memory(1, output.raw())?;
                queue.launch(&kernel, &grid)?;
            }
            queue.read(&output, 0, bytemuck::cast_slice_mut(&mut results))?;
            Formula::numbered(self.seed, number).check(rows, &results)
        };
        let build = |number| {
            let mut program = driver::Program::from_source(&context, self.text(number))?;
            program.build(id, "")?;
            if self.launches {
                check(number, &program)?;
            }
            Ok((number, program))
        };
        self.time(device, check, |numbers| {
            let next = AtomicUsize::new(numbers.start);
            let work = || -> Result<Vec<_>> {
                let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                taken
                    .take_while(|it| *it < numbers.end)
                    .map(build)
                    .collect()
            };
            thread::scope(|scope| {
                let mut programs = Vec::new();
                for thread in Vec::from_iter((0..threads).map(|_| scope.spawn(work))) {
                    programs.extend(thread.join().map_err(|_| anyhow!("a thread panicked"))??);
                }
                Ok(programs)
            })
        })
    }
}
