//! What `clamber check` does while its command runs.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};
use std::{env, io};

use clamber_capture::Event as Captured;
use clamber_channel::Event;
use clamber_locate::Locator;
use clamber_report::{Check, Collector, Message, Settings, Severity, Style};

use super::running::Running;
use crate::capture::{Keeper, decode};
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
    keeper: Option<Keeper>,
    /// By process and launch, the indices of the findings that were new in it.
    first_findings: HashMap<(u64, u64), Vec<usize>>,
}

impl<'a> Checking<'a> {
    pub fn new(
        collector: &'a mut Collector,
        reports: &'a ReportFiles,
        settings: &'a Settings,
        keeper: Option<Keeper>,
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
            keeper,
            first_findings: HashMap::new(),
        }
    }

    /// Keeps a captured launch if a finding of it has been shown.
    fn keep(&mut self, process: u64, event: Option<Captured>) -> Option<()> {
        let keeper = self.keeper.as_mut()?;
        match event? {
            Captured::Ended(staged) => {
                let Some(findings) = self.first_findings.remove(&(process, staged.launch.number))
                else {
                    keeper.spool().discard(&staged.folder);
                    return None;
                };
                let kernel = staged.launch.kernel.clone();
                match keeper.keep(staged) {
                    Ok(folder) => {
                        let note = format!("the launch is saved in {}", folder.display());
                        findings
                            .into_iter()
                            .for_each(|it| self.collector.add_note(it, note.clone()));
                        terminal::note(note);
                    }
                    Err(cause) => self
                        .collector
                        .add_kernel_gap(&kernel, format!("it was not captured, because {cause}")),
                }
            }
            Captured::Abandoned(folder) => keeper.spool().discard(&folder),
            Captured::Drain => {
                keeper.spool().sweep();
                self.answers.push((process, true));
            }
            Captured::Started(_) => {}
        }
        Some(())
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
            Message::Capture(event) => _ = self.keep(process, decode(event)),
            message => {
                let launch = match &message {
                    Message::Finding(finding) => finding.context.launch,
                    _ => None,
                };
                let (placed, known) = (
                    self.locator.place(message),
                    self.collector.findings_so_far(),
                );
                for (index, finding) in
                    (known..).zip(placed.map_or(&[][..], |it| self.collector.add(it)))
                {
                    if let Some(launch) = launch {
                        self.first_findings
                            .entry((process, launch))
                            .or_default()
                            .push(index);
                    }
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
