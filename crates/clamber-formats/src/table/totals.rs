//! Finding a row that sums up the others, which is no point and no measurement.

use std::collections::BTreeMap;

use super::number::is_number;
use super::record::Record;
use crate::error::{Error, Result};

/// The last word of such a row's label, as spreadsheets and pandas write it. A word that is also a
/// name or has another meaning, as `Somme` and `Media` have, is known only by the sums beside it.
#[rustfmt::skip]
const LABELS: [&str; 44] = [
    "total", "totals", "subtotal", "sum", "mean", "average", "median", "all",
    "summe", "gesamt", "insgesamt", "gesamtsumme", "gesamtergebnis", "mittelwert", "durchschnitt",
    "totaux", "moyenne", "totale", "totales", "promedio", "totaal", "gemiddelde", "totalt",
    "yhteensä", "razem", "średnia", "celkem", "průměr", "összesen", "toplam", "ortalama", "σύνολο",
    "итог", "итого", "всего", "среднее", "合計", "合计", "总计", "総計", "總計", "平均", "합계", "평균",
];

/// A summary, such as pandas' `describe`, may have this many rows.
const LONGEST_FOOTER: u64 = 10;

/// A row's number and its line.
type Place = (u64, u64);

/// The numbers of one row.
#[derive(Default)]
struct Counts {
    numbers: usize,
    /// Those that are their column's sum.
    sums: usize,
    /// The sums that only go on in even steps, as the last of 1, 2, 3 does.
    steps: usize,
    /// The sums and means that are no chance. The last of 1, 2, 4, 7 is not among them.
    telling: usize,
}

#[derive(Default)]
pub(super) struct Totals {
    /// For each column, the sum so far and the largest of its terms.
    columns: Vec<(f64, f64)>,
    counts: Counts,
    rows: u64,
    /// The row with each label, and whether there are several, as there are with a category.
    labelled: BTreeMap<&'static str, (Place, bool)>,
    /// The first row that has both a label and a sum.
    certain: Option<Place>,
    /// The latest row that is mostly sums or means.
    sums_up: Option<Place>,
    /// The words of the first row, which show how the rows of data are named.
    first_words: Vec<u8>,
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
        // A column of zeros says nothing either way.
        self.counts.numbers += usize::from(size > 0.0 || *largest > 0.0);
        self.counts.sums += usize::from(is_sum);
        let is_step = self.rows == 2 && (1.5 * *largest - size).abs() < 1e-9 * size;
        self.counts.steps += usize::from(is_sum && is_step);
        self.counts.telling += usize::from(is_telling);
        (*sum, *largest) = (*sum + value, largest.max(size));
    }

    pub fn end_row(&mut self, row: &Record) {
        self.rows += 1;
        let Counts {
            numbers,
            sums,
            steps,
            telling,
        } = std::mem::take(&mut self.counts);
        let place = (self.rows, row.line);
        let enough = numbers.clamp(1, 2).max(numbers / 2);
        if self.rows == 1 {
            self.first_words = words(row);
        }
        // Over a few rows a sum may be chance, but not also under a name of another sort.
        let is_set_apart = || {
            let words = words(row);
            words != self.first_words && words.len() != 1
        };
        if telling >= enough || (sums >= enough && sums > steps && self.rows > 2 && is_set_apart())
        {
            self.sums_up = self
                .sums_up
                .filter(|it| it.0 + 2 >= self.rows)
                .or(Some(place));
        }
        if let Some(label) = row.fields().take(3).find_map(label) {
            let repeats = self.labelled.contains_key(label);
            self.labelled.insert(label, (place, repeats));
            self.certain = self.certain.or(Some(place).filter(|_| sums > 0));
        }
    }

    /// `skipped` is how many rows at the end were left out.
    pub fn check(&self, skipped: usize) -> Result<()> {
        // A footer is shorter than the data above it.
        let is_at_end = |&(row, _): &Place| self.rows - row < LONGEST_FOOTER.min(row - 1).max(1);
        let labelled = self.labelled.values().filter(|(_, repeats)| !repeats);
        let labelled = labelled
            .map(|(place, _)| *place)
            .filter(|it| it.0 == 1 || is_at_end(it));
        let found = labelled
            .chain(self.certain)
            .chain(self.sums_up.filter(is_at_end))
            .min();
        let Some((row, line)) = found.filter(|_| self.rows > 2).or(self.certain) else {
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

/// The letters of a row's text, so that `p1` and `p2` have the same. A lone ASCII letter, as in
/// `a`, `b`, `c`, is one byte.
fn words(row: &Record) -> Vec<u8> {
    let text = row.fields().filter(|field| !is_number(field)).flatten();
    text.filter(|it| is_letter(it)).copied().collect()
}

fn is_letter(byte: &u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

#[inline]
fn label(field: &[u8]) -> Option<&'static str> {
    let field = field.strip_suffix(b":").unwrap_or(field);
    field.last().filter(|it| is_letter(it))?;
    let word = field.rsplit(|byte| *byte == b' ').next()?;
    if word.is_ascii() {
        return (LABELS.into_iter()).find(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    }
    let word = String::from_utf8_lossy(word).to_lowercase();
    LABELS.into_iter().find(|it| word == *it)
}
