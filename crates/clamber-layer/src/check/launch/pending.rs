//! Checked launches, from their enqueuing until their results have been sent.
//!
//! Results are collected by the blocking call that covers a launch, by a thread that looks now
//! and then in case the program crashes first, and at exit.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clamber_instrument::Plan;
use clamber_intercept::call::guard;
use clamber_intercept::driver::{self, Code, Owned};
use clamber_intercept::launch::PendingLaunch;
use clamber_intercept::process::{self, PerProcess};
use clamber_intercept::threads;
use clamber_report::Message;
use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use super::arguments::Reach;
use super::facts::Facts;
use super::rewritten::{Level, Rewritten};
use crate::check::launcher;
use crate::check::objects::Queue;
use crate::check::ordering::{self, UnresolvedCommand};

/// A launch waits while its queue has this many pending.
const WINDOW: usize = 64;

/// Launches that wait for user events cannot be waited for. Beyond this many, more go unchecked.
const MAX_PENDING: usize = 4096;

const WATCH_INTERVAL: Duration = Duration::from_millis(20);
pub const POLL_INTERVAL: Duration = Duration::from_micros(100);

/// How long to wait for a read that could be stuck behind a user event.
const FETCH_TIMEOUT: Duration = Duration::from_secs(1);

/// How much longer than the loop timeout an exiting process waits for one launch.
const EXIT_TIMEOUT: Duration = Duration::from_secs(60);

/// A checked launch, and what it holds until it has ended.
pub struct CheckedLaunch {
    pub launch: PendingLaunch,
    pub facts: Arc<Facts>,
    pub unresolved: UnresolvedCommand,
    pub rewritten: Arc<Rewritten>,
    pub plan: Plan,
    pub reach: Reach,
    pub _written_maps: Vec<Option<Arc<Owned>>>,
    pub queue: Arc<Queue>,
}

#[derive(Default)]
struct Pending {
    launches: Mutex<Vec<Arc<CheckedLaunch>>>,
    added: Condvar,
    has_watcher: AtomicBool,
    /// Held while the watching thread uses the driver, which it leaves alone once the process
    /// exits.
    watching: Mutex<()>,
    is_exiting: AtomicBool,
}

static PENDING: PerProcess<Pending> = PerProcess::new();

thread_local! {
    static MAY_WAIT: Cell<bool> = const { Cell::new(true) };
}

/// Runs one of the program's callbacks, in which a wait could stall the driver's own thread.
pub fn without_waiting(callback: impl FnOnce()) {
    let before = MAY_WAIT.replace(false);
    callback();
    MAY_WAIT.set(before);
}

/// Whether this thread may wait for a launch that it was not asked to. A kernel that waits in a loop
/// may do so for the program's next call.
pub fn can_wait() -> bool {
    let launches = PENDING.get().launches.lock();
    MAY_WAIT.get() && !launches.iter().any(|it| it.rewritten.kernel.may_wait())
}

fn has_ended(event: &Owned) -> bool {
    driver::status(event) <= CL_COMPLETE
}

/// Waits for a command, but no longer than `timeout`.
fn poll(event: &Owned, timeout: Duration) {
    let start = Instant::now();
    while !has_ended(event) && start.elapsed() < timeout {
        std::thread::sleep(POLL_INTERVAL);
    }
}

impl CheckedLaunch {
    fn last_event(&self) -> &Owned {
        self.launch.last_event()
    }

    fn is_blocked(&self) -> bool {
        ordering::history()
            .timeline
            .is_blocked(self.unresolved.stamp())
    }

    /// Waits for the kernel, which must not wait for a user event, and then for its record.
    fn wait(&self) {
        // Another thread may have put a command that does between the two.
        if ordering::history().timeline.has_unset_events() {
            let _ = driver::wait(self.launch.event());
            poll(self.last_event(), FETCH_TIMEOUT);
        } else {
            let _ = driver::wait(self.last_event());
        }
    }

    /// Sends the results and lets the launch go, if it has ended. Returns whether it has.
    fn complete(self: &Arc<Self>) -> bool {
        let has_ended = (self.launch).complete(|record| launcher::send(self.results(record)));
        if has_ended {
            (PENDING.get().launches.lock()).retain(|it| !Arc::ptr_eq(it, self));
            self.queue.shadows.trim();
        }
        has_ended
    }

