//! Ranges of shared virtual memory, and of Intel's unified memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use opencl_sys::*;
use parking_lot::Mutex;

use super::{Allocation, Memory, Objects};
use crate::Tool;
use crate::driver::Key;

/// How the host and the devices share a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// The host must map it.
    CoarseGrained,
    FineGrained,
    UnifiedHost,
    UnifiedDevice,
    UnifiedShared,
}

impl Sharing {
    /// Whether the host may use it without a map.
    pub fn is_open_to_host(self) -> bool {
        !matches!(self, Self::CoarseGrained | Self::UnifiedDevice)
    }

    pub fn is_unified(self) -> bool {
        !matches!(self, Self::CoarseGrained | Self::FineGrained)
    }
}

const LIVE: u8 = 0;
const QUARANTINED: u8 = 1;
const GONE: u8 = 2;

/// What only a [`Memory`] that is such a range has.
pub struct Shared {
    pub sharing: Sharing,
    state: AtomicU8,
}

impl Shared {
    /// Whether the program has freed it.
    pub fn is_freed(&self) -> bool {
        self.state.load(Ordering::Relaxed) != LIVE
    }

    /// Whether the driver has been told so, after which its addresses may be anything's.
    pub fn is_gone(&self) -> bool {
        self.state.load(Ordering::Relaxed) == GONE
    }
}

/// An address that the program has given.
pub struct Pointer<T: Tool> {
    pub address: usize,
    /// The range that held it then, or ended at it. That may be a quarantined one.
    pub memory: Option<Arc<T::Memory>>,
}

impl<T: Tool> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        Self {
            address: self.address,
            memory: self.memory.clone(),
        }
    }
}

impl<T: Tool> Pointer<T> {
    /// How far into its range it points.
    pub fn offset(&self) -> Option<u64> {
        Some(self.address as u64 - self.memory.as_ref()?.span.start)
    }

    pub(crate) fn is_gone(&self) -> bool {
        let shared = self.memory.as_ref().and_then(|it| it.shared.as_ref());
        shared.is_some_and(Shared::is_gone)
    }
}

/// The ranges that the driver holds, by their first address: those that are live, and those that
/// are quarantined, which the program has freed while a tool keeps that from the driver.
///
/// Records are dropped outside the lock.
pub struct SharedRanges<T: Tool>(Mutex<BTreeMap<u64, Arc<T::Memory>>>);

impl<T: Tool> Default for SharedRanges<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Tool> SharedRanges<T> {
    /// The range that holds an address.
    pub fn holding(&self, address: usize) -> Option<Arc<T::Memory>> {
        let address = address as u64;
        (self.last_from(address)).filter(|it| it.span.contains(&address))
    }

    /// An address, with the range that holds it or ends at it, as the end of an array does.
    pub fn pointer(&self, address: usize) -> Pointer<T> {
        let memory = (self.last_from(address as u64)).filter(|it| address as u64 <= it.span.end);
        Pointer { address, memory }
    }

    fn last_from(&self, address: u64) -> Option<Arc<T::Memory>> {
        Some(self.0.lock().range(..=address).next_back()?.1.clone())
    }

    /// A context's live and quarantined ranges, in rising order. No two overlap.
    pub fn of_context(&self, context: Key) -> Vec<Arc<T::Memory>> {
        let ranges = self.0.lock();
        Vec::from_iter(ranges.values().filter(|it| it.context == context).cloned())
    }

    /// Says that the program has freed a range. Returns whether it was live.
    pub(crate) fn quarantine(memory: &Memory<T>) -> bool {
        let swap = |it: &Shared| {
            (it.state).compare_exchange(LIVE, QUARANTINED, Ordering::Relaxed, Ordering::Relaxed)
        };
        memory.shared.as_ref().is_some_and(|it| swap(it).is_ok())
    }

    /// Must come before the driver frees it, after which another thread may get its addresses.
    pub(crate) fn remove(&self, memory: &Arc<T::Memory>) {
        if let Some(shared) = &memory.shared {
            shared.state.store(GONE, Ordering::Relaxed);
        }
        let (mut ranges, start) = (self.0.lock(), memory.span.start);
        if ranges.get(&start).is_some_and(|it| Arc::ptr_eq(it, memory)) {
            ranges.remove(&start);
        }
    }
}

impl<T: Tool> Objects<T> {
    pub(crate) fn enter_shared(
        &self,
        context: Key,
        span: Range<u64>,
        flags: cl_svm_mem_flags,
        sharing: Sharing,
    ) -> Arc<T::Memory> {
        // A range can also end with its context, or by a function that is not decoded.
        let overlaps = |it: &Arc<T::Memory>| it.span.end > span.start;
        while let Some(stale) = self.shared.last_from(span.end - 1).filter(overlaps) {
            self.shared.remove(&stale);
        }
        let memory = Arc::new(T::new_memory(Memory {
            key: Key(span.start as usize),
            context,
            flags,
            is_buffer: true,
            image: None,
            shared: Some(Shared {
                sharing,
                state: AtomicU8::new(LIVE),
            }),
            backing: None,
            // The host may write the other sorts through its own pointers.
            was_blank: !sharing.is_open_to_host(),
            size: span.end - span.start,
            allocation: Allocation::new(),
            span: span.clone(),
            parent: None,
        }));
        self.shared.0.lock().insert(span.start, memory.clone());
        memory
    }
}
