//! Answers about a program that has a twin, as the driver would have given them without one.
//!
//! Whatever is not answered here reaches the program's own handle.

use std::ffi::c_void;

use opencl_sys::*;

use super::kernels;
use super::objects::{Hold, Outcome};
use super::twin::Twin;
use crate::call::{Call, Hooked};
use crate::driver::{self, About, Code, Handle, Out, Plain, call};

impl Out {
    /// Gives what the driver answered in a worker.
    ///
    /// # Safety
    /// As for [`give`](Self::give).
    unsafe fn repeat(self, answer: &Result<Vec<u8>, cl_int>) -> Result<(), Code> {
        let answer = answer.as_ref().map_err(|&code| Code(code))?;
        // SAFETY: the caller's promise.
        unsafe { self.give(answer) }
    }
}

fn terminated(text: &[u8]) -> Vec<u8> {
    [text.strip_suffix(b"\0").unwrap_or(text), b"\0"].concat()
}

/// The binary for each device of the program, which may have more than the twin.
fn binaries(program: Handle, twin: &Twin) -> Vec<Vec<u8>> {
    let devices: Vec<Handle> = About::Program(program).list(CL_PROGRAM_DEVICES);
    devices.into_iter().map(|it| twin.binary(it)).collect()
}

/// # Safety
/// `out` must be the arguments of a query for `CL_PROGRAM_BINARIES`.
unsafe fn give_binaries(binaries: &[Vec<u8>], out: Out) -> Result<(), Code> {
    let mut places = vec![Handle::ZERO; binaries.len()];
    // SAFETY: the program's array is read only if it has a pointer for each device. Each is null,
    // or has the room that the query for sizes asked for.
    unsafe {
        if !out.1.is_null() && out.0 >= size_of_val(&places[..]) {
            places = driver::array(out.1.cast(), binaries.len() as cl_uint).to_vec();
        }
        for (place, binary) in places.iter().zip(binaries) {
            if !place.0.is_null() {
                place.0.copy_from(binary.as_ptr().cast(), binary.len());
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
) -> Hooked {
    let out = Out(room, value, size);
    (!matches!(name, CL_PROGRAM_CONTEXT | CL_PROGRAM_SOURCE | CL_PROGRAM_IL)).then_some(())?;
    let program = Hold::on(program)?;
    let twin = program.twin();
    if name == CL_PROGRAM_REFERENCE_COUNT {
        let count: cl_uint = About::Program(program.handle()).value(name)?;
        // The record has one of its own.
        let count = count - 1 + twin.map_or(0, |twin| twin.driver_references());
        // SAFETY: these are the call's arguments.
        call.answer_status(unsafe { out.give(&[count]) });
        return Some(());
    }
    let twin = twin?;
    // SAFETY: the twin is alive, and the rest are the call's arguments.
    call.answer_status(unsafe {
        match name {
            CL_PROGRAM_NUM_DEVICES | CL_PROGRAM_DEVICES => return None,
            CL_PROGRAM_BINARY_SIZES => {
                let binaries = binaries(program.handle(), &twin);
                out.give(&Vec::from_iter(binaries.iter().map(Vec::len)))
            }
            CL_PROGRAM_BINARIES => give_binaries(&binaries(program.handle(), &twin), out),
            _ => call!(clGetProgramInfo(twin.handle().0, name, room, value, size)),
        }
    });
    Some(())
}

/// The device to ask the twin about. `None` if the program is to look unbuilt for this one.
fn stand_in(program: Handle, twin: &Twin, device: Handle) -> Option<Handle> {
    let all = || About::Program(program).list::<Handle>(CL_PROGRAM_DEVICES);
    if twin.order.position(device).is_some() || !all().contains(&device) {
        return Some(device);
    }
    let is_shared = twin.order.vendor().keeps_one_build();
    is_shared.then(|| twin.order.devices[0])
}

pub unsafe fn build(
    call: &Call,
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> Hooked {
    let out = Out(room, value, size);
    // SAFETY: the twin is alive, and the rest are the call's arguments.
    call.answer_status(unsafe {
        match Hold::on(program)?.outcome() {
            Outcome::Unbuilt | Outcome::Native => return None,
            Outcome::Lost(order, log) => match order.position(Handle(device)).and(Some(name))? {
                CL_PROGRAM_BUILD_STATUS => out.give(&[CL_BUILD_ERROR]),
                CL_PROGRAM_BUILD_LOG => out.give(&terminated(log.as_bytes())),
                CL_PROGRAM_BUILD_OPTIONS => out.give(
                    order
                        .options
                        .as_deref()
                        .unwrap_or_default()
                        .to_bytes_with_nul(),
                ),
                _ => return None,
            },
            Outcome::Twinned(twin) => {
                let asked = Handle(device);
                let device = stand_in(Handle(program), &twin, asked)?;
                match twin.log(device) {
                    Some(_) if name == CL_PROGRAM_BUILD_LOG => {
                        out.give(&terminated(twin.log(asked).unwrap_or_default()))
                    }
                    _ => {
                        let (twin, device) = (twin.handle().0, device.0);
                        call!(clGetProgramBuildInfo(twin, device, name, room, value, size))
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
) -> Hooked {
    let out = Out(room, value, size);
    let (program, twin) = kernels::origin(kernel)?;
    // SAFETY: these are the call's arguments.
    call.answer_status(unsafe {
        match name {
            CL_KERNEL_PROGRAM => out.give(&[program]),
            CL_KERNEL_ATTRIBUTES => out.repeat(&twin.facts(Handle(kernel))?.attributes),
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
) -> Hooked {
    let (_, twin) = kernels::origin(kernel)?;
    let rows = &twin.facts(Handle(kernel))?.arguments;
    // Every index and every query past the known ones fails as the first of them does.
    let answers = rows.get(index as usize).or(rows.last())?;
    let query = name.wrapping_sub(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    let answer = answers.get(query as usize).or(answers.last())?;
    // SAFETY: these are the call's arguments.
    call.answer_status(unsafe { Out(room, value, size).repeat(answer) });
    Some(())
}
