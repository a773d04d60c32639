//! Each metric against its textbook formula, with bounds, pairs and indexes that are built again.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::RangeInclusive;

use clamber_algorithms::{Engine, KnnMethod, KnnMetric, KnnOptions};
use rand::Rng;

use super::METHODS;
use super::full_order::FullOrder;
use super::oracle::{Cloud, Real};
use crate::support::{assert_refused, cases, data, device, upload};

cases!([native, gpu]:
    euclidean,
    cosine_in_few_dimensions = |engine| cosine::<f32>(engine, 3, 1e35),
    haversine_by_tree = |engine| haversine::<f32>(engine, KnnMethod::Tree),
    periodic_box = |engine| periodic(engine, 3),
    inner_product,
);
cases!([native]: haversine_by_brute_force = |engine| haversine::<f64>(engine, KnnMethod::BruteForce));
// Only there do work-items share a row.
cases!([gpu]:
    cosine_in_many_dimensions = |engine| cosine::<f64>(engine, 67, 1e300),
    periodic_box_in_many_dimensions = |engine| periodic(engine, 21),
);

#[track_caller]
fn check<T: Real>(
    engine: &Engine,
    options: &KnnOptions,
    [points, queries]: [&Cloud<T>; 2],
    formula: impl Fn(&[f64], &[f64]) -> (f64, f64),
) {
    let index = points.index_with(engine, options);
    let order = FullOrder::of(&index, &queries.values);
    order.check_against(points, queries, formula);
    order.check_searches(&index, &queries.values);

    let among_points = FullOrder::of(&index, &points.values);
    among_points.check_pairs(&index, among_points.distance_at(9));

    let again = upload(&index.points().unwrap());
    let again = engine
        .knn_index(options, &again, points.dimensions)
        .unwrap();
    assert!(FullOrder::of(&again, &queries.values) == order);

    // Very long lists take another way, which is slow for many queries.
    let mut ranking = engine.clone();
    ranking.tuning.set("knn.ranked_k", 1).unwrap();
    let few = &queries.values[..3 * queries.dimensions];
    let ranked = FullOrder::of(&points.index_with(&ranking, options), few);
    assert!(ranked == FullOrder::of(&index, few));

    let third = size_of_val(&points.values[..]) / 3;
    let sharded = points.index_with(engine, &options.clone().shard_bytes(third));
    order.check_searches(&sharded, &queries.values);
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

fn euclidean(engine: &Engine) {
    let points = Cloud::<f32>::lattice(300, 3, 7).spoiled(13);
    let queries = Cloud::lattice(40, 3, 9).spoiled(7);
    for method in METHODS {
        let options = KnnOptions::new().method(method);
        check(engine, &options, [&points, &queries], |a, b| {
            let squared = dot(a, a) + dot(b, b) - 2.0 * dot(a, b);
            (f64::from(squared.sqrt() as f32), 0.0)
        });
    }
}

/// Lengths range so widely that their squares overflow and vanish.
fn cosine<T: Real>(engine: &Engine, dimensions: usize, longest: f64) {
    let vectors = |count| {
        let rows = data::array(count, |rng| {
            let length = longest.powf(rng.random_range(-1.0..1.0));
            Vec::from_iter((0..dimensions).map(|_| length * rng.random_range(-1.0..1.0)))
        });
        Cloud::<T>::new(rows.concat(), dimensions)
    };
    let points = vectors(250)
        .mixed_with(&vectors(250).sample(30))
        .spoiled(13);
    let queries = vectors(30).mixed_with(&points.sample(10)).spoiled(7);
    let options = KnnOptions::new().metric(KnnMetric::Cosine);
    check(engine, &options, [&points, &queries], |a, b| {
        let [a, b] = [a, b].map(|vector| {
            let norm = vector.iter().copied().fold(0.0, f64::hypot);
            Vec::from_iter(vector.iter().map(|x| x / norm))
        });
        (1.0 - dot(&a, &b), 16.0 * T::ULP)
    });
}

/// Places all over the globe, at its poles, across the date line, and close to or opposite
/// each other.
fn haversine<T: Real>(engine: &Engine, method: KnnMethod) {
    let places = |count| {
        let rows = data::array(count, |rng| {
            let [north, east]: [f64; 2] = [(); 2].map(|()| rng.random_range(-1.0..1.0));
            match rng.random_range(0..6) {
                0 => [FRAC_PI_2.copysign(north), east],
                1 => [0.7 + 1e-5 * north, PI.copysign(east) - 1e-5 * east],
                2 => [-0.7 + 1e-4 * north, 1e-4 * east],
                _ => [north.asin(), 3.0 * PI * east],
            }
        });
        Cloud::<T>::new(rows.into_flattened(), 2)
    };
    let (points, queries) = (places(300).spoiled(13), places(40).spoiled(7));
    let options = KnnOptions::new()
        .metric(KnnMetric::Haversine)
        .method(method);
    check(engine, &options, [&points, &queries], |a, b| {
        // Vincenty's formula, which is accurate at every distance.
        let ((sin_a, cos_a), (sin_b, cos_b)) = (a[0].sin_cos(), b[0].sin_cos());
        let (sin, cos) = (b[1] - a[1]).sin_cos();
        let across = f64::hypot(cos_b * sin, cos_a * sin_b - sin_a * cos_b * cos);
        let angle = across.atan2(sin_a * sin_b + cos_a * cos_b * cos);
        (angle, 12.0 * T::ULP)
    });
}

/// Every third axis does not wrap, and queries lie far outside the box.
fn periodic(engine: &Engine, dimensions: usize) {
    let sides = Vec::from_iter([7.0, 0.0, 12.5].into_iter().cycle().take(dimensions));
    let points = Cloud::<f32>::lattice(700, dimensions, 7).spoiled(13);
    let queries = data::array(40 * dimensions, |rng| rng.random_range(-30..30).into());
    let queries = Cloud::new(queries, dimensions).spoiled(7);
    let options = KnnOptions::new().box_size(&sides);
    check(engine, &options, [&points, &queries], |a, b| {
        let gap = |axis: usize| match (a[axis] - b[axis], sides[axis]) {
            (apart, 0.0) => apart,
            (apart, side) => apart - side * (apart / side).round(),
        };
        let gaps = Vec::from_iter((0..dimensions).map(gap));
        (f64::from(dot(&gaps, &gaps).sqrt() as f32), 0.0)
    });
}

/// Whole numbers make exact products and many ties. Then lengths range so widely that products
/// vanish and overflow.
fn inner_product(engine: &Engine) {
    const DIMENSIONS: usize = 19;
    let options = KnnOptions::new().metric(KnnMetric::InnerProduct);
    let vectors = |count, lengths: RangeInclusive<i32>| {
        let rows = data::array(count, |rng| {
            let length = 2_f64.powi(rng.random_range(lengths.clone()));
            [(); DIMENSIONS].map(|()| length * f64::from(rng.random_range(-3..=3)))
        });
        let zero = Cloud::new([0.0; DIMENSIONS], DIMENSIONS);
        Cloud::<f32>::new(rows.into_flattened(), DIMENSIONS).mixed_with(&zero)
    };
    for (lengths, query_lengths) in [
        (0..=0, 0..=0),
        (40..=43, -90..=30),
        (-100..=120, -100..=120),
    ] {
        let points = vectors(600, lengths).spoiled(13);
        let queries = vectors(40, query_lengths).spoiled(7);
        check(engine, &options, [&points, &queries], |a, b| {
            let expected = f64::from(-dot(a, b) as f32);
            let vanishes = expected.abs() < 1e-35 && dot(a, a) * dot(b, b) < 1e-60;
            (expected, if vanishes { 1e-35 } else { 0.0 })
        });
    }
}

#[test]
fn a_box_or_a_method_that_does_not_suit_is_refused() {
    let points = [0.0f32, 0.5, f32::NAN, 9.0, 1.0, -0.25, 2.0, 0.5];
    let within = |sides: &[f64]| KnnOptions::new().box_size(sides);
    let product = KnnOptions::new().metric(KnnMetric::InnerProduct);
    for (options, words) in [
        (within(&[3.0]), &["row 2", "axis 1", "-0.25"][..]),
        (within(&[2.0, f64::INFINITY]), &["row 3", "axis 0"]),
        (within(&[3.0; 3]), &["3 sides", "2 axes"]),
        (within(&[3.0, -1.0]), &["side", "-1"]),
        (within(&[f64::NAN]), &["side", "NaN"]),
        (within(&[3.0]).metric(KnnMetric::Cosine), &["box", "cosine"]),
        (
            within(&[3.0]).method(KnnMethod::BruteForce),
            &["box", "tree"],
        ),
        (product.method(KnnMethod::Tree), &["product", "brute force"]),
    ] {
        assert_refused(options.build(device(), &points, 2), words);
    }
}

#[test]
fn metrics_are_read_by_their_names() {
    for name in ["euclidean", "cosine", "inner-product", "haversine"] {
        assert_eq!(name.parse::<KnnMetric>().unwrap().to_string(), name);
    }
    assert_refused("manhattan".parse::<KnnMetric>(), &["`manhattan`", "cosine"]);
}

/// Rows are named by their place among all, whichever shard or batch they fall in.
#[test]
fn rows_that_a_metric_cannot_measure_are_named() {
    for (metric, bad, word) in [
        (KnnMetric::Cosine, [0.0, -0.0], "zero vector"),
        (KnnMetric::Haversine, [51.5, 0.0], "51.5"),
    ] {
        let options = KnnOptions::new().metric(metric);
        let options = options.shard_bytes(32).batch_bytes(400);
        let mut rows = [[0.5f32, 1.0]; 12];
        rows[1] = [0.0, f32::NAN];
        let index = options.build(device(), rows.as_flattened(), 2).unwrap();
        (rows[9], rows[11]) = (bad, bad);
        let rows = rows.as_flattened();
        let refused = options.build(device(), rows, 2);
        assert_refused(refused, &["row 9 of the points", word]);
        assert_refused(index.query(rows, 1), &["row 9 of the queries", word]);
        assert_refused(index.within(rows, 1.0), &["row 9 of the queries", word]);
        assert_refused(index.query_within(&[], 1, -0.5), &["bound", "-0.5"]);
    }
    let sphere = KnnOptions::new().metric(KnnMetric::Haversine);
    assert_refused(sphere.build(device(), &[0.0f32; 3], 3), &["2 columns", "3"]);
}
