//! A pipeline through pinned chunks. Each piece of a transfer takes a chunk through four stages:
//! a copier fills it, the device reads it, the device writes it, and a copier empties it. An upload
//! has only the first two, and a download the last two.
//!
//! The caller's thread enqueues every command, in the order of the pieces, and keeps each stage a
//! fixed number of pieces behind the one before. So what the device does never depends on timing.
//!
//! The host's memory bandwidth is the limit, so the chunks are few and small enough to stay in its
//! last cache. Stores that bypass the cache made a sum of 1 GiB take 32 ms instead of 25.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use clamber_driver::{Context, PinnedMemory, Queue};

use super::copiers::{Copiers, Job};
use super::host_memory::{self, HUGE_PAGE};
use crate::Result;

/// The copies in each direction that are enqueued beyond the one that is awaited.
pub(super) const QUEUED: usize = 3;

/// How far the page faults of a target are taken ahead of the copies into it.
const POPULATED_BYTES: usize = 64 << 20;

/// The division of some bytes into pieces.
#[derive(Clone, Copy)]
pub(super) struct Pieces {
    pub bytes: usize,
    pub step: usize,
}

impl Pieces {
    const NONE: Self = Self { bytes: 0, step: 1 };

    pub fn count(self) -> usize {
        self.bytes.div_ceil(self.step)
    }

    /// Empty past the last piece.
    pub fn range(self, piece: usize) -> Range<usize> {
        self.bytes.min(piece * self.step)..self.bytes.min((piece + 1) * self.step)
    }
}

/// Enqueues the commands for one piece, given its number and its chunk.
pub(super) type Stage<'a> = &'a mut dyn FnMut(usize, &mut PinnedMemory) -> Result<()>;

pub(super) struct Staging {
    chunks: Vec<PinnedMemory>,
    /// Maps the chunks, and carries the uploads that overlap with the main queue's commands.
    pub queue: Arc<Queue>,
    copiers: &'static Copiers,
}

impl Staging {
    pub fn new(queue: Arc<Queue>) -> Option<Self> {
        Some(Self {
            chunks: Vec::new(),
            queue,
            copiers: Copiers::get()?,
        })
    }

    pub fn bytes(&self) -> usize {
        self.chunks.iter().map(PinnedMemory::capacity).sum()
    }

    /// Pins the chunks that `pieces` need, in place of any smaller ones.
    pub fn reserve(&mut self, context: &Context, pieces: Pieces) -> Result<()> {
        self.chunks.retain(|chunk| chunk.capacity() >= pieces.step);
        let most = self.copiers.count() + 3 * QUEUED;
        while self.chunks.len() < pieces.count().min(most) {
            let chunk = PinnedMemory::new(context, self.queue.clone(), pieces.step)?;
            self.chunks.push(chunk);
        }
        Ok(())
    }

    pub fn upload(&mut self, source: &[u8], pieces: Pieces, send: Stage) -> Result<()> {
        let target = (&mut [][..], Pieces::NONE);
        self.run((source, pieces), send, &mut |_, _| Ok(()), target)
    }

    pub fn download(
        &mut self,
        target: &mut [MaybeUninit<u8>],
        pieces: Pieces,
        receive: Stage,
    ) -> Result<()> {
        let source = (&[][..], Pieces::NONE);
        self.run(source, &mut |_, _| Ok(()), receive, (target, pieces))
    }

