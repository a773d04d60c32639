//! Programs that the layer makes for itself.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::{Class, Code, Handle, InfoQuery, Key, Owned, call, counted, create};

fn c_string(text: &str) -> Result<CString, Code> {
    CString::new(text).map_err(|_| Code(CL_INVALID_VALUE))
}

pub fn with_source(context: Handle, text: &str) -> Result<Owned, Code> {
    let text = c_string(text)?;
    // SAFETY: the context is alive, and the source is one C string.
    unsafe {
        let program = create!(clCreateProgramWithSource(
            context.raw(),
            1,
            &mut text.as_ptr(),
            null()
        ))?;
        Ok(Owned::new(program, Class::Program))
    }
}

/// `binary` must be what [`binary`] gave for such a device. Drivers hardly check it.
pub fn with_binary(context: Handle, device: Handle, binary: &[u8]) -> Result<Owned, Code> {
    // SAFETY: the handles are alive, and there is one binary of that length for the one device.
    unsafe {
        let program = create!(clCreateProgramWithBinary(
            context.raw(),
            1,
            &device.raw(),
            &binary.len(),
            &mut binary.as_ptr(),
            null_mut()
        ))?;
        Ok(Owned::new(program, Class::Program))
    }
}

pub fn build(program: &Owned, device: Handle, options: &str) -> Result<(), Code> {
    let options = c_string(options)?;
    let (it, flags) = (program.raw(), options.as_ptr());
    // SAFETY: the handles are alive, and the options are a C string.
    unsafe {
        call!(clBuildProgram(
            it,
            1,
            &device.raw(),
            flags,
            None,
            null_mut()
        ))
    }
}

pub fn compile(program: &Owned, device: Handle, options: &str) -> Result<(), Code> {
    let options = c_string(options)?;
    let (it, flags) = (program.raw(), options.as_ptr());
    // SAFETY: the handles are alive, and the options are a C string.
    unsafe {
        call!(clCompileProgram(
            it,
            1,
            &device.raw(),
            flags,
            0,
            null(),
            null_mut(),
            None,
            null_mut()
        ))
    }
}

pub fn link(context: Handle, device: Handle, objects: &[Owned]) -> Result<Owned, Code> {
    let handles = Vec::from_iter(objects.iter().map(Owned::handle));
    let (count, inputs) = counted(&handles);
    // SAFETY: the handles are alive.
    unsafe {
        let linked = create!(clLinkProgram(
            context.raw(),
            1,
            &device.raw(),
            null(),
            count,
            inputs,
            None,
            null_mut()
        ))?;
        Ok(Owned::new(linked, Class::Program))
    }
}

/// The names of a built program's kernels, as the driver reports them.
pub fn kernel_names(program: Handle) -> Vec<String> {
    let names = InfoQuery::Program(program).text(CL_PROGRAM_KERNEL_NAMES);
    names.split_terminator(';').map(str::to_owned).collect()
}

pub fn kernel(program: Handle, name: &str) -> Result<Owned, Code> {
    let name = c_string(name)?;
    // SAFETY: the program is alive, and the name is a C string.
    unsafe {
        let kernel = create!(clCreateKernel(program.raw(), name.as_ptr()))?;
        Ok(Owned::new(kernel, Class::Kernel))
    }
}

/// A program's binary for one of its devices.
pub fn binary(program: Handle, device: Handle) -> Option<Vec<u8>> {
    let info = InfoQuery::Program(program);
    let devices: Vec<Key> = info.list(CL_PROGRAM_DEVICES);
    let sizes: Vec<usize> = info.list(CL_PROGRAM_BINARY_SIZES);
    let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0_u8; size]));
    let mut pointers = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
    let (size, out) = (size_of_val(&pointers[..]), pointers.as_mut_ptr().cast());
    // SAFETY: the program is alive, and each pointer has the room that the driver asked for.
    unsafe {
        call!(clGetProgramInfo(
            program.raw(),
            CL_PROGRAM_BINARIES,
            size,
            out,
            null_mut()
        ))
    }
    .ok()?;
    let index = devices.iter().position(|&it| it == device.key())?;
    binaries.into_iter().nth(index).filter(|it| !it.is_empty())
}
