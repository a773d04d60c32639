//! Events and waits.

use std::sync::Arc;

use clamber_intercept::decode::{EventCallback, WaitList};
use clamber_intercept::driver::{InfoQuery, Key};
use opencl_sys::*;

use crate::check::command::{clocks_of, explain_waits, note_end, saw_end};
use crate::check::objects::{Queue, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, launch, launcher, lifetimes, ordering, uploads};

pub fn create_user_event(call: &Call) -> Option<()> {
    let event = call.created()?;
    let user_event = ordering::history().timeline.new_user_event();
    objects().events.insert(event, Arc::new(user_event));
    Some(())
}

/// It is noted first, since the commands that wait for it may end before the driver returns.
pub fn set_status(event: Key, status: cl_int) -> Option<()> {
    let user_event = (objects().events.get(event)).filter(|_| status <= CL_COMPLETE)?;
    uploads::look_at_waiting(&user_event);
    let races = ordering::set_user_event(&user_event);
    races.into_iter().for_each(launcher::report_here);
    Some(())
}

pub fn set_callback(callback: &EventCallback<Checker>) -> Option<()> {
    let stamp = objects().events.get(callback.event.key());
    let status = callback.status;
    let event = lifetimes::keep_alive(callback.event.key());
    let wrapper = move |original: &dyn Fn()| {
        match (&stamp, status) {
            (Some(stamp), CL_COMPLETE) => note_end(&stamp.clock),
            // What it waits for has ended.
            (Some(stamp), _) => uploads::settle(&stamp.clock),
            (None, _) => uploads::settle_all(),
        }
        launch::without_waiting(original);
        drop(event);
    };
    callback.wrap(wrapper).ok()
}

/// Refuses a list that disagrees with its length, on which some drivers crash, and tells of an
/// event that has failed.
pub fn vet_waits(call: &Call, waits: WaitList, blocks: bool) {
    if waits.has_list != (waits.count > 0) {
        if let Some(mut finding) = explain_waits(waits) {
            finding.message = format!("{} is not valid: {}", call.name, finding.message);
            call.refuse(CL_INVALID_EVENT_WAIT_LIST, finding);
        }
        return;
    }
    let status = |&event| InfoQuery::Event(event).value(CL_EVENT_COMMAND_EXECUTION_STATUS);
    let mut statuses = waits.events.iter().map(status).enumerate();
    if let Some((index, Some(status))) = statuses.find(|it| it.1.is_some_and(|it: cl_int| it < 0)) {
        launcher::report_here(explain::failed_event(call.name, index, status));
        // NVIDIA's driver returns that status from an enqueue which other drivers accept.
        call.state.excused_code.set((!blocks).then_some(status));
    }
}

pub fn wait(call: &Call, waits: WaitList) -> Option<()> {
    let clocks = clocks_of(waits.events);
    let result = call.forward_or(|_| explain_waits(waits));
    clocks.iter().for_each(uploads::settle);
    lifetimes::next_round();
    saw_end(if result.is_some() { &clocks } else { &[] });
    result
}

pub fn finish(call: &Call, queue: &Queue) -> Option<()> {
    let all = ordering::history().timeline.all_of(queue.number);
    lifetimes::next_round();
    let ended = call.forward().ok().map(|()| all);
    saw_end(ended.as_slice());
    Some(())
}
