//! Puts every finding in a real file. GitHub refuses a whole SARIF log if one result is in none.

use std::path::Path;

use clamber_report::{Location, Report};

/// The report with each place in a file under or beyond `base`. A place that is in none becomes a
/// note, and a finding that is left without one is put in its program, or else in `fallback`.
pub fn in_files(report: &Report, base: &Path, fallback: &str) -> Report {
    let is_file = |path: &String| base.join(path).is_file();
    let mut report = report.clone();
    for finding in &mut report.findings {
        for place in finding.locations.extract_if(.., |it| !is_file(&it.file)) {
            let note = format!("{place}: `{}` {}", place.source.trim(), place.label);
            finding.notes.push(note.trim_end().to_owned());
        }
        if finding.locations.is_empty() {
            let program = finding.context.program.clone().filter(is_file);
            finding.locations.push(Location {
                file: program.unwrap_or_else(|| fallback.to_owned()),
                ..Location::default()
            });
        }
    }
    report
}
