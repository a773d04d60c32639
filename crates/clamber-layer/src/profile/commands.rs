//! Gives each command an event, and collects the events' times once they have ended.
//!
//! Events are polled, since NVIDIA's callbacks are slow and late. That happens after the program's
//! own waits, now and then as it enqueues, and from a thread while it does neither.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use clamber_profile::event::{Command, DeviceTimes, Event, Id, Operation, Work};
use opencl_sys::*;
use parking_lot::Mutex;

use super::contents::{self, Arriving};
use super::process::{self, new_id, now, process, record, timed};
use super::queues::Queue;
use crate::call::{Call, guard};
use crate::driver::{self, About, Class, Code, Handle, Owned};
use crate::threads;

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

/// What every call that enqueues a command has.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    call: &'a Call<'a>,
    queue: cl_command_queue,
    event_out: *mut cl_event,
    pub blocks: bool,
}

/// A command that the driver has accepted.
pub struct Accepted {
    pub event: Arc<Owned>,
    /// What the call returned, if it returns a pointer.
    pub pointer: Handle,
    pub blocks: bool,
}

/// Calls a function that enqueues a command, with the event's pointer added to its arguments.
macro_rules! enqueuing {
    (map $name:ident($($argument:expr),* $(,)?)) => {
        |event| $crate::driver::create!($name($($argument,)* event))
    };
    ($name:ident($($argument:expr),* $(,)?)) => {
        |event| {
            let status = $crate::driver::call!($name($($argument,)* event));
            status.map(|()| $crate::driver::Handle(std::ptr::null_mut()))
        }
    };
}

pub(super) use enqueuing;

impl<'a> Request<'a> {
    /// # Safety
    /// `event_out` must be null or writable for as long as this is used.
    pub unsafe fn new(call: &'a Call, queue: cl_command_queue, event_out: *mut cl_event) -> Self {
        Self {
            call,
            queue,
            event_out,
            blocks: false,
        }
    }

    pub fn blocking(self, flag: cl_bool) -> Self {
        let blocks = flag != CL_FALSE;
        Self { blocks, ..self }
    }

    /// As [`submit`](Self::submit), for a command that moves as many bytes as `bytes` then says.
    pub fn transfer(
        self,
        operation: Operation,
        bytes: impl FnOnce() -> usize,
        enqueue: impl FnOnce(*mut cl_event) -> Result<Handle, Code>,
    ) -> Option<Accepted> {
        let work = |_: &Queue| Some(Work::Transfer(operation, bytes() as u64));
        self.submit(work, enqueue)
    }

    /// Answers the call with what `enqueue` gives. Only if the driver accepts the command, and so
    /// its arguments, is `work` asked what it does.
    pub fn submit(
        self,
        work: impl FnOnce(&Queue) -> Option<Work>,
        enqueue: impl FnOnce(*mut cl_event) -> Result<Handle, Code>,
    ) -> Option<Accepted> {
        let mut own = null_mut();
        let is_own = self.event_out.is_null();
        let event_out = if is_own { &raw mut own } else { self.event_out };
        let (call, result) = timed(|| enqueue(event_out));
        match result {
            Ok(pointer) => self.call.answer_with(CL_SUCCESS, pointer),
            Err(code) => self.call.answer_status(Err(code)),
        }
        if self.blocks {
            contents::land();
        }
        let pointer = result.ok()?;
        // SAFETY: the driver has just stored an event there.
        let event = Handle(unsafe { event_out.read() });
        let event = Arc::new(match is_own {
            true => Owned::new(event, Class::Event),
            false => Owned::retain(event, Class::Event).ok()?,
        });

        let (queue, id) = (Queue::of(Handle(self.queue))?, new_id());
        let work = work(&queue)?;
        let reaches_host = matches!(work, Work::Transfer(Operation::Read | Operation::Map, _));
        let pending = Pending {
            id,
            event: event.clone(),
            is_in_order: queue.is_in_order,
            _arriving: (reaches_host && !self.blocks).then(Arriving::new),
        };
        record(Event::Enqueued(Command {
            id,
            queue: Some(queue.id),
            call,
            blocks: self.blocks,
            work,
        }));
        let backlog = {
            let mut all = process().commands.pending.lock();
            let commands = all.entry(queue.id).or_default();
            commands.push_back(pending);
            commands.len() as Id
        };
        if self.blocks || backlog.is_multiple_of(COMMANDS_BETWEEN_POLLS) {
            collect();
        }
        Some(Accepted {
            event,
            pointer,
            blocks: self.blocks,
        })
    }
}

fn times(event: &Owned) -> Option<DeviceTimes> {
    let stamp = |name| About::Times(event.handle()).value(name);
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
pub extern "C" fn collect_last() {
    guard(|| {
        let commands = &process::existing()?.commands;
        if !commands.is_exiting.swap(true, Ordering::SeqCst) {
            let _polling = commands.polling.try_lock_for(Duration::from_secs(1))?;
            commands.poll(usize::MAX);
        }
        Some(())
    });
}

/// Called once a driver has started, so that the handler for the exit runs before the driver's own.
pub fn start_collecting() {
    static AT_EXIT: Once = Once::new();
    // SAFETY: this library stays loaded.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(collect_last) });

    let commands = &process().commands;
    if commands.has_thread.swap(true, Ordering::Relaxed) {
        return;
    }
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
