//! Buffers and images: where each lies in its allocation, their creation, and their mappings.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clamber_profile::digest::Direction;
use clamber_profile::event::{Command, Event, Id, Operation, Region, Span, Work};
use opencl_sys::*;
use parking_lot::Mutex;

use super::commands::{Accepted, Request, enqueuing};
use super::contents::{self, Transfer};
use super::process::{Lease, new_id, process, record, timed};
use crate::call::{Call, Hooked};
use crate::driver::{self, About, Handle, Owned};

pub struct Memory {
    /// Shared by a buffer with its sub-buffers, and with the images that are made of it.
    allocation: Arc<Lease>,
    offset: u64,
    pub bytes: usize,
    context: Id,
    flags: cl_mem_flags,
    mappings: Mutex<Vec<Mapping>>,
}

struct Mapping {
    host: usize,
    bytes: usize,
    /// Where its bytes are in the object, if they are one run there and on the host.
    offset: Option<usize>,
    is_written: bool,
    /// The command that maps it, unless that was waited for.
    event: Option<Arc<Owned>>,
    /// The process's reads and writes before it.
    copies: u64,
}

impl Memory {
    /// `None` for what the profiler did not see made, such as an object shared with OpenGL.
    pub fn of(handle: cl_mem) -> Option<Arc<Self>> {
        process().memory.get(Handle(handle))
    }

    pub fn adopt(handle: Handle) -> Option<Arc<Self>> {
        let about = About::Memory(handle);
        let parent = about.value::<Handle>(CL_MEM_ASSOCIATED_MEMOBJECT);
        let parent = parent.and_then(|parent| Self::of(parent.0));
        let offset = about.value::<usize>(CL_MEM_OFFSET).unwrap_or(0) as u64;
        let memory = Arc::new(Self {
            offset: parent.as_ref().map_or(0, |parent| parent.offset + offset),
            allocation: parent.map_or_else(|| Lease(new_id()).into(), |it| it.allocation.clone()),
            bytes: about.value(CL_MEM_SIZE)?,
            context: about.value::<Handle>(CL_MEM_CONTEXT)?.0.addr() as Id,
            flags: about.value(CL_MEM_FLAGS)?,
            mappings: Mutex::default(),
        });
        process().memory.insert(handle, memory.clone());
        Some(memory)
    }

    pub fn region(&self, offset: usize, bytes: usize) -> Region {
        Region {
            buffer: self.allocation.0,
            offset: self.offset + offset as u64,
            bytes: bytes as u64,
        }
    }

    pub fn whole(&self) -> Region {
        self.region(0, self.bytes)
    }

    pub fn is_read_only(&self) -> bool {
        self.flags & CL_MEM_READ_ONLY != 0
    }

    pub fn transfer(
        &self,
        operation: Operation,
        offset: usize,
        bytes: usize,
        host: *const c_void,
    ) -> Transfer {
        Transfer {
            operation,
            context: self.context,
            region: self.region(offset, bytes),
            host: host.expose_provenance(),
        }
    }

    /// Notes that the call which made this copied `bytes` into it.
    ///
    /// # Safety
    /// `host` must be null or hold those bytes in one run.
    pub unsafe fn filled(&self, call: Span, bytes: usize, host: *const c_void) {
        record(Event::Enqueued(Command {
            id: new_id(),
            queue: None,
            call,
            blocks: false,
            work: Work::Transfer(Operation::Create, bytes as u64),
        }));
        // SAFETY: the caller's promise.
        unsafe { (self.transfer(Operation::Create, 0, bytes, host)).uploaded(true) };
    }

