//! Sums, extremes, and reduction with a user's operator.

use std::cmp::Ordering;

use clamber_algorithms::Engine;
use clamber_runtime::internal;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::support::data::{self, Affine, LENGTHS, Sample};
use crate::support::{assert_identical, assert_refused, cases, upload};

cases!([native, gpu]:
    sums_u32 = sums::<u32>,
    sums_i32 = sums::<i32>,
    sums_u64 = sums::<u64>,
    sums_i64 = sums::<i64>,
    sums_f32 = sums::<f32>,
    sums_f64 = sums::<f64>,
    ten_million_tenths_make_a_million,
    large_terms_cancel_and_leave_the_small,
    float_sums_repeat_bit_for_bit,
    sums_carry_infinities_and_nan,
    extremes_f32 = extremes::<f32>,
    extremes_i64 = extremes::<i64>,
    least_u32 = least::<u32>,
    least_f64 = least::<f64>,
    greatest_i32 = greatest::<i32>,
    greatest_u64 = greatest::<u64>,
    the_zeros_tie,
    an_extreme_is_found_wherever_it_is,
    an_expression_need_not_commute,
    a_function_body_reduces_structs_in_order,
    a_faulty_operator_is_quoted,
    stores_that_only_a_copy_reads_are_kept,
    a_pointer_into_a_struct_is_followed_or_refused,
);

fn sums<T: Sample>(engine: &Engine) {
    for &len in LENGTHS {
        let values = data::array(len, T::summand);
        let expected = values.iter().copied().fold(T::zeroed(), T::plus);
        assert_eq!(
            engine.sum(&upload(&values)).unwrap(),
            expected,
            "{len} values"
        );
    }
}

/// Adding these one by one in `f32` is off by 9%.
fn ten_million_tenths_make_a_million(engine: &Engine) {
    let sum = engine.sum(&upload(&vec![0.1f32; 10_000_000])).unwrap();
    assert!((sum - 1e6).abs() <= 1e6 * 2.0 * f32::EPSILON, "{sum}");
    let sum = engine.sum(&upload(&vec![0.1f64; 10_000_000])).unwrap();
    assert!((sum - 1e6).abs() <= 1e6 * 2.0 * f64::EPSILON, "{sum}");
}

/// 50,000 quarters, shuffled among pairs of opposite terms of about `large`.
fn cancelling(large: f64) -> Vec<f64> {
    let terms = data::array(50_000, |rng| large * rng.random_range(0.5..1.0));
    let mut values: Vec<f64> = terms.iter().flat_map(|&x| [x, -x, 0.25]).collect();
    values.shuffle(&mut data::rng(1));
    values
}

fn large_terms_cancel_and_leave_the_small(engine: &Engine) {
    let singles: Vec<f32> = cancelling(1e5).into_iter().map(|x| x as f32).collect();
    let sum = engine.sum(&upload(&singles)).unwrap();
    assert!((sum - 12_500.0).abs() < 0.01, "{sum}");
    let sum = engine.sum(&upload(&cancelling(1e13))).unwrap();
    assert!((sum - 12_500.0).abs() < 1e-6, "{sum}");
}

fn float_sums_repeat_bit_for_bit(engine: &Engine) {
    let values = data::array(1_000_003, |rng| rng.random_range(-9.0f32..9.0).powi(9));
    let sum = || engine.sum(&upload(&values)).unwrap();
    let sums: Vec<f32> = (0..10).map(|_| sum()).collect();
    assert_identical(&sums, &[sum(); 10], "ten sums");
}

/// Compensated summation turns an infinity into NaN unless it takes care.
fn sums_carry_infinities_and_nan(engine: &Engine) {
    let infinity = f32::INFINITY;
    for len in [2, 1_000, 100_003] {
        let sum_with = |first: f32, last: f32| {
            let mut values = vec![1.5; len];
            (values[0], values[len - 1]) = (first, last);
            engine.sum(&upload(&values)).unwrap()
        };
        assert_eq!(sum_with(infinity, 1.0), infinity, "{len} values");
        assert_eq!(sum_with(1.0, -infinity), -infinity, "{len} values");
        assert_eq!(sum_with(f32::MAX, f32::MAX), infinity, "{len} values");
        assert!(sum_with(infinity, -infinity).is_nan(), "{len} values");
        assert!(sum_with(1.0, f32::NAN).is_nan(), "{len} values");
    }
}

/// The first NaN, or else the first element that no other is `beyond`.
fn first_extreme<T: Sample>(values: &[T], beyond: Ordering) -> Option<usize> {
    let further = |best: usize, next: usize| {
        if values[next].order(values[best]) == beyond {
            next
        } else {
            best
        }
    };
    let first_nan = values.iter().position(|x| x.is_unordered());
    first_nan.or_else(|| (0..values.len()).reduce(further))
}

#[track_caller]
fn assert_extreme<T: Sample>(
    found: Option<(usize, T)>,
    values: &[T],
    beyond: Ordering,
    case: &str,
) {
    let expected = first_extreme(values, beyond);
    assert_eq!(found.map(|(position, _)| position), expected, "{case}");
    let (found, expected) = (found.map(|(_, value)| value), expected.map(|at| values[at]));
    assert_identical(found.as_slice(), expected.as_slice(), case);
}

