//! Kernels, which are made from a binary program and keep the source program alive.

use std::ffi::c_char;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clamber_intercept::call::Call;
use clamber_intercept::driver::{self, Key, call, create};
use opencl_sys::*;

use super::binary_program::BinaryProgram;
use super::objects::Hold;
use super::shared;

pub struct Kernel {
    references: usize,
    pub loaded: Arc<BinaryProgram>,
    program: Hold,
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.loaded.live_kernels.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The program that the application thinks a kernel is from, and the one that it is from.
pub fn origin(kernel: cl_kernel) -> Option<(Key, Arc<BinaryProgram>)> {
    let shared = shared::lock();
    let kernel = shared.kernels.get(&kernel.addr())?;
    Some((kernel.program.handle().key(), kernel.loaded.clone()))
}

fn adopt(Key(address): Key, program: cl_program, loaded: &Arc<BinaryProgram>) -> Option<()> {
    let kernel = Kernel {
        references: 1,
        loaded: loaded.clone(),
        program: Hold::on(program)?,
    };
    loaded.live_kernels.fetch_add(1, Ordering::Relaxed);
    let stale = shared::lock().kernels.insert(address, kernel);
    drop(stale);
    Some(())
}

pub unsafe fn create(call: &Call, program: cl_program, name: *const c_char) -> Option<()> {
    let loaded = Hold::on(program)?.loaded()?;
    // SAFETY: the binary program is alive, and the name is the program's argument.
    let kernel = unsafe { create!(clCreateKernel(loaded.handle().raw(), name)) };
    let kernel = kernel.inspect_err(|&code| call.answer(Err(code))).ok()?;
    call.answer_with(CL_SUCCESS, kernel);
    adopt(Key(kernel.addr()), program, &loaded)
}

pub unsafe fn create_all(
    call: &Call,
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count_out: *mut cl_uint,
) -> Option<()> {
    let loaded = Hold::on(program)?.loaded()?;
    let mut own_count = 0;
    let count = if count_out.is_null() {
        &raw mut own_count
    } else {
        count_out
    };
    // SAFETY: the binary program is alive, and the pointers are the program's or point to a local.
    let made = unsafe {
        let result = call!(clCreateKernelsInProgram(
            loaded.handle().raw(),
            room,
            kernels,
            count
        ));
        call.answer(result);
        result.ok()?;
        driver::array(kernels, room.min(*count))
    };
    (made.iter()).try_for_each(|&kernel| adopt(Key(kernel.addr()), program, &loaded))
}

pub fn clone(call: &Call, kernel: cl_kernel) -> Option<()> {
    let (program, loaded) = origin(kernel)?;
    adopt(call.created()?, program.0 as _, &loaded)
}

pub fn retain(call: &Call, kernel: cl_kernel) -> Option<()> {
    call.forward().ok()?;
    shared::lock().kernels.get_mut(&kernel.addr())?.references += 1;
    Some(())
}

pub fn release(call: &Call, kernel: cl_kernel) -> Option<()> {
    let mut shared = shared::lock();
    let record = shared.kernels.get_mut(&kernel.addr())?;
    record.references -= 1;
    (record.references == 0).then_some(())?;
    // First, since the driver may give the address to another thread as soon as it is free.
    let record = shared.kernels.remove(&kernel.addr());
    drop(shared);
    let _ = call.forward();
    drop(record);
    Some(())
}
