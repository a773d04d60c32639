//! The folder in which one page's commands run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use libtest_mimic::Failed;
use tempfile::TempDir;

use crate::ROOT;

pub struct Folder {
    directory: TempDir,
    /// Files from the page that no command has named yet.
    unused: Vec<String>,
    /// What the last commands printed.
    pub stdout: String,
    stderr: String,
}

impl Folder {
    pub fn new() -> Result<Self, Failed> {
        let directory = tempfile::tempdir()?;
        let mut copy = Command::new("cp");
        copy.current_dir(ROOT).args(["-R", "examples", "samples"]);
        copy.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/docs/files/."));
        assert!(copy.arg(directory.path()).status()?.success());
        Ok(Self {
            directory,
            unused: Vec::new(),
            stdout: String::new(),
            stderr: String::new(),
        })
    }

    pub fn offer(&mut self, name: &str, text: &str) -> Result<(), Failed> {
        self.unused.push(name.to_owned());
        Ok(fs::write(self.directory.path().join(name), text)?)
    }

    pub fn unused(&self) -> impl Iterator<Item = &String> {
        self.unused.iter()
    }

    pub fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn run(&mut self, commands: &str) -> Result<(), Failed> {
        self.stdout.clear();
        self.stderr.clear();
        commands.lines().try_for_each(|line| self.run_line(line))
    }

    fn run_line(&mut self, line: &str) -> Result<(), Failed> {
        self.unused.retain(|name| !line.contains(name));
        let comment = line.rsplit_once(" # ").map_or("", |it| it.1);
        let status = comment
            .split_once("exits ")
            .map_or(Ok(0), |it| it.1.trim().parse())?;

        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let python = env::var_os("CLAMBER_TEST_PYTHON");
        let python = python.map_or(target.join("test-venv/bin/python"), PathBuf::from);
        let programs = [Path::new(env!("CARGO_BIN_EXE_clamber")), &python];
        let first = programs.map(|it| it.parent().unwrap().to_owned());
        let path = env::join_paths(
            first
                .into_iter()
                .chain(env::split_paths(&env::var("PATH")?)),
        )?;

        // The limit is only so that a hang fails one page.
        let ended = Command::new("timeout")
            .args([
                "--kill-after=10",
                "10m",
                "bash",
                "-o",
                "pipefail",
                "-c",
                line,
            ])
            .current_dir(self.directory.path())
            .env("PATH", path)
            // Where PyOpenCL uses its own cache, it hides the sources from the profiler.
            .env("PYOPENCL_NO_CACHE", "1")
            .env("NO_COLOR", "1")
            .output()?;
        let inside = format!("{}/", self.directory.path().display());
        let clean = |bytes| String::from_utf8_lossy(bytes).replace(&inside, "");
        self.stdout += &clean(&ended.stdout);
        self.stderr += &clean(&ended.stderr);
        if ended.status.code() == Some(status) {
            return Ok(());
        }
        let (ended, errors) = (ended.status, &self.stderr);
        Err(format!("`{line}` should exit {status}, but ended with {ended}\n{errors}").into())
    }
}
