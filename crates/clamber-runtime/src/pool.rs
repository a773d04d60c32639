//! The memory of dropped buffers, kept for reuse. A GPU driver can take milliseconds to allocate
//! or release, and on a CPU fresh memory costs a fault for each page.

use std::collections::VecDeque;

use clamber_driver::Memory;
use parking_lot::Mutex;

use crate::DeviceInfo;

const MAX_BLOCKS: usize = 256;
const SMALLEST_BLOCK: usize = 256;

/// Memory shared with the host is missed by other programs, so less of it is kept.
const MAX_HOST_BYTES: u64 = 2 << 30;

pub(crate) struct Pool<Block = Memory> {
    max_bytes: usize,
    /// Blocks and their sizes, the longest unused first.
    idle: Mutex<VecDeque<(usize, Block)>>,
}

/// Rounds up to one of 16 sizes for each power of two, which wastes at most 1/16.
pub(crate) fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(SMALLEST_BLOCK);
    bytes
        .checked_next_multiple_of(1 << (bytes.ilog2() - 4))
        .unwrap_or(bytes)
}

impl<Block> Pool<Block> {
    pub fn for_device(info: &DeviceInfo) -> Self {
        let cap = if info.shares_host_memory {
            MAX_HOST_BYTES
        } else {
            u64::MAX
        };
        let max_bytes = usize::try_from(cap.min(info.global_memory / 4)).unwrap_or(usize::MAX / 4);
        Self {
            max_bytes,
            idle: Mutex::default(),
        }
    }

    pub fn take(&self, bytes: usize) -> Option<Block> {
        let mut idle = self.idle.lock();
        let position = idle.iter().rposition(|(size, _)| *size == bytes)?;
        idle.remove(position).map(|(_, block)| block)
    }

    pub fn give(&self, bytes: usize, block: Block) {
        if bytes > self.max_bytes {
            return;
        }
        // Declared first so that the slow releases happen after the lock is dropped.
        let mut evicted = Vec::new();
        let mut idle = self.idle.lock();
        idle.push_back((bytes, block));
        let mut total: usize = idle.iter().map(|(size, _)| size).sum();
        while (total > self.max_bytes || idle.len() > MAX_BLOCKS)
            && let Some((size, block)) = idle.pop_front()
        {
            total -= size;
            evicted.push(block);
        }
    }

    pub fn clear(&self) {
        let _released = std::mem::take(&mut *self.idle.lock());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_fit_and_waste_little() {
        for bytes in (SMALLEST_BLOCK..5000).chain([1 << 30, (1 << 31) + 1]) {
            let class = size_class(bytes);
            assert!(
                (bytes..=bytes + bytes / 16).contains(&class),
                "{bytes} -> {class}"
            );
            assert_eq!(size_class(class), class);
        }
    }

    #[test]
    fn the_oldest_blocks_go_first_and_oversized_ones_are_not_kept() {
        let pool = Pool {
            max_bytes: 100,
            idle: Mutex::default(),
        };
        for (bytes, block) in [(40, 'a'), (30, 'b'), (40, 'c'), (101, 'd')] {
            pool.give(bytes, block);
        }
        assert_eq!(
            [40, 40, 101, 30].map(|bytes| pool.take(bytes)),
            [Some('c'), None, None, Some('b')]
        );
    }

    #[test]
    fn the_number_of_blocks_is_bounded() {
        let pool = Pool {
            max_bytes: usize::MAX,
            idle: Mutex::default(),
        };
        (0..1000).for_each(|block| pool.give(1, block));
        assert_eq!(std::iter::from_fn(|| pool.take(1)).count(), MAX_BLOCKS);
    }
}
