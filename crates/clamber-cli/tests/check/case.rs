//! A program whose opening comment says what the checker must make of it.
//!
//! "The checker's cases" in `docs/development.md` lists what such a comment can say.

use std::collections::HashMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use clamber_report::{Finding, Kind, Severity};
use libtest_mimic::Failed;

use crate::needs;
use crate::run::{Run, configured_path};

const MARK: &str = "FAULT";
const ERROR_STATUS: i32 = 66;

pub fn test(path: &Path, extra_flag: Option<&str>) -> Result<(), Failed> {
    let case = Case {
        path,
        text: fs::read_to_string(path)?,
    };
    let expectation = case.header("expect").ok_or("no `expect:` line")?;
    let (verdict, flags) = expectation.split_once(' ').unwrap_or((expectation, ""));
    let flags: Vec<_> = flags.split_whitespace().chain(extra_flag).collect();
    let run = if path.extension().is_some_and(|extension| extension == "py") {
        Run::new(&flags, &[python()?.as_os_str(), path.as_os_str()], &[])?
    } else {
        let directory = tempfile::tempdir()?;
        Run::new(&flags, &[compile(path, directory.path())?.as_os_str()], &[])?
    };

    if verdict == "clean" {
        run.require_clean()?;
    } else {
        case.require_findings(&run, verdict)?;
    }
    run.require_all_checked(case.header("unchecked").as_slice())?;
    if case.header("ends") != Some("early") {
        run.require_finished()?;
    }
    Ok(())
}

/// Whether the device has what the case needs.
pub fn suits_device(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    Case { path, text }
        .header("needs")
        .is_none_or(needs::is_met)
}

struct Case<'a> {
    path: &'a Path,
    text: String,
}

impl Case<'_> {
    fn header(&self, key: &str) -> Option<&str> {
        let comments = self.text.lines().map_while(|line| {
            let comment = line.strip_prefix("# ");
            comment.or_else(|| line.strip_prefix("// "))
        });
        let mut pairs = comments.filter_map(|comment| comment.split_once(": "));
        pairs.find(|pair| pair.0 == key).map(|pair| pair.1)
    }

    /// `kinds` names each finding once. A `+` after a name allows more of that kind, and a `*` any
    /// number, for faults that show differently on different devices.
    fn require_findings(&self, run: &Run, kinds: &str) -> Result<(), Failed> {
        let mut allowed = HashMap::<Kind, RangeInclusive<usize>>::new();
        for entry in kinds.split(',') {
            let name = entry.trim_end_matches(['+', '*']);
            let range = allowed
                .entry(serde_json::from_value(name.into())?)
                .or_insert(0..=0);
            let most = if name == entry {
                range.end().saturating_add(1)
            } else {
                usize::MAX
            };
            *range = range.start() + usize::from(!entry.ends_with('*'))..=most;
        }
        let findings = &run.findings;
        let found: Vec<_> = findings.iter().map(|it| it.kind.name()).collect();
        let count = |kind: &Kind| findings.iter().filter(|it| it.kind == *kind).count();
        let is_as_listed = !findings.is_empty()
            && findings.iter().all(|it| allowed.contains_key(&it.kind))
            && allowed
                .iter()
                .all(|(kind, range)| range.contains(&count(kind)));
        run.require(
            is_as_listed,
            &format!("expected {kinds}, found {}", found.join(",")),
        )?;
        for finding in findings {
            let is_marked = finding.locations.iter().any(|at| at.source.contains(MARK));
            let complaint = format!("`{}` is not at a line marked {MARK}", finding.message);
            run.require(is_marked || !self.text.contains(MARK), &complaint)?;
            run.require(self.lines_agree(finding), "a wrong line number")?;
            run.require(!finding.help.is_empty(), "no fix is offered")?;
        }
        if let Some(text) = self.header("mentions") {
            let is_mentioned = findings.iter().any(|it| mentions(it, text));
            run.require(is_mentioned, &format!("no mention of `{text}`"))?;
        }
        if let Some(text) = self.header("advises") {
            let is_advised = findings.iter().any(|it| it.help.contains(text));
            run.require(is_advised, &format!("no advice of `{text}`"))?;
        }
        let has_error = run.findings.iter().any(|it| it.severity == Severity::Error);
        if self.header("severity") == Some("warning") {
            run.require(!has_error, "it should be only a warning")?;
        }
        run.require_status(if has_error { ERROR_STATUS } else { 0 })
    }

    /// Whether each place that is said to be in this file quotes the line with its number.
    fn lines_agree(&self, finding: &Finding) -> bool {
        let mut places = finding.locations.iter();
        places.all(|at| {
            let line = self.text.lines().nth((at.line as usize).wrapping_sub(1));
            !self.path.ends_with(&at.file) || line.is_some_and(|it| it.contains(at.source.trim()))
        })
    }
}

fn mentions(finding: &Finding, text: &str) -> bool {
    let places = finding.locations.iter();
    let places = places.flat_map(|at| [&at.file, &at.label]);
    let mut parts = places.chain(&finding.notes).chain([&finding.message]);
    parts.any(|part| part.contains(text))
}

fn python() -> Result<PathBuf, Failed> {
    let default = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("test-venv/bin/python");
    let python = configured_path("CLAMBER_TEST_PYTHON", &default);
    if python == default && !default.exists() {
        return Err(
            "no Python with PyOpenCL: run `cargo xtask test`, or set CLAMBER_TEST_PYTHON".into(),
        );
    }
    Ok(python)
}

fn compile(source: &Path, directory: &Path) -> Result<PathBuf, Failed> {
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    let (compiler, program) = (if is_c { "cc" } else { "c++" }, directory.join("host"));
    let mut command = Command::new(compiler);
    command.arg(source).arg("-o").arg(&program);
    let output = command
        .args(["-g", "-pthread", "-l:libOpenCL.so.1"])
        .output();
    let output = output.map_err(|error| format!("cannot start {compiler}: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(program)
}
