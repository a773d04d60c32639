//! The largest and the smallest `k` elements.

use clamber_algorithms::{Engine, TopK};
use clamber_runtime::Error;
use rand::Rng;

use crate::support::data::{self, Sample};
use crate::support::{assert_identical, cases, upload};

cases!([native, gpu, stalled]: every_k_with_heavy_ties);
cases!([native, gpu]:
    both_ends_f32 = both_ends::<f32>,
    top_u32 = top::<u32>,
    bottom_i32 = bottom::<i32>,
    bottom_u64 = bottom::<u64>,
    top_i64 = top::<i64>,
    top_f64 = top::<f64>,
    winners_that_a_sample_would_misjudge,
    k_above_the_length_is_refused,
);

#[derive(Clone, Copy, Debug)]
enum End {
    Top,
    Bottom,
}

/// NaN sorts last, so it is the first of the top and the last of the bottom.
fn check<T: Sample>(engine: &Engine, end: End, values: &[T], ks: &[usize], case: &str) {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| match end {
        End::Top => values[b].order(values[a]),
        End::Bottom => values[a].order(values[b]),
    });
    let buffer = upload(values);
    for &k in ks.iter().filter(|&&k| k <= values.len()) {
        let found: TopK<T> = match end {
            End::Top => engine.top_k(&buffer, k).unwrap(),
            End::Bottom => engine.bottom_k(&buffer, k).unwrap(),
        };
        let case = format!("{end:?} {k} of {case}");
        let indices: Vec<u64> = order[..k].iter().map(|&index| index as u64).collect();
        assert_identical(&found.indices.to_vec().unwrap(), &indices, &case);
        let best = data::gather(values, &order[..k]);
        assert_identical(&found.values.to_vec().unwrap(), &best, &case);
    }
    assert_identical(&buffer.to_vec().unwrap(), values, "the input afterwards");
}

fn check_inputs<T: Sample>(engine: &Engine, end: End) {
    for (case, values) in data::inputs::<T>() {
        check(engine, end, &values, &[1, 100, values.len() / 8], &case);
    }
}

fn top<T: Sample>(engine: &Engine) {
    check_inputs::<T>(engine, End::Top);
}

fn bottom<T: Sample>(engine: &Engine) {
    check_inputs::<T>(engine, End::Bottom);
}

fn both_ends<T: Sample>(engine: &Engine) {
    top::<T>(engine);
    bottom::<T>(engine);
}

fn every_k_with_heavy_ties(engine: &Engine) {
    for end in [End::Top, End::Bottom] {
        let short = data::array(40, |rng| data::pick(f32::EDGES, rng));
        check(engine, end, &short, &Vec::from_iter(0..=40), "40 edges");
        let len = 100_003;
        let long = data::array(len, |rng| data::pick(f32::EDGES, rng));
        let ks = [0, 1, 2, 255, 256, 257, 1_025, 4_097, len / 2, len - 1, len];
        check(engine, end, &long, &ks, "100003 edges");
    }
}

/// A threshold guessed from part of the input is far too high or far too low for these.
fn winners_that_a_sample_would_misjudge(engine: &Engine) {
    let len = 1 << 21;
    let noise = data::array(len, |rng| rng.random_range(0..1_000u32));
    let raised = |wins: &dyn Fn(usize) -> bool| -> Vec<u32> {
        let values = noise.iter().enumerate();
        values
            .map(|(i, &x)| if wins(i) { x + 1_000_000 } else { x })
            .collect()
    };
    let patterns = [
        ("winners first", raised(&|i| i < 150)),
        ("winners last", raised(&|i| i >= len - 150)),
        (
            "winners at multiples of 16384",
            raised(&|i| i % 16_384 == 0),
        ),
        ("losers at multiples of 16", raised(&|i| i % 16 != 0)),
        ("a ramp", (0..len as u32).collect()),
    ];
    for (case, values) in patterns {
        check(engine, End::Top, &values, &[1, 100, 1_000], case);
    }
}

fn k_above_the_length_is_refused(engine: &Engine) {
    for (len, k) in [(0, 1), (5, 6), (5, usize::MAX)] {
        let buffer = upload(&vec![1.0f32; len]);
        for result in [engine.top_k(&buffer, k), engine.bottom_k(&buffer, k)] {
            let Err(Error::TooMany {
                requested,
                available,
                ..
            }) = result
            else {
                panic!("{k} of {len} was not refused as too many");
            };
            assert_eq!((requested, available), (k, len));
        }
    }
    check::<f32>(engine, End::Top, &[], &[0], "nothing");
}