    /// `receive` is called for a piece once what `send` began has ended, and `send` is never more
    /// than [`QUEUED`] pieces ahead of it.
    ///
    /// An error drops the chunks that are in use, which waits for their copies.
    pub fn run(
        &mut self,
        (source, sent): (&[u8], Pieces),
        send: Stage,
        receive: Stage,
        (target, received): (&mut [MaybeUninit<u8>], Pieces),
    ) -> Result<()> {
        let (copiers, count) = (self.copiers, sent.count().max(received.count()));
        // By how many pieces each stage trails the one before. Emptying takes longer than filling,
        // so it is left the larger share of the chunks.
        let (to_send, to_receive) = match (source.is_empty(), target.is_empty()) {
            (true, _) => (0, 0),
            (false, true) => (copiers.count(), QUEUED),
            (false, false) => (copiers.count() / 3 + 1, QUEUED),
        };
        let to_empty = if target.is_empty() { 0 } else { QUEUED };

        let mut faults = Faults::new(copiers, target);
        let mut targets = target.chunks_mut(received.step);
        let mut filling = VecDeque::new();
        let (mut sending, mut receiving) = (VecDeque::new(), VecDeque::new());
        let mut emptying = VecDeque::<Job<Result<PinnedMemory>>>::new();
        for step in 0..count + to_send + to_receive + to_empty {
            let due = |lag| step.checked_sub(lag).filter(|&piece| piece < count);
            if let Some(piece) = due(0) {
                let mut chunk = match self.chunks.pop() {
                    Some(chunk) => chunk,
                    None => oldest(&mut emptying).join()?,
                };
                let part = &source[sent.range(piece)];
                if part.is_empty() {
                    sending.push_back(chunk);
                } else {
                    let fill = move || -> Result<_> {
                        chunk.wait()?[..part.len()].copy_from_slice(part);
                        Ok(chunk)
                    };
                    // SAFETY: the job is joined or dropped in this function.
                    filling.push_back(unsafe { copiers.start(fill) });
                }
            }
            if let Some(piece) = due(to_send)
                && let Some(job) = filling.pop_front()
            {
                let mut chunk = job.join()?;
                send(piece, &mut chunk)?;
                sending.push_back(chunk);
            }
            if let Some(piece) = due(to_send + to_receive) {
                let mut chunk = oldest(&mut sending);
                chunk.wait()?;
                receive(piece, &mut chunk)?;
                receiving.push_back(chunk);
            }
            if let Some(piece) = due(to_send + to_receive + to_empty) {
                let faults = faults.take_until(received.range(piece).end);
                let mut chunk = oldest(&mut receiving);
                chunk.wait()?;
                let Some(part) = targets.next() else {
                    self.chunks.push(chunk);
                    continue;
                };
                let empty = move || {
                    drop(faults);
                    host_memory::copy(chunk.wait()?, part);
                    Ok(chunk)
                };
                // SAFETY: the job is joined or dropped in this function.
                emptying.push_back(unsafe { copiers.start(empty) });
            }
        }
        for job in emptying {
            self.chunks.push(job.join()?);
        }
        Ok(())
    }
}

fn oldest<T>(stage: &mut VecDeque<T>) -> T {
    let oldest = stage.pop_front();
    oldest.expect("there are more chunks than the other stages hold")
}

/// Takes a target's page faults while the device is still at work. Each huge page is one job,
/// since threads that fault on it at once would each clear a page.
struct Faults {
    copiers: &'static Copiers,
    target: Range<usize>,
    /// The first address that no job covers.
    next: usize,
    /// With the address at which each begins.
    jobs: VecDeque<(usize, Job<'static, ()>)>,
}

impl Faults {
    fn new(copiers: &'static Copiers, target: &[MaybeUninit<u8>]) -> Self {
        let start = target.as_ptr().addr();
        Self {
            copiers,
            target: start..start + target.len(),
            next: start,
            jobs: VecDeque::new(),
        }
    }

    /// The jobs for the bytes before `offset` that have not been taken yet.
    fn take_until(&mut self, offset: usize) -> Vec<Job<'static, ()>> {
        let end = self.target.start + offset;
        while self.next < self.target.end.min(end + POPULATED_BYTES) {
            let start = self.next;
            self.next = self.target.end.min((start + 1).next_multiple_of(HUGE_PAGE));
            let page = start..self.next;
            // SAFETY: the job borrows nothing.
            let job = unsafe { self.copiers.start(|| host_memory::populate(page)) };
            self.jobs.push_back((start, job));
        }
        let count = self.jobs.partition_point(|(start, _)| *start < end);
        self.jobs.drain(..count).map(|(_, job)| job).collect()
    }
}
