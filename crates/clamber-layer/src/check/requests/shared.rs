//! Shared virtual memory and Intel's unified memory: allocations, frees and commands.

use std::sync::Arc;

use clamber_intercept::decode::{
    Deallocator, Free, FreeList, Host, NewShared, SharedWork, Span, Work,
};
use clamber_intercept::driver::{InfoQuery, Key};
use clamber_intercept::host_memory::{self, Unread};
use clamber_intercept::objects::{Pointer, Sharing};
use clamber_report::{Check, Finding, Kind, Role};
use opencl_sys::*;

use super::memory::of_devices;
use crate::check::command::{self, Command, Use};
use crate::check::lifetimes::{self, Fault, Object, quarantine};
use crate::check::objects::{Memory, User, objects};
use crate::check::ordering::{self, Timestamp};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, launch, launcher, uploads};

pub fn allocate(call: &Call, new: &NewShared<Checker>) -> Option<()> {
    quarantine::trim_ranges();
    if let Some(range) = new.made() {
        lifetimes::enter_range(call, range);
        return Some(());
    }
    let limit = of_devices(new.context, CL_DEVICE_MAX_MEM_ALLOC_SIZE).max();
    let cause = explain::shared_allocation(new.size, new.alignment, limit.unwrap_or(u64::MAX));
    if new.sharing.is_unified() {
        return call.forward_or(|_| cause);
    }
    // It has no status to report. Programs also try it to see what the device can share.
    call.excuse();
    let is_probing = cause.is_none();
    let mut finding = cause
        .unwrap_or_else(explain::unshared)
        .warning_if(is_probing);
    finding.message = format!("{} returned null: {}", call.name, finding.message);
    (launcher::wants(Check::Api) && (!is_probing || launcher::settings().strict))
        .then(|| call.report(finding))
}

/// `subject` says who uses it, as in "clEnqueueSVMMap is given".
pub fn use_after_free(subject: &str, range: &Object) -> Finding {
    let message = format!("{subject} shared memory that has been freed");
    let help = "free it after its last use";
    range.with_history(
        Finding::error(Kind::UseAfterRelease, message, help),
        "freed here",
    )
}

/// The freed range that held an address, if nothing is there now. Otherwise the address may have
/// become ordinary memory of the host's.
pub fn unmapped_range(address: usize) -> Option<Arc<Object>> {
    let is_unmapped = host_memory::word(address & !7) == Err(Unread::Unmapped);
    (is_unmapped && !lifetimes::has_unseen_memory()).then(|| lifetimes::freed_range(address))?
}

/// Why a call must not free a pointer. `is_unified` says which sort the function frees, if only one.
fn bad_free(
    function: &str,
    pointer: &Pointer<Checker>,
    context: Key,
    is_unified: Option<bool>,
) -> Option<Finding> {
    let twice = |range: &Object| {
        let message = format!("{function} frees shared memory that has been freed");
        let finding = Finding::error(Kind::UseAfterRelease, message, "free each allocation once");
        range.with_history(finding, "first freed here")
    };
    let Some(range) = &pointer.memory else {
        (pointer.address != 0 && !lifetimes::has_unseen_memory()).then_some(())?;
        return Some(match lifetimes::freed_range(pointer.address) {
            Some(range) => twice(&range),
            None => explain::fault(
                format!("{function} is given a pointer that OpenCL did not allocate"),
                "free memory with the function that goes with the one that allocated it",
            ),
        });
    };
    let (object, offset) = (range.object.get()?, pointer.offset()?);
    let finding = if range.is_freed() {
        return Some(twice(object));
    } else if offset > 0 {
        let message = format!("{function} is given a pointer into the middle of an allocation");
        explain::fault(
            message,
            "pass the very pointer that the allocation returned",
        )
        .note(format!("it points to byte {offset} of {}", range.size))
    } else if range.context != context {
        return Some(Fault::Foreign(object.clone(), "call").describe(function, "pointer"));
    } else if is_unified? != range.shared_range()?.sharing.is_unified() {
        explain::fault(
            format!(
                "{function} is given memory from {}",
                object.creation.as_ref()?.function()
            ),
            "free clSVMAlloc's memory with clSVMFree, and unified memory with clMemFreeINTEL",
        )
    } else {
        return None;
    };
    Some(object.with_origin(finding))
}

