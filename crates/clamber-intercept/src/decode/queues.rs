//! The making of queues, with the properties that a tool adds and the program does not see.

use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::*;

use super::{Call, queries};
use crate::Tool;
use crate::driver::{Class, Code, Handle, InfoQuery, Out, Owned, call, create};

/// The properties to add to those that the program asks for.
fn added<T: Tool>(asked: cl_command_queue_properties) -> cl_command_queue_properties {
    if asked & CL_QUEUE_ON_DEVICE == 0 {
        T::QUEUE_PROPERTIES & !asked
    } else {
        0
    }
}

/// If the driver refuses `wider` as the last argument, it gets the program's own call, so that
/// errors are its own too.
unsafe fn make<T: Tool>(
    call: &Call<T>,
    mut hidden: cl_command_queue_properties,
    wider: impl Copy,
    given: Option<Vec<u64>>,
) -> Option<()> {
    // SAFETY: `wider` has the type of the last argument, and the call returns an object.
    let handle = unsafe {
        if hidden != 0 {
            call.replace_last(wider);
            if call.forward().is_err() {
                call.take_back();
                hidden = 0;
            }
        }
        call.object()?
    };
    T::objects()
        .enter_queue(handle, hidden, given.filter(|_| hidden != 0))
        .map(drop)
}

pub unsafe fn create<T: Tool>(
    call: &Call<T>,
    properties: cl_command_queue_properties,
) -> Option<()> {
    let hidden = added::<T>(properties);
    // SAFETY: the properties are the last argument.
    unsafe { make::<T>(call, hidden, properties | hidden, None) }
}

pub unsafe fn create_with_list<T: Tool>(
    call: &Call<T>,
    context: cl_context,
    device: cl_device_id,
    list: *const u64,
) -> Option<()> {
    let mut given = Vec::new();
    // SAFETY: the list is null, or pairs of a name and a value and then a 0.
    unsafe {
        while !list.is_null() && *list.add(given.len()) != 0 {
            given.extend(list.add(given.len()).cast::<[u64; 2]>().read());
        }
    }
    let (mut wider, name) = (given.clone(), u64::from(CL_QUEUE_PROPERTIES));
    let pair = wider.chunks(2).position(|pair| pair[0] == name);
    let index = 2 * pair.unwrap_or(given.len() / 2) + 1;
    wider.extend(pair.map_or(&[name, 0, 0][..], |_| &[0]));
    let hidden = added::<T>(wider[index]);
    wider[index] |= hidden;
    // SAFETY: these are the program's arguments, and a list that is as well formed as its own.
    unsafe {
        // Drivers differ on whether they report the end of an empty list.
        let reports_end = || {
            let plain = create!(clCreateCommandQueueWithProperties(context, device, list));
            let plain = plain.map(|queue| Owned::new(queue, Class::Queue));
            plain.is_ok_and(|it| {
                InfoQuery::Queue(it.handle()).size(CL_QUEUE_PROPERTIES_ARRAY) > Some(0)
            })
        };
        if hidden != 0 && !list.is_null() && (!given.is_empty() || reports_end()) {
            given.push(0);
        }
        make::<T>(call, hidden, wider.as_ptr(), Some(given))
    }
}

/// Takes properties out of an answer that the driver has just written.
unsafe fn hide(answer: *mut cl_command_queue_properties, hidden: cl_command_queue_properties) {
    if !answer.is_null() && hidden != 0 {
        // SAFETY: the caller's promise.
        unsafe { answer.write_unaligned(answer.read_unaligned() & !hidden) };
    }
}

pub unsafe fn info<T: Tool>(call: &Call<T>, handle: Handle, name: cl_uint, out: Out) -> Option<()> {
    let queue = T::objects().queues.get(handle.key())?;
    // SAFETY: these are the call's arguments.
    unsafe {
        match (name, &queue.given_properties) {
            (CL_QUEUE_PROPERTIES, _) if call.forward().is_ok() => {
                hide(out.1.cast(), queue.hidden.load(Relaxed))
            }
            // A driver that does not know the question must say so itself.
            (CL_QUEUE_PROPERTIES_ARRAY, Some(given))
                if InfoQuery::Queue(handle).size(name).is_some() =>
            {
                call.answer(out.give(given))
            }
            _ => {}
        }
    }
    Some(())
}

pub unsafe fn set_property<T: Tool>(
    call: &Call<T>,
    handle: Handle,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old: *mut cl_command_queue_properties,
) -> Option<()> {
    call.forward().ok()?;
    let queue = T::objects().queue(handle)?;
    let (kept, mut before) = (properties & T::QUEUE_PROPERTIES, 0);
    // SAFETY: the call has succeeded, and the queue is alive.
    let is_back_on = unsafe {
        hide(old, queue.hidden.fetch_and(!kept, Relaxed));
        kept != 0
            && enable == CL_FALSE
            && call!(clSetCommandQueueProperty(
                handle.raw(),
                kept,
                CL_TRUE,
                &mut before
            ))
            .is_ok()
    };
    queue
        .hidden
        .fetch_or(if is_back_on { kept } else { 0 }, Relaxed);
    queue.read_properties(handle);
    Some(())
}

/// An event has no times if only the tool has turned profiling on.
pub fn event_times<'a, T: Tool>(
    call: &'a Call<'a, T>,
    event: Handle<'a>,
    name: cl_uint,
    out: Out,
) -> Option<()> {
    let hidden = || {
        Some(
            T::objects()
                .queues
                .get(InfoQuery::Event(event).value(CL_EVENT_COMMAND_QUEUE)?)?
                .hidden
                .load(Relaxed),
        )
    };
    if T::QUEUE_PROPERTIES != 0 && hidden().unwrap_or(0) & CL_QUEUE_PROFILING_ENABLE != 0 {
        call.answer(Err(Code(CL_PROFILING_INFO_NOT_AVAILABLE)));
    }
    queries::query::<T>(call, InfoQuery::Times(event), name, out)
}
