//! What `clamber compare` does while its command runs.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use clamber_capture::{Criteria, Event as Captured, Staged};
use clamber_channel::Event;
use clamber_replay::{Changes, Fault, Limits, Nature, Repeated, Runner};
use clamber_report::{Collector, Finding, Message};

use super::Arguments;
use super::finding::finding;
use crate::capture::{Keeper, decode};
use crate::launcher::Observer;
use crate::terminal;

type Outcome = Result<Repeated, Fault>;

/// A thread that has a runner repeat each capture that it is given, in order.
pub struct Repeater {
    /// Each capture's folder, and the identity of its kernel.
    captures: Sender<(PathBuf, String)>,
    outcomes: Receiver<Outcome>,
    cancelled: Arc<AtomicBool>,
    thread: thread::JoinHandle<()>,
}

impl Repeater {
    pub fn start(limits: Limits, changes: Changes, criteria: Criteria) -> Self {
        let ((captures, inbox), (outbox, outcomes)) =
            (mpsc::channel::<(PathBuf, String)>(), mpsc::channel());
        let cancelled = Arc::<AtomicBool>::default();
        let mut runner = Runner::new(limits, cancelled.clone());
        let thread = thread::spawn(move || {
            // A kernel that hangs or crashes once would take as long at each further launch.
            let mut hopeless = HashMap::<String, Fault>::new();
            for (folder, identity) in inbox {
                let outcome = match hopeless.get(&identity) {
                    Some(fault) => Err(fault.clone()),
                    None => runner.compare(&folder, changes.clone(), criteria.clone()),
                };
                if let Err(fault @ (Fault::Hung(_) | Fault::Crashed(_) | Fault::Cancelled)) =
                    &outcome
                {
                    hopeless.insert(identity, fault.clone());
                }
                let _ = outbox.send(outcome);
            }
        });
        Self {
            captures,
            outcomes,
            cancelled,
            thread,
        }
    }
}

/// What the command has yet to deal with.
enum Task {
    /// A launch that the repeater has.
    Launch(Box<Staged>),
    /// A process that waits for all that came before.
    Answer(u64),
}

pub struct Comparing<'a> {
    arguments: &'a Arguments,
    collector: &'a mut Collector,
    keeper: Keeper,
    repeater: Repeater,
    backlog: VecDeque<Task>,
    answers: Vec<(u64, bool)>,
    /// The names given to `--ignore` that no launch has had yet.
    unmatched: Vec<String>,
}

impl<'a> Comparing<'a> {
    pub fn new(
        arguments: &'a Arguments,
        collector: &'a mut Collector,
        keeper: Keeper,
        repeater: Repeater,
    ) -> Self {
        Self {
            arguments,
            collector,
            keeper,
            repeater,
            backlog: VecDeque::new(),
            answers: Vec::new(),
            unmatched: arguments.comparing.criteria().ignored,
        }
    }

    fn add_gap(&mut self, staged: &Staged, reason: String) {
        let kernel = staged.launch.kernel.clone();
        self.collector.add(Message::Unchecked {
            kernel,
            reason,
            text: None,
        });
    }

    fn enqueue(&mut self, staged: Staged) {
        (self.unmatched).retain(|name| staged.launch.arguments.iter().all(|it| it.name != *name));
        match staged
            .launch
            .unfinished
            .clone()
            .map_or_else(|| self.keeper.complete(&staged), Err)
        {
            Ok(folder) => {
                let _ = self
                    .repeater
                    .captures
                    .send((folder, staged.identity.clone()));
                self.backlog.push_back(Task::Launch(staged.into()));
            }
            Err(reason) => {
                self.keeper.spool().discard(&staged.folder);
                self.add_gap(&staged, reason);
            }
        }
    }

