//! Checked launches, from their enqueuing until their results have been sent.
//!
//! Results are collected by the blocking call that covers a launch, by a thread that looks now
//! and then in case the program crashes first, and at exit.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use clamber_instrument::Plan;
use clamber_report::Message;
use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use super::arguments::Reach;
use super::pool::{Record, Shadow, Station};
use super::rewritten::Rewritten;
use crate::call::guard;
use crate::check::launcher;
use crate::check::objects::Queue;
use crate::check::ordering::{self, Ticket};
use crate::driver::{self, Code, Owned};
use crate::threads;

/// A launch waits while its queue has this many in flight.
const WINDOW: usize = 64;

/// The same for an out-of-order queue, where each launch has shadows of its own.
const SHADOWED_WINDOW: usize = 4;

/// Launches that wait for user events cannot be waited for. Beyond this many, more go unchecked.
const MAX_FLIGHTS: usize = 4096;

const WATCH_INTERVAL: Duration = Duration::from_millis(20);
const POLL_INTERVAL: Duration = Duration::from_micros(100);

/// How long to wait for a read that could be stuck behind a user event.
const FETCH_PATIENCE: Duration = Duration::from_secs(1);

/// How much longer than the loop timeout an exiting process waits for one launch.
const EXIT_PATIENCE: Duration = Duration::from_secs(60);

/// What a launch holds until it has ended.
pub struct Payload {
    pub rewritten: Arc<Rewritten>,
    pub plan: Plan,
    pub reach: Reach,
    /// Whether the kernel measures its extents.
    pub measures: bool,
    pub record: Record,
    pub station: Arc<Station>,
    pub _shadows: Vec<Arc<Shadow>>,
    pub _written_maps: Vec<Option<Arc<Owned>>>,
}

/// A checked launch.
pub struct Flight {
    ticket: Ticket,
    event: Owned,
    fetched: Result<Owned, Code>,
    /// Locked while the results are sent, so that no thread returns to the program before that.
    payload: Mutex<Option<Payload>>,
    queue: Arc<Queue>,
}

static FLIGHTS: Mutex<Vec<Arc<Flight>>> = Mutex::new(Vec::new());
static TOOK_OFF: Condvar = Condvar::new();

/// The process that the flights belong to. A forked child has copies, but no driver to ask.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Set at exit, when the watching thread must leave the driver alone.
static EXITING: AtomicBool = AtomicBool::new(false);
static WATCHING: Mutex<()> = Mutex::new(());

thread_local! {
    static MAY_WAIT: Cell<bool> = const { Cell::new(true) };
}

/// Runs one of the program's callbacks, in which a wait could stall the driver's own thread.
pub fn without_waiting(callback: impl FnOnce()) {
    let before = MAY_WAIT.replace(false);
    callback();
    MAY_WAIT.set(before);
}

fn has_ended(event: &Owned) -> bool {
    driver::status(event) <= CL_COMPLETE
}

/// Gives up at the end of its patience.
fn poll(event: &Owned, patience: Duration) {
    let start = Instant::now();
    while !has_ended(event) && start.elapsed() < patience {
        std::thread::sleep(POLL_INTERVAL);
    }
}

impl Flight {
    pub fn new(
        queue: &Arc<Queue>,
        ticket: Ticket,
        event: Owned,
        fetched: Result<Owned, Code>,
        payload: Payload,
    ) -> Self {
        Self {
            ticket,
            event,
            fetched,
            payload: Mutex::new(Some(payload)),
            queue: queue.clone(),
        }
    }

    fn last_event(&self) -> &Owned {
        self.fetched.as_ref().unwrap_or(&self.event)
    }

    fn is_gated(&self) -> bool {
        ordering::history().timeline.is_gated(self.ticket.stamp())
    }

    /// Waits for the kernel, which must not be gated, and then for its record.
    fn wait(&self) {
        // Another thread may have put a gated command between the two.
        if ordering::history().timeline.has_gates() {
            let _ = driver::wait(&self.event);
            poll(self.last_event(), FETCH_PATIENCE);
        } else {
            let _ = driver::wait(self.last_event());
        }
    }

    /// Sends the results and lets the launch go, if it has ended. Returns whether it has.
    fn land(self: &Arc<Self>) -> bool {
        let status = driver::status(self.last_event());
        if status > CL_COMPLETE {
            return false;
        }
        let failure = self.fetched.as_ref().err().copied();
        let failure = failure.or(driver::check(status).err());
        let mut slot = self.payload.lock();
        let Some(mut payload) = slot.take() else {
            return true;
        };
        launcher::send(self.results(&payload, failure));
        drop(slot);
        FLIGHTS.lock().retain(|flight| !Arc::ptr_eq(flight, self));
        if failure.is_none() {
            payload.record.is_clean =
                payload.record.bytes() == [0; clamber_instrument::RECORD_BYTES];
            payload.station.return_record(payload.record);
        }
        true
    }

