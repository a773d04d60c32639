//! Every point in order of distance from each query. It is checked against a formula in doubles,
//! and every other answer must then be exactly a part of it.

use clamber_algorithms::{KnnIndex, NO_NEIGHBOR};

use super::oracle::{Cloud, Real, is_finite};
use crate::support::assert_identical;

#[derive(PartialEq)]
pub struct FullOrder<T> {
    /// For each query, rows and distances.
    lists: Vec<Vec<(u32, T)>>,
}

impl<T: Real> FullOrder<T> {
    pub fn of(index: &KnnIndex<T>, queries: &[T]) -> Self {
        let found = index.query(queries, index.len()).unwrap();
        let entries = Vec::from_iter(found.indices.into_iter().zip(found.distances));
        let lists = entries.chunks(index.len()).map(|list| {
            let existing = list.iter().filter(|(row, _)| *row != NO_NEIGHBOR);
            existing.copied().collect()
        });
        Self {
            lists: lists.collect(),
        }
    }

    /// `formula` gives the distance between a query and a point, and the error that it may have.
    /// Where it allows none, or points are copies, ties must go to the lower row.
    #[track_caller]
    pub fn check_against(
        &self,
        points: &Cloud<T>,
        queries: &Cloud<T>,
        formula: impl Fn(&[f64], &[f64]) -> (f64, f64),
    ) {
        let doubles = |row: &[T]| Vec::from_iter(row.iter().map(|&x| x.into()));
        let finite = (0..points.len() as u32).filter(|&row| is_finite(points.row(row)));
        assert_eq!(self.lists.len(), queries.len());
        for (query, list) in queries.rows().zip(&self.lists) {
            let mut rows = Vec::from_iter(list.iter().map(|(row, _)| *row));
            rows.sort_unstable();
            let due = Vec::from_iter(finite.clone().filter(|_| is_finite(query)));
            assert_identical(&rows, &due, "the rows that are ranked");
            for (rank, &(row, found)) in list.iter().enumerate() {
                let point = points.row(row);
                let (expected, error) = formula(&doubles(query), &doubles(point));
                assert!(
                    found.into() == expected || (found.into() - expected).abs() <= error,
                    "{point:?} is {expected:e} from {query:?}, not {found:?}"
                );
                let Some(&(next_row, next)) = list.get(rank + 1) else {
                    break;
                };
                let is_tie = found == next && error == 0.0 || point == points.row(next_row);
                assert!(
                    found <= next && (!is_tie || row < next_row),
                    "from {query:?}, row {row} at {found:?} is before row {next_row} at {next:?}"
                );
            }
        }
    }

    /// The distance of the entry at `rank` for the first query that has any.
    pub fn distance_at(&self, rank: usize) -> T {
        self.lists.iter().find(|list| !list.is_empty()).unwrap()[rank].1
    }

    fn within(&self, radius: T) -> impl Iterator<Item = &[(u32, T)]> {
        (self.lists.iter()).map(move |list| &list[..list.partition_point(|it| it.1 <= radius)])
    }

    #[track_caller]
    pub fn check_query(&self, index: &KnnIndex<T>, queries: &[T], k: usize, bound: T) {
        let empty = (NO_NEIGHBOR, T::round_from(f64::INFINITY));
        let places = self
            .within(bound)
            .flat_map(|list| (0..k).map(move |rank| list.get(rank).copied().unwrap_or(empty)));
        let (indices, distances): (Vec<_>, Vec<_>) = places.unzip();
        let found = index.query_within(queries, k, bound).unwrap();
        let case = format!("k={k} within {bound:?}");
        assert_identical(&found.indices, &indices, &case);
        assert_identical(&found.distances, &distances, &case);
    }

    #[track_caller]
    pub fn check_within(&self, index: &KnnIndex<T>, queries: &[T], radius: T) {
        let (indices, distances): (Vec<_>, Vec<_>) = self.within(radius).flatten().copied().unzip();
        let found = index.within(queries, radius).unwrap();
        let case = format!("within {radius:?}");
        let lengths = found.offsets.windows(2).map(|range| range[1] - range[0]);
        assert!(lengths.eq(self.within(radius).map(<[_]>::len)), "{case}");
        assert_identical(&found.indices, &indices, &case);
        assert_identical(&found.distances, &distances, &case);
    }

    /// The queries were the index's own points.
    #[track_caller]
    pub fn check_pairs(&self, index: &KnnIndex<T>, radius: T) {
        let both_ways = (0..)
            .zip(self.within(radius))
            .flat_map(|(row, list)| list.iter().map(move |&(other, _)| [row, other]));
        let mut expected = Vec::from_iter(both_ways.filter(|[row, other]| row < other));
        expected.sort_unstable();
        assert!(!expected.is_empty());
        let found = index.pairs(radius).unwrap();
        assert_identical(found.as_flattened(), expected.as_flattened(), "pairs");
    }

    /// Each kind of search, with bounds that some point is exactly at.
    #[track_caller]
    pub fn check_searches(&self, index: &KnnIndex<T>, queries: &[T]) {
        self.check_query(index, queries, 8, T::round_from(f64::INFINITY));
        for rank in [0, 5, index.len() - 1] {
            let radius = self.distance_at(rank);
            self.check_query(index, queries, 8, radius);
            self.check_query(index, queries, index.len(), radius);
            self.check_within(index, queries, radius);
        }
    }
}
