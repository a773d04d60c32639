//! A map that forgets what has not been used for long.

use std::collections::HashMap;
use std::hash::Hash;
use std::mem;

/// Holds at least the `CAPACITY` entries that were used last, and at most twice as many.
pub struct Recent<K, V, const CAPACITY: usize> {
    young: HashMap<K, V>,
    old: HashMap<K, V>,
}

impl<K, V, const CAPACITY: usize> Default for Recent<K, V, CAPACITY> {
    fn default() -> Self {
        Self {
            young: HashMap::new(),
            old: HashMap::new(),
        }
    }
}

impl<K: Eq + Hash, V, const CAPACITY: usize> Recent<K, V, CAPACITY> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.young.get(key).or_else(|| self.old.get(key))
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.young.remove(key).or_else(|| self.old.remove(key))
    }

    /// Returns the value that the key had.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let earlier = self.remove(&key);
        if self.young.len() >= CAPACITY {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(key, value);
        earlier
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_while_the_rest_goes() {
        let mut recent = Recent::<u32, u32, 4>::default();
        recent.insert(0, 0);
        for key in 1..100 {
            recent.insert(key, key);
            assert_eq!(recent.insert(0, key), Some(key - 1));
        }
        assert!(recent.young.len() + recent.old.len() <= 8);
        assert_eq!((recent.get(&1), recent.get(&97)), (None, Some(&97)));
    }
}
