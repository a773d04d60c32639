//! The making, building and linking of programs.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use clamber_report::Finding;
use opencl_sys::*;

use crate::call::{Call, Hooked};
use crate::check::explain;
use crate::check::objects::{Build, Device, PROGRAMS, Program};
use crate::driver::{self, About, BuildCallback, Class, Handle, Owned};

pub unsafe fn with_source(
    call: &Call,
    _: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Hooked {
    let program = call.forward().ok()?;
    // SAFETY: the driver has just accepted these.
    let text = unsafe { driver::source(count, strings, lengths) };
    Program::adopt(program, Some(text)).map(drop)
}

pub unsafe fn with_binary(
    call: &Call,
    _: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    _: *mut cl_int,
) -> Hooked {
    let program = Program::adopt(call.forward().ok()?, None)?;
    for index in 0..count as usize {
        // SAFETY: the driver took these as `count` devices, each with a binary of that length.
        let (device, binary) = unsafe {
            let binary = std::slice::from_raw_parts(*binaries.add(index), *lengths.add(index));
            (Handle(*devices.add(index)), binary)
        };
        let _ = program.set_build(&[device], &Build::of_binary(binary));
    }
    Some(())
}

pub fn without_source(call: &Call, reason: &str) -> Hooked {
    let program = Program::adopt(call.forward().ok()?, None)?;
    let _ = program.set_build(&program.devices(&[]), &Build::new(Err(reason.into())));
    Some(())
}

/// Says what the log of a failed build holds.
fn explain_failure(program: Handle, devices: &[Handle], build: &Build) -> Option<Finding> {
    let has_failed = |about: &About| about.value(CL_PROGRAM_BUILD_STATUS) != Some(CL_BUILD_SUCCESS);
    let builds = devices.iter().map(|&device| About::Build(program, device));
    let log = builds
        .into_iter()
        .find(has_failed)?
        .text(CL_PROGRAM_BUILD_LOG);
    explain::build(&log, &build.named_units(&[]).unwrap_or_default())
}

/// Says why a program has no kernels.
pub fn explain_unbuilt(program: &Program) -> Option<Finding> {
    let devices = program.devices(&[]);
    let status = About::Build(program.handle, *devices.first()?).value(CL_PROGRAM_BUILD_STATUS)?;
    Some(explain::unbuilt(status))
}

/// Forwards a build or a compilation. Its sources are recorded first, because a callback may
/// launch its kernels before the driver returns.
fn forward_build(
    call: &Call,
    program: &Program,
    devices: &[Handle],
    options: String,
    headers: Vec<(String, String)>,
) -> Hooked {
    program.options.lock().clone_from(&options);
    let Some(text) = &program.text else {
        return call.forward().ok().map(drop);
    };
    let build = Build::of_source(text, options.clone(), headers);
    let take_back = program.set_build(devices, &build);
    let built = call.forward_or(|code| match code {
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE => {
            explain_failure(program.handle, devices, &build)
        }
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS => Some(explain::options(&options)),
        _ => None,
    });
    if built.is_none() {
        take_back();
    }
    built.map(drop)
}

/// Parses a program now, since the files that it includes may change or vanish.
fn read(program: &Program, devices: &[Handle]) {
    for &device in devices {
        let about = About::Build(program.handle, device);
        let is_library =
            about.value(CL_PROGRAM_BINARY_TYPE) == Some(CL_PROGRAM_BINARY_TYPE_LIBRARY);
        let is_ready = match about.value(CL_PROGRAM_BUILD_STATUS) {
            Some(CL_BUILD_ERROR) => false,
            // The search for a binary's source needs its kernels' names.
            Some(CL_BUILD_IN_PROGRESS) => program.text.is_some(),
            _ => true,
        };
        if is_ready && !is_library {
            // A failure is remembered, and reported with each launch that it leaves unchecked.
            let _ = program.read(&Device::new(device));
        }
    }
}

pub unsafe fn build(
    call: &Call,
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: BuildCallback,
    _: *mut c_void,
) -> Hooked {
    let program = Program::of(program)?;
    // A callback may release it.
    let _held = notify.map(|_| Owned::retain(program.handle, Class::Program));
    // SAFETY: these are the call's arguments.
    let (devices, options) = unsafe {
        let listed = driver::array(devices.cast(), count);
        (program.devices(listed), driver::string(options))
    };
    forward_build(call, &program, &devices, options, Vec::new())?;
    read(&program, &devices);
    Some(())
}

pub unsafe fn compile(
    call: &Call,
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: BuildCallback,
    _: *mut c_void,
) -> Hooked {
    let program = Program::of(program)?;
    // A callback may release it.
    let _held = notify.map(|_| Owned::retain(program.handle, Class::Program));
    // SAFETY: these are the call's arguments.
    let (devices, options, headers) = unsafe {
        let names = driver::array(names, header_count).iter();
        let headers = names.zip(driver::array(headers, header_count));
        let headers = headers.filter_map(|(&name, &header)| {
            let text = PROGRAMS.get(Handle(header))?.text.clone()?;
            Some((driver::string(name), text))
        });
        let devices = program.devices(driver::array(devices.cast(), count));
        (devices, driver::string(options), headers.collect())
    };
    forward_build(call, &program, &devices, options, headers)
}

/// The sources of all of a link's inputs.
fn linked(inputs: &[Option<Arc<Program>>], device: Handle) -> Arc<Build> {
    let units = inputs.iter().map(|input| {
        let input = input
            .as_ref()
            .ok_or("a part of its program has no source")?;
        input.executable(device)?.build.units.clone()
    });
    let units: Result<Vec<_>, String> = units.collect();
    Build::new(units.map(|units| units.concat()))
}

pub unsafe fn link(
    call: &Call,
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    _: BuildCallback,
    _: *mut c_void,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let (listed, options, inputs) = unsafe {
        let inputs: &[Handle] = driver::array(inputs.cast(), input_count);
        let listed: &[Handle] = driver::array(devices.cast(), count);
        (listed, driver::string(options), inputs)
    };
    let inputs = Vec::from_iter(inputs.iter().map(|&input| PROGRAMS.get(input)));
    let devices = || match listed {
        [] => About::Context(Handle(context)).list(CL_CONTEXT_DEVICES),
        _ => listed.to_vec(),
    };
    let program = call.forward_or(|code| match code {
        CL_INVALID_LINKER_OPTIONS => Some(explain::options(&options)),
        CL_LINK_PROGRAM_FAILURE if !call.object().0.is_null() => {
            explain_failure(call.object(), &devices(), &Build::new(Ok(Vec::new())))
        }
        _ => None,
    })?;
    let (program, devices) = (Program::of(program.0)?, devices());
    for &device in &devices {
        let _ = program.set_build(&[device], &linked(&inputs, device));
    }
    read(&program, &devices);
    Some(())
}

/// Remembers which source a binary came from, in case it is loaded again.
pub unsafe fn info(
    call: &Call,
    program: cl_program,
    name: cl_program_info,
    size: usize,
    out: *mut c_void,
    _: *mut usize,
) -> Hooked {
    (name == CL_PROGRAM_BINARIES).then_some(())?;
    call.forward().ok()?;
    let program = PROGRAMS.get(Handle(program))?;
    let lengths: Vec<usize> = About::Program(program.handle).list(CL_PROGRAM_BINARY_SIZES);
    let count = (size / size_of::<*const u8>()).min(lengths.len());
    // SAFETY: the answer is an array of `size` bytes of pointers.
    let binaries = unsafe { driver::array(out.cast::<*const u8>(), count as cl_uint) };
    for ((&binary, length), device) in binaries.iter().zip(lengths).zip(program.devices(&[])) {
        if !binary.is_null() && length > 0 {
            // SAFETY: the driver has just written a binary of this length there.
            let binary = unsafe { std::slice::from_raw_parts(binary, length) };
            // A source that is unknown or cannot be read leaves its gap when the binary is used.
            let _ = program.remember_binary(&Device::new(device), binary);
        }
    }
    Some(())
}
