//! Numbers written with a decimal point or a decimal comma.

use super::grouping::Grouping;
use super::record::{Record, Separator};
use crate::error::{Error, Result, quoted};

fn with_point(field: &[u8]) -> Option<f64> {
    match fast_float2::parse_partial::<f64, _>(field).ok()? {
        (value, length) if length == field.len() => Some(value),
        // C allows a NaN a suffix, and Microsoft's library prints `-nan(ind)`.
        (value, length) => {
            (value.is_nan() && matches!(field[length..], [b'(', .., b')'])).then_some(value)
        }
    }
}

fn with_comma(field: &[u8], scratch: &mut Vec<u8>) -> Option<f64> {
    let comma = field.iter().position(|byte| *byte == b',')?;
    field.get(comma + 1).filter(|next| next.is_ascii_digit())?;
    scratch.clear();
    scratch.extend_from_slice(field);
    scratch[comma] = b'.';
    with_point(scratch)
}

pub(crate) fn is_number(field: &[u8]) -> bool {
    with_point(field)
        .or_else(|| with_comma(field, &mut Vec::new()))
        .is_some()
}

/// Whether a field is a number, a spoilt number such as `$12`, or a stand-in for one.
pub(crate) fn resembles_number(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field);
    is_number(field)
        || text
            .chars()
            .find(|letter| letter.is_alphanumeric())
            .is_some_and(char::is_numeric)
        || marks_missing(field)
}

/// Whether a field stands in for a value, as `NA` and a spreadsheet's `#DIV/0!` do.
pub(super) fn marks_missing(field: &[u8]) -> bool {
    const MISSING: [&[u8]; 7] = [b"na", b"n/a", b"#n/a", b"null", b"none", b"-", b"?"];
    MISSING.iter().any(|mark| field.eq_ignore_ascii_case(mark))
        || matches!(field, [b'#', .., b'!' | b'?'])
}

/// Whether `mark` could be separating thousands, as in `12,345`.
pub(super) fn could_be_grouped(field: &[u8], mark: u8) -> bool {
    let unsigned = match field {
        [b'-' | b'+', rest @ ..] => rest,
        _ => field,
    };
    let digits = |group: &[u8]| group.iter().all(u8::is_ascii_digit);
    let mut groups = unsigned.split(|byte| *byte == mark);
    let leading = groups.next().unwrap_or_default();
    matches!(leading, [b'1'..=b'9', rest @ ..] if rest.len() < 3 && digits(rest))
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// Parses a table's numbers and checks that they agree on one decimal mark.
pub(super) struct Numbers {
    first_point: Option<(u64, String)>,
    first_comma: Option<(u64, String)>,
    /// Something has ruled out that commas separate thousands.
    comma_is_decimal: bool,
    grouping: Grouping,
    scratch: Vec<u8>,
}

impl Numbers {
    pub fn new(separator: Separator) -> Self {
        Self {
            first_point: None,
            first_comma: None,
            // Semicolons are used because the comma is taken.
            comma_is_decimal: separator == Separator::Semicolon,
            grouping: Grouping::new(separator),
            scratch: Vec::new(),
        }
    }

    #[inline]
    pub fn parse(&mut self, row: &Record, column: usize) -> Option<f64> {
        let field = row.field(column);
        let value = self.value(field, row.line).or_else(|| {
            let unsigned = field.strip_prefix("\u{2212}".as_bytes())?;
            unsigned.first().filter(|byte| byte.is_ascii_digit())?;
            Some(-self.value(unsigned, row.line)?)
        })?;
        self.grouping.observe(field, column, row.line);
        Some(value)
    }

    #[inline]
    fn value(&mut self, field: &[u8], line: u64) -> Option<f64> {
        if let Some(value) = with_point(field) {
            if self.first_point.is_none() && field.contains(&b'.') {
                self.first_point = Some((line, quoted(field)));
            }
            return Some(value);
        }
        let value = with_comma(field, &mut self.scratch)?;
        self.first_comma
            .get_or_insert_with(|| (line, quoted(field)));
        self.comma_is_decimal = self.comma_is_decimal || !could_be_grouped(field, b',');
        Some(value)
    }

    /// Fails if the numbers parsed so far could have been meant another way.
    pub fn check(&self) -> Result<()> {
        match (&self.first_comma, &self.first_point) {
            (Some((line, comma)), Some((point_line, point))) => Err(Error::at(
                *line,
                format!(
                    "{comma} has a comma, but {point} on line {point_line} has a point; \
                     write numbers with one decimal mark and no thousands separator"
                ),
            )),
            (Some((line, comma)), None) if !self.comma_is_decimal => Err(Error::at(
                *line,
                format!(
                    "the comma in {comma} could mark decimals or thousands; \
                     write numbers with a decimal point and no thousands separator"
                ),
            )),
            _ => self.grouping.check(),
        }
    }

    /// What is in doubt about them, short of a failure.
    pub fn note(&self) -> Option<String> {
        self.grouping.note()
    }
}
