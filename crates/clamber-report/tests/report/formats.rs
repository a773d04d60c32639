//! The public formats. The files in `stored/` are never to be edited: a new version adds its own.

use clamber_report::{Report, Suppressions};
use serde_json::Value;

use crate::{collect, eventful_report};

const REPORT_V1: &str = include_str!("stored/report-v1.json");
const SUPPRESSIONS_V1: &[u8] = include_bytes!("stored/suppressions-v1.txt");

/// Whether `new` is `old` with, at most, fields added.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            (old.iter()).all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_version_1_report_is_still_read_and_written() {
    let report: Report = serde_json::from_str(REPORT_V1).unwrap();
    assert_eq!(report.findings.len(), 3);
    assert_eq!(report.version, Report::VERSION);
    let [old, new] =
        [REPORT_V1, &report.to_json()].map(|json| serde_json::from_str::<Value>(json).unwrap());
    assert!(extends(&new, &old), "{new:#}");
}

#[test]
fn a_version_1_suppression_file_still_means_the_same() {
    let report: Report = serde_json::from_str(REPORT_V1).unwrap();
    let mut suppressions = Suppressions::default();
    suppressions.read("v1", SUPPRESSIONS_V1).unwrap();
    let suppressed = report.findings.iter().map(|it| suppressions.apply(it));
    assert_eq!(suppressed.collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(suppressions.unused(&[]).collect::<Vec<_>>(), ["v1:8"]);
    assert!(report.has_open_gaps() && !suppressions.accepts_gap("blur"));
}

#[test]
fn sarif() {
    let sarif = eventful_report().to_sarif("/src/app".as_ref());
    insta::assert_snapshot!(sarif.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn a_clean_sarif_log_has_an_empty_list_of_results() {
    // To SARIF, an absent list means that the tool did not run.
    let log: Value = serde_json::from_str(&collect([]).to_sarif("/".as_ref())).unwrap();
    assert_eq!(log["runs"][0]["results"], Value::Array(Vec::new()));
}
