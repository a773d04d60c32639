//! Follows this process's descendants, to notice those that use OpenCL and have no ring.
//!
//! A process without the layer cannot report its own absence, so it is seen from outside: its
//! memory map has a driver in it. A driver takes longer to start than the time between two looks.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;

use nix::unistd::getuid;

use crate::drivers::Drivers;
use crate::process::{self, Pid, Status};

/// Clamber's build workers load a driver without the layer, and launch no kernel of the program's.
const WORKER: &str = "clamber-worker";

/// A new process shows in `/proc` a moment after it gets its number, so the list is read after
/// this many looks even if no number has been given out since.
const RELIST_AFTER: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It has no driver, so far.
    Plain,
    /// It has a ring.
    Heard,
    /// It is a receiver for the same tool, and answers for its own descendants.
    Receiver,
    Worker,
    /// It has a driver and no ring. Every process is so for a moment, since drivers load first.
    Unheard,
    /// It runs as another user, and its memory map cannot be read.
    Hidden,
}

struct Descendant {
    status: Status,
    /// None until its memory map has been read.
    standing: Option<Standing>,
    /// The gap that it leaves, unless it gets a ring after all.
    doubt: Option<String>,
}

pub struct Census {
    /// What a ring's name has before the number of its receiver.
    ring_prefix: String,
    drivers: Drivers,
    descendants: BTreeMap<Pid, Descendant>,
    strangers: HashSet<Pid>,
    last_made: Option<Vec<u8>>,
    looks_since_listing: u32,
    /// The doubts about processes that have ended.
    gaps: BTreeSet<String>,
}

impl Census {
    /// No process that exists already counts, nor any that it starts.
    pub fn new(ring_prefix: &str) -> Self {
        Self {
            ring_prefix: format!("memfd:{ring_prefix}"),
            drivers: Drivers::find(),
            descendants: BTreeMap::new(),
            strangers: process::all().collect(),
            last_made: None,
            looks_since_listing: 0,
            gaps: BTreeSet::new(),
        }
    }

    /// Takes one look at every descendant.
    pub fn look(&mut self) {
        let last_made = process::last_made();
        self.looks_since_listing += 1;
        if last_made.is_none()
            || last_made != self.last_made
            || self.looks_since_listing > RELIST_AFTER
        {
            (self.last_made, self.looks_since_listing) = (last_made, 0);
            self.list();
        }
        for pid in Vec::from_iter(self.descendants.keys().copied()) {
            self.examine(pid);
        }
    }

    fn list(&mut self) {
        let all = Vec::from_iter(process::all());
        self.strangers.retain(|pid| all.binary_search(pid).is_ok());
        for pid in all {
            if self.strangers.contains(&pid) || self.descendants.contains_key(&pid) {
                continue;
            }
            let Some(status) = process::status(pid).filter(|it| !it.has_ended) else {
                continue;
            };
            // One whose parent is in neither set has just been orphaned, and is placed next time.
            if status.parent == process::own() || self.descendants.contains_key(&status.parent) {
                let descendant = Descendant {
                    status,
                    standing: None,
                    doubt: None,
                };
                self.descendants.insert(pid, descendant);
            } else if status.parent == 0 || self.strangers.contains(&status.parent) {
                self.strangers.insert(pid);
            }
        }
    }

    fn examine(&mut self, pid: Pid) {
        let Some(mut known) = self.descendants.remove(&pid) else {
            return;
        };
        let Some(status) = process::status(pid).filter(|it| !it.has_ended) else {
            self.gaps.extend(known.doubt);
            return;
        };
        let before = std::mem::replace(&mut known.status, status);
        let now = &known.status;
        let is_same_program = (&now.name, now.stack_start) == (&before.name, before.stack_start);
        let is_settled = match known.standing {
            None => false,
            Some(Standing::Plain | Standing::Unheard) => now.mapped_bytes == before.mapped_bytes,
            Some(_) => true,
        };
        if !(is_same_program && is_settled) {
            known.standing = self.standing(pid, now);
            let name = &now.name;
            match known.standing {
                Some(Standing::Heard | Standing::Receiver | Standing::Worker) => known.doubt = None,
                Some(Standing::Unheard) => {
                    known.doubt = Some(format!(
                        "`{name}` loaded an OpenCL driver without Clamber's layer; it may have \
                         cleared its environment, changed its user, run out of descriptors, or \
                         used a loader that ignores layers"
                    ));
                }
                Some(Standing::Hidden) => {
                    known.doubt = Some(format!(
                        "`{name}` ran as another user, so whether it used OpenCL cannot be seen"
                    ));
                }
                Some(Standing::Plain) | None => {}
            }
        }
        self.descendants.insert(pid, known);
    }

    fn standing(&self, pid: Pid, status: &Status) -> Option<Standing> {
        let parent = self.descendants.get(&status.parent);
        match parent.and_then(|parent| parent.standing) {
            inherited @ Some(Standing::Worker | Standing::Receiver) => return inherited,
            _ if status.name == WORKER => return Some(Standing::Worker),
            _ => {}
        }
        let map = match process::read(pid, "maps") {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let is_other = process::real_user(pid)? != getuid().as_raw();
                return is_other.then_some(Standing::Hidden);
            }
            map => map.ok()?,
        };
        // The map of a process that ends while it is being read is cut short.
        map.contains("[stack]").then(|| {
            if map.contains(&format!("{}{pid} ", self.ring_prefix)) {
                Standing::Receiver
            } else if map.contains(&self.ring_prefix) {
                Standing::Heard
            } else if self.drivers.are_in(&map) {
                Standing::Unheard
            } else {
                Standing::Plain
            }
        })
    }

    /// Notes that a process has been given a ring. It may end before the next look.
    pub fn admit(&mut self, pid: Pid) {
        if let Some(status) = process::status(pid)
            && pid != process::own()
        {
            let known = self.descendants.get(&pid).and_then(|known| known.standing);
            // A receiver that passes its messages on is a sender too.
            let is_receiver = known == Some(Standing::Receiver)
                || self.standing(pid, &status) == Some(Standing::Receiver);
            let descendant = Descendant {
                status,
                standing: Some(match is_receiver {
                    true => Standing::Receiver,
                    false => Standing::Heard,
                }),
                doubt: None,
            };
            self.descendants.insert(pid, descendant);
        } else if let Some(known) = self.descendants.get_mut(&pid) {
            known.doubt = None;
        }
    }

    /// The number and the name of each descendant that is still running.
    pub fn survivors(&mut self) -> Vec<(Pid, String)> {
        // Twice, since a daemon's parent can fork and end between the listing and the look at it.
        for _ in 0..2 {
            self.last_made = None;
            self.look();
        }
        let all = self.descendants.iter();
        all.filter(|(_, known)| known.standing != Some(Standing::Worker))
            .map(|(&pid, known)| (pid, known.status.name.clone()))
            .collect()
    }

    /// What went unheard, were the run to end now.
    pub fn gaps(&self) -> BTreeSet<String> {
        let doubts = self.descendants.values().flat_map(|known| &known.doubt);
        self.gaps.iter().chain(doubts).cloned().collect()
    }
}
