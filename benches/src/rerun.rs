//! This program run again for one job, natively or under a tool. The job and its answer are JSON.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Where the `clamber` command is.
#[derive(clap::Args)]
pub struct Clamber {
    /// The `clamber` binary [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    clamber: Option<PathBuf>,
}

impl Clamber {
    pub fn path(&self) -> Result<PathBuf> {
        let name = Path::new("clamber").with_extension(env::consts::EXE_EXTENSION);
        let beside = env::current_exe()?.with_file_name(name);
        Ok(self.clamber.clone().unwrap_or(beside))
    }
}

/// Runs a job by `command`, which ends with this program's path.
pub fn ask<A: DeserializeOwned>(
    mut command: Command,
    benchmark: &str,
    job: &impl Serialize,
) -> Result<A> {
    command.args([benchmark, "--job", &serde_json::to_string(job)?]);
    let program = command.get_program().display().to_string();
    let output = (command.output()).with_context(|| format!("cannot start {program}"))?;
    let (status, errors) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success(), "{program} ended with {status}: {errors}");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Runs a job here, and prints its answer.
pub fn answer<J: DeserializeOwned, A: Serialize>(
    job: &str,
    run: fn(&J) -> Result<A>,
) -> Result<()> {
    let answer = run(&serde_json::from_str(job)?)?;
    println!("{}", serde_json::to_string(&answer)?);
    Ok(())
}