/// Reports a command that may still use a range which is being freed. A free that is itself a
/// command has a `stamp`.
fn report_users(call: &Call, range: &Memory, stamp: Option<&Timestamp>) -> Option<()> {
    let mut users = range.pending_users();
    // A buffer's destructor tells the program that its commands have ended.
    users.retain(|it| !(it.is_through_buffer && quarantine::has_destructors()));
    // Programs often free straight after an unmap, which is surely too early only if that is held up.
    let is_held = |it: &User| ordering::history().timeline.is_blocked(&it.stamp);
    users.retain(|it| !it.is_unmap || launcher::settings().strict || is_held(it));
    if let Some(stamp) = stamp {
        // What a user event waits for shows only when it is set.
        (!ordering::history().timeline.is_blocked(stamp)).then_some(())?;
        users.retain(|it| !it.stamp.precedes(stamp));
    }
    let User { name, site, .. } = users.last().filter(|_| launcher::wants(Check::Api))?;
    let message = format!(
        "{} frees shared memory that {name} may still use",
        call.name
    );
    let help = match stamp {
        Some(_) => "put that command's event in the wait list",
        None if call.name == "clSVMFree" => {
            "clSVMFree does not wait: wait for the command first, or use clEnqueueSVMFree"
        }
        None => "wait for the command first, or use clMemBlockingFreeINTEL",
    };
    // Through atomics, a kernel can tell the host that it is done with the memory.
    let finding = Finding::error(Kind::UseAfterRelease, message, help)
        .warning_if(range.flags & CL_MEM_SVM_ATOMICS != 0)
        .called_from(site.stack(Role::Example, "enqueued here"));
    launcher::report_here(finding);
    Some(())
}

pub fn free(call: &Call, free: &Free<Checker>) -> Option<()> {
    let (context, is_unified) = (
        free.context.key(),
        !matches!(free.deallocator, Deallocator::Svm),
    );
    if launcher::wants(Check::Api)
        && let Some(finding) = bad_free(call.name, &free.pointer, context, Some(is_unified))
    {
        call.refuse(CL_INVALID_VALUE, finding);
        return None;
    }
    let range = (free.pointer.memory.as_ref()).filter(|_| free.pointer.offset() == Some(0))?;
    lifetimes::free_range(range);
    uploads::settle_within(range.span.clone());
    if !matches!(free.deallocator, Deallocator::Blocking(_)) {
        report_users(call, range, None);
    } else if !ordering::history().timeline.is_idle() {
        let clocks = Vec::from_iter(
            range
                .pending_users()
                .iter()
                .map(|it| it.stamp.clock.clone()),
        );
        free.forward().ok()?;
        command::saw_end(&clocks);
        return Some(());
    }
    free.postpone().map(quarantine::keep_range)
}

/// Reports a span that is freed or too long, and refuses the command unless it can do no harm.
fn vet_span(command: &Command, span: &Span<Checker>, verb: &str) -> Option<()> {
    let call = command.call;
    let freed = |range| use_after_free(&format!("{} is given", call.name), range);
    let Some(range) = &span.pointer.memory else {
        let range = (span.bytes > 0).then(|| unmapped_range(span.pointer.address))??;
        call.refuse(CL_INVALID_VALUE, freed(&range));
        return None;
    };
    let (object, within) = (range.object.get()?, span.within()?);
    if within.end > range.size {
        let finding =
            object.with_origin(explain::shared_overrun(call.name, verb, within, range.size));
        let is_wanted = launcher::wants(Check::Bounds);
        is_wanted.then(|| call.refuse(CL_INVALID_VALUE, finding))
    } else {
        (range.is_freed() && launcher::wants(Check::Api)).then(|| call.report(freed(object)))
    }
}

