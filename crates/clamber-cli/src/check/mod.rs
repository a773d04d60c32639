//! `clamber check`: runs a command with the layer in it, and gathers what the layer reports.

mod arguments;

use std::io;

use clamber_build::Cache;
use clamber_instrument::Clang;
use clamber_report::{Check, Collector, Message, Settings, counted};

use crate::failure::{Failure, Result};
use crate::findings::{self, ReportFiles};
use crate::launcher::{self, Attachment, Child, Ending, Event, Inbox, Interrupts, Tool};
use crate::terminal;
pub use arguments::Arguments;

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
    let cannot_prepare = |error| Failure::Launch(format!("cannot set up the checker: {error}"));
    let attachment = Attachment::new(Tool("check"), &mut command).map_err(cannot_prepare)?;
    launcher::python::install("CLAMBER_CHECK_LAYER", &attachment, &mut command)
        .map_err(cannot_prepare)?;
    let messages = attachment.directory().join("messages");
    let mut inbox = Inbox::create(&messages).map_err(cannot_prepare)?;
    command.env(Message::DESTINATION, messages);

    let mut child = program.start(command)?;
    let ending = watch(&mut child, &mut inbox, &mut collector, &reports)
        .map_err(|error| program.cannot("watch", error))?;

    if !collector.attached() {
        collector.add_gap(NEVER_ATTACHED);
    }
    collector.add_idle_filters(&settings.kernels);
    if let Some(failure) = program.failure(ending) {
        collector.fail(failure);
    }
    let report = collector.report();
    // First, since writing to standard error can block.
    let saved = reports.save(&report);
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

/// Shows findings as they come, until the command ends. Processes that it leaves behind are not
/// waited for, since they may be servers.
fn watch(
    child: &mut Child,
    inbox: &mut Inbox<Message>,
    collector: &mut Collector,
    reports: &ReportFiles,
) -> io::Result<Ending> {
    let style = terminal::style(&io::stderr());
    let mut interrupts = Interrupts::default();
    loop {
        let event = child.next_event()?;
        let is_last = matches!(event, Event::Ended(_));
        inbox.drain(is_last, |message| match message {
            Some(message) => {
                if let Some(finding) = collector.add(message) {
                    terminal::text(&(finding.to_text(style) + "\n"));
                }
            }
            None => collector.add_gap("a message from the program was damaged, and is lost"),
        })?;
        match event {
            Event::Ended(ending) => return Ok(ending),
            Event::AskedToStop => interrupts.receive(child, collector.has_running_launch())?,
            Event::Nothing => {}
        }
        if let Some(may_kill) = interrupts.outlived(|| collector.has_running_launch()) {
            // Whoever asked may next kill this process outright. A failure shows in the last save.
            let _ = reports.save_draft(&collector.report());
            if may_kill {
                terminal::note("a kernel is still running; interrupt again to kill the command");
            }
        }
    }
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