fn least<T: Sample>(engine: &Engine) {
    for (case, values) in data::inputs::<T>() {
        let buffer = upload(&values);
        let found = engine.argmin(&buffer).unwrap();
        assert_extreme(found, &values, Ordering::Less, &case);
        let (min, expected) = (engine.min(&buffer).unwrap(), found.map(|(_, value)| value));
        assert_identical(min.as_slice(), expected.as_slice(), &case);
    }
}

fn greatest<T: Sample>(engine: &Engine) {
    for (case, values) in data::inputs::<T>() {
        let buffer = upload(&values);
        let found = engine.argmax(&buffer).unwrap();
        assert_extreme(found, &values, Ordering::Greater, &case);
        let (max, expected) = (engine.max(&buffer).unwrap(), found.map(|(_, value)| value));
        assert_identical(max.as_slice(), expected.as_slice(), &case);
    }
}

fn extremes<T: Sample>(engine: &Engine) {
    least::<T>(engine);
    greatest::<T>(engine);
}

fn the_zeros_tie(engine: &Engine) {
    for values in [[0.0f32, -0.0], [-0.0, 0.0]] {
        let (buffer, case) = (upload(&values), format!("{values:?}"));
        assert_extreme(
            engine.argmin(&buffer).unwrap(),
            &values,
            Ordering::Less,
            &case,
        );
        assert_extreme(
            engine.argmax(&buffer).unwrap(),
            &values,
            Ordering::Greater,
            &case,
        );
    }
}

fn an_extreme_is_found_wherever_it_is(engine: &Engine) {
    let len = LENGTHS[LENGTHS.len() - 1] + 1;
    let mut buffer = upload(&vec![1.0f32; len]);
    // Each new copy of the maximum comes before the others, and so takes the tie.
    for &position in LENGTHS.iter().rev() {
        buffer.write(position, &[2.0]).unwrap();
        assert_eq!(engine.argmax(&buffer).unwrap(), Some((position, 2.0)));
    }
}

fn an_expression_need_not_commute(engine: &Engine) {
    for &len in LENGTHS {
        let values = data::array(len, |rng| {
            if rng.random_ratio(1, 9) {
                rng.random()
            } else {
                -1
            }
        });
        let last_present = values.iter().copied().rfind(|&x: &i32| x != -1);
        let found = engine.reduce(&upload(&values), -1, "b == -1 ? a : b");
        assert_eq!(found.unwrap(), last_present.unwrap_or(-1), "{len} values");
    }
}

fn a_function_body_reduces_structs_in_order(engine: &Engine) {
    for &len in LENGTHS {
        let maps = data::array(len, Affine::any);
        let expected = maps.iter().copied().fold(Affine::IDENTITY, Affine::then);
        let found = engine.reduce(&upload(&maps), Affine::IDENTITY, Affine::THEN);
        assert_eq!(found.unwrap(), expected, "{len} maps");
    }
}

fn a_faulty_operator_is_quoted(engine: &Engine) {
    let buffer = upload(&[1u32, 2, 3]);
    assert_refused(engine.reduce(&buffer, 0, "a + misspelt"), &["a + misspelt"]);
    assert_eq!(engine.sum(&buffer).unwrap(), 6);
}

/// Mesa 25.0.7 loses the first turn's stores to `next` and to `term` unless they are volatile.
fn stores_that_only_a_copy_reads_are_kept(engine: &Engine) {
    const COMPOSE: &str = "
        Affine c = {1, 0};
        for (int i = 0; i < 2; i++) {
            Affine next = {i ? b.scale : a.scale, i ? b.shift : a.shift};
            Affine copy = next;
            c.shift = c.shift * copy.scale + copy.shift;
            c.scale *= copy.scale;
        }
        return c;";
    let maps = data::array(10_007, Affine::any);
    let expected = maps.iter().copied().fold(Affine::IDENTITY, Affine::then);
    let found = engine.reduce(&upload(&maps), Affine::IDENTITY, COMPOSE);
    assert_eq!(found.unwrap(), expected);

    const ADD_HALVES: &str = "
        struct Halves { uint low, high; };
        uint sum = 0;
        for (int i = 0; i < 2; i++) {
            struct Halves term = {(i ? b : a) & 0xffff, (i ? b : a) >> 16};
            struct Halves copy = term;
            sum += copy.low + (copy.high << 16);
        }
        return sum;";
    let values = data::array(10_007, u32::any);
    let expected = values.iter().copied().fold(0, u32::wrapping_add);
    let found = engine.reduce(&upload(&values), 0, ADD_HALVES);
    assert_eq!(found.unwrap(), expected);
}

fn a_pointer_into_a_struct_is_followed_or_refused(engine: &Engine) {
    let maps = data::array(100, Affine::any);
    let expected = maps.iter().copied().fold(Affine::IDENTITY, Affine::then);
    for (pointer, is_volatile) in [
        ("uint *scale = &a.scale", false),
        ("uint *scale = (uint *)&a", false),
        ("volatile uint *scale = &a.scale", true),
    ] {
        let operator = format!(
            "{pointer}; *scale *= b.scale; a.shift = a.shift * b.scale + b.shift; return a;"
        );
        let found = engine.reduce(&upload(&maps), Affine::IDENTITY, &operator);
        match internal::loses_struct_stores(&engine.device) && !is_volatile {
            true => assert_refused(found, &["operator:1", "Rusticl can lose stores"]),
            false => assert_eq!(found.unwrap(), expected, "{pointer}"),
        }
    }
    let found = engine.reduce(&upload(&maps), Affine::IDENTITY, "a.misspelt");
    assert!(!found.unwrap_err().to_string().contains("Rusticl"));
}
