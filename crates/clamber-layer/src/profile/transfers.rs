//! Transfers of buffers, images and shared virtual memory. Their data is compared only where it is
//! one run of bytes on both sides.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use clamber_intercept::decode::{self, SharedWork, Work};
use clamber_intercept::driver::{self, Owned};
use clamber_intercept::objects::Mapping;
use clamber_profile::digest::Direction;
use clamber_profile::event::{self, Event, Operation};
use opencl_sys::*;

use super::memory::Memory;
use super::process::{process, record};
use super::{Command, Profiler, commands, contents};

type Place = decode::Place<Profiler>;

/// What is kept with a mapping.
#[derive(Clone, Default)]
pub struct MapState {
    /// The command that maps it, unless that was waited for.
    event: Option<Arc<Owned>>,
    /// The process's reads and writes before it.
    copies: u64,
}

/// Forwards a command and records it, if it is a transfer.
pub fn submit(command: &Command) -> Option<()> {
    let copies = &process().contents.copies;
    match &command.work {
        Work::Read(place, _) => {
            let event = time(command, Operation::Read, place.bytes)?;
            copies.fetch_add(1, Ordering::Relaxed);
            download(command, Operation::Read, Some(place), event);
        }
        Work::Write(place, _) => {
            time(command, Operation::Write, place.bytes)?;
            copies.fetch_add(1, Ordering::Relaxed);
            let Some((host, offset)) = command.host_bytes().zip(place.offset) else {
                return changed(place);
            };
            let transfer = (place.memory.as_ref()?).transfer(Operation::Write, offset, host);
            transfer.uploaded(host, command.blocks);
        }
        Work::Copy(_, to) => time(command, Operation::Copy, to.bytes).and_then(|_| changed(to))?,
        Work::Fill(to, _) => time(command, Operation::Fill, to.bytes).and_then(|_| changed(to))?,
        Work::Map(place, flags, _) => {
            let event = time(command, Operation::Map, place.bytes)?;
            command.mapping_data.set(MapState {
                event: (!command.blocks).then(|| event.clone()),
                copies: copies.load(Ordering::Relaxed),
            });
            let read = (flags & CL_MAP_READ != 0).then_some(place);
            download(command, Operation::Map, read, event);
        }
        Work::Unmap(Some(memory), Some(mapping)) => unmap(command, memory, mapping)?,
        Work::Shared(work) => {
            let (operation, bytes) = match work {
                SharedWork::Copy(_, to) => (Operation::Copy, to.bytes),
                SharedWork::Fill(to, _) => (Operation::Fill, to.bytes),
                SharedWork::Map(span, _) => (Operation::Map, span.bytes),
                SharedWork::Unmap(..) => (Operation::Unmap, 0),
                _ => return None,
            };
            time(command, operation, bytes)?;
        }
        _ => {}
    }
    Some(())
}

fn time(command: &Command, operation: Operation, bytes: u64) -> Option<Arc<Owned>> {
    commands::submit(command, || Some(event::Work::Transfer(operation, bytes)))
}

/// Records that a part of a buffer has changed, or else all of an object.
fn changed(place: &Place) -> Option<()> {
    let memory = place.memory.as_ref()?;
    let part = place.offset.filter(|_| memory.is_buffer);
    let region = part.map_or(memory.whole(), |at| memory.region(at, place.bytes));
    record(Event::Changed(region));
    Some(())
}

fn download(command: &Command, operation: Operation, place: Option<&Place>, event: Arc<Owned>) {
    let run = place.and_then(|it| Some((it.memory.as_ref()?, it.offset?, command.host_bytes()?)));
    match run {
        Some((memory, offset, host)) => {
            (memory.transfer(operation, offset, host)).downloaded(host, command.blocks, event)
        }
        None if command.blocks => {}
        None => contents::lose_track(),
    }
}

fn unmap(command: &Command, memory: &Memory, mapping: &Mapping<Profiler>) -> Option<()> {
    contents::forget_maps(memory.id());
    let ((offset, bytes), is_written) = (mapping.run(), mapping.flags != CL_MAP_READ);
    let delivers = is_written && delivers(memory, &mapping.data);
    let upload = (offset.zip(command.host_bytes()).filter(|_| delivers)).map(|(offset, host)| {
        let transfer = memory.transfer(Operation::Unmap, offset, host);
        (transfer, transfer.hash(host.bytes(), Direction::Up, true))
    });
    time(command, Operation::Unmap, bytes)?;
    match upload {
        Some((transfer, payload)) => transfer.record_upload(payload),
        None if is_written => record(Event::Changed(memory.whole())),
        None => {}
    }
    Some(())
}

/// Whether the end of a written mapping hands data to the device. It does not for page-locked
/// memory that was mapped to serve as the host's side of reads and writes.
fn delivers(memory: &Memory, state: &MapState) -> bool {
    let is_staging = memory.flags & CL_MEM_ALLOC_HOST_PTR != 0
        && process().contents.copies.load(Ordering::Relaxed) != state.copies;
    let is_there = (state.event.as_ref()).is_none_or(|it| driver::status(it) == CL_COMPLETE);
    is_there && !is_staging
}
