//! The primitives on slices, cut into many pieces.

use std::sync::LazyLock;

use clamber_algorithms::{Engine, Tuning, host};
use clamber_runtime::internal::{self, Route};
use clamber_runtime::{Device, DeviceKind};
use rand::Rng;

use crate::support::data::{self, Affine, Sample};
use crate::support::{assert_identical, device};

const PIECE: usize = 50_000;

/// One piece, the most that are staged as one, and more than there are chunks.
const LENGTHS: [usize; 6] = [0, 1, 1000, 2 * PIECE, 2 * PIECE + 1, 500_009];

fn routed(route: Route) -> Device {
    let device = Device::open().unwrap();
    internal::skip_binary_cache(&device);
    internal::set_route(&device, route, PIECE);
    device
}

/// A GPU's route and kernels, and then the device's own.
fn engines() -> &'static [Engine; 2] {
    static ENGINES: LazyLock<[Engine; 2]> = LazyLock::new(|| {
        let staged = routed(Route::Staged);
        let own = routed(match staged.info().kind {
            DeviceKind::Cpu => Route::Wrapped,
            _ => Route::Direct,
        });
        [
            Engine::with_tuning(&staged, Tuning::gpu(&staged)),
            Engine::new(&own),
        ]
    });
    &ENGINES
}

fn check_exact<T: Sample>(engine: &Engine) {
    for len in LENGTHS {
        // No vector is aligned.
        let values = &data::array(len + 1, T::summand)[1..];
        let mut sums = vec![T::zeroed()];
        for (position, &value) in values.iter().enumerate() {
            sums.push(sums[position].plus(value));
        }
        let case = format!("{len} values");
        assert_eq!(engine.sum_slice(values).unwrap(), sums[len], "{case}");
        assert_identical(&engine.scan_slice(values, true).unwrap(), &sums[1..], &case);
        assert_identical(
            &engine.scan_slice(values, false).unwrap(),
            &sums[..len],
            &case,
        );
    }
}

#[test]
fn sums_and_scans_go_on_from_piece_to_piece() {
    for engine in engines() {
        check_exact::<f32>(engine);
        check_exact::<i64>(engine);
    }
}

/// Each piece adds less than half a unit in the last place of the total.
#[test]
fn rounding_errors_are_carried_between_pieces() {
    const LARGE: f32 = (1u64 << 40) as f32;
    let mut values = vec![1.0; 500_000];
    (values[0], values[499_999]) = (LARGE, -LARGE);
    for engine in engines() {
        assert_eq!(engine.sum_slice(&values).unwrap(), 499_998.0);
        let sums = engine.scan_slice(&values, true).unwrap();
        let error = f64::from(sums[499_998]) - f64::from(LARGE) - 499_998.0;
        assert!(error.abs() <= f64::from(LARGE * f32::EPSILON), "{error}");
    }
}

#[test]
fn floats_repeat_bit_for_bit_and_infinities_reach_only_what_follows() {
    let mut values = data::array(300_007, |rng| rng.random_range(-9.0f32..9.0).powi(9));
    for engine in engines() {
        values[200_000] = 0.5;
        let sum = |values: &[f32]| engine.sum_slice(values).unwrap();
        assert_identical(&[(); 5].map(|()| sum(&values)), &[sum(&values); 5], "sums");
        let finite = engine.scan_slice(&values, true).unwrap();
        values[200_000] = f32::INFINITY;
        assert_eq!(sum(&values), f32::INFINITY);
        let sums = engine.scan_slice(&values, true).unwrap();
        assert_identical(&sums[..200_000], &finite[..200_000], "a second scan");
        assert!(sums[200_000..].iter().all(|&sum| sum == f32::INFINITY));
    }
}

#[test]
fn the_first_extreme_wins_in_whichever_piece_it_is() {
    for engine in engines() {
        assert_eq!(engine.extreme_of_slice::<f32>(&[], true).unwrap(), None);
        for first in [0, PIECE / 4 - 1, PIECE / 4, 150_000] {
            for (smallest, winner) in [(true, -2.0), (false, 2.0), (true, f32::NAN)] {
                let mut values = data::array(200_003, |rng| rng.random_range(-1.0..1.0));
                (values[first], values[200_002]) = (winner, winner);
                let (index, value) = engine.extreme_of_slice(&values, smallest).unwrap().unwrap();
                assert_eq!((index, value.to_bits()), (first, winner.to_bits()));
            }
        }
    }
}

#[test]
fn pieces_are_reduced_in_order() {
    for len in [0, 5, 100_003] {
        let steps = data::array(len, Affine::any);
        let expected = steps.iter().copied().fold(Affine::IDENTITY, Affine::then);
        let found = host::reduce(&engines()[0].device, &steps, Affine::IDENTITY, Affine::THEN);
        assert_eq!(found.unwrap(), expected);
    }
}

#[test]
fn a_slice_is_sorted_where_it_is() {
    for device in [device(), &engines()[0].device] {
        for len in LENGTHS {
            let mut keys = data::array(len + 2, <u32 as Sample>::any);
            let mut expected = keys.clone();
            expected[1..=len].sort_unstable();
            host::sort(device, &mut keys[1..=len]).unwrap();
            assert_identical(&keys, &expected, &format!("{len} keys"));
        }
    }
}

#[test]
fn a_sum_needs_no_buffer_of_its_inputs_size() {
    let device = routed(Route::Staged);
    let values = vec![3u32; 1_000_000];
    assert_eq!(host::sum(&device, &values).unwrap(), 3_000_000);
    let counters = device.counters();
    assert_eq!(counters.bytes_uploaded, 4_000_000);
    // Each piece has two launches, and none has a buffer of its own.
    assert_eq!(counters.launches, 2 * 80);
    assert!(counters.allocations <= 12, "{counters:?}");
}
