//! Tables that several threads share.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::driver::{Handle, Key};

struct Entries<T> {
    /// With the number of references that the program holds.
    held: BTreeMap<Key, (u32, Arc<T>)>,
    /// A program can get a released object back from one that depends on it, such as a kernel's
    /// program, so these are kept for as long as the records of those hold them.
    released: BTreeMap<Key, Weak<T>>,
    sweep_at: usize,
}

/// The records of one sort of object, by handle.
///
/// Records are dropped outside the lock, since that can call the driver.
pub struct Registry<T>(Mutex<Entries<T>>);

impl<T> Default for Registry<T> {
    fn default() -> Self {
        Self(Mutex::new(Entries {
            held: BTreeMap::new(),
            released: BTreeMap::new(),
            sweep_at: 0,
        }))
    }
}

impl<T> Registry<T> {
    pub(super) fn enter<'a>(&self, handle: Handle<'a>, record: T) -> Live<'a, T> {
        let record = Arc::new(record);
        self.insert(handle.key(), record.clone());
        Live::new(handle, record)
    }

    pub fn live<'a>(&self, handle: Handle<'a>) -> Option<Live<'a, T>> {
        Some(Live::new(handle, self.get(handle.key())?))
    }

    /// Enters a new object, in place of any that had its handle.
    pub fn insert(&self, key: Key, record: Arc<T>) {
        let mut entries = self.0.lock();
        entries.released.remove(&key);
        let stale = entries.held.insert(key, (1, record));
        drop(entries);
        drop(stale);
    }

    /// The record of an object, even if the program has released it.
    pub fn get(&self, key: Key) -> Option<Arc<T>> {
        let entries = self.0.lock();
        match entries.held.get(&key) {
            Some((_, record)) => Some(record.clone()),
            None => entries.released.get(&key)?.upgrade(),
        }
    }

    /// The records of all that the program holds.
    pub fn held(&self) -> Vec<Arc<T>> {
        self.0.lock().held.values().map(|it| it.1.clone()).collect()
    }

    /// Whether the program still holds this object, and not merely a later one with its handle.
    pub fn holds(&self, key: Key, record: &Arc<T>) -> bool {
        let entries = self.0.lock();
        let held = entries.held.get(&key);
        held.is_some_and(|(_, held)| Arc::ptr_eq(held, record))
    }

    pub(crate) fn retain(&self, key: Key) {
        let mut entries = self.0.lock();
        if let Some((count, _)) = entries.held.get_mut(&key) {
            *count += 1;
        } else if let Some(record) = entries.released.remove(&key).and_then(|it| it.upgrade()) {
            entries.held.insert(key, (1, record));
        }
    }

    /// Must come before the driver's release, after which another thread may get the same handle.
    /// Gives the record if that was the last reference.
    pub(crate) fn release(&self, key: Key) -> Option<Arc<T>> {
        let mut entries = self.0.lock();
        if let Some((count @ 2.., _)) = entries.held.get_mut(&key) {
            *count -= 1;
        } else if let Some((_, record)) = entries.held.remove(&key) {
            if entries.released.len() >= entries.sweep_at {
                entries.released.retain(|_, it| it.strong_count() > 0);
                entries.sweep_at = 2 * entries.released.len() + 64;
            }
            entries.released.insert(key, Arc::downgrade(&record));
            return Some(record);
        }
        None
    }
}

/// An object that is alive for `'a`, with its record.
pub struct Live<'a, T> {
    pub handle: Handle<'a>,
    record: Arc<T>,
}

impl<'a, T> Live<'a, T> {
    pub(super) fn new(handle: Handle<'a>, record: Arc<T>) -> Self {
        Self { handle, record }
    }

    pub fn record(&self) -> &Arc<T> {
        &self.record
    }
}

impl<T> Clone for Live<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.handle, self.record.clone())
    }
}

impl<T> Deref for Live<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

/// Values that are each worked out once. A thread waits only for the one that it asked for.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let known = self.0.lock().get(key).cloned();
        let cell = known.unwrap_or_else(|| self.0.lock().entry(key.clone()).or_default().clone());
        cell.get_or_init(make).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HANDLE: Key = Key(64);

    #[test]
    fn a_reused_handle_is_another_object() {
        let (registry, old) = (Registry::default(), Arc::new("old"));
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
        let (registry, record) = (Registry::default(), Arc::new(7));
        registry.insert(HANDLE, record.clone());
        registry.release(HANDLE);
        registry.retain(HANDLE);
        assert!(registry.holds(HANDLE, &record));
        registry.release(HANDLE);
        drop(record);
        assert_eq!(registry.get(HANDLE), None);
    }
}
