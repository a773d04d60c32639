//! Finds pairs of commands that use the same bytes in no set order.
//!
//! Whether two commands are ordered is settled when the second is enqueued, so that the verdict
//! does not depend on how fast the device is. What they touched may be known only later.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use clamber_intercept::region::{Region, common};
use foldhash::HashMap;
use smallvec::SmallVec;

use super::clock::{Placement, Timeline, Timestamp};

/// How many unfinished commands are remembered for one allocation.
const MAX_HISTORY: usize = 256;

/// How many pairs may wait for user events.
const MAX_BLOCKED: usize = 1 << 16;

/// One use of memory by a command. `T` says who made it.
#[derive(Clone, Debug)]
pub struct Access<T> {
    pub allocation: u64,
    pub region: Region,
    pub writes: bool,
    pub atomic: bool,
    /// False if the region is only what the command could reach.
    pub measured: bool,
    pub origin: T,
}

impl<T> Access<T> {
    /// The same access, with more said of who made it.
    pub fn with<U>(self, more: U) -> Access<(T, U)> {
        Access {
            allocation: self.allocation,
            region: self.region,
            writes: self.writes,
            atomic: self.atomic,
            measured: self.measured,
            origin: (self.origin, more),
        }
    }

    fn may_conflict(&self, other: &Self) -> bool {
        self.allocation == other.allocation
            && (self.writes || other.writes)
            && !(self.atomic && other.atomic)
            && common(&self.region.hull(), &other.region.hull()).is_some()
    }

    /// Whether whatever conflicts with `other` conflicts with this as well.
    fn subsumes(&self, other: &Self) -> bool {
        self.allocation == other.allocation
            && self.writes >= other.writes
            && self.atomic <= other.atomic
            && self.measured >= other.measured
            && self.region.covers(&other.region)
    }
}

/// Two accesses that conflict.
#[derive(Debug)]
pub struct Race<T> {
    pub earlier: Access<T>,
    pub later: Access<T>,
    pub bytes: Range<u64>,
}

/// A command in the history.
pub struct Entry<T> {
    pub stamp: Arc<Timestamp>,
    number: u64,
    possible: Vec<Access<T>>,
    actual: OnceLock<Vec<Access<T>>>,
}

impl<T> Entry<T> {
    pub fn is_resolved(&self) -> bool {
        self.actual.get().is_some()
    }

    fn accesses(&self) -> &[Access<T>] {
        self.actual.get().unwrap_or(&self.possible)
    }

    fn allocations(&self) -> SmallVec<[u64; 8]> {
        let mut all = SmallVec::from_iter(self.possible.iter().map(|access| access.allocation));
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// Two commands in no set order, which may use the same bytes of one allocation.
struct UnorderedPair<T> {
    allocation: u64,
    earlier: Arc<Entry<T>>,
    later: Arc<Entry<T>>,
}

impl<T> UnorderedPair<T> {
    fn conflicts(&self) -> impl Iterator<Item = (&Access<T>, &Access<T>)> {
        let earlier = self.earlier.accesses().iter();
        earlier
            .filter(|earlier| earlier.allocation == self.allocation)
            .flat_map(|earlier| self.later.accesses().iter().map(move |it| (earlier, it)))
            .filter(|(earlier, later)| earlier.may_conflict(later))
    }
}

/// The commands that a new one could race with.
pub struct History<T> {
    pub timeline: Timeline,
    by_allocation: HashMap<u64, VecDeque<Arc<Entry<T>>>>,
    /// Pairs that a user event may yet put in order.
    blocked: Vec<UnorderedPair<T>>,
    /// Pairs, by the number of a command whose accesses are not yet known.
    unresolved: HashMap<u64, Vec<UnorderedPair<T>>>,
    commands: u64,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            timeline: Timeline::default(),
            by_allocation: HashMap::default(),
            blocked: Vec::new(),
            unresolved: HashMap::default(),
            commands: 0,
        }
    }
}

