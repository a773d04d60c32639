//! Changes to bytes, words and lines that know nothing of any one format.

use std::ops::Range;

use fastrand::Rng;

const LONGEST: usize = 64 << 10;

/// Numbers at the edges of their types, between spaces.
const NUMBERS: &str = "0 1 2 3 -1 -0 007 1.5 1,5 1.000 255 256 65536 1048576 2147483647 2147483648 \
    4294967295 4294967296 9007199254740993 9223372036854775807 -9223372036854775808 \
    18446744073709551615 18446744073709551616 340282366920938463463374607431768211456 \
    1e-45 3e38 1e39 5e-324 1e308 -1e308 1e999 1e-999 nan inf null";

/// What separates, quotes, nests or comments, and characters of several bytes, between tildes.
const MARKS: &str = " ~\t~\n~\r~\r\n~\0~,~;~|~:~.~-~=~\"~'~\\~\\\n~#~%~//~/*~*/~*~?~(~)~[~]~{~}~<~>~\
    é~İ~\u{a0}~\u{2212}~\u{2028}~\u{feff}~\u{1f600}";

/// Makes a few changes to `bytes`, some of them with pieces of `samples`.
pub fn mutate(bytes: &mut Vec<u8>, samples: &[&[u8]], random: &mut Rng) {
    loop {
        change(bytes, samples, random);
        bytes.truncate(LONGEST);
        if random.bool() {
            break;
        }
    }
}

fn change(bytes: &mut Vec<u8>, samples: &[&[u8]], random: &mut Rng) {
    let mut place = piece(bytes, random);
    let sample = samples[random.usize(..samples.len())];
    let new = match random.u8(..20) {
        0..3 => Vec::new(),
        3..6 => {
            place.end = if random.bool() {
                place.start
            } else {
                place.end
            };
            one_of(MARKS, '~', random)
        }
        6..11 => {
            place = number_from(bytes, place.start).unwrap_or(place);
            one_of(NUMBERS, ' ', random)
        }
        11..13 => sample[piece(sample, random)].to_vec(),
        13..15 => {
            place.end = place.start;
            sample[piece(sample, random)].to_vec()
        }
        15 => {
            let times = if random.u8(..8) == 0 { 1000 } else { 3 };
            bytes[place.clone()].repeat(random.usize(2..=times))
        }
        16 => {
            place.end = bytes.len();
            Vec::new()
        }
        17 => {
            let field = [0, 1, 0xffff, 1 << 20, i32::MAX as u32, u32::MAX][random.usize(..6)];
            place.end = bytes.len().min(place.start + 4);
            field.to_le_bytes().to_vec()
        }
        _ => {
            place.end = bytes.len().min(place.start + 1);
            vec![random.u8(..)]
        }
    };
    bytes.splice(place, new);
}

fn one_of(list: &str, separator: char, random: &mut Rng) -> Vec<u8> {
    let items = Vec::from_iter(list.split(separator));
    items[random.usize(..items.len())].into()
}

/// A few bytes, a word or a line.
fn piece(bytes: &[u8], random: &mut Rng) -> Range<usize> {
    let at = random.usize(..=bytes.len());
    match random.u8(..3) {
        0 => at..bytes.len().min(at + random.usize(1..=8)),
        1 => run_around(bytes, at, |it| it.is_ascii_alphanumeric() || it == b'_'),
        _ => {
            let line = run_around(bytes, at, |it| it != b'\n');
            line.start..bytes.len().min(line.end + 1)
        }
    }
}

fn number_from(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let at = start + bytes[start..].iter().position(u8::is_ascii_digit)?;
    Some(run_around(bytes, at, |it| matches!(it, b'0'..=b'9' | b'.')))
}

fn run_around(bytes: &[u8], at: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let before = bytes[..at].iter().rev().take_while(|&&it| belongs(it));
    let after = bytes[at..].iter().take_while(|&&it| belongs(it));
    at - before.count()..at + after.count()
}
