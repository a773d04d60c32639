//! The folder in which the demo types its commands, and how it shows them.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{binary, root, target_directory};

pub struct Stage {
    directory: PathBuf,
    search_path: OsString,
}

impl Stage {
    /// Lays out the examples, the samples and the built `programs`, with `clamber` and the
    /// environment `python` on the `PATH`.
    pub fn new(profile: &str, programs: &[&str], python: &Path) -> Result<Self> {
        let target = target_directory()?;
        let directory = target.join("demo");
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        fs::create_dir(&directory)?;
        let mut copy = Command::new("cp");
        copy.current_dir(root()).args(["-R", "examples", "samples"]);
        for name in programs {
            copy.arg(binary(&format!("{profile}/examples"), name)?);
        }
        ensure!(
            copy.arg(&directory).status()?.success(),
            "cannot copy the examples"
        );
        let inherited = env::var_os("PATH").unwrap_or_default();
        let first = [target.join(profile), python.join("bin")];
        let search_path = env::join_paths(first.into_iter().chain(env::split_paths(&inherited)))?;
        Ok(Self {
            directory,
            search_path,
        })
    }

    pub fn read(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.directory.join(name)).with_context(|| format!("cannot read {name}"))
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.directory.join(name), text)?)
    }

    /// Shows and runs a line of shell that must exit with `status`. Returns its standard output
    /// and error.
    pub fn run(&self, line: &str, status: i32) -> Result<(String, String)> {
        println!("   $ {line}");
        let ended = Command::new("sh")
            .args(["-c", line])
            .current_dir(&self.directory)
            .env("PATH", &self.search_path)
            .env("NO_COLOR", "1")
            .output()?;
        let inside = format!("{}/", self.directory.display());
        let [output, errors] = [&ended.stdout, &ended.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).replace(&inside, ""));
        ensure!(
            ended.status.code() == Some(status),
            "`{line}` should exit {status}, but ended with {}\n{output}{errors}",
            ended.status
        );
        Ok((output, errors))
    }

    /// As [`Stage::run`], for the standard output of a command that must succeed.
    pub fn capture(&self, line: &str) -> Result<String> {
        Ok(self.run(line, 0)?.0)
    }

    pub fn show<'a>(&self, lines: impl IntoIterator<Item = &'a str>) {
        lines.into_iter().for_each(|line| println!("   {line}"));
    }

    /// Says what a check has established.
    pub fn confirm(&self, fact: impl Display) {
        println!("   ✓ Checked: {fact}.");
    }
}
