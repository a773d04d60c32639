//! What `clamber check` does while its command runs.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{env, io};

use clamber_channel::Event;
use clamber_locate::Locator;
use clamber_report::{Check, Collector, Message, Settings, Severity, Style};

use super::running::Running;
use crate::findings::ReportFiles;
use crate::launcher::Observer;
use crate::terminal;

/// A launch that takes this long is named, in case it never ends.
const LONG: Duration = Duration::from_secs(30);

/// Replaces [`LONG`] with a number of seconds, for tests.
const LONG_VARIABLE: &str = "CLAMBER_CHECK_LONG_LAUNCH";

const NO_DEBUGGER: &str = "`--trap` found no debugger attached, so the program runs on; \
                           to stop at an error, run `clamber check --trap -- gdb --args PROGRAM`";

pub struct Checking<'a> {
    locator: Locator,
    collector: &'a mut Collector,
    reports: &'a ReportFiles,
    settings: &'a Settings,
    style: Style,
    running: Running,
    long: Duration,
    /// The processes that have had an error shown since they last asked whether to stop.
    at_fault: HashSet<u64>,
    answers: Vec<(u64, bool)>,
    has_missed_debugger: bool,
}

impl<'a> Checking<'a> {
    pub fn new(
        collector: &'a mut Collector,
        reports: &'a ReportFiles,
        settings: &'a Settings,
    ) -> Self {
        let seconds = env::var(LONG_VARIABLE).ok().and_then(|it| it.parse().ok());
        Self {
            locator: Locator::default(),
            collector,
            reports,
            settings,
            style: terminal::style(&io::stderr()),
            running: Running::default(),
            long: seconds.map_or(LONG, Duration::from_secs),
            at_fault: HashSet::new(),
            answers: Vec::new(),
            has_missed_debugger: false,
        }
    }

    fn add(&mut self, process: u64, message: Message) {
        self.running.add(process, &message, Instant::now());
        match message {
            Message::ShouldStop => self.answers.push((process, self.at_fault.remove(&process))),
            Message::NoDebugger => {
                if self.at_fault.remove(&process) && !self.has_missed_debugger {
                    self.has_missed_debugger = true;
                    terminal::note(NO_DEBUGGER);
                }
            }
            message => {
                let placed = self.locator.place(message);
                for finding in placed.map_or(&[][..], |it| self.collector.add(it)) {
                    terminal::text(&(finding.to_text(self.style) + "\n"));
                    (self.at_fault)
                        .extend((finding.severity == Severity::Error).then_some(process));
                }
            }
        }
    }
}

impl Observer for Checking<'_> {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(process, json) => self.add(process, Message::decode(json)),
            Event::Ended(process) => self.running.forget(process),
            Event::Gap(reason) => self.collector.add_gap(reason),
        }
    }

    fn is_busy(&self) -> bool {
        !self.running.kernels().is_empty()
    }

    fn take_answers(&mut self) -> Vec<(u64, bool)> {
        std::mem::take(&mut self.answers)
    }

    fn tick(&mut self) {
        if self.settings.loop_timeout.is_some() {
            return;
        }
        for kernel in self.running.newly_slow(self.long, Instant::now()) {
            let seconds = self.long.as_secs();
            let mut note = format!("kernel `{kernel}` is still running after {seconds} s");
            if self.settings.has(Check::Hangs) {
                note += "; if it is stuck, `--loop-timeout SECONDS` would locate the loop";
            }
            terminal::note(note);
        }
    }

    fn outlived_request(&mut self, may_kill: bool) {
        // Saved now, since SIGKILL may follow a request to stop. The final save reports any
        // failure.
        let _ = self.reports.save_draft(&self.collector.report());
        if may_kill {
            let kernels = Vec::from_iter(self.running.kernels()).join("`, `");
            terminal::note(format!(
                "still running: `{kernels}`; interrupt again to kill the command"
            ));
        }
    }
}
