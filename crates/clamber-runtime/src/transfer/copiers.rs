//! The threads that copy between users' memory and pinned memory. They never wait for a device, so
//! all devices share them.

use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More than these copy no faster.
const MAX_THREADS: usize = 15;

/// How long to poll for a job before sleeping. Waking up takes as long as a small piece does to cross.
const SPIN: Duration = Duration::from_micros(500);

pub(super) struct Copiers(ThreadPool);

/// Work that a copier has been given. Dropping it waits for it.
pub(super) struct Job<'a, T> {
    outcome: Receiver<T>,
    borrowed: PhantomData<&'a ()>,
}

impl Copiers {
    /// Starts the threads at the first call. `None` if the system refused.
    pub fn get() -> Option<&'static Self> {
        static COPIERS: OnceLock<Option<Copiers>> = OnceLock::new();
        let start = || {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let builder = ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS));
            let builder = builder.thread_name(|_| "clamber-copier".into());
            builder.build().ok().map(Self)
        };
        COPIERS.get_or_init(start).as_ref()
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Jobs begin in the order in which they are started.
    ///
    /// A rayon scope would be safe, but one that ends on a thread of the user's own pool runs that
    /// pool's jobs meanwhile, and those may need the locks that the transfer holds.
    ///
    /// # Safety
    /// The job must not be leaked.
    pub unsafe fn start<'a, T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'a,
    ) -> Job<'a, T> {
        type Work<'a, T> = Box<dyn FnOnce() -> T + Send + 'a>;
        // SAFETY: the job lives no longer than `'a`, and ends only after the work has.
        let work = unsafe { std::mem::transmute::<Work<'a, T>, Work<'static, T>>(Box::new(work)) };
        let (sender, outcome) = sync_channel(1);
        self.0.spawn(move || drop(sender.send(work())));
        Job {
            outcome,
            borrowed: PhantomData,
        }
    }
}

impl<T> Job<'_, T> {
    pub fn join(self) -> T {
        let start = Instant::now();
        while start.elapsed() < SPIN {
            if let Ok(outcome) = self.outcome.try_recv() {
                return outcome;
            }
            std::thread::yield_now();
        }
        let outcome = self.outcome.recv();
        outcome.expect("a panic in the pool aborts the process")
    }
}

impl<T> Drop for Job<'_, T> {
    fn drop(&mut self) {
        // After `join` the sender is gone, so this returns at once.
        let _ = self.outcome.recv();
    }
}
