//! One program of the corpus, run without and with the checker.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde_json::Value;

pub struct Job {
    /// Names its logs and its report.
    pub name: String,
    pub command: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// Picks out the lines of output that say how a test went.
    pub is_outcome: fn(&str) -> bool,
    pub runs: Runs,
}

/// How often a job is run.
pub enum Runs {
    /// Natively, and then checked.
    Once,
    /// Natively and then checked twice, on one cache; and checked twice and then natively, on
    /// another. If it `keeps_binaries`, the first run must have left some.
    WithCaches { keeps_binaries: bool },
}

/// The variables that a run has beside its job's.
pub(super) type Variables<'a> = &'a [(&'a str, PathBuf)];

/// What a run printed and how it ended.
pub(super) struct Outcomes {
    pub lines: Vec<String>,
    pub code: Option<i32>,
    pub seconds: f64,
    /// Of all its processes and threads.
    cpu_seconds: f64,
}

impl Job {
    /// Prints how the runs compare. Returns whether they agree and everything was checked.
    /// Findings do not count against that: this code has true faults, which a person must judge.
    pub fn compare(&self, clamber: &Path, logs: &Path) -> Result<bool> {
        let mut findings = BTreeSet::new();
        let mut check = |label: &str, native: &Outcomes, variables: Variables| {
            let (passed, report) = self.check(clamber, logs, label, native, variables)?;
            // Generated kernels repeat one fault for each type that they are made for.
            findings.extend(list(&report, "findings").iter().map(summary));
            anyhow::Ok(passed)
        };
        let passed = match self.runs {
            Runs::Once => check("checked", &self.run_natively(logs, "native", &[])?, &[])?,
            Runs::WithCaches { .. } => {
                let [filled, cold] = ["filled", "cold"].map(|it| self.empty_caches(logs, it));
                let (filled, cold) = (filled?, cold?);
                let native = self.fill_caches(logs, &filled)?;
                let mut passed = true;
                for (label, caches) in [("filled", &filled), ("cold", &cold)] {
                    for number in 1..=2 {
                        passed &= check(&format!("{label}-{number}"), &native, caches)?;
                    }
                }
                let again = self.run_natively(logs, "native-after", &cold)?;
                let agrees = (again.code, &again.lines) == (native.code, &native.lines);
                println!("{} {}, native-after", verdict(agrees), self.name);
                show_differences(&native, &again);
                passed && agrees
            }
        };
        findings.iter().for_each(|line| println!("  {line}"));
        Ok(passed)
    }

    /// Makes an empty cache for the application, one for Clamber and one for PoCL.
    pub(super) fn empty_caches(
        &self,
        logs: &Path,
        label: &str,
    ) -> Result<[(&'static str, PathBuf); 3]> {
        let root = logs.with_file_name("caches").join(&self.name).join(label);
        if root.exists() {
            fs::remove_dir_all(&root)?;
        }
        fs::create_dir_all(root.join("own"))?;
        let caches = [
            ("XDG_CACHE_HOME", "own"),
            ("CLAMBER_CACHE_DIR", "clamber"),
            ("POCL_CACHE_DIR", "pocl"),
        ];
        Ok(caches.map(|(variable, name)| (variable, root.join(name))))
    }

    pub(super) fn keeps_binaries(&self) -> bool {
        matches!(self.runs, Runs::WithCaches { keeps_binaries } if keeps_binaries)
    }

    /// Runs natively on what `empty_caches` has made.
    pub(super) fn fill_caches(&self, logs: &Path, caches: Variables) -> Result<Outcomes> {
        let native = self.run_natively(logs, "native", caches)?;
        let has_cache = fs::read_dir(&caches[0].1)?.next().is_some();
        ensure!(
            has_cache || !self.keeps_binaries(),
            "{} cached nothing",
            self.name
        );
        Ok(native)
    }

    fn run_natively(&self, logs: &Path, label: &str, variables: Variables) -> Result<Outcomes> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(variables.to_vec());
        self.run(command, logs.join(format!("{}.{label}.log", self.name)))
    }

    /// Prints how a checked run compares. Returns whether it passed, and its report.
    fn check(
        &self,
        clamber: &Path,
        logs: &Path,
        label: &str,
        native: &Outcomes,
        variables: Variables,
    ) -> Result<(bool, Value)> {
        let file = |ending: &str| logs.join(format!("{}.{label}.{ending}", self.name));
        let report = file("json");
        // An earlier run's report must not stand in for one that this run fails to write.
        fs::write(&report, "")?;
        let mut command = Command::new(clamber);
        command.args(["check", "--report"]).arg(&report);
        command
            .arg("--")
            .args(&self.command)
            .envs(variables.to_vec());
        let checked = self.run(command, file("log"))?;
        let report: Value = serde_json::from_slice(&fs::read(report)?).unwrap_or_default();
        let launches = report["launches_checked"].as_u64().unwrap_or(0);

        let status_agrees = checked.code == native.code || matches!(checked.code, Some(66 | 67));
        let agrees = status_agrees && native.lines == checked.lines && !native.lines.is_empty();
        let gaps = list(&report, "unchecked");
        let passed = agrees && launches > 0 && gaps.is_empty();
        println!(
            "{} {}, {label}: {} outcomes in {:.0} s with {launches} launches; natively {} in {:.0} s",
            verdict(passed),
            self.name,
            checked.lines.len(),
            checked.seconds,
            native.lines.len(),
            native.seconds,
        );
        println!(
            "  {:.1} s of CPU time, {:.2} times the native {:.1} s",
            checked.cpu_seconds,
            checked.cpu_seconds / native.cpu_seconds,
            native.cpu_seconds,
        );
        if !status_agrees {
            println!("  exit code {:?} became {:?}", native.code, checked.code);
        }
        show_differences(native, &checked);
        for gap in gaps {
            let (kernel, reason) = (text(&gap["kernel"]), text(&gap["reason"]));
            println!("  unchecked {kernel}: {reason}");
        }
        Ok((passed, report))
    }

    pub(super) fn run(&self, mut command: Command, log: PathBuf) -> Result<Outcomes> {
        let output = File::create(&log)?;
        command.stderr(File::create(log.with_extension("stderr"))?);
        command.stdout(output).envs(self.variables.iter().cloned());
        let (start, used) = (Instant::now(), cpu_seconds_of_children()?);
        let status = command.status();
        let status = status.with_context(|| format!("cannot start {}", self.name))?;
        let seconds = start.elapsed().as_secs_f64();
        let printed = fs::read(log)?;
        let printed = String::from_utf8_lossy(&printed);
        let lines = printed.lines().filter(|line| (self.is_outcome)(line));
        Ok(Outcomes {
            lines: lines.map(|line| line.trim().to_owned()).collect(),
            code: status.code(),
            seconds,
            cpu_seconds: cpu_seconds_of_children()? - used,
        })
    }
}

/// Of all that have ended so far, with their own children.
fn cpu_seconds_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

pub(super) fn verdict(passed: bool) -> &'static str {
    if passed { "ok    " } else { "FAILED" }
}

pub(super) fn show_differences(native: &Outcomes, later: &Outcomes) {
    for (label, one, other) in [("natively", native, later), ("in this run", later, native)] {
        for line in one.lines.iter().filter(|line| !other.lines.contains(line)) {
            println!("  only {label}: {line}");
        }
    }
}

fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn summary(finding: &Value) -> String {
    let [severity, kind, kernel, message] =
        ["severity", "kind", "kernel", "message"].map(|key| text(&finding[key]));
    let source = text(&finding["locations"][0]["source"]).trim();
    format!("{severity}[{kind}] {kernel}: {message}\n      {source}")
}
