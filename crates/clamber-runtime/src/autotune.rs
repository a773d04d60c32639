//! Finding the fastest work-group by trying them.

use std::time::Duration;

use clamber_driver::Memory;

use crate::argument::Passed;
use crate::metrics::total_duration;
use crate::work_size::Reason;
use crate::{Buffer, Extent, Launch, Result, WorkSize};

/// Each candidate's time is the least of this many runs, which discards the first, cold one.
const RUNS: usize = 4;
const GROUP_SIZES: [usize; 7] = [16, 32, 64, 128, 256, 512, 1024];
const ROW_WIDTHS: [usize; 3] = [8, 32, usize::MAX];

/// A buffer that the kernel may change, and its contents beforehand.
struct Snapshot {
    original: Memory,
    copy: Buffer<u8>,
}

impl Launch<'_> {
    /// Times the kernel with a range of work-groups, and returns the fastest. Later launches of
    /// this kernel over the same range use it, unless they set a [`group`](Self::group).
    ///
    /// Buffers are left as they were; this takes a temporary copy of each `&mut` one. No group
    /// that is tried has more work-items than a [`Local`](crate::Local) argument has elements.
    ///
    /// # Safety
    /// As for [`run`](Self::run), with work-groups of any shape.
    pub unsafe fn autotune(&self) -> Result<WorkSize> {
        self.check()?;
        let untuned = self.kernel.work_size(self.global, None)?;
        if untuned.reason == Reason::Required || self.global.count() == Some(0) {
            return Ok(untuned);
        }
        let snapshots = self.snapshots()?;
        let mut times = Vec::new();
        let mut refusal = None;
        for candidate in self.candidates(&untuned) {
            // SAFETY: the arguments are checked, and the caller vouches for the kernel.
            match unsafe { self.time(&candidate, &snapshots) } {
                Ok(time) => times.push((time, candidate)),
                // Some drivers reveal only by refusing that a group is too large.
                Err(error) => refusal = Some(error),
            }
        }
        let Some(&(_, mut best)) = times.iter().min_by_key(|(time, _)| *time) else {
            return refusal.map_or(Ok(untuned), Err);
        };
        best.reason = Reason::Tuned {
            candidates: times.len(),
        };
        self.kernel.state.tuned.lock().insert(self.global, best);
        Ok(best)
    }

    fn candidates(&self, untuned: &WorkSize) -> Vec<WorkSize> {
        let (planner, feature) = (self.kernel.planner(), self.kernel.needs_equal_groups());
        let local_lengths = self
            .arguments
            .bound
            .iter()
            .filter_map(|bound| match bound.passed {
                Passed::Local { len, .. } => Some(len.max(1)),
                _ => None,
            });
        let limit = local_lengths.fold(planner.max_group_size, usize::min);
        let mut groups = vec![untuned.group.sizes];
        for budget in GROUP_SIZES.map(|size| size.min(limit)) {
            groups.extend(ROW_WIDTHS.map(|row| planner.tile(self.global, budget, row)));
            if feature.is_some() {
                groups.push(planner.divisor(self.global, budget));
            }
        }
        groups.retain(|group| group.iter().product::<usize>() <= limit);
        groups.sort_unstable();
        groups.dedup();
        let plan = |sizes| {
            let group = Extent {
                sizes,
                ..self.global
            };
            planner
                .given(self.global, group, Reason::Requested, || feature)
                .ok()
        };
        groups.into_iter().filter_map(plan).collect()
    }

    fn snapshots(&self) -> Result<Vec<Snapshot>> {
        let device = self.kernel.device();
        let mut snapshots = Vec::new();
        for bound in &self.arguments.bound {
            let Passed::Buffer(buffer) = &bound.passed else {
                continue;
            };
            let copy = Buffer::unfilled(device, if buffer.is_mutable { buffer.bytes } else { 0 })?;
            let Some(storage) = copy.storage() else {
                continue;
            };
            // SAFETY: the launch borrows the buffer, which is not empty.
            let original = unsafe { Memory::retain(buffer.handle)? };
            device
                .0
                .submit(|queue| queue.copy(&original, &storage.memory, 0, buffer.bytes))?;
            snapshots.push(Snapshot { original, copy });
        }
        Ok(snapshots)
    }

    /// # Safety
    /// As for [`enqueue_timed`](Self::enqueue_timed).
    unsafe fn time(&self, size: &WorkSize, snapshots: &[Snapshot]) -> Result<Duration> {
        let shared = &self.kernel.device().0;
        let mut least = Duration::MAX;
        for _ in 0..RUNS {
            // SAFETY: the caller's promise.
            let events = unsafe { self.enqueue_timed(size) };
            for Snapshot { original, copy } in snapshots {
                if let Some(storage) = copy.storage() {
                    shared.submit(|queue| queue.copy(&storage.memory, original, 0, copy.len()))?;
                }
            }
            least = least.min(total_duration(&events?)?);
        }
        Ok(least)
    }
}
