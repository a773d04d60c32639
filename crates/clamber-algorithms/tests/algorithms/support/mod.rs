//! The shared device, the tunings that each case runs under, and comparisons that print briefly.

pub mod data;

use std::fmt::{Debug, Display};
use std::sync::LazyLock;

use clamber_algorithms::{Engine, Tuning};
use clamber_runtime::{Buffer, Device, Element, internal};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

pub fn device() -> &'static Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| {
        let device = Device::open().unwrap();
        // This process builds each program once, and the driver's own cache serves the next run.
        internal::skip_binary_cache(&device);
        device
    });
    &DEVICE
}

/// What users get on this device.
pub fn native() -> Engine {
    Engine::with_tuning(device(), Tuning::for_device(device()))
}

/// The GPU's kernels, whatever the device.
pub fn gpu() -> Engine {
    Engine::with_tuning(device(), Tuning::gpu(device()))
}

/// The GPU's kernels on their rare paths: a tile recomputes its predecessors rather than wait for
/// them, and a sort splits its input into many portions.
pub fn stalled() -> Engine {
    let mut tuning = Tuning::gpu(device());
    tuning.set("lookback.spin_limit", 0).unwrap();
    tuning.set("sort.portion_tiles", 2).unwrap();
    Engine::with_tuning(device(), tuning)
}

/// Runs each `fn(&Engine)` under each listed tuning, as the tests `NAME::TUNING`.
/// `NAME = FUNCTION` gives a name to an instance of a generic function.
macro_rules! cases {
    ($tunings:tt: $($name:ident $(= $function:expr)?),+ $(,)?) => {
        $($crate::support::cases!(@case $tunings $name $(= $function)?);)+
    };
    (@case $tunings:tt $name:ident) => {
        $crate::support::cases!(@case $tunings $name = $name);
    };
    (@case [$($tuning:ident),+] $name:ident = $function:expr) => {
        mod $name {
            use super::*;
            $(
                #[test]
                fn $tuning() {
                    let case: fn(&Engine) = $function;
                    case(&$crate::support::$tuning());
                }
            )+
        }
    };
}
pub(crate) use cases;

pub fn upload<T: Element>(values: &[T]) -> Buffer<T> {
    device().upload(values).unwrap()
}

/// Asserts that two arrays hold the same bits, which tells zeros and NaNs apart.
#[track_caller]
pub fn assert_identical<T: Element + Debug>(found: &[T], expected: &[T], case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}: the length");
    for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            bytemuck::bytes_of(found) == bytemuck::bytes_of(expected),
            "{case}: {found:?}, not {expected:?}, at position {position}"
        );
    }
}

/// Asserts that a call failed with a message that holds each of `words`.
#[track_caller]
pub fn assert_refused<T, E: Display>(result: Result<T, E>, words: &[&str]) {
    let Err(error) = result else {
        panic!("succeeded, where an error about {words:?} was due");
    };
    let message = error.to_string();
    for word in words {
        assert!(message.contains(word), "no `{word}` in: {message}");
    }
}

/// Runs `check`, which panics to fail, on the same generated inputs every time.
pub fn for_all<S: Strategy>(inputs: S, check: impl Fn(S::Value)) {
    let config = Config {
        cases: 40,
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let outcome = TestRunner::new_with_rng(config, rng).run(&inputs, |input| {
        check(input);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}
