//! Reads from a program that the driver has built what a worker would have sent.

use std::ffi::CString;
use std::ptr::null_mut;

use clamber_build::Compiled;
use clamber_driver::KernelFacts;
use opencl_sys::*;

use crate::driver::{About, Class, Handle, Owned, call, create};

/// What the driver printed cannot be had, so a build with a warning gives `None`.
pub fn compiled(program: Handle, device: Handle) -> Option<Compiled> {
    let log = About::Build(program, device).text(CL_PROGRAM_BUILD_LOG);
    (!log.contains("warning")).then_some(())?;
    Some(Compiled {
        log: log.into_bytes(),
        binary: binary(program, device)?,
        kernels: kernel_facts(program)?,
        ..Compiled::default()
    })
}

pub fn binary(program: Handle, device: Handle) -> Option<Vec<u8>> {
    let about = About::Program(program);
    let devices: Vec<Handle> = about.list(CL_PROGRAM_DEVICES);
    let sizes: Vec<usize> = about.list(CL_PROGRAM_BINARY_SIZES);
    let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0_u8; size]));
    let mut pointers = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
    let (size, out) = (size_of_val(&pointers[..]), pointers.as_mut_ptr().cast());
    // SAFETY: the program is alive, and each pointer has the room that the driver asked for.
    unsafe {
        call!(clGetProgramInfo(
            program.0,
            CL_PROGRAM_BINARIES,
            size,
            out,
            null_mut()
        ))
    }
    .ok()?;
    let index = devices.iter().position(|&it| it == device)?;
    binaries.into_iter().nth(index).filter(|it| !it.is_empty())
}

fn kernel_facts(program: Handle) -> Option<Vec<KernelFacts>> {
    let names = About::Program(program).text(CL_PROGRAM_KERNEL_NAMES);
    let facts = names.split_terminator(';').map(|symbol| {
        let name = CString::new(symbol).ok()?;
        // SAFETY: the program is alive, and the name is a C string.
        let kernel = unsafe { create!(clCreateKernel(program.0, name.as_ptr())) }.ok()?;
        let kernel = Owned::new(kernel, Class::Kernel);
        let about = About::Kernel(kernel.handle());
        let answers = |index| {
            let about = About::Parameter(kernel.handle(), index);
            let name = |query| CL_KERNEL_ARG_ADDRESS_QUALIFIER + query as cl_uint;
            std::array::from_fn(|query| about.try_list(name(query)).map_err(|code| code.0))
        };
        Some(KernelFacts {
            symbol: symbol.to_owned(),
            arguments: (0..=about.value(CL_KERNEL_NUM_ARGS)?)
                .map(answers)
                .collect(),
            attributes: Ok(about.list(CL_KERNEL_ATTRIBUTES)),
        })
    });
    facts.collect()
}