impl<T: Clone> History<T> {
    /// Adds a command that will make at most these accesses. It must be [resolved](Self::resolve).
    pub fn enqueue(&mut self, placement: Placement, possible: Vec<Access<T>>) -> Arc<Entry<T>> {
        self.commands += 1;
        let entry = Arc::new(Entry {
            stamp: Arc::new(self.timeline.enqueue(placement)),
            number: self.commands,
            possible,
            actual: OnceLock::new(),
        });
        let mut pairs = Vec::new();
        for allocation in entry.allocations() {
            let past = self.by_allocation.entry(allocation).or_default();
            let has_ended = |it: &Arc<Entry<T>>| self.timeline.has_ended(&it.stamp);
            // Commands end roughly in order, so this seldom has to look at them all.
            if past.front().is_some_and(has_ended) || past.back().is_some_and(has_ended) {
                past.retain(|it| !has_ended(it));
            }
            let unordered = past.iter().filter(|it| !it.stamp.precedes(&entry.stamp));
            let new = unordered
                .filter(|it| !has_ended(it))
                .map(|earlier| UnorderedPair {
                    allocation,
                    earlier: earlier.clone(),
                    later: entry.clone(),
                });
            pairs.extend(new.filter(|pair| pair.conflicts().next().is_some()));
            if past.len() == MAX_HISTORY {
                past.pop_front();
            }
            past.push_back(entry.clone());
        }
        // None is judged yet, as the new command is unresolved.
        self.judge(pairs);
        entry
    }

    /// Says what a command did, which is nothing if it failed.
    pub fn resolve(&mut self, entry: &Entry<T>, actual: Vec<Access<T>>) -> Vec<Race<T>> {
        if entry.actual.set(actual).is_err() {
            return Vec::new();
        }
        // A command that waits for a user event cannot stand for those before it, since it may
        // turn out to follow a command that races with them.
        if !self.timeline.is_blocked(&entry.stamp) {
            for allocation in entry.allocations() {
                self.drop_subsumed(entry, allocation);
            }
        }
        let pairs = self.unresolved.remove(&entry.number);
        self.judge(pairs.unwrap_or_default())
    }

    /// Drops the commands that nothing can race with unless it races with `entry` too.
    fn drop_subsumed(&mut self, entry: &Entry<T>, allocation: u64) {
        let Some(past) = self.by_allocation.get_mut(&allocation) else {
            return;
        };
        let is_subsumed = |old: &Access<T>| {
            old.allocation != allocation || entry.accesses().iter().any(|new| new.subsumes(old))
        };
        past.retain(|old| {
            old.number == entry.number
                || !(old.stamp.precedes(&entry.stamp) && old.accesses().iter().all(is_subsumed))
        });
    }

    /// Notes that a user event is being set, which puts what waits for it after what has ended.
    pub fn set_user_event(&mut self, user_event: &Timestamp) -> Vec<Race<T>> {
        let mut pairs = std::mem::take(&mut self.blocked);
        let is_ordered = |first: &Entry<T>, second: &Entry<T>| {
            user_event.precedes(&second.stamp) && self.timeline.has_ended(&first.stamp)
        };
        pairs.retain(|it| !is_ordered(&it.earlier, &it.later));
        pairs.retain(|it| !is_ordered(&it.later, &it.earlier));
        self.timeline.set_user_event(user_event);
        self.judge(pairs)
    }

    /// Decides the pairs that can be decided, and files the rest under what they wait for.
    fn judge(&mut self, pairs: Vec<UnorderedPair<T>>) -> Vec<Race<T>> {
        let mut races = Vec::new();
        for pair in pairs {
            let both = [&pair.later, &pair.earlier];
            if both.iter().any(|it| self.timeline.is_blocked(&it.stamp)) {
                if self.blocked.len() < MAX_BLOCKED {
                    self.blocked.push(pair);
                }
            } else if let Some(entry) = both.iter().find(|it| !it.is_resolved()) {
                let number = entry.number;
                self.unresolved.entry(number).or_default().push(pair);
            } else {
                let found = pair.conflicts().filter_map(|(earlier, later)| {
                    Some(Race {
                        bytes: earlier.region.overlap(&later.region)?,
                        earlier: earlier.clone(),
                        later: later.clone(),
                    })
                });
                races.extend(found.max_by_key(|Race { earlier, later, .. }| {
                    (
                        earlier.measured && later.measured,
                        earlier.writes,
                        later.writes,
                    )
                }));
            }
        }
        races
    }

    /// Drops what is known of an allocation that takes no more commands.
    pub fn forget(&mut self, allocation: u64) {
        self.by_allocation.remove(&allocation);
    }

    /// How many commands and pairs are remembered.
    #[cfg(test)]
    pub fn size(&self) -> usize {
        let commands = self.by_allocation.values().map(VecDeque::len);
        let pairs = self.unresolved.values().map(Vec::len);
        commands.chain(pairs).sum::<usize>() + self.blocked.len()
    }
}
