//! The calls through which a program waits for its commands, or learns that they have ended.

use std::sync::atomic::Ordering;

use clamber_profile::event::{self, Event};
use opencl_sys::*;

use super::process::{process, record, timed};
use super::{commands, contents, queues};
use crate::call::{Call, Hooked};
use crate::driver::{About, Code, Handle};

pub fn wait(call: &Call, which: event::Call) -> Hooked {
    let (span, _) = timed(|| call.forward());
    record(Event::Call(which, span));
    may_wait(call)
}

/// For a release, in which some drivers finish a queue.
pub fn may_wait(call: &Call) -> Hooked {
    let _ = call.forward();
    contents::land();
    commands::collect();
    Some(())
}

pub fn event_info(call: &Call, name: cl_event_info) -> Hooked {
    call.forward().ok()?;
    (name == CL_EVENT_COMMAND_EXECUTION_STATUS).then(contents::land)
}

pub fn profiling_info(call: &Call, event: cl_event) -> Hooked {
    let queue = About::Event(Handle(event)).value(CL_EVENT_COMMAND_QUEUE);
    if queue.is_some_and(queues::hides_profiling) {
        call.answer_status(Err(Code(CL_PROFILING_INFO_NOT_AVAILABLE)));
    }
    call.forward().ok().map(|_| contents::land())
}

pub fn has_callback() -> Hooked {
    contents::expect_callbacks();
    Some(())
}

pub fn count_user_event(call: &Call, change: i64) -> Hooked {
    call.forward().ok()?;
    (process().contents.closed_gates).fetch_add(change, Ordering::SeqCst);
    Some(())
}
