//! The layer's part in `clamber check`.
//!
//! The program's objects stay the driver's own and answer all of its queries. `requests` sees each
//! call, and `objects` holds what the checker adds to their records. `launch` runs a rewritten
//! kernel in place of each of the program's, `ordering` finds commands that race, `uploads`
//! host memory that changes under a write, and `lifetimes` bad handles and leaks. `explain`
//! says why a call failed. `sources` parses a program and rewrites its kernels.
//! Whatever they find goes to the `launcher` at once.

mod command;
mod explain;
mod launch;
mod launcher;
mod lifetimes;
mod mismatch;
mod objects;
mod ordering;
mod origin;
mod requests;
mod sources;
mod uploads;
mod verdict;

use std::sync::{Arc, LazyLock};

use clamber_intercept::attach::Layer;
use clamber_intercept::call::Interceptor;
use clamber_intercept::driver::Handle;
use clamber_intercept::objects::{self as core, Objects, Origin};
use clamber_intercept::{Request, Tool, decode, process};
use clamber_report::Message;
pub use launch::drain;
pub use requests::{describe_argument, describe_buffer};
use verdict::Call;

pub const LAYER: Layer = Layer {
    name: "check",
    has_settings: launcher::has_settings,
    install: decode::install::<Checker>,
    attach: || {
        launcher::send([Message::Attached]);
        process::run_last(lifetimes::exit);
    },
    exit: || {
        launch::exit();
        launcher::recorder().inspect(|it| it.exit());
    },
};

pub struct Checker;

impl Interceptor for Checker {
    type State = verdict::Verdict;

    fn around(call: &Call, hook: &dyn Fn()) {
        crate::call_site::during_call(|| verdict::watch(call, hook));
    }
}

impl Tool for Checker {
    type Queue = objects::Queue;
    type Memory = objects::Memory;
    type Program = objects::Program;
    type Kernel = objects::Kernel;
    type Event = ordering::Timestamp;
    type Allocation = objects::AllocationId;
    type Mapping = ();
    type Argument = Option<Arc<mismatch::HostType>>;

    fn objects() -> &'static Objects<Self> {
        static OBJECTS: LazyLock<Objects<Checker>> = LazyLock::new(Objects::default);
        &OBJECTS
    }

    fn new_queue(queue: core::Queue, handle: Handle) -> Option<Self::Queue> {
        objects::Queue::new(queue, handle)
    }

    fn new_memory(memory: core::Memory<Self>) -> Self::Memory {
        objects::Memory::new(memory)
    }

    fn new_program(
        program: core::Program,
        handle: Handle,
        origin: Origin,
    ) -> Option<Self::Program> {
        objects::Program::new(program, handle, origin)
    }

    fn new_kernel(kernel: core::Kernel<Self>) -> Self::Kernel {
        objects::Kernel::new(kernel)
    }

    fn handle(call: &Call, request: Request<Self>) -> Option<()> {
        match launcher::recorder() {
            Some(recorder) => recorder.watch(call, request, |it| requests::handle(call, it)),
            None => requests::handle(call, request),
        }
    }

    fn admit(call: &Call, handles: &decode::Handles<Self>, decode: &dyn Fn()) {
        lifetimes::admit(call, handles, decode);
    }

    fn unseen_function(name: &str) {
        lifetimes::unseen_function(name);
    }
}
