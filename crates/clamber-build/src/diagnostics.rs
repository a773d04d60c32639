//! Rewrites a driver's build log so that each message shows the line as its author wrote it.

use std::collections::HashMap;
use std::fmt::Write;

use clamber_driver::UNNAMED_SOURCES;
use clamber_report::harmless;

use crate::expand::{Expanded, Line};
use clamber_clc::tokens;

const SEVERITIES: [&str; 4] = ["fatal error", "error", "warning", "note"];

/// Source lines are cut to this many characters on each side of the caret.
const CONTEXT: usize = 100;

/// A line of a build log that names a place.
pub struct Diagnostic<'a> {
    /// `fatal error`, `error`, `warning` or `note`.
    pub severity: &'a str,
    /// As the driver names it.
    pub file: &'a str,
    /// Counts from 1.
    pub line: usize,
    /// Counts bytes from 1.
    pub column: usize,
    /// What the compiler says.
    pub message: &'a str,
}

impl<'a> Diagnostic<'a> {
    /// Reads clang's `file:1:2: error: message` and PoCL's `error: file:1:2: message`.
    pub fn parse(entry: &'a str) -> Option<Self> {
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

    /// How many characters of its line, whose text is `text`, come before the place.
    pub fn characters_before(&self, text: &str) -> usize {
        let starts = text.char_indices().map(|(byte, _)| byte + 1);
        starts.take_while(|&start| start < self.column).count()
    }
}

/// Lines by name and number. `#line` can give several the same place.
type Places<'a> = HashMap<(&'a str, usize), Vec<&'a Line<'a>>>;

fn places<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> Places<'a> {
    let mut places = Places::new();
    for line in lines {
        places
            .entry((&line.file, line.number))
            .or_default()
            .push(line);
    }
    places
}

/// Of the lines that share a place, the one that `message` is about, if that can be told.
fn line_of_message<'a>(lines: &[&'a Line<'a>], message: &str) -> Option<&'a Line<'a>> {
    let only_text = |lines: &[&'a Line<'a>]| {
        let first = *lines.first()?;
        lines
            .iter()
            .all(|line| line.text == first.text)
            .then_some(first)
    };
    only_text(lines).or_else(|| {
        let quoted = message.split('\'').nth(1)?;
        let mentions = |line: &&Line| tokens(line.text).any(|word| word == quoted);
        only_text(&Vec::from_iter(lines.iter().copied().filter(mentions)))
    })
}

pub(crate) fn render(log: &str, source: &Expanded) -> String {
    let known = places(source.origins.iter().flatten());
    let renumbered = places(source.renumbered.iter());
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
        let place = (file, number);
        let on_disk;
        let line = if UNNAMED_SOURCES.contains(&file) {
            source
                .origins
                .get(number.wrapping_sub(1))
                .cloned()
                .flatten()
        } else if let Some(lines) = known.get(&place).or(renumbered.get(&place)) {
            line_of_message(lines, diagnostic.message).cloned()
        } else {
            on_disk = std::fs::read_to_string(file).unwrap_or_default();
            on_disk
                .lines()
                .nth(number.wrapping_sub(1))
                .map(|text| Line {
                    file: file.into(),
                    number,
                    text,
                })
        };
        let Some(line) = line else {
            let _ = writeln!(report, "{entry}");
            continue;
        };
        report += &excerpt(&diagnostic, &line);
        // Some drivers print an excerpt of their own.
        if entries
            .next_if(|entry| entry.trim() == line.text.trim())
            .is_some()
        {
            entries.next_if(|entry| entry.contains('^'));
        }
        while entries.next_if(|entry| has_gutter(entry)).is_some() {}
    }
    // Programs print it as it is.
    harmless(report.trim_end())
}

/// Whether this is a line of an excerpt as clang prints it since version 17.
fn has_gutter(entry: &str) -> bool {
    let gutter = entry
        .split_once(" |")
        .map(|(gutter, _)| gutter.trim_start());
    gutter.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}

fn excerpt(diagnostic: &Diagnostic, line: &Line) -> String {
    let Diagnostic {
        severity,
        column,
        message,
        ..
    } = diagnostic;
    let Line { file, number, text } = line;
    let caret = diagnostic.characters_before(text);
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
        rendered_after("#include <h>", log)
    }

    /// `log` is given the number of the faulty line in the text that the driver receives.
    fn rendered_after(preamble: &str, log: impl Fn(usize) -> String) -> String {
        let unit = Unit {
            files: vec![File {
                name: "mine.cl".into(),
                text: format!("{preamble}\nint x = y;"),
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
    fn a_numbered_excerpt_is_not_shown_twice() {
        assert_eq!(
            rendered(|_| format!("{EXPECTED}\n      |         z")),
            EXPECTED
        );
    }

    #[test]
    fn logs_that_ignore_line_directives_are_mapped_back() {
        let log = |line| format!("<kernel>:{line}:9: error: no y\nint x = y;\n        ^");
        assert_eq!(rendered(log), EXPECTED);
    }

    #[test]
    fn a_files_own_line_directives_are_followed_in_both_styles_of_log() {
        let expected = "made.cl:40:9: error: no 'y'\n   40 | int x = y;\n      |         ^";
        for preamble in [
            "#line 40 \"made.cl\"",
            "# 7 \"made.cl\" 1\n#line 39\n",
            "#line 37 \"made.cl\"\n#if 0\n#include <h>\n#endif",
            "#line 40 \"made.cl\"\nint other;\n#line 40",
        ] {
            let pocl = |_| "error: made.cl:40:9: no 'y'".into();
            let nvidia = |line| format!("<kernel>:{line}:9: error: no 'y'\nint x = y;\n        ^");
            assert_eq!(rendered_after(preamble, pocl), expected, "{preamble}");
            assert_eq!(rendered_after(preamble, nvidia), expected, "{preamble}");
        }
    }

    #[test]
    fn a_skipped_line_directive_loses_no_line() {
        let log = |_| "error: mine.cl:4:9: no y".into();
        let report = rendered_after("#if 0\n#line 40\n#endif", log);
        assert!(report.contains("4 | int x = y;"), "{report}");
    }

    #[test]
    fn no_line_is_guessed_among_several_with_one_number() {
        let log = "error: mine.cl:1:9: wrong";
        assert_eq!(rendered_after("int other;\n#line 1", |_| log.into()), log);
    }

    #[test]
    fn other_messages_are_kept() {
        let log = "ptxas error   : too much shared data\n<kernel>:0:0: error: lost";
        assert_eq!(rendered(|_| log.into()), log);
    }
}
