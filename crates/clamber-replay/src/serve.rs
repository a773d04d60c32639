//! The life of a runner.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;
use std::{env, process, thread};

use clamber_build::wire;
use clamber_capture::{Access, Capture, Criteria};
use rustix::process::{Resource, Rlimit, Signal, set_parent_process_death_signal, setrlimit};
use serde::Serialize;

use crate::device::{self, Devices};
use crate::fault::{Fault, Result};
use crate::mirror::Comparer;
use crate::session::Session;
use crate::tasks::{Baseline, Changes, Effort, Phase, Repeated, Sizes, Task};
use crate::trials::Trials;
use crate::verdict::{Rerun, judge};

/// Marks a process as a runner.
pub const VARIABLE: &str = "CLAMBER_RUNNER";

static SOCKET: OnceLock<UnixStream> = OnceLock::new();

fn send(message: &impl Serialize) {
    if SOCKET
        .get()
        .is_some_and(|mut socket| wire::send(&mut socket, message).is_err())
    {
        process::exit(1);
    }
}

/// Tells the parent what the runner is about to do.
pub fn announce(phase: Phase) {
    send(&phase);
}

fn answer<T: Serialize>(result: Result<T>) {
    announce(Phase::Done);
    send(&result);
}

/// If this process was started as a runner, it serves its parent and exits. Call it first in `main`.
pub fn serve_if_runner() {
    if env::var_os(VARIABLE).is_none() {
        return;
    }
    // By this name, a tool that watches a command knows that the process is none of the command's.
    let _ = rustix::thread::set_name(c"clamber-worker");
    // A hung kernel would otherwise spin for ever.
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            maximum: Some(0),
        },
    );
    if let Ok(socket) = io::stdin().as_fd().try_clone_to_owned() {
        let (mut socket, mut server) = (SOCKET.get_or_init(|| socket.into()), Server::default());
        while let Ok(task) = wire::receive(&mut socket) {
            server.serve(task);
        }
    }
    process::exit(0);
}

#[derive(Default)]
struct Server {
    trials: Option<Trials>,
    devices: Devices,
}

/// Drops what kernels print from here on, since it would only repeat.
fn silence() {
    let _ = io::stdout().flush();
    let _ = File::create("/dev/null").map(rustix::stdio::dup2_stdout);
}

impl Server {
    fn serve(&mut self, task: Task) {
        let unprepared = || Fault::System("the runner has no launch".into());
        match task {
            Task::Repeat(folder, changes, criteria, effort) => {
                answer(self.repeat(&folder, changes, &criteria, effort))
            }
            Task::Describe(own, selector) => {
                answer(
                    device::choose(own.as_ref(), selector.as_deref()).and_then(device::describe),
                );
            }
            Task::Prepare(folder, selector, criteria) => {
                let prepared = self.prepare(&folder, selector.as_deref(), criteria);
                answer(prepared.map(|(trials, baseline)| {
                    self.trials = Some(trials);
                    baseline
                }));
            }
            Task::Try(variant, best) => {
                answer(
                    self.trials
                        .as_mut()
                        .ok_or_else(unprepared)
                        .and_then(|it| it.attempt(&variant, best)),
                );
            }
            Task::Time(variant, runs) => {
                answer(
                    self.trials
                        .as_mut()
                        .ok_or_else(unprepared)
                        .and_then(|it| it.time(&variant, runs)),
                );
            }
        }
    }

    fn prepare(
        &mut self,
        folder: &Path,
        selector: Option<&str>,
        criteria: Criteria,
    ) -> Result<(Trials, Baseline)> {
        let mut capture = Capture::open(folder)?;
        // A kernel of the runner's own reads the outputs.
        for memory in capture
            .launch
            .memory
            .iter_mut()
            .filter(|it| it.image.is_none())
        {
            if memory.access == Access::WriteOnly {
                memory.access = Access::ReadWrite;
            }
        }
        // A GPU takes as long to open and to build for as large files take to read.
        let (contents, built) = thread::scope(|scope| {
            let files = scope.spawn(|| {
                capture
                    .before()
                    .and_then(|it| Ok((capture.after(&it)?, it)))
            });
            let built = device::choose(Some(&capture.launch.device), selector).and_then(|index| {
                let device = self.devices.open(index)?;
                Ok((
                    device.program(&capture, None, "")?,
                    Comparer::new(&device, &capture.launch),
                    device,
                ))
            });
            (
                files
                    .join()
                    .unwrap_or_else(|it| std::panic::resume_unwind(it)),
                built,
            )
        });
        let ((saved, input), (program, comparer, device)) = (contents?, built?);
        let session = Session::new(Rc::new(capture), device)?;
        Trials::prepare(session, program, comparer, (input, saved), criteria)
    }

    fn repeat(
        &mut self,
        folder: &Path,
        changes: Changes,
        criteria: &Criteria,
        effort: Effort,
    ) -> Result<Repeated> {
        // The files come first, so that damage is not taken for something that the device lacks.
        let capture = Rc::new(Capture::open(folder)?);
        let (launch, input) = (&capture.launch, capture.before()?);
        let saved = (effort != Effort::NoComparison)
            .then(|| capture.after(&input))
            .transpose()?
            .flatten();
        let own = device::own_device(&launch.device)?.filter(|_| effort == Effort::BothSides);
        if effort == Effort::BothSides && own.is_none() && changes.device.is_none() {
            let name = &launch.device.name;
            return Err(Fault::System(format!(
                "only the program's own OpenCL loader has its device, {name}"
            )));
        }
        let index = device::choose(Some(&launch.device), changes.device.as_deref())?;
        let is_same_way = device::own_device(&launch.device)? == Some(index)
            && changes.sources.is_none()
            && changes.options.trim().is_empty()
            && changes.sizes == Sizes::default();
        let session = Session::new(capture.clone(), self.devices.open(index)?)?;
        let mut ready = session.ready(
            session
                .device
                .program(&capture, changes.sources, &changes.options)?,
            &changes.sizes,
        )?;
        let (seconds, output) = session.run(&mut ready, &input)?;
        silence();
        let mut original = None;
        let mut as_captured = || {
            let (session, ready) = match &mut original {
                Some(made) => made,
                None => {
                    let session =
                        Session::new(capture.clone(), self.devices.open(own.unwrap_or(index))?)?;
                    let ready = session.ready(
                        session.device.program(&capture, None, "")?,
                        &Sizes::default(),
                    )?;
                    original.insert((session, ready))
                }
            };
            Ok(session.run(ready, &input)?.1)
        };
        let shape = ready.shape.clone();
        let mut as_changed = || Ok(session.run(&mut ready, &input)?.1);
        let reruns = [
            own.map(|_| &mut as_captured as Rerun),
            Some(&mut as_changed),
        ];
        let verdict = saved
            .map(|saved| {
                judge(
                    launch,
                    &input,
                    criteria,
                    [&saved, &output],
                    reruns,
                    is_same_way,
                )
            })
            .transpose()?;
        Ok(Repeated {
            device: device::describe(index)?,
            shape,
            seconds,
            verdict,
        })
    }
}
