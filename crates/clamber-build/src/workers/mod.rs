//! Worker processes that compile, since a driver builds one program at a time in each process.
//!
//! A worker is a new process of this executable, which serves jobs instead of entering `main`. It has
//! one job at a time.

#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod scratch;
#[cfg(target_os = "linux")]
mod serve;
mod target;

#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod process;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clamber_driver::{Vendor, available_memory};
use parking_lot::{Condvar, Mutex};

use crate::{Compiled, Job};
use process::Worker;
#[cfg(target_os = "linux")]
pub(crate) use scratch::allows_code;
pub use target::Target;

/// How often a waiting job checks its time limit, its worker's memory and cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The host memory to allow for each worker. One that builds small programs uses 200 to 250 MB.
const MEMORY_PER_WORKER: u64 = 512 << 20;

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Names a program of this release for workers to run, where Clamber is in a shared library.
pub fn use_worker_executable(path: PathBuf) {
    EXECUTABLE.get_or_init(|| path);
}

/// What workers may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most workers at once.
    pub count: usize,
    /// The longest that one build may take.
    pub timeout: Duration,
    /// The most bytes of memory that one worker may hold.
    pub memory: u64,
}

impl Default for Limits {
    /// A worker for each core, as far as free memory allows.
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let affordable = available_memory().unwrap_or(u64::MAX) / MEMORY_PER_WORKER;
        Self {
            count: affordable.clamp(1, cores as u64) as usize,
            timeout: Duration::from_secs(120),
            memory: 4 << 30,
        }
    }
}

/// Why a job has no outcome.
#[derive(Clone, Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum WorkerError {
    /// Two workers in a row died on it. Holds the exit status and the last lines of output.
    #[error("the compiler crashed: {0}")]
    Crashed(String),
    /// It took longer than this, and its worker was killed.
    #[error("the compiler was stopped at the time limit of {0:?}")]
    TimedOut(Duration),
    /// It took more bytes than this, and its worker was killed.
    #[error("the compiler was stopped at the memory limit of {} MiB", .0 >> 20)]
    OutOfMemory(u64),
    /// No worker could try it, for a reason that is not the source's. Build it in this process.
    #[error("no worker can build it: {0}")]
    Unavailable(String),
    /// The caller gave up.
    #[error("the build was cancelled")]
    Cancelled,
}

/// Workers that are started as jobs need them, and kept until this is dropped.
pub struct Workers {
    limits: Limits,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// With the key of the jobs that each can take, and the end of its last. The oldest is first.
    idle: Vec<(String, Worker, Instant)>,
    busy: usize,
    /// A lower limit than the caller's, once a worker has failed to start beside others.
    reduced_limit: Option<usize>,
    /// By key: `Ok` once a worker has started, or why the first did not.
    starts: HashMap<String, Result<(), String>>,
    started: usize,
}

/// The right to use one worker. Dropping it returns the worker to the pool.
struct Lease<'a> {
    workers: &'a Workers,
    key: &'a str,
    worker: Option<Worker>,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut state = self.workers.state.lock();
        state.busy -= 1;
        let worker = self.worker.take();
        (state.idle).extend(worker.map(|it| (self.key.into(), it, Instant::now())));
        self.workers.freed.notify_all();
    }
}

