//! What all enqueued commands share: a queue, a wait list and an event.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::*;

use super::{Call, Host, HostBytes, Place, SharedWork, WaitList, tell};
use crate::driver::{Class, Handle, Owned};
use crate::launch::NdRange;
use crate::objects::{Live, Mapping};
use crate::{Request, Tool};

/// What a command does.
pub enum Work<'a, T: Tool> {
    Read(Place<T>, Host),
    Write(Place<T>, Host),
    /// From the first to the second.
    Copy(Place<T>, Place<T>),
    /// With the size of its pattern, in a buffer.
    Fill(Place<T>, Option<usize>),
    /// With the flags, and where the driver says how an image's rows and slices lie.
    Map(Place<T>, cl_map_flags, Pitches),
    /// The mapping is missing if the pointer is not known as one of this object's.
    Unmap(Option<Arc<T::Memory>>, Option<Mapping<T>>),
    Shared(SharedWork<T>),
    Launch(Launch<'a, T>),
    /// A function of the host's, with its buffers.
    Native(Vec<Arc<T::Memory>>),
    Marker,
    Barrier,
    /// A command that matters only for its place in the order.
    Other,
}

impl<T: Tool> Work<'_, T> {
    /// The parts of buffers and images that a transfer or a map uses.
    pub fn places(&self) -> impl Iterator<Item = &Place<T>> {
        let places = match self {
            Self::Read(it, _) | Self::Write(it, _) | Self::Fill(it, _) | Self::Map(it, ..) => {
                [Some(it), None]
            }
            Self::Copy(from, to) => [Some(from), Some(to)],
            _ => [None, None],
        };
        places.into_iter().flatten()
    }
}

pub struct Pitches(pub(super) [*mut usize; 2]);

pub struct Launch<'a, T: Tool> {
    pub handle: Handle<'a>,
    /// Missing if it was released, or made by an extension.
    pub kernel: Option<Live<'a, T::Kernel>>,
    pub range: NdRange<'a>,
}

/// A command that the program is enqueuing.
pub struct Command<'a, T: Tool> {
    pub call: &'a Call<'a, T>,
    pub queue: Live<'a, T::Queue>,
    pub waits: WaitList<'a>,
    pub blocks: bool,
    pub work: Work<'a, T>,
    /// What the tool wants kept with the mapping, if this makes one.
    pub mapping_data: Cell<T::Mapping>,
    /// Where the program wants the event, if the function has such a parameter.
    pub(crate) event_out: Option<*mut cl_event>,
    pub(crate) added_waits: &'a RefCell<AddedWaits>,
}

/// What a command waits for without the program's knowledge.
#[derive(Default)]
pub(crate) struct AddedWaits {
    pub events: Vec<Owned>,
    /// The list that the driver gets.
    list: Vec<cl_event>,
}

/// Keeps a call's list until the driver has had it, even if a tool panics.
struct Forwarder<'a, T: Tool>(&'a Call<'a, T>, RefCell<AddedWaits>);

impl<T: Tool> Drop for Forwarder<'_, T> {
    fn drop(&mut self) {
        if !self.1.get_mut().list.is_empty() {
            let _ = self.0.forward();
        }
    }
}

