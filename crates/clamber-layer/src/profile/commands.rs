//! Gives each command an event, and collects the events' times once they have ended.
//!
//! Events are polled, since NVIDIA's callbacks are slow and late. That happens after the program's
//! own waits, now and then as it enqueues, and from a thread while it does neither.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use clamber_intercept::driver::{self, InfoQuery, Owned};
use clamber_intercept::process::run_exit_first;
use clamber_intercept::threads;
use clamber_profile::event::{self, DeviceTimes, Event, Id, Operation, Work};
use opencl_sys::*;
use parking_lot::Mutex;

use super::Command;
use super::contents::{self, Arriving};
use super::process::{PROCESS, new_id, now, process, record, timed};

/// The most device time that a crash can lose.
const PERIOD: Duration = Duration::from_millis(200);
const COMMANDS_BETWEEN_POLLS: Id = 64;
/// How many unfinished commands of an out-of-order queue one poll looks past.
const LOOKAHEAD: usize = 32;

struct Pending {
    id: Id,
    event: Arc<Owned>,
    is_in_order: bool,
    _arriving: Option<Arriving>,
}

#[derive(Default)]
pub struct Commands {
    /// By queue, oldest first. It is never locked across a call to the driver.
    pending: Mutex<HashMap<Id, VecDeque<Pending>>>,
    /// Held by the one thread that is polling.
    polling: Mutex<()>,
    has_thread: AtomicBool,
    is_exiting: AtomicBool,
}

/// Forwards and times a command, and gives its event. `work` is asked what it does only if the
/// driver accepts it.
pub fn submit(command: &Command, work: impl FnOnce() -> Option<Work>) -> Option<Arc<Owned>> {
    let (queue, blocks) = (&command.queue, command.blocks);
    let (call, event) = timed(|| command.forward_with_event());
    if blocks {
        contents::hash_ended_reads();
    }
    let (event, id, work) = (Arc::new(event?), new_id(), work()?);
    let reaches_host = matches!(work, Work::Transfer(Operation::Read | Operation::Map, _));
    let pending = Pending {
        id,
        event: event.clone(),
        is_in_order: queue.is_in_order(),
        _arriving: (reaches_host && !blocks).then(Arriving::new),
    };
    record(Event::Enqueued(event::Command {
        id,
        queue: Some(queue.id),
        call,
        blocks,
        work,
    }));
    let backlog = {
        let mut all = process().commands.pending.lock();
        let commands = all.entry(queue.id).or_default();
        commands.push_back(pending);
        commands.len() as Id
    };
    if blocks || backlog.is_multiple_of(COMMANDS_BETWEEN_POLLS) {
        collect();
    }
    Some(event)
}

fn times(event: &Owned) -> Option<DeviceTimes> {
    let stamp = |name| InfoQuery::Times(event.handle()).value(name);
    Some(DeviceTimes {
        start: stamp(CL_PROFILING_COMMAND_START)?,
        end: stamp(CL_PROFILING_COMMAND_END)?,
        queued: stamp(CL_PROFILING_COMMAND_QUEUED).unwrap_or(0),
        seen: now(),
    })
}

impl Commands {
    /// `polling` must be held.
    fn poll(&self, lookahead: usize) {
        let mut taken = mem::take(&mut *self.pending.lock());
        for commands in taken.values_mut() {
            // Those that are passed over go to the back, so that each gets its turn.
            let mut passes = lookahead.min(commands.len());
            while let Some(command) = commands.front() {
                match driver::status(&command.event) {
                    ..=CL_COMPLETE => {
                        record(Event::Ended(command.id, times(&command.event)));
                        commands.pop_front();
                    }
                    _ if command.is_in_order || passes == 0 => break,
                    _ => {
                        commands.rotate_left(1);
                        passes -= 1;
                    }
                }
            }
        }
        let mut pending = self.pending.lock();
        for (queue, mut older) in taken.into_iter().filter(|(_, left)| !left.is_empty()) {
            older.extend(pending.remove(&queue).unwrap_or_default());
            pending.insert(queue, older);
        }
    }
}

/// Records the commands that have ended, unless another thread is at it.
pub fn collect() {
    let commands = &process().commands;
    if let Some(_polling) = commands.polling.try_lock() {
        commands.poll(LOOKAHEAD);
    }
}

/// Records what has ended by the time the process does, and stops the thread while the driver is
/// still there.
pub fn collect_last() {
    let commands = &PROCESS.get().commands;
    if !commands.is_exiting.swap(true, Ordering::SeqCst)
        && let Some(_polling) = commands.polling.try_lock_for(Duration::from_secs(1))
    {
        commands.poll(usize::MAX);
    }
}

/// Called once a driver has started, so that the handler for the exit runs before the driver's own.
pub fn start_collecting() {
    let commands = &process().commands;
    if commands.has_thread.swap(true, Ordering::Relaxed) {
        return;
    }
    run_exit_first();
    let keep_polling = || {
        loop {
            thread::sleep(PERIOD);
            let _polling = commands.polling.lock();
            if commands.is_exiting.load(Ordering::SeqCst) {
                return;
            }
            commands.poll(LOOKAHEAD);
        }
    };
    // Without it, only a crash would lose more.
    let _ = threads::spawn("clamber-profile", keep_polling);
}
