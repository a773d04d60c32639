//! Rewrites a driver's build log so that each message shows the line as its author wrote it.

use std::collections::HashMap;
use std::fmt::Write;

use clamber_driver::UNNAMED_SOURCES;

use crate::expand::{Expanded, Line};

const SEVERITIES: [&str; 4] = ["fatal error", "error", "warning", "note"];

/// Source lines are cut to this many characters on each side of the caret.
const CONTEXT: usize = 100;

struct Diagnostic<'a> {
    severity: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
}

impl<'a> Diagnostic<'a> {
    /// Reads clang's `file:1:2: error: message` and PoCL's `error: file:1:2: message`.
    fn parse(entry: &'a str) -> Option<Self> {
        SEVERITIES.into_iter().find_map(|severity| {
            let label = format!("{severity}: ");
            let (place, message) = match entry.strip_prefix(&label) {
                Some(rest) => rest.split_once(": ")?,
                None => entry.split_once(&format!(": {label}"))?,
            };
            let place = place.split(" <Spelling=").next()?;
            let mut parts = place.rsplitn(3, ':');
            let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            Some(Self {
                severity,
                file: parts.next()?,
                line,
                column,
                message,
            })
        })
    }
}

pub(crate) fn render(log: &str, source: &Expanded) -> String {
    let lines = source.origins.iter().flatten();
    let known: HashMap<_, _> = lines
        .map(|line| ((line.file, line.number), *line))
        .collect();
    let mut report = String::new();
    let mut entries = log.lines().peekable();
    while let Some(entry) = entries.next() {
        let Some(diagnostic) = Diagnostic::parse(entry) else {
            let _ = writeln!(report, "{entry}");
            continue;
        };
        let Diagnostic {
            file, line: number, ..
        } = diagnostic;
        let on_disk;
        let line = if UNNAMED_SOURCES.contains(&file) {
            source
                .origins
                .get(number.wrapping_sub(1))
                .copied()
                .flatten()
        } else if let Some(line) = known.get(&(file, number)) {
            Some(*line)
        } else {
            on_disk = std::fs::read_to_string(file).unwrap_or_default();
            on_disk
                .lines()
                .nth(number.wrapping_sub(1))
                .map(|text| Line { file, number, text })
        };
        let Some(line) = line else {
            let _ = writeln!(report, "{entry}");
            continue;
        };
        report += &excerpt(&diagnostic, line);
        // Some drivers print an excerpt of their own.
        if entries
            .next_if(|entry| entry.trim() == line.text.trim())
            .is_some()
        {
            entries.next_if(|entry| entry.contains('^'));
        }
    }
    report.trim_end().to_owned()
}

fn excerpt(diagnostic: &Diagnostic, line: Line) -> String {
    let Diagnostic {
        severity,
        column,
        message,
        ..
    } = diagnostic;
    let Line { file, number, text } = line;
    let caret = text
        .char_indices()
        .take_while(|(byte, _)| byte + 1 < *column)
        .count();
    let skipped = caret.saturating_sub(CONTEXT);
    let shown: String = text.chars().skip(skipped).take(2 * CONTEXT).collect();
    let indent = shown
        .chars()
        .take(caret - skipped)
        .map(|c| if c == '\t' { c } else { ' ' });
    let indent: String = indent.collect();
    format!(
        "{file}:{number}:{column}: {severity}: {message}\n{number:>5} | {shown}\n      | {indent}^\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{File, Header, Unit};

    const EXPECTED: &str = "mine.cl:2:9: error: no y\n    2 | int x = y;\n      |         ^";

    fn rendered(log: impl Fn(usize) -> String) -> String {
        let unit = Unit {
            files: vec![File {
                name: "mine.cl".into(),
                text: "#include <h>\nint x = y;".into(),
            }],
            headers: &[Header {
                name: "h",
                text: "int a;\nint b;",
            }],
            ..Unit::default()
        };
        let source = Expanded::new(&unit);
        let submitted = source
            .text
            .lines()
            .position(|line| line == "int x = y;")
            .unwrap()
            + 1;
        render(&log(submitted), &source)
    }

    #[test]
    fn pocl_logs_gain_the_source_line() {
        assert_eq!(rendered(|_| "error: mine.cl:2:9: no y".into()), EXPECTED);
        assert_eq!(
            rendered(|_| "error: mine.cl:2:9 <Spelling=h:1:1>: no y".into()),
            EXPECTED
        );
    }

    #[test]
    fn logs_that_ignore_line_directives_are_mapped_back() {
        let log = |line| format!("<kernel>:{line}:9: error: no y\nint x = y;\n        ^");
        assert_eq!(rendered(log), EXPECTED);
    }

    #[test]
    fn other_messages_are_kept() {
        let log = "ptxas error   : too much shared data\n<kernel>:0:0: error: lost";
        assert_eq!(rendered(|_| log.into()), log);
    }
}
