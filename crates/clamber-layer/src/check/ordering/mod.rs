//! The order of the process's commands, and the `command-race` findings that follow from it.

mod clock;
mod history;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use clamber_report::{Finding, Kind, Location};
pub use clock::{Clock, Placement, Role, Timestamp};
use history::{Entry, History, Race};
use parking_lot::{Mutex, MutexGuard};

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

/// The one history, as buffers on the same host memory can be in different contexts.
pub fn history() -> MutexGuard<'static, History<Origin>> {
    static HISTORY: LazyLock<Mutex<History<Origin>>> = LazyLock::new(Mutex::default);
    HISTORY.lock()
}

/// A command whose accesses are not yet known. If it is dropped so, it made none.
pub struct UnresolvedCommand(Arc<Entry<Origin>>);

impl UnresolvedCommand {
    /// Enters a command that will make at most these accesses.
    pub fn new(placement: Placement, possible: Vec<Access>) -> Self {
        Self(history().enqueue(placement, possible))
    }

    pub fn stamp(&self) -> &Arc<Timestamp> {
        &self.0.stamp
    }

    /// Says what the command did, and gives the races that this decides.
    pub fn resolve(&self, actual: Vec<Access>) -> Vec<Finding> {
        let races = history().resolve(&self.0, actual);
        describe_all(&races)
    }
}

impl Drop for UnresolvedCommand {
    fn drop(&mut self) {
        self.resolve(Vec::new());
    }
}

/// Notes that a user event is being set, and gives the races that this decides.
pub fn set_user_event(user_event: &Timestamp) -> Vec<Finding> {
    let races = history().set_user_event(user_event);
    describe_all(&races)
}

fn describe_all(races: &[Race<Origin>]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(races.iter().map(describe));
    findings.dedup_by(|a, b| (&a.message, a.severity) == (&b.message, b.severity));
    findings
}

fn verb(access: &Access) -> &'static str {
    if access.writes { "writes" } else { "reads" }
}

fn subject(access: &Access) -> String {
    match &access.origin.actor {
        Actor::Host(function) => (*function).to_owned(),
        Actor::Kernel(name, ..) => format!("kernel `{name}`"),
    }
}

fn place(access: &Access) -> Option<Location> {
    let Actor::Kernel(name, kernel, index) = &access.origin.actor else {
        return None;
    };
    let parameter = kernel.parameters.get(*index)?;
    let site = match access.writes {
        true => &parameter.written,
        false => &parameter.read,
    };
    let label = format!("`{name}` {} `{}`", verb(access), parameter.name);
    Some(site.as_ref().unwrap_or(&parameter.declared).labelled(label))
}

fn extent(access: &Access) -> String {
    let (subject, verb, queue) = (subject(access), verb(access), access.origin.queue);
    let what = match access.origin.base {
        None => "the image".to_owned(),
        Some(_) if !access.measured => "some of its buffer".to_owned(),
        Some(base) => {
            let hull = access.region.hull();
            let (start, end) = (
                hull.start.saturating_sub(base),
                hull.end.saturating_sub(base),
            );
            format!("within bytes {start}..{end} of its buffer")
        }
    };
    format!("{subject}, on queue {queue}, {verb} {what}")
}

fn describe(race: &Race<Origin>) -> Finding {
    let Race { earlier, later, .. } = race;
    let kernel = |access: &Access| match &access.origin.actor {
        Actor::Kernel(name, ..) => Some(name.to_string()),
        Actor::Host(_) => None,
    };
    // Only a kernel's first and last byte are known, so it may keep to the gaps between rows.
    let in_gaps = |a: &Access, b: &Access| kernel(a).is_some() && b.region.has_gaps();
    let is_certain =
        earlier.measured && later.measured && !in_gaps(earlier, later) && !in_gaps(later, earlier);
    let message = format!(
        "{} {} memory that {} {}, and nothing orders the two commands",
        subject(later),
        match (is_certain, later.writes) {
            (true, _) => verb(later),
            (false, true) => "may write",
            (false, false) => "may read",
        },
        subject(earlier),
        verb(earlier),
    );
    let help = if earlier.origin.queue == later.origin.queue {
        "an out-of-order queue keeps no order: put the first command's event in the second's \
         wait list, or enqueue a barrier between them"
    } else {
        "separate queues keep no order: put the first command's event in the second's wait list, \
         or finish the first queue before enqueuing the second command"
    };
    let mut finding = Finding::error(Kind::CommandRace, message, help)
        .warning_if(!is_certain)
        .note(format!("first, {}", extent(earlier)))
        .note(format!("then {}", extent(later)));
    if let (true, Some(base)) = (is_certain, later.origin.base) {
        let byte = race.bytes.start.saturating_sub(base);
        finding = finding.note(format!("they meet at byte {byte} of the second's buffer"));
    }
    finding.kernel = kernel(later).or_else(|| kernel(earlier));
    finding.locations = [later, earlier].into_iter().filter_map(place).collect();
    finding
}
