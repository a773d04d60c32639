//! What all enqueued commands share: a queue, a wait list, an event and a place in the order.

use std::sync::Arc;

use clamber_report::{Check, Finding};
use opencl_sys::*;

use crate::call::Call;
use crate::check::objects::{EVENTS, Memory, Queue};
use crate::check::ordering::{self, Access, Actor, Clock, Origin, Placement, Region, Role, Ticket};
use crate::check::{explain, launch, launcher};
use crate::driver::{self, About, Handle};

/// A part of a memory object that a transfer reads or writes.
pub struct Use {
    pub memory: Arc<Memory>,
    pub region: Region,
    pub writes: bool,
}

/// A command that the program is enqueuing.
pub struct Command<'a> {
    pub queue: Arc<Queue>,
    pub waits: &'a [Handle],
    /// The length of the wait list, as the program gave it.
    count: cl_uint,
    has_list: bool,
    event: *mut cl_event,
    role: Role,
    blocks: bool,
}

impl Command<'_> {
    /// # Safety
    /// The arguments must be those of the current call, and the result must not outlive it.
    pub unsafe fn new(
        queue: cl_command_queue,
        count: cl_uint,
        waits: *const cl_event,
        event: *mut cl_event,
    ) -> Option<Self> {
        Some(Self {
            queue: Queue::of(queue)?,
            // SAFETY: the program promises a list of this length.
            waits: unsafe { driver::array(waits.cast(), count) },
            count,
            has_list: !waits.is_null(),
            event,
            role: Role::Plain,
            blocks: false,
        })
    }

    pub fn blocking(self, blocks: cl_bool) -> Self {
        let blocks = blocks != CL_FALSE;
        Self { blocks, ..self }
    }

    pub fn acting_as(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// The fault, if the wait list and its length disagree.
    pub fn malformed_waits(&self) -> Option<Finding> {
        (self.has_list != (self.count > 0)).then_some(())?;
        explain::wait_list(self.count, self.has_list, None)
    }

    /// Gives the command its place in the order. This comes before the driver's call, which may
    /// block while other threads enqueue.
    pub fn enter(&self, possible: Vec<Access>) -> Ticket {
        let clocks = clocks_of(self.waits);
        let placement = Placement {
            queue: self.queue.number,
            in_order: self.queue.is_in_order(),
            role: self.role,
            waits: clocks.iter().collect(),
        };
        Ticket::new(placement, possible)
    }

    /// Whether the program asked for the command's event.
    pub fn wants_event(&self) -> bool {
        !self.event.is_null()
    }

    /// Hands the program an event, along with one reference to it, if it asked for one.
    pub fn give_event(&self, event: Handle, ticket: &Ticket) {
        if self.wants_event() {
            EVENTS.insert(event, ticket.stamp().clone());
            // SAFETY: the program gave this pointer for the event.
            unsafe { self.event.write(event.0) };
        }
    }

    /// Passes the command to the driver. `explain` may say why it failed.
    pub fn run(
        &self,
        call: &Call,
        uses: &[Use],
        explain: impl FnOnce(cl_int) -> Option<Finding>,
    ) -> Option<Handle> {
        let watched = uses.iter().filter(|_| launcher::wants(Check::Commands));
        let accesses = Vec::from_iter(watched.map(|it| self.access(call, it)));
        let ticket = self.enter(accesses.clone());
        let result = call.forward_or(|code| explain(code).or_else(|| self.explain(code, uses)))?;
        if self.wants_event() {
            // SAFETY: the driver has stored the event there.
            self.give_event(Handle(unsafe { self.event.read() }), &ticket);
        }
        let races = ticket.resolve(accesses);
        races.into_iter().for_each(launcher::report_here);
        if self.blocks {
            saw_end(&[ticket.stamp().clock.clone()]);
        }
        Some(result)
    }

    fn access(&self, call: &Call, used: &Use) -> Access {
        let memory = &used.memory;
        Access {
            allocation: memory.allocation.id,
            region: used.region.shifted(memory.span.start),
            writes: used.writes,
            atomic: false,
            measured: memory.is_buffer || memory.parent.is_none(),
            origin: Origin {
                queue: self.queue.number,
                base: memory.is_buffer.then_some(memory.span.start),
                actor: Actor::Host(call.name),
            },
        }
    }

    /// The causes of failure that all commands share.
    fn explain(&self, code: cl_int, uses: &[Use]) -> Option<Finding> {
        let context = self.queue.context.handle();
        let is_foreign = |&event: &Handle| {
            EVENTS.get(event).is_some()
                && About::Event(event).value(CL_EVENT_CONTEXT) != Some(context)
        };
        match code {
            CL_INVALID_EVENT_WAIT_LIST | CL_INVALID_EVENT => {
                let unknown = self.waits.iter().position(|&it| EVENTS.get(it).is_none());
                explain::wait_list(self.count, self.has_list, unknown)
            }
            CL_INVALID_CONTEXT if uses.iter().any(|it| it.memory.context != context) => {
                Some(explain::other_context("the buffer"))
            }
            CL_INVALID_CONTEXT => {
                let index = self.waits.iter().position(is_foreign)?;
                Some(explain::other_context(&format!(
                    "event {index} of the wait list"
                )))
            }
            CL_INVALID_VALUE => {
                let mut buffers = uses.iter().filter(|it| it.memory.is_buffer);
                buffers
                    .find_map(|it| explain::transfer(it.region.hull(), it.memory.size(), it.writes))
            }
            _ => None,
        }
    }
}

/// What each of some events stands for. One from an extension could stand for any command so far.
pub fn clocks_of(events: &[Handle]) -> Vec<Clock> {
    let clock = |&event| match EVENTS.get(event) {
        Some(stamp) => stamp.clock.clone(),
        None => ordering::history().timeline.all(),
    };
    events.iter().map(clock).collect()
}

/// Notes that a blocking call has seen these commands end, and sends what their launches found.
pub fn saw_end(clocks: &[Clock]) {
    for clock in clocks {
        ordering::history().timeline.end(clock);
    }
    launch::settle();
}
