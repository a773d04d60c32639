//! The outcome of a whole run. Its JSON is a public format: fields may be added, and no more.

use serde::{Deserialize, Serialize};

use crate::{Finding, Severity};

/// What a run found, and what it could not look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// The version of the format.
    pub version: u32,
    /// How many launches ran to their end with checks in them.
    pub launches_checked: u64,
    /// The most bytes of device memory that one process held at once, if any held some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_device_memory: Option<u64>,
    /// What ran without some checks, or without any.
    pub unchecked: Vec<Unchecked>,
    /// One for each cause: errors first, then in order of first occurrence.
    pub findings: Vec<Finding>,
    /// How many more findings there would be without suppression files.
    pub suppressed: u64,
    /// How the program failed, if it did. Whatever it had yet to do was never looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Launches of one kernel that were not fully checked, for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    /// The kernel's name, or [`Unchecked::ANY_KERNEL`].
    pub kernel: String,
    /// What was not checked, and why.
    pub reason: String,
    /// How many launches. 0 where the gap is not one of known launches.
    pub launches: u64,
    /// Whether it leaves the exit status alone: the user asked for it or allowed it, or it is in
    /// one of Clamber's own kernels.
    #[serde(default)]
    pub accepted: bool,
}

impl Unchecked {
    /// Stands for the kernel where a gap may concern any of them.
    pub const ANY_KERNEL: &str = "*";
}

impl Report {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// The exit status of a run whose only fault is a gap.
    pub const GAP_STATUS: u8 = 67;

    /// Whether something that was asked for went unchecked, and the user has not accepted that.
    pub fn has_open_gaps(&self) -> bool {
        self.unchecked.iter().any(|gap| !gap.accepted)
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        let findings = self.findings.iter();
        findings.filter(|found| found.severity == severity).count()
    }

    /// The report as indented JSON. Findings' contexts are left out.
    pub fn to_json(&self) -> String {
        let mut public = self.clone();
        for finding in &mut public.findings {
            *finding.context = Default::default();
        }
        pretty_json(&public)
    }
}

pub(crate) fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only strings as keys") + "\n"
}
