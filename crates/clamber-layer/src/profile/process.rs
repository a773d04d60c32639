//! All that the profiler keeps in one process, and its clock.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{env, process};

use clamber_intercept::driver::Key;
use clamber_intercept::objects::Objects;
use clamber_intercept::outbox;
use clamber_intercept::process::PerProcess;
use clamber_profile::event::{Event, Id, Nanos, Span};
use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};

use super::Profiler;
use super::commands::Commands;
use super::contents::Contents;
use super::queues::Queue;

#[derive(Default)]
pub struct Process {
    /// The last event. It is kept to save an allocation for each.
    encoded: Mutex<Vec<u8>>,
    introduction: OnceLock<()>,
    last_id: AtomicU64,
    pub objects: Objects<Profiler>,
    /// Those that have had a command. Each stays until a new queue gets its handle.
    pub used_queues: Mutex<HashMap<Key, Arc<Queue>>>,
    pub commands: Commands,
    pub contents: Contents,
    pub running_builds: Mutex<u64>,
}

pub static PROCESS: PerProcess<Process> = PerProcess::new();

/// This process's state. The launcher hears of the process the first time.
pub fn process() -> &'static Process {
    let process = PROCESS.get();
    process.introduction.get_or_init(|| process.introduce());
    process
}

impl Process {
    fn introduce(&self) {
        let program = PathBuf::from(env::args_os().next().unwrap_or_default());
        let layers = env::var_os("OPENCL_LAYERS").unwrap_or_default();
        self.send(&Event::Process {
            pid: process::id(),
            name: (program.file_name().unwrap_or_default().display()).to_string(),
            builds_in_workers: layers.to_string_lossy().contains("/libclamber_run-"),
        });
    }

    fn send(&self, event: &Event) {
        let mut encoded = self.encoded.lock();
        event.encode(&mut encoded);
        outbox::send(&encoded);
    }
}

pub fn record(event: Event) {
    process().send(&event);
}

pub fn new_id() -> Id {
    process().last_id.fetch_add(1, Ordering::Relaxed) + 1
}

/// An id whose end is recorded when it is dropped.
pub struct Lease(pub Id);

impl Default for Lease {
    fn default() -> Self {
        Self(new_id())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        record(Event::Released(self.0));
    }
}

pub fn read_clock(clock: ClockId) -> Nanos {
    let time = clock_gettime(clock);
    time.tv_sec as Nanos * 1_000_000_000 + time.tv_nsec as Nanos
}

pub fn now() -> Nanos {
    read_clock(ClockId::Monotonic)
}

pub fn thread() -> u32 {
    thread_local! {
            static THREAD: u32 = rustix::thread::gettid().as_raw_nonzero().get() as u32;
    }
    THREAD.with(|thread| *thread)
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Span, T) {
    let (thread, start) = (thread(), now());
    let result = work();
    let end = now();
    (Span { thread, start, end }, result)
}
