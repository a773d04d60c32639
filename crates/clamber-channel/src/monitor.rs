//! Monitors this process's descendants, to find those that use OpenCL and are not connected.
//!
//! A process without the layer cannot report that, so its memory map is searched for a driver. A
//! driver takes longer to start than the interval between two polls.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use nix::unistd::getuid;

use crate::drivers::Drivers;
use crate::process::{self, Pid, Status};

/// Clamber's build workers load a driver without the layer, and launch no kernel of the program's.
const WORKER: &str = "clamber-worker";

/// A new process shows in `/proc` a moment after it gets its id, so the list is read after
/// this many polls even if no id has been given out since.
const RELIST_AFTER: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
enum ProcessState {
    /// It has no driver, so far.
    NoDriver,
    /// It has a ring buffer.
    Connected,
    /// It is a receiver for the same tool, and monitors its own descendants.
    Receiver,
    Worker,
    /// It has a driver and no ring. Every process is briefly in this state, since drivers load first.
    Unconnected,
    /// It runs as another user, and its memory map cannot be read.
    OtherUser,
}

struct Descendant {
    status: Status,
    /// None until its memory map has been read.
    state: Option<ProcessState>,
    /// The gap to report, unless it connects later.
    gap: Option<String>,
}

pub struct ProcessMonitor {
    /// A ring's name, up to its receiver's process id.
    ring_prefix: String,
    drivers: Drivers,
    descendants: BTreeMap<Pid, Descendant>,
    /// Processes that do not descend from this one.
    unrelated: HashSet<Pid>,
    last_pid: Option<Vec<u8>>,
    polls_since_listing: u32,
    /// The gaps of processes that have ended.
    gaps: BTreeSet<String>,
}

impl ProcessMonitor {
    /// No process that exists already counts, nor any that it starts.
    pub fn new(ring_prefix: &str) -> Self {
        Self {
            ring_prefix: format!("memfd:{ring_prefix}"),
            drivers: Drivers::find(),
            descendants: BTreeMap::new(),
            unrelated: process::all().collect(),
            last_pid: None,
            polls_since_listing: 0,
            gaps: BTreeSet::new(),
        }
    }

    /// Updates the state of every descendant.
    pub fn poll(&mut self) {
        let last_pid = process::last_pid();
        self.polls_since_listing += 1;
        if last_pid.is_none()
            || last_pid != self.last_pid
            || self.polls_since_listing > RELIST_AFTER
        {
            (self.last_pid, self.polls_since_listing) = (last_pid, 0);
            self.list();
        }
        for pid in Vec::from_iter(self.descendants.keys().copied()) {
            self.examine(pid);
        }
    }

    fn list(&mut self) {
        let all = Vec::from_iter(process::all());
        self.unrelated.retain(|pid| all.binary_search(pid).is_ok());
        for pid in all {
            if self.unrelated.contains(&pid) || self.descendants.contains_key(&pid) {
                continue;
            }
            let Some(status) = process::status(pid).filter(|it| !it.has_ended) else {
                continue;
            };
            // One whose parent is in neither set has just been orphaned, and is placed next time.
            if status.parent == process::own() || self.descendants.contains_key(&status.parent) {
                let descendant = Descendant {
                    status,
                    state: None,
                    gap: None,
                };
                self.descendants.insert(pid, descendant);
            } else if status.parent == 0 || self.unrelated.contains(&status.parent) {
                self.unrelated.insert(pid);
            }
        }
    }

    fn examine(&mut self, pid: Pid) {
        let Some(mut known) = self.descendants.remove(&pid) else {
            return;
        };
        let Some(status) = process::status(pid).filter(|it| !it.has_ended) else {
            self.gaps.extend(known.gap);
            return;
        };
        let before = std::mem::replace(&mut known.status, status);
        let now = &known.status;
        let is_same_program = (&now.name, now.stack_start) == (&before.name, before.stack_start);
        let is_settled = match known.state {
            None => false,
            Some(ProcessState::NoDriver | ProcessState::Unconnected) => {
                now.mapped_bytes == before.mapped_bytes
            }
            Some(_) => true,
        };
        if !(is_same_program && is_settled) {
            known.state = self.state(pid, now);
            let name = &now.name;
            match known.state {
                Some(ProcessState::Connected | ProcessState::Receiver | ProcessState::Worker) => {
                    known.gap = None
                }
                Some(ProcessState::Unconnected) => {
                    known.gap = Some(format!(
                        "`{name}` loaded an OpenCL driver without Clamber's layer; it may have \
                         cleared its environment, changed its user, run out of descriptors, or \
                         used a loader that ignores layers"
                    ));
                }
                Some(ProcessState::OtherUser) => {
                    known.gap = Some(format!(
                        "`{name}` ran as another user, so whether it used OpenCL cannot be seen"
                    ));
                }
                Some(ProcessState::NoDriver) | None => {}
            }
        }
        self.descendants.insert(pid, known);
    }

    fn state(&self, pid: Pid, status: &Status) -> Option<ProcessState> {
        let parent = self.descendants.get(&status.parent);
        match parent.and_then(|parent| parent.state) {
            inherited @ Some(ProcessState::Worker | ProcessState::Receiver) => return inherited,
            _ if status.name == WORKER => return Some(ProcessState::Worker),
            _ => {}
        }
        let map = match process::read(pid, "maps") {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let is_other = process::real_user(pid)? != getuid().as_raw();
                return is_other.then_some(ProcessState::OtherUser);
            }
            map => map.ok()?,
        };
        // The map of a process that ends while it is being read is cut short.
        map.contains("[stack]").then(|| {
            if map.contains(&format!("{}{pid} ", self.ring_prefix)) {
                ProcessState::Receiver
            } else if map.contains(&self.ring_prefix) {
                ProcessState::Connected
            } else if self.drivers.are_in(&map) {
                ProcessState::Unconnected
            } else {
                ProcessState::NoDriver
            }
        })
    }

    /// Notes that a process has been given a ring. It may end before the next poll.
    pub fn admit(&mut self, pid: Pid) {
        if let Some(status) = process::status(pid)
            && pid != process::own()
        {
            let known = self.descendants.get(&pid).and_then(|known| known.state);
            // A receiver that passes its messages on is a sender too.
            let is_receiver = known == Some(ProcessState::Receiver)
                || self.state(pid, &status) == Some(ProcessState::Receiver);
            let descendant = Descendant {
                status,
                state: Some(match is_receiver {
                    true => ProcessState::Receiver,
                    false => ProcessState::Connected,
                }),
                gap: None,
            };
            self.descendants.insert(pid, descendant);
        } else if let Some(known) = self.descendants.get_mut(&pid) {
            known.gap = None;
        }
    }

    /// The id and the name of each descendant that is still running.
    pub fn survivors(&mut self) -> Vec<(Pid, String)> {
        // Twice, since a daemon's parent can fork and end between the listing and the reading of its status.
        for _ in 0..2 {
            self.last_pid = None;
            self.poll();
        }
        let all = self.descendants.iter();
        all.filter(|(_, known)| known.state != Some(ProcessState::Worker))
            .map(|(&pid, known)| (pid, known.status.name.clone()))
            .collect()
    }

    /// The gaps that would be reported if the run ended now.
    pub fn gaps(&self) -> BTreeSet<String> {
        let pending = self.descendants.values().flat_map(|known| &known.gap);
        self.gaps.iter().chain(pending).cloned().collect()
    }
}
