//! What `clamber check` does while its command runs.

use std::time::{Duration, Instant};
use std::{env, io};

use clamber_channel::Event;
use clamber_report::{Check, Collector, Message, Settings, Style};

use super::running::Running;
use crate::findings::ReportFiles;
use crate::launcher::Observer;
use crate::terminal;

/// A launch that takes this long is named, in case it never ends.
const LONG: Duration = Duration::from_secs(30);

/// Replaces [`LONG`] with a number of seconds, for tests.
const LONG_VARIABLE: &str = "CLAMBER_CHECK_LONG_LAUNCH";

pub struct Checking<'a> {
    collector: &'a mut Collector,
    reports: &'a ReportFiles,
    settings: &'a Settings,
    style: Style,
    running: Running,
    long: Duration,
}

impl<'a> Checking<'a> {
    pub fn new(
        collector: &'a mut Collector,
        reports: &'a ReportFiles,
        settings: &'a Settings,
    ) -> Self {
        let seconds = env::var(LONG_VARIABLE).ok().and_then(|it| it.parse().ok());
        Self {
            collector,
            reports,
            settings,
            style: terminal::style(&io::stderr()),
            running: Running::default(),
            long: seconds.map_or(LONG, Duration::from_secs),
        }
    }
}

impl Observer for Checking<'_> {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(process, json) => {
                let message = Message::decode(json);
                self.running.add(process, &message, Instant::now());
                if let Some(finding) = self.collector.add(message) {
                    terminal::text(&(finding.to_text(self.style) + "\n"));
                }
            }
            Event::Ended(process) => self.running.forget(process),
            Event::Gap(reason) => self.collector.add_gap(reason),
        }
    }

    fn is_busy(&self) -> bool {
        !self.running.kernels().is_empty()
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
