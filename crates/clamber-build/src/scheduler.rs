//! Threads that take build tasks from a queue, run them on workers, and return programs as they finish.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use parking_lot::{Condvar, Mutex};

use crate::compiler::{Remote, is_checked};
use crate::task::{FinishedBuild, Item, LoadedPrograms, Task, TaskRunner, split_evenly};
use crate::{Compiler, Target, Unit, Workers};

/// The most units in one merged build. On NVIDIA the fixed cost of a build is then 5% of the whole.
const MAX_MERGED: usize = 128;

/// No more workers are started than can each have this many units to merge.
const MIN_MERGED: usize = 16;

/// Owns what a [`Compiler`] borrows.
pub trait CompilerProvider: Send + Sync + 'static {
    /// The compiler of the device.
    fn compiler(&self) -> Compiler<'_>;
}

/// Builds units in the background. Dropping it abandons those that have not finished.
pub struct BuildScheduler {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
    finished: mpsc::Receiver<thread::Result<FinishedBuild>>,
    pending: usize,
}

struct Shared {
    provider: Box<dyn CompilerProvider>,
    workers: Option<Arc<Workers>>,
    target: Target,
    merges: bool,
    tasks: Mutex<VecDeque<Task>>,
    task_added: Condvar,
    cancelled: AtomicBool,
    loaded: LoadedPrograms,
    finished: mpsc::Sender<thread::Result<FinishedBuild>>,
}

impl BuildScheduler {
    /// Starts nothing yet. Under `clamber check`, each unit is built by itself in this process.
    pub fn new(
        provider: impl CompilerProvider,
        workers: Arc<Workers>,
        target: Target,
        merges: bool,
    ) -> Self {
        let (sender, finished) = mpsc::channel();
        let shared = Shared {
            provider: Box::new(provider),
            workers: (!is_checked()).then_some(workers),
            target,
            merges: merges && !is_checked(),
            tasks: Mutex::default(),
            task_added: Condvar::new(),
            cancelled: AtomicBool::new(false),
            loaded: LoadedPrograms::default(),
            finished: sender,
        };
        Self {
            shared: Arc::new(shared),
            threads: Vec::new(),
            finished,
            pending: 0,
        }
    }

    /// How many builds can run at once.
    pub fn capacity(&self) -> usize {
        let workers = self.shared.workers.as_ref();
        workers.map_or(1, |workers| workers.capacity(&self.shared.target))
    }

    /// How many units make a batch, which gives every worker a full share of work.
    pub fn batch_size(&self) -> usize {
        let each = if self.shared.merges { MAX_MERGED } else { 4 };
        self.capacity().saturating_mul(each)
    }

    /// Queues units, each with an index that its outcome will carry.
    pub fn submit(&mut self, units: Vec<(usize, Unit)>) {
        let count = units.len();
        self.pending += count;
        let parts = if self.shared.merges {
            // Whole batches of equal builds keep all workers busy to the end.
            let batches = count.div_ceil(self.batch_size());
            (batches.saturating_mul(self.capacity())).min(count.div_ceil(MIN_MERGED))
        } else {
            count
        };
        let items = units.into_iter().map(|(index, unit)| Item {
            index,
            unit,
            slot: None,
        });
        let tasks = split_evenly(items.collect(), parts).map(Task::Lookup);
        self.shared.tasks.lock().extend(tasks);
        self.shared.task_added.notify_all();
        // While a thread loads or stores a program, a spare one keeps its worker busy.
        let wanted = self.capacity().saturating_add(1 + self.capacity() / 4);
        while self.threads.len() < wanted.min(self.pending) {
            let shared = self.shared.clone();
            let builder = thread::Builder::new().name("clamber-build".into());
            // Drivers that compile on the calling thread expect a stack like the main one's.
            match builder.stack_size(8 << 20).spawn(move || shared.work()) {
                Ok(thread) => self.threads.push(thread),
                Err(_) => break,
            }
        }
    }

    /// Waits for the next unit to finish. `None` if none is pending.
    pub fn take(&mut self) -> Option<FinishedBuild> {
        self.pending = self.pending.checked_sub(1)?;
        // The system may have refused every thread.
        while self.threads.is_empty()
            && let Some(task) = { self.shared.tasks.lock().pop_front() }
        {
            self.shared.run(task);
        }
        let finished = self.finished.recv().ok()?;
        Some(finished.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl Drop for BuildScheduler {
    fn drop(&mut self) {
        let tasks = self.shared.tasks.lock();
        self.shared.cancelled.store(true, Ordering::Relaxed);
        drop(tasks);
        self.shared.task_added.notify_all();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn work(&self) {
        let mut tasks = self.tasks.lock();
        while !self.cancelled.load(Ordering::Relaxed) {
            let Some(task) = tasks.pop_front() else {
                self.task_added.wait(&mut tasks);
                continue;
            };
            drop(tasks);
            // The caller would otherwise wait for ever for the task's units.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| self.run(task))) {
                let _ = self.finished.send(Err(panic));
            }
            tasks = self.tasks.lock();
        }
    }

    fn run(&self, task: Task) {
        let runner = TaskRunner {
            compiler: self.provider.compiler(),
            remote: self.workers.as_deref().map(|workers| Remote {
                workers,
                target: &self.target,
                cancelled: &self.cancelled,
            }),
            merges: self.merges,
            loaded: &self.loaded,
            finish: &|finished| drop(self.finished.send(Ok(finished))),
        };
        let remaining = runner.run(task);
        let mut tasks = self.tasks.lock();
        // Follow-up tasks go first, so that results come roughly in order.
        for task in remaining.into_iter().rev() {
            tasks.push_front(task);
            self.task_added.notify_one();
        }
    }
}
