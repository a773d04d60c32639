//! Hashes the data that passes between host and device, while the host's memory is sure to hold it.
//!
//! That is easy within a blocking call. A read that does not block must be hashed after it has
//! ended, but before the program can know so and reuse the memory. So every call from which the
//! program could learn it goes through [`land`] before it returns. A callback could tell it at any
//! moment, so in a process that sets one, such reads are not hashed.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use clamber_profile::digest::{self, Budget, Digest, Direction};
use clamber_profile::event::{Content, Event, Id, Operation, Payload, Region};
use opencl_sys::CL_COMPLETE;
use parking_lot::Mutex;

use super::commands::Accepted;
use super::process::{now, process, record};
use crate::driver::{self, Owned};
use crate::interpreter::host_line;

/// Each is polled at each of the program's waits.
const MOST_LANDINGS: usize = 64;

/// A transfer between one run of the host's memory and one of a device's.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub operation: Operation,
    pub context: Id,
    pub region: Region,
    pub host: usize,
}

#[derive(Default)]
struct Landings {
    /// Reads and maps that the program cannot yet know to have ended.
    awaited: Vec<(Transfer, Arc<Owned>)>,
    /// Whether there may be others.
    is_incomplete: bool,
    has_callbacks: bool,
}

#[derive(Default)]
pub struct Contents {
    budget: Mutex<Budget>,
    /// Locked while a landing is hashed, which holds back every thread that could learn of it.
    landings: Mutex<Landings>,
    arriving: AtomicU64,
    /// User events without a status. A command behind one may get its data later.
    pub closed_gates: AtomicI64,
    /// Reads and writes so far.
    pub copies: AtomicU64,
}

/// Counts a command that may yet write to the host's memory, until it is dropped.
pub struct Arriving(());

impl Arriving {
    pub fn new() -> Self {
        process().contents.arriving.fetch_add(1, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Arriving {
    fn drop(&mut self) {
        process().contents.arriving.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Transfer {
    fn bytes(&self) -> usize {
        self.region.bytes as usize
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.host < other.host + other.bytes() && other.host < self.host + self.bytes()
    }

    fn payload(&self, content: Content) -> Payload {
        Payload {
            operation: self.operation,
            context: self.context,
            region: self.region,
            address: self.host as u64,
            content,
            location: None,
        }
    }

    /// `None` if it is too small to matter. With `may_locate`, no lock may be held.
    ///
    /// # Safety
    /// The host's memory must be readable.
    pub unsafe fn hash(&self, direction: Direction, may_locate: bool) -> Option<Payload> {
        if self.bytes() < digest::SMALLEST || self.host == 0 {
            return None;
        }
        // SAFETY: the caller's promise.
        let data = unsafe { std::slice::from_raw_parts(self.host as *const u8, self.bytes()) };
        let mut digest = Digest::sample(data);
        let budget = &process().contents.budget;
        let attention = budget
            .lock()
            .consider(direction, data.len(), &digest, now());
        if attention.hash {
            digest.full = Some(digest::hash(data));
        }
        Some(Payload {
            location: (may_locate && attention.locate).then(host_line).flatten(),
            ..self.payload(Content::Hashed(digest))
        })
    }

    /// Records an upload, or only that its region changed if its data is unknown.
    pub fn record_upload(&self, payload: Option<Payload>) {
        record(payload.map_or(Event::Changed(self.region), Event::Uploaded));
    }

    /// Notes a write that the driver has accepted.
    ///
    /// # Safety
    /// The program's call must not have returned yet.
    pub unsafe fn uploaded(&self, blocks: bool) {
        let source = if blocks { Source::Ready } else { self.source() };
        self.record_upload(match source {
            // SAFETY: the program keeps the memory at least until its call returns.
            Source::Ready => unsafe { self.hash(Direction::Up, true) },
            Source::Read(region) => Some(self.payload(Content::ReadFrom(region))),
            Source::Unknown => None,
        });
    }

    /// What the host's memory will hold when a write that does not block gets to it.
    fn source(&self) -> Source {
        let contents = &process().contents;
        let landings = contents.landings.lock();
        let is_blind = landings.is_incomplete && contents.arriving.load(Ordering::SeqCst) > 0;
        if is_blind || contents.closed_gates.load(Ordering::SeqCst) > 0 {
            return Source::Unknown;
        }
        let reads = landings.awaited.iter().map(|(read, _)| read);
        match Vec::from_iter(reads.filter(|read| read.overlaps(self)))[..] {
            [] => Source::Ready,
            [.., last]
                if (last.host, last.bytes(), last.context)
                    == (self.host, self.bytes(), self.context) =>
            {
                Source::Read(last.region)
            }
            _ => Source::Unknown,
        }
    }

    /// Notes a read or a map that the driver has accepted.
    ///
    /// # Safety
    /// The program's call must not have returned yet.
    pub unsafe fn downloaded(self, command: &Accepted) {
        if command.blocks {
            // SAFETY: the driver has just filled the memory.
            if let Some(payload) = unsafe { self.hash(Direction::Down, true) } {
                record(Event::Downloaded(payload));
            }
            return;
        }
        let mut landings = process().contents.landings.lock();
        if landings.has_callbacks || landings.awaited.len() >= MOST_LANDINGS {
            landings.is_incomplete = true;
        } else {
            landings.awaited.push((self, command.event.clone()));
        }
    }
}

enum Source {
    Ready,
    /// What an unfinished read of this region puts there.
    Read(Region),
    Unknown,
}

/// Notes a read that does not block and that cannot be hashed.
pub fn lose_track() {
    process().contents.landings.lock().is_incomplete = true;
}

/// Hashes the reads that have ended.
pub fn land() {
    let contents = &process().contents;
    let mut landings = contents.landings.lock();
    landings.is_incomplete &= contents.arriving.load(Ordering::SeqCst) > 0;
    landings.awaited.retain(|(read, event)| {
        let status = driver::status(event);
        if status == CL_COMPLETE && read.bytes() >= digest::SMALLEST && is_mapped(read) {
            // SAFETY: the program must keep the memory until it knows that the read has ended.
            if let Some(payload) = unsafe { read.hash(Direction::Down, false) } {
                record(Event::Downloaded(payload));
            }
        }
        status > CL_COMPLETE
    });
}

/// Guards against a program that frees its memory on a guess that the read is over.
fn is_mapped(read: &Transfer) -> bool {
    // SAFETY: `sysconf` only answers, and `msync` with this flag only looks the range up.
    unsafe {
        let within_page = read.host % libc::sysconf(libc::_SC_PAGESIZE).max(1) as usize;
        let start = (read.host - within_page) as *mut c_void;
        libc::msync(start, within_page + read.bytes(), libc::MS_ASYNC) == 0
    }
}

/// Gives up on the unfinished maps of a buffer, whose memory the driver may take back.
pub fn forget_maps(buffer: Id) {
    let is_its = |map: &Transfer| map.operation == Operation::Map && map.region.buffer == buffer;
    let mut landings = process().contents.landings.lock();
    landings.awaited.retain(|(read, _)| !is_its(read));
}

/// The program may from now on learn of a command's end without a call.
pub fn expect_callbacks() {
    let mut landings = process().contents.landings.lock();
    landings.has_callbacks = true;
    landings.is_incomplete = true;
    landings.awaited.clear();
}
