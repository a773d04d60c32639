//! Answers about a program that was loaded from binaries, as the driver would have given them after
//! a build from source.
//!
//! Whatever is not answered here reaches the program's own handle.

use std::ffi::c_void;

use clamber_intercept::call::Call;
use clamber_intercept::driver::{self, Code, Handle, InfoQuery, Out, call};
use opencl_sys::*;

use super::binary_program::BinaryProgram;
use super::kernels;
use super::objects::{Hold, Outcome};

/// Gives what the driver answered in a worker.
///
/// # Safety
/// As for [`Out::give`].
unsafe fn repeat(out: Out, answer: &Result<Vec<u8>, cl_int>) -> Result<(), Code> {
    let answer = answer.as_ref().map_err(|&code| Code(code))?;
    // SAFETY: the caller's promise.
    unsafe { out.give(answer) }
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text.strip_suffix(b"\0").unwrap_or(text), b"\0"].concat()
}

/// The binary for each device of the program, which may have more than the binary program.
fn binaries(program: Handle, loaded: &BinaryProgram) -> Vec<Vec<u8>> {
    let devices = InfoQuery::Program(program).devices();
    devices.into_iter().map(|it| loaded.binary(it)).collect()
}

/// # Safety
/// `out` must be the arguments of a query for `CL_PROGRAM_BINARIES`.
unsafe fn give_binaries(binaries: &[Vec<u8>], out: Out) -> Result<(), Code> {
    let mut places = vec![0_usize; binaries.len()];
    // SAFETY: the program's array is read only if it has a pointer for each device. Each is null,
    // or has the room that the query for sizes asked for.
    unsafe {
        if !out.1.is_null() && out.0 >= size_of_val(&places[..]) {
            places = driver::array(out.1.cast(), binaries.len() as cl_uint).to_vec();
        }
        for (place, binary) in places.iter().zip(binaries) {
            if *place != 0 {
                (*place as *mut u8).copy_from(binary.as_ptr(), binary.len());
            }
        }
        out.give(&places)
    }
}

pub unsafe fn program(
    call: &Call,
    program: cl_program,
    name: cl_program_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Option<()> {
    let out = Out(room, value, size);
    (!matches!(name, CL_PROGRAM_CONTEXT | CL_PROGRAM_SOURCE | CL_PROGRAM_IL)).then_some(())?;
    let program = Hold::on(program)?;
    let loaded = program.loaded();
    if name == CL_PROGRAM_REFERENCE_COUNT {
        let count: cl_uint = InfoQuery::Program(program.handle()).value(name)?;
        // The record has one of its own.
        let count = count - 1 + loaded.map_or(0, |loaded| loaded.driver_references());
        // SAFETY: these are the call's arguments.
        call.answer(unsafe { out.give(&[count]) });
        return Some(());
    }
    let loaded = loaded?;
    // SAFETY: the binary program is alive, and the rest are the call's arguments.
    call.answer(unsafe {
        match name {
            CL_PROGRAM_NUM_DEVICES | CL_PROGRAM_DEVICES => return None,
            CL_PROGRAM_BINARY_SIZES => {
                let binaries = binaries(program.handle(), &loaded);
                out.give(&Vec::from_iter(binaries.iter().map(Vec::len)))
            }
            CL_PROGRAM_BINARIES => give_binaries(&binaries(program.handle(), &loaded), out),
            _ => call!(clGetProgramInfo(
                loaded.handle().raw(),
                name,
                room,
                value,
                size
            )),
        }
    });
    Some(())
}

/// The device to ask the binary program about. `None` if the program is to look unbuilt for this
/// one.
fn stand_in<'a>(program: Handle, loaded: &BinaryProgram, device: Handle<'a>) -> Option<Handle<'a>> {
    let all = || InfoQuery::Program(program).devices();
    if loaded.request.position(device).is_some() || !all().contains(&device) {
        return Some(device);
    }
    let is_shared = loaded.request.vendor().keeps_one_build();
    is_shared.then(|| loaded.request.devices[0])
}

pub unsafe fn build(
    call: &Call,
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Option<()> {
    let out = Out(room, value, size);
    // SAFETY: the binary program is alive, and the rest are the call's arguments.
    call.answer(unsafe {
        match Hold::on(program)?.outcome() {
            Outcome::Unbuilt | Outcome::Native => return None,
            Outcome::Lost(request, log) => {
                match request.position(Handle::from_raw(device)).and(Some(name))? {
                    CL_PROGRAM_BUILD_STATUS => out.give(&[CL_BUILD_ERROR]),
                    CL_PROGRAM_BUILD_LOG => out.give(&terminated(log.as_bytes())),
                    CL_PROGRAM_BUILD_OPTIONS => out.give(
                        request
                            .options
                            .as_deref()
                            .unwrap_or_default()
                            .to_bytes_with_nul(),
                    ),
                    _ => return None,
                }
            }
            Outcome::Loaded(loaded) => {
                let asked = Handle::from_raw(device);
                let device = stand_in(Handle::from_raw(program), &loaded, asked)?;
                match loaded.log(device) {
                    Some(_) if name == CL_PROGRAM_BUILD_LOG => {
                        out.give(&terminated(loaded.log(asked).unwrap_or_default()))
                    }
                    _ => {
                        let (loaded, device) = (loaded.handle().raw(), device.raw());
                        call!(clGetProgramBuildInfo(
                            loaded, device, name, room, value, size
                        ))
                    }
                }
            }
        }
    });
    Some(())
}

pub unsafe fn kernel(
    call: &Call,
    kernel: cl_kernel,
    name: cl_kernel_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Option<()> {
    let out = Out(room, value, size);
    let (program, loaded) = kernels::origin(kernel)?;
    // SAFETY: these are the call's arguments.
    call.answer(unsafe {
        match name {
            CL_KERNEL_PROGRAM => out.give(&[program]),
            CL_KERNEL_ATTRIBUTES => {
                repeat(out, &loaded.facts(Handle::from_raw(kernel))?.attributes)
            }
            _ => return None,
        }
    });
    Some(())
}

pub unsafe fn argument(
    call: &Call,
    kernel: cl_kernel,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Option<()> {
    let (_, loaded) = kernels::origin(kernel)?;
    // SAFETY: the kernel has a record, so it is alive.
    let rows = &loaded.facts(unsafe { Handle::from_raw(kernel) })?.arguments;
    // Every index and every query past the known ones fails as the first of them does.
    let answers = rows.get(index as usize).or(rows.last())?;
    let query = name.wrapping_sub(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    let answer = answers.get(query as usize).or(answers.last())?;
    // SAFETY: these are the call's arguments.
    call.answer(unsafe { repeat(Out(room, value, size), answer) });
    Some(())
}
