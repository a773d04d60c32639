//! The dispatch table: every function that can fail, and how each is decoded.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use opencl_sys::cl_egl::*;
use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::Work::{self, Barrier, Fill, Free, Map, Marker, Other, Read, Shared, Write};
use super::command::{Pitches, enqueue};
use super::queries::query;
use super::{Call, Host, Place, SharedOperation, Source, Step, WaitList, tell};
use super::{builds, events, extensions, kernels, memory, queues, transfers};
use crate::Request::*;
use crate::driver::{Handle, InfoQuery, Key, Out, source};
use crate::launch::NdRange;
use crate::objects::{Origin, Registry};
use crate::{Tool, entries};

/// Gives each function a decoder, which names the arguments that it needs.
macro_rules! decode {
    ($table:ident, $call:ident; $(
        $name:ident: $alias:ident($($argument:pat_param),*) => $body:expr;
    )*) => {
        entries! {
            $table, T: Tool;
            // SAFETY: each decoder gets the arguments of the current call.
            $($name: $alias => |$call, $($argument),*| unsafe { $body },)*
        }
    };
}

/// The same for commands, from the arguments between the queue and the wait list to their work.
macro_rules! commands {
    (@blocks) => { CL_FALSE };
    (@blocks $blocks:ident) => { $blocks };
    ($table:ident; $(
        $name:ident: $alias:ident($($argument:pat_param),*) $(if $blocks:ident)? => $work:expr;
    )*) => {
        decode! { $table, call; $(
            $name: $alias(queue, $($argument,)* count, list, event) => {
                let (blocks, waits) = (commands!(@blocks $($blocks)?), WaitList::new(count, list));
                enqueue::<T>(call, handle(queue), blocks, waits, Some(event), || $work)
            };
        )* }
    };
}

unsafe fn handle<'a>(argument: *mut c_void) -> Handle<'a> {
    // SAFETY: the program is itself giving it to the driver.
    unsafe { Handle::from_raw(argument) }
}

fn key(argument: *mut c_void) -> Key {
    Key(argument.addr())
}

fn retain<T: Tool, R>(call: &Call<T>, records: &Registry<R>, it: *mut c_void) -> Option<()> {
    call.forward().ok().map(|()| records.retain(key(it)))
}

fn release<R>(records: &Registry<R>, it: *mut c_void) -> Option<()> {
    records.release(key(it)).map(drop)
}

fn foreign<T: Tool>(call: &Call<T>, flags: cl_mem_flags) -> Option<()> {
    memory::create::<T>(call, Source::Foreign, flags, null_mut())
}

