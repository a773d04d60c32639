//! Inclusive and exclusive running sums.

use clamber_algorithms::Engine;
use proptest::collection::vec;
use proptest::prelude::any;
use rand::Rng;

use crate::support::data::{self, LENGTHS, Sample};
use crate::support::{self, assert_identical, cases, for_all, upload};

cases!([native, gpu, stalled]:
    scans_u32 = scans::<u32>,
    scans_f32 = scans::<f32>,
    scans_i64 = scans::<i64>,
    ten_million_tenths_stay_accurate,
    float_scans_repeat_bit_for_bit,
    infinities_and_nan_reach_only_what_follows,
);
cases!([native, gpu]:
    scans_i32 = scans::<i32>,
    scans_u64 = scans::<u64>,
    scans_f64 = scans::<f64>,
    arbitrary_arrays,
    errors_stay_small_beside_the_terms,
    an_exclusive_sum_is_untouched_by_its_own_element,
);

fn inclusive<T: Sample>(engine: &Engine, values: &[T]) -> Vec<T> {
    engine
        .inclusive_scan(&upload(values))
        .unwrap()
        .to_vec()
        .unwrap()
}

fn exclusive<T: Sample>(engine: &Engine, values: &[T]) -> Vec<T> {
    engine
        .exclusive_scan(&upload(values))
        .unwrap()
        .to_vec()
        .unwrap()
}

fn check_exact<T: Sample>(engine: &Engine, values: &[T]) {
    let len = values.len();
    let mut sums = vec![T::zeroed()];
    for (position, &value) in values.iter().enumerate() {
        sums.push(sums[position].plus(value));
    }
    assert_identical(
        &inclusive(engine, values),
        &sums[1..],
        &format!("{len} inclusive"),
    );
    assert_identical(
        &exclusive(engine, values),
        &sums[..len],
        &format!("{len} exclusive"),
    );
}

fn scans<T: Sample>(engine: &Engine) {
    for &len in LENGTHS {
        check_exact(engine, &data::array(len, T::summand));
    }
}

fn arbitrary_arrays(engine: &Engine) {
    for_all(vec(any::<u32>(), 0..20_000), |values| {
        check_exact(engine, &values)
    });
}

/// Each sum must be within a few roundings of the sum of its terms' magnitudes.
fn check_accurate(engine: &Engine, values: &[f32]) {
    let (mut exact, mut magnitude) = (0.0, 0.0);
    for (position, (&value, sum)) in values.iter().zip(inclusive(engine, values)).enumerate() {
        exact += f64::from(value);
        magnitude += f64::from(value.abs());
        assert!(
            (f64::from(sum) - exact).abs() <= 16.0 * f64::from(f32::EPSILON) * magnitude,
            "{sum}, not {exact}, at position {position}"
        );
    }
}

fn ten_million_tenths_stay_accurate(engine: &Engine) {
    check_accurate(engine, &vec![0.1; 10_000_000]);
}

fn errors_stay_small_beside_the_terms(engine: &Engine) {
    check_accurate(engine, &wide_ranging());
    // Each of these alone is less than half a unit in the last place of the total.
    let mut after_a_large_term = vec![1.0; 1_000_003];
    after_a_large_term[0] = 1e8;
    check_accurate(engine, &after_a_large_term);
}

/// Terms of both signs and many sizes, whose rounded sum depends on the order of addition.
fn wide_ranging() -> Vec<f32> {
    data::array(1_000_003, |rng| rng.random_range(-9.0f32..9.0).powi(9))
}

fn float_scans_repeat_bit_for_bit(engine: &Engine) {
    let values = wide_ranging();
    let first = inclusive(engine, &values);
    for _ in 0..5 {
        assert_identical(&inclusive(engine, &values), &first, "a second scan");
    }
}

/// Whether a tile stalls depends on timing, so it must not change the rounding.
#[test]
fn a_stalled_float_scan_rounds_as_a_prompt_one_does() {
    let values = wide_ranging();
    let prompt = inclusive(&support::gpu(), &values);
    assert_identical(&inclusive(&support::stalled(), &values), &prompt, "stalled");
}

fn infinities_and_nan_reach_only_what_follows(engine: &Engine) {
    let (infinite_from, nan_from) = (40_001, 90_002);
    for spoiler in [f32::NEG_INFINITY, f32::NAN] {
        let mut values = vec![1.0; 150_000];
        (values[infinite_from], values[nan_from]) = (f32::INFINITY, spoiler);
        let sums = inclusive(engine, &values);
        let counts: Vec<f32> = (1..=infinite_from).map(|count| count as f32).collect();
        assert_identical(&sums[..infinite_from], &counts, "before the infinity");
        assert!(
            sums[infinite_from..nan_from]
                .iter()
                .all(|&sum| sum == f32::INFINITY)
        );
        assert!(sums[nan_from..].iter().all(|sum| sum.is_nan()));
    }
}

/// An exclusive sum computed by subtracting from the inclusive one fails this.
fn an_exclusive_sum_is_untouched_by_its_own_element(engine: &Engine) {
    for large in [1e30, f32::INFINITY, f32::NAN] {
        for position in [0, 5, 31, 32, 4_095, 20_000] {
            let mut values = vec![1.0f32; 30_000];
            values[position] = large;
            let sum = exclusive(engine, &values)[position];
            assert_eq!(sum, position as f32, "before {large}");
        }
    }
}
