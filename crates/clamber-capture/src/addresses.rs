//! Pointers that are stored in memory. Any aligned word that is an address within shared virtual
//! memory is taken for one.

use crate::Launch;

/// Where a launch's allocations of shared virtual memory lie in one process.
#[derive(Clone, Debug, Default)]
pub struct Addresses {
    /// The first address, the size and the index of each, in rising order.
    ranges: Vec<(u64, usize, usize)>,
}

impl Addresses {
    /// Those that the launch had when it was captured.
    pub fn of(launch: &Launch) -> Self {
        Self::new(launch, |index| launch.memory[index].address)
    }

    /// With the address that `start` gives for the index of each memory.
    pub fn new(launch: &Launch, start: impl Fn(usize) -> Option<u64>) -> Self {
        let ranges = launch.memory.iter().enumerate();
        let mut ranges =
            Vec::from_iter(ranges.filter_map(|(index, it)| Some((start(index)?, it.bytes, index))));
        ranges.sort_unstable();
        Self { ranges }
    }

    /// The memory that a word points into, or just past, and the offset there.
    pub fn find(&self, word: &[u8; 8]) -> Option<(usize, u64)> {
        let address = u64::from_le_bytes(*word);
        let next = self.ranges.partition_point(|it| it.0 <= address);
        let (start, bytes, index) = self.ranges[next.checked_sub(1)?];
        (address - start <= bytes as u64).then_some((index, address - start))
    }

    /// Makes each pointer to these allocations point to the same place in `others`.
    pub fn translate(&self, bytes: &mut [u8], others: &Self) {
        if self.ranges.is_empty() {
            return;
        }
        let mut starts = vec![0; others.ranges.iter().map(|it| it.2 + 1).max().unwrap_or(0)];
        others
            .ranges
            .iter()
            .for_each(|&(start, _, index)| starts[index] = start);
        for word in bytes.as_chunks_mut().0 {
            if let Some((index, offset)) = self.find(word) {
                *word = starts[index].wrapping_add(offset).to_le_bytes();
            }
        }
    }

    /// Whether the launch has no such allocation.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }
}