/// Puts the functions that decode for a tool in a table, in place of the next layer's.
#[allow(
    unused_unsafe,
    unused_variables,
    reason = "not every decoder needs the call"
)]
pub fn install<T: Tool>(table: &mut cl_icd_dispatch) {
    extensions::install::<T>(table);
    decode! {
        table, call;

        clGetDeviceIDs: clGetDeviceIDs_t(_, _, _, _, _) => tell::<T>(call, SetUp);
        clCreateContext: clCreateContext_t(_, _, _, _, _) => tell::<T>(call, SetUp);
        clCreateContextFromType: clCreateContextFromType_t(_, _, _, _) => tell::<T>(call, SetUp);
        clReleaseContext: clReleaseContext_t(_) => tell::<T>(call, MayFinish);

        clGetPlatformInfo: clGetPlatformInfo_t(it, name, room, out, size)
            => query::<T>(call, InfoQuery::Platform(handle(it)), name, Out(room, out, size));
        clGetDeviceInfo: clGetDeviceInfo_t(it, name, room, out, size)
            => query::<T>(call, InfoQuery::Device(handle(it)), name, Out(room, out, size));
        clGetProgramInfo: clGetProgramInfo_t(it, name, room, out, size)
            => query::<T>(call, InfoQuery::Program(handle(it)), name, Out(room, out, size));
        clGetProgramBuildInfo: clGetProgramBuildInfo_t(it, device, name, room, out, size)
            => query::<T>(
                call, InfoQuery::Build(handle(it), handle(device)), name, Out(room, out, size)
            );
        clGetEventInfo: clGetEventInfo_t(it, name, room, out, size)
            => query::<T>(call, InfoQuery::Event(handle(it)), name, Out(room, out, size));
        clGetEventProfilingInfo: clGetEventProfilingInfo_t(it, name, room, out, size)
            => queues::event_times::<T>(call, handle(it), name, Out(room, out, size));

        clCreateCommandQueue: clCreateCommandQueue_t(_, _, properties)
            => queues::create::<T>(call, properties);
        clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t(
            context, device, list
        )
            => queues::create_with_list::<T>(call, context, device, list);
        clRetainCommandQueue: clRetainCommandQueue_t(it)
            => retain::<T, _>(call, &T::objects().queues, it);
        clReleaseCommandQueue: clReleaseCommandQueue_t(it)
            => { release(&T::objects().queues, it); tell::<T>(call, MayFinish) };
        clGetCommandQueueInfo: clGetCommandQueueInfo_t(it, name, room, out, size)
            => queues::info::<T>(call, handle(it), name, Out(room, out, size));
        clSetCommandQueueProperty: clSetCommandQueueProperty_t(it, properties, enable, old)
            => queues::set_property::<T>(call, handle(it), properties, enable, old);

        clCreateBuffer: clCreateBuffer_t(context, flags, size, host)
            => memory::create::<T>(
                call, memory::buffer(handle(context), null(), size), flags, host
            );
        clCreateBufferWithProperties: clCreateBufferWithProperties_t(
            context, list, flags, size, host
        )
            => memory::create::<T>(call, memory::buffer(handle(context), list, size), flags, host);
        clCreateSubBuffer: clCreateSubBuffer_t(it, flags, kind, region)
            => memory::create::<T>(
                call, memory::sub_buffer(handle(it), kind, region), flags, null_mut()
            );
        clCreateImage: clCreateImage_t(_, flags, _, description, host)
            => memory::create::<T>(call, memory::image(description), flags, host);
        clCreateImageWithProperties: clCreateImageWithProperties_t(
            _, _, flags, _, description, host
        )
            => memory::create::<T>(call, memory::image(description), flags, host);
        clCreateImage2D: clCreateImage2D_t(_, flags, _, _, _, row, host)
            => memory::create::<T>(call, Source::Image([row, 0]), flags, host);
        clCreateImage3D: clCreateImage3D_t(_, flags, _, _, _, _, row, slice, host)
            => memory::create::<T>(call, Source::Image([row, slice]), flags, host);
        clCreateFromGLBuffer: clCreateFromGLBuffer_t(_, flags, _) => foreign::<T>(call, flags);
        clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t(_, flags, _)
            => foreign::<T>(call, flags);
        clCreateFromGLTexture: clCreateFromGLTexture_t(_, flags, _, _, _)
            => foreign::<T>(call, flags);
        clCreateFromGLTexture2D: clCreateFromGLTexture2D_t(_, flags, _, _, _)
            => foreign::<T>(call, flags);
        clCreateFromGLTexture3D: clCreateFromGLTexture3D_t(_, flags, _, _, _)
            => foreign::<T>(call, flags);
        clCreateFromEGLImageKHR: clCreateFromEGLImageKHR_t(_, _, _, flags, _)
            => foreign::<T>(call, flags);
        clRetainMemObject: clRetainMemObject_t(it)
            => retain::<T, _>(call, &T::objects().memory, it);
        clReleaseMemObject: clReleaseMemObject_t(it) => memory::release::<T>(call, key(it));
        clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t(_, _, _)
            => tell::<T>(call, MemoryCallback);

        clCreateProgramWithSource: clCreateProgramWithSource_t(_, count, strings, lengths)
            => builds::create::<T>(call, || Origin::Source(source(count, strings, lengths)));
        clCreateProgramWithBinary: clCreateProgramWithBinary_t(
            _, count, devices, lengths, starts, _
        )
            => builds::create::<T>(call, || builds::binaries(count, devices, lengths, starts));
        clCreateProgramWithIL: clCreateProgramWithIL_t(_, _, _)
            => builds::create::<T>(call, || Origin::Intermediate);
        clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t(_, _, _, _)
            => builds::create::<T>(call, || Origin::BuiltIn);
        clRetainProgram: clRetainProgram_t(it) => retain::<T, _>(call, &T::objects().programs, it);
        clReleaseProgram: clReleaseProgram_t(it) => release(&T::objects().programs, it);
        clBuildProgram: clBuildProgram_t(it, count, devices, options, notify, data)
            => builds::build::<T>(
                call, Step::Build(T::objects().program(handle(it))?), (count, devices), options,
                (notify, data)
            );
        clCompileProgram: clCompileProgram_t(
            it, count, devices, options, header_count, headers, names, notify, data
        )
            => builds::build::<T>(
                call, builds::compile(handle(it), header_count, headers, names)?, (count, devices),
                options, (notify, data)
            );
        clLinkProgram: clLinkProgram_t(
            context, count, devices, options, input_count, inputs, notify, data
        )
            => builds::build::<T>(
                call, Step::Link(handle(context), builds::inputs::<T>(input_count, inputs)),
                (count, devices), options, (notify, data)
            );

        clCreateKernel: clCreateKernel_t(program, name)
            => kernels::create::<T>(call, handle(program), name);
        clCreateKernelsInProgram: clCreateKernelsInProgram_t(program, room, out, count)
            => kernels::create_all::<T>(call, handle(program), room, out, count);
        clCloneKernel: clCloneKernel_t(it) => kernels::clone::<T>(call, key(it));
        clRetainKernel: clRetainKernel_t(it) => retain::<T, _>(call, &T::objects().kernels, it);
        clReleaseKernel: clReleaseKernel_t(it) => release(&T::objects().kernels, it);
        clSetKernelArg: clSetKernelArg_t(it, index, size, value)
            => kernels::set_argument::<T>(call, handle(it), index, size, value);
        clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t(it, index, pointer)
            => { call.forward().ok()?; kernels::set_pointer::<T>(key(it), index, pointer.addr()) };
        clSetKernelExecInfo: clSetKernelExecInfo_t(it, _, _, _)
            => kernels::set_exec_info::<T>(call, key(it));

        clCreateUserEvent: clCreateUserEvent_t(_) => tell::<T>(call, NewUserEvent);
        clSetUserEventStatus: clSetUserEventStatus_t(it, status)
            => tell::<T>(call, SetEventStatus(key(it), status));
        clSetEventCallback: clSetEventCallback_t(it, status, function, data)
            => events::set_callback::<T>(call, handle(it), status, function, data);
        clRetainEvent: clRetainEvent_t(it) => retain::<T, _>(call, &T::objects().events, it);
        clReleaseEvent: clReleaseEvent_t(it) => release(&T::objects().events, it);
        clWaitForEvents: clWaitForEvents_t(count, list)
            => tell::<T>(call, Wait(WaitList::new(count, list)));
        clFinish: clFinish_t(it) => tell::<T>(call, Finish(T::objects().queue(handle(it))?));

        clEnqueueMarker: clEnqueueMarker_t(it, event)
            => enqueue::<T>(
                call, handle(it), CL_FALSE, WaitList::default(), Some(event), || Marker
            );
        clEnqueueBarrier: clEnqueueBarrier_t(it)
            => enqueue::<T>(call, handle(it), CL_FALSE, WaitList::default(), None, || Barrier);
        clEnqueueWaitForEvents: clEnqueueWaitForEvents_t(it, count, list)
            => enqueue::<T>(
                call, handle(it), CL_FALSE, WaitList::new(count, list), None, || Barrier
            );
    }
    commands! {
        table;

        clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t() => Marker;
        clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t() => Barrier;
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t(it, dimensions, offset, global, local)
            => kernels::launch(handle(it), kernels::range(dimensions, [offset, global, local]));
        clEnqueueTask: clEnqueueTask_t(it)
            => kernels::launch(handle(it), NdRange { is_task: true, ..NdRange::ONE });
        clEnqueueNativeKernel: clEnqueueNativeKernel_t(_, _, _, count, buffers, _)
            => kernels::native(count, buffers);

        clEnqueueReadBuffer: clEnqueueReadBuffer_t(it, blocks, at, size, host) if blocks
            => Read(Place::range(it, at, size), Host::run(host));
        clEnqueueWriteBuffer: clEnqueueWriteBuffer_t(it, blocks, at, size, host) if blocks
            => Write(Place::range(it, at, size), Host::run(host));
        clEnqueueCopyBuffer: clEnqueueCopyBuffer_t(source, target, from, to, size)
            => Work::Copy(Place::range(source, from, size), Place::range(target, to, size));
        clEnqueueFillBuffer: clEnqueueFillBuffer_t(it, _, width, at, size)
            => Fill(Place::range(it, at, size), Some(width));
        clEnqueueReadBufferRect: clEnqueueReadBufferRect_t(
            it, blocks, at, host_at, size, row, slice, host_row, host_slice, host
        ) if blocks
            => Read(
                Place::rect(it, at, size, [row, slice]),
                Host::rect(host, host_at, size, [host_row, host_slice])
            );
        clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t(
            it, blocks, at, host_at, size, row, slice, host_row, host_slice, host
        ) if blocks
            => Write(
                Place::rect(it, at, size, [row, slice]),
                Host::rect(host, host_at, size, [host_row, host_slice])
            );
        clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t(
            source, target, from, to, size, row, slice, to_row, to_slice
        )
            => Work::Copy(
                Place::rect(source, from, size, [row, slice]),
                Place::rect(target, to, size, [to_row, to_slice])
            );
        clEnqueueMapBuffer: clEnqueueMapBuffer_t(it, blocks, flags, at, size) if blocks
            => Map(Place::range(it, at, size), flags, Pitches([null_mut(); 2]));
        clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t(it, pointer)
            => transfers::unmap(it, pointer);

        clEnqueueReadImage: clEnqueueReadImage_t(it, blocks, at, size, row, slice, host) if blocks
            => Place::pixels(it, at, size).with_host(Read, host, [row, slice]);
        clEnqueueWriteImage: clEnqueueWriteImage_t(it, blocks, at, size, row, slice, host) if blocks
            => Place::pixels(it, at, size).with_host(Write, host, [row, slice]);
        clEnqueueCopyImage: clEnqueueCopyImage_t(source, target, from, to, size)
            => Work::Copy(Place::pixels(source, from, size), Place::pixels(target, to, size));
        clEnqueueFillImage: clEnqueueFillImage_t(it, _, at, size)
            => Fill(Place::pixels(it, at, size), None);
        clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t(it, buffer, at, size, offset)
            => transfers::packed(Place::pixels(it, at, size), buffer, offset, false);
        clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t(buffer, it, offset, at, size)
            => transfers::packed(Place::pixels(it, at, size), buffer, offset, true);
        clEnqueueMapImage: clEnqueueMapImage_t(it, blocks, flags, at, size, row, slice) if blocks
            => Map(Place::pixels(it, at, size), flags, Pitches([row, slice]));

        clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t(blocks, _, _, size) if blocks
            => Shared(SharedOperation::Copy, size as u64);
        clEnqueueSVMMemFill: clEnqueueSVMMemFill_t(_, _, _, size)
            => Shared(SharedOperation::Fill, size as u64);
        clEnqueueSVMMap: clEnqueueSVMMap_t(blocks, _, _, size) if blocks
            => Shared(SharedOperation::Map, size as u64);
        clEnqueueSVMUnmap: clEnqueueSVMUnmap_t(_) => Shared(SharedOperation::Unmap, 0);
        clEnqueueSVMFree: clEnqueueSVMFree_t(_, _, _, _) => Free;
        clEnqueueSVMMigrateMem: clEnqueueSVMMigrateMem_t(_, _, _, _) => Other;
        clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t(_, _, _) => Other;
        clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t(_, _) => Other;
        clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t(_, _) => Other;
        clEnqueueAcquireEGLObjectsKHR: clEnqueueAcquireEGLObjectsKHR_t(_, _) => Other;
        clEnqueueReleaseEGLObjectsKHR: clEnqueueReleaseEGLObjectsKHR_t(_, _) => Other;
    }
    // Of these a tool learns only the name and the status.
    entries! {
        table, T: Tool;

        clGetPlatformIDs: clGetPlatformIDs_t,
        clCreateSubDevices: clCreateSubDevices_t,
        clCreateSubDevicesEXT: clCreateSubDevicesEXT_t,
        clRetainDevice: clRetainDevice_t,
        clRetainDeviceEXT: clRetainDeviceEXT_t,
        clReleaseDevice: clReleaseDevice_t,
        clReleaseDeviceEXT: clReleaseDeviceEXT_t,
        clGetDeviceAndHostTimer: clGetDeviceAndHostTimer_t,
        clGetHostTimer: clGetHostTimer_t,
        clRetainContext: clRetainContext_t,
        clGetContextInfo: clGetContextInfo_t,
        clSetContextDestructorCallback: clSetContextDestructorCallback_t,
        clSetDefaultDeviceCommandQueue: clSetDefaultDeviceCommandQueue_t,
        clCreatePipe: clCreatePipe_t,
        clGetMemObjectInfo: clGetMemObjectInfo_t,
        clGetImageInfo: clGetImageInfo_t,
        clGetPipeInfo: clGetPipeInfo_t,
        clGetSupportedImageFormats: clGetSupportedImageFormats_t,
        clCreateSampler: clCreateSampler_t,
        clCreateSamplerWithProperties: clCreateSamplerWithProperties_t,
        clRetainSampler: clRetainSampler_t,
        clReleaseSampler: clReleaseSampler_t,
        clGetSamplerInfo: clGetSamplerInfo_t,
        clSetProgramReleaseCallback: clSetProgramReleaseCallback_t,
        clSetProgramSpecializationConstant: clSetProgramSpecializationConstant_t,
        clUnloadCompiler: clUnloadCompiler_t,
        clUnloadPlatformCompiler: clUnloadPlatformCompiler_t,
        clGetKernelInfo: clGetKernelInfo_t,
        clGetKernelArgInfo: clGetKernelArgInfo_t,
        clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
        clGetKernelSubGroupInfo: clGetKernelSubGroupInfo_t,
        clGetKernelSubGroupInfoKHR: clGetKernelSubGroupInfoKHR_t,
        clFlush: clFlush_t,
        clGetGLObjectInfo: clGetGLObjectInfo_t,
        clGetGLTextureInfo: clGetGLTextureInfo_t,
        clGetGLContextInfoKHR: clGetGLContextInfoKHR_t,
        clCreateEventFromGLsyncKHR: clCreateEventFromGLsyncKHR_t,
        clCreateEventFromEGLSyncKHR: clCreateEventFromEGLSyncKHR_t,
    }
}
