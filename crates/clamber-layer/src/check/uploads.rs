//! Host memory that changes while a write that does not block may still read it, or is freed while
//! such a read may still write it.
//!
//! The memory is hashed when the write is enqueued. It is hashed again inside the first call from
//! which the program could learn that the write has ended, since until that call returns the memory
//! is not the program's to change or free. Commands may change it, so one that does ends the watch.

use std::ops::Range;
use std::sync::Arc;

use clamber_intercept::decode::{SharedWork, Span, Work};
use clamber_intercept::host_memory::{self, Unread};
use clamber_intercept::process::PerProcess;
use clamber_intercept::region::{Region, common};
use clamber_report::{CHANGED_BY_HERE, Check, Finding, Kind, Message, Role};
use opencl_sys::*;
use parking_lot::Mutex;
use twox_hash::XxHash3_128;

use super::command::Command;
use super::objects::{Argument, Memory, objects};
use super::ordering::{self, Clock, Timestamp};
use super::{Checker, launcher};
use crate::call_site::CallSite;

/// How many writes are watched, and how many commands that write host memory are told apart.
const MAX_PENDING: usize = 256;

struct Upload {
    source: Region,
    is_shared: bool,
    /// `None` for the target of a read, which only has to stay mapped.
    hash: Option<u128>,
    stamp: Arc<Timestamp>,
    function: &'static str,
    site: CallSite,
}

/// Host memory that a command may write.
#[derive(Clone, PartialEq)]
pub enum Target {
    Addresses(Range<u64>),
    /// Any shared range, which a kernel can reach through a stored pointer.
    Shared,
    Anything,
}

impl Target {
    fn meets(&self, source: &Region, is_shared: bool) -> bool {
        match self {
            Self::Addresses(addresses) => common(addresses, &source.hull()).is_some(),
            Self::Shared => is_shared,
            Self::Anything => true,
        }
    }

    /// What a command that writes a memory object writes on the host.
    fn behind(memory: &Memory) -> Option<Self> {
        match memory.root() {
            // With atomics, a kernel can tell the host that earlier commands have ended.
            root if root.flags & CL_MEM_SVM_ATOMICS != 0 => Some(Self::Anything),
            root if root.shared.is_some() => Some(Self::Shared),
            root if root.flags & CL_MEM_USE_HOST_PTR == 0 => None,
            root if root.is_buffer => Some(Self::Addresses(root.span.clone())),
            _ => Some(Self::Anything),
        }
    }
}

#[derive(Default)]
struct Watch {
    uploads: Vec<Upload>,
    /// What commands that may not have ended write.
    targets: Vec<(Target, Clock)>,
}

/// Locked while memory is hashed, so that no other thread tells the program of the write's end.
static WATCH: PerProcess<Mutex<Watch>> = PerProcess::new();

fn hash(source: Region) -> Result<u128, Unread> {
    let source = if source.has_gaps() {
        source
    } else {
        source.hull().into()
    };
    let mut hash = 0;
    let mix = |bytes: &[u8]| hash = XxHash3_128::oneshot_with_seed(hash as u64, bytes);
    host_memory::read(source.rows(), mix).map(|()| hash)
}

impl Upload {
    /// What has been done to its source, if anything.
    fn fault(&self) -> Option<&'static str> {
        let Some(before) = self.hash else {
            return (!host_memory::is_mapped(self.source.hull())).then_some("frees");
        };
        match hash(self.source) {
            Ok(hash) if hash != before => Some("changes"),
            Err(Unread::Unmapped) => Some("frees"),
            _ => None,
        }
    }

    fn report(&self, verb: &str, noticed_at: &CallSite) {
        let (function, bytes) = (self.function, self.source.bytes());
        let (transfer, usage) = match self.hash {
            Some(_) => ("write", "read"),
            None => ("read", "write"),
        };
        let message = format!("the host {verb} memory that {function} may still {usage}");
        let help = format!(
            "the {transfer} does not block, so wait for its event before the memory is changed, \
             freed or left to go out of scope, or make the {transfer} blocking"
        );
        let finding = Finding::error(Kind::CommandRace, message, help)
            .note(format!("the {transfer} is of {bytes} bytes"))
            .called_from(self.site.stack(Role::Main, "enqueued here"))
            .called_from(noticed_at.stack(Role::Example, CHANGED_BY_HERE));
        launcher::send([Message::Finding(finding)]);
    }
}

/// Judges the chosen writes. Those that are as they were stay watched only if `goes_on`.
fn judge(choose: impl Fn(&Upload) -> bool, goes_on: bool) {
    let mut watch = WATCH.get().lock();
    let mut faults = Vec::new();
    for upload in std::mem::take(&mut watch.uploads) {
        let is_chosen = choose(&upload);
        // The order can take a command to have ended without a call that is seen here.
        if is_chosen && ordering::history().timeline.has_ended(&upload.stamp) {
            continue;
        }
        match is_chosen.then(|| upload.fault()).flatten() {
            Some(verb) => faults.push((upload, verb)),
            None if goes_on || !is_chosen => watch.uploads.push(upload),
            None => {}
        }
    }
    drop(watch);
    for (upload, verb) in faults {
        upload.report(verb, &CallSite::here());
    }
}

/// Judges the writes among some commands, before the program can learn that those have ended.
pub fn settle(clock: &Clock) {
    judge(|it| clock.includes(&it.stamp), false);
}

pub fn settle_within(addresses: Range<u64>) {
    judge(|it| common(&addresses, &it.source.hull()).is_some(), false);
}

pub fn settle_all() {
    judge(|_| true, false);
}

