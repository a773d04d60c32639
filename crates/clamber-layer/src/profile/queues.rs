//! Turns event profiling on in every queue, and keeps the program from seeing that.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_profile::event::{self, Event, Id};
use opencl_sys::*;

use super::commands;
use super::process::{new_id, process, record};
use crate::call::{Call, Hooked};
use crate::driver::{About, Class, Code, Handle, Out, Owned, call, create};

pub struct Queue {
    pub id: Id,
    pub device: Handle,
    pub is_in_order: bool,
    /// Whether profiling is on although the program did not ask for it.
    hides_profiling: AtomicBool,
    /// The list of properties that the program gave, where the driver was given another.
    given: Option<Vec<u64>>,
}

impl Queue {
    /// The record of a live queue. One that an extension's function made is first seen here.
    pub fn of(handle: Handle) -> Option<Arc<Self>> {
        Self::known(handle).or_else(|| Self::adopt(handle, false, None))
    }

    fn known(handle: Handle) -> Option<Arc<Self>> {
        process().queues.lock().get(&handle).cloned()
    }

    fn adopt(handle: Handle, hides_profiling: bool, given: Option<Vec<u64>>) -> Option<Arc<Self>> {
        let about = About::Queue(handle);
        let device = about.value(CL_QUEUE_DEVICE)?;
        let context: Handle = about.value(CL_QUEUE_CONTEXT)?;
        let properties: cl_command_queue_properties = about.value(CL_QUEUE_PROPERTIES)?;
        // A program that makes a queue for each job then gets a few tracks, and not thousands.
        let earlier = Self::known(handle).filter(|earlier| earlier.device == device);
        let queue = Arc::new(Self {
            id: earlier.map_or_else(new_id, |earlier| earlier.id),
            device,
            is_in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            hides_profiling: hides_profiling.into(),
            given,
        });
        record(Event::Queue(event::Queue {
            id: queue.id,
            context: context.0.addr() as Id,
            device: describe(device),
        }));
        process().queues.lock().insert(handle, queue.clone());
        commands::start_collecting();
        Some(queue)
    }
}

pub fn hides_profiling(queue: Handle) -> bool {
    Queue::known(queue).is_some_and(|queue| queue.hides_profiling.load(Ordering::Relaxed))
}

fn describe(device: Handle) -> event::Device {
    let about = About::Device(device);
    let kind: cl_device_type = about.value(CL_DEVICE_TYPE).unwrap_or(0);
    let sides: Vec<usize> = about.list(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    event::Device {
        id: device.0.addr() as Id,
        name: about.text(CL_DEVICE_NAME).trim().to_owned(),
        is_cpu: kind & CL_DEVICE_TYPE_CPU != 0,
        compute_units: (about.value::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)).map_or(1, u64::from),
        max_group: (about.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)).unwrap_or(1) as u64,
        max_sides: std::array::from_fn(|axis| sides.get(axis).map_or(1, |&side| side as u64)),
        local_memory: about.value(CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(0),
    }
}

/// Answers with the queue that `with_profiling` makes. If there is no need for that, or it fails,
/// the driver gets the program's own call, so that errors are its own too.
fn make(
    call: &Call,
    properties: cl_command_queue_properties,
    given: Option<Vec<u64>>,
    with_profiling: impl FnOnce() -> Result<Handle, Code>,
) -> Hooked {
    if properties & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE) == 0
        && let Ok(queue) = with_profiling()
    {
        call.answer_with(CL_SUCCESS, queue);
        return Queue::adopt(queue, true, given).map(drop);
    }
    Queue::adopt(call.forward().ok()?, false, None).map(drop)
}

pub unsafe fn create(
    call: &Call,
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
) -> Hooked {
    let wider = properties | CL_QUEUE_PROFILING_ENABLE;
    // SAFETY: these are the program's arguments, with one more flag.
    make(call, properties, None, || unsafe {
        create!(clCreateCommandQueue(context, device, wider))
    })
}

pub unsafe fn create_with_properties(
    call: &Call,
    context: cl_context,
    device: cl_device_id,
    list: *const u64,
) -> Hooked {
    let mut given = Vec::new();
    if !list.is_null() {
        // SAFETY: the list is pairs of a name and a value, and then a 0.
        unsafe {
            while *list.add(given.len()) != 0 {
                given.extend(list.add(given.len()).cast::<[u64; 2]>().read());
            }
        }
    }
    let mut wider = given.clone();
    let name = u64::from(CL_QUEUE_PROPERTIES);
    let pair = wider.chunks(2).position(|pair| pair[0] == name);
    let index = 2 * pair.unwrap_or(given.len() / 2) + 1;
    if pair.is_none() {
        wider.extend([name, 0]);
    }
    let properties = wider[index];
    wider[index] |= CL_QUEUE_PROFILING_ENABLE;
    wider.push(0);
    // Drivers differ on whether they report the end of an empty list.
    let reports_end = || {
        // SAFETY: these are the program's arguments.
        let plain = unsafe { create!(clCreateCommandQueueWithProperties(context, device, list)) };
        let plain = plain.map(|queue| Owned::new(queue, Class::Queue));
        plain.is_ok_and(|it| About::Queue(it.handle()).size(CL_QUEUE_PROPERTIES_ARRAY) > Some(0))
    };
    if !list.is_null() && (!given.is_empty() || reports_end()) {
        given.push(0);
    }
    // SAFETY: these are the program's arguments, with a list that is as well formed as its own.
    make(call, properties, Some(given), || unsafe {
        create!(clCreateCommandQueueWithProperties(
            context,
            device,
            wider.as_ptr()
        ))
    })
}

/// Takes the flag for profiling out of an answer.
unsafe fn mask(properties: *mut cl_command_queue_properties) {
    if !properties.is_null() {
        // SAFETY: the driver has just written there.
        unsafe {
            properties.write_unaligned(properties.read_unaligned() & !CL_QUEUE_PROFILING_ENABLE);
        }
    }
}

pub unsafe fn info(
    call: &Call,
    queue: cl_command_queue,
    name: cl_command_queue_info,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> Hooked {
    let queue = Handle(queue);
    match name {
        CL_QUEUE_PROPERTIES if hides_profiling(queue) => {
            call.forward().ok()?;
            // SAFETY: the call succeeded.
            unsafe { mask(value.cast()) };
        }
        CL_QUEUE_PROPERTIES_ARRAY => {
            let record = Queue::known(queue)?;
            let given = record.given.as_deref()?;
            // A driver that does not know the question must say so itself.
            About::Queue(queue).size(name)?;
            // SAFETY: these are the call's arguments.
            call.answer_status(unsafe { Out(size, value, needed).give(given) });
        }
        _ => {}
    }
    Some(())
}

pub unsafe fn set_property(
    call: &Call,
    queue: cl_command_queue,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old: *mut cl_command_queue_properties,
) -> Hooked {
    call.forward().ok()?;
    let hides = &Queue::known(Handle(queue))?.hides_profiling;
    if hides.load(Ordering::Relaxed) {
        // SAFETY: the call succeeded.
        unsafe { mask(old) };
    }
    if properties & CL_QUEUE_PROFILING_ENABLE != 0 {
        let (flag, mut old) = (CL_QUEUE_PROFILING_ENABLE, 0);
        // SAFETY: the queue is alive.
        let is_back_on = enable == CL_FALSE
            && unsafe { call!(clSetCommandQueueProperty(queue, flag, CL_TRUE, &mut old)) }.is_ok();
        hides.store(is_back_on, Ordering::Relaxed);
    }
    Some(())
}
