//! Runs a variant under `clamber check`. One that overruns a local array, or that races, may give
//! the right output by luck.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use clamber_capture::{Capture, Sources};
use clamber_replay::tune::{Tried, Tuning};
use clamber_report::{Finding, Kind, Report, Severity};

use super::report::replay_options;

const CHECKS: &str = "bounds,races,barriers,uninitialized";

/// The beginnings of the names by which a kernel can depend on its local size.
const GROUP_WORDS: [&str; 8] = [
    "local",
    "__local",
    "get_local",
    "get_group",
    "get_num_groups",
    "get_enqueued",
    "barrier",
    "get_sub_group",
];

pub struct Checker<'a> {
    capture: &'a Capture,
    knows_groups: bool,
    /// The kinds and the lines of the original's errors, which no variant is blamed for.
    original: Option<BTreeSet<(Kind, u32)>>,
    /// What was not checked in the last variant, if anything.
    pub gap: Option<String>,
}

fn errors(report: &Report) -> impl Iterator<Item = (&Finding, (Kind, u32))> {
    let errors = report
        .findings
        .iter()
        .filter(|it| it.severity == Severity::Error);
    errors.map(|it| (it, (it.kind, it.locations.first().map_or(0, |it| it.line))))
}

impl<'a> Checker<'a> {
    pub fn new(capture: &'a Capture, sources: &Sources) -> Self {
        let knows_groups =
            sources.mentions(|word| GROUP_WORDS.iter().any(|it| word.starts_with(it)));
        Self {
            capture,
            knows_groups,
            original: None,
            gap: None,
        }
    }

    fn check(&self, tuning: &Tuning, options: Vec<String>) -> Result<Report, String> {
        let own = std::env::current_exe().map_err(|it| it.to_string())?;
        let output = Command::new(&own)
            .args([
                "check",
                "--checks",
                CHECKS,
                "--build-jobs",
                "0",
                "--report",
                "-",
                "--",
            ])
            .arg(&own)
            .args([
                "replay",
                "--only-run",
                "--device",
                &tuning.device.index.to_string(),
            ])
            .args(options)
            .arg("--")
            .arg(&self.capture.folder)
            .stdin(Stdio::null())
            .output()
            .map_err(|it| it.to_string())?;
        let first_line = |_| {
            String::from_utf8_lossy(&output.stderr)
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        serde_json::from_slice(&output.stdout).map_err(first_line)
    }

    /// What the checker finds in a variant and not in the original.
    pub fn fault(&mut self, tuning: &Tuning, variant: &Tried) -> Option<String> {
        let original = &tuning.tried[0];
        let only_regroups = variant.defines == original.defines
            && variant.shape.range.global_size == original.shape.range.global_size;
        self.gap = None;
        if only_regroups && !self.knows_groups {
            return None;
        }
        let report = self.check(tuning, replay_options(variant, original));
        let report = report.map_err(|cause| self.gap = Some(cause)).ok()?;
        self.gap = report
            .unchecked
            .first()
            .map(|it| it.reason.clone())
            .or(report.failure.clone());
        errors(&report).next()?;
        if self.original.is_none() {
            let report = self.check(tuning, Vec::new());
            self.original = Some(report.iter().flat_map(errors).map(|it| it.1).collect());
        }
        let (finding, _) = errors(&report)
            .find(|it| !self.original.iter().flatten().any(|known| *known == it.1))?;
        let line = finding
            .locations
            .first()
            .map(|it| format!(" on line {}", it.line));
        Some(format!(
            "`clamber check` finds {}{}: {}",
            finding.kind.name(),
            line.unwrap_or_default(),
            finding.message
        ))
    }
}
