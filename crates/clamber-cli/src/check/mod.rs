//! `clamber check`: runs a command with the layer in it, and gathers what the layer reports.

mod arguments;
mod builds;
mod observer;
mod running;

use std::path::PathBuf;
use std::{env, fs};

use clamber_cache::Cache;
use clamber_capture::Purpose;
use clamber_instrument::Clang;
use clamber_report::{Check, Selection, Settings, counted};

use crate::capture::Keeper;
use crate::failure::{Failure, Result};
use crate::launcher::{self, Attachment, Tool, Watch};
use crate::{findings, terminal};
pub use arguments::Arguments;
use builds::Builds;
use observer::Checking;

const TOOL: Tool = Tool("check");

const NEVER_ATTACHED: &str = "no process of the command loaded the checker";

pub fn run(arguments: &Arguments) -> Result<u8> {
    Cache::configured_limit().map_err(Failure::Input)?;
    launcher::keep_statuses();
    let settings = arguments.settings()?;
    let mut collector = arguments.findings.collector()?;
    let program = &arguments.program;
    let reports = arguments.findings.report_files(program.inputs())?;
    let clang = Clang::find().map_err(|error| Failure::Launch(error.to_string()))?;

    let mut command = program.command();
    let json = serde_json::to_string(&settings).expect("settings have only strings as keys");
    command
        .env(Settings::VARIABLE, json)
        .env(Clang::VARIABLE, clang.path())
        // PyOpenCL's cache would hand over binaries, which cannot be checked.
        .env("PYOPENCL_NO_CACHE", "1");
    command.envs(dump_directory()?.map(|it| (Settings::DUMP_VARIABLE, it)));
    let cannot_prepare = |error| Failure::Launch(format!("cannot set up the checker: {error}"));
    let attachment = Attachment::new(TOOL, &mut command).map_err(cannot_prepare)?;
    // The pytest plugin calls the layer.
    command.env("CLAMBER_CHECK_LAYER", attachment.layer());
    let watch = Watch::new(TOOL, &attachment, &mut command).map_err(cannot_prepare)?;
    // An enclosing checker's.
    command.env_remove(clamber_capture::Settings::variable(TOOL.0));
    let keep = |directory| {
        let keeper = Keeper::open(directory, &arguments.limit)?;
        keeper.offer(TOOL, Purpose::Check, Selection::default(), &mut command);
        Ok::<_, Failure>(keeper)
    };
    let keeper = arguments.capture.as_deref().map(keep).transpose()?;
    let builds = Builds::offer(&arguments.builds, &attachment, &mut command);

    let child = program.start(command)?;
    let server = builds.serve();
    let mut checking = Checking::new(&mut collector, &reports, &settings, keeper);
    let (ending, _) =
        (watch.follow(child, &mut checking)).map_err(|error| program.cannot("watch", error))?;
    drop(checking);

    if !collector.attached() {
        collector.add_gap(NEVER_ATTACHED);
    }
    collector.add_idle_filters(&settings.selection);
    if let Some(failure) = program.failure(ending) {
        collector.fail(failure);
    }
    let report = collector.report();
    // First, since writing to standard error can block.
    let saved = reports.save(&report);
    server.inspect(|it| it.workers.wait_for_cancelled());
    note_skipped_checks(&settings);
    let launches = counted(report.launches_checked, "launch", "launches");
    findings::summarize(&collector, &report, &launches);
    if let Err(Failure::Input(message) | Failure::System(message)) = saved {
        return Err(Failure::Launch(message));
    }
    // A command that failed before it reached OpenCL is better described by its own status.
    if !collector.attached() && ending.status() == 0 {
        let advice = attachment.advice();
        return Err(Failure::Launch(format!("nothing was checked. {advice}")));
    }
    Ok(arguments.findings.status(&report, ending.status()))
}

/// Makes the directory for dumps, if one is asked for. Its path is made absolute, since the command
/// may change its working directory.
fn dump_directory() -> Result<Option<PathBuf>> {
    let variable = Settings::DUMP_VARIABLE;
    let named = env::var_os(variable).map(PathBuf::from);
    let make = |path: PathBuf| {
        (fs::create_dir_all(&path).and_then(|()| path.canonicalize())).map_err(|error| {
            Failure::Input(format!(
                "cannot make {path:?}, which {variable} names: {error}"
            ))
        })
    };
    named.map(make).transpose()
}

fn note_skipped_checks(settings: &Settings) {
    let usual = Settings::default().checks;
    let skipped = usual.difference(&settings.checks);
    let skipped = skipped.filter(|&&check| check != Check::Bounds || !settings.checks_memory());
    let skipped: Vec<_> = skipped.map(|check| check.name()).collect();
    if !skipped.is_empty() {
        terminal::note(format!("checks turned off: {}", skipped.join(", ")));
    }
}
