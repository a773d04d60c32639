//! The steps from a list of units to their programs: cache, then merged builds, then single ones.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use clamber_cache::cache_key;
use clamber_driver::Program;
use parking_lot::Mutex;

use crate::cache::Slot;
use crate::compiler::{Binary, Entry, Remote, origin};
use crate::merge::{self, FileScope, MemberOutput};
use crate::{Built, Compiler, Error, Unit};

/// The most source text in one merged build.
const MAX_MERGED_BYTES: usize = 256 << 10;

/// A merged build that crashed or hung is split into this many, as each further round may take the
/// whole time limit. One whose errors point to no member is only halved.
const PARTS_AFTER_A_CRASH: usize = 12;

/// A unit, and the number that its outcome will carry.
pub(crate) struct Item {
    pub index: usize,
    pub unit: Unit,
    pub slot: Option<Slot>,
}

type Member = (Item, FileScope);

pub(crate) enum Task {
    /// Look in the cache, and decide how to build the rest.
    Lookup(Vec<Item>),
    Merged(Vec<Member>),
    Single(Box<Item>),
}

/// The outcome of one unit's build.
pub struct FinishedBuild {
    /// The number that it was submitted with.
    pub index: usize,
    /// The unit.
    pub unit: Unit,
    /// Its program.
    pub result: Result<Built, Error>,
}

/// Merged programs from the cache, by key, so that their members need not each load them.
pub(crate) type LoadedPrograms = Mutex<HashMap<String, Weak<Program>>>;

/// Runs tasks on one of the scheduler's threads.
pub(crate) struct TaskRunner<'a> {
    pub compiler: Compiler<'a>,
    pub remote: Option<Remote<'a>>,
    pub merges: bool,
    pub loaded: &'a LoadedPrograms,
    pub finish: &'a dyn Fn(FinishedBuild),
}

impl Task {
    fn single(item: Item) -> Self {
        Self::Single(Box::new(item))
    }

    fn of(mut members: Vec<Member>) -> Option<Self> {
        match members.len() {
            0 | 1 => Some(Self::single(members.pop()?.0)),
            _ => Some(Self::Merged(members)),
        }
    }
}

/// Splits `items` into at most `count` chunks of nearly equal length.
pub(crate) fn split_evenly<T>(items: Vec<T>, count: usize) -> impl Iterator<Item = Vec<T>> {
    let mut items = items.into_iter();
    (1..=count.min(items.len())).rev().map(move |left| {
        let length = items.len().div_ceil(left);
        items.by_ref().take(length).collect()
    })
}

impl TaskRunner<'_> {
    /// Returns the tasks that remain of `task`.
    pub fn run(&self, task: Task) -> Vec<Task> {
        match task {
            Task::Lookup(items) => self.look_up(items),
            Task::Merged(members) => self.build_merged(members),
            Task::Single(item) => {
                let result =
                    (self.compiler).compile_and_store(&item.unit, item.slot.as_ref(), self.remote);
                self.report(*item, result);
                Vec::new()
            }
        }
    }

    fn report(&self, Item { index, unit, .. }: Item, result: Result<Built, Error>) {
        (self.finish)(FinishedBuild {
            index,
            unit,
            result,
        });
    }

    fn look_up(&self, items: Vec<Item>) -> Vec<Task> {
        let mut tasks = Vec::new();
        let mut groups = BTreeMap::<_, Vec<Member>>::new();
        // Neighbours were probably merged, so a program is kept even if the caller drops it.
        let mut last_program = None;
        for mut item in items {
            let unit = &item.unit;
            item.slot = self.compiler.slot(unit);
            let load_cached = |slot| {
                self.compiler
                    .load_cached(slot, unit, |key| self.merged_program(key, unit))
            };
            if let Some(built) = item.slot.as_ref().and_then(load_cached) {
                last_program.replace(built.program.clone());
                self.report(item, Ok(built));
            } else if let Some(scope) = self.merges.then(|| FileScope::of(unit)).flatten() {
                let merge_key = (unit.options.clone(), scope.extensions.clone());
                groups.entry(merge_key).or_default().push((item, scope));
            } else {
                tasks.push(Task::single(item));
            }
        }
        for members in groups.into_values() {
            let bytes: usize = members.iter().map(|(item, _)| item.unit.bytes()).sum();
            tasks.extend(split_evenly(members, bytes / MAX_MERGED_BYTES + 1).filter_map(Task::of));
        }
        tasks
    }

    fn merged_program(&self, key: &str, unit: &Unit) -> Option<Arc<Program>> {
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

    /// If the merged build fails, its members are built again, so that each error comes from a build
    /// of one unit.
    fn build_merged(&self, members: Vec<Member>) -> Vec<Task> {
        let parts: Vec<_> = members
            .iter()
            .map(|(it, scope)| (&it.unit, scope))
            .collect();
        let failed_members = match self.compiler.compile(&merge::join(&parts), self.remote) {
            Ok((built, binary)) => return self.distribute(members, &built, binary),
            Err(Error::Rejected(log)) => merge::failed_members(&log),
            Err(_) => {
                return split_evenly(members, PARTS_AFTER_A_CRASH)
                    .filter_map(Task::of)
                    .collect();
            }
        };
        let (mut tasks, mut others) = (Vec::new(), Vec::new());
        for (position, member) in members.into_iter().enumerate() {
            if failed_members.contains(&position) {
                tasks.push(Task::single(member.0));
            } else {
                others.push(member);
            }
        }
        let parts = if tasks.is_empty() { 2 } else { 1 };
        tasks.splice(..0, split_evenly(others, parts).filter_map(Task::of));
        tasks
    }

    fn distribute(
        &self,
        members: Vec<Member>,
        built: &Built,
        binary: Option<Vec<u8>>,
    ) -> Vec<Task> {
        let items = members.into_iter().map(|(item, _)| item);
        let Some(outputs) = merge::split_output(items.len(), &built.signatures, &built.log) else {
            return items.map(Task::single).collect();
        };
        let stored = binary.and_then(|binary| {
            let key = cache_key([&binary]);
            let slot = Slot::named(self.compiler.cache?, key.clone());
            let is_stored = slot.write(|| Some(serde_bytes::Bytes::new(&binary)));
            is_stored.then_some(key)
        });
        let mut tasks = Vec::new();
        for (item, output) in items.zip(outputs) {
            let MemberOutput {
                signatures,
                log,
                has_merge_message: false,
            } = output
            else {
                tasks.push(Task::single(item));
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
            self.report(item, Ok(own));
        }
        tasks
    }
}
