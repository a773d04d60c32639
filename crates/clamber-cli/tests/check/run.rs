//! One run of `clamber check`, and what came of it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use clamber_report::Finding;
use libtest_mimic::Failed;
use serde_json::Value;

/// Only so that a hang fails its test rather than stalling all of them.
const TIMEOUT: &str = "10m";

static DEVICE: LazyLock<String> = LazyLock::new(|| {
    let device = clamber::Device::open().unwrap();
    device.info().name.clone()
});

pub fn configured_path(variable: &str, default: impl AsRef<Path>) -> PathBuf {
    env::var_os(variable).map_or_else(|| default.as_ref().to_owned(), PathBuf::from)
}

pub struct Run {
    pub findings: Vec<Finding>,
    report: Value,
    output: Output,
}

impl Run {
    pub fn new(flags: &[&str], program: &[&OsStr], vars: &[(&str, &str)]) -> Result<Self, Failed> {
        let directory = tempfile::tempdir()?;
        let path = directory.path().join("report.json");
        let clamber = configured_path("CLAMBER_TEST_BINARY", env!("CARGO_BIN_EXE_clamber"));
        // `timeout` signals the whole process group, so that no child is left holding the pipes.
        let output = Command::new("timeout")
            .args(["--kill-after=10", TIMEOUT])
            .arg(&clamber)
            .args(["check", "--report"])
            .arg(&path)
            .args(flags)
            .arg("--")
            .args(program)
            .env("CASE_CLAMBER", &clamber)
            .env("CASE_DEVICE", &*DEVICE)
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .envs(vars.iter().copied())
            .output()?;
        let report = fs::read(path).map_err(|_| failure("there is no report", &output))?;
        let report: Value = serde_json::from_slice(&report)?;
        Ok(Self {
            findings: serde_json::from_value(report["findings"].clone())?,
            report,
            output,
        })
    }

    /// Fails with `complaint` and the run's output, unless `holds`.
    pub fn require(&self, holds: bool, complaint: &str) -> Result<(), Failed> {
        if holds {
            Ok(())
        } else {
            Err(failure(complaint, &self.output))
        }
    }

    pub fn require_status(&self, code: i32) -> Result<(), Failed> {
        let complaint = format!("the exit status should be {code}");
        self.require(self.output.status.code() == Some(code), &complaint)
    }

    /// The program prints `finished` once its own assertions have held.
    pub fn require_finished(&self) -> Result<(), Failed> {
        let finished = self.output.stdout.ends_with(b"finished\n");
        self.require(finished, "the program failed or was cut short")
    }

    pub fn require_clean(&self) -> Result<(), Failed> {
        self.require(self.findings.is_empty(), "a false alarm")?;
        let launches = self.report["launches_checked"].as_u64();
        self.require(launches > Some(0), "no launch was checked")?;
        self.require_status(0)
    }

    /// Fails on any gap whose reason has none of the `excuses` in it.
    pub fn require_all_checked(&self, excuses: &[&str]) -> Result<(), Failed> {
        let unchecked = self.report["unchecked"]
            .as_array()
            .ok_or("no `unchecked`")?;
        let is_excused = |gap: &Value| {
            let reason = gap["reason"].as_str().unwrap_or_default();
            excuses.iter().any(|excuse| reason.contains(excuse))
        };
        self.require(unchecked.iter().all(is_excused), "not all was checked")
    }
}

fn failure(complaint: &str, output: &Output) -> Failed {
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    format!("{complaint} ({})\n{out}{err}", output.status).into()
}
