//! `clamber compare`: runs a command, and each of its launches a second time in another way.

mod finding;
mod observer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clamber_cache::Cache;
use clamber_capture::Purpose;
use clamber_replay::{Changes, Limits, Runner};
use clamber_report::counted;
use observer::{Comparing, Repeater};

use crate::capture::{Keeper, Limit};
use crate::failure::{Failure, Result};
use crate::launcher::{self, Launches, Program};
use crate::{findings, replay, values};

const UNOPTIMISED: &str = "-cl-opt-disable";

/// The longest that one build may take.
const BUILD_LIMIT: Duration = Duration::from_secs(600);

const AFTER_HELP: &str = "\
The command runs unchanged, on its own device. Each launch is then run again from the same input,
unoptimised unless --device or --options says how. Findings go to standard error.

Exit status: 66 if a result differs, 125 if the command cannot be started or watched, 67 if it
succeeded but a launch could not be compared, and otherwise the command's own.

Examples:
  clamber compare -- python search.py
  clamber compare --device cpu --capture captures -- ./app
  clamber compare --options=-cl-fast-relaxed-math --rtol 1e-3 -- ./app";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, mut_arg("strict", |it| it.help("Count a kernel that differs from itself as an error")))]
pub struct Arguments {
    /// Run each launch again on this device: its index in `clamber devices`, `gpu`, `cpu`, or part
    /// of its name
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,

    /// Add these build options for the second run [default: -cl-opt-disable, without --device]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = replay::build_options)]
    options: Option<String>,

    #[command(flatten)]
    comparing: replay::Comparing,

    #[command(flatten)]
    findings: findings::Options,

    #[command(flatten)]
    launches: Launches,

    /// Save the first launch of each finding in DIRECTORY, for `clamber replay`
    #[arg(long, value_name = "DIRECTORY")]
    capture: Option<PathBuf>,

    #[command(flatten)]
    limit: Limit,

    /// Give up on a second run after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, default_value = "60")]
    #[arg(allow_negative_numbers = true)]
    timeout: Duration,

    #[command(flatten)]
    program: Program,
}

impl Arguments {
    fn changes(&self) -> Changes {
        let usual = if self.device.is_some() {
            ""
        } else {
            UNOPTIMISED
        };
        Changes {
            device: self.device.clone(),
            options: self.options.clone().unwrap_or(usual.into()),
            ..Changes::default()
        }
    }

    fn limits(&self) -> Limits {
        Limits {
            preparing: BUILD_LIMIT,
            running: self.timeout,
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    Cache::configured_limit().map_err(Failure::Input)?;
    launcher::keep_statuses();
    let (program, selection) = (&arguments.program, arguments.launches.selection());
    let mut collector = arguments.findings.collector()?;
    let reports = arguments.findings.report_files(program.inputs())?;
    if let Some(selector) = &arguments.device {
        Runner::new(arguments.limits(), Arc::default()).find_device(selector)?;
    }
    let scratch = clamber_cache::trust::scratch("clamber-")
        .map_err(|error| Failure::Launch(format!("cannot set up the comparison: {error}")))?;
    let keeper = Keeper::open(
        arguments.capture.as_deref().unwrap_or(scratch.path()),
        &arguments.limit,
    )?;
    let mut command = program.command();
    let (attachment, watch) = keeper.attach(Purpose::Compare, selection.clone(), &mut command)?;

    let child = program.start(command)?;
    // Its thread must start after the child, from when signals are blocked.
    let repeater = Repeater::start(
        arguments.limits(),
        arguments.changes(),
        arguments.comparing.criteria(),
    );
    let mut comparing = Comparing::new(arguments, &mut collector, keeper, repeater);
    let (ending, _) =
        (watch.follow(child, &mut comparing)).map_err(|error| program.cannot("watch", error))?;
    comparing.finish();

    if !collector.attached() {
        collector.add_gap("no process of the command loaded Clamber's layer");
    }
    collector.add_idle_filters(&selection);
    if let Some(failure) = program.failure(ending) {
        collector.fail(failure);
    }
    let report = collector.report();
    let saved = reports.save(&report);
    findings::summarize(
        &collector,
        &report,
        &counted(report.launches_checked, "launch", "launches"),
    );
    if let Err(Failure::Input(message) | Failure::System(message)) = saved {
        return Err(Failure::Launch(message));
    }
    if !collector.attached() && ending.status() == 0 {
        return Err(Failure::Launch(format!(
            "nothing was compared. {}",
            attachment.advice()
        )));
    }
    Ok(arguments.findings.status(&report, ending.status()))
}
