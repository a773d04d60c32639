//! Point sets, and a search that measures every distance in doubles.

use std::fmt::Debug;

use clamber_algorithms::{Coordinate, Engine, KnnIndex, KnnMethod, KnnOptions, NO_NEIGHBOR};
use clamber_runtime::Element;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::METHODS;
use crate::support::{data, upload};

/// A coordinate type as the oracle sees it.
pub trait Real: Coordinate + Element + Debug + PartialOrd + Into<f64> {
    const ULP: f64;
    const LARGEST: f64;
    fn round_from(value: f64) -> Self;
}

impl Real for f32 {
    const ULP: f64 = f32::EPSILON as f64;
    const LARGEST: f64 = f32::MAX as f64;
    fn round_from(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const ULP: f64 = f64::EPSILON;
    const LARGEST: f64 = f64::MAX;
    fn round_from(value: f64) -> Self {
        value
    }
}

/// Points or queries, row-major.
#[derive(Clone)]
pub struct Cloud<T> {
    pub values: Vec<T>,
    pub dimensions: usize,
    /// Whether squared distances are small whole numbers, so that rounding excuses no wrong row.
    exact: bool,
}

impl<T: Real> Cloud<T> {
    pub fn new(values: impl IntoIterator<Item = f64>, dimensions: usize) -> Self {
        let values: Vec<f64> = values.into_iter().collect();
        let is_small_and_whole = |x: &f64| !x.is_finite() || (x.fract() == 0.0 && x.abs() <= 64.0);
        Self {
            exact: values.iter().all(is_small_and_whole),
            values: values.into_iter().map(T::round_from).collect(),
            dimensions,
        }
    }

    /// `count` 3-D points of `point`.
    pub fn draw(count: usize, point: impl FnMut(&mut StdRng) -> [f64; 3]) -> Self {
        Self::new(data::array(count, point).into_flattened(), 3)
    }

    /// In the unit cube. Clouds of different sizes have different points.
    pub fn uniform(count: usize, dimensions: usize) -> Self {
        Self::new(
            data::array(count * dimensions, |rng| rng.random()),
            dimensions,
        )
    }

    /// Whole coordinates from 0 to `side - 1`, with repeats: most distances are ties.
    pub fn lattice(count: usize, dimensions: usize, side: u8) -> Self {
        let values = data::array(count * dimensions, |rng| rng.random_range(0..side).into());
        Self::new(values, dimensions)
    }

    /// The rows of both clouds, shuffled.
    pub fn mixed_with(&self, other: &Self) -> Self {
        let mut rows: Vec<&[T]> = self.rows().chain(other.rows()).collect();
        rows.shuffle(&mut data::rng(0));
        Self {
            values: rows.concat(),
            dimensions: self.dimensions,
            exact: self.exact && other.exact,
        }
    }

    /// About `count` of the rows, evenly spaced.
    pub fn sample(&self, count: usize) -> Self {
        let rows = self.rows().step_by(self.len().div_ceil(count));
        Self {
            values: rows.flatten().copied().collect(),
            ..*self
        }
    }

