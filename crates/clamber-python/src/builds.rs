//! Compiles sources in worker processes, into binaries that PyOpenCL can load.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, thread};

use clamber_build::{Compiled, Job, Limits, Slot, Target, WorkerError, Workers};
use clamber_cache::Cache;
use clamber_driver::{Code, DeviceKey, with_source_named, with_unique_cache_name, without_noise};
use clamber_report::{Settings, harmless};
use pyo3::prelude::*;

use crate::error::{Failure, Result};
use crate::signals;

/// A worker takes up to a second to start, so they are kept, with the count that was asked for.
static WORKERS: Mutex<Option<(Option<usize>, Arc<Workers>)>> = Mutex::new(None);

fn workers(count: Option<usize>) -> Arc<Workers> {
    let mut kept = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    kept.take_if(|(asked, _)| *asked != count);
    let start = || {
        let mut limits = Limits::default();
        limits.count = count.unwrap_or(limits.count);
        (count, Arc::new(Workers::new(limits)))
    };
    kept.get_or_insert_with(start).1.clone()
}

#[pyfunction]
pub fn dismiss_workers(py: Python) {
    py.detach(|| *WORKERS.lock().unwrap_or_else(PoisonError::into_inner) = None);
}

/// What became of one source. With neither a refusal nor binaries, the caller must build it.
#[pyclass(frozen, get_all, module = "clamber._native")]
#[derive(Default)]
pub struct Outcome {
    is_rejected: bool,
    log: String,
    /// One for each device.
    binaries: Vec<Vec<u8>>,
}

impl Outcome {
    fn rejected(log: String) -> Self {
        Self {
            is_rejected: true,
            log,
            binaries: Vec::new(),
        }
    }
}

struct Shared {
    targets: Vec<Target>,
    sources: Vec<String>,
    /// All of a job but its source.
    template: Job,
    workers: Arc<Workers>,
    cache: Option<Cache>,
    next: AtomicUsize,
    cancelled: AtomicBool,
}

impl Shared {
    fn compile(&self, target: &Target, job: &Job) -> std::result::Result<Compiled, WorkerError> {
        let slot = self
            .cache
            .as_ref()
            .and_then(|it| Slot::of_job(it, &target.device, job));
        if let Some(compiled) = slot.as_ref().and_then(|slot| slot.load()) {
            return Ok(compiled);
        }
        let compiled = self
            .workers
            .compile_cancellable(target, job, &self.cancelled)?;
        slot.inspect(|slot| slot.store(&compiled));
        Ok(compiled)
    }

    fn build(&self, index: usize) -> Outcome {
        let mut outcome = Outcome::default();
        // `clamber check` can check only a program that this process builds from source.
        if env::var_os(Settings::VARIABLE).is_some() {
            return outcome;
        }
        let job = Job {
            source: self.sources[index].clone().into(),
            ..self.template.clone()
        };
        for target in &self.targets {
            let compiled = match self.compile(target, &job) {
                Ok(compiled) => compiled,
                Err(WorkerError::Unavailable(_) | WorkerError::Cancelled) => {
                    return Outcome::default();
                }
                Err(fault) => return Outcome::rejected(fault.to_string()),
            };
            let log = without_noise(String::from_utf8_lossy(&compiled.log).trim());
            outcome.log = harmless(&with_source_named(&log, "<source>"));
            match compiled.status {
                0 => outcome
                    .binaries
                    .push(with_unique_cache_name(&compiled.binary).into()),
                code if log.is_empty() => return Outcome::rejected(Code(code).to_string()),
                _ => return Outcome::rejected(outcome.log),
            }
        }
        outcome
    }
}

/// Each source's index and outcome, as they finish.
#[pyclass(frozen, module = "clamber._native")]
pub struct Builds {
    shared: Arc<Shared>,
    finished: Mutex<Receiver<(usize, Outcome)>>,
}

#[pymethods]
impl Builds {
    /// A device is the fields of its [`DeviceKey`].
    #[new]
    fn new(
        devices: Vec<(String, String, String, String, u64)>,
        sources: Vec<String>,
        options: Vec<u8>,
        workers: Option<usize>,
        executable: PathBuf,
        loader: Option<PathBuf>,
    ) -> Result<Self> {
        clamber_build::use_worker_executable(executable);
        let target = |(platform, name, driver_version, opencl_version, global_memory)| Target {
            loader: loader.clone(),
            ..Target::local(DeviceKey {
                platform,
                name,
                driver_version,
                opencl_version,
                global_memory,
            })
        };
        let shared = Arc::new(Shared {
            targets: devices.into_iter().map(target).collect(),
            sources,
            template: Job {
                options,
                directory: env::current_dir().unwrap_or_default(),
                ..Job::default()
            },
            workers: self::workers(workers),
            cache: Cache::from_environment(),
            next: AtomicUsize::new(0),
            cancelled: AtomicBool::new(false),
        });
        let capacities = shared.targets.iter().map(|it| shared.workers.capacity(it));
        let (sender, finished) = mpsc::channel();
        for _ in 0..capacities.max().unwrap_or(1).min(shared.sources.len()) {
            let (shared, sender) = (shared.clone(), sender.clone());
            let feed = move || {
                loop {
                    let index = shared.next.fetch_add(1, Ordering::Relaxed);
                    if index >= shared.sources.len()
                        || shared.cancelled.load(Ordering::Relaxed)
                        || sender.send((index, shared.build(index))).is_err()
                    {
                        return;
                    }
                }
            };
            thread::Builder::new().spawn(feed).map_err(Failure::other)?;
        }
        let finished = Mutex::new(finished);
        Ok(Self { shared, finished })
    }

    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<(usize, Outcome)>> {
        let wait = || {
            let finished = self.finished.lock().unwrap_or_else(PoisonError::into_inner);
            finished.recv_timeout(signals::INTERVAL)
        };
        loop {
            match py.detach(wait) {
                Ok(build) => return Ok(Some(build)),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
            }
        }
    }

    /// Abandons the builds that have not finished.
    fn close(&self) {
        self.shared.cancelled.store(true, Ordering::Relaxed);
    }
}
