//! Times the same kernels as CUDA, natively or under compute-sanitizer, through `peers/checker.cu`.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clamber_driver::Grid;
use tempfile::TempDir;

use super::launch::{Argument, Runner, Runs};
use super::workloads::{Sizes, Workload};

/// The status with which `timeout` says that it ended its command.
const TIMED_OUT: i32 = 124;

/// The CUDA program, built in a directory that also holds the buffers that pass to and from it.
pub struct Twins(TempDir);

/// A tool of compute-sanitizer.
#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    /// The seconds that a workload's process may take.
    pub time_limit: u32,
}

#[derive(Debug)]
struct TimedOut;

impl std::fmt::Display for TimedOut {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the time limit passed")
    }
}

/// What a command printed, if it succeeded.
fn printed_by(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = (command.output()).with_context(|| format!("cannot start {program}"))?;
    let [text, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    match output.status.code() {
        Some(0) => Ok(text.into_owned()),
        Some(TIMED_OUT) => bail!(TimedOut),
        _ => bail!("{command:?} ended with {}: {text}{errors}", output.status),
    }
}

impl Twins {
    pub fn build() -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let path = directory.path();
        fs::write(path.join("kernels.cl"), super::SOURCE)?;
        fs::write(
            path.join("checker.cu"),
            include_str!("../../peers/checker.cu"),
        )?;
        let mut nvcc = Command::new("nvcc");
        nvcc.args([
            "-O3",
            "-std=c++17",
            "-arch=native",
            "checker.cu",
            "-o",
            "twins",
        ]);
        printed_by(nvcc.current_dir(path)).context("--compute-sanitizer needs the CUDA toolkit")?;
        Ok(Self(directory))
    }

    /// The name of the GPU that they run on.
    pub fn device(&self) -> Result<String> {
        let name = printed_by(&mut Command::new(self.0.path().join("twins")))?;
        Ok(name.trim().to_owned())
    }

    /// A workload's median time, or `None` if it passed the tool's time limit.
    pub fn time(
        &self,
        workload: Workload,
        sizes: Sizes,
        runs: Runs,
        tool: Option<Tool>,
    ) -> Result<Option<f64>> {
        let directory = self.0.path();
        let runner = Cuda {
            directory,
            runs,
            tool,
        };
        match workload.run(&runner, sizes) {
            Err(error) if error.is::<TimedOut>() => Ok(None),
            seconds => seconds.map(Some),
        }
    }
}

struct Cuda<'a> {
    directory: &'a Path,
    runs: Runs,
    tool: Option<Tool>,
}

impl Runner for Cuda<'_> {
    fn runs(&self) -> Runs {
        self.runs
    }

    fn time(&self, kernel: &str, grid: Grid, arguments: &mut [Argument]) -> Result<f64> {
        let twins = self.directory.join("twins");
        let mut command = match self.tool {
            None => Command::new(twins),
            Some(Tool { name, time_limit }) => {
                let mut command = Command::new("timeout");
                command.args([&time_limit.to_string(), "compute-sanitizer"]);
                command
                    .args(["--error-exitcode=1", "--tool", name])
                    .arg(twins);
                command
            }
        };
        let ([width, height, _], [x, y, _]) = (grid.size, grid.group);
        let numbers = [self.runs.total(), width / x, height / y, x, y];
        command.arg(kernel).args(numbers.map(|it| it.to_string()));
        let file = |index: usize| self.directory.join(index.to_string());
        for (index, argument) in arguments.iter().enumerate() {
            let (kind, bytes): (_, &[u8]) = match argument {
                Argument::Input(bytes) => ("input", bytes),
                Argument::Output(bytes) => ("output", bytes),
                Argument::Value(bytes) => ("value", bytes),
                Argument::Local(bytes) => {
                    command.args(["local", &bytes.to_string()]);
                    continue;
                }
            };
            fs::write(file(index), bytes)?;
            command.arg(kind).arg(file(index));
        }

        let text = printed_by(&mut command)?;
        let times = text.lines().filter_map(|it| it.strip_prefix("seconds "));
        let seconds = times.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        ensure!(
            seconds.len() == self.runs.total(),
            "runs are missing: {text}"
        );
        for (index, argument) in arguments.iter_mut().enumerate() {
            if let Argument::Output(bytes) = argument {
                fs::File::open(file(index))?.read_exact(bytes)?;
            }
        }
        Ok(self.runs.median(seconds))
    }
}
