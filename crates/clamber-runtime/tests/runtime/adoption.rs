//! Queues and buffers made by other OpenCL code.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use clamber::vector::Uint4;
use clamber::{Device, Result};
use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;

use crate::ordering::{check_chain, step_kernel};
use crate::{assert_fails, device, run};

static LOADER: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: this is the system's OpenCL loader.
    unsafe { Library::new("libOpenCL.so.1") }.unwrap()
});

/// Calls OpenCL directly, as the other code would.
macro_rules! cl {
    ($function:ident: $alias:ty, $($argument:expr),*) => {
        LOADER.get::<$alias>(stringify!($function).as_bytes()).unwrap().unwrap()($($argument),*)
    };
}

pub fn adopt_new_queue(properties: cl_command_queue_properties) -> Result<Device> {
    let owner = device();
    let (context, id) = (owner.raw_context(), owner.raw_device());
    // SAFETY: the handles are live, and the queue is released only after Clamber has retained it.
    unsafe {
        let queue =
            cl!(clCreateCommandQueue: clCreateCommandQueue_t, context, id, properties, null_mut());
        let adopted = Device::adopt_queue(queue)?;
        cl!(clReleaseCommandQueue: clReleaseCommandQueue_t, queue);
        assert_eq!(
            (adopted.raw_queue(), adopted.info().index),
            (queue, owner.info().index)
        );
        Ok(adopted)
    }
}

/// # Safety
/// With `CL_MEM_USE_HOST_PTR`, `data` must outlive the commands that use the buffer.
unsafe fn raw_buffer(device: &Device, flags: cl_mem_flags, data: &mut [u32]) -> *mut c_void {
    let (context, bytes, data) = (
        device.raw_context(),
        size_of_val(data),
        data.as_mut_ptr().cast(),
    );
    // SAFETY: the context is live, and `data` has that many bytes.
    unsafe { cl!(clCreateBuffer: clCreateBuffer_t, context, flags, bytes, data, null_mut()) }
}

#[test]
fn an_out_of_order_queue_is_still_ordered() -> Result<()> {
    let device = adopt_new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
    let step = step_kernel(&device);
    check_chain(&device, &step, 1)?;
    device.record_kernel_times(true);
    check_chain(&device, &step, 2)?;
    assert_eq!(device.take_kernel_times()?.len(), 50);
    Ok(())
}

#[test]
fn buffers_are_shared_in_both_directions() -> Result<()> {
    let device = adopt_new_queue(0)?;
    let step = step_kernel(&device);
    let mut output = device.zeros::<u32>(3)?;
    let mut seen = [0u32; 3];
    // SAFETY: the handles are live when used, and the read blocks and fits `seen`.
    unsafe {
        let raw = raw_buffer(
            &device,
            CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
            &mut [1, 2, 3],
        );
        assert_fails(
            device.adopt_buffer::<u64>(raw, 2),
            &["12 bytes", "2 elements"],
        );
        assert_fails(
            crate::device().adopt_buffer::<u32>(raw, 3),
            &["another context"],
        );
        let mut input = device.adopt_buffer::<u32>(raw, 3)?;
        cl!(clReleaseMemObject: clReleaseMemObject_t, raw);

        assert_fails(
            run(step.launch(3).arg(&output).arg(&mut input).arg(0u32)),
            &["READ_ONLY"],
        );
        run(step.launch(3).arg(&input).arg(&mut output).arg(1u32))?;
        cl!(clEnqueueReadBuffer: clEnqueueReadBuffer_t, device.raw_queue(), output.raw_handle(),
            CL_TRUE, 0, 12, seen.as_mut_ptr().cast(), 0, null(), null_mut());
    }
    assert_eq!(seen, [4, 7, 10]);
    Ok(())
}

#[test]
fn null_handles_and_misaligned_memory_are_noticed() -> Result<()> {
    let device = device();
    let mut host = [Uint4::default(); 2];
    let shifted = &mut bytemuck::cast_slice_mut::<_, u32>(&mut host)[1..];
    // SAFETY: null is refused before use, and no command uses the buffer.
    unsafe {
        assert_fails(Device::adopt_queue(null_mut()), &["null"]);
        assert_fails(device.adopt_buffer::<u32>(null_mut(), 1), &["null"]);
        let raw = raw_buffer(&device, CL_MEM_USE_HOST_PTR, shifted);
        assert_fails(device.adopt_buffer::<Uint4>(raw, 1), &["16-byte alignment"]);
        assert_eq!(device.adopt_buffer::<u32>(raw, 7)?.len(), 7);
        cl!(clReleaseMemObject: clReleaseMemObject_t, raw);
    }
    Ok(())
}

#[test]
fn launches_and_their_type_checks_do_not_wait_for_the_queue() -> Result<()> {
    let device = device();
    let source = "typedef uint cell; kernel void k(global cell* x) { *x += 1; }";
    let increment = crate::kernel(&device, clamber::Source::new(source));
    let mut value = device.upload(&[1u32])?;
    // SAFETY: the handles are live, and the event is completed before it is released.
    unsafe {
        let gate = cl!(clCreateUserEvent: clCreateUserEvent_t, device.raw_context(), null_mut());
        cl!(clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t,
            device.raw_queue(), 1, &gate, null_mut());
        let launched = run(increment.launch(1).arg(&mut value));
        cl!(clSetUserEventStatus: clSetUserEventStatus_t, gate, CL_COMPLETE);
        cl!(clReleaseEvent: clReleaseEvent_t, gate);
        launched?;
    }
    assert_eq!(value.get(0)?, 2);
    Ok(())
}
