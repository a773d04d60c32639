//! Arrays past the reach of a signed 32-bit byte offset.

use clamber_algorithms::Engine;
use clamber_runtime::Buffer;

use crate::support::{self, device};

const LEN: usize = (1 << 29) + 12_345;

/// Elements on the host at a time.
const WINDOW: usize = 1 << 24;

/// A permutation of `0..LEN`, since the multiplier is a prime above `LEN`.
fn scattered(position: usize) -> u32 {
    (position as u64 * 2_654_435_761 % LEN as u64) as u32
}

/// Asserts that `buffer` holds exactly the elements of `expected`.
fn assert_holds(buffer: &Buffer<u32>, mut expected: impl Iterator<Item = u32>, case: &str) {
    for start in (0..buffer.len()).step_by(WINDOW) {
        let mut window = vec![0; WINDOW.min(buffer.len() - start)];
        buffer.read(start, &mut window).unwrap();
        for (position, value) in (start..).zip(window) {
            assert_eq!(
                Some(value),
                expected.next(),
                "{case} at position {position}"
            );
        }
    }
    assert_eq!(expected.next(), None, "{case} ends early");
}

fn check(engine: &Engine) {
    let values = || (0..LEN).map(scattered);
    let mut buffer = device().zeros::<u32>(LEN).unwrap();
    for start in (0..LEN).step_by(WINDOW) {
        let window: Vec<u32> = (start..LEN.min(start + WINDOW)).map(scattered).collect();
        buffer.write(start, &window).unwrap();
    }

    assert_eq!(
        engine.sum(&buffer).unwrap(),
        values().fold(0, u32::wrapping_add)
    );
    let sums = values().scan(0u32, |sum, value| {
        *sum = sum.wrapping_add(value);
        Some(*sum)
    });
    assert_holds(&engine.inclusive_scan(&buffer).unwrap(), sums, "the scan");
    let kept = values().filter(|&x| x >= 100);
    assert_holds(
        &engine.filter(&buffer, "x >= 100").unwrap(),
        kept,
        "the filter",
    );

    engine.sort(&mut buffer).unwrap();
    assert_holds(&buffer, 0..LEN as u32, "the sort");

    // Now the largest elements lie beyond 2^31 bytes.
    assert_eq!(
        engine.argmax(&buffer).unwrap(),
        Some((LEN - 1, LEN as u32 - 1))
    );
    let last_hundred: Vec<u64> = (0..LEN as u64).rev().take(100).collect();
    assert_eq!(
        engine
            .top_k(&buffer, 100)
            .unwrap()
            .indices
            .to_vec()
            .unwrap(),
        last_hundred
    );
}

#[test]
#[ignore = "needs about 7 GB of device memory, and minutes on a CPU"]
fn more_than_two_gibibytes() {
    check(&support::native());
    check(&support::gpu());
}
