//! Random kernels and accesses, run with checks on a real device and judged by independent oracles.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `CLAMBER_DEVICE` | Part of the device's name; by default the first device |
//! | `CLAMBER_TEST_SEEDS` | A range such as `10..50`, in place of each test's own few seeds |

mod assignment;
mod contention;
mod copies;
mod flow;
mod front_end;
mod fuzz;
mod host;
mod idioms;
mod numerics;
mod printf;
mod proofs;
mod table;

use std::ops::Range;

/// A generator for each seed in `usual`, unless the environment names others.
fn seeded(usual: Range<u64>) -> impl Iterator<Item = (u64, fastrand::Rng)> {
    let seeds = std::env::var("CLAMBER_TEST_SEEDS").map_or(usual, |text| {
        let (start, end) = text.split_once("..").expect("a range of seeds");
        start.parse().unwrap()..end.parse().unwrap()
    });
    assert!(!seeds.is_empty());
    seeds.map(|seed| (seed, fastrand::Rng::with_seed(seed)))
}

fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
