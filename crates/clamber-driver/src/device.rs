//! Finding devices and reading their limits.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

use opencl_sys::*;
use serde::{Deserialize, Serialize};

use crate::api::{api, call, list, query, text, value};
use crate::{Error, Result};

/// What sort of processor a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's own cores.
    Cpu,
    /// A graphics processor, discrete or integrated.
    Gpu,
    /// Any other accelerator.
    Other,
}

/// A device's identity and limits.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its position in the list of all devices.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// The name of the driver's platform.
    pub platform: String,
    /// The driver's version.
    pub driver_version: String,
    /// The OpenCL version, followed by any text of the vendor's.
    pub opencl_version: String,
    /// The version of OpenCL C that it builds by default, followed by any text of the vendor's.
    pub opencl_c_version: String,
    /// Whether the driver says that it can be used.
    pub is_available: bool,
    /// Whether it can build source.
    pub has_compiler: bool,
    /// What sort of processor it is.
    pub kind: DeviceKind,
    /// Cores of a CPU, or multiprocessors of a GPU.
    pub compute_units: usize,
    /// The `float`s in a native vector. It is 1 where the compiler splits vectors into scalars.
    pub vector_width: usize,
    /// The most work-items in one work-group.
    pub max_group_size: usize,
    /// The most work-items along each dimension of a work-group.
    pub max_group_shape: [usize; 3],
    /// Bytes of local memory for one work-group.
    pub local_memory: u64,
    /// Bytes in the largest `constant` argument.
    pub constant_memory: u64,
    /// Bytes of device memory.
    pub global_memory: u64,
    /// Bytes in the largest buffer.
    pub max_allocation: u64,
    /// Whether it uses the host's memory, as CPUs and integrated GPUs do.
    pub shares_host_memory: bool,
    /// Whether kernels can use `double`.
    pub has_doubles: bool,
    /// Whether `float` division and square root can be correctly rounded.
    pub has_exact_sqrt: bool,
    /// The OpenCL extensions that it supports.
    pub extensions: Vec<String>,
}

impl DeviceInfo {
    /// Why Clamber cannot use it, if it cannot. Clamber builds OpenCL C 1.2 from source.
    pub fn why_unusable(&self) -> Option<String> {
        if !self.is_available {
            return Some("its driver reports it as unavailable".into());
        }
        if !self.has_compiler {
            return Some("its driver has no compiler".into());
        }
        let version = self.opencl_c_version.split_whitespace().nth(2)?;
        matches!(version, "1.0" | "1.1").then(|| format!("its driver has only OpenCL C {version}"))
    }
}

/// Names a device to another process, and ties binaries to its driver. Texts are trimmed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceKey {
    /// The name of the driver's platform.
    pub platform: String,
    /// The device's name.
    pub name: String,
    /// The driver's version.
    pub driver_version: String,
    /// The OpenCL version, followed by any text of the vendor's.
    pub opencl_version: String,
    /// Bytes of device memory. Not part of the [identity](Self::identity): PoCL's varies.
    pub global_memory: u64,
}

impl DeviceKey {
    /// The key of a device that has been described.
    pub fn of(info: &DeviceInfo) -> Self {
        Self {
            platform: info.platform.clone(),
            name: info.name.clone(),
            driver_version: info.driver_version.clone(),
            opencl_version: info.opencl_version.clone(),
            global_memory: info.global_memory,
        }
    }

    /// Devices that agree in these take the same binaries.
    pub fn identity(&self) -> [&str; 4] {
        [
            &self.platform,
            &self.name,
            &self.driver_version,
            &self.opencl_version,
        ]
    }
}

/// A driver's handle for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceId(pub(crate) cl_device_id);

// SAFETY: calls that take a device are thread-safe.
unsafe impl Send for DeviceId {}
// SAFETY: as for `Send`.
unsafe impl Sync for DeviceId {}

/// Every available device in the loader's order, and then the others. Never empty.
pub fn devices() -> Result<&'static [(DeviceId, DeviceInfo)]> {
    // Asking once also keeps threads from racing through a driver's start-up.
    static DEVICES: OnceLock<Result<Vec<(DeviceId, DeviceInfo)>>> = OnceLock::new();
    DEVICES
        .get_or_init(discover)
        .as_deref()
        .map_err(Error::clone)
}

