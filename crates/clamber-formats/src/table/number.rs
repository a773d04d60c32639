//! The spellings of a number.

use super::options::Decimal;

/// A number as C prints it, which may be NaN or infinite.
#[inline]
pub(super) fn plain_number(field: &[u8]) -> Option<f64> {
    let (value, len) = fast_float2::parse_partial::<f64, _>(field).ok()?;
    // C allows a NaN a suffix, and Microsoft's library prints `-nan(ind)`.
    let has_suffix = || value.is_nan() && matches!(field[len..], [b'(', .., b')']);
    (len == field.len() || has_suffix()).then_some(value)
}

/// A number with this decimal mark and, if they are allowed, thousands separators.
pub(super) fn local_number(field: &[u8], mark: Decimal, allows_groups: bool) -> Option<f64> {
    if field.eq_ignore_ascii_case(b"true") || field.eq_ignore_ascii_case(b"false") {
        return Some(f64::from(field.len() == 4));
    }
    let (sign, rest) = match field {
        // The typographic minus sign.
        [0xe2, 0x88, 0x92, rest @ ..] | [b'-', rest @ ..] => (-1.0, rest),
        [b'+', rest @ ..] | rest => (1.0, rest),
    };
    let end = rest.iter().position(|byte| *byte == mark as u8);
    let (whole, decimals) = rest.split_at(end.unwrap_or(rest.len()));
    let has_groups = allows_groups && str::from_utf8(whole).is_ok_and(is_grouped);
    let is_kept = |byte: &&u8| !has_groups || byte.is_ascii_digit();
    let plain = whole.iter().filter(is_kept).chain(decimals);
    let is_sound = matches!(decimals, [] | [_, b'0'..=b'9', ..])
        && (has_groups || !(whole.contains(&b'.') || matches!(whole, [b'-' | b'+', ..])));
    // No double needs more, and most fields of a table may come this way.
    let (mut buffer, mut len) = ([0; 64], 0);
    for &byte in plain {
        *buffer.get_mut(len)? = match byte {
            // Fortran writes 1.5D+00.
            b'D' if end.is_some() => b'e',
            _ if byte == mark as u8 => b'.',
            _ => byte,
        };
        len += 1;
    }
    Some(sign * plain_number(&buffer[..len]).filter(|_| is_sound)?)
}

const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Whether digits stand in groups of three, as in `12,345`. Fewer than four need no separator.
pub(super) fn is_grouped(digits: &str) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mark = digits.chars().find(|it| GROUP_MARKS.contains(it));
    let mut groups = digits
        .trim_start_matches(['-', '+'])
        .split(mark.unwrap_or(','));
    let first = groups.next().unwrap_or_default();
    matches!(first.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3 && is_digits(first))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The value of a field that is a finite number in some spelling.
pub(crate) fn any_number(field: &[u8]) -> Option<f64> {
    let local = |mark| local_number(field, mark, true);
    (plain_number(field).or_else(|| local(Decimal::Comma).or_else(|| local(Decimal::Point))))
        .filter(|value| value.is_finite())
}

pub(crate) fn is_number(field: &[u8]) -> bool {
    any_number(field).is_some()
}

/// Whether a field is a number with a unit or a compass point, such as `51.5°` or `0.13W`.
pub(super) fn has_unit(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field);
    let number = text.trim_end_matches(|it: char| !it.is_ascii_digit());
    (number.len() < text.len() && is_number(number.as_bytes()))
        || (text.contains('°') && !number.is_empty())
}

/// The value of a field of digits alone.
pub(crate) fn integer(field: &[u8]) -> Option<i128> {
    str::from_utf8(field).ok()?.parse().ok()
}

/// Whether a field is an integer that `value` does not hold. Beyond 64 bits, one that has no more
/// digits than a double prints is a measurement that was written out, such as a planet's mass.
#[inline]
pub(super) fn is_rounded(field: &[u8], value: f64) -> bool {
    let is_written_out =
        |it: i128| it.abs() > u64::MAX.into() && it.to_string() == value.to_string();
    value.abs() >= (1u64 << 53) as f64
        && integer(field).is_some_and(|it| it != value as i128 && !is_written_out(it))
}
