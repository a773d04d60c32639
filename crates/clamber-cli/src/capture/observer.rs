//! What `clamber capture` does while its command runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clamber_capture::{Event as Captured, Staged};
use clamber_channel::Event;
use clamber_report::{Filter, Message, Selection, Unchecked, counted};
use nix::libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGINT, SIGSEGV, SIGTERM};

use super::{Keeper, decode};
use crate::launcher::{Ending, Observer};
use crate::terminal;

/// A launch that has run for this long when the user stops the command is taken to hang.
const HANGING: Duration = Duration::from_secs(2);

/// How many kernels are named where none was chosen.
const MAX_NAMES: usize = 20;

pub struct Capturing {
    keeper: Keeper,
    selection: Selection,
    pub is_attached: bool,
    /// By folder, the launches whose input is saved, each with its start.
    running: BTreeMap<String, (Staged, Instant)>,
    /// Of the launches that are kept.
    identities: BTreeSet<String>,
    kept: Vec<PathBuf>,
    /// How many launches were lost, by kernel and reason.
    gaps: BTreeMap<(String, String), u64>,
    /// Each kernel that was launched, and why it was left out if it always was.
    kernels: BTreeMap<String, Option<Filter>>,
    answers: Vec<(u64, bool)>,
    was_asked_to_stop: bool,
}

pub struct Summary {
    pub kept: Vec<PathBuf>,
    pub bytes: u64,
    /// What was asked for and not saved.
    pub gaps: Vec<String>,
}

impl Capturing {
    pub fn new(keeper: Keeper, selection: Selection) -> Self {
        Self {
            keeper,
            selection,
            is_attached: false,
            running: BTreeMap::new(),
            identities: BTreeSet::new(),
            kept: Vec::new(),
            gaps: BTreeMap::new(),
            kernels: BTreeMap::new(),
            answers: Vec::new(),
            was_asked_to_stop: false,
        }
    }

    fn lose(&mut self, kernel: &str, reason: impl Into<String>) {
        self.kernels.insert(kernel.to_owned(), None);
        *self
            .gaps
            .entry((kernel.to_owned(), reason.into()))
            .or_default() += 1;
    }

    fn keep(&mut self, staged: Staged) {
        let (kernel, unfinished) = (
            staged.launch.kernel.clone(),
            staged.launch.unfinished.clone(),
        );
        self.kernels.insert(kernel.clone(), None);
        // Each process saves a kernel's first launch.
        if !self.identities.insert(staged.identity.clone()) && self.selection.launch_count.is_none()
        {
            return self.keeper.spool().discard(&staged.folder);
        }
        match self.keeper.keep(staged) {
            Ok(folder) => {
                let lack = unfinished.map(|it| format!(", without its output: {it}"));
                terminal::line(format_args!(
                    "captured {}{}",
                    folder.display(),
                    lack.unwrap_or_default()
                ));
                self.kept.push(folder);
            }
            Err(cause) => self.lose(&kernel, cause),
        }
    }

    fn add(&mut self, process: u64, event: Option<Captured>) {
        match event {
            Some(Captured::Started(staged)) => {
                _ = self
                    .running
                    .insert(staged.folder.clone(), (staged, Instant::now()))
            }
            Some(Captured::Ended(staged)) => {
                self.running.remove(&staged.folder);
                self.keep(staged);
            }
            Some(Captured::Abandoned(folder)) => {
                self.running.remove(&folder);
                self.keeper.spool().discard(&folder);
            }
            Some(Captured::Drain) => {
                self.keeper.spool().sweep();
                self.answers.push((process, true));
            }
            None => self.lose(
                Unchecked::ANY_KERNEL,
                "a message from the program was damaged",
            ),
        }
    }

    /// Why nothing was taken that the options ask for, if that is so.
    fn idle_options(&self) -> Vec<String> {
        let launched = self
            .kernels
            .keys()
            .filter(|it| *it != Unchecked::ANY_KERNEL);
        let names = Vec::from_iter(launched.clone().take(MAX_NAMES).map(String::as_str)).join(", ");
        let idle = self
            .selection
            .idle_patterns(launched.clone().map(String::as_str));
        let mut reasons = Vec::from_iter(idle.map(|it| {
            format!("`--kernel {it}` matches none of the kernels that were launched: {names}")
        }));
        if launched.count() == 0 {
            return vec!["the command launched no kernel".into()];
        } else if reasons.is_empty() && self.kernels.values().all(Option::is_some) {
            reasons.push("the options leave out every launch".into());
        }
        reasons
    }

    /// `failure` says how the command failed, if it did. A launch that was running when it crashed,
    /// or that hung, is kept without an output.
    pub fn finish(mut self, ending: Ending, failure: Option<String>) -> Summary {
        // A shell reports the signal that ended its child in its status.
        let crashes = [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV].map(|it| 128 + it as u8);
        let was_stopped = self.was_asked_to_stop
            || [SIGINT, SIGTERM]
                .map(|it| 128 + it as u8)
                .contains(&ending.status());
        for (mut staged, start) in std::mem::take(&mut self.running).into_values() {
            if crashes.contains(&ending.status()) || (was_stopped && start.elapsed() > HANGING) {
                let failure = failure.as_deref().unwrap_or("the program was stopped");
                staged.launch.unfinished = Some(format!("it was running when {failure}"));
                self.keep(staged);
            } else {
                self.keeper.spool().discard(&staged.folder);
                self.lose(&staged.launch.kernel, "the program ended before it did");
            }
        }
        self.keeper.spool().sweep();
        let gap = |((kernel, reason), &count): (&(String, String), &u64)| match kernel.as_str() {
            Unchecked::ANY_KERNEL => reason.clone(),
            _ => format!(
                "`{kernel}` ({}): {reason}",
                counted(count, "launch", "launches")
            ),
        };
        Summary {
            gaps: self
                .gaps
                .iter()
                .map(gap)
                .chain(self.idle_options())
                .collect(),
            bytes: self.keeper.spool().used(),
            kept: self.kept,
        }
    }
}

impl Observer for Capturing {
    fn receive(&mut self, event: Event) {
        match event {
            Event::Message(process, json) => match Message::decode(json) {
                Message::Attached => self.is_attached = true,
                Message::Capture(event) => self.add(process, decode(event)),
                Message::Omitted { kernel, filter } => {
                    _ = self.kernels.entry(kernel).or_insert(Some(filter))
                }
                Message::Unchecked { kernel, reason, .. } => self.lose(&kernel, reason),
                _ => {}
            },
            Event::Gap(reason) => self.lose(Unchecked::ANY_KERNEL, reason),
            Event::Ended(_) => {}
        }
    }

    fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    fn take_answers(&mut self) -> Vec<(u64, bool)> {
        std::mem::take(&mut self.answers)
    }

    fn asked_to_stop(&mut self) {
        self.was_asked_to_stop = true;
    }

    fn outlived_request(&mut self, may_kill: bool) {
        if may_kill {
            terminal::note(
                "a kernel is still running; interrupt again to kill the command and keep its input",
            );
        }
    }
}
