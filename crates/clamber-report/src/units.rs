//! Quantities as people read them.

/// Three significant digits, in the largest of `units` that leaves a whole part. Each unit is a
/// thousand of the one before, and the first is not divided.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

/// A duration, as in `1.25 ms`.
pub fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, &["ns", "µs", "ms", "s"])
}

/// A size, as in `30.0 MB`.
pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"])
}

/// Nanoseconds as seconds.
pub fn seconds(nanos: u64) -> f64 {
    nanos as f64 / 1e9
}

/// Work sizes, as in `64x4`.
pub fn sides(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("x")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_digits_survive_rounding_up() {
        let times = [0.0, 999.4e-9, 999.6e-6, 0.009_996, 0.1234, 4321.0].map(time);
        let expected = ["0 ns", "999 ns", "1.00 ms", "10.0 ms", "123 ms", "4321 s"];
        assert_eq!(times, expected);
        assert_eq!([8, 30_000_000].map(bytes), ["8 B", "30.0 MB"]);
    }
}
