//! Ages a shadow in place of clearing it, so that a launch's cost follows what it touches.
//!
//! A launch whose words take `b` bits gets a range of 2^b values above all that the shadow holds.
//! The first of them is its epoch, and any lower word counts as empty. That comparison does not
//! depend on how a kernel shares out its bits, so kernels can take turns with one shadow.

use super::{Plan, Planner};
use crate::{Hidden, layout};

/// A launch with wider words has the shadow cleared, since it would soon use up the epochs.
const MAX_AGED_BITS: u32 = 56;

/// What a launch does with its shadow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShadowUse {
    /// How much it needs.
    pub bytes: u64,
    /// The first so many must start as zeros, and may be left with any value.
    pub reserved: u64,
    /// How many bits it can set in each word after those.
    pub word_bits: u32,
}

/// What a shadow holds after the launches so far. By default, zeros.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShadowAge {
    /// The first so many bytes may hold anything.
    dirty: u64,
    /// Bytes from here on are zeros.
    used: u64,
    /// Each word between the two is below this, or zero.
    next: u64,
}

/// A launch's turn with a shadow.
#[derive(Clone, Copy, Debug)]
pub struct Epoch {
    /// How many bytes at the shadow's start must be set to zero before the launch.
    pub cleared: u64,
    first_word: u64,
}

impl ShadowAge {
    /// Gives the next launch its turn.
    pub fn advance(&mut self, launch: ShadowUse) -> Epoch {
        let (mut first_word, mut cleared) = (0, launch.bytes.min(self.used));
        if launch.word_bits > MAX_AGED_BITS || launch.reserved == launch.bytes {
            self.dirty = self.dirty.max(launch.bytes);
        } else {
            let values = 1 << launch.word_bits;
            // Below 2^64 there is always room to round up to the widest range.
            first_word = self.next.next_multiple_of(values);
            cleared = self.dirty.max(launch.reserved.min(self.used));
            if first_word + (values - 1) >= u64::MAX << MAX_AGED_BITS {
                (first_word, cleared) = (0, std::mem::take(&mut self.used));
            }
            (self.dirty, self.next) = (launch.reserved, first_word + values);
        }
        self.used = self.used.max(launch.bytes);
        Epoch {
            cleared,
            first_word,
        }
    }
}

impl Planner<'_> {
    pub fn shadow_use(&self) -> ShadowUse {
        let id_bits = self.words[layout::ID_BITS_WORD as usize];
        ShadowUse {
            bytes: 8 * self.global_words,
            reserved: 8 * self.reserved_words,
            word_bits: self.kernel.word_bits(id_bits as u32),
        }
    }
}

impl Plan {
    /// What it needs of a shadow in global memory, if it has one.
    pub fn shadow(&self) -> Option<ShadowUse> {
        self.hidden.iter().find_map(|hidden| match hidden {
            Hidden::Shadow(shadow) => Some(*shadow),
            _ => None,
        })
    }

    /// Lets the launch run on a shadow that others have used.
    pub fn set_epoch(&mut self, epoch: Epoch) {
        if let Some(Hidden::Value(words)) = self.hidden.last_mut() {
            words.as_chunks_mut().0[layout::EPOCH_WORD as usize] = epoch.first_word.to_le_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Launches leave the highest values that they may in a real array of words.
    #[test]
    fn no_launch_takes_an_earlier_word_for_its_own() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut age, mut words, mut wraps) = (ShadowAge::default(), [0_u64; 12], 0);
        for _ in 0..50_000 {
            let length = rng.usize(1..=words.len());
            let reserved = if rng.u8(..4) == 0 {
                rng.usize(..=length)
            } else {
                0
            };
            let word_bits = rng.choice([28, 33, 40, 55, 56, 56, 56, 57, 64]).unwrap();
            let before = age.next;
            let epoch = age.advance(ShadowUse {
                bytes: 8 * length as u64,
                reserved: 8 * reserved as u64,
                word_bits,
            });
            wraps += u32::from(age.next < before);
            words[..epoch.cleared as usize / 8].fill(0);
            let bits = u64::MAX >> (64 - word_bits);
            assert_eq!(epoch.first_word & bits, 0);
            for (index, word) in words[..length].iter_mut().enumerate() {
                let is_reserved = index < reserved;
                assert!(*word == 0 || (!is_reserved && *word < epoch.first_word));
                if rng.u8(..3) == 0 {
                    *word = if is_reserved {
                        u64::MAX
                    } else {
                        epoch.first_word | bits
                    };
                }
            }
        }
        assert!(wraps > 10);
    }

    #[test]
    fn kernels_that_take_turns_clear_only_what_one_has_left_dirty() {
        let launch = |bytes, word_bits| ShadowUse {
            bytes,
            reserved: 0,
            word_bits,
        };
        let turns = [launch(1 << 30, 32), launch(1 << 20, 45), launch(64, 64)];
        let mut age = ShadowAge::default();
        for turn in turns.into_iter().cycle().take(30_000) {
            assert!(age.advance(turn).cleared <= 64);
        }
    }
}
