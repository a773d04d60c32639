//! Contexts.

use std::ptr::null_mut;

use opencl_sys::{CL_CONTEXT_PLATFORM, CL_DEVICE_PLATFORM, cl_platform_id};

use crate::api::{create, handle};
use crate::{DeviceId, Result};

handle! {
    /// The scope in which buffers, programs and queues can be used together.
    Context, clReleaseContext
}

impl Context {
    /// Creates a context for one device.
    pub fn new(device: DeviceId) -> Result<Self> {
        let platform: cl_platform_id = device.number(CL_DEVICE_PLATFORM)?;
        let properties = [CL_CONTEXT_PLATFORM, platform as isize, 0];
        // SAFETY: the properties end with zero, and the list holds one live device.
        unsafe {
            create!(clCreateContext(
                properties.as_ptr(),
                1,
                &device.0,
                None,
                null_mut()
            ))
        }
        .map(Self)
    }
}
