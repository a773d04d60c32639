//! The nearest of 1,500 points in three dimensions, with no kernel and no lock to write.
//!
//! Run it with `cargo run --example 02_nearest_neighbors`.

use clamber::{Device, KnnError, KnnIndex, Neighbors};

const K: usize = 5;
const QUERY: [f32; 3] = [0.5, 0.5, 4.0];

/// Points along a helix.
fn sample_points() -> Vec<[f32; 3]> {
    let angles = (0..1500).map(|step| step as f32 / 20.0);
    angles
        .map(|angle| [angle.cos(), angle.sin(), angle / 10.0])
        .collect()
}

fn nearest(points: &[[f32; 3]]) -> Result<Neighbors<f32>, KnnError> {
    let device = Device::open()?;
    // Build the index once. It can then answer any number of queries, one or many at a time.
    let index = KnnIndex::new(&device, points.as_flattened(), 3)?;
    index.query(&QUERY, K)
}

fn main() -> Result<(), KnnError> {
    let points = sample_points();
    let found = nearest(&points)?;
    println!("nearest to {QUERY:?}:");
    for (&row, distance) in found.indices.iter().zip(&found.distances) {
        println!(
            "point {row} at {:.3?} is {distance:.4} away",
            points[row as usize]
        );
    }
    Ok(())
}

#[test]
fn the_neighbors_are_those_of_a_full_sort() -> Result<(), KnnError> {
    let points = sample_points();
    let squared = |row: &u32| -> f32 {
        let coordinates = points[*row as usize].iter().zip(QUERY);
        coordinates
            .map(|(point, query)| (point - query).powi(2))
            .sum()
    };
    let mut rows: Vec<u32> = (0..1500).collect();
    rows.sort_by(|a, b| squared(a).total_cmp(&squared(b)));
    assert_eq!(nearest(&points)?.indices, rows[..K]);
    Ok(())
}