impl<T: Tool> Command<'_, T> {
    /// Makes a launch, or a command that has events to wait for, wait for one more.
    pub fn wait_for(&self, event: &Owned) -> Option<()> {
        let is_launch = matches!(self.work, Work::Launch(_));
        let is_valid = self.waits.has_list == (self.waits.count > 0);
        (is_valid && (is_launch || self.waits.has_list)).then_some(())?;
        let AddedWaits { events, list } = &mut *self.added_waits.borrow_mut();
        events.push(Owned::retain(event.handle(), Class::Event).ok()?);
        let given = self.waits.events.iter().map(|it| it.raw());
        *list = given.chain(events.iter().map(Owned::raw)).collect();
        let after = usize::from(self.event_out.is_some());
        // SAFETY: the count and the list come last, but for the place for an event. The call is
        // forwarded before the list is dropped.
        unsafe {
            self.call.replace_from_end(after, list.as_ptr());
            self.call.replace_from_end(after + 1, list.len() as cl_uint);
        }
        Some(())
    }

    /// The event that the program has got, if it asked for one. This forwards the call.
    pub fn event(&self) -> Option<Handle<'_>> {
        self.call.forward().ok()?;
        // SAFETY: the driver has stored an event there, unless the pointer is null.
        unsafe { Some(Handle::from_raw(*self.event_out?.as_ref()?)) }
    }

    /// Forwards the call so that it has an event, whether or not the program asked for one.
    pub fn forward_with_event(&self) -> Option<Owned> {
        if self.call.is_answered() || !self.event_out?.is_null() {
            return Owned::retain(self.event()?, Class::Event).ok();
        }
        let mut event: cl_event = null_mut();
        // SAFETY: the last argument is the place for an event, which the driver fills now.
        unsafe {
            self.call.replace_last::<*mut cl_event>(&raw mut event);
            self.call.forward().ok()?;
            Some(Owned::new(event, Class::Event))
        }
    }

    /// The host's side of the transfer, if it is one run there and in the memory object. This
    /// forwards a read, a write or a map. The bytes of an unmap are there only until it is
    /// forwarded.
    pub fn host_bytes(&self) -> Option<HostBytes<'_>> {
        let (start, len) = match &self.work {
            Work::Read(place, host) | Work::Write(place, host) => {
                self.call.forward().ok()?;
                (place.offset.and(host.run)?, place.bytes)
            }
            Work::Map(place, ..) => (self.mapped().filter(|it| it.1.is_some())?.0, place.bytes),
            Work::Unmap(_, Some(it)) if !self.call.is_answered() => {
                (it.offset.map(|_| it.address as _)?, it.bytes)
            }
            _ => return None,
        };
        // SAFETY: the driver has accepted so many bytes there, or has mapped them.
        unsafe { HostBytes::new(start, len) }
    }

    /// The pointer that a map gave, and its offset in the object if it is one run on both sides.
    fn mapped(&self) -> Option<(*const c_void, Option<u64>)> {
        let Work::Map(place, _, Pitches(pitches)) = &self.work else {
            return None;
        };
        self.call.forward().ok()?;
        // SAFETY: the driver has stored a pitch in each, unless the pointer is null.
        let pitches = pitches.map(|it| unsafe { it.as_ref() }.map_or(0, |it| *it));
        let offset = place.offset.filter(|_| place.is_packed_at(pitches));
        Some((self.call.pointer().cast_const(), offset))
    }

    fn update_records(self) -> Option<()> {
        let mapped = self.mapped();
        match self.work {
            Work::Map(place, flags, _) => {
                let ((pointer, offset), memory) = (mapped?, place.memory?);
                memory.allocation.mappings.lock().push(Mapping {
                    memory: memory.key,
                    address: pointer.expose_provenance(),
                    bytes: place.bytes,
                    offset,
                    span: memory.span.clone(),
                    region: place.region?,
                    flags,
                    data: self.mapping_data.take(),
                });
            }
            Work::Unmap(memory, mapping) if self.call.forward().is_err() => {
                memory?.allocation.mappings.lock().extend(mapping);
            }
            Work::Shared(work) => work.finish(self.call, self.mapping_data.take())?,
            _ => {}
        }
        Some(())
    }
}

/// `work` is not asked for if the queue is none.
pub(super) fn enqueue<'a, T: Tool>(
    call: &'a Call<'a, T>,
    queue: Handle<'a>,
    blocks: cl_bool,
    waits: WaitList<'a>,
    event_out: Option<*mut cl_event>,
    work: impl FnOnce() -> Work<'a, T>,
) -> Option<()> {
    let forwarder = Forwarder::<T>(call, RefCell::default());
    let command = Command {
        call,
        queue: T::objects().queue(queue)?,
        waits,
        blocks: blocks != CL_FALSE,
        work: work(),
        mapping_data: Cell::default(),
        event_out,
        added_waits: &forwarder.1,
    };
    tell::<T>(call, Request::Enqueue(&command));
    command.update_records()
}