/// The same for the host's side of a read or a write, if that is in a range.
pub fn vet_host(command: &Command, host: &Host, verb: &str) -> Option<()> {
    let addresses = host.region?.hull();
    let (address, bytes) = (addresses.start as usize, addresses.end - addresses.start);
    let memory = Some(objects().shared.holding(address)?);
    if matches!(command.work, Work::Read(..)) {
        memory.as_ref().inspect(|range| range.assume_written());
    }
    let pointer = Pointer { address, memory };
    vet_span(command, &Span { pointer, bytes }, verb)
}

fn using(span: &Span<Checker>, writes: bool) -> Option<Use> {
    Some(Use {
        memory: span.pointer.memory.clone()?,
        region: span.within()?.into(),
        writes,
    })
}

pub fn enqueue(command: &Command, work: &SharedWork<Checker>) -> Option<()> {
    let spans = match work {
        SharedWork::Copy(from, to) => vec![(from, "reads"), (to, "writes")],
        SharedWork::Fill(span, _) => vec![(span, "writes")],
        SharedWork::Map(span, _) => vec![(span, "maps")],
        SharedWork::Hint(spans) => spans.iter().map(|it| (it, "names")).collect(),
        SharedWork::Unmap(..) => Vec::new(),
        SharedWork::Free(pointers) => return free_later(command, pointers),
        SharedWork::FreeByCallback(callback) => {
            // The function may free what earlier commands have used, and is given the queue.
            let unresolved = command::enter(command, Vec::new());
            let (clock, queue) = (unresolved.stamp().clock.clone(), command.queue.key);
            let queue = lifetimes::keep_alive(queue);
            let wrapper = move |original: &dyn Fn()| {
                command::note_end(&clock);
                launch::without_waiting(original);
                drop(queue);
            };
            callback.wrap(command.call, wrapper).ok()?;
            command::note_event(command, &unresolved);
            return Some(());
        }
    };
    for (span, verb) in spans {
        vet_span(command, span, verb);
        (!command.call.is_answered()).then_some(())?;
    }
    let is_coarse = |it: &Use| {
        (it.memory.shared_range()).is_some_and(|it| it.sharing == Sharing::CoarseGrained)
    };
    let uses = match work {
        SharedWork::Copy(from, to) => [using(from, false), using(to, true)],
        SharedWork::Fill(span, _) => [using(span, true), None],
        SharedWork::Map(span, flags) => {
            [using(span, *flags != CL_MAP_READ).filter(is_coarse), None]
        }
        SharedWork::Unmap(pointer, Some(mapping)) if mapping.writes() => {
            let written = pointer.memory.clone().map(|memory| Use {
                memory,
                region: mapping.region,
                writes: true,
            });
            [written, None]
        }
        _ => [None, None],
    };
    let uses = Vec::from_iter(uses.into_iter().flatten());
    command::mark_written(command, &uses);
    command::run(command, &uses, |code| match work {
        SharedWork::Fill(span, width) => {
            explain::shared_fill(*width, span.pointer.address, span.bytes)
        }
        SharedWork::Copy(..) if code == CL_MEM_COPY_OVERLAP => Some(explain::fault(
            "the source overlaps the target",
            "copy through a second allocation",
        )),
        _ => None,
    })
}

fn free_later(command: &Command, list: &FreeList<Checker>) -> Option<()> {
    let (call, context) = (
        command.call,
        InfoQuery::Queue(command.queue.handle).parent()?,
    );
    let bad = |it| bad_free(call.name, it, context.key(), None);
    if launcher::wants(Check::Api)
        && let Some(finding) = list.pointers.iter().find_map(bad)
    {
        call.refuse(CL_INVALID_VALUE, finding);
        return None;
    }
    let unresolved = command::enter(command, Vec::new());
    let ranges = list.postpone(call, context);
    call.forward_or(|code| command::common_cause(command, code, &[]))?;
    command::note_event(command, &unresolved);
    for range in list.pointers.iter().filter_map(|it| it.memory.as_ref()) {
        lifetimes::free_range(range);
        uploads::settle_within(range.span.clone());
        report_users(call, range, Some(unresolved.stamp()));
        // Until then the host may use it, and so may commands that the layer does not see.
        range.add_user(User::new(command, unresolved.stamp(), false));
    }
    ranges.into_iter().for_each(quarantine::keep_range);
    Some(())
}
