//! What `clamber capture` adds to the launches that it leaves alone.

use std::env;
use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::{Result, ensure};

use super::measure::{Job, PATTERNS};
use super::{Setup, measure};

/// Times launches of an almost empty kernel, natively and under `clamber capture` by turns.
///
/// Only the launch that warms up is captured. A figure is the median over the runs of the loop's
/// wall-clock time for each launch.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    setup: Setup,
    /// Launches in each run
    #[arg(long, value_name = "N", default_value = "20000")]
    launches: NonZeroUsize,
    /// Pairs of runs for each figure
    #[arg(long, value_name = "N", default_value = "7")]
    repeats: NonZeroUsize,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let (this, clamber) = (env::current_exe()?, arguments.setup.clamber.path()?);
    for (pattern, (title, _)) in PATTERNS.iter().enumerate().take(2) {
        let job = Job {
            device: arguments.setup.device.clone(),
            rounds: Some(0),
            pattern,
            launches: arguments.launches.get(),
        };
        let (mut times, mut device) = ([Vec::new(), Vec::new()], String::new());
        for _ in 0..arguments.repeats.get() {
            let directory = tempfile::tempdir()?;
            let mut captured = Command::new(&clamber);
            captured
                .args(["capture", "--output"])
                .arg(directory.path())
                .arg(&this);
            for (times, command) in times.iter_mut().zip([Command::new(&this), captured]) {
                let timing = measure(command, &job)?;
                times.push(timing.seconds * 1e6);
                device = timing.device;
            }
            ensure!(
                directory.path().read_dir()?.count() == 1,
                "one launch should have been captured"
            );
        }
        let [native, captured] = times.map(|mut all| {
            all.sort_by(f64::total_cmp);
            all[all.len() / 2]
        });
        println!(
            "{device}; {title}: {native:.2} µs natively, and {:+.2} µs under capture",
            captured - native
        );
    }
    Ok(())
}
