//! A program whose opening comment says what the checker must make of it.
//!
//! "The checker's cases" in `docs/architecture.md` lists what such a comment can say.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clamber_report::{Finding, Kind, Severity};
use libtest_mimic::Failed;

use crate::run::{Run, configured_path};

const MARK: &str = "FAULT";
const ERROR_STATUS: i32 = 66;

pub fn test(path: &Path) -> Result<(), Failed> {
    let case = Case {
        path,
        text: fs::read_to_string(path)?,
    };
    let expectation = case.header("expect").ok_or("no `expect:` line")?;
    let (verdict, flags) = expectation.split_once(' ').unwrap_or((expectation, ""));
    let flags: Vec<_> = flags.split_whitespace().collect();
    let run = if path.extension().is_some_and(|extension| extension == "py") {
        Run::new(&flags, &[python()?.as_os_str(), path.as_os_str()], &[])?
    } else {
        let directory = tempfile::tempdir()?;
        Run::new(&flags, &[compile(path, directory.path())?.as_os_str()], &[])?
    };

    if verdict == "clean" {
        run.require_clean()?;
    } else {
        case.require_finding(&run, verdict)?;
    }
    run.require_all_checked(case.header("unchecked").as_slice())?;
    if case.header("ends") != Some("early") {
        run.require_finished()?;
    }
    Ok(())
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

    fn require_finding(&self, run: &Run, kinds: &str) -> Result<(), Failed> {
        let parse = |name: &str| serde_json::from_value::<Kind>(name.into());
        let wanted = kinds.split(',').map(parse).collect::<Result<Vec<_>, _>>()?;
        let mut candidates: Vec<_> = run.findings.iter().collect();
        let mut narrow = |complaint: String, keep: &dyn Fn(&Finding) -> bool| {
            candidates.retain(|finding| keep(finding));
            run.require(!candidates.is_empty(), &complaint)
        };
        narrow(format!("missed: {kinds}"), &|it| wanted.contains(&it.kind))?;
        if self.text.contains(MARK) {
            narrow(format!("not at a line marked {MARK}"), &|it| {
                it.locations.iter().any(|at| at.source.contains(MARK))
            })?;
        }
        narrow("a wrong line number".into(), &|it| self.lines_agree(it))?;
        narrow("no fix is offered".into(), &|it| !it.help.is_empty())?;
        if let Some(text) = self.header("mentions") {
            narrow(format!("no mention of `{text}`"), &|it| mentions(it, text))?;
        }
        if let Some(text) = self.header("advises") {
            narrow(format!("no advice of `{text}`"), &|it| {
                it.help.contains(text)
            })?;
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
    let output = command.args(["-pthread", "-l:libOpenCL.so.1"]).output();
    let output = output.map_err(|error| format!("cannot start {compiler}: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(program)
}
