//! Hashes the data that passes between host and device, while the host's memory is sure to hold it.
//!
//! That is easy within a blocking call. A read that does not block must be hashed after it has
//! ended, but before the program can know so and reuse the memory. So every call from which the
//! program could learn it goes through [`hash_ended_reads`] before it returns. A callback could
//! tell it at any moment, so in a process that sets one, such reads are not hashed.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use clamber_intercept::decode::{HostBytes, PendingRead};
use clamber_intercept::driver::Owned;
use clamber_profile::digest::{self, Budget, Digest, Direction};
use clamber_profile::event::{Content, Event, Id, Operation, Payload, Region};
use parking_lot::Mutex;

use super::process::{now, process, record};
use crate::interpreter::host_line;

/// Each is polled at each of the program's waits.
const MAX_PENDING_READS: usize = 64;

/// A transfer between one run of the host's memory and one of a device's.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub operation: Operation,
    pub context: Id,
    pub region: Region,
    pub host: usize,
}

#[derive(Default)]
struct PendingReads {
    /// Reads and maps that the program cannot yet know to have ended.
    awaited: Vec<(Transfer, PendingRead)>,
    /// Whether there may be others.
    is_incomplete: bool,
    has_callbacks: bool,
}

#[derive(Default)]
pub struct Contents {
    budget: Mutex<Budget>,
    /// Locked while one is hashed, which holds back every thread that could learn of it.
    pending: Mutex<PendingReads>,
    arriving: AtomicU64,
    /// A command that waits for one of these may get its data later.
    pub unset_user_events: AtomicI64,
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
    pub fn hash(&self, data: &[u8], direction: Direction, may_locate: bool) -> Option<Payload> {
        if data.len() < digest::SMALLEST {
            return None;
        }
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
    pub fn uploaded(&self, host: HostBytes, blocks: bool) {
        let source = if blocks { Source::Ready } else { self.source() };
        self.record_upload(match source {
            Source::Ready => self.hash(host.bytes(), Direction::Up, true),
            Source::Read(region) => Some(self.payload(Content::ReadFrom(region))),
            Source::Unknown => None,
        });
    }

    /// What the host's memory will hold when a write that does not block gets to it.
    fn source(&self) -> Source {
        let contents = &process().contents;
        let pending = contents.pending.lock();
        let is_blind = pending.is_incomplete && contents.arriving.load(Ordering::SeqCst) > 0;
        if is_blind || contents.unset_user_events.load(Ordering::SeqCst) > 0 {
            return Source::Unknown;
        }
        let reads = pending.awaited.iter().map(|(read, _)| read);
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
    pub fn downloaded(self, host: HostBytes, blocks: bool, event: Arc<Owned>) {
        if blocks {
            if let Some(payload) = self.hash(host.bytes(), Direction::Down, true) {
                record(Event::Downloaded(payload));
            }
            return;
        }
        let mut pending = process().contents.pending.lock();
        if pending.has_callbacks || pending.awaited.len() >= MAX_PENDING_READS {
            pending.is_incomplete = true;
        } else {
            pending.awaited.push((self, host.until(event)));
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
    process().contents.pending.lock().is_incomplete = true;
}

/// Hashes the reads that have ended.
pub fn hash_ended_reads() {
    let contents = &process().contents;
    let mut pending = contents.pending.lock();
    pending.is_incomplete &= contents.arriving.load(Ordering::SeqCst) > 0;
    pending.awaited.retain(|(transfer, read)| {
        !read.poll(digest::SMALLEST, |data| {
            if let Some(payload) = transfer.hash(data, Direction::Down, false) {
                record(Event::Downloaded(payload));
            }
        })
    });
}

/// Gives up on the unfinished maps of a buffer, whose memory the driver may take back.
pub fn forget_maps(buffer: Id) {
    let is_its = |map: &Transfer| map.operation == Operation::Map && map.region.buffer == buffer;
    let mut pending = process().contents.pending.lock();
    pending.awaited.retain(|(read, _)| !is_its(read));
}

/// The program may from now on learn of a command's end without a call.
pub fn expect_callbacks() {
    let mut pending = process().contents.pending.lock();
    pending.has_callbacks = true;
    pending.is_incomplete = true;
    pending.awaited.clear();
}