    fn results(&self, record: Result<&[u8], Code>) -> Vec<Message> {
        let Rewritten { name, kernel, .. } = &*self.rewritten;
        if self.rewritten.level == Level::None {
            return Vec::new();
        }
        let failed = |reason| {
            let kernel = name.to_string();
            vec![Message::Failed { kernel, reason }]
        };
        let record = match record {
            Ok(record) => record,
            Err(code) => {
                return failed(format!(
                    "its launch ended with {code}, so its faults are unknown"
                ));
            }
        };
        let Some(outcome) = guard(|| kernel.decode(&self.plan, record)) else {
            return failed(clamber_instrument::Error::Bug.to_string());
        };
        let races = (self.unresolved).resolve(self.reach.actual(&outcome.touched));
        let findings = outcome.findings.into_iter().chain(races);
        let gaps = outcome
            .gaps
            .into_iter()
            .map(|gap| self.facts.unchecked(name, gap));
        let checked = Message::Checked {
            kernel: name.to_string(),
        };
        findings
            .map(|it| Message::Finding(self.facts.describe(it, &kernel.parameters)))
            .chain(gaps)
            .chain([checked])
            .collect()
    }
}

fn all_pending() -> Vec<Arc<CheckedLaunch>> {
    PENDING.get().launches.lock().clone()
}

/// Follows a launch until its results have been sent.
pub fn track(launch: CheckedLaunch) {
    let launch = Arc::new(launch);
    // A debugger should stop in the call that is at fault, so no other thread may see it first.
    if launcher::trap::is_armed() && MAY_WAIT.get() && !launch.is_blocked() {
        launch.wait();
        if launch.complete() {
            return;
        }
    }
    let pending = PENDING.get();
    if !pending.has_watcher.swap(true, Ordering::Relaxed) {
        // A program whose launches are all proved builds nothing, which would otherwise do this.
        process::run_exit_first();
        // Without this thread, results still come at each wait and at exit.
        let _ = threads::spawn("clamber-check", || pending.watch());
    }
    pending.launches.lock().push(launch);
    pending.added.notify_one();
}

impl Pending {
    fn watch(&self) {
        loop {
            (self.added).wait_while(&mut self.launches.lock(), |all| all.is_empty());
            std::thread::sleep(WATCH_INTERVAL);
            let _watching = self.watching.lock();
            if self.is_exiting.load(Ordering::Relaxed) {
                return;
            }
            for launch in all_pending() {
                launch.complete();
            }
        }
    }
}

/// Sends the results of every launch whose kernel has ended.
pub fn collect_ended() {
    for launch in all_pending() {
        if !launch.complete() && has_ended(launch.launch.event()) && MAY_WAIT.get() {
            launch.wait();
            launch.complete();
        }
    }
}

/// Waits until a queue has room for another launch, or says why it has none.
pub fn make_room(queue: &Arc<Queue>) -> Result<(), String> {
    let launches = PENDING.get().launches.lock();
    let own = launches.iter().filter(|it| Arc::ptr_eq(&it.queue, queue));
    if own.clone().count() < WINDOW {
        return Ok(());
    }
    let mut own = Vec::from_iter(own.cloned());
    drop(launches);
    if own.len() >= MAX_PENDING {
        return Err(format!(
            "{MAX_PENDING} earlier launches were still waiting to run"
        ));
    }
    own.retain(|launch| MAY_WAIT.get() && !launch.is_blocked());
    if own.len() >= WINDOW {
        // Waking once for many keeps the device fed at less cost than waking for each.
        let oldest = &own[..=own.len() - WINDOW + WINDOW / 4];
        for launch in oldest.iter().rev() {
            if !has_ended(launch.last_event()) {
                launch.wait();
            }
        }
        for launch in oldest {
            launch.complete();
        }
    }
    Ok(())
}

/// Stops the watching thread, and sends what is left.
pub fn exit() {
    let pending = PENDING.get();
    pending.is_exiting.store(true, Ordering::Relaxed);
    drop(pending.watching.try_lock_for(FETCH_TIMEOUT));
    drain();
}

/// Waits for the launches that can still end, and sends their results.
pub fn drain() {
    let timeout = launcher::settings().loop_timeout.unwrap_or(0.0);
    let timeout = Duration::try_from_secs_f64(timeout).unwrap_or_default();
    let mut timeout = timeout.saturating_add(EXIT_TIMEOUT);
    for launch in all_pending() {
        if MAY_WAIT.get() && !launch.is_blocked() {
            poll(launch.last_event(), timeout);
            if !has_ended(launch.last_event()) {
                timeout = Duration::ZERO;
            }
        }
        launch.complete();
    }
}
