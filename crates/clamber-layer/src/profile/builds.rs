//! Times builds, compilations and links, to their callbacks where they have them.

use std::ffi::{c_char, c_void};
use std::fs;
use std::ptr::null_mut;
use std::sync::Arc;

use clamber_driver::locks_its_compiler;
use clamber_profile::digest::hash;
use clamber_profile::event::{Build, Event, Id, Nanos, Span, Step};
use opencl_sys::*;
use parking_lot::Mutex;

use super::process::{self, now, process, read_clock, record};
use super::programs::{Built, Program, hash_all};
use crate::call::{Call, Hooked, guard};
use crate::driver::{self, About, BuildCallback, Handle, array, call, string};
use crate::interpreter::host_line;

const NAMED_KERNELS: usize = 3;

/// How long this thread has run or been ready to run. The rest of its time, it was blocked.
fn busy() -> Nanos {
    let statistics = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let ready = statistics.split(' ').nth(1).and_then(|it| it.parse().ok());
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID) + ready.unwrap_or(0)
}

/// A build's call may return before its callback is called or after. The later one records it.
enum Stage {
    Running,
    CalledBack(Nanos),
    Returned(Build),
    Recorded,
}

struct Callback {
    notify: BuildCallback,
    data: Handle,
    stage: Mutex<Stage>,
}

fn finish(mut build: Build, end: Nanos) {
    // Held while recording, so that the launcher has the last of a burst last.
    let mut running = process().running_builds.lock();
    *running = running.saturating_sub(1);
    (build.span.end, build.others_remain) = (end, *running > 0);
    record(Event::Build(build));
}

unsafe extern "C" fn called_back(program: cl_program, callback: *mut c_void) {
    // SAFETY: this is the reference that `run` gave to the driver, which calls back once.
    let callback = unsafe { Arc::from_raw(callback.cast::<Callback>()) };
    guard(|| {
        let (end, mut stage) = (now(), callback.stage.lock());
        if let Stage::Returned(build) = std::mem::replace(&mut *stage, Stage::CalledBack(end)) {
            finish(build, end);
        }
    });
    if let Some(notify) = callback.notify {
        // SAFETY: these are the program's function and data.
        unsafe { notify(program, callback.data.0) };
    }
}

/// Answers the call with what `submit` returns when it is given a callback and its data.
fn run(
    call: &Call,
    mut build: Build,
    (notify, data): (BuildCallback, *mut c_void),
    submit: impl FnOnce(BuildCallback, *mut c_void) -> (cl_int, Handle),
) {
    let stage = Mutex::new(Stage::Running);
    let callback = Arc::new(Callback {
        notify,
        data: Handle(data),
        stage,
    });
    *process().running_builds.lock() += 1;
    let busy_before = busy();
    build.span.start = now();
    let (status, object) = match notify {
        // The reference leaks if the driver refuses the call without calling back.
        Some(_) => submit(Some(called_back), Arc::into_raw(callback.clone()) as _),
        None => submit(None, data),
    };
    let returned = now();
    call.answer_with(status, object);
    build.busy = busy().saturating_sub(busy_before);
    build.has_callback = notify.is_some();
    build.failed = status != CL_SUCCESS;
    build.key = build.key.filter(|_| !build.failed);

    let mut stage = callback.stage.lock();
    match std::mem::replace(&mut *stage, Stage::Recorded) {
        Stage::CalledBack(end) => finish(build, end.min(returned)),
        _ if build.failed || !build.has_callback => finish(build, returned),
        _ => {
            build.in_background = true;
            *stage = Stage::Returned(build);
        }
    }
}

/// A build of `program` as it is about to start, for the `chosen` of its `devices` or else for all.
fn describe(step: Step, program: &Program, devices: &[Handle], chosen: &[cl_device_id]) -> Build {
    let platform = |&device| About::Device(device).value(CL_DEVICE_PLATFORM);
    let platform = devices.first().and_then(platform).map(About::Platform);
    let ids = match chosen {
        [] => Vec::from_iter(devices.iter().map(|device| device.0.addr() as Id)),
        _ => Vec::from_iter(chosen.iter().map(|device| device.addr() as Id)),
    };
    let definitions = program.definitions().iter().take(NAMED_KERNELS);
    Build {
        step,
        span: Span {
            thread: process::thread(),
            start: 0,
            end: 0,
        },
        busy: 0,
        key: program.built.lock().key,
        devices: ids,
        kernels: definitions.map(|it| it.name.clone()).collect(),
        from_binary: program.is_binary,
        failed: false,
        has_callback: false,
        in_background: false,
        driver_locks: platform.is_some_and(|it| locks_its_compiler(&it.text(CL_PLATFORM_NAME))),
        others_remain: false,
        location: host_line(),
    }
}

