//! Events and waits.

use std::sync::Arc;

use clamber_intercept::decode::{EventCallback, WaitList};
use clamber_intercept::driver::Key;
use opencl_sys::*;

use crate::check::command::{clocks_of, explain_waits, saw_end};
use crate::check::objects::{Queue, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, launch, launcher, ordering};

pub fn create_user_event(call: &Call) -> Option<()> {
    let event = call.created()?;
    let user_event = ordering::history().timeline.new_user_event();
    objects().events.insert(event, Arc::new(user_event));
    Some(())
}

/// It is noted first, since the commands that wait for it may end before the driver returns.
pub fn set_status(event: Key, status: cl_int) -> Option<()> {
    let user_event = (objects().events.get(event)).filter(|_| status <= CL_COMPLETE)?;
    let races = ordering::set_user_event(&user_event);
    races.into_iter().for_each(launcher::report_here);
    Some(())
}

pub fn set_callback(callback: &EventCallback<Checker>) -> Option<()> {
    let stamp = objects().events.get(callback.event.key());
    let ended = stamp.filter(|_| callback.status == CL_COMPLETE);
    let wrapper = move |original: &dyn Fn()| {
        if let Some(stamp) = &ended {
            ordering::history().timeline.end(&stamp.clock);
        }
        launch::without_waiting(original);
    };
    callback.wrap(wrapper).ok()
}

pub fn wait(call: &Call, waits: WaitList) -> Option<()> {
    let clocks = clocks_of(waits.events);
    let result = call.forward_or(|_| explain_waits(waits));
    saw_end(if result.is_some() { &clocks } else { &[] });
    result
}

pub fn finish(call: &Call, queue: &Queue) -> Option<()> {
    let all = ordering::history().timeline.all_of(queue.number);
    let ended = call.forward().ok().map(|()| all);
    saw_end(ended.as_slice());
    Some(())
}
