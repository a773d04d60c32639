//! Events, waits, and the commands that matter only for their place in the order.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl_sys::*;

use crate::call::{Call, Hooked, guard};
use crate::check::command::{Command, clocks_of, saw_end};
use crate::check::objects::{EVENTS, Queue};
use crate::check::ordering::{self, Role, Stamp};
use crate::check::{explain, launch, launcher};
use crate::driver::{self, About, Handle, call};

pub fn create_user_event(call: &Call) -> Hooked {
    let event = call.forward().ok()?;
    let gate = ordering::history().timeline.new_gate();
    EVENTS.insert(event, Arc::new(gate));
    Some(())
}

/// The gate opens first, since the commands behind it may end before the driver returns.
pub fn set_status(_: &Call, event: cl_event, status: cl_int) -> Hooked {
    let gate = EVENTS
        .get(Handle(event))
        .filter(|_| status <= CL_COMPLETE)?;
    let races = ordering::open(&gate);
    races.into_iter().for_each(launcher::report_here);
    Some(())
}

type Notify = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

struct Callback {
    function: Notify,
    data: *mut c_void,
    /// The command that has ended by the time of the call.
    ended: Option<Arc<Stamp>>,
}

unsafe extern "C" fn notify(event: cl_event, status: cl_int, callback: *mut c_void) {
    // SAFETY: `set_callback` leaked this box, and the driver calls each callback once.
    let callback = unsafe { Box::from_raw(callback.cast::<Callback>()) };
    if let Some(stamp) = &callback.ended {
        guard(|| ordering::history().timeline.end(&stamp.clock));
    }
    // SAFETY: this is the call that the program asked for.
    launch::without_waiting(|| unsafe { (callback.function)(event, status, callback.data) });
}

pub unsafe fn set_callback(
    call: &Call,
    event: cl_event,
    stage: cl_int,
    function: Option<Notify>,
    data: *mut c_void,
) -> Hooked {
    let callback = Box::into_raw(Box::new(Callback {
        function: function?,
        data,
        ended: EVENTS.get(Handle(event)).filter(|_| stage == CL_COMPLETE),
    }));
    // SAFETY: the event is the program's, and `notify` takes such a box.
    match unsafe {
        call!(clSetEventCallback(
            event,
            stage,
            Some(notify),
            callback.cast()
        ))
    } {
        Ok(()) => call.answer(),
        // SAFETY: the driver did not take the box.
        Err(_) => drop(unsafe { Box::from_raw(callback) }),
    }
    Some(())
}

/// A query may come from a callback, so it does not wait for results.
fn polled_end(event: cl_event) -> Hooked {
    let clock = clocks_of(&[Handle(event)]).pop()?;
    ordering::history().timeline.end(&clock);
    Some(())
}

pub unsafe fn info(
    call: &Call,
    event: cl_event,
    name: cl_event_info,
    _: usize,
    out: *mut c_void,
    _: *mut usize,
) -> Hooked {
    call.forward().ok()?;
    let is_status = name == CL_EVENT_COMMAND_EXECUTION_STATUS && !out.is_null();
    // SAFETY: the driver has just stored a status there.
    let has_ended = is_status && unsafe { out.cast::<cl_int>().read_unaligned() } == CL_COMPLETE;
    has_ended.then(|| polled_end(event))?
}

pub fn profiling_info(
    call: &Call,
    event: cl_event,
    _: cl_profiling_info,
    _: usize,
    _: *mut c_void,
    _: *mut usize,
) -> Hooked {
    call.forward_or(|code| {
        (code == CL_PROFILING_INFO_NOT_AVAILABLE).then_some(())?;
        let queue: Handle = About::Event(Handle(event)).value(CL_EVENT_COMMAND_QUEUE)?;
        (!queue.0.is_null()).then_some(())?;
        let properties: u64 = About::Queue(queue).value(CL_QUEUE_PROPERTIES)?;
        Some(explain::profiling(
            properties & CL_QUEUE_PROFILING_ENABLE != 0,
        ))
    })?;
    // Times exist only for a command that is complete.
    polled_end(event)
}

pub unsafe fn wait(call: &Call, count: cl_uint, list: *const cl_event) -> Hooked {
    // SAFETY: the program promises a list of this length.
    let events: &[Handle] = unsafe { driver::array(list.cast(), count) };
    let clocks = clocks_of(events);
    let result = call.forward_or(|_| {
        let unknown = events.iter().position(|&it| EVENTS.get(it).is_none());
        explain::wait_list(count, !list.is_null(), unknown)
    });
    saw_end(if result.is_some() { &clocks } else { &[] });
    Some(())
}

pub fn finish(call: &Call, queue: cl_command_queue) -> Hooked {
    let queue = Queue::of(queue)?.number;
    let all = ordering::history().timeline.all_of(queue);
    let ended = call.forward().ok().map(|_| all);
    saw_end(ended.as_slice());
    Some(())
}

pub unsafe fn marker(
    call: &Call,
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.acting_as(Role::Marker);
    command.run(call, &[], |_| None).map(drop)
}

pub unsafe fn barrier(
    call: &Call,
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.acting_as(Role::Barrier);
    command.run(call, &[], |_| None).map(drop)
}

pub unsafe fn old_marker(call: &Call, queue: cl_command_queue, event: *mut cl_event) -> Hooked {
    // SAFETY: these are the call's arguments, and no wait list.
    unsafe { marker(call, queue, 0, null(), event) }
}

pub unsafe fn old_barrier(call: &Call, queue: cl_command_queue) -> Hooked {
    // SAFETY: this is the call's queue, with no wait list or event.
    unsafe { barrier(call, queue, 0, null(), null_mut()) }
}

pub unsafe fn old_wait(
    call: &Call,
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments, and no event.
    unsafe { barrier(call, queue, count, waits, null_mut()) }
}

/// Defines hooks for commands by how many arguments lie between the queue and the wait list.
macro_rules! ordering_only {
    ($($name:ident($($blocks:ident)?; $($skipped:ident),*);)*) => {$(
        pub unsafe fn $name<$($skipped),*>(
            call: &Call,
            queue: cl_command_queue,
            $($blocks: cl_bool,)?
            $(_: $skipped,)*
            count: cl_uint,
            waits: *const cl_event,
            event: *mut cl_event,
        ) -> Hooked {
            // SAFETY: these are the call's arguments.
            let command = unsafe { Command::new(queue, count, waits, event) }?;
            command$(.blocking($blocks))?.run(call, &[], |_| None).map(drop)
        }
    )*};
}

ordering_only! {
    after_one(; A);
    after_two(; A, B);
    after_three(; A, B, C);
    after_four(; A, B, C, D);
    blocking_after_three(blocks; A, B, C);
}
