//! The dispatch table: every function that can fail, and how each is decoded.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::cl_egl::*;
use opencl_sys::cl_function_types::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::Work::{self, Barrier, Fill, Map, Marker, Other, Read, Write};
use super::command::{Pitches, enqueue};
use super::handles::*;
use super::queries::query;
use super::{Call, Deallocator, Host, Place, Source, Step, WaitList, tell};
use super::{builds, events, extensions, kernels, memory, queues, shared, transfers};
use crate::Request::*;
use crate::driver::{Handle, InfoQuery, Key, Out, source};
use crate::launch::NdRange;
use crate::objects::{Origin, Registry};
use crate::{Tool, entries};

/// Gives each function a decoder, which names the arguments that it needs. A parameter that holds
/// objects has its [`Role`](super::handles::Role) after a colon, and `->` gives the result's.
macro_rules! decode {
    (@role) => { None };
    (@role $role:expr) => { Some($role) };
    ($install:ident, $table:ident, $call:ident; $(
        $name:ident: $alias:ident($($argument:tt $(: $role:expr)?),*) $(-> $returned:ident)?
            => $body:expr;
    )*) => {
        $install! {
            $table, T: Tool;
            $($name: $alias => |$call, $($argument),*| {
                let handles = super::Handles::<T> {
                    call: $call,
                    roles: const { &[$(decode!(@role $($role)?)),*] },
                    returned: decode!(@role $($returned)?),
                };
                handles.ask_for_count();
                // SAFETY: each decoder gets the arguments of the current call.
                let decode = || -> Option<()> { unsafe { $body } };
                T::admit($call, &handles, &|| _ = decode());
                Some(())
            },)*
        }
    };
}

/// The same for commands, from the arguments between the queue and the wait list to their work.
macro_rules! commands {
    (@blocks) => { CL_FALSE };
    (@blocks $blocks:ident) => { $blocks };
    ($install:ident, $table:ident; $(
        $name:ident: $alias:ident($($argument:tt $(: $role:expr)?),*) $(if $blocks:ident)?
            => $work:expr;
    )*) => {
        decode! { $install, $table, call; $(
            $name: $alias(
                queue: QUEUE, $($argument $(: $role)?,)*
                count, list: EVENT.list(), event: EVENT.out()
            ) => {
                let (blocks, waits) = (commands!(@blocks $($blocks)?), WaitList::new(count, list));
                enqueue::<T>(call, handle(queue), blocks, waits, Some(event), || $work)
            };
        )* }
    };
}

pub(super) use {commands, decode};

