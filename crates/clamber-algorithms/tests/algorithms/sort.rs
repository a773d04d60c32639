//! Stable sorting of keys and of pairs.

use clamber_algorithms::Engine;
use clamber_runtime::Error;
use proptest::collection::vec;
use proptest::prelude::any;
use rand::Rng;

use crate::support::data::{self, Sample};
use crate::support::{assert_identical, cases, for_all, upload};

cases!([native, gpu, stalled]:
    keys_u32 = keys::<u32>,
    pairs_f32_u32 = pairs::<f32, u32>,
    keys_that_differ_in_one_byte,
);
cases!([native, gpu]:
    keys_i32 = keys::<i32>,
    keys_f32 = keys::<f32>,
    keys_u64 = keys::<u64>,
    keys_f64 = keys::<f64>,
    pairs_u32_f64 = pairs::<u32, f64>,
    pairs_i64_u64 = pairs::<i64, u64>,
    arbitrary_bits,
    a_truncated_buffer_sorts_only_what_is_left,
    mismatched_pairs_are_refused_and_left_alone,
);

/// Equal keys with different bits, the zeros and the NaNs, show whether the sort is stable.
fn check_keys<K: Sample>(engine: &Engine, keys: &[K], case: &str) {
    let mut buffer = upload(keys);
    engine.sort(&mut buffer).unwrap();
    let mut expected = keys.to_vec();
    expected.sort_by(|a, b| a.order(*b));
    assert_identical(&buffer.to_vec().unwrap(), &expected, case);
}

fn keys<K: Sample>(engine: &Engine) {
    for (case, keys) in data::inputs::<K>() {
        check_keys(engine, &keys, &case);
    }
}

fn pairs<K: Sample, V: Sample>(engine: &Engine) {
    for (case, keys) in data::inputs::<K>() {
        let mut rng = data::rng(1);
        let values: Vec<V> = keys.iter().map(|_| V::any(&mut rng)).collect();
        let (mut key_buffer, mut value_buffer) = (upload(&keys), upload(&values));
        engine
            .sort_pairs(&mut key_buffer, &mut value_buffer)
            .unwrap();

        let order = data::ascending_positions(&keys);
        let (keys, values) = (data::gather(&keys, &order), data::gather(&values, &order));
        assert_identical(
            &key_buffer.to_vec().unwrap(),
            &keys,
            &format!("keys of {case}"),
        );
        assert_identical(
            &value_buffer.to_vec().unwrap(),
            &values,
            &format!("values of {case}"),
        );
    }
}

/// Every other pass sends all its keys to one bucket.
fn keys_that_differ_in_one_byte(engine: &Engine) {
    for shift in [0, 8, 16, 24] {
        let keys = data::array(50_021, |rng| {
            0x5a5a_5a5a ^ (rng.random_range(0..256u32) << shift)
        });
        check_keys(engine, &keys, &format!("bits from {shift}"));
    }
}

fn arbitrary_bits(engine: &Engine) {
    for_all(vec(any::<u32>(), 0..20_000), |bits| {
        check_keys::<f32>(engine, bytemuck::cast_slice(&bits), "generated");
    });
}

fn a_truncated_buffer_sorts_only_what_is_left(engine: &Engine) {
    let mut buffer = upload(&[9u32, 7, 8, 1, 0]);
    buffer.truncate(3);
    engine.sort(&mut buffer).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [7, 8, 9]);
}

fn mismatched_pairs_are_refused_and_left_alone(engine: &Engine) {
    let (mut keys, mut values) = (upload(&[3.0f32, 2.0, 1.0]), upload(&[5u32, 4]));
    let result = engine.sort_pairs(&mut keys, &mut values);
    assert!(
        matches!(
            result,
            Err(Error::LengthMismatch {
                expected: 3,
                found: 2,
                ..
            })
        ),
        "{result:?}"
    );
    assert_eq!(keys.to_vec().unwrap(), [3.0, 2.0, 1.0]);
    assert_eq!(values.to_vec().unwrap(), [5, 4]);
}
