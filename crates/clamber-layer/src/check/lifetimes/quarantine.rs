//! Keeps released objects and freed ranges from the driver for a while.
//!
//! An allocator hands the address that was freed last out first, so a stale handle would mostly
//! name the next object, and its use could not be told from a good one. Nothing is kept in a way
//! that the program could notice.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::decode::Quarantined;
use clamber_intercept::driver::{Class, Handle, Key, Owned};
use clamber_intercept::process::PerProcess;
use opencl_sys::CL_MEM_USE_HOST_PTR;
use parking_lot::Mutex;

use crate::check::Checker;
use crate::check::objects::objects;

/// How many objects of each class are kept.
const MAX_OBJECTS: usize = 32;
const MAX_OBJECT_BYTES: u64 = 1 << 20;

/// Ranges that commands still use are kept beyond these.
const MAX_RANGES: usize = 64;
const MAX_RANGE_BYTES: u64 = 64 << 20;

/// What is taken out is dropped outside the lock, since that calls the driver.
#[derive(Default)]
struct Quarantine {
    objects: Mutex<BTreeMap<Class, VecDeque<Owned>>>,
    ranges: Mutex<Vec<Quarantined<Checker>>>,
}

static QUARANTINE: PerProcess<Quarantine> = PerProcess::new();

static HAS_DESTRUCTORS: AtomicBool = AtomicBool::new(false);

/// Says that the program wants to hear when some object is deleted, which nothing may then delay.
pub fn expect_destructors() {
    HAS_DESTRUCTORS.store(true, Ordering::Relaxed);
    free_objects();
}

pub fn has_destructors() -> bool {
    HAS_DESTRUCTORS.load(Ordering::Relaxed)
}

/// Whether a memory object is small, and lies over nothing else.
pub fn is_slight(memory: Key) -> bool {
    objects().memory.get(memory).is_some_and(|it| {
        it.size <= MAX_OBJECT_BYTES && it.parent.is_none() && it.flags & CL_MEM_USE_HOST_PTR == 0
    })
}

/// Takes a reference to an object of which the program is about to release its last.
pub fn keep(handle: Handle, class: Class) -> Option<()> {
    (!has_destructors()).then_some(())?;
    let owned = Owned::retain(handle, class).ok()?;
    let mut all = QUARANTINE.get().objects.lock();
    let kept = all.entry(class).or_default();
    kept.push_back(owned);
    let oldest = (kept.len() > MAX_OBJECTS).then(|| kept.pop_front());
    drop(all);
    oldest.map(drop)
}

pub fn has(key: Key) -> bool {
    let all = QUARANTINE.get().objects.lock();
    all.values().flatten().any(|it| it.handle().key() == key)
}

/// Lets go of all objects, and so of whatever they keep alive.
pub fn free_objects() {
    let all = std::mem::take(&mut *QUARANTINE.get().objects.lock());
    drop(all);
}

pub fn keep_range(range: Quarantined<Checker>) {
    QUARANTINE.get().ranges.lock().push(range);
    trim_ranges();
}

/// Frees the oldest ranges that no command uses, until the rest are within the limits.
pub fn trim_ranges() {
    let (mut count, mut bytes) = (0, 0);
    free_ranges(|range| {
        let fits = count < MAX_RANGES && bytes + range.memory.size <= MAX_RANGE_BYTES;
        if fits {
            (count, bytes) = (count + 1, bytes + range.memory.size);
        }
        !fits
    });
}

/// Frees those that are chosen, and that no command uses. `choose` sees the newest first.
pub fn free_ranges(mut choose: impl FnMut(&Quarantined<Checker>) -> bool) {
    let mut ranges = QUARANTINE.get().ranges.lock();
    ranges.reverse();
    let freed = Vec::from_iter(ranges.extract_if(.., |it| choose(it) && !it.memory.is_in_use()));
    ranges.reverse();
    drop(ranges);
    drop(freed);
}
