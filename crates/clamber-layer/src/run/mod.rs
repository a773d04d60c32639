//! The layer's part in `clamber run`.
//!
//! The program keeps the driver's own handle to each source program, which is never built. Each
//! `build` becomes a `request`, which gets binaries from `supply` and loads them as a hidden
//! `binary_program`. Kernels come from that, and `queries` answers as if there were one program.
//!
//! Whatever cannot be imitated is left to the driver, and that program is then native for good.

// Hooks take the arguments of the functions that they cover.
#![allow(clippy::too_many_arguments)]

mod background;
mod binary_program;
mod build;
mod kernels;
mod launcher;
mod objects;
mod predictor;
mod queries;
mod readback;
mod request;
mod shared;

use clamber_intercept::attach::Layer;
use clamber_intercept::call::Interceptor;
use clamber_intercept::entries;
use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;

pub const LAYER: Layer = Layer {
    name: "run",
    has_settings: launcher::has_settings,
    install: install::<Runner>,
    attach: || {
        clamber_driver::note_compiler_settings();
        shared::survive_forks();
        background::watch_for_exit();
        launcher::attach();
    },
    exit: background::pause,
};

struct Runner;

impl Interceptor for Runner {
    type State = ();
}

/// Hooks assume of the program's pointers only what the OpenCL specification demands of it.
fn install<T: Interceptor<State = ()>>(table: &mut cl_icd_dispatch) {
    entries! {
        table, T: Interceptor<State = ()>;

        clCreateProgramWithSource: clCreateProgramWithSource_t
            // SAFETY: the function returns an object.
            => |call, _, _, _, _| objects::adopt(unsafe { call.object() }?),
        clRetainProgram: clRetainProgram_t => objects::retain_program,
        clReleaseProgram: clReleaseProgram_t => objects::release_program,
        clBuildProgram: clBuildProgram_t => build::build,
        clCompileProgram: clCompileProgram_t => build::compile,
        clLinkProgram: clLinkProgram_t => build::link,
        clGetProgramInfo: clGetProgramInfo_t => queries::program,
        clGetProgramBuildInfo: clGetProgramBuildInfo_t => queries::build,

        clCreateKernel: clCreateKernel_t => kernels::create,
        clCreateKernelsInProgram: clCreateKernelsInProgram_t => kernels::create_all,
        clCloneKernel: clCloneKernel_t => kernels::clone,
        clRetainKernel: clRetainKernel_t => kernels::retain,
        clReleaseKernel: clReleaseKernel_t => kernels::release,
        clGetKernelInfo: clGetKernelInfo_t => queries::kernel,
        clGetKernelArgInfo: clGetKernelArgInfo_t => queries::argument,
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t => predictor::launch,
    }
}
