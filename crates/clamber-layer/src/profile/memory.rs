//! Buffers and images: where each lies in its allocation, and what it is made with.

use std::ops::Deref;

use clamber_intercept::call::Call;
use clamber_intercept::decode::{HostBytes, NewMemory};
use clamber_intercept::objects as core;
use clamber_profile::event::{Command, Event, Id, Operation, Region, Work};

use super::Profiler;
use super::contents::Transfer;
use super::process::{new_id, record, timed};

pub struct Memory(pub core::Memory<Profiler>);

impl Deref for Memory {
    type Target = core::Memory<Profiler>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Memory {
    /// Shared by a buffer with its sub-buffers, and with the images that are made of it.
    pub fn id(&self) -> Id {
        self.allocation.data.0
    }

    pub fn region(&self, offset: u64, bytes: u64) -> Region {
        Region {
            buffer: self.id(),
            offset: self.span.start + offset,
            bytes,
        }
    }

    pub fn whole(&self) -> Region {
        self.region(0, self.size)
    }

    pub fn transfer(&self, operation: Operation, offset: u64, host: HostBytes) -> Transfer {
        Transfer {
            operation,
            context: self.context.0 as Id,
            region: self.region(offset, host.bytes().len() as u64),
            host: host.address(),
        }
    }
}

pub fn create(call: &Call, new: &NewMemory<Profiler>) -> Option<()> {
    let (call, _) = timed(|| call.forward());
    let (memory, (bytes, host)) = (new.made()?, new.copied()?);
    record(Event::Enqueued(Command {
        id: new_id(),
        queue: None,
        call,
        blocks: false,
        work: Work::Transfer(Operation::Create, bytes),
    }));
    match host {
        Some(host) => (memory.transfer(Operation::Create, 0, host)).uploaded(host, true),
        None => record(Event::Changed(memory.whole())),
    }
    Some(())
}
