//! Times builds, compilations and links, to their callbacks where they have them.

use std::fs;
use std::sync::Arc;

use clamber_driver::locks_its_compiler;
use clamber_intercept::decode::{self, Step as Inputs};
use clamber_intercept::driver::InfoQuery;
use clamber_profile::digest::hash;
use clamber_profile::event::{Build, Event, Id, Nanos, Span, Step};
use opencl_sys::CL_PLATFORM_NAME;
use parking_lot::Mutex;
use rustix::time::ClockId;

use super::Profiler;
use super::process::{self, now, process, read_clock, record};
use super::programs::{Built, Program, hash_all};
use crate::interpreter::host_line;

type Request<'a> = decode::Build<'a, Profiler>;

const NAMED_KERNELS: usize = 3;

/// How long this thread has run or been ready to run. The rest of its time, it was blocked.
fn busy() -> Nanos {
    let statistics = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let ready = statistics.split(' ').nth(1).and_then(|it| it.parse().ok());
    read_clock(ClockId::ThreadCPUTime) + ready.unwrap_or(0)
}

/// A build's call may return before its callback is called or after. The later one records it.
enum Stage {
    Running,
    CalledBack(Nanos),
    Returned(Build),
    Recorded,
}

fn finish(mut build: Build, end: Nanos) {
    // Held while recording, so that the launcher has the last of a burst last.
    let mut running = process().running_builds.lock();
    *running = running.saturating_sub(1);
    (build.span.end, build.others_remain) = (end, *running > 0);
    record(Event::Build(build));
}

/// Forwards the call, and records the build when it has ended.
pub fn time(request: &Request) -> Option<()> {
    let (step, program) = match &request.step {
        Inputs::Build(program) => (Step::Build, Some(&**program)),
        Inputs::Compile(program, _) => (Step::Compile, Some(&**program)),
        Inputs::Link(..) => (Step::Link, None),
    };
    let common = [step as u128, hash(request.options.as_bytes())];
    let key = inputs(request).map(|inputs| hash_all(inputs.into_iter().chain(common)));
    let start_afresh = |program: &Program| {
        *program.built.lock() = Built {
            options: request.options.clone(),
            key,
            ..Built::default()
        };
    };
    program.map(start_afresh);
    run(request, describe(request, step, program, key));
    if program.is_none() {
        start_afresh(&*request.program()?);
    }
    Some(())
}

/// The hashes of all that goes into a build, if all is known.
fn inputs(request: &Request) -> Option<Vec<u128>> {
    let options = &request.options;
    match &request.step {
        Inputs::Build(program) => Some(vec![program.input(options)?]),
        Inputs::Compile(program, headers) => {
            let mut inputs = vec![program.input(options)?];
            for (name, header) in headers {
                inputs.extend([header.as_ref()?.input(options)?, hash(name.as_bytes())]);
            }
            Some(inputs)
        }
        Inputs::Link(_, inputs) => {
            (inputs.iter().map(|it| it.as_ref()?.built.lock().key)).collect()
        }
    }
}

fn run(request: &Request, mut build: Build) {
    let stage = Arc::new(Mutex::new(Stage::Running));
    let shared = stage.clone();
    let called_back = move || {
        let (end, mut stage) = (now(), shared.lock());
        if let Stage::Returned(build) = std::mem::replace(&mut *stage, Stage::CalledBack(end)) {
            finish(build, end);
        }
    };
    *process().running_builds.lock() += 1;
    let busy_before = busy();
    build.span.start = now();
    build.failed = request.forward_with(called_back).is_err();
    let returned = now();
    build.busy = busy().saturating_sub(busy_before);
    build.key = build.key.filter(|_| !build.failed);

    let mut stage = stage.lock();
    match std::mem::replace(&mut *stage, Stage::Recorded) {
        Stage::CalledBack(end) => finish(build, end.min(returned)),
        _ if build.failed || !build.has_callback => finish(build, returned),
        _ => {
            build.in_background = true;
            *stage = Stage::Returned(build);
        }
    }
}

/// A build as it is about to start.
fn describe(request: &Request, step: Step, program: Option<&Program>, key: Option<u128>) -> Build {
    let platform = |&device| InfoQuery::Device(device).parent();
    let platform = (request.devices.first().and_then(platform)).map(InfoQuery::Platform);
    let definitions = program.into_iter().flat_map(Program::definitions);
    Build {
        step,
        span: Span {
            thread: process::thread(),
            start: 0,
            end: 0,
        },
        busy: 0,
        key,
        devices: request.devices.iter().map(|it| it.key().0 as Id).collect(),
        kernels: (definitions.take(NAMED_KERNELS).map(|it| it.name.clone())).collect(),
        from_binary: program.is_some_and(|it| it.is_binary),
        failed: false,
        has_callback: request.has_callback(),
        in_background: false,
        driver_locks: platform.is_some_and(|it| locks_its_compiler(&it.text(CL_PLATFORM_NAME))),
        others_remain: false,
        location: host_line(),
    }
}
