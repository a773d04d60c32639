//! The dispatch table: every function that can fail, and the hook for each that has one.
//!
//! Hooks are unsafe because they take the program's pointers, of which they assume only what the
//! OpenCL specification demands of it.

// Hooks take the arguments of the functions that they cover.
#![allow(clippy::too_many_arguments)]

mod events;
mod extensions;
mod images;
mod kernels;
mod memory;
mod programs;
mod queries;
mod transfers;

use opencl_sys::cl_egl::*;
use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::call::{Call, Hooked, entries};
use crate::check::objects::{EVENTS, KERNELS, MEMORY, PROGRAMS, QUEUES, Queue};
use crate::check::verdict;
use crate::registry::{release, retain};

fn create_queue(call: &Call) -> Hooked {
    Queue::adopt(call.forward().ok()?).map(drop)
}

fn set_queue_property(call: &Call, queue: cl_command_queue) -> Hooked {
    call.forward().ok()?;
    Queue::of(queue).map(|queue| queue.read_properties())
}

/// Puts the layer's functions in a table, in place of those beneath it.
pub fn install(table: &mut cl_icd_dispatch) {
    extensions::install(table);
    entries! {
        table, verdict::watch;

        clGetPlatformIDs: clGetPlatformIDs_t,
        clGetPlatformInfo: clGetPlatformInfo_t => queries::platform,
        clGetDeviceIDs: clGetDeviceIDs_t,
        clGetDeviceInfo: clGetDeviceInfo_t => queries::device,
        clCreateSubDevices: clCreateSubDevices_t,
        clCreateSubDevicesEXT: clCreateSubDevicesEXT_t,
        clRetainDevice: clRetainDevice_t,
        clRetainDeviceEXT: clRetainDeviceEXT_t,
        clReleaseDevice: clReleaseDevice_t,
        clReleaseDeviceEXT: clReleaseDeviceEXT_t,
        clGetDeviceAndHostTimer: clGetDeviceAndHostTimer_t,
        clGetHostTimer: clGetHostTimer_t,

        clCreateContext: clCreateContext_t,
        clCreateContextFromType: clCreateContextFromType_t,
        clRetainContext: clRetainContext_t,
        clReleaseContext: clReleaseContext_t,
        clGetContextInfo: clGetContextInfo_t,
        clSetContextDestructorCallback: clSetContextDestructorCallback_t,

        clCreateCommandQueue: clCreateCommandQueue_t => |call, _, _, _| create_queue(call),
        clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t
            => |call, _, _, _| create_queue(call),
        clRetainCommandQueue: clRetainCommandQueue_t => |call, it| retain(call, &QUEUES, it),
        clReleaseCommandQueue: clReleaseCommandQueue_t => |_, it| release(&QUEUES, it),
        clGetCommandQueueInfo: clGetCommandQueueInfo_t,
        clSetCommandQueueProperty: clSetCommandQueueProperty_t
            => |call, queue, _, _, _| set_queue_property(call, queue),
        clSetDefaultDeviceCommandQueue: clSetDefaultDeviceCommandQueue_t,

        clCreateBuffer: clCreateBuffer_t => memory::create_buffer,
        clCreateBufferWithProperties: clCreateBufferWithProperties_t
            => memory::create_buffer_with_properties,
        clCreateSubBuffer: clCreateSubBuffer_t => memory::create_sub_buffer,
        clCreateImage: clCreateImage_t => |call, _, _, _, _, _| memory::create(call),
        clCreateImageWithProperties: clCreateImageWithProperties_t
            => |call, _, _, _, _, _, _| memory::create(call),
        clCreateImage2D: clCreateImage2D_t => |call, _, _, _, _, _, _, _| memory::create(call),
        clCreateImage3D: clCreateImage3D_t
            => |call, _, _, _, _, _, _, _, _, _| memory::create(call),
        clCreatePipe: clCreatePipe_t,
        clRetainMemObject: clRetainMemObject_t => |call, it| retain(call, &MEMORY, it),
        clReleaseMemObject: clReleaseMemObject_t => |_, it| release(&MEMORY, it),
        clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t,
        clGetMemObjectInfo: clGetMemObjectInfo_t,
        clGetImageInfo: clGetImageInfo_t,
        clGetPipeInfo: clGetPipeInfo_t,
        clGetSupportedImageFormats: clGetSupportedImageFormats_t,

        clCreateSampler: clCreateSampler_t,
        clCreateSamplerWithProperties: clCreateSamplerWithProperties_t,
        clRetainSampler: clRetainSampler_t,
        clReleaseSampler: clReleaseSampler_t,
        clGetSamplerInfo: clGetSamplerInfo_t,

        clCreateProgramWithSource: clCreateProgramWithSource_t => programs::with_source,
        clCreateProgramWithBinary: clCreateProgramWithBinary_t => programs::with_binary,
        clCreateProgramWithIL: clCreateProgramWithIL_t
            => |call, _, _, _| programs::without_source(call, "its program is SPIR-V, not source"),
        clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t
            => |call, _, _, _, _| programs::without_source(call, "it is built into the device"),
        clRetainProgram: clRetainProgram_t => |call, it| retain(call, &PROGRAMS, it),
        clReleaseProgram: clReleaseProgram_t => |_, it| release(&PROGRAMS, it),
        clBuildProgram: clBuildProgram_t => programs::build,
        clCompileProgram: clCompileProgram_t => programs::compile,
        clLinkProgram: clLinkProgram_t => programs::link,
        clGetProgramInfo: clGetProgramInfo_t => programs::info,
        clGetProgramBuildInfo: clGetProgramBuildInfo_t => queries::build,
        clSetProgramReleaseCallback: clSetProgramReleaseCallback_t,
        clSetProgramSpecializationConstant: clSetProgramSpecializationConstant_t,
        clUnloadCompiler: clUnloadCompiler_t,
        clUnloadPlatformCompiler: clUnloadPlatformCompiler_t,

        clCreateKernel: clCreateKernel_t => kernels::create,
        clCreateKernelsInProgram: clCreateKernelsInProgram_t => kernels::create_all,
        clCloneKernel: clCloneKernel_t => kernels::clone,
        clRetainKernel: clRetainKernel_t => |call, it| retain(call, &KERNELS, it),
        clReleaseKernel: clReleaseKernel_t => |_, it| release(&KERNELS, it),
        clSetKernelArg: clSetKernelArg_t => kernels::set_argument,
        clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t
            => |call, kernel, index, _| kernels::set_pointer(call, kernel, index),
        clSetKernelExecInfo: clSetKernelExecInfo_t
            => |call, kernel, _, _, _| kernels::set_exec_info(call, kernel),
        clGetKernelInfo: clGetKernelInfo_t,
        clGetKernelArgInfo: clGetKernelArgInfo_t,
        clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
        clGetKernelSubGroupInfo: clGetKernelSubGroupInfo_t,
        clGetKernelSubGroupInfoKHR: clGetKernelSubGroupInfoKHR_t,
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t => kernels::enqueue_range,
        clEnqueueTask: clEnqueueTask_t => kernels::enqueue_task,
        clEnqueueNativeKernel: clEnqueueNativeKernel_t => kernels::enqueue_native,

        clCreateUserEvent: clCreateUserEvent_t => |call, _| events::create_user_event(call),
        clSetUserEventStatus: clSetUserEventStatus_t => events::set_status,
        clSetEventCallback: clSetEventCallback_t => events::set_callback,
        clRetainEvent: clRetainEvent_t => |call, it| retain(call, &EVENTS, it),
        clReleaseEvent: clReleaseEvent_t => |_, it| release(&EVENTS, it),
        clGetEventInfo: clGetEventInfo_t => events::info,
        clGetEventProfilingInfo: clGetEventProfilingInfo_t => events::profiling_info,
        clWaitForEvents: clWaitForEvents_t => events::wait,
        clFlush: clFlush_t,
        clFinish: clFinish_t => events::finish,
        clEnqueueMarker: clEnqueueMarker_t => events::old_marker,
        clEnqueueBarrier: clEnqueueBarrier_t => events::old_barrier,
        clEnqueueWaitForEvents: clEnqueueWaitForEvents_t => events::old_wait,
        clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t => events::marker,
        clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t => events::barrier,

        clEnqueueReadBuffer: clEnqueueReadBuffer_t => transfers::read,
        clEnqueueWriteBuffer: clEnqueueWriteBuffer_t => transfers::write,
        clEnqueueCopyBuffer: clEnqueueCopyBuffer_t => transfers::copy,
        clEnqueueFillBuffer: clEnqueueFillBuffer_t => transfers::fill,
        clEnqueueReadBufferRect: clEnqueueReadBufferRect_t => transfers::read_box,
        clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t => transfers::write_box,
        clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t => transfers::copy_box,
        clEnqueueMapBuffer: clEnqueueMapBuffer_t => transfers::map,
        clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t => transfers::unmap,
        clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t => events::after_three,

        clEnqueueReadImage: clEnqueueReadImage_t => images::read,
        clEnqueueWriteImage: clEnqueueWriteImage_t => images::write,
        clEnqueueCopyImage: clEnqueueCopyImage_t => images::copy,
        clEnqueueFillImage: clEnqueueFillImage_t => images::fill,
        clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t => images::to_buffer,
        clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t => images::from_buffer,
        clEnqueueMapImage: clEnqueueMapImage_t => images::map,

        clEnqueueSVMFree: clEnqueueSVMFree_t => events::after_four,
        clEnqueueSVMMemFill: clEnqueueSVMMemFill_t => events::after_four,
        clEnqueueSVMMigrateMem: clEnqueueSVMMigrateMem_t => events::after_four,
        clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t => events::blocking_after_three,
        clEnqueueSVMMap: clEnqueueSVMMap_t => events::blocking_after_three,
        clEnqueueSVMUnmap: clEnqueueSVMUnmap_t => events::after_one,

        clCreateFromGLBuffer: clCreateFromGLBuffer_t => |call, _, _, _| memory::create(call),
        clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t
            => |call, _, _, _| memory::create(call),
        clCreateFromGLTexture: clCreateFromGLTexture_t
            => |call, _, _, _, _, _| memory::create(call),
        clCreateFromGLTexture2D: clCreateFromGLTexture2D_t
            => |call, _, _, _, _, _| memory::create(call),
        clCreateFromGLTexture3D: clCreateFromGLTexture3D_t
            => |call, _, _, _, _, _| memory::create(call),
        clCreateFromEGLImageKHR: clCreateFromEGLImageKHR_t
            => |call, _, _, _, _, _| memory::create(call),
        clGetGLObjectInfo: clGetGLObjectInfo_t,
        clGetGLTextureInfo: clGetGLTextureInfo_t,
        clGetGLContextInfoKHR: clGetGLContextInfoKHR_t,
        clCreateEventFromGLsyncKHR: clCreateEventFromGLsyncKHR_t,
        clCreateEventFromEGLSyncKHR: clCreateEventFromEGLSyncKHR_t,
        clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t => events::after_two,
        clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t => events::after_two,
        clEnqueueAcquireEGLObjectsKHR: clEnqueueAcquireEGLObjectsKHR_t => events::after_two,
        clEnqueueReleaseEGLObjectsKHR: clEnqueueReleaseEGLObjectsKHR_t => events::after_two,
    }
}