pub(super) unsafe fn handle<'a>(argument: *mut c_void) -> Handle<'a> {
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
    static HAS_LOADER: AtomicBool = AtomicBool::new(false);
    if HAS_LOADER.swap(true, Ordering::Relaxed) {
        // A second loader keeps this for itself.
        T::unseen_function("clCreateContextFromType");
    }
    extensions::install::<T>(table);
    decode! {
        entries, table, call;

        clGetDeviceIDs: clGetDeviceIDs_t(_: PLATFORM, _, _, _: DEVICE.out_list(), _) => tell::<T>(call, SetUp);
        clCreateContext: clCreateContext_t(_, _, _: DEVICE.list(), _, _) -> CONTEXT
            => tell::<T>(call, SetUp);
        clCreateContextFromType: clCreateContextFromType_t(_, _, _, _) -> CONTEXT
            => tell::<T>(call, SetUp);
        clReleaseContext: clReleaseContext_t(_: CONTEXT.released()) => tell::<T>(call, MayFinish);

        clGetPlatformInfo: clGetPlatformInfo_t(it: PLATFORM, name, room, out, size)
            => query::<T>(call, InfoQuery::Platform(handle(it)), name, Out(room, out, size));
        clGetDeviceInfo: clGetDeviceInfo_t(it: DEVICE, name, room, out, size)
            => query::<T>(call, InfoQuery::Device(handle(it)), name, Out(room, out, size));
        clGetProgramInfo: clGetProgramInfo_t(it: PROGRAM, name, room, out, size)
            => query::<T>(call, InfoQuery::Program(handle(it)), name, Out(room, out, size));
        clGetProgramBuildInfo: clGetProgramBuildInfo_t(
            it: PROGRAM, device: DEVICE, name, room, out, size
        )
            => query::<T>(
                call, InfoQuery::Build(handle(it), handle(device)), name, Out(room, out, size)
            );
        clGetEventInfo: clGetEventInfo_t(it: EVENT, name, room, out, size)
            => query::<T>(call, InfoQuery::Event(handle(it)), name, Out(room, out, size));
        clGetEventProfilingInfo: clGetEventProfilingInfo_t(it: EVENT, name, room, out, size)
            => queues::event_times::<T>(call, handle(it), name, Out(room, out, size));

        clCreateCommandQueue: clCreateCommandQueue_t(_: CONTEXT, _: DEVICE, properties) -> QUEUE
            => queues::create::<T>(call, properties);
        clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t(
            context: CONTEXT, device: DEVICE, list
        ) -> QUEUE
            => queues::create_with_list::<T>(call, context, device, list);
        clRetainCommandQueue: clRetainCommandQueue_t(it: QUEUE.retained())
            => retain::<T, _>(call, &T::objects().queues, it);
        clReleaseCommandQueue: clReleaseCommandQueue_t(it: QUEUE.released())
            => { release(&T::objects().queues, it); tell::<T>(call, MayFinish) };
        clGetCommandQueueInfo: clGetCommandQueueInfo_t(it: QUEUE, name, room, out, size)
            => queues::info::<T>(call, handle(it), name, Out(room, out, size));
        clSetCommandQueueProperty: clSetCommandQueueProperty_t(it: QUEUE, properties, enable, old)
            => queues::set_property::<T>(call, handle(it), properties, enable, old);

        clCreateBuffer: clCreateBuffer_t(context: CONTEXT, flags, size, host) -> MEMORY
            => memory::create::<T>(
                call, memory::buffer(handle(context), null(), size), flags, host
            );
        clCreateBufferWithProperties: clCreateBufferWithProperties_t(
            context: CONTEXT, list, flags, size, host
        ) -> MEMORY
            => memory::create::<T>(call, memory::buffer(handle(context), list, size), flags, host);
        clCreateSubBuffer: clCreateSubBuffer_t(it: MEMORY, flags, kind, region) -> MEMORY
            => memory::create::<T>(
                call, memory::sub_buffer(handle(it), kind, region), flags, null_mut()
            );
        clCreateImage: clCreateImage_t(
            _: CONTEXT, flags, _, description: DESCRIPTION, host
        ) -> MEMORY
            => memory::create::<T>(call, memory::image(description), flags, host);
        clCreateImageWithProperties: clCreateImageWithProperties_t(
            _: CONTEXT, _, flags, _, description: DESCRIPTION, host
        ) -> MEMORY
            => memory::create::<T>(call, memory::image(description), flags, host);
        clCreateImage2D: clCreateImage2D_t(_: CONTEXT, flags, _, _, _, row, host) -> MEMORY
            => memory::create::<T>(call, Source::Image([row, 0]), flags, host);
        clCreateImage3D: clCreateImage3D_t(
            _: CONTEXT, flags, _, _, _, _, row, slice, host
        ) -> MEMORY
            => memory::create::<T>(call, Source::Image([row, slice]), flags, host);
        clCreateFromGLBuffer: clCreateFromGLBuffer_t(_: CONTEXT, flags, _) -> MEMORY
            => foreign::<T>(call, flags);
        clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t(_: CONTEXT, flags, _) -> MEMORY
            => foreign::<T>(call, flags);
        clCreateFromGLTexture: clCreateFromGLTexture_t(_: CONTEXT, flags, _, _, _) -> MEMORY
            => foreign::<T>(call, flags);
        clCreateFromGLTexture2D: clCreateFromGLTexture2D_t(_: CONTEXT, flags, _, _, _) -> MEMORY
            => foreign::<T>(call, flags);
        clCreateFromGLTexture3D: clCreateFromGLTexture3D_t(_: CONTEXT, flags, _, _, _) -> MEMORY
            => foreign::<T>(call, flags);
        clCreateFromEGLImageKHR: clCreateFromEGLImageKHR_t(_: CONTEXT, _, _, flags, _) -> MEMORY
            => foreign::<T>(call, flags);
        clRetainMemObject: clRetainMemObject_t(it: MEMORY.retained())
            => retain::<T, _>(call, &T::objects().memory, it);
        clReleaseMemObject: clReleaseMemObject_t(it: MEMORY.released())
            => memory::release::<T>(call, key(it));
        clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t(_: MEMORY, _, _)
            => tell::<T>(call, MemoryCallback);

        clCreateProgramWithSource: clCreateProgramWithSource_t(
            _: CONTEXT, count, strings, lengths
        ) -> PROGRAM
            => builds::create::<T>(call, || Origin::Source(source(count, strings, lengths)));
        clCreateProgramWithBinary: clCreateProgramWithBinary_t(
            _: CONTEXT, count, devices: DEVICE.list(), lengths, starts, _
        ) -> PROGRAM
            => builds::create::<T>(call, || builds::binaries(count, devices, lengths, starts));
        clCreateProgramWithIL: clCreateProgramWithIL_t(_: CONTEXT, _, _) -> PROGRAM
            => builds::create::<T>(call, || Origin::Intermediate);
        clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t(
            _: CONTEXT, _, _: DEVICE.list(), _
        ) -> PROGRAM
            => builds::create::<T>(call, || Origin::BuiltIn);
        clRetainProgram: clRetainProgram_t(it: PROGRAM.retained())
            => retain::<T, _>(call, &T::objects().programs, it);
        clReleaseProgram: clReleaseProgram_t(it: PROGRAM.released())
            => release(&T::objects().programs, it);
        clBuildProgram: clBuildProgram_t(
            it: PROGRAM, count, devices: DEVICE.list(), options, notify, data
        )
            => builds::build::<T>(
                call, Step::Build(T::objects().program(handle(it))?), (count, devices), options,
                (notify, data)
            );
        clCompileProgram: clCompileProgram_t(
            it: PROGRAM, count, devices: DEVICE.list(), options, header_count,
            headers: PROGRAM.list(), names, notify, data
        )
            => builds::build::<T>(
                call, builds::compile(handle(it), header_count, headers, names)?, (count, devices),
                options, (notify, data)
            );
        clLinkProgram: clLinkProgram_t(
            context: CONTEXT, count, devices: DEVICE.list(), options, input_count,
            inputs: PROGRAM.list(), notify, data
        ) -> PROGRAM
            => builds::build::<T>(
                call, Step::Link(handle(context), builds::inputs::<T>(input_count, inputs)),
                (count, devices), options, (notify, data)
            );

        clCreateKernel: clCreateKernel_t(program: PROGRAM, name) -> KERNEL
            => kernels::create::<T>(call, handle(program), name);
        clCreateKernelsInProgram: clCreateKernelsInProgram_t(
            program: PROGRAM, room, out: KERNEL.out_list(), _
        )
            => kernels::create_all::<T>(call, handle(program), room, out);
        clCloneKernel: clCloneKernel_t(it: KERNEL) -> KERNEL => kernels::clone::<T>(call, key(it));
        clRetainKernel: clRetainKernel_t(it: KERNEL.retained())
            => retain::<T, _>(call, &T::objects().kernels, it);
        clReleaseKernel: clReleaseKernel_t(it: KERNEL.released())
            => release(&T::objects().kernels, it);
        clSetKernelArg: clSetKernelArg_t(it: KERNEL, index, size, value)
            => kernels::set_argument::<T>(call, handle(it), index, size, value);
        clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t(it: KERNEL, index, pointer)
            => kernels::set_pointer::<T>(call, handle(it), index, pointer.expose_provenance());
        clSetKernelExecInfo: clSetKernelExecInfo_t(it: KERNEL, name, size, value)
            => kernels::set_exec_info::<T>(call, key(it), name, size, value);

        clSVMAlloc: clSVMAlloc_t(context: CONTEXT, flags, size, alignment)
            => shared::allocate::<T>(call, handle(context), shared::svm(flags), size, alignment);
        clSVMFree: clSVMFree_t(context: CONTEXT, start)
            => shared::free::<T>(call, handle(context), start, Deallocator::Svm);

        clCreateUserEvent: clCreateUserEvent_t(_: CONTEXT) -> EVENT
            => tell::<T>(call, NewUserEvent);
        clSetUserEventStatus: clSetUserEventStatus_t(it: EVENT, status)
            => tell::<T>(call, SetEventStatus(key(it), status));
        clSetEventCallback: clSetEventCallback_t(it: EVENT, status, function, data)
            => events::set_callback::<T>(call, handle(it), status, function, data);
        clRetainEvent: clRetainEvent_t(it: EVENT.retained())
            => retain::<T, _>(call, &T::objects().events, it);
        clReleaseEvent: clReleaseEvent_t(it: EVENT.released()) => release(&T::objects().events, it);
        clWaitForEvents: clWaitForEvents_t(count, list: EVENT.list())
            => tell::<T>(call, Wait(WaitList::new(count, list)));
        clFinish: clFinish_t(it: QUEUE) => tell::<T>(call, Finish(T::objects().queue(handle(it))?));

        clEnqueueMarker: clEnqueueMarker_t(it: QUEUE, event: EVENT.out())
            => enqueue::<T>(
                call, handle(it), CL_FALSE, WaitList::default(), Some(event), || Marker
            );
        clEnqueueBarrier: clEnqueueBarrier_t(it: QUEUE)
            => enqueue::<T>(call, handle(it), CL_FALSE, WaitList::default(), None, || Barrier);
        clEnqueueWaitForEvents: clEnqueueWaitForEvents_t(it: QUEUE, count, list: EVENT.list())
            => enqueue::<T>(
                call, handle(it), CL_FALSE, WaitList::new(count, list), None, || Barrier
            );
    }
    commands! {
        entries, table;

        clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t() => Marker;
        clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t() => Barrier;
        clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t(
            it: KERNEL, dimensions, offset, global, local
        )
            => kernels::launch(handle(it), kernels::range(dimensions, [offset, global, local]));
        clEnqueueTask: clEnqueueTask_t(it: KERNEL)
            => kernels::launch(handle(it), NdRange { is_task: true, ..NdRange::ONE });
        clEnqueueNativeKernel: clEnqueueNativeKernel_t(_, _, _, count, buffers: MEMORY.list(), _)
            => kernels::native(count, buffers);

        clEnqueueReadBuffer: clEnqueueReadBuffer_t(it: MEMORY, blocks, at, size, host) if blocks
            => Read(Place::range(it, at, size), Host::run(host, size));
        clEnqueueWriteBuffer: clEnqueueWriteBuffer_t(it: MEMORY, blocks, at, size, host) if blocks
            => Write(Place::range(it, at, size), Host::run(host, size));
        clEnqueueCopyBuffer: clEnqueueCopyBuffer_t(source: MEMORY, target: MEMORY, from, to, size)
            => Work::Copy(Place::range(source, from, size), Place::range(target, to, size));
        clEnqueueFillBuffer: clEnqueueFillBuffer_t(it: MEMORY, _, width, at, size)
            => Fill(Place::range(it, at, size), Some(width));
        clEnqueueReadBufferRect: clEnqueueReadBufferRect_t(
            it: MEMORY, blocks, at, host_at, size, row, slice, host_row, host_slice, host
        ) if blocks
            => Read(
                Place::rect(it, at, size, [row, slice]),
                Host::rect(host, host_at, size, [host_row, host_slice])
            );
        clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t(
            it: MEMORY, blocks, at, host_at, size, row, slice, host_row, host_slice, host
        ) if blocks
            => Write(
                Place::rect(it, at, size, [row, slice]),
                Host::rect(host, host_at, size, [host_row, host_slice])
            );
        clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t(
            source: MEMORY, target: MEMORY, from, to, size, row, slice, to_row, to_slice
        )
            => Work::Copy(
                Place::rect(source, from, size, [row, slice]),
                Place::rect(target, to, size, [to_row, to_slice])
            );
        clEnqueueMapBuffer: clEnqueueMapBuffer_t(it: MEMORY, blocks, flags, at, size) if blocks
            => Map(Place::range(it, at, size), flags, Pitches([null_mut(); 2]));
        clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t(it: MEMORY, pointer)
            => transfers::unmap(it, pointer);

        clEnqueueReadImage: clEnqueueReadImage_t(
            it: MEMORY, blocks, at, size, row, slice, host
        ) if blocks
            => Place::pixels(it, at, size).with_host(Read, host, [row, slice]);
        clEnqueueWriteImage: clEnqueueWriteImage_t(
            it: MEMORY, blocks, at, size, row, slice, host
        ) if blocks
            => Place::pixels(it, at, size).with_host(Write, host, [row, slice]);
        clEnqueueCopyImage: clEnqueueCopyImage_t(source: MEMORY, target: MEMORY, from, to, size)
            => Work::Copy(Place::pixels(source, from, size), Place::pixels(target, to, size));
        clEnqueueFillImage: clEnqueueFillImage_t(it: MEMORY, _, at, size)
            => Fill(Place::pixels(it, at, size), None);
        clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t(
            it: MEMORY, buffer: MEMORY, at, size, offset
        )
            => transfers::packed(Place::pixels(it, at, size), buffer, offset, false);
        clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t(
            buffer: MEMORY, it: MEMORY, offset, at, size
        )
            => transfers::packed(Place::pixels(it, at, size), buffer, offset, true);
        clEnqueueMapImage: clEnqueueMapImage_t(
            it: MEMORY, blocks, flags, at, size, row, slice
        ) if blocks
            => Map(Place::pixels(it, at, size), flags, Pitches([row, slice]));

        clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t(blocks, to, from, size) if blocks
            => shared::copy(to, from, size);
        clEnqueueSVMMemFill: clEnqueueSVMMemFill_t(start, _, width, size)
            => shared::fill(start, width, size);
        clEnqueueSVMMap: clEnqueueSVMMap_t(blocks, flags, start, size) if blocks
            => shared::map(start, size, flags);
        clEnqueueSVMUnmap: clEnqueueSVMUnmap_t(start) => shared::unmap(start);
        clEnqueueSVMFree: clEnqueueSVMFree_t(count, starts, function, data)
            => shared::free_later(count, starts, function, data);
        clEnqueueSVMMigrateMem: clEnqueueSVMMigrateMem_t(count, starts, sizes, _)
            => shared::migrate(count, starts, sizes);
        clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t(_, _: MEMORY.list(), _) => Other;
        clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t(_, _: MEMORY.list()) => Other;
        clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t(_, _: MEMORY.list()) => Other;
        clEnqueueAcquireEGLObjectsKHR: clEnqueueAcquireEGLObjectsKHR_t(_, _: MEMORY.list())
            => Other;
        clEnqueueReleaseEGLObjectsKHR: clEnqueueReleaseEGLObjectsKHR_t(_, _: MEMORY.list())
            => Other;
    }
    // Of these a tool learns only the name, the objects and the status.
    decode! {
        entries, table, call;

        clGetPlatformIDs: clGetPlatformIDs_t(_, _: PLATFORM.out_list(), _) => None;
        clCreateSubDevices: clCreateSubDevices_t(_: DEVICE, _, _, _: DEVICE.out_list(), _) => None;
        clCreateSubDevicesEXT: clCreateSubDevicesEXT_t(_: DEVICE, _, _, _: DEVICE.out_list(), _)
            => None;
        clRetainDevice: clRetainDevice_t(_: DEVICE.retained()) => None;
        clRetainDeviceEXT: clRetainDeviceEXT_t(_: DEVICE.retained()) => None;
        clReleaseDevice: clReleaseDevice_t(_: DEVICE.released()) => None;
        clReleaseDeviceEXT: clReleaseDeviceEXT_t(_: DEVICE.released()) => None;
        clGetDeviceAndHostTimer: clGetDeviceAndHostTimer_t(_: DEVICE, _, _) => None;
        clGetHostTimer: clGetHostTimer_t(_: DEVICE, _) => None;
        clRetainContext: clRetainContext_t(_: CONTEXT.retained()) => None;
        clGetContextInfo: clGetContextInfo_t(_: CONTEXT, _, _, _, _) => None;
        clSetContextDestructorCallback: clSetContextDestructorCallback_t(_: CONTEXT, _, _) => None;
        clSetDefaultDeviceCommandQueue: clSetDefaultDeviceCommandQueue_t(
            _: CONTEXT, _: DEVICE, _: QUEUE
        ) => None;
        clCreatePipe: clCreatePipe_t(_: CONTEXT, _, _, _, _) -> MEMORY => None;
        clGetMemObjectInfo: clGetMemObjectInfo_t(_: MEMORY, _, _, _, _) => None;
        clGetImageInfo: clGetImageInfo_t(_: MEMORY, _, _, _, _) => None;
        clGetPipeInfo: clGetPipeInfo_t(_: MEMORY, _, _, _, _) => None;
        clGetSupportedImageFormats: clGetSupportedImageFormats_t(_: CONTEXT, _, _, _, _, _) => None;
        clCreateSampler: clCreateSampler_t(_: CONTEXT, _, _, _) -> SAMPLER
            => T::objects().enter_sampler(call.object()?);
        clCreateSamplerWithProperties: clCreateSamplerWithProperties_t(_: CONTEXT, _) -> SAMPLER
            => T::objects().enter_sampler(call.object()?);
        clRetainSampler: clRetainSampler_t(it: SAMPLER.retained())
            => retain::<T, _>(call, &T::objects().samplers, it);
        clReleaseSampler: clReleaseSampler_t(it: SAMPLER.released())
            => release(&T::objects().samplers, it);
        clGetSamplerInfo: clGetSamplerInfo_t(_: SAMPLER, _, _, _, _) => None;
        clSetProgramReleaseCallback: clSetProgramReleaseCallback_t(_: PROGRAM, _, _) => None;
        clSetProgramSpecializationConstant: clSetProgramSpecializationConstant_t(
            _: PROGRAM, _, _, _
        ) => None;
        clUnloadCompiler: clUnloadCompiler_t() => None;
        clUnloadPlatformCompiler: clUnloadPlatformCompiler_t(_: PLATFORM) => None;
        clGetKernelInfo: clGetKernelInfo_t(_: KERNEL, _, _, _, _) => None;
        clGetKernelArgInfo: clGetKernelArgInfo_t(_: KERNEL, _, _, _, _, _) => None;
        clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t(_: KERNEL, _: DEVICE, _, _, _, _)
            => None;
        clGetKernelSubGroupInfo: clGetKernelSubGroupInfo_t(_: KERNEL, _: DEVICE, _, _, _, _, _, _)
            => None;
        clGetKernelSubGroupInfoKHR: clGetKernelSubGroupInfoKHR_t(
            _: KERNEL, _: DEVICE, _, _, _, _, _, _
        ) => None;
        clFlush: clFlush_t(_: QUEUE) => None;
        clGetGLObjectInfo: clGetGLObjectInfo_t(_: MEMORY, _, _) => None;
        clGetGLTextureInfo: clGetGLTextureInfo_t(_: MEMORY, _, _, _, _) => None;
        clGetGLContextInfoKHR: clGetGLContextInfoKHR_t(_, _, _, _, _) => None;
        clCreateEventFromGLsyncKHR: clCreateEventFromGLsyncKHR_t(_: CONTEXT, _) -> EVENT => None;
        clCreateEventFromEGLSyncKHR: clCreateEventFromEGLSyncKHR_t(_: CONTEXT, _, _) -> EVENT
            => None;
    }
}
