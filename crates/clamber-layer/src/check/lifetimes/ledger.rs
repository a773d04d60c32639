//! How many references the program has to each of its objects, and which it has given up.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use clamber_intercept::driver::{Class, Key};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::leaks::Creation;
use crate::call_site::CallSite;

/// At least this many of the objects that were released last are remembered.
const MIN_REMEMBERED: usize = 4096;

/// What the program calls an object by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Handle(Key),
    /// The first address of a shared range.
    Range(usize),
}

/// One object, which may have been released.
pub struct Object {
    pub class: Class,
    /// What a message calls it.
    pub noun: &'static str,
    pub platform: Option<Key>,
    pub context: Option<Key>,
    /// A platform and its own devices are not made, and their references are not counted.
    pub creation: Option<Creation>,
    /// The call that gave up the program's last reference.
    pub released_at: Mutex<CallSite>,
    pub(super) life: Weak<Life>,
}

impl Object {
    /// Whether the program holds it, or holds an object that keeps it alive.
    pub fn is_alive(&self) -> bool {
        self.life.strong_count() > 0
    }
}

/// Lasts as long as its object does for the program.
pub struct Life {
    /// What it keeps alive, and what the program can get back from it by a query.
    pub owners: Vec<Arc<Life>>,
    device_bytes: u64,
}

static DEVICE_BYTES: AtomicU64 = AtomicU64::new(0);

impl Life {
    pub fn new(owners: Vec<Arc<Self>>, device_bytes: u64) -> Arc<Self> {
        DEVICE_BYTES.fetch_add(device_bytes, Ordering::Relaxed);
        Arc::new(Self {
            owners,
            device_bytes,
        })
    }

    /// The device memory of all live objects.
    pub fn all_device_bytes() -> u64 {
        DEVICE_BYTES.load(Ordering::Relaxed)
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        DEVICE_BYTES.fetch_sub(self.device_bytes, Ordering::Relaxed);
    }
}

enum State {
    /// With the number of references.
    Held { references: u64, _life: Arc<Life> },
    /// With the number of releases before it.
    Released(u64),
}

/// What a release comes to.
#[derive(Debug, PartialEq, Eq)]
pub enum Release {
    /// Other references remain, or none are counted.
    Partial,
    Last,
    /// The program had none.
    Excess,
}

#[derive(Default)]
pub struct Ledger {
    entries: HashMap<Name, (Arc<Object>, State)>,
    releases: u64,
    sweep_at: u64,
}

impl Ledger {
    /// The latest object with a name.
    pub fn get(&self, name: Name) -> Option<&Arc<Object>> {
        Some(&self.entries.get(&name)?.0)
    }

    pub fn holds(&self, name: Name) -> bool {
        matches!(self.entries.get(&name), Some((_, State::Held { .. })))
    }

    /// Enters a new object, in place of any that had its name.
    pub fn enter(&mut self, name: Name, object: Arc<Object>, life: Arc<Life>) {
        let state = State::Held {
            references: 1,
            _life: life,
        };
        self.entries.insert(name, (object, state));
    }

    pub fn forget(&mut self, name: Name) {
        self.entries.remove(&name);
    }

    pub fn retain(&mut self, name: Name) {
        match self.entries.get_mut(&name) {
            Some((_, State::Held { references, .. })) => *references += 1,
            Some((object, state)) => {
                if let Some(_life) = object.life.upgrade() {
                    let references = 1;
                    *state = State::Held { references, _life };
                }
            }
            None => {}
        }
    }

    pub fn release(&mut self, name: Name) -> Release {
        match self.entries.get_mut(&name) {
            None => Release::Partial,
            Some((object, _)) if object.creation.is_none() => Release::Partial,
            Some((_, State::Released(_))) => Release::Excess,
            Some((_, State::Held { references, .. })) if *references > 1 => {
                *references -= 1;
                Release::Partial
            }
            Some((_, state)) => {
                *state = State::Released(self.releases);
                self.releases += 1;
                self.sweep();
                Release::Last
            }
        }
    }