    /// Shows a finding if it is new, and then keeps its launch if the user wants that.
    fn report(&mut self, finding: Finding, staged: &Staged) -> Option<()> {
        let (placed, index) = (
            self.keeper.place(finding, staged)?,
            self.collector.findings_so_far(),
        );
        let mut shown = self
            .collector
            .add(Message::Finding(placed))
            .first()?
            .clone();
        if self.arguments.capture.is_some() {
            let note = match self.keeper.keep(staged.clone()) {
                Ok(folder) => format!("the launch is saved in {}", folder.display()),
                Err(cause) => format!("the launch could not be saved, because {cause}"),
            };
            self.collector.add_note(index, note.clone());
            shown.notes.push(note);
        }
        terminal::text(&(shown.to_text(terminal::style(&io::stderr())) + "\n"));
        Some(())
    }

    fn conclude(&mut self, staged: &Staged, outcome: Outcome) {
        let repeated = match outcome {
            Ok(repeated) => repeated,
            Err(fault) => {
                return self.add_gap(
                    staged,
                    format!("its second run gave no result: {}", fault.brief()),
                );
            }
        };
        let verdict = repeated.verdict.clone().unwrap_or_default();
        if verdict.nature() == Some(Nature::Varies) {
            self.add_gap(
                staged,
                "it differs from itself, so its two results could not be compared".into(),
            );
        } else {
            let kernel = &staged.launch.kernel;
            self.collector.add(Message::Started {
                kernel: kernel.clone(),
            });
            self.collector.add(Message::Checked {
                kernel: kernel.clone(),
            });
        }
        if let Some(finding) = finding(
            &staged.launch,
            &self.arguments.changes(),
            &repeated,
            &verdict,
        ) {
            let is_warning =
                verdict.nature() < Some(Nature::Mismatch) && !self.arguments.findings.strict;
            self.report(finding.warning_if(is_warning), staged);
        }
    }

    /// Deals with the backlog for as long as `next` gives an outcome.
    fn advance(&mut self, next: impl Fn(&Receiver<Outcome>) -> Option<Outcome>) {
        while let Some(task) = self.backlog.pop_front() {
            match task {
                Task::Answer(process) => {
                    self.keeper.spool().sweep();
                    self.answers.push((process, true));
                }
                Task::Launch(staged) => {
                    let Some(outcome) = next(&self.repeater.outcomes) else {
                        return self.backlog.push_front(Task::Launch(staged));
                    };
                    self.conclude(&staged, outcome);
                    self.keeper.spool().discard(&staged.folder);
                }
            }
        }
    }

    /// Compares the launches that are left once the command has ended.
    pub fn finish(mut self) {
        self.advance(|it| Some(it.recv().unwrap_or(Err(Fault::Cancelled))));
        drop(self.repeater.captures);
        let _ = self.repeater.thread.join();
        for name in self.unmatched {
            terminal::note(format!("no kernel had an argument `{name}` to ignore"));
        }
    }
}

impl Observer for Comparing<'_> {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(process, json) => match Message::decode(json) {
                Message::Capture(event) => match decode(event) {
                    Some(Captured::Ended(staged)) => self.enqueue(staged),
                    Some(Captured::Abandoned(folder)) => self.keeper.spool().discard(&folder),
                    Some(Captured::Drain) => self.backlog.push_back(Task::Answer(process)),
                    Some(Captured::Started(_)) => {}
                    None => self
                        .collector
                        .add_gap("a message from the program was damaged, and is lost"),
                },
                message => _ = self.collector.add(message),
            },
            Event::Gap(reason) => self.collector.add_gap(reason),
            Event::Ended(_) => {}
        }
    }

    fn is_busy(&self) -> bool {
        true
    }

    fn take_answers(&mut self) -> Vec<(u64, bool)> {
        self.advance(|it| it.try_recv().ok());
        std::mem::take(&mut self.answers)
    }

    fn asked_to_stop(&mut self) {
        self.repeater.cancelled.store(true, Ordering::Relaxed);
    }

    fn outlived_request(&mut self, _may_kill: bool) {
        terminal::note("the command is still running; interrupt again to kill it");
    }
}
