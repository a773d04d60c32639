//! Tables that several threads share.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::hash::Hash;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use crate::call::{Call, Hooked};
use crate::driver::Handle;

struct Entries<T> {
    /// With the number of references that the program holds.
    held: BTreeMap<usize, (u32, Arc<T>)>,
    /// A program can get a released object back from one that depends on it, such as a kernel's
    /// program, so these are kept for as long as the records of those hold them.
    released: BTreeMap<usize, Weak<T>>,
    sweep_at: usize,
}

/// The records of one sort of object, by handle.
///
/// Records are dropped outside the lock, since that can call the driver.
pub struct Registry<T>(Mutex<Entries<T>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Entries {
            held: BTreeMap::new(),
            released: BTreeMap::new(),
            sweep_at: 0,
        }))
    }

    /// Enters a new object, in place of any that had its handle.
    pub fn insert(&self, handle: Handle, record: Arc<T>) {
        let mut entries = self.0.lock();
        entries.released.remove(&handle.0.addr());
        let stale = entries.held.insert(handle.0.addr(), (1, record));
        drop(entries);
        drop(stale);
    }

    /// The record of an object, even if the program has released it.
    pub fn get(&self, handle: Handle) -> Option<Arc<T>> {
        let entries = self.0.lock();
        match entries.held.get(&handle.0.addr()) {
            Some((_, record)) => Some(record.clone()),
            None => entries.released.get(&handle.0.addr())?.upgrade(),
        }
    }

    /// Whether the program still holds this object, and not merely a later one with its handle.
    pub fn holds(&self, handle: Handle, record: &Arc<T>) -> bool {
        let entries = self.0.lock();
        let held = entries.held.get(&handle.0.addr());
        held.is_some_and(|(_, held)| Arc::ptr_eq(held, record))
    }

    pub fn retain(&self, handle: Handle) {
        let (mut entries, key) = (self.0.lock(), handle.0.addr());
        if let Some((count, _)) = entries.held.get_mut(&key) {
            *count += 1;
        } else if let Some(record) = entries.released.remove(&key).and_then(|it| it.upgrade()) {
            entries.held.insert(key, (1, record));
        }
    }

    /// Must come before the driver's release, after which another thread may get the same handle.
    pub fn release(&self, handle: Handle) {
        let (mut entries, key) = (self.0.lock(), handle.0.addr());
        if let Some((count @ 2.., _)) = entries.held.get_mut(&key) {
            *count -= 1;
        } else if let Some((_, record)) = entries.held.remove(&key) {
            if entries.released.len() >= entries.sweep_at {
                entries.released.retain(|_, it| it.strong_count() > 0);
                entries.sweep_at = 2 * entries.released.len() + 64;
            }
            entries.released.insert(key, Arc::downgrade(&record));
            drop(entries);
        }
    }
}

/// The hook of a `clRetain*` function.
pub fn retain<T>(call: &Call, registry: &Registry<T>, handle: *mut c_void) -> Hooked {
    call.forward().ok().map(|_| registry.retain(Handle(handle)))
}

/// The hook of a `clRelease*` function.
pub fn release<T>(registry: &Registry<T>, handle: *mut c_void) -> Hooked {
    registry.release(Handle(handle));
    Some(())
}

/// Values that are each worked out once. A thread waits only for the one that it asked for.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().entry(key).or_default().clone();
        cell.get_or_init(make).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HANDLE: Handle = Handle(std::ptr::without_provenance_mut(64));

    #[test]
    fn a_reused_handle_is_another_object() {
        let (registry, old) = (Registry::new(), Arc::new("old"));
        registry.insert(HANDLE, old.clone());
        registry.retain(HANDLE);
        registry.release(HANDLE);
        assert!(registry.holds(HANDLE, &old));
        registry.release(HANDLE);
        assert!(!registry.holds(HANDLE, &old));
        registry.insert(HANDLE, Arc::new("new"));
        assert!(!registry.holds(HANDLE, &old));
        assert_eq!(registry.get(HANDLE).as_deref(), Some(&"new"));
    }

    #[test]
    fn a_released_object_lasts_while_another_depends_on_it() {
        let (registry, record) = (Registry::new(), Arc::new(7));
        registry.insert(HANDLE, record.clone());
        registry.release(HANDLE);
        registry.retain(HANDLE);
        assert!(registry.holds(HANDLE, &record));
        registry.release(HANDLE);
        drop(record);
        assert_eq!(registry.get(HANDLE), None);
    }
}