impl Program {
    /// Forgets its last build. `inputs` is asked for the hashes of all that goes into the next.
    fn prepare(&self, step: Step, options: String, inputs: impl FnOnce(&str) -> Option<Vec<u128>>) {
        let common = [step as u128, hash(options.as_bytes())];
        let key = inputs(&options).map(|inputs| hash_all(inputs.into_iter().chain(common)));
        *self.built.lock() = Built {
            options,
            key,
            ..Built::default()
        };
    }
}

fn reply(status: Result<(), driver::Code>) -> (cl_int, Handle) {
    (driver::status_of(status), Handle(null_mut()))
}

pub unsafe fn build(
    call: &Call,
    handle: cl_program,
    count: cl_uint,
    chosen: *const cl_device_id,
    options: *const c_char,
    notify: BuildCallback,
    data: *mut c_void,
) -> Hooked {
    let program = Program::of(handle)?;
    let devices = About::Program(Handle(handle)).list(CL_PROGRAM_DEVICES);
    // SAFETY: these are the program's arguments, with a callback that ends in its own.
    unsafe {
        program.prepare(Step::Build, string(options), |options| {
            Some(vec![program.input(options)?])
        });
        let build = describe(Step::Build, &program, &devices, array(chosen, count));
        run(call, build, (notify, data), |notify, data| {
            reply(call!(clBuildProgram(
                handle, count, chosen, options, notify, data
            )))
        });
    }
    Some(())
}

pub unsafe fn compile(
    call: &Call,
    handle: cl_program,
    count: cl_uint,
    chosen: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: BuildCallback,
    data: *mut c_void,
) -> Hooked {
    let program = Program::of(handle)?;
    let devices = About::Program(Handle(handle)).list(CL_PROGRAM_DEVICES);
    // SAFETY: these are the program's arguments, with a callback that ends in its own.
    unsafe {
        program.prepare(Step::Compile, string(options), |options| {
            let mut inputs = vec![program.input(options)?];
            let names = array(names, header_count);
            for (&header, &name) in array(headers, header_count).iter().zip(names) {
                let name = hash(string(name).as_bytes());
                inputs.extend([Program::of(header)?.input(options)?, name]);
            }
            Some(inputs)
        });
        let build = describe(Step::Compile, &program, &devices, array(chosen, count));
        run(call, build, (notify, data), |notify, data| {
            reply(call!(clCompileProgram(
                handle,
                count,
                chosen,
                options,
                header_count,
                headers,
                names,
                notify,
                data
            )))
        });
    }
    Some(())
}

pub unsafe fn link(
    call: &Call,
    context: cl_context,
    count: cl_uint,
    chosen: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: BuildCallback,
    data: *mut c_void,
) -> Hooked {
    let link = driver::beneath()?.clLinkProgram?;
    let devices = About::Context(Handle(context)).list(CL_CONTEXT_DEVICES);
    let program = Program::default();
    // SAFETY: these are the program's arguments, with a callback that ends in its own.
    unsafe {
        program.prepare(Step::Link, string(options), |_| {
            let key = |&input| Program::of(input)?.built.lock().key;
            array(inputs, input_count).iter().map(key).collect()
        });
        let build = describe(Step::Link, &program, &devices, array(chosen, count));
        run(call, build, (notify, data), |notify, data| {
            let mut status = CL_SUCCESS;
            let linked = link(
                context,
                count,
                chosen,
                options,
                input_count,
                inputs,
                notify,
                data,
                &mut status,
            );
            (status, Handle(linked))
        });
    }
    let linked = call.object();
    (!linked.0.is_null()).then(|| program.enter(linked))
}
