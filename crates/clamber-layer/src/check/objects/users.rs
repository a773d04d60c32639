//! The commands that may still use a shared range. Unlike a buffer, it is not kept for them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clamber_intercept::decode::{Host, SharedWork, Work};

use super::{Argument, Memory, objects};
use crate::call_site::CallSite;
use crate::check::command::{self, Command};
use crate::check::ordering::{self, Timestamp};

#[derive(Clone)]
pub struct User {
    pub stamp: Arc<Timestamp>,
    /// What a message calls the command.
    pub name: String,
    pub site: CallSite,
    pub is_through_buffer: bool,
    pub is_unmap: bool,
}

impl User {
    pub fn new(command: &Command, stamp: &Arc<Timestamp>, is_through_buffer: bool) -> Self {
        Self {
            stamp: stamp.clone(),
            name: command::name(command),
            site: CallSite::here(),
            is_through_buffer,
            is_unmap: matches!(command.work, Work::Shared(SharedWork::Unmap(..))),
        }
    }
}

impl Memory {
    /// The shared range that it is, or lies in.
    pub fn range(&self) -> Option<&Self> {
        (self.shared.as_ref().map(|_| self)).or(self.backing.as_deref())
    }

    pub fn add_user(&self, user: User) {
        let (mut users, history) = (self.users.lock(), ordering::history());
        let is_outlived = |it: &User| {
            it.stamp.precedes(&user.stamp)
                && it.is_through_buffer >= user.is_through_buffer
                && it.is_unmap >= user.is_unmap
        };
        users.retain(|it| !history.timeline.has_ended(&it.stamp) && !is_outlived(it));
        users.push(user);
    }

    /// Those that the host has not seen end, of which the latest is last.
    pub fn pending_users(&self) -> Vec<User> {
        let (mut users, history) = (self.users.lock(), ordering::history());
        users.retain(|it| !history.timeline.has_ended(&it.stamp));
        users.clone()
    }

    pub fn is_in_use(&self) -> bool {
        !self.pending_users().is_empty()
    }
}

/// Enters a command that the driver has accepted with each range that it names.
pub fn note_users(command: &Command, stamp: &Arc<Timestamp>) {
    let mut named: Vec<Arc<Memory>> = Vec::new();
    let note_allocated = |it: &Arc<Memory>| it.root().is_unused.store(false, Ordering::Relaxed);
    let mut add = |memory: Option<&Arc<Memory>>| {
        memory.into_iter().for_each(note_allocated);
        // An argument that was set once is used by every launch.
        (memory.and_then(|it| it.object.get())).inspect(|it| it.note_use());
        named.extend(memory.filter(|it| it.range().is_some()).cloned());
    };
    let under = |host: &Host| objects().shared.holding(host.region?.hull().start as usize);
    match &command.work {
        Work::Launch(launch) => {
            if let Some(setup) = launch.kernel.as_ref().map(|it| it.setup.lock()) {
                setup
                    .arguments
                    .iter()
                    .map(Argument::memory)
                    .for_each(&mut add);
                setup
                    .listed_pointers()
                    .for_each(|it| add(it.memory.as_ref()));
            }
        }
        Work::Read(place, host) | Work::Write(place, host) => {
            add(place.memory.as_ref());
            add(under(host).as_ref());
        }
        Work::Copy(from, to) => [from, to].iter().for_each(|it| add(it.memory.as_ref())),
        Work::Fill(place, _) => add(place.memory.as_ref()),
        Work::Map(place, ..) => place.memory.iter().for_each(note_allocated),
        Work::Shared(SharedWork::Copy(from, to)) => {
            [from, to]
                .iter()
                .for_each(|it| add(it.pointer.memory.as_ref()));
        }
        Work::Shared(SharedWork::Fill(span, _)) => add(span.pointer.memory.as_ref()),
        Work::Shared(SharedWork::Unmap(pointer, _)) => add(pointer.memory.as_ref()),
        _ => {}
    }
    for memory in &named {
        let Some(range) = memory.range() else {
            continue;
        };
        range.object.get().inspect(|it| it.note_use());
        range.add_user(User::new(command, stamp, memory.shared.is_none()));
    }
}
