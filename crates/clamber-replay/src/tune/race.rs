//! Times the finalists in turns, until their ranking is beyond noise.
//!
//! A machine's speed drifts, and jumps. So two variants are only ever compared by the ratios of
//! their times within each round, and nothing is assumed of how those are distributed.

use std::time::{Duration, Instant};

use crate::fault::Result;

/// There are at least so many rounds, and at most.
const ROUNDS: (usize, usize) = (7, 200);

/// Slow kernels get only so many, once the time is up.
const FEWEST_ROUNDS: usize = 3;

/// A variant's turn takes about so many seconds, in at most so many runs.
const TURN: (f64, usize) = (0.003, 30);

/// The width of an interval of confidence, in standard deviations of the sign test.
const CONFIDENCE: f64 = 2.5;

/// Times that differ by less than this share are a tie.
const RESOLUTION: f64 = 0.01;

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let at = |index: usize| sorted.get(index).copied().unwrap_or(f64::INFINITY);
    (at(sorted.len().saturating_sub(1) / 2) + at(sorted.len() / 2)) / 2.0
}

/// One variant's time as a share of another's: the median, and an interval that very likely has
/// the true one.
#[derive(Clone, Copy, Debug)]
pub struct Ratio {
    /// The median over the rounds.
    pub median: f64,
    /// The least that it may be.
    pub low: f64,
    /// The most.
    pub high: f64,
}

impl Ratio {
    fn of(one: &[f64], other: &[f64]) -> Self {
        let mut ratios = Vec::from_iter(
            one.iter()
                .zip(other)
                .map(|(a, b)| a.max(1e-9) / b.max(1e-9)),
        );
        ratios.sort_by(f64::total_cmp);
        let count = ratios.len() as f64;
        let outside = (((count - CONFIDENCE * count.sqrt()) / 2.0).max(0.0)) as usize;
        Self {
            median: median(&ratios),
            low: ratios[outside],
            high: ratios[ratios.len() - 1 - outside],
        }
    }

    /// Whether the one is faster beyond noise, and by enough to matter.
    pub fn is_gain(self) -> bool {
        self.high < 1.0 && self.median < 1.0 - RESOLUTION
    }
}

/// `guesses` has a rough time for each finalist, with the original first. `time` times so many runs
/// of the one at an index, or gives `None` if that has failed, which the original may not.
///
/// Returns the original's seconds, and each finalist's share of that.
pub fn race(
    guesses: &[f64],
    budget: Duration,
    mut time: impl FnMut(usize, usize) -> Result<Option<Vec<f64>>>,
) -> Result<(f64, Vec<Option<Ratio>>)> {
    let (start, mut turns) = (Instant::now(), vec![Vec::new(); guesses.len()]);
    let mut running = Vec::from_iter(0..guesses.len());
    for round in 1..=ROUNDS.1 {
        for &index in &running {
            let runs = ((TURN.0 / guesses[index]) as usize).clamp(1, TURN.1);
            match time(index, runs)? {
                Some(times) => turns[index].push(median(&times)),
                None => turns[index].clear(),
            }
        }
        running.retain(|&it| !turns[it].is_empty());
        // Each round starts with another, so that none always follows the same one.
        running.rotate_left(1);
        let ratio = |one: usize, other: usize| Ratio::of(&turns[one], &turns[other]);
        let leader = running
            .iter()
            .copied()
            .min_by(|&a, &b| ratio(a, 0).median.total_cmp(&ratio(b, 0).median));
        let leader = leader.unwrap_or(0);
        // A finalist is out once it is known not to beat the leader by enough to matter.
        let is_open = |index: usize| {
            let to_leader = ratio(index, leader);
            to_leader.low < 1.0 - RESOLUTION
                || (index == 0 && to_leader.low <= 1.0 && to_leader.high > 1.0 + 2.0 * RESOLUTION)
        };
        if round >= ROUNDS.0 {
            // The original stays, as the measure of the others.
            running.retain(|&it| it == 0 || it == leader || is_open(it));
        }
        let is_settled = round >= ROUNDS.0 && !running.iter().any(|&it| is_open(it));
        if is_settled || (round >= FEWEST_ROUNDS && start.elapsed() > budget) {
            break;
        }
    }
    let ratio = |it: &Vec<f64>| (!it.is_empty()).then(|| Ratio::of(it, &turns[0]));
    Ok((median(&turns[0]), turns.iter().map(ratio).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the second variant is found to gain, and after how many turns. The machine has two
    /// speeds, each of which lasts for a few turns, and stalls now and then.
    fn gains(truths: &[f64], noise: f64, seed: u64) -> (bool, usize) {
        let (mut random, mut turns, mut speed) = (fastrand::Rng::with_seed(seed), 0, 1.0);
        let time = |index: usize, _| {
            turns += 1;
            if noise > 0.0 && random.u8(..6) == 0 {
                speed = 2.6 - speed;
            }
            let stall = if random.f64() < noise / 2.0 { 3.0 } else { 1.0 };
            let jitter = 1.0 + noise * (random.f64() - random.f64());
            Ok(Some(vec![truths[index] * speed * stall * jitter]))
        };
        let ratios = race(truths, Duration::MAX, time).unwrap().1;
        (ratios[1].unwrap().is_gain(), turns)
    }

    #[test]
    fn noise_is_rarely_taken_for_a_gain_and_rarely_hides_one() {
        let count = |truths: &[f64]| (0..200).filter(|&seed| gains(truths, 0.05, seed).0).count();
        let (false_gains, true_gains) = (count(&[1.0, 1.0]), count(&[1.0, 0.95]));
        assert!(
            false_gains <= 10 && true_gains >= 195,
            "{false_gains}, {true_gains}"
        );
        assert_eq!(gains(&[1.0, 0.5, 2.0], 0.0, 1), (true, 3 * ROUNDS.0));
    }
}
