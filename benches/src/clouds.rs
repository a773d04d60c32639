//! Synthetic 3-D clouds with the shapes that make spatial indexes slow or wrong.
//!
//! The seed picks the points, never the shape, so points and queries share a distribution. Rows
//! are in random order.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_distr::{Distribution, StandardNormal, UnitSphere};

use crate::host;

const SHAPE_SEED: u64 = 7;

/// Draws `count` points, row-major, from a seed.
pub type Cloud<T> = fn(count: usize, seed: u64) -> Vec<T>;

/// The unit cube.
pub fn uniform(count: usize, seed: u64) -> Vec<f32> {
    draw(count, seed, |rng| rng.random())
}

/// 100 Gaussian clusters with widths log-uniform from 1e-4 to 1e-2, and 1% uniform background.
pub fn clustered(count: usize, seed: u64) -> Vec<f32> {
    let mut shape = SmallRng::seed_from_u64(SHAPE_SEED);
    let clusters: [([f32; 3], f32); 100] =
        std::array::from_fn(|_| (shape.random(), 10f32.powf(shape.random_range(-4.0..-2.0))));
    draw(count, seed, |rng| {
        if rng.random_bool(0.01) {
            return rng.random();
        }
        let (centre, sigma) = pick(&clusters, rng);
        blur(centre, sigma, rng)
    })
}

/// A scanned room, in metres: a floor, four walls and a sphere, with 2 mm of noise.
pub fn surface(count: usize, seed: u64) -> Vec<f32> {
    const WIDTH: f32 = 10.0;
    const HEIGHT: f32 = 3.0;
    draw(count, seed, |rng| {
        let [u, v]: [f32; 2] = rng.random();
        let wall = pick(&[0.0, WIDTH], rng);
        let point = match rng.random_range(0..10) {
            0..4 => [u * WIDTH, v * WIDTH, 0.0],
            4..6 => [wall, u * WIDTH, v * HEIGHT],
            6..8 => [u * WIDTH, wall, v * HEIGHT],
            _ => {
                let [x, y, z]: [f32; 3] = UnitSphere.sample(rng);
                [x + 4.0, y + 6.0, z + 1.0]
            }
        };
        blur(point, 0.002, rng)
    })
}

/// The unit cube, but for ten points near 1e12 on every axis.
pub fn outliers(count: usize, seed: u64) -> Vec<f32> {
    let mut points = uniform(count, seed);
    for point in points.chunks_mut(3).step_by(count.div_ceil(10)) {
        point.iter_mut().for_each(|x| *x = 1e12 + *x * 1e10);
    }
    points
}

/// The unit cube, where half the points are copies of 100.
pub fn duplicates(count: usize, seed: u64) -> Vec<f32> {
    let originals: [[f32; 3]; 100] = SmallRng::seed_from_u64(SHAPE_SEED).random();
    draw(count, seed, |rng| {
        if rng.random() {
            pick(&originals, rng)
        } else {
            rng.random()
        }
    })
}

/// 200 m by 200 m of rolling ground in map coordinates, to the millimetre.
pub fn survey(count: usize, seed: u64) -> Vec<f64> {
    draw(count, seed, |rng| {
        let [east, north] = rng.random::<[f64; 2]>().map(|x| x * 200.0);
        let ground = 8.0 * (east / 40.0).sin() * (north / 25.0).cos();
        let height = 310.0 + ground + rng.random_range(0.0..0.05);
        [2_600_000.0 + east, 5_400_000.0 + north, height].map(|x| (x * 1e3).round() / 1e3)
    })
}

fn draw<T: bytemuck::Pod + Send>(
    count: usize,
    seed: u64,
    point: impl Fn(&mut SmallRng) -> [T; 3] + Sync,
) -> Vec<T> {
    host::generate(count, seed, point).into_flattened()
}

fn pick<T: Copy>(choices: &[T], rng: &mut SmallRng) -> T {
    *choices.choose(rng).expect("there is a choice")
}

fn blur(point: [f32; 3], sigma: f32, rng: &mut SmallRng) -> [f32; 3] {
    point.map(|x| x + sigma * rng.sample::<f32, _>(StandardNormal))
}
