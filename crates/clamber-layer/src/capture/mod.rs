//! The layer's part in `clamber capture` and `clamber compare`.
//!
//! This tool follows sources and chooses launches. The [`Recorder`], which `clamber check` uses
//! too, reads a launch's memory before and after it. `describe` says what the launch is made of,
//! and `snapshot` puts its files in the command's spool.

mod describe;
mod programs;
mod recorder;
mod snapshot;
mod types;

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use clamber_capture::Purpose;
use clamber_intercept::attach::Layer;
use clamber_intercept::call::{Call, Interceptor, guard};
use clamber_intercept::decode::{self, Command, Launch, Work};
use clamber_intercept::driver::{Handle, InfoQuery};
use clamber_intercept::objects::{self as core, Objects, Origin};
use clamber_intercept::process::PerProcess;
use clamber_intercept::{Request, Tool, outbox};
use clamber_report::Message;
use parking_lot::Mutex;
pub use recorder::{Recorder, Subject};

use crate::device::Device;
use crate::sources::Site;

static RECORDER: LazyLock<Option<Recorder>> = LazyLock::new(|| Recorder::of(LAYER.name));

pub const LAYER: Layer = Layer {
    name: "capture",
    has_settings: || RECORDER.is_some(),
    install: decode::install::<Capturer>,
    attach: || outbox::send_json(&Message::Attached),
    exit: || _ = RECORDER.as_ref().map(Recorder::exit),
};

pub struct Capturer;

pub struct Queue {
    core: core::Queue,
    device: Device,
}

impl Deref for Queue {
    type Target = core::Queue;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

/// What decides which of a process's launches are taken.
#[derive(Default)]
struct Counts {
    all: AtomicU64,
    /// Those of the chosen kernels.
    chosen: AtomicU64,
    /// The name and the sources' hash of each kernel whose first launch has been taken.
    taken: Mutex<HashSet<(Arc<str>, u128)>>,
    /// The kernels that the command knows to have been left out.
    omitted: Mutex<HashSet<Arc<str>>>,
}

static COUNTS: PerProcess<Counts> = PerProcess::new();

impl Interceptor for Capturer {
    type State = ();

    fn around(call: &Call, hook: &dyn Fn()) {
        if guard(hook).is_none() {
            let reason = format!(
                "Clamber failed while it watched {}, which is a bug in Clamber",
                call.name
            );
            outbox::send_json(&Message::gap(reason));
        }
    }
}

impl Tool for Capturer {
    type Queue = Queue;
    type Memory = Box<core::Memory<Self>>;
    type Program = programs::Program;
    type Kernel = Box<core::Kernel<Self>>;
    type Event = ();
    type Allocation = ();
    type Mapping = ();
    type Argument = ();

    fn objects() -> &'static Objects<Self> {
        static OBJECTS: LazyLock<Objects<Capturer>> = LazyLock::new(Objects::default);
        &OBJECTS
    }

    fn new_queue(core: core::Queue, _: Handle) -> Option<Self::Queue> {
        let device = Device::new(core.device);
        Some(Queue { core, device })
    }

    fn new_memory(memory: core::Memory<Self>) -> Self::Memory {
        Box::new(memory)
    }

    fn new_program(core: core::Program, handle: Handle, origin: Origin) -> Option<Self::Program> {
        Some(programs::Program::new(core, handle, origin))
    }

    fn new_kernel(kernel: core::Kernel<Self>) -> Self::Kernel {
        Box::new(kernel)
    }

    fn handle(call: &Call, request: Request<Self>) -> Option<()> {
        let recorder = RECORDER.as_ref()?;
        recorder.watch(call, request, |request| match request {
            Request::Build(build) => programs::build(call, build),
            Request::Query(query) => programs::remember_binaries(query),
            Request::Enqueue(
                command @ Command {
                    work: Work::Launch(it),
                    ..
                },
            ) => launch(recorder, command, it),
            Request::UnseenCommands => {
                let reason =
                    "its commands were recorded by an extension that Clamber cannot see into";
                snapshot::report_gap("<command buffer>", reason);
                None
            }
            _ => None,
        })
    }
}

fn launch(
    recorder: &Recorder,
    command: &Command<Capturer>,
    launch: &Launch<Capturer>,
) -> Option<()> {
    let (settings, counts) = (&recorder.settings, COUNTS.get());
    let number = counts.all.fetch_add(1, Ordering::Relaxed) + 1;
    let kernel = (launch.kernel.clone()).or_else(|| Capturer::objects().kernel(launch.handle))?;
    let (name, keeps) = (&kernel.name, settings.purpose == Purpose::Keep);
    if let Some(filter) = settings.selection.filter(name, &counts.chosen) {
        if !keeps || counts.omitted.lock().insert(name.clone()) {
            let kernel = name.to_string();
            outbox::send_json(&Message::Omitted { kernel, filter });
        }
        return recorder.pass(command);
    }
    let device = &command.queue.device;
    let key = (name.clone(), kernel.program.hash(device.handle));
    let takes_first = keeps && settings.selection.launch_count.is_none();
    if takes_first && !counts.taken.lock().insert(key.clone()) {
        return recorder.pass(command);
    }
    let site = Site {
        program: core::Kernel::<Capturer>::program_of(&kernel).handle,
        context: InfoQuery::Queue(command.queue.handle).parent()?,
        device,
    };
    let subject = Subject {
        kernel: &kernel,
        range: &launch.range,
        number,
        build: kernel.program.sources.build(site),
        site,
        is_wanted: Box::new(|| true),
    };
    if recorder.record(command, subject, || ()).is_none() {
        // Programs try sizes until the driver takes one, and such an attempt is no launch.
        counts.chosen.fetch_sub(1, Ordering::Relaxed);
        counts.taken.lock().remove(&key);
    }
    Some(())
}
