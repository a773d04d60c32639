//! Queues, each of which is a track of the trace.

use std::ops::Deref;
use std::sync::{Arc, Once};

use clamber_intercept::driver::{Device, InfoQuery};
use clamber_intercept::objects as core;
use clamber_profile::event::{self, Event, Id};
use opencl_sys::*;

use super::commands;
use super::process::{new_id, process, record};

pub struct Queue {
    core: core::Queue,
    pub id: Id,
    kept: Once,
}

impl Deref for Queue {
    type Target = core::Queue;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Queue {
    pub fn new(core: core::Queue) -> Self {
        // A program that makes a queue for each job then gets a few tracks, and not thousands.
        let earlier = process().used_queues.lock().get(&core.key).cloned();
        let id = (earlier.filter(|it| it.device == core.device)).map_or_else(new_id, |it| it.id);
        record(Event::Queue(event::Queue {
            id,
            context: core.context.0 as Id,
            device: describe(core.device),
        }));
        commands::start_collecting();
        let kept = Once::new();
        Self { core, id, kept }
    }
}

/// Keeps a queue's record past its release, since the program can still ask about its events.
pub fn keep(queue: &Arc<Queue>) {
    let insert = || {
        _ = process()
            .used_queues
            .lock()
            .insert(queue.key, queue.clone())
    };
    queue.kept.call_once(insert);
}

fn describe(device: Device) -> event::Device {
    let info = InfoQuery::Device(device);
    let kind: cl_device_type = info.value(CL_DEVICE_TYPE).unwrap_or(0);
    let sides: Vec<usize> = info.list(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    event::Device {
        id: device.key().0 as Id,
        name: info.text(CL_DEVICE_NAME).trim().to_owned(),
        is_cpu: kind & CL_DEVICE_TYPE_CPU != 0,
        compute_units: (info.value::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)).map_or(1, u64::from),
        max_group: (info.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)).unwrap_or(1) as u64,
        max_sides: std::array::from_fn(|axis| sides.get(axis).map_or(1, |&side| side as u64)),
        local_memory: info.value(CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(0),
    }
}
