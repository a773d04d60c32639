//! An LRU cache whose capacity is part of its type, so that its owners can derive `Default`.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::ops::{Deref, DerefMut};

use lru::LruCache;

pub struct Recent<K, V, const CAPACITY: usize>(LruCache<K, V>);

impl<K: Eq + Hash, V, const CAPACITY: usize> Default for Recent<K, V, CAPACITY> {
    fn default() -> Self {
        let capacity = const { NonZeroUsize::new(CAPACITY).unwrap() };
        Self(LruCache::sparse(capacity))
    }
}

impl<K, V, const CAPACITY: usize> Deref for Recent<K, V, CAPACITY> {
    type Target = LruCache<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K, V, const CAPACITY: usize> DerefMut for Recent<K, V, CAPACITY> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
