//! The nearest-neighbour workloads: build an index, then query it.

use std::any::type_name;

use anyhow::{Context, Result, ensure};
use clamber_algorithms::{Coordinate, KnnIndex, KnnOptions};
use clamber_runtime::Element;
use rayon::prelude::*;

use crate::host::{self, Least};
use crate::outcome::Outcome;
use crate::session::{Figure, Session};

/// Queries answered by brute force on the host. The others get the checks that need no search.
const SAMPLED_QUERIES: usize = 200;

/// Coordinates that the brute force compares with every sampled query while they are in cache.
const BLOCK: usize = 1 << 14;

/// A coordinate type as the checks see it.
pub trait Real: Coordinate + Element + Into<f64> + PartialEq {
    const ULP: f64;
}

impl Real for f32 {
    const ULP: f64 = f32::EPSILON as f64;
}

impl Real for f64 {
    const ULP: f64 = f64::EPSILON;
}

/// Row-major points and queries, and how many neighbours to find.
pub struct Search<T> {
    pub points: Vec<T>,
    pub queries: Vec<T>,
    pub dimensions: usize,
    pub k: usize,
}

/// A distance and a row, which compare in that order.
type Neighbor = (f64, u32);

/// The index outlives the timed call, so that freeing it is not timed.
struct Built<T: Real> {
    index: KnnIndex<T>,
    point_bytes: usize,
}

impl<T: Real> Outcome for Built<T> {
    /// An index has no readable contents, so it is checked through its answers.
    fn fingerprint(&self) -> Result<u64> {
        Ok(0)
    }

    fn remark(&self) -> Option<String> {
        let ratio = self.index.device_bytes() as f64 / self.point_bytes as f64;
        Some(format!(
            "{:?}, index {ratio:.2}x points",
            self.index.method()
        ))
    }
}

impl<T: Real> Search<T> {
    pub fn measure(&self, session: &Session, name: &str) -> Result<()> {
        let Self { dimensions, k, .. } = *self;
        let points = session.device().upload(&self.points)?;
        let queries = session.device().upload(&self.queries)?;
        let point_bytes = size_of_val(self.points.as_slice());
        let count = self.queries.len() / dimensions;
        let sampled: Vec<usize> = (0..count)
            .step_by(count.div_ceil(SAMPLED_QUERIES))
            .collect();
        let expected = self.brute_force(&sampled);
        let figure = Figure {
            name: name.to_owned(),
            size: format!(
                "{}x{dimensions} {}, {count} queries, k={k}",
                self.points.len() / dimensions,
                type_name::<T>()
            ),
            traffic: None,
            tuned: true,
        };
        session.measure(
            &figure,
            |engine| {
                let index = engine.knn_index(&KnnOptions::new(), &points, dimensions)?;
                let found = index.query_buffer(&queries, k)?;
                Ok((
                    Built { index, point_bytes },
                    (found.indices, found.distances),
                ))
            },
            |(_, (rows, distances))| {
                let rows = host::download(rows, count * k)?;
                let distances = host::download(distances, count * k)?;
                let answers = rows.par_chunks(k).zip(distances.par_chunks(k));
                answers
                    .enumerate()
                    .try_for_each(|(query, (rows, distances))| {
                        let nearest = sampled
                            .binary_search(&query)
                            .map_or(&[][..], |i| &expected[i]);
                        self.check_consistent(query, rows, distances)
                            .and_then(|()| self.check_nearest(rows, distances, nearest))
                            .with_context(|| format!("query {query}"))
                    })
            },
        );
        Ok(())
    }

    /// The neighbours of the chosen queries, computed in doubles.
    fn brute_force(&self, chosen: &[usize]) -> Vec<Vec<Neighbor>> {
        let widen = |values: &[T]| values.iter().map(|&x| x.into()).collect::<Vec<f64>>();
        let queries: Vec<_> = chosen
            .iter()
            .map(|&query| widen(self.query(query)))
            .collect();
        let block_rows = BLOCK.div_ceil(self.dimensions);
        let none_yet = || vec![Least::new(self.k); queries.len()];
        let blocks = self
            .points
            .par_chunks(block_rows * self.dimensions)
            .enumerate();
        let shares = blocks.fold(none_yet, |mut nearest, (number, block)| {
            let block = widen(block);
            for (query, nearest) in queries.iter().zip(&mut nearest) {
                for (row, point) in (number * block_rows..).zip(block.chunks(self.dimensions)) {
                    nearest.offer((squared_distance(query, point), row as u32));
                }
            }
            nearest
        });
        let merged = shares.reduce(none_yet, |left, right| {
            left.into_iter()
                .zip(right)
                .map(|(a, b)| a.merge(b))
                .collect()
        });
        let root = |(squared, row): Neighbor| (squared.sqrt(), row);
        let lists = merged.into_iter().map(Least::into_items);
        lists
            .map(|list| list.into_iter().map(root).collect())
            .collect()
    }

