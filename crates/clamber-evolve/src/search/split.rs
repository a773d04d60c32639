//! Which rows train, validate and test. Checkpoints rely on every step of this.

use std::cmp::Ordering;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::problem::mix;
use crate::error::{EvolveError, Result};
use crate::{Data, Part, Settings};

/// Fewer rows than this show no relation, and fewer held-out ones have no R².
const FEWEST_TRAINING_ROWS: usize = 3;
const FEWEST_HELD_OUT_ROWS: usize = 2;

/// What a row's part follows from, beside the seed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SplitBy {
    /// Its place in the table.
    #[default]
    Position,
    /// Its values. Copies of a row count as one row with their total weight, so none that was
    /// fitted can be among those that judge the fit.
    Value,
}

impl SplitBy {
    pub fn is_position(&self) -> bool {
        *self == Self::Position
    }
}

pub(super) struct Split {
    pub by: SplitBy,
    pub parts: Vec<Part>,
    /// Rows and their weights, in random order.
    pub training: Vec<(usize, f64)>,
}

impl Split {
    /// Unless `by` says otherwise, a table is split by value if it has copies.
    pub fn new(data: &Data, settings: &Settings, by: Option<SplitBy>) -> Result<Self> {
        let rows = data.weighted_rows();
        let columns = Vec::from_iter(data.columns.iter().chain([&data.target]));
        let copies = Sets::of_equal(&columns, &rows);
        let by = by.unwrap_or(match copies.count < rows.len() {
            true => SplitBy::Value,
            false => SplitBy::Position,
        });
        let copies = match by {
            SplitBy::Position => Sets::of_one_row(data.target.len()),
            SplitBy::Value => copies,
        };
        // Where most rows are copies, as with ratings from 1 to 5, an input has only a few targets,
        // and holding one of them out would bias the mean of the rest.
        let equal_inputs = (2 * copies.count < rows.len())
            .then(|| Sets::of_equal(&columns[..data.columns.len()], &rows));
        let together = equal_inputs.as_ref().unwrap_or(&copies);
        let parts = together.deal(&rows, settings);

        let trained = parts.iter().filter(|&&part| part == Part::Train).count();
        if trained < FEWEST_TRAINING_ROWS {
            return Err(EvolveError::Data(format!(
                "{trained} of the {} rows would be for training, beside those held out for \
                 validation and tests; a search needs {FEWEST_TRAINING_ROWS} or more",
                rows.len()
            )));
        }
        let mut weights = vec![0.0; copies.count];
        for &row in &rows {
            weights[copies.of_row[row]] += data.weight(row);
        }
        let training = (copies.shuffled(&rows, settings.seed).into_iter())
            .filter(|&row| parts[row] == Part::Train)
            .map(|row| (row, weights[copies.of_row[row]]))
            .collect();
        Ok(Self {
            by,
            parts,
            training,
        })
    }
}

/// A partition of rows into sets that are numbered from 0.
struct Sets {
    of_row: Vec<usize>,
    count: usize,
}

impl Sets {
    fn of_one_row(count: usize) -> Self {
        let of_row = Vec::from_iter(0..count);
        Self { of_row, count }
    }

    /// Joins those of `rows` that agree in `columns`. The numbers do not depend on the rows' order.
    fn of_equal(columns: &[&Vec<f64>], rows: &[usize]) -> Self {
        // Adding zero turns -0 into 0.
        let bits = |row: usize| columns.iter().map(move |it| (it[row] + 0.0).to_bits());
        let hash = |row| {
            bits(row).fold(0, |hash: u64, bits| {
                let hash = (hash ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                hash ^ (hash >> 29)
            })
        };
        let compare = |a: &(u64, usize), b: &(u64, usize)| -> Ordering {
            a.0.cmp(&b.0).then_with(|| bits(a.1).cmp(bits(b.1)))
        };
        let mut sorted: Vec<_> = rows.par_iter().map(|&row| (hash(row), row)).collect();
        sorted.par_sort_unstable_by(compare);
        let (mut of_row, mut count) = (vec![0; columns[0].len()], 0);
        for set in sorted.chunk_by(|a, b| compare(a, b).is_eq()) {
            set.iter().for_each(|&(_, row)| of_row[row] = count);
            count += 1;
        }
        Self { of_row, count }
    }

    /// One of `rows` from each set, in random order.
    fn shuffled(&self, rows: &[usize], seed: u64) -> Vec<usize> {
        let mut is_seen = vec![false; self.count];
        let is_first = |&row: &usize| !std::mem::replace(&mut is_seen[self.of_row[row]], true);
        let mut firsts = Vec::from_iter(rows.iter().copied().filter(is_first));
        let key = mix(seed, 0);
        firsts.par_sort_unstable_by_key(|&row| mix(key, self.of_row[row] as u64));
        firsts
    }

    /// Gives each set a part, and so each of `rows`. The other rows are unused.
    fn deal(&self, rows: &[usize], settings: &Settings) -> Vec<Part> {
        let mut left = self.shuffled(rows, settings.seed);
        let (mut of_set, all) = (vec![Part::Train; self.count], left.len());
        let shares = [
            (Part::Test, settings.test_share),
            (Part::Validation, settings.validation_share),
        ];
        for (part, share) in shares {
            let count = ((all as f64 * share).round() as usize).min(left.len());
            if count >= FEWEST_HELD_OUT_ROWS {
                left.drain(left.len() - count..)
                    .for_each(|row| of_set[self.of_row[row]] = part);
            }
        }
        let mut parts = vec![Part::Unused; self.of_row.len()];
        for &row in rows {
            parts[row] = of_set[self.of_row[row]];
        }
        parts
    }
}