/// Looks at the writes that wait for a user event, which is about to let them read.
pub fn look_at_waiting(user_event: &Timestamp) {
    judge(|it| user_event.precedes(&it.stamp), true);
}

fn addresses(span: &Span<Checker>) -> Range<u64> {
    let start = span.pointer.address as u64;
    start..start.saturating_add(span.bytes)
}

fn targets(work: &Work<Checker>) -> Vec<Target> {
    let target = match work {
        Work::Read(_, host) => {
            Some((host.region).map_or(Target::Anything, |it| Target::Addresses(it.hull())))
        }
        Work::Write(to, _) | Work::Copy(_, to) | Work::Fill(to, _) => {
            to.memory.as_deref().and_then(Target::behind)
        }
        Work::Shared(
            SharedWork::Copy(_, to) | SharedWork::Fill(to, _) | SharedWork::Map(to, _),
        ) => Some(Target::Addresses(addresses(to))),
        // Where a map will be is not yet known, and an unmap takes its memory away.
        Work::Map(..) | Work::Unmap(..) | Work::Native(_) => Some(Target::Anything),
        Work::Shared(SharedWork::Unmap(..)) => Some(Target::Shared),
        Work::Launch(launch) => {
            let Some(setup) = launch.kernel.as_ref().map(|it| it.setup.lock()) else {
                return vec![Target::Anything];
            };
            let behind = |argument: &Argument| match (argument, argument.memory()) {
                (Argument::Pointer(it, _), None) if it.address != 0 => Some(Target::Anything),
                (_, memory) => Target::behind(memory?),
            };
            let listed = setup.reaches_indirectly().then_some(Target::Shared);
            return setup
                .arguments
                .iter()
                .filter_map(behind)
                .chain(listed)
                .collect();
        }
        _ => None,
    };
    Vec::from_iter(target)
}

/// Ends the watch on what a command is about to write, and gives that.
pub fn before(command: &Command) -> Vec<Target> {
    if !launcher::wants(Check::Commands) {
        return Vec::new();
    }
    let targets = targets(&command.work);
    if !targets.is_empty() {
        judge(
            |upload| {
                targets
                    .iter()
                    .any(|it| it.meets(&upload.source, upload.is_shared))
            },
            false,
        );
    }
    targets
}

/// Notes what a command that the driver has accepted may write, and watches what it may read.
pub fn after(command: &Command, stamp: &Arc<Timestamp>, targets: Vec<Target>) {
    if command.blocks || !launcher::wants(Check::Commands) {
        return;
    }
    let source = match &command.work {
        Work::Write(_, host) | Work::Read(_, host) => host.region,
        // The host cannot change the other sorts, except through a map.
        Work::Shared(SharedWork::Copy(from, _)) => {
            let sharing = from
                .pointer
                .memory
                .as_ref()
                .and_then(|it| it.shared_range());
            (sharing.is_none_or(|it| it.sharing.is_open_to_host())).then(|| addresses(from).into())
        }
        _ => None,
    };
    if !targets.is_empty() {
        WATCH.get().lock().add_targets(targets, stamp);
    }
    if let Some(source) = source.filter(|it| it.bytes() > 0) {
        watch(command, source, stamp);
    }
}

impl Watch {
    fn add_targets(&mut self, targets: Vec<Target>, stamp: &Timestamp) {
        let timeline = &ordering::history().timeline;
        self.targets.retain(|(target, clock)| {
            let is_replaced = targets.contains(target) && stamp.clock.covers(clock);
            !(is_replaced || timeline.have_ended(clock))
        });
        self.targets
            .extend(targets.into_iter().map(|it| (it, stamp.clock.clone())));
        if self.targets.len() > MAX_PENDING {
            self.targets = vec![(Target::Anything, timeline.all())];
        }
    }

    /// Whether a command that is pending may write a source.
    fn may_write(&self, source: &Region, is_shared: bool) -> bool {
        let timeline = &ordering::history().timeline;
        let mut meeting = self
            .targets
            .iter()
            .filter(|it| it.0.meets(source, is_shared));
        !timeline.is_exact() || meeting.any(|(_, clock)| !timeline.have_ended(clock))
    }
}

fn watch(command: &Command, source: Region, stamp: &Arc<Timestamp>) -> Option<()> {
    let is_shared = objects()
        .shared
        .holding(source.hull().start as usize)
        .is_some();
    let hash = match command.work {
        Work::Read(..) if is_shared || !ordering::history().timeline.is_exact() => return None,
        Work::Read(..) => host_memory::is_mapped(source.hull()).then_some(None)?,
        _ if WATCH.get().lock().may_write(&source, is_shared) => return None,
        _ => Some(hash(source).ok()?),
    };
    let upload = Upload {
        source,
        is_shared,
        hash,
        stamp: stamp.clone(),
        function: command.call.name,
        site: CallSite::here(),
    };
    let (mut watch, history) = (WATCH.get().lock(), ordering::history());
    watch
        .uploads
        .retain(|it| !history.timeline.has_ended(&it.stamp));
    drop(history);
    // A loop that refills one array shows here. The later write stands for the earlier one.
    let earlier = watch.uploads.iter().position(|it| it.source == source);
    let earlier = earlier.map(|index| watch.uploads.remove(index));
    let refilled = earlier.filter(|it| it.hash.zip(hash).is_some_and(|(old, new)| old != new));
    let (site, is_full) = (upload.site.clone(), watch.uploads.len() == MAX_PENDING);
    let oldest = is_full.then(|| watch.uploads[0].stamp.clone());
    watch.uploads.push(upload);
    drop(watch);
    refilled.inspect(|it| it.report("changes", &site));
    oldest.map(|oldest| judge(|it| Arc::ptr_eq(&it.stamp, &oldest), false))
}
