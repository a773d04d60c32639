//! Coordinates whose size defeats a fixed grid, or whose squares leave the type's range.

use clamber_algorithms::{Engine, KnnMethod};
use rand::Rng;

use super::oracle::{Cloud, Real};
use crate::support::{cases, data};

cases!([native, gpu]:
    outliers_at_1e12 = |engine| outliers::<f32>(engine, 1e12),
    outliers_at_1e30 = |engine| outliers::<f32>(engine, 1e30),
    outliers_at_the_largest_f32 = |engine| outliers::<f32>(engine, f32::MAX.into()),
    outliers_at_1e200 = |engine| outliers::<f64>(engine, 1e200),
    queries_far_from_every_point,
    everything_at_1e_minus_30 = |engine| scaled::<f32>(engine, 1e-30),
    everything_at_1e30 = |engine| scaled::<f32>(engine, 1e30),
    everything_at_1e_minus_200 = |engine| scaled::<f64>(engine, 1e-200),
    nested_scales_f32 = |engine| nested::<f32>(engine, 15),
    nested_scales_f64 = |engine| nested::<f64>(engine, 100),
    a_speck_at_1e_minus_30_inside_a_cloud,
    survey_coordinates,
    survey_coordinates_rounded_to_f32,
    vectors_far_from_the_origin,
    fill_values_among_vectors,
);
cases!([native]: long_vectors_at_every_scale);

fn cube<T: Real>(count: usize, side: f64) -> Cloud<T> {
    Cloud::draw(count, |rng| rng.random::<[f64; 3]>().map(|x| x * side))
}

fn outliers<T: Real>(engine: &Engine, far: f64) {
    let directions = [
        [1.0, 1.0, 1.0],
        [-1.0, 0.0, 0.0],
        [0.0, 0.5, -0.25],
        [1.0, 0.9, 1.0],
    ];
    let strays = Cloud::<T>::new(directions.concat().into_iter().map(|x| x * far), 3);
    let points = Cloud::uniform(5_000, 3).mixed_with(&strays);
    points.check(engine, &Cloud::uniform(150, 3), 8);
    points.check(engine, &strays, 8);
    // With this few points, the strays are among everyone's neighbours.
    let few = Cloud::uniform(4, 3).mixed_with(&strays);
    few.check(engine, &few, 8);
}

fn queries_far_from_every_point(engine: &Engine) {
    let points = Cloud::<f32>::uniform(2_000, 3);
    for far in [1e4, -1e12, 1e30] {
        points.check(engine, &cube(10, far).mixed_with(&Cloud::uniform(20, 3)), 8);
    }
}

fn scaled<T: Real>(engine: &Engine, side: f64) {
    cube::<T>(3_000, side).check(engine, &cube(100, side), 8);
}

/// Cubes with a common corner, whose sides run from `10^-decades` to `10^decades`.
fn nested<T: Real>(engine: &Engine, decades: i32) {
    let draw = |count| {
        Cloud::<T>::draw(count, |rng| {
            let side = 10f64.powi(rng.random_range(-decades..=decades));
            rng.random::<[f64; 3]>().map(|x| x * side)
        })
    };
    draw(6_000).check(engine, &draw(200), 8);
}

/// No one scale factor keeps the squares of both in range.
fn a_speck_at_1e_minus_30_inside_a_cloud(engine: &Engine) {
    let draw = |count| cube::<f32>(count, 1e-30).mixed_with(&Cloud::uniform(count + 1, 3));
    draw(1_000).check(engine, &draw(40), 8);
}

/// Two metres square, in map coordinates, to the millimetre.
fn survey<T: Real>(count: usize) -> Cloud<T> {
    Cloud::draw(count, |rng| {
        let [east, north, up] = [2_000, 2_000, 30].map(|span| rng.random_range(0..span));
        let metres = |millimetres: i32| f64::from(millimetres) / 1e3;
        [
            2_600_000.0 + metres(east),
            5_400_000.0 + metres(north),
            310.0 + metres(up),
        ]
    })
}

fn survey_coordinates(engine: &Engine) {
    let points = survey::<f64>(10_000);
    points.check(engine, &survey(100).mixed_with(&points.sample(50)), 8);
}

/// Here an `f32` resolves half a metre, so the cloud collapses into columns.
fn survey_coordinates_rounded_to_f32(engine: &Engine) {
    survey::<f32>(10_000).check(engine, &survey(100), 8);
}

/// Distances computed from norms and dot products lose every digit here.
fn vectors_far_from_the_origin(engine: &Engine) {
    let draw = |count: usize| {
        let values = data::array(count * 128, |rng| 1e4 + rng.random::<f64>());
        Cloud::<f32>::new(values, 128)
    };
    let points = draw(2_000);
    let queries = draw(30).mixed_with(&points.sample(10));
    points.check_query(&points.index(engine, KnnMethod::BruteForce), &queries, 10);
}

fn fill_values_among_vectors(engine: &Engine) {
    let draw = |count: usize| {
        let values = data::array(count * 128, |rng| match rng.random_ratio(1, 200) {
            true => data::pick(&[-9999.0, 1e13, 1e20, 9.97e36], rng),
            false => rng.random(),
        });
        Cloud::<f32>::new(values, 128)
    };
    let points = draw(2_000);
    let queries = draw(30).mixed_with(&points.sample(10));
    points.check_query(&points.index(engine, KnnMethod::BruteForce), &queries, 10);
}

/// A scaled difference must leave room for the sum of many squares.
fn long_vectors_at_every_scale(engine: &Engine) {
    const DIMENSIONS: usize = 1000;
    for exponent in -120..120 {
        let corners = [0.0, 1.9, 1.0].map(|x| [x * 2f64.powi(exponent); DIMENSIONS]);
        let points = Cloud::<f32>::new(corners.concat(), DIMENSIONS);
        points.check(engine, &points, 3);
    }
}