impl Workers {
    /// Starts nothing yet.
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            state: Mutex::default(),
            freed: Condvar::new(),
        }
    }

    /// How many workers have been started, with those that have since ended.
    pub fn started(&self) -> usize {
        self.state.lock().started
    }

    /// How many workers a target may have at once.
    pub fn capacity(&self, target: &Target) -> usize {
        self.limits.count.min(target.max_workers()).max(1)
    }

    /// Stops the workers that have had no job for `time`, which frees their memory on the device.
    pub fn stop_idle(&self, time: Duration) {
        let mut state = self.state.lock();
        let count = (state.idle).partition_point(|(.., since)| since.elapsed() >= time);
        let stopped = Vec::from_iter(state.idle.drain(..count));
        drop(state);
        drop(stopped);
    }

    /// Gives cancelled jobs a moment to end, before this process does. A worker that finds its
    /// parent gone removes its own directory, but a compiler that is still running may write there
    /// again.
    pub fn wait_for_cancelled(&self) {
        let is_busy = |state: &mut State| state.busy > 0;
        (self.freed).wait_while_for(&mut self.state.lock(), is_busy, Duration::from_secs(2));
    }

    /// Waits for a worker, and then for its answer. Any number of threads may call this.
    pub fn compile(&self, target: &Target, job: &Job) -> Result<Compiled, WorkerError> {
        self.compile_cancellable(target, job, &AtomicBool::new(false))
    }

    /// As [`compile`](Self::compile), but gives up soon after `cancelled` is set.
    pub fn compile_cancellable(
        &self,
        target: &Target,
        job: &Job,
        cancelled: &AtomicBool,
    ) -> Result<Compiled, WorkerError> {
        // After `-w`, NVIDIA's compiler gives no warnings for any later program of the process.
        let mut words = job.options.split(u8::is_ascii_whitespace);
        let disables_warnings =
            target.vendor() == Vendor::Nvidia && words.any(|word| word == b"-w");
        let key = format!("{} {disables_warnings}", target.key());
        let attempt = || {
            let mut lease = self.lease_running(target, &key, cancelled)?;
            let mut worker = lease.worker.take().ok_or(WorkerError::Cancelled)?;
            let outcome = worker.compile(job, &self.limits, cancelled);
            lease.worker = worker.is_reusable(&self.limits).then_some(worker);
            outcome
        };
        match attempt() {
            // The worker may have been killed from outside, or damaged by an earlier job.
            Err(WorkerError::Crashed(_)) => attempt(),
            outcome => outcome,
        }
    }

    /// A lease whose worker is running.
    fn lease_running<'a>(
        &'a self,
        target: &Target,
        key: &'a str,
        cancelled: &AtomicBool,
    ) -> Result<Lease<'a>, WorkerError> {
        loop {
            let mut lease = self.lease(target, key, cancelled)?;
            if lease.worker.as_mut().is_some_and(Worker::is_alive) {
                return Ok(lease);
            }
            lease.worker = None;
            let started = Worker::start(target, &self.limits, cancelled);
            let mut state = self.state.lock();
            match started {
                Ok(worker) => {
                    state.started += 1;
                    state.starts.insert(key.into(), Ok(()));
                    lease.worker = Some(worker);
                    drop(state);
                    return Ok(lease);
                }
                Err(WorkerError::Cancelled) => return Err(WorkerError::Cancelled),
                // The device or the host has no room for one more.
                Err(_) if state.busy + state.idle.len() > 1 && state.has_started(key) => {
                    let others = state.busy + state.idle.len() - 1;
                    state.reduced_limit =
                        Some(others.min(state.reduced_limit.unwrap_or(usize::MAX)));
                }
                Err(WorkerError::Unavailable(cause) | WorkerError::Crashed(cause)) => {
                    state.starts.entry(key.into()).or_insert(Err(cause.clone()));
                    return Err(WorkerError::Unavailable(cause));
                }
                Err(fault) => return Err(WorkerError::Unavailable(fault.to_string())),
            }
        }
    }

    /// Waits for an idle worker of this key, or for room to start one.
    fn lease<'a>(
        &'a self,
        target: &Target,
        key: &'a str,
        cancelled: &AtomicBool,
    ) -> Result<Lease<'a>, WorkerError> {
        let mut state = self.state.lock();
        loop {
            if cancelled.load(Ordering::Relaxed) {
                return Err(WorkerError::Cancelled);
            }
            if let Some(Err(cause)) = state.starts.get(key) {
                return Err(WorkerError::Unavailable(cause.clone()));
            }
            let room = self.capacity(target);
            let room = room.min(state.reduced_limit.unwrap_or(room));
            let suitable = state.idle.iter().rposition(|(its, ..)| its == key);
            if suitable.is_some() || state.busy < room {
                let worker = suitable.map(|index| state.idle.remove(index).1);
                state.busy += 1;
                // Idle workers of other targets are stopped to make room, the oldest first.
                let excess = (state.busy + state.idle.len()).saturating_sub(room);
                let excess = excess.min(state.idle.len());
                let evicted: Vec<_> = state.idle.drain(..excess).collect();
                drop(state);
                drop(evicted);
                return Ok(Lease {
                    workers: self,
                    key,
                    worker,
                });
            }
            self.freed.wait_for(&mut state, POLL_INTERVAL);
        }
    }
}

impl State {
    fn has_started(&self, key: &str) -> bool {
        self.starts.get(key).is_some_and(Result::is_ok)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // A GPU's context takes a while to close, so all are killed before any is waited for.
        for (_, worker, _) in &mut self.state.get_mut().idle {
            worker.kill();
        }
    }
}
