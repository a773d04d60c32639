//! Contexts and queues.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use clamber_instrument::{Measurement, RECORD_BYTES};
use clamber_intercept::driver::{Class, Code, Handle, InfoQuery, Key, Owned};
use clamber_intercept::launch::{RecordPool, Zeros};
use clamber_intercept::objects::{self as core, Memo};
use parking_lot::Mutex;

use super::{next, objects};
use crate::check::launch::Shadows;
use crate::check::ordering;
use crate::device::Device;

/// Of a queue's launches with at most so many work-items, the first are sampled, and then one in
/// each period. That is prime, so that each kernel of a loop gets its turn.
const TINY_ITEMS: u64 = 4096;
const SAMPLED_LAUNCHES: u64 = 256;
const SAMPLING_PERIOD: u64 = 17;

/// A context, and what the layer has allocated in it.
///
/// Only the records of its queues and programs hold it, so that the layer keeps no context alive
/// that the program is done with.
pub struct Context {
    pools: Memo<Key, Result<Arc<RecordPool>, Code>>,
    shadows: Memo<Key, Arc<Shadows>>,
    queues_made: AtomicU64,
    owner: Owned,
}

impl Context {
    pub fn of(handle: Handle) -> Option<Arc<Self>> {
        static CONTEXTS: Mutex<Vec<(Key, Weak<Context>)>> = Mutex::new(Vec::new());
        let mut contexts = CONTEXTS.lock();
        contexts.retain(|(_, context)| context.strong_count() > 0);
        let mut known = contexts.iter().filter(|(known, _)| *known == handle.key());
        if let Some(context) = known.find_map(|(_, context)| context.upgrade()) {
            return Some(context);
        }
        let context = Arc::new(Self {
            pools: Memo::default(),
            shadows: Memo::default(),
            queues_made: AtomicU64::new(0),
            owner: Owned::retain(handle, Class::Context).ok()?,
        });
        contexts.push((handle.key(), Arc::downgrade(&context)));
        Some(context)
    }

    pub fn handle(&self) -> Handle<'_> {
        self.owner.handle()
    }

    pub fn key(&self) -> Key {
        self.handle().key()
    }

    /// The layer's own queue and records for one device.
    pub fn pool(&self, device: &Device) -> Result<Arc<RecordPool>, Code> {
        let make = || RecordPool::new(self.handle(), device.handle, RECORD_BYTES).map(Arc::new);
        self.pools.get(&device.handle.key(), make)
    }
}

/// One of the program's queues.
pub struct Queue {
    core: core::Queue,
    /// Counts from 1, in order of creation.
    pub number: u64,
    launches: AtomicU64,
    pub device: Device,
    /// Those of its context and device.
    pub shadows: Arc<Shadows>,
    pub context: Arc<Context>,
}

impl Deref for Queue {
    type Target = core::Queue;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Queue {
    pub fn new(core: core::Queue, handle: Handle) -> Option<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let context = Context::of(InfoQuery::Queue(handle).parent()?)?;
        next(&context.queues_made);
        Some(Self {
            shadows: context.shadows.get(&core.device.key(), Arc::default),
            context,
            device: Device::new(core.device),
            number: next(&MADE),
            launches: AtomicU64::new(0),
            core,
        })
    }

    /// Allocates as [`Zeros::new`] does, and leaves room for the buffers that are yet to be used.
    pub fn zeros(&self, bytes: u64) -> Result<(Zeros, Option<Owned>), Code> {
        let promised = || {
            let buffers = objects().memory.held().into_iter();
            let buffers = buffers.filter(|it| it.context == self.context.key());
            let unused = buffers.filter(|it| it.is_unused.load(Ordering::Relaxed));
            unused.map(|it| it.size()).sum()
        };
        Zeros::new(&*self.context.pool(&self.device)?, bytes, promised)
    }

    /// How well the next launch, of this global size, must measure the bytes that it uses.
    ///
    /// While no command can run beside it, only a queue that is yet to be made could race with it,
    /// so a sample will do. Even that costs a command to clear its record, which shows in a long
    /// run of tiny launches.
    pub fn measurement(&self, global: [u64; 3]) -> Measurement {
        if !self.is_in_order() || self.context.queues_made.load(Ordering::Relaxed) > 1 {
            return Measurement::Full;
        }
        let (number, items) = (
            next(&self.launches),
            global.into_iter().fold(1, u64::saturating_mul),
        );
        match items > TINY_ITEMS || number <= SAMPLED_LAUNCHES || number % SAMPLING_PERIOD == 0 {
            true => Measurement::Sample,
            false => Measurement::Nothing,
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        ordering::history().timeline.forget_queue(self.number);
    }
}