    /// Forgets old releases, so seldom that each release pays for one entry.
    fn sweep(&mut self) {
        if self.releases < self.sweep_at {
            return;
        }
        let oldest = self.releases.saturating_sub(MIN_REMEMBERED as u64);
        let is_old = |state: &State| matches!(state, State::Released(at) if *at < oldest);
        (self.entries).retain(|_, (object, state)| !is_old(state) || object.is_alive());
        self.sweep_at = self.releases + self.entries.len().max(MIN_REMEMBERED) as u64;
    }

    /// The objects that the program has references to.
    pub fn held(&self) -> impl Iterator<Item = &Arc<Object>> {
        let held = self.entries.values();
        held.filter_map(|(object, state)| matches!(state, State::Held { .. }).then_some(object))
    }

    /// The freed range that began last at or before an address, and reached it.
    pub fn freed_range(&self, address: usize) -> Option<&Arc<Object>> {
        let freed = self.entries.iter().filter_map(|(name, (object, state))| {
            let (Name::Range(start), State::Released(at)) = (name, state) else {
                return None;
            };
            let offset = address.checked_sub(*start)? as u64;
            (offset < object.creation.as_ref()?.bytes).then_some((at, object))
        });
        Some(freed.max_by_key(|(at, _)| **at)?.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enter(ledger: &mut Ledger, number: usize, owner: Option<&Object>) -> Arc<Object> {
        let life = Life::new(Vec::from_iter(owner.and_then(|it| it.life.upgrade())), 0);
        let object = Arc::new(Object {
            class: Class::Event,
            noun: "event",
            platform: None,
            context: None,
            creation: Some(Creation::for_test()),
            released_at: Mutex::default(),
            life: Arc::downgrade(&life),
        });
        ledger.enter(Name::Handle(Key(number)), object.clone(), life);
        object
    }

    /// An object's count of references, and the index of the one that it depends on.
    type Model = Vec<(u32, Option<usize>)>;

    fn is_alive(model: &Model, index: usize) -> bool {
        let keeps = |other: usize| model[other].1 == Some(index) && is_alive(model, other);
        model[index].0 > 0 || (index + 1..model.len()).any(keeps)
    }

    #[test]
    fn objects_live_while_they_or_their_dependents_are_held() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut ledger, mut model) = (Ledger::default(), Model::from([(1, None)]));
            let mut objects = vec![enter(&mut ledger, 0, None)];
            for _ in 0..60 {
                let index = random.usize(..model.len());
                let (name, was_alive) = (Name::Handle(Key(index)), is_alive(&model, index));
                match random.u8(..4) {
                    0 => {
                        objects.push(enter(&mut ledger, model.len(), Some(&objects[index])));
                        model.push((1, was_alive.then_some(index)));
                    }
                    1 => {
                        ledger.retain(name);
                        model[index].0 += u32::from(was_alive);
                    }
                    _ => {
                        let expected = match model[index].0 {
                            0 => Release::Excess,
                            1 => Release::Last,
                            _ => Release::Partial,
                        };
                        assert_eq!(ledger.release(name), expected);
                        model[index].0 = model[index].0.saturating_sub(1);
                    }
                }
                for (index, object) in objects.iter().enumerate() {
                    assert_eq!(object.is_alive(), is_alive(&model, index));
                }
            }
        }
    }

    #[test]
    fn only_the_latest_releases_are_remembered() {
        let (mut ledger, count) = (Ledger::default(), 20 * MIN_REMEMBERED);
        for number in 0..count {
            enter(&mut ledger, number, None);
            ledger.release(Name::Handle(Key(number)));
        }
        assert!(ledger.entries.len() <= 2 * MIN_REMEMBERED);
        let mut latest = count - MIN_REMEMBERED..count;
        assert!(latest.all(|it| ledger.get(Name::Handle(Key(it))).is_some()));
    }
}
