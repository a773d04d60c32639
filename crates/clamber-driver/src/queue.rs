//! Command queues and events. The driver checks every range against its buffer.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::time::Duration;

use opencl_sys::*;

use crate::api::{call, create, handle, query, value};
use crate::{Context, DeviceId, Kernel, Memory, Result};

handle! {
    /// A command queue.
    Queue, clReleaseCommandQueue
}

handle! {
    /// The completion of one command.
    Event, clReleaseEvent
}

/// The work-items of one launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// How many dimensions are used.
    pub dimensions: usize,
    /// The first global id.
    pub offset: [usize; 3],
    /// The number of work-items.
    pub size: [usize; 3],
    /// The shape of a work-group, which must divide `size`.
    pub group: [usize; 3],
}

impl Grid {
    fn sizes(&self) -> [Option<&[usize]>; 3] {
        let offset = Some(&self.offset).filter(|it| **it != [0; 3]);
        [offset, Some(&self.size), Some(&self.group)].map(|it| Some(&it?[..self.dimensions.min(3)]))
    }
}

impl Queue {
    /// Creates an in-order queue.
    pub fn new(context: &Context, device: DeviceId) -> Result<Self> {
        // SAFETY: both handles are live.
        unsafe { create!(clCreateCommandQueue(context.0, device.0, 0)) }.map(Self)
    }

    /// Creates an in-order queue whose events know their [duration](Event::duration).
    pub fn with_timing(context: &Context, device: DeviceId) -> Result<Self> {
        // SAFETY: both handles are live.
        unsafe {
            create!(clCreateCommandQueue(
                context.0,
                device.0,
                CL_QUEUE_PROFILING_ENABLE
            ))
        }
        .map(Self)
    }

    /// Takes a new reference to someone else's queue.
    ///
    /// # Safety
    /// `raw` must be a live `cl_command_queue`.
    pub unsafe fn retain(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { call!(clRetainCommandQueue(raw)) }.map(|()| Self(raw))
    }

    /// The context that the queue belongs to.
    pub fn context(&self) -> Result<Context> {
        // SAFETY: the queue is live and keeps its context alive.
        unsafe {
            let raw = value(query!(clGetCommandQueueInfo(self.0, CL_QUEUE_CONTEXT)))?;
            call!(clRetainContext(raw)).map(|()| Context(raw))
        }
    }

    /// The device that the queue feeds.
    pub fn device(&self) -> Result<DeviceId> {
        // SAFETY: the queue is live, and the answer is a pointer.
        unsafe { value(query!(clGetCommandQueueInfo(self.0, CL_QUEUE_DEVICE))) }.map(DeviceId)
    }

    /// Whether commands may overtake one another.
    pub fn is_out_of_order(&self) -> Result<bool> {
        // SAFETY: the queue is live, and the answer is an integer.
        let properties: cl_command_queue_properties =
            unsafe { value(query!(clGetCommandQueueInfo(self.0, CL_QUEUE_PROPERTIES)))? };
        Ok(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0)
    }