    /// Rows are distinct and in range, and their distances are true and ascending.
    fn check_consistent(&self, query: usize, rows: &[u32], distances: &[T]) -> Result<()> {
        let mut previous = 0.0;
        for (rank, (&row, &distance)) in rows.iter().zip(distances).enumerate() {
            let distance: f64 = distance.into();
            ensure!(
                (row as usize) < self.points.len() / self.dimensions,
                "rank {rank} is row {row}, which does not exist"
            );
            ensure!(distance >= previous, "rank {rank} is out of order");
            let actual = squared_distance(self.query(query), self.point(row)).sqrt();
            ensure!(
                self.agree(distance, actual),
                "row {row} is at {actual}, not {distance}"
            );
            let ties = |&earlier: &usize| self.agree(distances[earlier].into(), actual);
            let mut tied = (0..rank).rev().take_while(ties);
            ensure!(tied.all(|i| rows[i] != row), "row {row} appears twice");
            previous = distance;
        }
        Ok(())
    }

    /// Rows may differ from `nearest` only where rounding can change the order. It cannot among
    /// copies of one point, so there the lower row must come first.
    fn check_nearest(&self, rows: &[u32], distances: &[T], nearest: &[Neighbor]) -> Result<()> {
        for (rank, &(distance, row)) in nearest.iter().enumerate() {
            let found: f64 = distances[rank].into();
            ensure!(
                self.agree(found, distance),
                "rank {rank} is row {} at {found}, not row {row} at {distance}",
                rows[rank]
            );
            let mut ahead = rows.iter().take_while(|&&other| other != row);
            ensure!(
                !ahead.any(|&other| other > row && self.point(other) == self.point(row)),
                "row {row} lost a tie to a later copy of itself"
            );
        }
        Ok(())
    }

    /// Whether two distances differ by no more than the rounding of a sum over the dimensions.
    fn agree(&self, found: f64, expected: f64) -> bool {
        let ulps = 3.0 + (self.dimensions as f64).sqrt();
        (found - expected).abs() <= ulps * T::ULP * expected
    }

    fn point(&self, row: u32) -> &[T] {
        &self.points[row as usize * self.dimensions..][..self.dimensions]
    }

    fn query(&self, row: usize) -> &[T] {
        &self.queries[row * self.dimensions..][..self.dimensions]
    }
}

fn squared_distance<T: Real>(a: &[T], b: &[T]) -> f64 {
    const LANES: usize = 8;
    let square = |(&x, &y): (&T, &T)| (x.into() - y.into()).powi(2);
    let ((a_whole, a_rest), (b_whole, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let rest: f64 = a_rest.iter().zip(b_rest).map(square).sum();
    if a_whole.is_empty() {
        return rest;
    }
    // Independent sums let the compiler use vector instructions.
    let mut sums = [0.0; LANES];
    for (a, b) in a_whole.iter().zip(b_whole) {
        for (sum, pair) in sums.iter_mut().zip(a.iter().zip(b)) {
            *sum += square(pair);
        }
    }
    sums.iter().sum::<f64>() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_answers_are_refused() {
        let search = Search {
            points: vec![5.0f32, 1.0, 2.0, 2.0, 3.0],
            queries: vec![0.0],
            dimensions: 1,
            k: 2,
        };
        let nearest = &search.brute_force(&[0])[0];
        let passes = |rows: [u32; 2], distances: [f32; 2]| {
            search.check_consistent(0, &rows, &distances).is_ok()
                && search.check_nearest(&rows, &distances, nearest).is_ok()
        };
        assert!(passes([1, 2], [1.0, 2.0]));
        assert!(!passes([1, 3], [1.0, 2.0]), "a tie to the higher row");
        assert!(!passes([1, 4], [1.0, 3.0]), "a missed neighbour");
        assert!(!passes([1, 4], [1.0, 2.0]), "a false distance");
        assert!(!passes([2, 1], [2.0, 1.0]), "farthest first");
        assert!(!passes([1, 1], [1.0, 1.0]), "a repeated row");
        assert!(!passes([1, 9], [1.0, 2.0]), "no such row");
    }
}
