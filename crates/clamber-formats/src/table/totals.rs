//! Finding a row that sums up the others, which is no point and no measurement.

use super::record::Record;
use crate::error::{Error, Result};

/// The last word of such a row's label, as spreadsheets and pandas write it.
const LABELS: [&str; 7] = [
    "total", "totals", "subtotal", "sum", "mean", "average", "all",
];

#[derive(Default)]
pub(super) struct Totals {
    /// For each column, the sum so far and the largest of its terms.
    columns: Vec<(f64, f64)>,
    /// How many numbers the current row has, how many of them are their column's sum, and how many
    /// of those cannot be so by chance, as the last of 1, 2, 3 or of 1, 2, 4, 8 is.
    counts: (usize, usize, usize),
    rows: u64,
    labelled: u64,
    /// Rows by number and line: the latest with a label, and the first that is sure to be a total.
    latest: Option<(u64, u64)>,
    certain: Option<(u64, u64)>,
    /// The latest row, if it is mostly sums.
    sums_up: Option<(u64, u64)>,
}

impl Totals {
    pub fn new(width: usize) -> Self {
        Self {
            columns: vec![(0.0, 0.0); width],
            ..Self::default()
        }
    }

    #[inline]
    pub fn add(&mut self, column: usize, value: f64) {
        let (sum, largest) = &mut self.columns[column];
        // A total is of the numbers before they were rounded to be shown.
        let is_sum = (value - *sum).abs() < 1e-3 * value.abs();
        let is_exact = || {
            (value - *sum).abs() < 1e-9 * value.abs()
                && (value.fract() != 0.0 || value.abs() > 99.0)
        };
        let is_telling = is_sum && (*largest < 0.49 * value.abs() || (self.rows > 3 && is_exact()));
        self.counts.0 += 1;
        self.counts.1 += usize::from(is_sum);
        self.counts.2 += usize::from(is_telling);
        (*sum, *largest) = (*sum + value, largest.max(value.abs()));
    }

    pub fn end_row(&mut self, row: &Record) {
        self.rows += 1;
        let (numbers, sums, telling) = std::mem::take(&mut self.counts);
        let place = Some((self.rows, row.line));
        self.sums_up = place.filter(|_| telling >= numbers.clamp(1, 2).max(numbers / 2));
        if row.fields().take(3).any(is_label) {
            (self.labelled, self.latest) = (self.labelled + 1, place);
            self.certain = self.certain.or(place.filter(|_| sums > 0));
        }
    }

    /// `skipped` is how many rows at the end were left out.
    pub fn check(&self, skipped: usize) -> Result<()> {
        let is_at_end =
            |&(row, _): &(u64, u64)| self.labelled == 1 && [1, self.rows].contains(&row);
        let found = self
            .certain
            .or(self.latest.filter(is_at_end))
            .or(self.sums_up);
        let Some((row, line)) = found.filter(|_| self.rows > 2) else {
            return Ok(());
        };
        let remedy = match self.rows - row {
            below if below < 5 && row > 1 => {
                format!(
                    "leave it out with --skip-footer {}",
                    below + 1 + skipped as u64
                )
            }
            _ => "remove it".to_owned(),
        };
        let cause = format!(
            "this row seems to sum up others; {remedy}, or pass --skip-footer 0 if it is data"
        );
        Err(Error::at(line, cause))
    }
}

#[inline]
fn is_label(field: &[u8]) -> bool {
    let field = field.strip_suffix(b":").unwrap_or(field);
    let word = || field.rsplit(|byte| *byte == b' ').next().unwrap_or(field);
    field.last().is_some_and(u8::is_ascii_alphabetic)
        && (LABELS.iter()).any(|it| word().eq_ignore_ascii_case(it.as_bytes()))
}
