//! Telling from a table's first lines what separates its fields.

use super::number::{could_be_grouped, is_number};
use super::record::{Kind, Record, Records, Separator, strip_comment_mark};
use crate::error::{Error, Result};
use crate::input::{Input, LONGEST_RECORD, lines, words};

/// How many rows decide a table's separator and layout.
const SAMPLED_ROWS: usize = 200;

/// The first records of a table, split by one separator.
pub(crate) struct Sample {
    pub separator: Separator,
    /// Comments and empty rows are not among these.
    pub rows: Vec<Record>,
    /// The last comment above each row that has one.
    pub comments: Vec<Record>,
}

impl Sample {
    /// Splits the beginning of `input`, without consuming it, by the separator that suits it best.
    pub fn take(input: &mut Input) -> Result<Self> {
        let text = first_lines(input)?;
        if text.contains(&0) {
            return Err(Error::new(
                "this is neither a text table nor a PLY, PCD, NPY or .fvecs file; \
                 export LAS, E57 and workbooks as PLY or CSV",
            ));
        }
        // A comma may be a decimal mark and a space part of a label, so they come last.
        let marked = [
            Separator::Semicolon,
            Separator::Tab,
            Separator::Bar,
            Separator::Comma,
        ];
        let spaced = Self::split(text, Separator::Whitespace);
        let mut fitting: Vec<_> = marked
            .into_iter()
            .map(|mark| Self::split(text, mark))
            .filter(Self::fits)
            .collect();
        let best = match fitting.iter().position(Self::has_numbers) {
            Some(best) => fitting.swap_remove(best),
            None if fitting.is_empty() || (spaced.fits() && spaced.has_numbers()) => {
                return Ok(spaced);
            }
            None => fitting.swap_remove(0),
        };
        let tabs_only_align =
            best.separator == Separator::Tab && !best.is_full_grid() && spaced.is_full_grid();
        Ok(if tabs_only_align { spaced } else { best })
    }

    pub fn split(text: &[u8], separator: Separator) -> Self {
        let mut records = Records::new(Input::from_bytes(text.to_vec()), separator);
        let mut sample = Self {
            separator,
            rows: Vec::new(),
            comments: Vec::new(),
        };
        let (mut record, mut comment) = (Record::default(), None);
        // An open quote may only mean that the sample was cut there. If it is a real fault, it
        // is reported when the table is read.
        while sample.rows.len() < SAMPLED_ROWS && records.read(&mut record).unwrap_or(false) {
            if record.is_comment() {
                comment = Some(record.clone());
            } else if record.filled() > 0 {
                sample.comments.extend(comment.take());
                sample.rows.push(record.clone());
            }
        }
        sample
    }

    /// The later half of the rows, which titles and headers seldom reach.
    pub fn body(&self) -> &[Record] {
        &self.rows[self.rows.len() / 2..]
    }

    /// Whether at least half of the rows, or of the later ones, pass a test.
    pub fn mostly(&self, test: impl Fn(&Record) -> bool) -> bool {
        [&self.rows[..], self.body()].iter().any(|rows| {
            !rows.is_empty() && 2 * rows.iter().filter(|row| test(row)).count() >= rows.len()
        })
    }

    fn fits(&self) -> bool {
        let leaves_numbers_joined = matches!(self.separator, Separator::Tab | Separator::Comma)
            && self.mostly(|row| row.kind == Kind::Plain && row.fields().any(is_several_numbers));
        self.mostly(|row| row.filled() >= 2) && !leaves_numbers_joined
    }

    fn has_numbers(&self) -> bool {
        let mut fields = self.body().iter().flat_map(Record::fields);
        fields.any(|field| is_number(field) || has_spaced_thousands(field))
    }

    /// Whether all rows are equally long and have no gaps.
    pub fn is_full_grid(&self) -> bool {
        self.rows.iter().all(|row| {
            row.filled() == self.rows[0].filled()
                && row
                    .fields()
                    .take(row.filled())
                    .all(|field| !field.is_empty())
        })
    }
}

/// Whether a field is what the wrong separator leaves of a row: `1.5 2.5`, `1,2,3` or `1.5,`.
fn is_several_numbers(field: &[u8]) -> bool {
    let mut parts = field.split(|byte| *byte == b',').flat_map(words).peekable();
    !is_number(field)
        && !has_spaced_thousands(field)
        && parts.peek().is_some()
        && parts.all(is_number)
}

/// Whether a field reads like `12 345.6`, which must not be split into two numbers.
fn has_spaced_thousands(field: &[u8]) -> bool {
    let point = field.iter().position(|byte| matches!(byte, b'.' | b','));
    let (whole, fraction) = field.split_at(point.unwrap_or(field.len()));
    whole.contains(&b' ') && could_be_grouped(whole, b' ') && !fraction.contains(&b' ')
}

/// Whole lines from the beginning of `input`: at least a few rows, however wide they are and
/// however many comments come first.
pub(crate) fn first_lines(input: &mut Input) -> Result<&[u8]> {
    const FEWEST_ROWS: usize = 16;
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut size = 64 << 10;
    let len = loop {
        let text = input.peek(size)?;
        if text.len() < size || text.contains(&0) {
            break text.len();
        }
        let lines = lines(text).map(<[u8]>::trim_ascii);
        let mut rows = lines.filter(|line| !line.is_empty() && strip_comment_mark(line).is_none());
        if rows.nth(FEWEST_ROWS).is_some() || size >= LONGEST_RECORD {
            break text.iter().rposition(is_line_end).unwrap_or(0);
        }
        size *= 4;
    };
    input.peek(len)
}