    fn results(&self, payload: &Payload, failure: Option<Code>) -> Vec<Message> {
        let Rewritten { name, kernel, .. } = &*payload.rewritten;
        let failed = |reason| {
            let kernel = name.to_string();
            vec![Message::Failed { kernel, reason }]
        };
        if let Some(code) = failure {
            let reason = format!("its launch ended with {code}, so its faults are unknown");
            return failed(reason);
        }
        let Some(outcome) = guard(|| kernel.decode(&payload.plan, payload.record.bytes())) else {
            return failed(clamber_instrument::Error::Bug.to_string());
        };
        let races = (self.ticket).resolve(payload.reach.actual(&outcome.touched, payload.measures));
        let findings = outcome.findings.into_iter().chain(races);
        let gaps = outcome
            .gaps
            .into_iter()
            .map(|gap| launcher::unchecked(name, gap));
        let checked = Message::Checked {
            kernel: name.to_string(),
        };
        findings
            .map(Message::Finding)
            .chain(gaps)
            .chain([checked])
            .collect()
    }
}

fn in_flight() -> Vec<Arc<Flight>> {
    FLIGHTS.lock().clone()
}

/// Follows a launch until its results have been sent.
pub fn track(flight: Flight) {
    static WATCHER: Once = Once::new();
    WATCHER.call_once(|| {
        // Without this thread, results still come at each wait and at exit.
        let _ = threads::spawn("clamber-check", watch);
    });
    FLIGHTS.lock().push(Arc::new(flight));
    TOOK_OFF.notify_one();
}

fn watch() {
    loop {
        TOOK_OFF.wait_while(&mut FLIGHTS.lock(), |flights| flights.is_empty());
        std::thread::sleep(WATCH_INTERVAL);
        let _watching = WATCHING.lock();
        if EXITING.load(Ordering::Relaxed) {
            return;
        }
        for flight in in_flight() {
            flight.land();
        }
    }
}

/// Sends the results of every launch whose kernel has ended.
pub fn settle() {
    for flight in in_flight() {
        if has_ended(&flight.event) && !flight.land() && MAY_WAIT.get() {
            flight.wait();
            flight.land();
        }
    }
}

/// Waits until a queue has room for another launch, or says why it has none.
pub fn make_room(queue: &Arc<Queue>, has_shadows: bool) -> Result<(), String> {
    let window = match has_shadows && !queue.is_in_order() {
        true => SHADOWED_WINDOW,
        false => WINDOW,
    };
    let flights = FLIGHTS.lock();
    let own = flights.iter().filter(|it| Arc::ptr_eq(&it.queue, queue));
    if own.clone().count() < window {
        return Ok(());
    }
    let mut own = Vec::from_iter(own.cloned());
    drop(flights);
    if own.len() >= MAX_FLIGHTS {
        return Err(format!(
            "{MAX_FLIGHTS} earlier launches were still waiting to run"
        ));
    }
    own.retain(|flight| MAY_WAIT.get() && !flight.is_gated());
    if own.len() >= window {
        // Waking once for many keeps the device fed at less cost than waking for each.
        let oldest = &own[..=own.len() - window + window / 4];
        for flight in oldest.iter().rev() {
            if !has_ended(flight.last_event()) {
                flight.wait();
            }
        }
        for flight in oldest {
            flight.land();
        }
    }
    Ok(())
}

/// Has [`drain`] run before whatever the driver and its compiler have so far set to run at exit.
pub fn drain_at_exit() {
    extern "C" fn at_exit() {
        if OWNER.load(Ordering::Relaxed) == std::process::id() {
            EXITING.store(true, Ordering::Relaxed);
            drop(WATCHING.try_lock_for(FETCH_PATIENCE));
            drain();
        }
    }
    OWNER.store(std::process::id(), Ordering::Relaxed);
    // SAFETY: the layer is pinned in memory, so the function outlives the program.
    unsafe { libc::atexit(at_exit) };
}

/// Lets a test runner have all of one test's findings before the next test starts.
#[unsafe(no_mangle)]
pub extern "C" fn clamber_await_launches() {
    drain();
}

/// Waits for the launches that can still end, and sends their results.
pub fn drain() {
    if OWNER.load(Ordering::Relaxed) != std::process::id() {
        return;
    }
    guard(|| {
        let timeout = launcher::settings().loop_timeout.unwrap_or(0.0);
        let timeout = Duration::try_from_secs_f64(timeout).unwrap_or_default();
        let mut patience = timeout.saturating_add(EXIT_PATIENCE);
        for flight in in_flight() {
            if MAY_WAIT.get() && !flight.is_gated() {
                poll(flight.last_event(), patience);
                if !has_ended(flight.last_event()) {
                    patience = Duration::ZERO;
                }
            }
            flight.land();
        }
    });
}
