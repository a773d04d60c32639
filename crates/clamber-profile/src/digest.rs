//! Tells whether two transfers carry the same bytes, for a small share of what they cost.
//!
//! Hashing is no faster than the bus to a GPU, so a large transfer is only sampled as a rule.
//! Samples that differ prove that data differs. Only full hashes show that it is the same, and a
//! [`Budget`] spends those where they can decide something.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::event::Nanos;
use crate::recent::Recent;

/// Smaller transfers are counters, flags and parameters, which often repeat by chance.
pub const SMALLEST: usize = 256;
/// Up to here a full hash costs a few microseconds, and is always taken.
const ALWAYS_IN_FULL: usize = 32 << 10;
const PIECES: usize = 64;
const PIECE: usize = 64;

/// The first transfers of each size and direction are always hashed in full, since they may be
/// repeated.
const FIRSTS_OF_A_SIZE: u32 = 3;
const FIRSTS_IN_ALL: u32 = 24;
/// So is everything in a short program.
const OPENING_BYTES: u64 = 32 << 20;
/// A token bucket for hashing suspected repeats, in bytes, and its refill rate: 1% of the time at 5
/// GB/s.
const CREDIT: i64 = 128 << 20;
const NANOS_PER_BYTE: u64 = 20;
/// Asking an interpreter for its line costs tens of microseconds.
const LINES_OF_A_SIZE: u32 = 6;
const LINES_IN_ALL: u32 = 256;

/// A 128-bit hash.
pub fn hash(data: &[u8]) -> u128 {
    XxHash3_128::oneshot(data)
}

/// What is known of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest {
    /// A hash of their number and of pieces from all over them.
    pub sample: u64,
    /// Whether those pieces were all zero.
    pub is_blank: bool,
    /// A hash of them all.
    pub full: Option<u128>,
}

/// What two digests say of their data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// The samples differ.
    Unrelated,
    /// The samples agree, but the rest does not.
    Different,
    /// The samples agree, and no more is known.
    Alike,
    /// It is the same.
    Same,
}

impl Digest {
    /// Reads a few kilobytes at most.
    pub fn sample(data: &[u8]) -> Self {
        let is_blank = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        if data.len() <= ALWAYS_IN_FULL {
            let full = hash(data);
            return Self {
                sample: full as u64,
                is_blank: is_blank(data),
                full: Some(full),
            };
        }
        let mut pieces = [0; PIECES * PIECE];
        for (index, piece) in pieces.chunks_exact_mut(PIECE).enumerate() {
            let start = (data.len() - PIECE) * index / (PIECES - 1);
            piece.copy_from_slice(&data[start..start + PIECE]);
        }
        Self {
            sample: hash(&pieces) as u64 ^ data.len() as u64,
            is_blank: is_blank(&pieces),
            full: None,
        }
    }

    /// Compares the data behind two digests.
    pub fn compare(&self, other: &Self) -> Likeness {
        match self.full.zip(other.full) {
            _ if self.sample != other.sample => Likeness::Unrelated,
            Some((one, other)) if one == other => Likeness::Same,
            Some(_) => Likeness::Different,
            None => Likeness::Alike,
        }
    }
}

/// Which way data goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To the device.
    Up,
    /// To the host.
    Down,
}

/// What to record of a transfer beyond its sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attention {
    /// A full hash.
    pub hash: bool,
    /// A look at which line of the program made it.
    pub locate: bool,
}

/// The transfers of one size in one direction.
#[derive(Clone, Copy, Default)]
struct Series {
    count: u32,
    suspects: u32,
    /// Whether what looked like one of these downloads was uploaded.
    came_back: bool,
}

/// Decides which transfers of a process are hashed in full.
#[derive(Default)]
pub struct Budget {
    /// How each sample was last seen, and whether it was hashed in full then.
    samples: Recent<u64, (Direction, bool), 4096>,
    series: Recent<(Direction, usize), Series, 1024>,
    firsts: u32,
    opening_bytes: u64,
    /// Bytes of [`CREDIT`] that are spent.
    debt: i64,
    last_call: Nanos,
    lines: u32,
}

