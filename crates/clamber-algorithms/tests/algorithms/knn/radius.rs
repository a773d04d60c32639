//! Every neighbour within a radius.

use clamber_algorithms::{Engine, KnnMethod};
use rand::Rng;

use super::METHODS;
use super::oracle::{Cloud, Real};
use crate::support::{assert_identical, cases};

cases!([native, gpu]:
    radii_f32 = radii::<f32>,
    radii_f64 = radii::<f64>,
    the_boundary_is_inside,
    a_reported_distance_is_a_radius_that_reaches,
    radii_whose_squares_leave_the_range,
    a_few_long_lists_among_many_short,
    many_dimensions,
    no_queries,
);

fn check<T: Real>(engine: &Engine, points: &Cloud<T>, queries: &Cloud<T>, radii: &[f64]) {
    for method in METHODS {
        let index = points.index(engine, method);
        for &radius in radii {
            points.check_within(&index, queries, T::round_from(radius));
        }
    }
}

fn radii<T: Real>(engine: &Engine) {
    let points = Cloud::<T>::uniform(2_000, 3).spoiled(13);
    let queries = Cloud::uniform(50, 3)
        .spoiled(7)
        .mixed_with(&points.sample(20));
    check(
        engine,
        &points,
        &queries,
        &[0.0, 1e-3, 0.05, 0.3, f64::INFINITY],
    );
}

/// On a lattice many points lie exactly 0, 1, 3 or 5 away.
fn the_boundary_is_inside(engine: &Engine) {
    let (points, queries) = (
        Cloud::<f32>::lattice(3_000, 3, 10),
        Cloud::lattice(60, 3, 12),
    );
    check(
        engine,
        &points,
        &queries,
        &[0.0, -0.0, 1.0, 3.0, 5f32.next_down().into(), 5.0],
    );
}

/// Squaring a rounded distance may give less than the square it came from.
fn a_reported_distance_is_a_radius_that_reaches(engine: &Engine) {
    let points = Cloud::<f32>::uniform(1_000, 3);
    for method in METHODS {
        let index = points.index(engine, method);
        for query in Cloud::<f32>::uniform(25, 3).rows() {
            let nearest = index.query(query, 8).unwrap();
            let radius = nearest.distances[7];
            let reached = index.within(query, radius).unwrap();
            assert_identical(&reached.indices, &nearest.indices, "rows");
            assert_identical(&reached.distances, &nearest.distances, "distances");
            let just_short = index.within(query, radius.next_down()).unwrap();
            assert_identical(
                &just_short.indices,
                &nearest.indices[..7],
                "rows just short",
            );
        }
    }
}

fn radii_whose_squares_leave_the_range(engine: &Engine) {
    for side in [1e-30, 1e30] {
        let points = Cloud::<f32>::draw(1_000, |rng| rng.random::<[f64; 3]>().map(|x| x * side));
        check(engine, &points, &points.sample(20), &[0.0, 0.2 * side, 1.0]);
    }
}

fn a_few_long_lists_among_many_short(engine: &Engine) {
    let clump = Cloud::<f32>::draw(40, |rng| rng.random::<[f64; 3]>().map(|x| 0.5 + x * 1e-3));
    let points = Cloud::uniform(2_000, 3).mixed_with(&clump);
    let queries = Cloud::uniform(500, 3).mixed_with(&clump.sample(3));
    check(engine, &points, &queries, &[0.1]);
}

fn many_dimensions(engine: &Engine) {
    let points = Cloud::<f32>::lattice(1_000, 128, 2).spoiled(50);
    let queries = Cloud::lattice(20, 128, 2).mixed_with(&points.sample(7));
    let index = points.index(engine, KnnMethod::BruteForce);
    for radius in [0.0, 7.0, 8.0] {
        points.check_within(&index, &queries, radius);
    }
}

fn no_queries(engine: &Engine) {
    check::<f32>(
        engine,
        &Cloud::uniform(100, 3),
        &Cloud::uniform(0, 3),
        &[1.0],
    );
}
