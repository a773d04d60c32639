//! The building and linking of programs.

use std::sync::Arc;

use clamber_intercept::decode::{self, Step};
use clamber_intercept::driver::{self, Handle, InfoQuery};
use clamber_intercept::objects::Live;
use clamber_report::Finding;
use opencl_sys::*;

use crate::check::objects::Program;
use crate::check::origin::texts;
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, explain, lifetimes, sources};
use crate::device::Device;
use crate::sources::{Build, is_readable};

type Request<'a> = decode::Build<'a, Checker>;

pub fn build(call: &Call, request: &Request) -> Option<()> {
    match &request.step {
        _ if !request.has_callback() => {}
        Step::Link(..) => {
            call.state.has_callback.set(true);
            lifetimes::expect_unseen_objects();
        }
        // The callback is given the program, and may come at any time.
        Step::Build(it) | Step::Compile(it, _) => {
            std::mem::forget(lifetimes::keep_alive(it.handle.key()));
        }
    }
    match &request.step {
        Step::Build(program) => compile(call, request, program, Vec::new())?,
        Step::Compile(program, headers) => {
            let text = |header: &Option<Arc<Program>>| header.as_ref()?.source.clone();
            let headers = (headers.iter()).filter_map(|(name, it)| Some((name.clone(), text(it)?)));
            return compile(call, request, program, headers.collect());
        }
        Step::Link(_, inputs) => link(call, request, inputs)?,
    }
    request.program().map(|it| read(&it, &request.devices))
}

/// Says what the log of a failed build holds.
fn explain_failure(program: Handle, devices: &[driver::Device], build: &Build) -> Option<Finding> {
    let has_failed =
        |info: &InfoQuery| info.value(CL_PROGRAM_BUILD_STATUS) != Some(CL_BUILD_SUCCESS);
    let mut builds = devices.iter().map(|&it| InfoQuery::Build(program, it));
    let log = builds.find(has_failed)?.text(CL_PROGRAM_BUILD_LOG);
    explain::build(&log, &build.named_units(&[]).unwrap_or_default())
}

/// Forwards a build or a compilation. Its sources are recorded first, because a callback may
/// launch its kernels before the driver returns.
fn compile(
    call: &Call,
    request: &Request,
    program: &Live<Program>,
    headers: Vec<(String, String)>,
) -> Option<()> {
    let (devices, options) = (&request.devices, &request.options);
    program.sources.options.lock().clone_from(options);
    let Some(text) = &program.source else {
        return call.forward().ok();
    };
    let build = Arc::new(Build::of_source(text, options.clone(), headers));
    texts::note(&build);
    let take_back = program.sources.set_build(devices, &build);
    let built = call.forward_or(|code| match code {
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE => {
            explain_failure(program.handle, devices, &build).map(|it| texts::attach(it, &build))
        }
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS => Some(explain::options(options)),
        _ => None,
    });
    if built.is_none() {
        take_back();
    }
    built
}

fn link(call: &Call, request: &Request, inputs: &[Option<Arc<Program>>]) -> Option<()> {
    call.forward_or(|code| match code {
        CL_INVALID_LINKER_OPTIONS => Some(explain::options(&request.options)),
        CL_LINK_PROGRAM_FAILURE => explain_failure(
            request.program()?.handle,
            &request.devices,
            &Build::new(Ok(Vec::new())),
        ),
        _ => None,
    })?;
    let inputs = Vec::from_iter(inputs.iter().map(|it| Some(&it.as_ref()?.sources)));
    (request.program()?.sources).set_link(&request.devices, &inputs, &request.options);
    Some(())
}

/// Parses a program now, since the files that it includes may change or vanish.
fn read(program: &Live<Program>, devices: &[driver::Device]) {
    for &device in devices {
        if is_readable(program.handle, device, program.source.is_some()) {
            // A failure is remembered, and reported with each launch that it leaves unchecked.
            let _ = sources::read(program, &Device::new(device));
        }
    }
}
