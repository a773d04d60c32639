//! Compares the output that a page shows with the real one.

use libtest_mimic::Failed;
use serde_json::Value;

/// These go with a figure, and change with its size.
const UNITS: [&str; 12] = [
    "ns", "µs", "ms", "s", "B", "kB", "MB", "GB", "kB/s", "MB/s", "GB/s", "TB/s",
];

pub fn compare(shown: &str, real: &str, is_exact: bool) -> Result<(), Failed> {
    let lines = Vec::from_iter(real.lines().map(|line| outline(line, is_exact)));
    let mut rest = &lines[..];
    for line in shown.lines().filter(|it| !["", "..."].contains(&it.trim())) {
        let wanted = outline(line, is_exact);
        let agrees = |real: &String| match wanted.strip_suffix("...") {
            Some(start) => real.starts_with(start),
            None => *real == wanted,
        };
        let Some(at) = rest.iter().position(agrees) else {
            let start = Vec::from_iter(real.lines().take(150)).join("\n");
            return Err(format!("the output lacks `{line}`:\n{start}").into());
        };
        if is_exact {
            rest = &rest[at + 1..];
        }
    }
    Ok(())
}

pub fn compare_json(shown: &str, real: &str) -> Result<(), Failed> {
    if serde_json::from_str::<Value>(shown)? == serde_json::from_str::<Value>(real)? {
        Ok(())
    } else {
        Err(format!("the output differs:\n{real}").into())
    }
}

/// A line without its spacing and, unless `is_exact`, its figures. Places in a source always count.
fn outline(line: &str, is_exact: bool) -> String {
    let mut words = Vec::from_iter(line.split_whitespace());
    if is_exact || matches!(words[..], ["-->" | ":::", ..] | [_, "|", ..]) {
        return words.join(" ");
    }
    words.retain(|word| !UNITS.contains(&word.trim_end_matches(',')));
    let is_figure = |letter: char| letter.is_ascii_digit();
    let masked = words.iter().map(|word| match word.contains(is_figure) {
        true => "#",
        false => word,
    });
    Vec::from_iter(masked).join(" ")
}
