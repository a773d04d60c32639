//! A report as SARIF 2.1.0, which editors and code hosts show beside the source.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::report::pretty_json;
use crate::{Finding, Kind, Location, Report, Unchecked};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// All but RFC 3986's unreserved characters and the separator.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

impl Report {
    /// The report as a SARIF log. Paths under `base` are made relative to it, as code hosts expect.
    ///
    /// They also expect each finding to have a place, and each place to be in a file.
    pub fn to_sarif(&self, base: &Path) -> String {
        let kinds: BTreeSet<_> = self.findings.iter().map(|found| found.kind).collect();
        let rules: Vec<_> = kinds.into_iter().map(rule).collect();
        let results: Vec<_> = (self.findings.iter())
            .map(|finding| result(finding, base))
            .collect();
        let failure =
            (self.failure.iter()).map(|it| json!({"level": "error", "message": message(it)}));
        let gaps: Vec<_> = self
            .unchecked
            .iter()
            .map(notification)
            .chain(failure)
            .collect();
        let failed = self.has_open_gaps() || self.failure.is_some();
        pretty_json(&json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {
                    "driver": {
                        "name": "clamber",
                        "version": env!("CARGO_PKG_VERSION"),
                        "rules": rules,
                    },
                },
                "columnKind": "unicodeCodePoints",
                "invocations": [{
                    "executionSuccessful": !failed,
                    "toolExecutionNotifications": gaps,
                }],
                "results": results,
                "properties": {
                    "launchesChecked": self.launches_checked,
                    "suppressed": self.suppressed,
                },
            }],
        }))
    }
}

fn rule(kind: Kind) -> Value {
    let description = match kind {
        Kind::DataRace => "Two work-items use the same bytes in no set order, and one writes.",
        Kind::OutOfBounds => "An access is outside its buffer or array.",
        Kind::BarrierDivergence => "Only part of a work-group reaches a barrier.",
        Kind::SpinLock => "A lock or wait can deadlock.",
        Kind::EndlessLoop => "A loop does not end.",
        Kind::UninitializedRead => "A value is read that nothing wrote.",
        Kind::AccessViolation => "A buffer is used against its flags, or while it is mapped.",
        Kind::HostMismatch => "The host's type for an argument is not the kernel's.",
        Kind::CommandRace => "Two commands use the same bytes in no set order, and one writes.",
        Kind::ApiError => "An OpenCL call failed.",
        Kind::CompilerWarning => "The code builds, but is unlikely to mean what it says.",
        Kind::MisalignedAccess => "An access is at an address that its type does not allow.",
        Kind::UseAfterRelease => "An object or shared memory is used after it was released.",
        Kind::Leak => "Objects are never released.",
        Kind::NonFinite => "Finite numbers give a NaN or an infinity, which is stored.",
        Kind::UndefinedArithmetic => "An operation has no defined result.",
        Kind::ResultMismatch => "A launch's result depends on how it is built, or where it runs.",
        Kind::NondeterministicResult => "A launch's result differs from run to run.",
        Kind::TinyWorkGroup => "Work-groups are too small for the device.",
        Kind::RoundTrip => "Data is read back and uploaded again unchanged.",
        Kind::RepeatedUpload => "The same data is uploaded again.",
        Kind::RepeatedBuild => "The same source is built again.",
        Kind::SerializedBuilds => "Builds queue behind each other in the driver.",
    };
    let text = json!({"text": description});
    json!({"id": kind.name(), "shortDescription": text, "fullDescription": text, "help": text})
}

/// Single braces would mark placeholders (section 3.11.5).
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn result(finding: &Finding, base: &Path) -> Value {
    let mut text = finding.message.clone();
    for note in &finding.notes {
        text += &format!("\nnote: {note}");
    }
    if !finding.help.is_empty() {
        text += &format!("\nhelp: {}", finding.help);
    }
    let mut result = json!({
        "ruleId": finding.kind,
        "level": finding.severity,
        "message": message(&text),
        "occurrenceCount": finding.count.max(1),
    });
    let mut places =
        (finding.locations.iter().enumerate()).map(|(id, place)| location(id, place, base));
    let mut main = places.next();
    if let (Some(main), Some(kernel)) = (&mut main, &finding.kernel) {
        main["logicalLocations"] = json!([{"name": kernel, "kind": "function"}]);
    }
    result["locations"] = main.into_iter().collect();
    result["relatedLocations"] = places.collect();
    result
}

/// `id` keeps two sides of a race at one place distinct, as the schema requires.
fn location(id: usize, place: &Location, base: &Path) -> Value {
    let mut physical = json!({"artifactLocation": {"uri": uri(&place.file, base)}});
    // GitHub asks for a line even where a whole file is meant.
    physical["region"] = json!({"startLine": 1});
    if place.line > 0 {
        let column = place.column.max(1);
        physical["region"] = json!({
            "startLine": place.line,
            "startColumn": column,
            "endColumn": column.saturating_add(place.length.max(1)),
        });
        physical["contextRegion"] = json!({
            "startLine": place.line,
            "snippet": {"text": place.source},
        });
    }
    let mut location = json!({"id": id, "physicalLocation": physical});
    if !place.label.is_empty() {
        location["message"] = message(&place.label);
    }
    location
}

fn uri(file: &str, base: &Path) -> String {
    let path = Path::new(file);
    let path = path
        .strip_prefix(base)
        .or(path.strip_prefix("."))
        .unwrap_or(path);
    let scheme = if path.has_root() { "file://" } else { "" };
    let path = path.to_string_lossy();
    format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED))
}

fn notification(gap: &Unchecked) -> Value {
    let text = match gap.kernel.as_str() {
        Unchecked::ANY_KERNEL => format!("unchecked: {}", gap.reason),
        kernel => format!("unchecked: `{kernel}`: {}", gap.reason),
    };
    json!({
        "level": if gap.accepted { "note" } else { "error" },
        "message": message(&text),
        "properties": {"kernel": gap.kernel, "launches": gap.launches},
    })
}
