//! The `clamber` binary, run as a user runs it, on whatever device it picks.

mod bfs;
#[cfg(target_os = "linux")]
mod build;
#[cfg(target_os = "linux")]
mod capture;
#[cfg(target_os = "linux")]
mod check;
#[cfg(target_os = "linux")]
mod completions;
mod devices;
mod errors;
#[cfg(target_os = "linux")]
mod escapes;
mod evolve;
#[cfg(target_os = "linux")]
mod include_dir;
mod knn;
mod lint;
#[cfg(target_os = "linux")]
mod memory;
mod output;
#[cfg(target_os = "linux")]
mod overwriting;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod profile;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod secure;
mod tables;
#[cfg(target_os = "linux")]
mod trust;

use std::fs;
use std::path::PathBuf;

use assert_cmd::Command;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_clamber");

/// The binary, which `CLAMBER_TEST_BINARY` locates when the tests are copied to another machine.
#[cfg(target_os = "linux")]
fn binary() -> PathBuf {
    std::env::var_os("CLAMBER_TEST_BINARY").map_or(BINARY.into(), PathBuf::from)
}

/// A directory to keep files in and run commands from.
struct TestDir(TempDir);

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl TestDir {
    fn new() -> Self {
        Self(clamber_cache::trust::scratch("test-").unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn read_json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn run_with(&self, environment: &[(&str, &str)], arguments: &str) -> Outcome {
        let mut command = Command::new(BINARY);
        command
            .current_dir(self.0.path())
            .envs(environment.iter().copied());
        command.args(arguments.split(' ')).output().unwrap().into()
    }

    /// Runs a command that must succeed.
    #[track_caller]
    fn run(&self, arguments: &str) -> Outcome {
        let outcome = self.run_with(&[], arguments);
        assert_eq!(outcome.status, Some(0), "{arguments}: {}", outcome.stderr);
        outcome
    }

    /// Runs a command with the loader pointed at an empty list of drivers.
    fn run_without_driver(&self, arguments: &str) -> Outcome {
        let empty = tempfile::tempdir().unwrap();
        let vendors = format!("{}/", empty.path().display());
        self.run_with(
            &[("OCL_ICD_VENDORS", &vendors), ("OCL_ICD_FILENAMES", "")],
            arguments,
        )
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Outcome {
    /// Asserts the status, and that standard error has each of `parts`.
    #[track_caller]
    fn assert_ended(&self, status: i32, parts: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in {}", self.stderr);
        }
    }

    #[track_caller]
    fn assert_failed(&self, status: i32, cause: &str) {
        assert!(
            self.stderr.contains(cause),
            "expected {cause:?} in {:?}",
            self.stderr
        );
        assert_eq!(
            (self.status, &*self.stdout),
            (Some(status), ""),
            "{}",
            self.stderr
        );
    }
}
