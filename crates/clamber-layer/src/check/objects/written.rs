//! Maps of which bytes of a buffer have been written, for the check of uninitialised reads.
//!
//! Checked kernels keep a map up to date themselves; this does it for every other command. When
//! in doubt, bytes count as written, which can only hide a fault.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::driver::{self, Code, Owned};
use clamber_intercept::region::Region;
use clamber_report::Check;

use super::{Memory, Queue};
use crate::check::command::Command;
use crate::check::launcher;

/// A rectangle with more rows than this is marked from its first byte to its last.
const MAX_ROWS: u64 = 1024;

static DISTRUSTED: AtomicBool = AtomicBool::new(false);

/// Gives up all maps, after a command that could have written anything.
pub fn distrust_written_maps() {
    DISTRUSTED.store(true, Ordering::Relaxed);
}

/// How much of a buffer has been written.
#[derive(Clone)]
pub(super) enum Written {
    Nothing,
    /// One byte for each of the buffer's, and nonzero where that has been written.
    Some(Arc<Owned>),
    All,
    /// Its map failed.
    Unknown(Code),
}

impl Written {
    pub(super) fn new(is_blank: bool) -> Self {
        match is_blank && launcher::wants(Check::UninitializedGlobal) {
            true => Self::Nothing,
            false => Self::All,
        }
    }
}

impl Memory {
    /// The map of its root, unless all of that counts as written.
    pub fn written_map(&self, queue: &Queue) -> Result<Option<Arc<Owned>>, Code> {
        let root = self.root();
        if DISTRUSTED.load(Ordering::Relaxed) || self.context != queue.context.key() {
            return Ok(None);
        }
        let state = root.written.lock().clone();
        match state {
            Written::All => Ok(None),
            Written::Some(map) => Ok(Some(map)),
            Written::Unknown(code) => Err(code),
            Written::Nothing => {
                let made = queue.zeros(root.size()).and_then(|(map, filled)| {
                    filled.iter().try_for_each(driver::wait)?;
                    Ok(Written::Some(Arc::new(map.buffer)))
                });
                let mut state = root.written.lock();
                if matches!(*state, Written::Nothing) {
                    *state = made.unwrap_or_else(Written::Unknown);
                }
                drop(state);
                self.written_map(queue)
            }
        }
    }

    fn set_written(&self, state: Written) {
        let old = std::mem::replace(&mut *self.root().written.lock(), state);
        drop(old);
    }

    /// Whether it is an image that nothing has written. An image counts as a whole.
    pub fn is_blank_image(&self) -> bool {
        let is_blank =
            self.image.is_some() && matches!(*self.root().written.lock(), Written::Nothing);
        is_blank && !DISTRUSTED.load(Ordering::Relaxed)
    }

    /// Counts all of its root as written from now on.
    pub fn assume_written(&self) {
        self.set_written(Written::All);
    }

    /// The map and the region in it, unless there is no map or the driver will reject the region.
    fn in_map(&self, queue: &Queue, region: Region) -> Option<(Arc<Owned>, Region)> {
        let hull = region.hull();
        if hull.is_empty() || hull.end > self.size() {
            return None;
        }
        let region = region.shifted(self.span.start - self.root().span.start);
        Some((self.written_map(queue).ok()??, region))
    }

    /// Marks a region that `command`, which is about to be enqueued, will write.
    pub fn mark_written(&self, command: &Command, region: Region) {
        if !self.is_buffer || (!region.has_gaps() && region.hull() == (0..self.root().size())) {
            return self.assume_written();
        }
        let queue = &command.queue;
        let Some((map, mut region)) = self.in_map(queue, region) else {
            return;
        };
        if !region.has_gaps() || region.row_count() > MAX_ROWS {
            region = region.hull().into();
        }
        // Nothing would make the command wait for a mark in an out-of-order queue.
        let marked = region.rows().try_for_each(|row| match queue.is_in_order() {
            true => driver::fill(queue.handle, &map, row, 1, command.waits.events).map(drop),
            false => fill_now(queue, &map, row, 1),
        });
        if let Err(code) = marked {
            self.set_written(Written::Unknown(code));
        }
    }

    /// Gives a region the marks of the one that `command` is about to copy into it.
    pub fn copy_written(&self, command: &Command, to: Region, source: &Self, from: Region) {
        let queue = &command.queue;
        let copied = || {
            (queue.is_in_order() && to.row_count() <= MAX_ROWS).then_some(())?;
            let (source, from) = source.in_map(queue, from)?;
            let (target, to) = self.in_map(queue, to)?;
            from.rows().zip(to.rows()).try_for_each(|(from, to)| {
                let copied = driver::copy(
                    queue.handle,
                    [&source, &target],
                    from,
                    to.start,
                    command.waits.events,
                );
                copied.ok().map(drop)
            })
        };
        if copied().is_none() {
            self.mark_written(command, to);
        }
    }
}

fn fill_now(queue: &Queue, map: &Owned, bytes: Range<u64>, byte: u8) -> Result<(), Code> {
    let pool = queue.context.pool(&queue.device)?;
    driver::wait(&driver::fill(pool.queue(), map, bytes, byte, &[])?)
}