fn discover() -> Result<Vec<(DeviceId, DeviceInfo)>> {
    api()?;
    let mut found = Vec::new();
    // SAFETY: `handles` passes room for as many handles as it asks for.
    let platforms =
        handles(|room, out, count| unsafe { call!(clGetPlatformIDs(room, out, count)) });
    for platform in platforms {
        // SAFETY: as above, and the platform came from the loader.
        let devices = handles(|room, out, count| unsafe {
            call!(clGetDeviceIDs(
                platform,
                CL_DEVICE_TYPE_ALL,
                room,
                out,
                count
            ))
        });
        for device in devices.into_iter().map(DeviceId) {
            // A broken driver must not hide the working ones.
            if let Ok(info) = device.describe(0) {
                found.push((device, info));
            }
        }
    }
    found.sort_by_key(|(_, info)| !info.is_available);
    for (index, (_, info)) in found.iter_mut().enumerate() {
        info.index = index;
    }
    if found.is_empty() {
        Err(Error::NoDevice)
    } else {
        Ok(found)
    }
}

/// Lists platforms or devices. OpenCL reports "none" as an error.
fn handles(get: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result<()>) -> Vec<*mut c_void> {
    let mut count = 0;
    if get(0, null_mut(), &mut count).is_err() {
        return Vec::new();
    }
    let mut handles = vec![null_mut(); count as usize];
    get(count, handles.as_mut_ptr(), null_mut()).map_or(Vec::new(), |()| handles)
}

/// The types that device queries return. Every bit pattern is valid for each.
pub(crate) trait Number {}
impl Number for u32 {}
impl Number for u64 {}
impl Number for usize {}
impl Number for *mut c_void {}

impl DeviceId {
    /// The `cl_device_id`.
    pub fn raw(self) -> *mut c_void {
        self.0
    }

    /// Describes a device that came from elsewhere. A sub-device gets its parent's index.
    pub fn info(self) -> Result<DeviceInfo> {
        let mut root = self;
        while let Ok(parent) = root.number::<cl_device_id>(CL_DEVICE_PARENT_DEVICE)
            && !parent.is_null()
        {
            root = Self(parent);
        }
        let known = devices()?;
        let index = known.iter().position(|(id, _)| *id == root);
        self.describe(index.unwrap_or(known.len()))
    }

    pub(crate) fn number<T: Number>(self, name: cl_device_info) -> Result<T> {
        // SAFETY: the device is live, and any bits make a `Number`.
        unsafe { value(query!(clGetDeviceInfo(self.0, name))) }
    }

    fn text(self, name: cl_device_info) -> Result<String> {
        // SAFETY: the device is live.
        unsafe { text(query!(clGetDeviceInfo(self.0, name))) }
    }

    fn describe(self, index: usize) -> Result<DeviceInfo> {
        let platform: cl_platform_id = self.number(CL_DEVICE_PLATFORM)?;
        // SAFETY: both handles are live, and any bits make a `usize`.
        let (platform, shape) = unsafe {
            (
                text(query!(clGetPlatformInfo(platform, CL_PLATFORM_NAME)))?,
                list::<usize>(query!(clGetDeviceInfo(
                    self.0,
                    CL_DEVICE_MAX_WORK_ITEM_SIZES
                )))?,
            )
        };
        let kind = match self.number::<cl_device_type>(CL_DEVICE_TYPE)? {
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let extensions = self.text(CL_DEVICE_EXTENSIONS)?;
        let extensions: Vec<_> = extensions.split_whitespace().map(str::to_owned).collect();
        let float_support: cl_device_fp_config = self.number(CL_DEVICE_SINGLE_FP_CONFIG)?;
        Ok(DeviceInfo {
            index,
            name: self.text(CL_DEVICE_NAME)?,
            vendor: self.text(CL_DEVICE_VENDOR)?,
            platform,
            driver_version: self.text(CL_DRIVER_VERSION)?,
            opencl_version: self.text(CL_DEVICE_VERSION)?,
            // OpenCL 1.0 lacks the query.
            opencl_c_version: (self.text(CL_DEVICE_OPENCL_C_VERSION))
                .unwrap_or_else(|_| "OpenCL C 1.0".into()),
            is_available: self.number::<cl_bool>(CL_DEVICE_AVAILABLE)? != CL_FALSE,
            has_compiler: self.number::<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE)? != CL_FALSE,
            kind,
            vector_width: (self.number::<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT))
                .map_or(1, |width| width as usize),
            compute_units: self.number::<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)? as usize,
            max_group_size: self.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
            max_group_shape: [0, 1, 2].map(|axis| shape.get(axis).copied().unwrap_or(1)),
            local_memory: self.number(CL_DEVICE_LOCAL_MEM_SIZE)?,
            constant_memory: self.number(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
            global_memory: self.number(CL_DEVICE_GLOBAL_MEM_SIZE)?,
            max_allocation: self.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            shares_host_memory: matches!(self.number(CL_DEVICE_HOST_UNIFIED_MEMORY), Ok(CL_TRUE)),
            has_doubles: extensions.iter().any(|name| name == "cl_khr_fp64"),
            has_exact_sqrt: float_support & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            extensions,
        })
    }
}
