//! Numbers of points, queries, neighbours and dimensions.

use clamber_algorithms::{Engine, KnnMethod};
use proptest::collection::vec;

use super::METHODS;
use super::oracle::{Cloud, Real};
use crate::support::{cases, for_all};

cases!([native, gpu]:
    any_number_of_points,
    any_number_of_queries,
    any_k,
    every_point_in_order,
    a_deep_tree,
    arbitrary_small_lattices,
    trees_of_1_dimension = |engine| tree::<f32>(engine, 1, 8),
    trees_of_2_dimensions = |engine| tree::<f64>(engine, 2, 17),
    trees_of_8_dimensions = |engine| tree::<f32>(engine, 8, 8),
    trees_of_35_dimensions = |engine| tree::<f64>(engine, 35, 40),
    trees_of_1000_dimensions = |engine| tree::<f32>(engine, 1000, 8),
    vectors_of_1_dimension = |engine| vectors::<f32>(engine, 1, 8),
    vectors_of_9_dimensions = |engine| vectors::<f32>(engine, 9, 8),
    vectors_of_33_dimensions = |engine| vectors::<f64>(engine, 33, 17),
    vectors_of_128_dimensions = |engine| vectors::<f32>(engine, 128, 10),
    vectors_of_1000_dimensions = |engine| vectors::<f32>(engine, 1_000, 8),
    a_tree_takes_at_most_four_times_its_points,
);

fn any_number_of_points(engine: &Engine) {
    let queries = Cloud::<f32>::uniform(50, 3);
    for count in [
        1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 64, 65, 257, 1_024, 1_025, 4_099,
    ] {
        let k = if count < 8 { 1 } else { 8 };
        Cloud::uniform(count, 3).check(engine, &queries, k);
    }
}

fn any_number_of_queries(engine: &Engine) {
    let points = Cloud::<f32>::uniform(300, 3);
    for method in METHODS {
        let index = points.index(engine, method);
        for count in [0, 1, 2, 31, 32, 33, 127, 128, 129, 1_025, 10_007] {
            points.check_query(&index, &Cloud::uniform(count, 3), 8);
        }
    }
}

fn any_k(engine: &Engine) {
    let uniform = (Cloud::<f32>::uniform(3_001, 3), Cloud::uniform(100, 3));
    let lattice = (Cloud::lattice(3_001, 3, 12), Cloud::lattice(100, 3, 14));
    for (points, queries) in [uniform, lattice] {
        for method in METHODS {
            let index = points.index(engine, method);
            for k in [1, 8, 9, 16, 17, 32, 33, 100, 301] {
                points.check_query(&index, &queries, k);
            }
        }
    }
}

fn every_point_in_order(engine: &Engine) {
    for count in [1, 8, 32, 100, 5_003] {
        Cloud::<f32>::uniform(count, 3).check(engine, &Cloud::uniform(9, 3), count);
        Cloud::<f32>::lattice(count, 3, 9).check(engine, &Cloud::lattice(9, 3, 9), count);
    }
}

fn a_deep_tree(engine: &Engine) {
    Cloud::<f32>::uniform(300_007, 3).check(engine, &Cloud::uniform(60, 3), 8);
}

fn arbitrary_small_lattices(engine: &Engine) {
    let rows = |count| vec([-3i8..=3, -3..=3, -3..=3], count);
    let cloud = |rows: Vec<[i8; 3]>| Cloud::<f32>::new(rows.concat().into_iter().map(f64::from), 3);
    for_all((rows(8..400), rows(1..40)), |(points, queries)| {
        cloud(points).check(engine, &cloud(queries), 8);
    });
}

fn check_dimensions<T: Real>(engine: &Engine, method: KnnMethod, dimensions: usize, k: usize) {
    let count = (400_000 / dimensions).min(3_000) + 1;
    let uniform = (
        Cloud::<T>::uniform(count, dimensions),
        Cloud::uniform(70, dimensions),
    );
    let lattice = (
        Cloud::lattice(count, dimensions, 4),
        Cloud::lattice(70, dimensions, 5),
    );
    for (points, queries) in [uniform, lattice] {
        let queries = queries.mixed_with(&points.sample(10)).spoiled(17);
        let points = points.spoiled(29);
        points.check_query(&points.index(engine, method), &queries, k);
    }
}

fn tree<T: Real>(engine: &Engine, dimensions: usize, k: usize) {
    check_dimensions::<T>(engine, KnnMethod::Tree, dimensions, k);
}

fn vectors<T: Real>(engine: &Engine, dimensions: usize, k: usize) {
    check_dimensions::<T>(engine, KnnMethod::BruteForce, dimensions, k);
}

fn a_tree_takes_at_most_four_times_its_points(engine: &Engine) {
    for count in [1_500, 65_537, 100_000] {
        for points in [Cloud::<f32>::uniform(count, 3), Cloud::lattice(count, 3, 5)] {
            let point_bytes = size_of_val(points.values.as_slice()) as f64;
            let ratio = points.index(engine, KnnMethod::Tree).device_bytes() as f64 / point_bytes;
            assert!((1.0..=4.0).contains(&ratio), "{ratio} times {count} points");
        }
    }
}
