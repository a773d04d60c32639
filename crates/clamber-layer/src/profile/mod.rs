//! The layer's part in `clamber profile`.
//!
//! The hooks time the program's calls and write what happened to the channel, for the
//! launcher to analyse. `queues` turns event profiling on unseen, `commands` gives each command an
//! event and collects its times, and `contents` hashes what passes between host and device.
//!
//! Hooks are unsafe because they take the program's pointers, of which they assume only what the
//! OpenCL specification demands of it.

// Hooks take the arguments of the functions that they cover.
#![allow(clippy::too_many_arguments)]

mod builds;
mod commands;
mod contents;
mod images;
mod kernels;
mod memory;
mod process;
mod programs;
mod queues;
mod source;
mod transfers;
mod waits;

use clamber_profile::event::{self, Event};
use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::Tool;
use crate::call::{Call, Hooked, entries, guard};
use crate::interpreter::python;
use crate::registry::{release, retain};
use process::{process, record};

pub const TOOL: Tool = Tool {
    name: "profile",
    has_settings: || true,
    install,
    attach: process::attach,
    deinit: || commands::collect_last(),
};

fn watch(call: &Call, hook: &dyn Fn()) {
    // Without the hook, advice lacks only the program's lines.
    let _ = python::enter(call.name, false);
    if guard(hook).is_none() {
        let name = call.name;
        let reason = format!("Clamber failed while it watched {name}, which is a bug in Clamber");
        record(Event::Gap(reason));
    }
}

fn set_up(call: &Call) -> Hooked {
    let (span, _) = process::timed(|| call.forward());
    record(Event::Call(event::Call::SetUp, span));
    Some(())
}

fn install(table: &mut cl_icd_dispatch) {
    entries! {
        table, watch;

        clGetDeviceIDs: clGetDeviceIDs_t => |call, _, _, _, _, _| set_up(call),
        clCreateContext: clCreateContext_t => |call, _, _, _, _, _| set_up(call),
        clCreateContextFromType: clCreateContextFromType_t => |call, _, _, _, _| set_up(call),
        clReleaseContext: clReleaseContext_t => |call, _| waits::may_wait(call),

        clCreateCommandQueue: clCreateCommandQueue_t => queues::create,
        clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t
            => queues::create_with_properties,
        clGetCommandQueueInfo: clGetCommandQueueInfo_t => queues::info,
        clSetCommandQueueProperty: clSetCommandQueueProperty_t => queues::set_property,
        clReleaseCommandQueue: clReleaseCommandQueue_t => |call, _| waits::may_wait(call),

        clCreateBuffer: clCreateBuffer_t
            => |call, _, flags, _, host| memory::create_buffer(call, flags, host),
        clCreateBufferWithProperties: clCreateBufferWithProperties_t
            => |call, _, _, flags, _, host| memory::create_buffer(call, flags, host),
        clCreateSubBuffer: clCreateSubBuffer_t => |call, _, _, _, _| memory::create_part(call),
        clCreateImage: clCreateImage_t => images::create,
        clCreateImageWithProperties: clCreateImageWithProperties_t
            => images::create_with_properties,
        clCreateImage2D: clCreateImage2D_t => images::create_2d,
        clCreateImage3D: clCreateImage3D_t => images::create_3d,
        clRetainMemObject: clRetainMemObject_t => |call, it| retain(call, &process().memory, it),
        clReleaseMemObject: clReleaseMemObject_t => |_, it| memory::release(it),
        clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t
            => |_, _, _, _| waits::has_callback(),

        clCreateProgramWithSource: clCreateProgramWithSource_t => programs::with_source,
        clCreateProgramWithBinary: clCreateProgramWithBinary_t => programs::with_binary,
        clCreateProgramWithIL: clCreateProgramWithIL_t => |call, _, _, _| programs::opaque(call),
        clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t
            => |call, _, _, _, _| programs::opaque(call),
        clRetainProgram: clRetainProgram_t => |call, it| retain(call, &process().programs, it),
        clReleaseProgram: clReleaseProgram_t => |_, it| release(&process().programs, it),
        clBuildProgram: clBuildProgram_t => builds::build,
        clCompileProgram: clCompileProgram_t => builds::compile,
        clLinkProgram: clLinkProgram_t => builds::link,

        clCreateKernel: clCreateKernel_t => |call, program, _| kernels::create(call, program),
        clCreateKernelsInProgram: clCreateKernelsInProgram_t => kernels::create_all,
        clCloneKernel: clCloneKernel_t => kernels::clone,
        clRetainKernel: clRetainKernel_t => |call, it| retain(call, &process().kernels, it),
        clReleaseKernel: clReleaseKernel_t => |_, it| release(&process().kernels, it),
        clSetKernelArg: clSetKernelArg_t => kernels::set_argument,
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t => kernels::enqueue_range,
        clEnqueueTask: clEnqueueTask_t => kernels::enqueue_task,
        clEnqueueNativeKernel: clEnqueueNativeKernel_t => kernels::enqueue_native,

        clFinish: clFinish_t => |call, _| waits::wait(call, event::Call::Finish),
        clWaitForEvents: clWaitForEvents_t => |call, _, _| waits::wait(call, event::Call::Wait),
        clGetEventInfo: clGetEventInfo_t => |call, _, name, _, _, _| waits::event_info(call, name),
        clGetEventProfilingInfo: clGetEventProfilingInfo_t
            => |call, event, _, _, _, _| waits::profiling_info(call, event),
        clSetEventCallback: clSetEventCallback_t => |_, _, _, _, _| waits::has_callback(),
        clCreateUserEvent: clCreateUserEvent_t => |call, _| waits::count_user_event(call, 1),
        clSetUserEventStatus: clSetUserEventStatus_t
            => |call, _, _| waits::count_user_event(call, -1),

        clEnqueueReadBuffer: clEnqueueReadBuffer_t => transfers::read,
        clEnqueueWriteBuffer: clEnqueueWriteBuffer_t => transfers::write,
        clEnqueueCopyBuffer: clEnqueueCopyBuffer_t => transfers::copy,
        clEnqueueFillBuffer: clEnqueueFillBuffer_t => transfers::fill,
        clEnqueueReadBufferRect: clEnqueueReadBufferRect_t => transfers::read_box,
        clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t => transfers::write_box,
        clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t => transfers::copy_box,
        clEnqueueMapBuffer: clEnqueueMapBuffer_t => memory::map,
        clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t => memory::unmap,

        clEnqueueReadImage: clEnqueueReadImage_t => images::read,
        clEnqueueWriteImage: clEnqueueWriteImage_t => images::write,
        clEnqueueCopyImage: clEnqueueCopyImage_t => images::copy,
        clEnqueueFillImage: clEnqueueFillImage_t => images::fill,
        clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t => images::to_buffer,
        clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t => images::from_buffer,
        clEnqueueMapImage: clEnqueueMapImage_t => images::map,

        clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t => transfers::copy_shared,
        clEnqueueSVMMemFill: clEnqueueSVMMemFill_t => transfers::fill_shared,
        clEnqueueSVMMap: clEnqueueSVMMap_t => transfers::map_shared,
        clEnqueueSVMUnmap: clEnqueueSVMUnmap_t => transfers::unmap_shared,
        clEnqueueSVMFree: clEnqueueSVMFree_t => |_, _, _, _, _, _, _, _, _| waits::has_callback(),
    }
}
