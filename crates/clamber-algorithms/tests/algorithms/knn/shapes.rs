//! Clouds shaped like real scans, and degenerate ones.

use clamber_algorithms::Engine;
use rand::Rng;
use rand::rngs::StdRng;

use super::oracle::{Cloud, Real};
use crate::support::{cases, data};

cases!([native, gpu]:
    a_full_lattice_in_row_order,
    tight_clusters,
    planes_and_lines,
    points_on_a_sphere_around_the_query,
    thousands_of_duplicates,
    one_point_repeated,
    the_zeros_are_one_place,
    non_finite_rows_f32 = non_finite_rows::<f32>,
    non_finite_rows_f64 = non_finite_rows::<f64>,
    few_finite_points_among_many,
);

/// Queries the cloud at its own points, near it, and well outside its bounds.
#[track_caller]
fn check_around(engine: &Engine, points: &Cloud<f32>, k: usize) {
    let outside = Cloud::draw(30, |rng| {
        rng.random::<[f64; 3]>().map(|x| 200.0 * x - 100.0)
    });
    let queries = points
        .sample(100)
        .mixed_with(&Cloud::uniform(50, 3))
        .mixed_with(&outside);
    points.check(engine, &queries, k);
}

fn a_full_lattice_in_row_order(engine: &Engine) {
    let coordinates = (0..16 * 16 * 16).flat_map(|i| [i % 16, i / 16 % 16, i / 256]);
    let points = Cloud::<f32>::new(coordinates.map(f64::from), 3);
    for k in [8, 32] {
        points.check(engine, &points.sample(250), k);
    }
}

fn tight_clusters(engine: &Engine) {
    let clusters: Vec<([f64; 3], f64)> = data::array(20, |rng| {
        (rng.random(), 10f64.powf(rng.random_range(-7.0..-2.0)))
    });
    let points = Cloud::draw(10_000, |rng| {
        let (centre, width) = data::pick(&clusters, rng);
        centre.map(|x| x + width * (rng.random::<f64>() - rng.random::<f64>()))
    });
    for k in [8, 32] {
        check_around(engine, &points, k);
    }
}

fn planes_and_lines(engine: &Engine) {
    let shapes: [fn([f64; 2]) -> [f64; 3]; 5] = [
        |[u, v]| [u, v, 0.0],
        |[u, v]| [-7.5, u, v],
        |[u, v]| [u, v, 1.0 - u - v],
        |[u, _]| [0.25, u, 0.25],
        |[u, _]| [u, -u, u],
    ];
    for shape in shapes {
        check_around(engine, &Cloud::draw(4_000, |rng| shape(rng.random())), 8);
    }
}

/// Nothing can be pruned, and every distance is within rounding of every other.
fn points_on_a_sphere_around_the_query(engine: &Engine) {
    let points = Cloud::<f32>::draw(5_000, |rng| {
        let (z, angle): (f64, f64) = (rng.random_range(-1.0..1.0), rng.random_range(0.0..6.3));
        let ring = (1.0 - z * z).sqrt();
        [ring * angle.cos(), ring * angle.sin(), z]
    });
    points.check(engine, &Cloud::new([0.0, 0.0, 0.0, 1e-4, 0.0, 0.0], 3), 8);
}

fn thousands_of_duplicates(engine: &Engine) {
    let originals: Vec<[f64; 3]> = data::array(3, |rng| rng.random());
    let copies = Cloud::draw(9_000, |rng| data::pick(&originals, rng));
    let points = copies.mixed_with(&Cloud::uniform(2_000, 3));
    for k in [1, 8, 32, 100] {
        check_around(engine, &points, k);
    }
}

fn one_point_repeated(engine: &Engine) {
    for count in [8, 5_000] {
        check_around(engine, &Cloud::draw(count, |_| [0.3, -2.0, 1e3]), 8);
    }
}

fn the_zeros_are_one_place(engine: &Engine) {
    let signed = |rng: &mut StdRng| [(); 3].map(|()| data::pick(&[0.0, -0.0, 1.0, -1.0], rng));
    Cloud::<f32>::draw(2_000, signed).check(engine, &Cloud::draw(60, signed), 8);
}

fn non_finite_rows<T: Real>(engine: &Engine) {
    for step in [2, 7, 1_000] {
        let points = Cloud::<T>::uniform(3_000, 3).spoiled(step);
        points.check(engine, &Cloud::uniform(100, 3).spoiled(step), 8);
    }
    Cloud::<T>::uniform(100, 3).check(engine, &Cloud::uniform(70, 3).spoiled(1), 8);
}

/// An organised scan that saw almost nothing.
fn few_finite_points_among_many(engine: &Engine) {
    let missing = Cloud::<f32>::uniform(5_000, 3).spoiled(1);
    for count in [1, 8, 100] {
        let points = missing.mixed_with(&Cloud::uniform(count, 3));
        points.check(engine, &Cloud::uniform(20, 3), count);
    }
}
