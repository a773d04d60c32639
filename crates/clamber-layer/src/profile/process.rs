//! All that the profiler keeps in one process, and its clock.

use std::collections::HashMap;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::{env, process};

use clamber_profile::event::{Event, Id, Nanos, Span};
use parking_lot::Mutex;

use super::commands::Commands;
use super::contents::Contents;
use super::kernels::Kernel;
use super::memory::Memory;
use super::programs::Program;
use super::queues::Queue;
use crate::driver::Handle;
use crate::outbox;
use crate::registry::Registry;

pub struct Process {
    /// The last event. It is kept to save an allocation for each.
    encoded: Mutex<Vec<u8>>,
    introduction: Once,
    last_id: AtomicU64,
    /// Never removed, since events outlive their queues. A new queue replaces the one whose handle
    /// it got.
    pub queues: Mutex<HashMap<Handle, Arc<Queue>>>,
    pub memory: Registry<Memory>,
    pub programs: Registry<Program>,
    pub kernels: Registry<Kernel>,
    pub commands: Commands,
    pub contents: Contents,
    pub running_builds: Mutex<u64>,
}

static PROCESS: AtomicPtr<Process> = AtomicPtr::new(null_mut());

/// This process's state, if it has made any call.
pub fn existing() -> Option<&'static Process> {
    // SAFETY: the pointer is null or comes from a box that is never freed.
    unsafe { PROCESS.load(Ordering::Acquire).as_ref() }
}

pub fn process() -> &'static Process {
    let process = existing().unwrap_or_else(|| {
        let new = Box::into_raw(Box::new(Process::new()));
        let first = PROCESS.compare_exchange(null_mut(), new, Ordering::AcqRel, Ordering::Acquire);
        // SAFETY: either pointer comes from a box that is never freed.
        unsafe { &*first.map_or_else(|first| first, |_| new) }
    });
    process.introduction.call_once(|| process.introduce());
    process
}

pub fn attach() {
    /// A forked child starts afresh: its records are its parent's, and any lock may be held.
    extern "C" fn forget() {
        PROCESS.store(null_mut(), Ordering::Release);
    }
    // SAFETY: the handler only stores a word, and this library stays loaded.
    unsafe { libc::pthread_atfork(None, None, Some(forget)) };
    process();
}

impl Process {
    fn new() -> Self {
        Self {
            encoded: Mutex::default(),
            introduction: Once::new(),
            last_id: AtomicU64::new(0),
            queues: Mutex::default(),
            memory: Registry::new(),
            programs: Registry::new(),
            kernels: Registry::new(),
            commands: Commands::default(),
            contents: Contents::default(),
            running_builds: Mutex::new(0),
        }
    }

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

impl Drop for Lease {
    fn drop(&mut self) {
        record(Event::Released(self.0));
    }
}

pub fn read_clock(clock: libc::clockid_t) -> Nanos {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as Nanos * 1_000_000_000 + time.tv_nsec as Nanos
}

pub fn now() -> Nanos {
    read_clock(libc::CLOCK_MONOTONIC)
}

pub fn thread() -> u32 {
    thread_local! {
        // SAFETY: this system call has no arguments and cannot fail.
        static THREAD: u32 = unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    }
    THREAD.with(|thread| *thread)
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Span, T) {
    let (thread, start) = (thread(), now());
    let result = work();
    let end = now();
    (Span { thread, start, end }, result)
}
