//! Feeds a parser seeded mutations of good input. Only tests depend on this crate.
//!
//! `CLAMBER_TEST_FUZZ=N` runs N times as many cases, from the seed N.

mod mutation;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// The most that a case may hold at once on its own thread. No case is longer than 64 KiB.
const MOST_BYTES: u64 = 128 << 20;

/// What a parser made of a case: any summary of its result, or its message.
pub type Outcome = Result<String, String>;

/// Gives `read` about `cases` mutations of `samples`, each with its sample's label. A mutation with
/// a new sort of outcome is mutated in its turn.
///
/// Fails with a shortened input if `read` panics or takes too much memory. Also fails if it refuses
/// a sample, or if the mutations all come out alike.
pub fn fuzz<L, B: AsRef<[u8]>>(
    samples: &[(L, B)],
    cases: u64,
    read: impl Fn(&L, &[u8]) -> Outcome,
) {
    let factor = std::env::var("CLAMBER_TEST_FUZZ").map_or(1, |it| it.parse().expect("a number"));
    let mut random = Rng::with_seed(factor);
    let texts = Vec::from_iter(samples.iter().map(|(_, bytes)| bytes.as_ref()));
    let mut pool = Vec::from_iter(texts.iter().map(|text| text.to_vec()).enumerate());
    let attempt = |sample: usize, bytes: &[u8]| {
        let read = |bytes: &[u8]| guarded(|| read(&samples[sample].0, bytes));
        read(bytes).unwrap_or_else(|fault| {
            let short = shortened(bytes, |bytes| read(bytes).is_err());
            panic!("sample {sample} {fault} as b\"{}\"", short.escape_ascii())
        })
    };
    for (sample, bytes) in &pool {
        if let Err(message) = attempt(*sample, bytes) {
            panic!("sample {sample} is refused: {message}");
        }
    }
    let mut seen = HashSet::new();
    for _ in 0..cases * factor {
        let among = if random.bool() {
            texts.len()
        } else {
            pool.len()
        };
        let (sample, mut bytes) = pool[random.usize(..among)].clone();
        mutation::mutate(&mut bytes, &texts, &mut random);
        if seen.insert((sample, sort_of(attempt(sample, &bytes)))) && bytes.len() < 8 << 10 {
            pool.push((sample, bytes));
        }
    }
    assert!(seen.len() > samples.len(), "no mutation made a difference");
}

/// Like [`fuzz`], for a parser of text.
pub fn fuzz_text(samples: &[&str], cases: u64, read: impl Fn(&str) -> Outcome) {
    let samples = Vec::from_iter(samples.iter().map(|text| ((), text)));
    fuzz(&samples, cases, |(), bytes| {
        read(&String::from_utf8_lossy(bytes))
    });
}

fn guarded(read: impl FnOnce() -> Outcome) -> Result<Outcome, String> {
    let mut outcome = None;
    let used = allocation_counter::measure(|| outcome = catch_unwind(AssertUnwindSafe(read)).ok());
    if used.bytes_max > MOST_BYTES {
        return Err(format!("takes {} MiB", used.bytes_max >> 20));
    }
    outcome.ok_or_else(|| "panics".to_owned())
}

/// The start of an outcome, without quotations and with numbers cut to their first digit.
fn sort_of(outcome: Outcome) -> String {
    let text = outcome.unwrap_or_else(|message| message);
    let mut letters = Vec::from_iter(text.split(['"', '`']).step_by(2).flat_map(str::chars));
    letters.dedup_by(|next, first| next.is_ascii_digit() && first.is_ascii_digit());
    letters.into_iter().take(48).collect()
}

/// Cuts ever smaller pieces out of `bytes`, as long as the rest still fails.
fn shortened(bytes: &[u8], fails: impl Fn(&[u8]) -> bool) -> Vec<u8> {
    const MOST_ATTEMPTS: usize = 1000;
    let (mut bytes, mut piece, mut start) = (bytes.to_vec(), bytes.len() / 2, 0);
    for _ in 0..MOST_ATTEMPTS {
        if start + piece > bytes.len() {
            (piece, start) = (piece / 2, 0);
            continue;
        }
        if piece == 0 {
            break;
        }
        let rest = [&bytes[..start], &bytes[start + piece..]].concat();
        if fails(&rest) {
            bytes = rest;
        } else {
            start += piece;
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "sample 0 panics as b\"\\r\"")]
    fn a_panic_is_found_and_its_input_shortened() {
        fuzz_text(&["one\ntwo\n"], 1000, |text| {
            assert!(!text.contains('\r'));
            Ok(String::new())
        });
    }

    #[test]
    #[should_panic(expected = "MiB as b\"")]
    fn a_trusted_length_is_found() {
        fuzz_text(&["12"], 1000, |text| {
            let length = text.parse::<i32>().map_err(|it| it.to_string())?;
            let room = Vec::<u8>::with_capacity(length.unsigned_abs() as usize);
            Ok(std::hint::black_box(room).len().to_string())
        });
    }
}
