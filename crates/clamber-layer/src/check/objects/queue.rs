//! Devices, contexts and queues.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use clamber_driver::Vendor;
use opencl_sys::*;
use parking_lot::Mutex;

use super::{QUEUES, next};
use crate::check::launch::{Shadows, Station};
use crate::check::ordering;
use crate::driver::{About, Class, Code, Handle, Owned};
use crate::registry::Memo;

/// A device and its limits.
pub struct Device {
    pub handle: Handle,
    pub facts: clamber_instrument::Device,
    pub is_cpu: bool,
    pub max_group: u64,
    pub max_group_sides: Vec<usize>,
    pub vendor: Vendor,
}

impl Device {
    pub fn new(handle: Handle) -> Self {
        let device = About::Device(handle);
        let platform = device.value(CL_DEVICE_PLATFORM).map(About::Platform);
        let identity = [
            platform.map_or(String::new(), |it| it.text(CL_PLATFORM_VERSION)),
            device.text(CL_DEVICE_NAME),
            device.text(CL_DEVICE_VERSION),
            device.text(CL_DRIVER_VERSION),
        ];
        let kind: cl_device_type = device.value(CL_DEVICE_TYPE).unwrap_or(0);
        let name = platform.map_or(String::new(), |it| it.text(CL_PLATFORM_NAME));
        Self {
            handle,
            vendor: Vendor::of(&name),
            facts: clamber_instrument::Device {
                identity: identity.join("\n"),
                extensions: device.text(CL_DEVICE_EXTENSIONS),
                address_bits: device.value(CL_DEVICE_ADDRESS_BITS).unwrap_or(64),
                local_memory: device.value(CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(0),
                max_allocation: device.value(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap_or(0),
                compute_units: device.value(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(1),
                miscompiles_conditional_barriers: Vendor::of(&name)
                    .miscompiles_conditional_barriers(),
                environment: clamber_instrument::CompilerEnvironment {
                    added_options: clamber_driver::added_options,
                    settings: clamber_driver::compiler_settings,
                },
            },
            is_cpu: kind & CL_DEVICE_TYPE_CPU != 0,
            max_group: device
                .value(CL_DEVICE_MAX_WORK_GROUP_SIZE)
                .unwrap_or(usize::MAX) as u64,
            max_group_sides: device.list(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        }
    }
}

/// A context, and what the layer has allocated in it.
///
/// Only the records of its queues and programs hold it, so that the layer keeps no context alive
/// that the program is done with.
pub struct Context {
    stations: Memo<Handle, Result<Arc<Station>, Code>>,
    queues_made: AtomicU64,
    owner: Owned,
}

impl Context {
    pub fn of(handle: Handle) -> Option<Arc<Self>> {
        static CONTEXTS: Mutex<Vec<(Handle, Weak<Context>)>> = Mutex::new(Vec::new());
        let mut contexts = CONTEXTS.lock();
        contexts.retain(|(_, context)| context.strong_count() > 0);
        let mut known = contexts.iter().filter(|(known, _)| *known == handle);
        if let Some(context) = known.find_map(|(_, context)| context.upgrade()) {
            return Some(context);
        }
        let context = Arc::new(Self {
            stations: Memo::default(),
            queues_made: AtomicU64::new(0),
            owner: Owned::retain(handle, Class::Context).ok()?,
        });
        contexts.push((handle, Arc::downgrade(&context)));
        Some(context)
    }

    pub fn handle(&self) -> Handle {
        self.owner.handle()
    }

    /// The layer's own queue and buffers for one device.
    pub fn station(&self, device: &Device) -> Result<Arc<Station>, Code> {
        let make = || Station::new(self.handle(), device).map(Arc::new);
        self.stations.get(device.handle, make)
    }
}

/// One of the program's queues.
pub struct Queue {
    pub handle: Handle,
    /// Counts from 1, in order of creation.
    pub number: u64,
    pub device: Device,
    /// Held while a launch is enqueued, so that no other comes between it and the clearing of
    /// its shadows.
    pub shadows: Mutex<Shadows>,
    pub context: Arc<Context>,
    in_order: AtomicBool,
}

impl Queue {
    /// Enters a queue that has just been made.
    pub fn adopt(handle: Handle) -> Option<Arc<Self>> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let about = About::Queue(handle);
        let queue = Arc::new(Self {
            handle,
            context: Context::of(about.value(CL_QUEUE_CONTEXT)?)?,
            device: Device::new(about.value(CL_QUEUE_DEVICE)?),
            number: next(&MADE),
            shadows: Mutex::default(),
            in_order: AtomicBool::new(true),
        });
        queue.read_properties();
        next(&queue.context.queues_made);
        QUEUES.insert(handle, queue.clone());
        Some(queue)
    }

    /// The record of a queue, which an extension may have made without the layer's knowledge.
    pub fn of(handle: cl_command_queue) -> Option<Arc<Self>> {
        let handle = Handle(handle);
        QUEUES.get(handle).or_else(|| Self::adopt(handle))
    }

    pub fn read_properties(&self) {
        let properties = About::Queue(self.handle).value::<u64>(CL_QUEUE_PROPERTIES);
        let in_order = properties.unwrap_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        self.in_order.store(in_order, Ordering::Relaxed);
    }

    pub fn is_in_order(&self) -> bool {
        self.in_order.load(Ordering::Relaxed)
    }

    /// Whether another command could run beside one of this queue's.
    pub fn has_rivals(&self) -> bool {
        !self.is_in_order() || self.context.queues_made.load(Ordering::Relaxed) > 1
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        ordering::history().timeline.forget_queue(self.number);
    }
}
