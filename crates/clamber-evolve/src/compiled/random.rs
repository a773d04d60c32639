//! The source of a genome's choices.

/// Random numbers that follow from a seed. They are not for secrets.
#[derive(Clone, Debug)]
pub struct Random(fastrand::Rng);

impl Random {
    /// Starts the sequence of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    /// A whole number from 0 up to, but not including, `end`.
    ///
    /// # Panics
    /// If `end` is 0.
    #[track_caller]
    pub fn below(&mut self, end: usize) -> usize {
        assert!(end > 0, "there is no number below 0 to choose");
        // Drawing a `usize` would make the sequence depend on the width of pointers.
        self.0.u64(..end as u64) as usize
    }

    /// A number from 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f64 {
        self.0.f64()
    }
}