    /// Copies to the device, and returns once `data` is no longer needed.
    pub fn write(&self, to: &Memory, offset: usize, data: &[u8]) -> Result<()> {
        let (bytes, data) = (data.len(), data.as_ptr().cast());
        // SAFETY: the call blocks, so the borrow covers the driver's use of `data`.
        unsafe {
            call!(clEnqueueWriteBuffer(
                self.0,
                to.0,
                CL_TRUE,
                offset,
                bytes,
                data,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Copies from the device, and returns once `data` is filled.
    pub fn read(&self, from: &Memory, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: the layouts are the same, and the driver writes only initialised bytes.
        self.read_uninit(from, offset, unsafe {
            &mut *(&raw mut *data as *mut [MaybeUninit<u8>])
        })
    }

    /// As [`read`](Self::read), into memory that has no contents yet.
    pub fn read_uninit(
        &self,
        from: &Memory,
        offset: usize,
        data: &mut [MaybeUninit<u8>],
    ) -> Result<()> {
        let (bytes, data) = (data.len(), data.as_mut_ptr().cast());
        // SAFETY: the call blocks, so the borrow covers the driver's use of `data`.
        unsafe {
            call!(clEnqueueReadBuffer(
                self.0,
                from.0,
                CL_TRUE,
                offset,
                bytes,
                data,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Enqueues a copy of the first `bytes` of `from` to `offset` in `to`.
    pub fn copy(&self, from: &Memory, to: &Memory, offset: usize, bytes: usize) -> Result<()> {
        // SAFETY: the handles are live, and the driver keeps buffers until their commands end.
        unsafe {
            call!(clEnqueueCopyBuffer(
                self.0,
                from.0,
                to.0,
                0,
                offset,
                bytes,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Enqueues a fill. The pattern's length is a power of two up to 128.
    pub fn fill(&self, to: &Memory, pattern: &[u8], offset: usize, bytes: usize) -> Result<()> {
        let (width, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the handles are live, and the driver copies the pattern before returning.
        unsafe {
            call!(clEnqueueFillBuffer(
                self.0,
                to.0,
                pattern,
                width,
                offset,
                bytes,
                0,
                null(),
                null_mut()
            ))
        }
    }

    /// Enqueues a kernel.
    ///
    /// # Safety
    /// The buffers among its arguments must be live, and it must stay within them.
    pub unsafe fn launch(&self, kernel: &Kernel, grid: &Grid) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.enqueue(kernel, grid.sizes(), null_mut()) }
    }

    /// Enqueues a kernel, and returns its event.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_with_event(&self, kernel: &Kernel, grid: &Grid) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_sizes(kernel, grid.sizes()) }
    }

    /// Enqueues a kernel with an offset, a global size and a local size of one length, and returns
    /// its event. Without a local size, the driver chooses one.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_sizes(
        &self,
        kernel: &Kernel,
        sizes: [Option<&[usize]>; 3],
    ) -> Result<Event> {
        let mut event = null_mut();
        // SAFETY: the caller's promise.
        unsafe { self.enqueue(kernel, sizes, &mut event) }.map(|()| Event(event))
    }

    unsafe fn enqueue(
        &self,
        kernel: &Kernel,
        sizes: [Option<&[usize]>; 3],
        event: *mut cl_event,
    ) -> Result<()> {
        let dimensions = sizes.iter().flatten().map(|it| it.len()).min().unwrap_or(0) as cl_uint;
        let [offset, size, group] = sizes.map(|it| it.map_or(null(), <[usize]>::as_ptr));
        // SAFETY: each list has an entry for each dimension, and the caller vouches for the kernel.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                self.0,
                kernel.0,
                dimensions,
                offset,
                size,
                group,
                0,
                null(),
                event
            ))
        }
    }

    /// Makes later commands wait for all earlier ones.
    pub fn barrier(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.0, 0, null(), null_mut())) }
    }

    /// An event that completes after all earlier commands.
    pub fn marker(&self) -> Result<Event> {
        let mut marker = null_mut();
        // SAFETY: the queue is live.
        unsafe { call!(clEnqueueMarkerWithWaitList(self.0, 0, null(), &mut marker))? };
        Ok(Event(marker))
    }

    /// Makes later commands wait for all that `other` holds now.
    pub fn wait_for(&self, other: &Queue) -> Result<()> {
        let marker = other.marker()?;
        // An event may be awaited by another queue only once its own has been flushed.
        other.flush()?;
        // SAFETY: the queue is live, and the list holds one live event.
        unsafe {
            call!(clEnqueueBarrierWithWaitList(
                self.0,
                1,
                &marker.0,
                null_mut()
            ))
        }
    }

    /// Sends enqueued commands to the device, without waiting for them.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.0)) }
    }

    /// Waits for every enqueued command.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.0)) }
    }
}

impl Event {
    fn has_reached(&self, stage: cl_int) -> bool {
        // SAFETY: the event is live, and the answer is an integer.
        let status: Result<cl_int> = unsafe {
            value(query!(clGetEventInfo(
                self.0,
                CL_EVENT_COMMAND_EXECUTION_STATUS
            )))
        };
        !status.is_ok_and(|status| status > stage)
    }

    /// Whether the command has completed or failed, or the driver can no longer tell.
    pub fn has_ended(&self) -> bool {
        self.has_reached(CL_COMPLETE)
    }

    /// Whether it is running, or has ended.
    pub fn has_started(&self) -> bool {
        self.has_reached(CL_RUNNING)
    }

    /// Waits for the command.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(clWaitForEvents(1, &self.0)) }
    }

    /// Waits for the command, and returns how long the device spent on it.
    pub fn duration(&self) -> Result<Duration> {
        self.wait()?;
        // SAFETY: the event is live, and each answer is an integer.
        unsafe {
            let time = |moment| value::<u64>(query!(clGetEventProfilingInfo(self.0, moment)));
            let (start, end) = (
                time(CL_PROFILING_COMMAND_START)?,
                time(CL_PROFILING_COMMAND_END)?,
            );
            Ok(Duration::from_nanos(end.saturating_sub(start)))
        }
    }
}
