//! Synthetic points in many dimensions. As with clouds, the seed picks the points, never the shape.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

const SHAPE_SEED: u64 = 7;

/// Draws `count` points, row-major, from a seed.
pub type Vectors = fn(count: usize, dimensions: usize, seed: u64) -> Vec<f32>;

/// The unit cube.
pub fn uniform(count: usize, dimensions: usize, seed: u64) -> Vec<f32> {
    draw(count, dimensions, seed, |rng, row| {
        row.fill_with(|| rng.random())
    })
}

/// A curved space of three dimensions: `sin(z A)`, for normal `z` and a fixed normal matrix `A`.
pub fn manifold(count: usize, dimensions: usize, seed: u64) -> Vec<f32> {
    let matrix = shape(3 * dimensions);
    draw(count, dimensions, seed, |rng, row| {
        let z = [(); 3].map(|()| normal(rng));
        for (x, a) in row.iter_mut().zip(matrix.chunks(3)) {
            *x = (z[0] * a[0] + z[1] * a[1] + z[2] * a[2]).sin();
        }
    })
}

/// 20 centres of spread 30, each with points of spread 0.3.
pub fn clusters(count: usize, dimensions: usize, seed: u64) -> Vec<f32> {
    around_centres(count, dimensions, seed, 20, [30.0, 0.3])
}

/// Unit vectors around 1,000 centres, with half of the centres' spread.
pub fn embeddings(count: usize, dimensions: usize, seed: u64) -> Vec<f32> {
    let mut points = around_centres(count, dimensions, seed, 1000, [1.0, 0.5]);
    points.par_chunks_mut(dimensions).for_each(|row| {
        let norm = row.iter().map(|x| x * x).sum::<f32>().sqrt();
        row.iter_mut().for_each(|x| *x /= norm);
    });
    points
}

fn around_centres(
    count: usize,
    dimensions: usize,
    seed: u64,
    centres: usize,
    [far, near]: [f32; 2],
) -> Vec<f32> {
    let all = shape(centres * dimensions);
    draw(count, dimensions, seed, |rng, row| {
        let centre = &all[rng.random_range(0..centres) * dimensions..];
        for (x, centre) in row.iter_mut().zip(centre) {
            *x = far * centre + near * normal(rng);
        }
    })
}

fn draw(
    count: usize,
    dimensions: usize,
    seed: u64,
    fill: impl Fn(&mut SmallRng, &mut [f32]) + Sync,
) -> Vec<f32> {
    let mut points = vec![0.0; count * dimensions];
    let rows = points.par_chunks_mut(dimensions).enumerate();
    rows.for_each(|(row, values)| {
        fill(
            &mut SmallRng::seed_from_u64(seed << 32 | row as u64),
            values,
        )
    });
    points
}

fn shape(len: usize) -> Vec<f32> {
    let mut rng = SmallRng::seed_from_u64(SHAPE_SEED);
    (0..len).map(|_| normal(&mut rng)).collect()
}

fn normal(rng: &mut SmallRng) -> f32 {
    rng.sample(StandardNormal)
}
