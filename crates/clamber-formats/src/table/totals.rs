//! Finding a row that sums up the others, which is no point and no measurement.

use super::record::Record;
use crate::error::{Error, Result};

/// The last word of such a row's label, as spreadsheets and pandas write it.
const LABELS: [&str; 8] = [
    "total", "totals", "subtotal", "sum", "mean", "average", "median", "all",
];

/// A summary, such as pandas' `describe`, may have this many rows.
const LONGEST_FOOTER: u64 = 10;

/// A row's number and its line.
type Place = (u64, u64);

#[derive(Default)]
pub(super) struct Totals {
    /// For each column, the sum so far and the largest of its terms.
    columns: Vec<(f64, f64)>,
    /// How many numbers the current row has, how many of them are their column's sum, and how many
    /// are a sum or a mean that cannot be so by chance, as the last of 1, 2, 3 or of 1, 2, 4, 8 is.
    counts: (usize, usize, usize),
    rows: u64,
    /// The row with each label, and whether there are several, as there are with a category.
    labelled: [Option<(Place, bool)>; LABELS.len()],
    /// The first row that has both a label and a sum.
    certain: Option<Place>,
    /// The latest row that is mostly sums or means.
    sums_up: Option<Place>,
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
        let (size, rows) = (value.abs(), self.rows as f64);
        // A total is of the numbers before they were rounded to be shown.
        let is_sum = (value - *sum).abs() < 1e-3 * size;
        let is_exact = (value - *sum).abs() < 1e-9 * size && (size > 99.0 || value.fract() != 0.0);
        let is_mean = (value * rows - *sum).abs() < 1e-9 * size * rows
            && *largest > 1.01 * size
            && (value * 1024e3).fract() != 0.0;
        let is_telling =
            (is_sum && *largest < 0.49 * size) || (self.rows > 3 && (is_exact || is_mean));
        self.counts.0 += 1;
        self.counts.1 += usize::from(is_sum);
        self.counts.2 += usize::from(is_telling);
        (*sum, *largest) = (*sum + value, largest.max(size));
    }

    pub fn end_row(&mut self, row: &Record) {
        self.rows += 1;
        let (numbers, sums, telling) = std::mem::take(&mut self.counts);
        let place = (self.rows, row.line);
        if telling >= numbers.clamp(1, 2).max(numbers / 2) {
            self.sums_up = self
                .sums_up
                .filter(|it| it.0 + 2 >= self.rows)
                .or(Some(place));
        }
        if let Some(label) = row.fields().take(3).find_map(label) {
            self.labelled[label] = Some((place, self.labelled[label].is_some()));
            self.certain = self.certain.or(Some(place).filter(|_| sums > 0));
        }
    }

    /// `skipped` is how many rows at the end were left out.
    pub fn check(&self, skipped: usize) -> Result<()> {
        // A footer is shorter than the data above it.
        let is_at_end = |&(row, _): &Place| self.rows - row < LONGEST_FOOTER.min(row - 1).max(1);
        let labelled = self
            .labelled
            .iter()
            .flatten()
            .filter(|(_, repeats)| !repeats);
        let labelled = labelled
            .map(|(place, _)| *place)
            .filter(|it| it.0 == 1 || is_at_end(it));
        let found = labelled
            .chain(self.certain)
            .chain(self.sums_up.filter(is_at_end))
            .min();
        let Some((row, line)) = found.filter(|_| self.rows > 2) else {
            return Ok(());
        };
        let remedy = match self.rows - row + 1 {
            rows if rows <= LONGEST_FOOTER && row > 1 => format!(
                "leave out all such rows with --skip-footer {} or more",
                rows + skipped as u64
            ),
            _ => "remove it".to_owned(),
        };
        let cause = format!(
            "this row seems to sum up others; {remedy}, or pass --skip-footer 0 if it is data"
        );
        Err(Error::at(line, cause))
    }
}

#[inline]
fn label(field: &[u8]) -> Option<usize> {
    let field = field.strip_suffix(b":").unwrap_or(field);
    field.last().filter(|it| it.is_ascii_alphabetic())?;
    let word = field.rsplit(|byte| *byte == b' ').next()?;
    (LABELS.iter()).position(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}
