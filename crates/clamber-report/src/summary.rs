//! The summary at the end of a run: final counts, and everything that was not checked.

use std::collections::BTreeMap;

use annotate_snippets::{Group, Level};

use crate::text::one_line;
use crate::{Finding, Report, Severity, Style, Unchecked, units};

impl Report {
    /// Lists the findings in brief, then what was not checked, then the totals.
    ///
    /// `checked` says what was looked at, as in "3 launches".
    pub fn summary(&self, checked: &str, style: Style) -> String {
        let mut lines: Vec<_> = self.findings.iter().map(brief).collect();
        lines.extend(gaps(&self.unchecked));

        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        let mut totals = if self.findings.is_empty() && self.failure.is_none() {
            "no findings".to_owned()
        } else {
            let errors = counted(errors as u64, "error", "errors");
            let warnings = counted(warnings as u64, "warning", "warnings");
            format!("{errors} and {warnings}")
        };
        if self.suppressed > 0 {
            totals += &format!(", {} suppressed", self.suppressed);
        }
        totals += &format!("; {checked} checked");
        if !self.unchecked.is_empty() {
            totals += ", with the gaps above";
        }
        if let Some(failure) = &self.failure {
            totals += &format!(", but {}, so the check is incomplete", one_line(failure));
        }
        let level = match (errors, lines.len()) {
            (0, 0) if self.failure.is_none() => Level::NOTE,
            (0, _) => Level::WARNING,
            _ => Level::ERROR,
        };
        if let Some(bytes) = self.peak_device_memory {
            let text = format!("peak device memory: {}", units::bytes(bytes));
            lines.insert(0, Group::with_title(Level::NOTE.secondary_title(text)));
        }
        lines.push(Group::with_title(
            level.with_name("clamber").primary_title(totals),
        ));
        lines.into_iter().map(|line| style.render(line)).collect()
    }
}

/// A number with its noun.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

fn brief(finding: &Finding) -> Group<'static> {
    let kernel = finding.kernel.iter().map(|name| format!("in `{name}`"));
    let place = finding.locations.first().map(|place| format!("at {place}"));
    let times = counted(finding.count, "time", "times");
    let facts: Vec<_> = kernel.chain(place).chain([times]).collect();
    let text = one_line(&format!("{} ({})", finding.message, facts.join(", ")));
    let title = finding.severity.level().secondary_title(text);
    Group::with_title(title.id(finding.kind.name()))
}

/// One line for each reason, since a filter or a foreign binary can account for hundreds of kernels.
fn gaps(unchecked: &[Unchecked]) -> impl Iterator<Item = Group<'static>> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for gap in unchecked {
        let kernels = by_reason.entry((!gap.accepted, &gap.reason)).or_default();
        if gap.launches > 0 {
            let launches = counted(gap.launches, "launch", "launches");
            kernels.push(format!("`{}` ({launches})", gap.kernel));
        } else if gap.kernel != Unchecked::ANY_KERNEL {
            kernels.push(format!("`{}`", gap.kernel));
        }
    }
    by_reason.into_iter().map(|((is_open, reason), kernels)| {
        let text = if kernels.is_empty() {
            reason.clone()
        } else {
            format!("{}: {reason}", kernels.join(", "))
        };
        let level = match is_open {
            true => Level::WARNING.with_name("unchecked"),
            false => Level::NOTE.with_name("unchecked, accepted"),
        };
        Group::with_title(level.secondary_title(crate::harmless(text.trim_end())))
    })
}