    /// Notes a map that the driver has accepted. `offset` is as in [`Mapping`].
    ///
    /// # Safety
    /// The program's call must not have returned yet.
    pub unsafe fn mapped(
        &self,
        command: &Accepted,
        flags: cl_map_flags,
        offset: Option<usize>,
        bytes: usize,
    ) {
        let host = command.pointer.0;
        self.mappings.lock().push(Mapping {
            host: host.expose_provenance(),
            bytes,
            offset,
            is_written: flags != CL_MAP_READ,
            event: (!command.blocks).then(|| command.event.clone()),
            copies: process().contents.copies.load(Ordering::Relaxed),
        });
        match offset.filter(|_| flags & CL_MAP_READ != 0) {
            // SAFETY: the caller's promise.
            Some(offset) => unsafe {
                (self.transfer(Operation::Map, offset, bytes, host)).downloaded(command);
            },
            None if command.blocks => {}
            None => contents::lose_track(),
        }
    }

    fn take_mapping(&self, host: *mut c_void) -> Option<Mapping> {
        let mut mappings = self.mappings.lock();
        let index = mappings.iter().rposition(|it| it.host == host.addr())?;
        Some(mappings.remove(index))
    }

    /// Whether the end of a mapping hands data to the device. It does not for page-locked memory
    /// that was mapped to serve as the host's side of reads and writes.
    fn delivers(&self, mapping: &Mapping) -> bool {
        let is_staging = self.flags & CL_MEM_ALLOC_HOST_PTR != 0
            && process().contents.copies.load(Ordering::Relaxed) != mapping.copies;
        let is_there = (mapping.event.as_ref()).is_none_or(|it| driver::status(it) == CL_COMPLETE);
        mapping.is_written && is_there && !is_staging
    }
}

/// Records that all of an object may have changed.
pub fn changed(memory: cl_mem) -> Hooked {
    Memory::of(memory).map(|memory| record(Event::Changed(memory.whole())))
}

pub fn create_buffer(call: &Call, flags: cl_mem_flags, host: *mut c_void) -> Hooked {
    let (span, buffer) = timed(|| call.forward());
    let memory = Memory::adopt(buffer.ok()?)?;
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        // SAFETY: the driver has just copied as much from there.
        unsafe { memory.filled(span, memory.bytes, host) };
    }
    Some(())
}

pub fn create_part(call: &Call) -> Hooked {
    Memory::adopt(call.forward().ok()?).map(drop)
}

pub fn release(handle: cl_mem) -> Hooked {
    let memory = Memory::of(handle)?;
    process().memory.release(Handle(handle));
    if !process().memory.holds(Handle(handle), &memory) {
        contents::forget_maps(memory.allocation.0);
    }
    Some(())
}

pub unsafe fn map(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(map clEnqueueMapBuffer(
            queue, buffer, blocking, flags, offset, bytes, count, waits
        ));
        let request = Request::new(call, queue, event).blocking(blocking);
        let command = request.transfer(Operation::Map, || bytes, enqueue)?;
        Memory::of(buffer)?.mapped(&command, flags, Some(offset), bytes);
    }
    Some(())
}

pub unsafe fn unmap(
    call: &Call,
    queue: cl_command_queue,
    handle: cl_mem,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    let memory = Memory::of(handle)?;
    let mapping = memory.take_mapping(host)?;
    contents::forget_maps(memory.allocation.0);
    let offset = mapping.offset.filter(|_| memory.delivers(&mapping));
    let upload = offset.map(|at| memory.transfer(Operation::Unmap, at, mapping.bytes, host));
    // SAFETY: the memory is mapped until the driver gets this call, whose arguments are the program's.
    let (payload, command) = unsafe {
        let payload = upload.and_then(|upload| upload.hash(Direction::Up, true));
        let enqueue = enqueuing!(clEnqueueUnmapMemObject(queue, handle, host, count, waits));
        let request = Request::new(call, queue, event);
        let command = request.transfer(Operation::Unmap, || mapping.bytes, enqueue);
        (payload, command)
    };
    match upload {
        _ if command.is_none() => memory.mappings.lock().push(mapping),
        Some(upload) => upload.record_upload(payload),
        None if mapping.is_written => changed(handle)?,
        None => {}
    }
    Some(())
}
