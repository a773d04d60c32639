//! Gives a program's own copy of ocl-icd, such as a PyOpenCL wheel's, its usual order of platforms.
//!
//! Where the command puts ocl-icd in the place of a loader that ignores layers, it turns the
//! sorting off with a variable. That variable reaches every other copy too.

use std::cmp::Reverse;
use std::env;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::call::guard;
use crate::library;

/// Names the one loader that is meant not to sort.
const UNSORTED: &str = "CLAMBER_UNSORTED_LOADER";

/// The other copy's own functions, and the tool's over them.
static TABLES: OnceLock<[cl_icd_dispatch; 2]> = OnceLock::new();

/// Adds the sorting to `hooked` if `loader` is such a copy.
pub fn restore_order(loader: &cl_icd_dispatch, hooked: &mut cl_icd_dispatch) -> Option<()> {
    let unsorted = env::var_os(UNSORTED)?;
    let file = library::holding(loader.clGetPlatformIDs? as _)?
        .canonicalize()
        .ok()?;
    // Any other file is a layer beneath this one.
    (file != unsorted && file.file_name()?.to_str()?.starts_with("libOpenCL")).then_some(())?;
    TABLES.set([*loader, *hooked]).ok()?;
    hooked.clGetPlatformIDs = Some(platforms);
    hooked.clCreateContextFromType = Some(context_from_type);
    Some(())
}

/// The platforms with the most GPUs first, then CPUs, then devices. `None` unless the loader is
/// ocl-icd, as the others do not read its variable.
fn sorted() -> Option<Vec<cl_platform_id>> {
    type LoaderInfo = unsafe extern "C" fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    const VENDOR: cl_uint = 4;
    let [loader, _] = TABLES.get()?;
    let (list, devices) = (loader.clGetPlatformIDs?, loader.clGetDeviceIDs?);
    let (mut vendor, mut count) = ([0_u8; 64], 0);
    // SAFETY: the extension function has this type, and each place has the room that is stated.
    unsafe {
        let info = loader.clGetExtensionFunctionAddress?(c"clGetICDLoaderInfoOCLICD".as_ptr());
        let info = std::mem::transmute::<*mut c_void, Option<LoaderInfo>>(info)?;
        info(VENDOR, vendor.len(), vendor.as_mut_ptr().cast(), null_mut());
        (vendor.starts_with(b"OCL Icd") && list(0, null_mut(), &mut count) == CL_SUCCESS)
            .then_some(())?;
        let mut all = vec![null_mut(); count as usize];
        list(count, all.as_mut_ptr(), null_mut());
        all.sort_by_cached_key(|&platform| {
            Reverse(
                [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ALL].map(|kind| {
                    let mut count = 0;
                    let status = devices(platform, kind, 0, null_mut(), &mut count);
                    if status == CL_SUCCESS { count } else { 0 }
                }),
            )
        });
        Some(all)
    }
}

unsafe extern "C" fn platforms(
    room: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    let next = TABLES.get().and_then(|[_, tool]| tool.clGetPlatformIDs);
    // SAFETY: these are the program's arguments, so `out` is null or has that room.
    unsafe {
        let status = next.map_or(CL_INVALID_OPERATION, |next| next(room, out, count));
        if status == CL_SUCCESS
            && !out.is_null()
            && let Some(Some(all)) = guard(sorted)
        {
            out.copy_from(all.as_ptr(), all.len().min(room as usize));
        }
        status
    }
}

/// Without properties, a context is of the default platform, which is known by its place.
unsafe extern "C" fn context_from_type(
    properties: *const cl_context_properties,
    kind: cl_device_type,
    notify: Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>,
    data: *mut c_void,
    status: *mut cl_int,
) -> cl_context {
    let default = || {
        let index = env::var("OCL_ICD_DEFAULT_PLATFORM").map_or(Some(0), |it| it.parse().ok())?;
        Some([CL_CONTEXT_PLATFORM, *sorted()?.get::<usize>(index)? as _, 0])
    };
    let named = properties
        .is_null()
        .then(|| guard(default))
        .flatten()
        .flatten();
    let properties = named.as_ref().map_or(properties, |it| it.as_ptr());
    let next = TABLES
        .get()
        .and_then(|[_, tool]| tool.clCreateContextFromType);
    // SAFETY: these are the program's arguments, or a list that ends with a zero.
    next.map_or(null_mut(), |next| unsafe {
        next(properties, kind, notify, data, status)
    })
}
