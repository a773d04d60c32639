//! Readers of the kinds of value that several commands' options take.

use std::num::NonZeroUsize;
use std::time::Duration;

/// Reads how many there are to be of something.
pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .map_err(|_| "expected a whole number, at least 1")
}

/// Reads a time limit.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds > 0.0 => {
            Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
        }
        _ => Err("expected a number of seconds above 0"),
    }
}
