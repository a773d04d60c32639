//! Moving data between the host and a device.

mod copiers;
mod host_memory;
mod lend;
mod staging;
mod stream;

use std::mem::MaybeUninit;
use std::sync::Arc;

use clamber_driver::{Memory, PinnedMemory, Queue};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

pub(crate) use host_memory::bytes_of_uninit;
pub use host_memory::{append_with, as_uninit};
pub use lend::{lend, lend_mut, wraps};
use staging::{Pieces, Staging};
pub use stream::stream;

use crate::device::Shared;
use crate::{DeviceInfo, DeviceKind, Result};

/// Reads up to this size pass through pinned memory, on drivers that prefer it.
const SMALL_READ: usize = 16 << 10;

/// How host arrays reach a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Kernels work on the host's memory itself, as a CPU's can.
    Wrapped,
    /// The driver copies them, which suits a GPU that has no bus to cross.
    Direct,
    /// Several threads copy large ones through pinned memory. A driver does that with one thread,
    /// which is several times slower than the bus.
    Staged,
}

#[derive(Clone, Copy)]
struct Policy {
    route: Route,
    /// The most bytes in one piece of a staged transfer or of a [`stream`].
    piece_bytes: usize,
}

impl Policy {
    /// Staged downloads are a fifth faster in pieces of half the size, and sums slower.
    fn largest_piece(self, downloads: bool) -> usize {
        match self.route {
            Route::Staged if downloads => self.piece_bytes.div_ceil(2),
            _ => self.piece_bytes,
        }
    }
}

pub(crate) struct Transfers {
    policy: Mutex<Policy>,
    staging: Mutex<Option<Staging>>,
    small_reads: Mutex<Option<PinnedMemory>>,
}

impl Transfers {
    pub fn for_device(info: &DeviceInfo) -> Self {
        let (route, piece_bytes) = match info.kind {
            DeviceKind::Cpu => (Route::Wrapped, 256 << 20),
            _ if info.shares_host_memory => (Route::Direct, 64 << 20),
            _ => (Route::Staged, 4 << 20),
        };
        let piece_bytes = info.max_allocation.min(piece_bytes) as usize;
        Self {
            policy: Mutex::new(Policy { route, piece_bytes }),
            staging: Mutex::default(),
            small_reads: Mutex::default(),
        }
    }

    fn policy(&self) -> Policy {
        *self.policy.lock()
    }

    pub fn set_policy(&self, route: Route, piece_bytes: usize) {
        *self.policy.lock() = Policy { route, piece_bytes };
    }

    pub fn pinned_bytes(&self) -> usize {
        self.staging.lock().as_ref().map_or(0, Staging::bytes)
    }

    /// Gives the pinned chunks back, unless a transfer is using them.
    pub fn unpin(&self) {
        if let Some(mut staging) = self.staging.try_lock() {
            *staging = None;
        }
    }
}

impl Shared {
    /// Copies `data` to the device after all earlier commands, and waits for that.
    pub fn write(&self, memory: &Memory, offset: usize, data: &[u8]) -> Result<()> {
        let Some((pieces, mut staging)) = self.staged(data.len(), false) else {
            return self.submit(|queue| queue.write(memory, offset, data));
        };
        let mut send = |piece, chunk: &mut PinnedMemory| {
            let range = pieces.range(piece);
            self.submit(|queue| chunk.send(queue, memory, offset + range.start, range.len()))
        };
        staging.upload(data, pieces, &mut send)
    }

    /// Fills `data` from the device after all earlier commands.
    pub fn read(&self, memory: &Memory, offset: usize, data: &mut [MaybeUninit<u8>]) -> Result<()> {
        if let Some(mut pinned) = self.for_small_read(data.len()) {
            let landing = &mut pinned.wait()?[..data.len()];
            self.submit(|queue| queue.read(memory, offset, landing))?;
            host_memory::copy(landing, data);
            return Ok(());
        }
        let Some((pieces, mut staging)) = self.staged(data.len(), true) else {
            return self.submit(|queue| queue.read_uninit(memory, offset, data));
        };
        let mut receive = |piece, chunk: &mut PinnedMemory| {
            let range = pieces.range(piece);
            self.submit(|queue| chunk.receive(queue, memory, offset + range.start, range.len()))
        };
        staging.download(data, pieces, &mut receive)
    }

    /// The pieces and the chunks for a transfer of `bytes`, if it gains from them.
    fn staged(
        &self,
        bytes: usize,
        downloads: bool,
    ) -> Option<(Pieces, MappedMutexGuard<'_, Staging>)> {
        let policy = self.transfers.policy();
        if policy.route != Route::Staged || bytes < policy.piece_bytes / 2 {
            return None;
        }
        // Smaller pieces give every thread a share of a smaller transfer, and start it sooner.
        let share = (bytes / 32).next_power_of_two();
        let step = share.clamp(
            policy.piece_bytes.div_ceil(16),
            policy.largest_piece(downloads),
        );
        let pieces = Pieces { bytes, step };
        Some((pieces, self.staging(pieces)?))
    }

    /// Waits for other threads' transfers, which fill the bus anyway. `None` if the system grants
    /// no threads or pinned memory, so that the driver has to copy.
    fn staging(&self, pieces: Pieces) -> Option<MappedMutexGuard<'_, Staging>> {
        // This fails in a forked child, where the lock's holder and the copiers no longer exist.
        self.commands.queue.flush().ok()?;
        let lock = self.transfers.staging.lock();
        let ready = MutexGuard::try_map(lock, |staging| {
            if staging.is_none() {
                *staging = Staging::new(self.spare_queue()?);
            }
            let staging = staging.as_mut()?;
            staging.reserve(&self.context, pieces).ok()?;
            Some(staging)
        });
        ready.ok()
    }

    fn for_small_read(&self, bytes: usize) -> Option<MappedMutexGuard<'_, PinnedMemory>> {
        if !self.quirks.prefers_pinned_reads || bytes > SMALL_READ {
            return None;
        }
        let ready = MutexGuard::try_map(self.transfers.small_reads.try_lock()?, |pinned| {
            if pinned.is_none() {
                *pinned = PinnedMemory::new(&self.context, self.spare_queue()?, SMALL_READ).ok();
            }
            pinned.as_mut()
        });
        ready.ok()
    }

    fn spare_queue(&self) -> Option<Arc<Queue>> {
        Queue::new(&self.context, self.id).ok().map(Arc::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn small_reads_may_pass_through_pinned_memory() -> Result<()> {
        let mut device = Device::open()?;
        Arc::get_mut(&mut device.0)
            .unwrap()
            .quirks
            .prefers_pinned_reads = true;
        let data = Vec::from_iter(0..SMALL_READ as u32);
        let buffer = device.upload(&data)?;
        assert_eq!((buffer.get(5)?, buffer.get(9)?), (5, 9));
        assert!(device.0.transfers.small_reads.lock().is_some());
        assert_eq!(buffer.to_vec()?, data);
        Ok(())
    }
}
