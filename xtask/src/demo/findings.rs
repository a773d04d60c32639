//! The demo's runs under `clamber check` and `clamber profile`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::stage::Stage;

/// Checks a faulty program, which must get findings of just these kinds.
pub fn faulty(stage: &Stage, program: &str, kinds: &[&str]) -> Result<()> {
    watch(stage, "check", program, 66, kinds).map(drop)
}

/// Checks a sound program, and returns its output.
pub fn sound(stage: &Stage, program: &str) -> Result<String> {
    watch(stage, "check", program, 0, &[])
}

/// Profiles a program, which must get advice of just these kinds, and returns its output.
pub fn wasteful(stage: &Stage, program: &str, kinds: &[&str]) -> Result<String> {
    watch(stage, "profile", program, 0, kinds)
}

/// Runs a program under a tool, which must end with `status` and find just these kinds.
pub fn watch(
    stage: &Stage,
    tool: &str,
    program: &str,
    status: i32,
    kinds: &[&str],
) -> Result<String> {
    let line = format!("clamber {tool} --report report.json -- {program}");
    let (output, errors) = stage.run(&line, status)?;
    stage.show(output.lines().take(1));
    stage.show(abridge(&errors, kinds.first().unwrap_or(&"")));
    check_verdict(&stage.read("report.json")?, kinds).context("the verdict is wrong")?;
    Ok(output)
}

/// The first finding of the kind `featured` in full, one line of each other, and the count.
fn abridge<'a>(errors: &'a str, featured: &str) -> Vec<&'a str> {
    let tag = format!("[{featured}]: ");
    let findings = errors.split("\n\n").filter(|it| it.contains("= help: "));
    let mut findings = Vec::from_iter(findings.map(|it| it.trim_start()));
    let first = findings.iter().position(|it| it.contains(&tag));
    let mut lines = Vec::from_iter(first.into_iter().flat_map(|at| findings.remove(at).lines()));
    lines.extend(findings.iter().filter_map(|it| it.lines().next()));
    lines.dedup();
    lines.extend(errors.lines().last());
    lines
}

/// Checks that a report covers everything, and has findings of just these kinds.
fn check_verdict(report: &str, expected: &[&str]) -> Result<()> {
    let report: Value = serde_json::from_str(report)?;
    ensure!(
        report["launches_checked"].as_u64() > Some(0) && report["unchecked"] == json!([]),
        "not everything was checked"
    );
    let findings = report["findings"].as_array().into_iter().flatten();
    let mut found: BTreeSet<_> = findings.filter_map(|it| it["kind"].as_str()).collect();
    // Builds queue only if there are several cores and the driver has not cached them.
    found.remove("serialized-builds");
    ensure!(
        found == expected.iter().copied().collect(),
        "expected {expected:?}, but found {found:?}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_the_right_kinds_and_no_gap() {
        let right = r#"{"launches_checked": 1, "unchecked": [], "findings": [{"kind": "a"}]}"#;
        check_verdict(right, &["a"]).unwrap();
        for (from, to) in [("1", "0"), ("[]", "[{}]"), ("\"a\"", "\"b\"")] {
            let wrong = right.replace(from, to);
            assert!(check_verdict(&wrong, &["a"]).is_err(), "{to}");
        }
    }
}
