//! The threads that do builds with a callback, and keep out of the way of a process's exit.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use clamber_intercept::call::guard;
use clamber_intercept::{process, threads};

use super::{launcher, shared};

/// How long an exit waits for threads that are in the driver or in a callback.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A process that is still there this long after it began to exit may be waiting for a callback,
/// in a destructor for example, so the threads go on.
const PAUSE: Duration = Duration::from_secs(5);

const POLL: Duration = Duration::from_millis(2);

pub struct Pool {
    queue: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
    /// How many are in [`with_driver`].
    inside: usize,
    /// When the threads may go on, once the process has begun to exit.
    paused_until: Option<Instant>,
}

impl Pool {
    pub const EMPTY: Self = Self {
        queue: VecDeque::new(),
        threads: 0,
        inside: 0,
        paused_until: None,
    };
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Application,
    Outside,
    Inside,
}

thread_local!(static ROLE: Cell<Role> = const { Cell::new(Role::Application) });

/// Whether work may still be deferred.
pub fn is_open() -> bool {
    shared::lock().pool.paused_until.is_none()
}

/// Has another thread do `work`. There are at most two threads for each worker, so that workers
/// stay busy while binary programs load, and none once there is nothing to do.
pub fn defer(work: impl FnOnce() + Send + 'static) {
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.swap(true, Ordering::Relaxed) {
        process::run_exit_first();
    }
    watch_for_exit();

    let mut shared = shared::lock();
    shared.pool.queue.push_back(Box::new(work));
    if shared.pool.threads >= launcher::workers().saturating_mul(2) {
        return;
    }
    shared.pool.threads += 1;
    drop(shared);
    let serve_outside = || {
        ROLE.set(Role::Outside);
        serve();
    };
    if threads::spawn("clamber-build", serve_outside).is_err() {
        serve();
    }
}

fn serve() {
    loop {
        let mut shared = shared::lock();
        let Some(work) = shared.pool.queue.pop_front() else {
            shared.pool.threads = shared.pool.threads.saturating_sub(1);
            return;
        };
        drop(shared);
        guard(work);
    }
}

/// Runs code of the driver's or the program's. On a background thread, it does not overlap an exit.
pub fn with_driver<T>(work: impl FnOnce() -> T) -> T {
    struct Visit;

    impl Drop for Visit {
        fn drop(&mut self) {
            ROLE.set(Role::Outside);
            let pool = &mut shared::lock().pool;
            pool.inside = pool.inside.saturating_sub(1);
        }
    }

    if ROLE.get() != Role::Outside {
        return work();
    }
    loop {
        let mut shared = shared::lock();
        if (shared.pool.paused_until).is_none_or(|until| until <= Instant::now()) {
            shared.pool.inside += 1;
            break;
        }
        drop(shared);
        thread::sleep(50 * POLL);
    }
    ROLE.set(Role::Inside);
    let _visit = Visit;
    work()
}

/// Stops the threads, at a point where they use nothing that an exit destroys.
pub fn pause() {
    let deadline = Instant::now() + EXIT_TIMEOUT;
    // A callback may be what exits.
    let own = usize::from(ROLE.get() == Role::Inside);
    let is_first = is_open();
    loop {
        let mut shared = shared::lock();
        shared.pool.paused_until = Some(Instant::now() + PAUSE);
        if !is_first || shared.pool.inside <= own || Instant::now() > deadline {
            return;
        }
        drop(shared);
        thread::sleep(POLL);
    }
}

/// A compiler registers destructors whenever it first needs something, so they may run before any
/// `atexit` function of ours. Those of the exiting thread's own variables run before them all.
pub fn watch_for_exit() {
    struct Watch;

    impl Drop for Watch {
        fn drop(&mut self) {
            pause();
        }
    }

    thread_local!(static WATCH: Watch = const { Watch });
    if rustix::thread::gettid().as_raw_nonzero().get() as u32 == std::process::id() {
        let _ = WATCH.try_with(|_| ());
    }
}
