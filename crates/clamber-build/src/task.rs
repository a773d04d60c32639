//! The steps from a list of units to their programs: cache, then merged builds, then single ones.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use clamber_cache::cache_key;
use clamber_driver::Program;
use parking_lot::Mutex;

use crate::cache::Slot;
use crate::compiler::{Binary, Entry, Remote, origin};
use crate::merge::{self, Outline, Share};
use crate::{Built, Compiler, Error, Unit};

/// The most source text in one merged build.
const MAX_MERGED_BYTES: usize = 256 << 10;

/// A merged build that crashed or hung is cut into this many, as each further round may take the
/// whole time limit. One that failed without blaming a member is only halved.
const PARTS_AFTER_A_FAULT: usize = 12;

/// A unit, and the number that its outcome will carry.
pub(crate) struct Item {
    pub index: usize,
    pub unit: Unit,
    pub slot: Option<Slot>,
}

type Member = (Item, Outline);

pub(crate) enum Task {
    /// Look in the cache, and decide how to build the rest.
    Sort(Vec<Item>),
    Together(Vec<Member>),
    Alone(Box<Item>),
}

/// The end of one unit's build.
pub struct Finished {
    /// The number that it was submitted with.
    pub index: usize,
    /// The unit.
    pub unit: Unit,
    /// Its program.
    pub result: Result<Built, Error>,
}

/// Merged programs from the cache, by key, so that their members need not each load them.
pub(crate) type Loaded = Mutex<HashMap<String, Weak<Program>>>;

/// All that is needed to do tasks.
pub(crate) struct Doer<'a> {
    pub compiler: Compiler<'a>,
    pub remote: Option<Remote<'a>>,
    pub merges: bool,
    pub loaded: &'a Loaded,
    pub finish: &'a dyn Fn(Finished),
}

impl Task {
    fn alone(item: Item) -> Self {
        Self::Alone(Box::new(item))
    }

    fn of(mut members: Vec<Member>) -> Option<Self> {
        match members.len() {
            0 | 1 => Some(Self::alone(members.pop()?.0)),
            _ => Some(Self::Together(members)),
        }
    }
}

/// Cuts `items` into at most `count` runs of nearly equal length.
pub(crate) fn cut<T>(items: Vec<T>, count: usize) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter();
    (1..=count.min(items.len())).rev().map(move |left| {
        let length = items.len().div_ceil(left);
        items.by_ref().take(length).collect()
    })
}

impl Doer<'_> {
    /// Returns the tasks that remain of `task`.
    pub fn perform(&self, task: Task) -> Vec<Task> {
        match task {
            Task::Sort(items) => self.sort(items),
            Task::Together(members) => self.together(members),
            Task::Alone(item) => {
                let result =
                    (self.compiler).build_anew(&item.unit, item.slot.as_ref(), self.remote);
                self.end(*item, result);
                Vec::new()
            }
        }
    }

    fn end(&self, Item { index, unit, .. }: Item, result: Result<Built, Error>) {
        (self.finish)(Finished {
            index,
            unit,
            result,
        });
    }

    fn sort(&self, items: Vec<Item>) -> Vec<Task> {
        let mut tasks = Vec::new();
        let mut groups = BTreeMap::<_, Vec<Member>>::new();
        // Neighbours were probably merged, so a program is kept even if the caller drops it.
        let mut last_program = None;
        for mut item in items {
            let unit = &item.unit;
            item.slot = self.compiler.slot(unit);
            let recall = |slot| {
                self.compiler
                    .recall(slot, unit, |key| self.shared(key, unit))
            };
            if let Some(built) = item.slot.as_ref().and_then(recall) {
                last_program.replace(built.program.clone());
                self.end(item, Ok(built));
            } else if let Some(outline) = self.merges.then(|| Outline::of(unit)).flatten() {
                let kin = (unit.options.clone(), outline.extensions.clone());
                groups.entry(kin).or_default().push((item, outline));
            } else {
                tasks.push(Task::alone(item));
            }
        }
        for members in groups.into_values() {
            let bytes: usize = members.iter().map(|(item, _)| item.unit.bytes()).sum();
            tasks.extend(cut(members, bytes / MAX_MERGED_BYTES + 1).filter_map(Task::of));
        }
        tasks
    }

    fn shared(&self, key: &str, unit: &Unit) -> Option<Arc<Program>> {
        if let Some(program) = self.loaded.lock().get(key).and_then(Weak::upgrade) {
            return Some(program);
        }
        let program = self.compiler.load_shared(key, unit)?;
        let mut loaded = self.loaded.lock();
        if loaded.len() == loaded.capacity() {
            loaded.retain(|_, program| program.strong_count() > 0);
        }
        loaded.insert(key.into(), Arc::downgrade(&program));
        Some(program)
    }

    /// A member is never given a failure from here: it gets its own, from a build by itself.
    fn together(&self, members: Vec<Member>) -> Vec<Task> {
        let parts: Vec<_> = members
            .iter()
            .map(|(it, outline)| (&it.unit, outline))
            .collect();
        let suspects = match self.compiler.compile(&merge::join(&parts), self.remote) {
            Ok((built, binary)) => return self.share_out(members, &built, binary),
            Err(Error::Rejected(log)) => merge::suspects(&log),
            Err(_) => {
                return cut(members, PARTS_AFTER_A_FAULT)
                    .filter_map(Task::of)
                    .collect();
            }
        };
        let (mut tasks, mut others) = (Vec::new(), Vec::new());
        for (position, member) in members.into_iter().enumerate() {
            if suspects.contains(&position) {
                tasks.push(Task::alone(member.0));
            } else {
                others.push(member);
            }
        }
        let parts = if tasks.is_empty() { 2 } else { 1 };
        tasks.splice(..0, cut(others, parts).filter_map(Task::of));
        tasks
    }

    fn share_out(&self, members: Vec<Member>, built: &Built, binary: Option<Vec<u8>>) -> Vec<Task> {
        let items = members.into_iter().map(|(item, _)| item);
        let Some(shares) = merge::divide(items.len(), &built.signatures, &built.log) else {
            return items.map(Task::alone).collect();
        };
        let stored = binary.and_then(|binary| {
            let key = cache_key([&binary]);
            let slot = Slot::named(self.compiler.cache?, key.clone());
            let is_stored = slot.write(|| Some(serde_bytes::Bytes::new(&binary)));
            is_stored.then_some(key)
        });
        let mut tasks = Vec::new();
        for (item, share) in items.zip(shares) {
            let Share {
                signatures,
                log,
                is_spoiled: false,
            } = share
            else {
                tasks.push(Task::alone(item));
                continue;
            };
            if let (Some(slot), Some(key)) = (&item.slot, &stored) {
                slot.write(|| {
                    Some(Entry {
                        signatures: signatures.clone(),
                        log: log.clone(),
                        origin: origin(&item.unit),
                        binary: Binary::Shared(key.clone()),
                    })
                });
            }
            let own = Built {
                program: built.program.clone(),
                signatures,
                log,
                was_cached: false,
            };
            self.end(item, Ok(own));
        }
        tasks
    }
}
