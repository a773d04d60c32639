//! Gives each enqueued command its place in the order, and explains the failures that all share.

use std::sync::Arc;

use clamber_intercept::decode::{self, Work};
use clamber_intercept::driver::Handle;
use clamber_intercept::region::Region;
use clamber_report::{Check, Finding};
use opencl_sys::*;

use super::lifetimes::quarantine;
use super::objects::{Memory, objects};
use super::ordering::{
    self, Access, Actor, Clock, Mapped, Origin, Placement, Role, UnresolvedCommand,
};
use super::verdict::Judge;
use super::{Checker, explain, launch, launcher, uploads};

pub type Command<'a> = decode::Command<'a, Checker>;

/// A part of a memory object that a transfer reads or writes.
pub struct Use {
    pub memory: Arc<Memory>,
    pub region: Region,
    pub writes: bool,
}

/// Gives a command its place in the order. This comes before the driver's call, which may block
/// while other threads enqueue.
pub fn enter(command: &Command, possible: Vec<Access>) -> UnresolvedCommand {
    let clocks = clocks_of(command.waits.events);
    let placement = Placement {
        queue: command.queue.number,
        in_order: command.queue.is_in_order(),
        role: match command.work {
            Work::Marker => Role::Marker,
            Work::Barrier => Role::Barrier,
            _ => Role::Plain,
        },
        waits: clocks.iter().collect(),
    };
    let unresolved = UnresolvedCommand::new(placement, possible, mapped_parts(command));
    command
        .call
        .state
        .stamp
        .set(Some(unresolved.stamp().clone()));
    unresolved
}

/// The mapped parts of the shared ranges that a launch is given. A checked kernel itself reports
/// its use of one that is mapped whole.
fn mapped_parts(command: &Command) -> Vec<Mapped> {
    let Work::Launch(decode::Launch {
        kernel: Some(kernel),
        ..
    }) = &command.work
    else {
        return Vec::new();
    };
    let setup = kernel.setup.lock();
    let memories = setup.arguments.iter().filter_map(|it| it.memory());
    let watched = memories.filter(|it| it.range().is_some() && launcher::wants(Check::Access));
    watched.flat_map(|it| it.mapped_parts()).collect()
}

/// What a message calls a command.
pub fn name(command: &Command) -> String {
    match &command.work {
        Work::Launch(decode::Launch {
            kernel: Some(it), ..
        }) => format!("kernel `{}`", it.name),
        _ => command.call.name.to_owned(),
    }
}

/// Notes what the command's event stands for, if the program has got one.
pub fn note_event(command: &Command, unresolved: &UnresolvedCommand) {
    if let Some(event) = command.event() {
        objects()
            .events
            .insert(event.key(), unresolved.stamp().clone());
    }
}

/// Marks what a command is about to write. Of two uses, the first is the source of a copy.
pub fn mark_written(command: &Command, uses: &[Use]) {
    match uses {
        [from, to] if from.memory.is_buffer && to.memory.is_buffer => {
            (to.memory).copy_written(command, to.region, &from.memory, from.region);
        }
        [.., to] if to.writes => to.memory.mark_written(command, to.region),
        _ => {}
    }
}

/// Passes a command to the driver. `explain` may say why it failed.
pub fn run(
    command: &Command,
    uses: &[Use],
    explain: impl FnOnce(cl_int) -> Option<Finding>,
) -> Option<()> {
    let accesses = uses.iter().map(|it| access(command, it));
    let accesses = accesses.chain(on_host(command));
    let accesses = Vec::from_iter(accesses.filter(|_| launcher::wants(Check::Commands)));
    let unresolved = enter(command, accesses.clone());
    (command.call)
        .forward_or(|code| explain(code).or_else(|| common_cause(command, code, uses)))?;
    note_event(command, &unresolved);
    let races = unresolved.resolve(accesses);
    races.into_iter().for_each(launcher::report_here);
    if command.blocks {
        saw_end(&[unresolved.stamp().clock.clone()]);
    }
    Some(())
}

fn access(command: &Command, used: &Use) -> Access {
    let memory = &used.memory;
    Access {
        allocation: memory.allocation_id(),
        region: used.region.shifted(memory.span.start),
        writes: used.writes,
        atomic: false,
        measured: memory.is_buffer || memory.parent.is_none(),
        origin: Origin {
            queue: command.queue.number,
            base: memory.is_buffer.then_some(memory.span.start),
            actor: Actor::Host(command.call.name),
        },
    }
}

/// A transfer's use of the host's memory.
fn on_host(command: &Command) -> Option<Access> {
    let (Work::Read(_, host) | Work::Write(_, host)) = &command.work else {
        return None;
    };
    Some(Access {
        allocation: ordering::HOST_MEMORY,
        region: host.region?,
        writes: matches!(command.work, Work::Read(..)),
        atomic: false,
        measured: true,
        origin: Origin {
            queue: command.queue.number,
            base: None,
            actor: Actor::Host(command.call.name),
        },
    })
}

/// What is wrong with a list of events that the driver has refused.
pub fn explain_waits(waits: decode::WaitList) -> Option<Finding> {
    explain::wait_list(waits.count, waits.has_list)
}

pub fn common_cause(command: &Command, code: cl_int, uses: &[Use]) -> Option<Finding> {
    match code {
        CL_INVALID_EVENT_WAIT_LIST | CL_INVALID_EVENT => explain_waits(command.waits),
        CL_INVALID_VALUE => {
            let mut buffers = uses.iter().filter(|it| it.memory.is_buffer);
            let outside =
                |it: &Use| explain::transfer(it.region.hull(), it.memory.size(), it.writes);
            bad_pixels(&command.work).or_else(|| buffers.find_map(outside))
        }
        _ => None,
    }
}

fn bad_pixels(work: &Work<Checker>) -> Option<Finding> {
    let explain = |place: &decode::Place<Checker>| {
        let (origin, size) = place.pixels?;
        explain::pixels(&place.memory.as_ref()?.image?, origin, size)
    };
    work.places().find_map(explain)
}

/// What each of some events stands for. One from an extension could stand for any command so far.
pub fn clocks_of(events: &[Handle]) -> Vec<Clock> {
    let clock = |event: &Handle| match objects().events.get(event.key()) {
        Some(stamp) => stamp.clock.clone(),
        None => ordering::history().timeline.guess_all(),
    };
    events.iter().map(clock).collect()
}

/// Notes that a blocking call has seen these commands end, and sends what their launches found.
pub fn saw_end(clocks: &[Clock]) {
    clocks.iter().for_each(note_end);
    launch::collect_ended();
    quarantine::trim_ranges();
}

/// Notes that the program is about to learn that these commands have ended.
pub fn note_end(clock: &Clock) {
    uploads::settle(clock);
    ordering::history().timeline.end(clock);
}