impl Budget {
    /// Notes a transfer of `bytes` with this sample.
    pub fn consider(
        &mut self,
        direction: Direction,
        bytes: usize,
        digest: &Digest,
        now: Nanos,
    ) -> Attention {
        let earned = now.saturating_sub(self.last_call) / NANOS_PER_BYTE;
        (self.debt, self.last_call) = ((self.debt - earned as i64).max(0), now);

        let earlier = self.samples.get(&digest.sample).copied();
        let mut series = self.series.pop(&(direction, bytes)).unwrap_or_default();
        let is_suspect = match direction {
            Direction::Up => earlier.is_some(),
            Direction::Down => series.came_back,
        };
        series.count = series.count.saturating_add(1);
        series.suspects = series.suspects.saturating_add(is_suspect.into());
        self.series.put((direction, bytes), series);

        let mut completes_a_pair = false;
        if let (Direction::Up, Some((Direction::Down, was_hashed))) = (direction, earlier) {
            let key = (Direction::Down, bytes);
            let mut downloads = self.series.pop(&key).unwrap_or_default();
            downloads.came_back = true;
            self.series.put(key, downloads);
            completes_a_pair = was_hashed;
        }
        // An upload that looks like a download can be compared only if that was hashed.
        let is_futile = direction == Direction::Up && earlier == Some((Direction::Down, false));
        let is_first = series.count <= FIRSTS_OF_A_SIZE;
        let hash = digest.full.is_none()
            && !is_futile
            && self.afford(bytes as u64, is_first, is_suspect, completes_a_pair);
        let is_hashed = hash || digest.full.is_some();
        self.samples.put(digest.sample, (direction, is_hashed));

        let locate = self.lines < LINES_IN_ALL
            && (series.count <= LINES_OF_A_SIZE
                || is_suspect && series.suspects <= LINES_OF_A_SIZE);
        self.lines += u32::from(locate);
        Attention { hash, locate }
    }

    fn afford(&mut self, bytes: u64, is_first: bool, is_suspect: bool, is_owed: bool) -> bool {
        if self.opening_bytes + bytes <= OPENING_BYTES {
            self.opening_bytes += bytes;
        } else if is_first && self.firsts < FIRSTS_IN_ALL {
            self.firsts += 1;
        } else if is_owed || is_suspect && self.debt < CREDIT || is_first && self.debt == 0 {
            self.debt += bytes as i64;
        } else {
            return false;
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: usize = 8 << 20;

    fn in_full(data: &[u8]) -> Digest {
        Digest {
            full: Some(hash(data)),
            ..Digest::sample(data)
        }
    }

    /// Which of these transfers, a millisecond apart, are hashed in full.
    fn hashed(transfers: impl Iterator<Item = (Direction, u64)>) -> Vec<bool> {
        let mut budget = Budget::default();
        let decide = |((direction, sample), step): (_, u64)| {
            let digest = Digest {
                sample,
                is_blank: false,
                full: None,
            };
            (budget.consider(direction, SIZE, &digest, step * 1_000_000)).hash
        };
        transfers.zip(0..).map(decide).collect()
    }

    fn count(hashed: &[bool]) -> usize {
        hashed.iter().filter(|&&it| it).count()
    }

    #[test]
    fn a_sample_never_claims_that_data_is_the_same() {
        let data = Vec::from_iter((0..1 << 20).map(|index| (index % 251) as u8));
        let mut changed = data.clone();
        changed[1000] ^= 1;
        let sampled = Digest::sample(&data);
        assert_eq!(sampled.compare(&Digest::sample(&changed)), Likeness::Alike);
        assert_eq!(sampled.compare(&in_full(&data)), Likeness::Alike);
        let whole = in_full(&data);
        assert_eq!(whole.compare(&in_full(&changed)), Likeness::Different);
        assert_eq!(whole.compare(&in_full(&data)), Likeness::Same);
        changed[data.len() - 1] ^= 1;
        assert_eq!(whole.compare(&in_full(&changed)), Likeness::Unrelated);
    }

    #[test]
    fn fresh_data_is_soon_only_sampled() {
        let hashed = hashed((0..10_000).map(|sample| (Direction::Up, sample)));
        assert!(hashed[0]);
        assert_eq!(count(&hashed[4..]), 0);
    }

    #[test]
    fn repeats_are_hashed_at_first_and_then_now_and_again() {
        let hashed = hashed((0..10_000).map(|_| (Direction::Up, 7)));
        assert_eq!(count(&hashed[..20]), 20);
        // Nine seconds earn 450 MB.
        assert!((50..57).contains(&count(&hashed[1000..])));
    }

    #[test]
    fn round_trips_that_begin_late_are_hashed_in_pairs() {
        let downloads = (0..100).map(|sample| (Direction::Down, sample));
        let trips = (100..1000).flat_map(|it| [(Direction::Down, it), (Direction::Up, it)]);
        let hashed = hashed(downloads.chain(trips));
        assert_eq!(hashed[100..104], [false, false, true, true]);
        assert!(hashed[100..].chunks(2).all(|pair| pair[0] == pair[1]));
        assert!(count(&hashed) < 50);
    }
}
