//! The first rows of a table, which decide how it is read, and what their columns hold.

use std::collections::HashMap;

use super::number::{any_number, integer};
use super::options::{Separator, TableOptions};
use super::record::{Record, Records};
use crate::input::Input;

const SAMPLED_ROWS: usize = 200;
const SAMPLED_COMMENTS: usize = 1000;

pub(super) struct Sample {
    pub separator: Separator,
    /// Comments, empty rows and the footer are not among these.
    pub rows: Vec<Record>,
    pub comments: Vec<Record>,
}

impl Sample {
    /// `text` begins after line `before`.
    pub fn split(text: &[u8], before: u64, separator: Separator, options: &TableOptions) -> Self {
        let mut input = Input::from_bytes(text.to_vec());
        input.pass_lines(before, 0);
        let mut records = Records::new(input, separator, options.comments != Some(false));
        let (mut rows, mut comments, mut record) = (Vec::new(), Vec::new(), Record::default());
        // An open quote may only mean that the sample was cut there. If it is a real fault, it
        // is reported when the table is read.
        while rows.len() < SAMPLED_ROWS && records.read(&mut record).unwrap_or(false) {
            if record.is_comment {
                comments.truncate(SAMPLED_COMMENTS);
                comments.push(record.clone());
            } else if record.filled() > 0 {
                rows.push(record.clone());
            }
        }
        let kept = rows.len().saturating_sub(options.skip_footer.unwrap_or(0));
        rows.truncate(kept.max(if rows.len() < SAMPLED_ROWS { 0 } else { 20 }));
        Self {
            separator,
            rows,
            comments,
        }
    }

    /// The later half of the rows, which titles and headers seldom reach.
    pub fn body(&self) -> &[Record] {
        &self.rows[self.rows.len() / 2..]
    }

    /// The commonest number of fields in the body, and of equals in all rows.
    pub fn usual_len(&self) -> usize {
        let mut counts = HashMap::<_, (usize, usize)>::new();
        for (at, row) in self.rows.iter().enumerate() {
            let (in_body, in_all) = counts.entry(row.len()).or_default();
            *in_body += usize::from(at >= self.rows.len() / 2);
            *in_all += 1;
        }
        let usual = counts.into_iter().max_by_key(|&(len, count)| (count, len));
        usual.map_or(0, |(len, _)| len)
    }
}

pub(crate) fn mostly(rows: &[Record], test: impl Fn(&Record) -> bool) -> bool {
    2 * rows.iter().filter(|row| test(row)).count() > rows.len()
}

pub(crate) fn has_fractions(rows: &[Record], column: usize) -> bool {
    (rows.iter()).any(|row| any_number(row.field(column)).is_some_and(|it| it.fract() != 0.0))
}

/// The step from each number to the next, if there are several and it is always the same.
pub(crate) fn even_step<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<f64> {
    let values: Vec<_> = fields.map(any_number).collect::<Option<_>>()?;
    let step = values.get(1)? - values[0];
    let is_even = |pair: &[f64]| (pair[1] - pair[0] - step).abs() <= 1e-9 * step.abs();
    values.windows(2).all(is_even).then_some(step)
}

/// Whether a column counts upwards by one.
pub(crate) fn counts_rows(rows: &[Record], column: usize) -> bool {
    let cells = || rows.iter().map(|row| row.field(column));
    cells().all(|cell| integer(cell).is_some()) && even_step(cells()) == Some(1.0)
}
