//! What the tools know of a device.

use clamber_driver::Vendor;
use clamber_intercept::driver::{self, InfoQuery};
use opencl_sys::*;

/// A device and its limits.
pub struct Device {
    pub handle: driver::Device,
    pub facts: clamber_instrument::Device,

    pub max_group: u64,
    pub max_group_sides: Vec<usize>,
    pub vendor: Vendor,
}

impl Device {
    pub fn new(handle: driver::Device) -> Self {
        let device = InfoQuery::Device(handle);
        let platform = device.parent().map(InfoQuery::Platform);
        let identity = [
            platform.map_or(String::new(), |it| it.text(CL_PLATFORM_VERSION)),
            device.text(CL_DEVICE_NAME),
            device.text(CL_DEVICE_VERSION),
            device.text(CL_DRIVER_VERSION),
        ];

        let name = platform.map_or(String::new(), |it| it.text(CL_PLATFORM_NAME));
        Self {
            handle,
            vendor: Vendor::of(&name),
            facts: clamber_instrument::Device {
                identity: identity.join("\n"),
                extensions: device.text(CL_DEVICE_EXTENSIONS),
                address_bits: device.value(CL_DEVICE_ADDRESS_BITS).unwrap_or(64),
                local_memory: device.value(CL_DEVICE_LOCAL_MEM_SIZE).unwrap_or(0),
                max_allocation: device.value(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap_or(0),
                compute_units: device.value(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap_or(1),
                miscompiles_conditional_barriers: Vendor::of(&name)
                    .miscompiles_conditional_barriers(),
                widens_component_stores: Vendor::of(&name).widens_component_stores(),
                environment: clamber_instrument::CompilerEnvironment {
                    added_options: clamber_driver::added_options,
                    settings: clamber_driver::compiler_settings,
                },
            },

            max_group: device
                .value(CL_DEVICE_MAX_WORK_GROUP_SIZE)
                .unwrap_or(usize::MAX) as u64,
            max_group_sides: device.list(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        }
    }
}
