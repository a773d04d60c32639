//! Times the finalists in turns, until their ranking is beyond noise.

use std::time::{Duration, Instant};

use crate::fault::Result;

/// There are at least so many rounds, and at most.
const ROUNDS: (usize, usize) = (5, 200);

/// A variant's turn takes about so many seconds, in at most so many runs.
const TURN: (f64, usize) = (0.003, 30);

/// Two times differ if they are so many standard errors apart.
const CONFIDENCE: f64 = 2.5;

/// Times that are known to differ by less than this share are a tie.
const RESOLUTION: f64 = 0.01;

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let at = |index: usize| sorted.get(index).copied().unwrap_or(f64::INFINITY);
    (at(sorted.len().saturating_sub(1) / 2) + at(sorted.len() / 2)) / 2.0
}

/// A variant's time, from several turns.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The median.
    pub seconds: f64,
    /// Its standard error.
    pub error: f64,
}

impl Estimate {
    fn of(turns: &[f64]) -> Self {
        let seconds = median(turns);
        let deviation = median(&Vec::from_iter(turns.iter().map(|it| (it - seconds).abs())));
        // For normal noise, this factor takes the median deviation to the error of the median.
        Self {
            seconds,
            error: 1.86 * deviation / (turns.len() as f64).sqrt(),
        }
    }

    fn margin(self, other: Self) -> f64 {
        CONFIDENCE * self.error.hypot(other.error)
    }

    /// Whether it is faster than another beyond noise, and by enough to matter.
    pub fn beats(self, other: Self) -> bool {
        other.seconds - self.seconds > self.margin(other).max(RESOLUTION * other.seconds)
    }
}

/// `guesses` has a rough time for each finalist. `time` times so many runs of the one at an index,
/// or gives `None` if that has failed. After `budget`, only the least rounds are finished.
pub fn race(
    guesses: &[f64],
    budget: Duration,
    mut time: impl FnMut(usize, usize) -> Result<Option<Vec<f64>>>,
) -> Result<Vec<Option<Estimate>>> {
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
        let step = running.len().min(1);
        running.rotate_left(step);
        let estimates = running.iter().map(|&it| Estimate::of(&turns[it]));
        let Some(leader) = estimates.min_by(|a, b| a.seconds.total_cmp(&b.seconds)) else {
            break;
        };
        if round >= ROUNDS.0 {
            running.retain(|&it| !leader.beats(Estimate::of(&turns[it])));
            let is_tied = |&it: &usize| {
                leader.margin(Estimate::of(&turns[it])) <= RESOLUTION * leader.seconds
            };
            if running.len() == 1 || running.iter().all(is_tied) || start.elapsed() > budget {
                break;
            }
        }
    }
    Ok(turns
        .iter()
        .map(|it| (!it.is_empty()).then(|| Estimate::of(it)))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The estimates for true times under noise and occasional stalls, and the number of turns.
    fn noisy(truths: &[f64], noise: f64, seed: u64) -> (Vec<Estimate>, usize) {
        let (mut random, mut turns) = (fastrand::Rng::with_seed(seed), 0);
        let time = |index: usize, _| {
            turns += 1;
            let stall = if random.u8(..20) == 0 { 3.0 } else { 1.0 };
            Ok(Some(vec![
                truths[index] * stall * (1.0 + noise * (random.f64() - random.f64())),
            ]))
        };
        let estimates = race(truths, Duration::MAX, time).unwrap();
        (estimates.into_iter().flatten().collect(), turns)
    }

    #[test]
    fn noise_is_rarely_taken_for_a_gain_and_rarely_hides_one() {
        let count = |truths: &[f64]| {
            (0..200)
                .filter(|&seed| {
                    let found = noisy(truths, 0.1, seed).0;
                    found[1].beats(found[0])
                })
                .count()
        };
        assert!(count(&[1.0, 1.0]) <= 30, "{}", count(&[1.0, 1.0]));
        assert!(count(&[1.0, 0.95]) >= 190, "{}", count(&[1.0, 0.95]));
        assert_eq!(noisy(&[1.0, 0.5, 2.0], 0.01, 1).1, 3 * ROUNDS.0);
    }
}
