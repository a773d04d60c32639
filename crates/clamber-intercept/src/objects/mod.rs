//! What the layer knows of the program's objects, which remain the driver's own.

mod image;
mod kernel;
mod memory;
mod registry;
mod shared;

use std::ops::Range;
use std::sync::Weak;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

pub use image::{Image, Sampler};
pub use kernel::{Argument, ExecInfo, Kernel, PointerSetter, Setup};
pub use memory::{Allocation, Mapping, Memory};
use opencl_sys::*;
use parking_lot::Mutex;
pub use registry::{Live, Memo, Registry};
pub use shared::{Pointer, Shared, SharedRanges, Sharing};

use crate::Tool;
use crate::driver::{Device, Handle, InfoQuery, Key};

/// A buffer that uses host memory, with its addresses.
type HostBuffer<M> = (Range<u64>, Weak<M>);

/// A tool's records of one process's objects.
pub struct Objects<T: Tool> {
    pub queues: Registry<T::Queue>,
    pub memory: Registry<T::Memory>,
    pub samplers: Registry<Sampler>,
    pub programs: Registry<T::Program>,
    pub kernels: Registry<T::Kernel>,
    pub events: Registry<T::Event>,
    pub shared: SharedRanges<T>,
    on_host: Mutex<Vec<HostBuffer<T::Memory>>>,
}

impl<T: Tool> Default for Objects<T> {
    fn default() -> Self {
        Self {
            queues: Registry::default(),
            memory: Registry::default(),
            samplers: Registry::default(),
            programs: Registry::default(),
            kernels: Registry::default(),
            events: Registry::default(),
            on_host: Mutex::default(),
            shared: SharedRanges::default(),
        }
    }
}

pub struct Queue {
    pub key: Key,
    pub context: Key,
    pub device: Device,
    in_order: AtomicBool,
    /// The properties that it has although the program did not ask for them.
    pub(crate) hidden: AtomicU64,
    /// The list of properties that the program gave, where the driver was given another.
    pub(crate) given_properties: Option<Vec<u64>>,
}

impl Queue {
    pub fn is_in_order(&self) -> bool {
        self.in_order.load(Ordering::Relaxed)
    }

    pub(crate) fn read_properties(&self, handle: Handle) {
        let properties = InfoQuery::Queue(handle).value::<u64>(CL_QUEUE_PROPERTIES);
        let in_order = properties.unwrap_or(0) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        self.in_order.store(in_order, Ordering::Relaxed);
    }
}

/// What a program was made from.
pub enum Origin<'a> {
    /// The text has moved to the [`Program`] by the time that a tool sees this.
    Source(String),
    Binaries(Vec<(Device, &'a [u8])>),
    /// SPIR-V.
    Intermediate,
    BuiltIn,
    /// A link, or an extension's function.
    Other,
}

pub struct Program {
    pub context: Key,
    pub source: Option<String>,
}

impl<T: Tool> Objects<T> {
    /// The record of a queue, which an extension may have made without the layer's knowledge.
    pub fn queue<'a>(&self, handle: Handle<'a>) -> Option<Live<'a, T::Queue>> {
        (self.queues.live(handle)).or_else(|| self.enter_queue(handle, 0, None))
    }

    /// The record of a program. An extension may have made it, or a link that has not returned.
    pub fn program<'a>(&self, handle: Handle<'a>) -> Option<Live<'a, T::Program>> {
        (self.programs.live(handle)).or_else(|| self.enter_program(handle, Origin::Other))
    }

    pub(crate) fn enter_queue<'a>(
        &self,
        handle: Handle<'a>,
        hidden: cl_command_queue_properties,
        given_properties: Option<Vec<u64>>,
    ) -> Option<Live<'a, T::Queue>> {
        let info = InfoQuery::Queue(handle);
        let queue = Queue {
            key: handle.key(),
            context: info.value(CL_QUEUE_CONTEXT)?,
            device: *info.devices().first()?,
            in_order: AtomicBool::new(true),
            hidden: hidden.into(),
            given_properties,
        };
        queue.read_properties(handle);
        Some(self.queues.enter(handle, T::new_queue(queue, handle)?))
    }

    pub(crate) fn enter_program<'a>(
        &self,
        handle: Handle<'a>,
        mut origin: Origin,
    ) -> Option<Live<'a, T::Program>> {
        let program = Program {
            context: InfoQuery::Program(handle).value(CL_PROGRAM_CONTEXT)?,
            source: match &mut origin {
                Origin::Source(text) => Some(std::mem::take(text)),
                _ => None,
            },
        };
        Some(
            self.programs
                .enter(handle, T::new_program(program, handle, origin)?),
        )
    }
}
