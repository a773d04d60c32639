//! The layer's part in `clamber profile`.
//!
//! It times the program's calls and writes what happened to the channel, for the launcher to
//! analyse. `commands` gives each command an event and collects its times, and `contents` hashes
//! what passes between host and device.

mod builds;
mod commands;
mod contents;
mod kernels;
mod memory;
mod process;
mod programs;
mod queues;
mod source;
mod transfers;

use std::sync::atomic::Ordering;

use clamber_intercept::attach::Layer;
use clamber_intercept::call::{Call, Interceptor, guard};
use clamber_intercept::decode::{self, SharedWork, Work};
use clamber_intercept::driver::{Handle, InfoQuery};
use clamber_intercept::objects::{self as core, Objects, Origin};
use clamber_intercept::{Request, Tool};
use clamber_profile::event::{self, Event};
use opencl_sys::*;
use process::{process, record, timed};

pub const LAYER: Layer = Layer {
    name: "profile",
    has_settings: || true,
    install: decode::install::<Profiler>,
    attach: || _ = process(),
    exit: commands::collect_last,
};

pub struct Profiler;

type Command<'a> = decode::Command<'a, Profiler>;

impl Interceptor for Profiler {
    type State = ();

    fn around(call: &Call, hook: &dyn Fn()) {
        if guard(hook).is_none() {
            let name = call.name;
            let reason =
                format!("Clamber failed while it watched {name}, which is a bug in Clamber");
            record(Event::Gap(reason));
        }
    }
}

impl Tool for Profiler {
    type Queue = queues::Queue;
    type Memory = memory::Memory;
    type Program = programs::Program;
    type Kernel = kernels::Kernel;
    type Event = ();
    type Allocation = process::Lease;
    type Mapping = transfers::MapState;
    type Argument = ();

    const QUEUE_PROPERTIES: cl_command_queue_properties = CL_QUEUE_PROFILING_ENABLE;

    fn objects() -> &'static Objects<Self> {
        &process().objects
    }

    fn new_queue(queue: core::Queue, _: Handle) -> Option<Self::Queue> {
        Some(queues::Queue::new(queue))
    }

    fn new_memory(memory: core::Memory<Self>) -> Self::Memory {
        memory::Memory(memory)
    }

    fn new_program(program: core::Program, _: Handle, origin: Origin) -> Option<Self::Program> {
        Some(programs::Program::new(program, origin))
    }

    fn new_kernel(kernel: core::Kernel<Self>) -> Self::Kernel {
        Box::new(kernel)
    }

    fn handle(call: &Call, request: Request<Self>) -> Option<()> {
        match request {
            Request::SetUp => time(call, event::Call::SetUp),
            Request::Finish(_) => wait(call, event::Call::Finish),
            Request::Wait(_) => wait(call, event::Call::Wait),
            Request::MayFinish => may_wait(call),
            Request::Enqueue(command) => enqueue(command)?,
            Request::Build(build) => builds::time(build)?,
            Request::NewMemory(new) => memory::create(call, new)?,
            Request::LastRelease(memory) => contents::forget_maps(memory.id()),
            Request::NewUserEvent => count_user_events(call, 1)?,
            Request::SetEventStatus(..) => count_user_events(call, -1)?,
            Request::EventCallback(_) | Request::MemoryCallback => contents::expect_callbacks(),
            Request::Query(query) => {
                let tells_of_end = match query.object {
                    InfoQuery::Event(_) => query.name == CL_EVENT_COMMAND_EXECUTION_STATUS,
                    object => matches!(object, InfoQuery::Times(_)),
                };
                (tells_of_end && call.forward().is_ok()).then(contents::hash_ended_reads)?;
            }
            _ => {}
        }
        Some(())
    }
}

fn enqueue(command: &Command) -> Option<()> {
    queues::keep(command.queue.record());
    match &command.work {
        Work::Launch(launch) => {
            commands::submit(command, || kernels::launch(launch, command.queue.device))?;
        }
        // The host's own code is not timed, but it may change buffers and tell of progress.
        Work::Native(buffers) => {
            contents::expect_callbacks();
            command.call.forward().ok()?;
            buffers
                .iter()
                .for_each(|it| record(Event::Changed(it.whole())));
        }
        Work::Shared(SharedWork::FreeByCallback(_)) => contents::expect_callbacks(),
        _ => transfers::submit(command)?,
    }
    Some(())
}

fn time(call: &Call, which: event::Call) {
    record(Event::Call(which, timed(|| call.forward()).0));
}

fn wait(call: &Call, which: event::Call) {
    time(call, which);
    may_wait(call);
}

fn may_wait(call: &Call) {
    let _ = call.forward();
    contents::hash_ended_reads();
    commands::collect();
}

fn count_user_events(call: &Call, change: i64) -> Option<()> {
    call.forward().ok()?;
    (process().contents.unset_user_events).fetch_add(change, Ordering::SeqCst);
    Some(())
}
