//! The rule for the decimal mark: a table has one, and it must not also pass for separating thousands.

use super::number::{is_grouped, local_number, plain_number};
use super::options::{Decimal, Separator};
use crate::error::{Error, Result, quoted};

/// Parses a table's numbers, and checks in the end that they could be meant in only one way.
pub(super) struct Numbers {
    stated: Option<Decimal>,
    separator: Separator,
    /// The first number with a point and the first with a comma, each with its line.
    first: [Option<(u64, String)>; 2],
    /// Whether a number such as `0.5` has shown that the mark does not separate thousands.
    is_proven: bool,
    columns: Vec<Seen>,
}

/// The kinds of number in a column.
#[derive(Clone, Copy, Default)]
struct Seen {
    marked: bool,
    /// Those without a mark, from 1 to 999 and above that.
    short: bool,
    long: bool,
}

impl Numbers {
    pub fn new(stated: Option<Decimal>, separator: Separator, width: usize) -> Self {
        Self {
            stated,
            separator,
            first: [None, None],
            is_proven: false,
            columns: vec![Seen::default(); width],
        }
    }

    #[inline]
    pub fn parse(&mut self, field: &[u8], column: usize, line: u64) -> Option<f64> {
        let plain = || plain_number(field);
        let local = |mark| local_number(field, mark, self.stated.is_some());
        let value = match self.stated {
            Some(Decimal::Comma) => return local(Decimal::Comma),
            Some(Decimal::Point) => return plain().or_else(|| local(Decimal::Point)),
            None => match plain() {
                // Another number with a point says nothing new.
                Some(value) if self.is_proven && self.first[0].is_some() => return Some(value),
                value => value.or_else(|| local(Decimal::Comma).or_else(|| local(Decimal::Point))),
            },
        };
        value.inspect(|&value| self.observe(field, value, column, line))
    }

    #[inline]
    fn observe(&mut self, field: &[u8], value: f64, column: usize, line: u64) {
        let seen = &mut self.columns[column];
        if let Some(&mark) = field.iter().find(|byte| matches!(byte, b'.' | b',')) {
            self.first[usize::from(mark == b',')].get_or_insert_with(|| (line, quoted(field)));
            self.is_proven = self.is_proven || !is_grouped(&String::from_utf8_lossy(field));
            seen.marked = true;
        } else {
            seen.short |= (1.0..1000.0).contains(&value.abs());
            seen.long |= value.abs() >= 1000.0;
        }
    }

    pub fn check(&self) -> Result<()> {
        // Semicolons are used where the comma is taken. Spreadsheets write them and tabs, with
        // numbers as they are shown, so there `2.867` beside `520` is suspect with either mark.
        let is_foreign = self.first[1].is_some() != (self.separator == Separator::Semicolon);
        let is_shown = matches!(self.separator, Separator::Semicolon | Separator::Tab);
        let is_suspect = |it: &Seen| it.marked && !it.long && (is_foreign || is_shown && it.short);
        let (line, cause) = match &self.first {
            [Some((other_line, point)), Some((line, comma))] => (
                line,
                format!("{comma} has a comma, but {point} on line {other_line} has a point"),
            ),
            [Some((line, number)), None] | [None, Some((line, number))]
                if !self.is_proven && self.columns.iter().any(is_suspect) =>
            {
                (line, format!("{number} could have decimals or thousands"))
            }
            _ => return Ok(()),
        };
        Err(Error::at(*line, format!("{cause}; {REMEDY}")))
    }
}

pub(super) const REMEDY: &str = "name the decimal mark with --decimal point or --decimal comma";
