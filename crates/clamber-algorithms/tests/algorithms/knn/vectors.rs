//! Points in many dimensions, whose shape decides how they are searched.

use clamber_algorithms::{Engine, KnnMethod, KnnOptions};
use rand::Rng;
use rand::rngs::StdRng;

use super::oracle::Cloud;
use crate::support::{cases, data};

cases!([native, gpu]:
    the_method_follows_the_data,
    tight_clusters_far_apart,
    bytes_lose_no_neighbour,
);

const DIMENSIONS: usize = 40;

fn draw(count: usize, row: impl FnMut(&mut StdRng) -> [f64; DIMENSIONS]) -> Cloud<f32> {
    Cloud::new(data::array(count, row).into_flattened(), DIMENSIONS)
}

fn around(centre: [f64; DIMENSIONS], width: f64, rng: &mut StdRng) -> [f64; DIMENSIONS] {
    centre.map(|x| x + width * (rng.random::<f64>() - rng.random::<f64>()))
}

fn the_method_follows_the_data(engine: &Engine) {
    // The first columns say nothing, so the tree has to find the others.
    let surface = |count| {
        draw(count, |rng| {
            let [u, v]: [f64; 2] = rng.random();
            std::array::from_fn(|d| {
                (d.saturating_sub(15) as f64 * (u + (d % 3) as f64 * v) / 20.0).sin()
            })
        })
    };
    let uniform = |count| Cloud::uniform(count, DIMENSIONS);
    for (points, queries, method) in [
        (surface(100_000), surface(10), KnnMethod::Tree),
        (surface(2_000), surface(10), KnnMethod::Tree),
        (
            surface(70_000).mixed_with(&uniform(50_000)),
            uniform(10),
            KnnMethod::BruteForce,
        ),
        (uniform(20_000), uniform(10), KnnMethod::BruteForce),
    ] {
        let points = points.spoiled(101);
        let index = points.index_with(engine, &KnnOptions::new());
        assert_eq!(index.method(), method);
        points.check_query(&index, &queries.mixed_with(&uniform(3)).spoiled(7), 8);
    }
}

fn tight_clusters_far_apart(engine: &Engine) {
    let centres = data::array(12, |rng| {
        (
            around([0.0; DIMENSIONS], 100.0, rng),
            10f64.powf(rng.random_range(-3.0..1.0)),
        )
    });
    let clustered = |count| {
        draw(count, |rng| {
            let (centre, width) = data::pick(&centres, rng);
            around(centre, width, rng)
        })
    };
    let scattered = |count| draw(count, |rng| around([0.0; DIMENSIONS], 100.0, rng));
    let queries = clustered(40).mixed_with(&scattered(20)).spoiled(13);
    for points in [
        clustered(5_000),
        clustered(5_000).mixed_with(&scattered(700)).spoiled(31),
    ] {
        let index = points.index(engine, KnnMethod::BruteForce);
        // The larger k and radius reach beyond a query's own cluster.
        for k in [1, 10, 900] {
            points.check_query(&index, &queries, k);
        }
        for radius in [0.01, 350.0] {
            points.check_within(&index, &queries, radius);
        }
    }
}

fn bytes_lose_no_neighbour(engine: &Engine) {
    let mut engine = engine.clone();
    engine.tuning.brute_byte_points = 1;
    engine.tuning.brute_score_pairs = 16;
    let cube = |count, width| draw(count, |rng| around([3.0; DIMENSIONS], width, rng));
    let heavy_tailed = |count| {
        draw(count, |rng| {
            [(); DIMENSIONS].map(|()| (rng.random::<f64>() - 0.5).recip())
        })
    };
    let lattice = |count| Cloud::<f32>::lattice(count, DIMENSIONS, 3);
    for (points, queries) in [
        (cube(9_000, 1.0).mixed_with(&cube(20, 1e30)), cube(50, 1.0)),
        (heavy_tailed(9_000), heavy_tailed(50)),
        (lattice(9_000), lattice(50)),
    ] {
        let (points, queries) = (points.spoiled(53), queries.spoiled(11));
        let index = points.index(&engine, KnnMethod::BruteForce);
        points.check_query(&index, &queries.mixed_with(&points.sample(9)), 10);
    }

    // Bytes serve queries among the points. Those far outside are clipped, and need floats.
    let points = cube(9_000, 1.0);
    let index = points.index(&engine, KnnMethod::BruteForce);
    let with_bytes = index.device_bytes();
    points.check_query(&index, &cube(500, 1.0), 10);
    assert_eq!(index.device_bytes(), with_bytes);
    points.check_query(&index, &cube(500, 30.0), 10);
    assert!(index.device_bytes() > with_bytes);
}
