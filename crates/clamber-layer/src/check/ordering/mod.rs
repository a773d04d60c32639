//! The order of the process's commands, and the `command-race` findings that follow from it.

mod clock;
mod explain;
mod history;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use clamber_intercept::region::Region;
use clamber_report::Finding;
pub use clock::{Clock, Placement, Role, Timestamp};
use explain::describe_all;
use history::{Entry, History};
use parking_lot::{Mutex, MutexGuard};

use crate::call_site::CallSite;

/// The allocation that stands for all of the host's own memory, by its addresses.
pub const HOST_MEMORY: u64 = u64::MAX;

/// Who made an access.
#[derive(Clone)]
pub struct Origin {
    /// The queue's number, counting from 1 in order of creation.
    pub queue: u64,
    /// Where the buffer starts in its allocation, or `None` for an image.
    pub base: Option<u64>,
    pub actor: Actor,
}

/// A sort of command.
#[derive(Clone)]
pub enum Actor {
    /// A transfer, by the name of its function.
    Host(&'static str),
    /// A kernel with this name, through the parameter with this index.
    Kernel(Arc<str>, Arc<clamber_instrument::Kernel>, usize),
}

pub type Access = history::Access<Origin>;

/// An access's origin, and the call that enqueued its command.
type Issuer = (Origin, CallSite);

/// The one history, as buffers on the same host memory can be in different contexts.
pub fn history() -> MutexGuard<'static, History<Issuer>> {
    static HISTORY: LazyLock<Mutex<History<Issuer>>> = LazyLock::new(Mutex::default);
    HISTORY.lock()
}

/// A part of a shared range that the host had mapped when a kernel was enqueued.
pub struct Mapped {
    pub allocation: u64,
    pub region: Region,
    pub writes: bool,
}

/// A command whose accesses are not yet known. If it is dropped so, it made none.
pub struct UnresolvedCommand {
    entry: Arc<Entry<Issuer>>,
    site: CallSite,
    mapped: Vec<Mapped>,
}

impl UnresolvedCommand {
    /// Enters a command that will make at most these accesses.
    pub fn new(placement: Placement, possible: Vec<Access>, mapped: Vec<Mapped>) -> Self {
        let site = (!possible.is_empty())
            .then(CallSite::here)
            .unwrap_or_default();
        let possible = Vec::from_iter(possible.into_iter().map(|it| it.with(site.clone())));
        let entry = history().enqueue(placement, possible);
        Self {
            entry,
            site,
            mapped,
        }
    }

    pub fn stamp(&self) -> &Arc<Timestamp> {
        &self.entry.stamp
    }

    /// Says what the command did, and gives the faults that this decides.
    pub fn resolve(&self, actual: Vec<Access>) -> Vec<Finding> {
        let actual = Vec::from_iter(actual.into_iter().map(|it| it.with(self.site.clone())));
        let against = |it| {
            self.mapped
                .iter()
                .find_map(|part| explain::while_mapped(it, part))
        };
        let violations = Vec::from_iter(actual.iter().filter_map(against));
        let races = history().resolve(&self.entry, actual);
        [violations, describe_all(&races, &self.site)].concat()
    }
}

impl Drop for UnresolvedCommand {
    fn drop(&mut self) {
        if !self.entry.is_resolved() {
            self.resolve(Vec::new());
        }
    }
}

/// Notes that a user event is being set, and gives the races that this decides.
pub fn set_user_event(user_event: &Timestamp) -> Vec<Finding> {
    let races = history().set_user_event(user_event);
    describe_all(&races, &CallSite::default())
}
