//! Answers so long that each query is given the whole device.

use clamber_algorithms::Engine;
use rand::Rng;

use super::METHODS;
use super::oracle::Cloud;
use crate::support::{assert_identical, cases};

cases!([native, gpu]:
    long_answers_skip_what_is_not_finite,
    long_answers_begin_as_short_ones_do,
    long_and_short_ranges_keep_their_order,
);
cases!([native]: long_answers_whose_squares_overflow);

const LONG: usize = 1 << 14;

fn long_answers_skip_what_is_not_finite(engine: &Engine) {
    let points = Cloud::<f32>::lattice(70_001, 3, 30).spoiled(11);
    let queries = Cloud::lattice(4, 3, 30).spoiled(3);
    for method in METHODS {
        let index = points.index(engine, method);
        for k in [LONG, index.len()] {
            points.check_query(&index, &queries, k);
        }
    }
}

fn long_answers_begin_as_short_ones_do(engine: &Engine) {
    let points = Cloud::<f32>::uniform(20_000, 3);
    for method in METHODS {
        let index = points.index(engine, method);
        let [short, long] = [LONG - 1, LONG].map(|k| index.query(&[0.3; 3], k).unwrap());
        assert_identical(&long.indices[..LONG - 1], &short.indices, "rows");
        assert_identical(&long.distances[..LONG - 1], &short.distances, "distances");
    }
}

fn long_and_short_ranges_keep_their_order(engine: &Engine) {
    let points = Cloud::<f32>::uniform(30_000, 3);
    let along = [0.5, 0.0, 9.0, 0.45, 0.55, 1.0, f64::NAN, 0.5];
    let queries = Cloud::new(along.into_iter().flat_map(|x| [x; 3]), 3);
    for method in METHODS {
        points.check_within(&points.index(engine, method), &queries, 0.6);
    }
}

fn long_answers_whose_squares_overflow(engine: &Engine) {
    let points = Cloud::<f32>::draw(20_000, |rng| rng.random::<[f64; 3]>().map(|x| x * 1e30));
    points.check(engine, &points.sample(2), LONG);
}
