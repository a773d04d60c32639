//! Kernels, which are made from a twin and keep its program alive.

use std::ffi::c_char;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use opencl_sys::*;

use super::objects::Hold;
use super::shared;
use super::twin::Twin;
use crate::call::{Call, Hooked};
use crate::driver::{self, Handle, call, create};

pub struct Kernel {
    references: usize,
    pub twin: Arc<Twin>,
    program: Hold,
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.twin.live_kernels.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The program that the application thinks a kernel is from, and the one that it is from.
pub fn origin(kernel: cl_kernel) -> Option<(Handle, Arc<Twin>)> {
    let shared = shared::lock();
    let kernel = shared.kernels.get(&kernel.addr())?;
    Some((kernel.program.handle(), kernel.twin.clone()))
}

fn adopt(handle: Handle, program: cl_program, twin: &Arc<Twin>) -> Hooked {
    let kernel = Kernel {
        references: 1,
        twin: twin.clone(),
        program: Hold::on(program)?,
    };
    twin.live_kernels.fetch_add(1, Ordering::Relaxed);
    let stale = shared::lock().kernels.insert(handle.0.addr(), kernel);
    drop(stale);
    Some(())
}

pub unsafe fn create(call: &Call, program: cl_program, name: *const c_char) -> Hooked {
    let twin = Hold::on(program)?.twin()?;
    // SAFETY: the twin is alive, and the name is the program's argument.
    let kernel = unsafe { create!(clCreateKernel(twin.handle().0, name)) };
    let kernel = kernel
        .inspect_err(|&code| call.answer_status(Err(code)))
        .ok()?;
    call.answer_with(CL_SUCCESS, kernel);
    adopt(kernel, program, &twin)
}

pub unsafe fn create_all(
    call: &Call,
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count_out: *mut cl_uint,
) -> Hooked {
    let twin = Hold::on(program)?.twin()?;
    let mut own_count = 0;
    let count = if count_out.is_null() {
        &raw mut own_count
    } else {
        count_out
    };
    // SAFETY: the twin is alive, and the pointers are the program's or point to a local.
    let made = unsafe {
        let result = call!(clCreateKernelsInProgram(
            twin.handle().0,
            room,
            kernels,
            count
        ));
        call.answer_status(result);
        result.ok()?;
        driver::array(kernels, room.min(*count))
    };
    (made.iter()).try_for_each(|&kernel| adopt(Handle(kernel), program, &twin))
}

pub fn clone(call: &Call, kernel: cl_kernel) -> Hooked {
    let (program, twin) = origin(kernel)?;
    adopt(call.forward().ok()?, program.0, &twin)
}

pub fn retain(call: &Call, kernel: cl_kernel) -> Hooked {
    call.forward().ok()?;
    shared::lock().kernels.get_mut(&kernel.addr())?.references += 1;
    Some(())
}

pub fn release(call: &Call, kernel: cl_kernel) -> Hooked {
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
