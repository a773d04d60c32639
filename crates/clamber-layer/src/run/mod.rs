//! The layer's part in `clamber run`.
//!
//! The program keeps the driver's own handle to each source program, which is never built. Each
//! `build` becomes an `order`, which gets binaries from `supply` and makes a hidden `twin` of them.
//! Kernels come from the twin, and `queries` answers as if there were only one program.
//!
//! Whatever cannot be imitated is left to the driver, and that program is then native for good.

// Hooks take the arguments of the functions that they cover.
#![allow(clippy::too_many_arguments)]

mod background;
mod build;
mod forecast;
mod kernels;
mod launcher;
mod objects;
mod order;
mod queries;
mod readback;
mod shared;
mod supply;
mod twin;

use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::Tool;
use crate::call::entries;

pub const TOOL: Tool = Tool {
    name: "run",
    has_settings: launcher::has_settings,
    install,
    attach: || {
        clamber_driver::note_compiler_settings();
        shared::survive_forks();
        background::watch_for_exit();
        launcher::attach();
    },
    deinit: background::pause,
};

/// Hooks assume of the program's pointers only what the OpenCL specification demands of it.
fn install(table: &mut cl_icd_dispatch) {
    entries! {
        table;

        clCreateProgramWithSource: clCreateProgramWithSource_t
            => |call, _, _, _, _| objects::adopt(call.forward().ok()?),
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
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t => forecast::launch,
    }
}