    /// Makes one coordinate of every `step`th row NaN or infinite.
    pub fn spoiled(mut self, step: usize) -> Self {
        let spoilers = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -f64::NAN];
        let rows = self.values.chunks_mut(self.dimensions).step_by(step);
        for (number, row) in rows.enumerate() {
            row[number % self.dimensions] = T::round_from(spoilers[number % spoilers.len()]);
        }
        self
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.dimensions
    }

    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.values.chunks(self.dimensions)
    }

    pub fn row(&self, row: u32) -> &[T] {
        &self.values[row as usize * self.dimensions..][..self.dimensions]
    }

    pub fn index(&self, engine: &Engine, method: KnnMethod) -> KnnIndex<T> {
        self.index_with(engine, &KnnOptions::new().method(method))
    }

    pub fn index_with(&self, engine: &Engine, options: &KnnOptions) -> KnnIndex<T> {
        let index = engine
            .knn_index(options, &upload(&self.values), self.dimensions)
            .unwrap();
        let finite = self.rows().filter(|row| is_finite(row)).count();
        assert_eq!(
            (index.len(), index.skipped()),
            (finite, self.len() - finite)
        );
        assert_eq!(index.dimensions(), self.dimensions);
        index
    }

    /// Checks the `k` nearest to each query, by both methods.
    #[track_caller]
    pub fn check(&self, engine: &Engine, queries: &Self, k: usize) {
        for method in METHODS {
            self.check_query(&self.index(engine, method), queries, k);
        }
    }

    #[track_caller]
    pub fn check_query(&self, index: &KnnIndex<T>, queries: &Self, k: usize) {
        let case = format!("{}, k={k}", self.describe(index));
        let found = index.query(&queries.values, k).unwrap();
        assert_eq!(found.indices.len(), queries.len() * k, "{case}");
        assert_eq!(found.distances.len(), queries.len() * k, "{case}");
        let answers = found.indices.chunks(k).zip(found.distances.chunks(k));
        for (number, (query, (rows, distances))) in queries.rows().zip(answers).enumerate() {
            let verdict = if is_finite(query) {
                self.judge(query, rows, distances, self.exact && queries.exact)
            } else if rows.iter().any(|&row| row != NO_NEIGHBOR) {
                Err("a non-finite query has a neighbour".to_owned())
            } else if distances
                .iter()
                .any(|&distance| distance.into() != f64::INFINITY)
            {
                Err("a non-finite query's distances are not infinite".to_owned())
            } else {
                Ok(())
            };
            if let Err(fault) = verdict {
                panic!(
                    "{case}, query {number} at {:?}: {fault}",
                    &query[..query.len().min(3)]
                );
            }
        }
    }

    #[track_caller]
    pub fn check_within(&self, index: &KnnIndex<T>, queries: &Self, radius: T) {
        let case = format!("{}, radius {radius:?}", self.describe(index));
        let found = index.within(&queries.values, radius).unwrap();
        assert_eq!(found.offsets.len(), queries.len() + 1, "{case}");
        assert_eq!(found.offsets[0], 0, "{case}");
        assert_eq!(found.offsets[queries.len()], found.indices.len(), "{case}");
        assert_eq!(found.indices.len(), found.distances.len(), "{case}");
        let (mut offsets, mut indices, mut distances) = (vec![0], Vec::new(), Vec::new());
        let chunk_len = found.indices.len() / 3;
        let visited = index.within_chunks(&queries.values, radius, chunk_len, |chunk| {
            assert!(
                chunk.indices.len() <= chunk_len || chunk.offsets.len() == 2,
                "{case}"
            );
            offsets.extend(chunk.offsets[1..].iter().map(|end| indices.len() + end));
            indices.extend(chunk.indices);
            distances.extend(chunk.distances);
            Ok::<_, clamber_algorithms::KnnError>(())
        });
        visited.unwrap();
        assert!(
            (&offsets, &indices, &distances) == (&found.offsets, &found.indices, &found.distances),
            "{case}: the chunks differ"
        );
        let exact = self.exact && queries.exact;
        for (number, query) in queries.rows().enumerate() {
            let span = found.offsets[number]..found.offsets[number + 1];
            let (rows, distances) = (&found.indices[span.clone()], &found.distances[span]);
            let slack = if exact { 0.0 } else { self.tolerance() };
            let surely_inside = radius.into() * (1.0 - slack);
            let due = self
                .neighbors(query)
                .filter(|&(distance, _)| distance <= surely_inside);
            let verdict = match due.count() {
                due if rows.len() < due => Err(format!("{} neighbours, not {due}", rows.len())),
                _ if distances.iter().any(|&d| d > radius) => Err("one is too far".to_owned()),
                _ => self.judge(query, rows, distances, exact),
            };
            if let Err(fault) = verdict {
                panic!(
                    "{case}, query {number} at {:?}: {fault}",
                    &query[..query.len().min(3)]
                );
            }
        }
    }

    fn describe(&self, index: &KnnIndex<T>) -> String {
        let (method, type_name) = (index.method(), T::type_name());
        format!(
            "{method:?} over {}x{} {type_name}",
            self.len(),
            self.dimensions
        )
    }

    /// The distance and row of every finite point, if the query is finite.
    fn neighbors(&self, query: &[T]) -> impl Iterator<Item = (f64, u32)> {
        let usable = self
            .rows()
            .zip(0..)
            .filter(|(point, _)| is_finite(point) && is_finite(query));
        usable.map(|(point, row)| (distance(query, point), row))
    }

    /// Whether `rows` are the nearest to `query`, in order, as far as rounding can tell.
    fn judge(&self, query: &[T], rows: &[u32], distances: &[T], exact: bool) -> Result<(), String> {
        let order = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        let mut nearest: Vec<_> = self.neighbors(query).collect();
        if rows.len() > nearest.len() {
            return Err(format!(
                "{} neighbours among {} points",
                rows.len(),
                nearest.len()
            ));
        } else if rows.len() < nearest.len() {
            nearest.select_nth_unstable_by(rows.len(), order);
            nearest.truncate(rows.len());
        }
        nearest.sort_unstable_by(order);

        let mut seen = vec![false; self.len()];
        for (rank, &(due_distance, due_row)) in nearest.iter().enumerate() {
            let (row, reported): (u32, f64) = (rows[rank], distances[rank].into());
            let fault = if row as usize >= self.len() || !is_finite(self.row(row)) {
                "is not a finite point"
            } else if std::mem::replace(&mut seen[row as usize], true) {
                "appears twice"
            } else if !self.agree(reported, distance(query, self.row(row))) {
                "is not at that distance"
            } else if rank > 0 && distances[rank] < distances[rank - 1] {
                "is out of order"
            } else if !self.agree(reported, due_distance) || (exact && row != due_row) {
                "is the wrong neighbour"
            } else if row != due_row && self.has_unseen_earlier_copy(row, &seen, &nearest) {
                "won a tie against an earlier copy of itself"
            } else {
                continue;
            };
            return Err(format!(
                "at rank {rank}, row {row} at {reported:e} {fault}; \
                 expected row {due_row} at {due_distance:e}"
            ));
        }
        Ok(())
    }

    /// Copies of one point tie however distances are rounded.
    fn has_unseen_earlier_copy(&self, row: u32, seen: &[bool], nearest: &[(f64, u32)]) -> bool {
        let mut earlier = nearest
            .iter()
            .map(|&(_, other)| other)
            .filter(|&other| other < row);
        earlier.any(|other| !seen[other as usize] && self.row(other) == self.row(row))
    }

    /// The relative error of a distance: a few roundings, and more as the sum grows longer.
    fn tolerance(&self) -> f64 {
        (3.0 + (self.dimensions as f64).sqrt()) * T::ULP
    }

    /// A distance too large for `T` may be infinite.
    fn agree(&self, reported: f64, expected: f64) -> bool {
        let [reported, expected] = [reported, expected].map(|x| x.clamp(0.0, T::LARGEST));
        (reported - expected).abs() <= self.tolerance() * expected
    }
}

pub fn is_finite<T: Real>(row: &[T]) -> bool {
    row.iter().all(|&x| x.into().is_finite())
}

/// The plain formula, which keeps exact ties, unless its squares would overflow or vanish.
fn distance<T: Real>(a: &[T], b: &[T]) -> f64 {
    let differences = || a.iter().zip(b).map(|(&x, &y)| x.into() - y.into());
    let squared: f64 = differences().map(|d| d * d).sum();
    if (1e-280..1e280).contains(&squared) {
        squared.sqrt()
    } else {
        differences().fold(0.0, f64::hypot)
    }
}
