//! The table of entry points, and the calling patterns that all of them share.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::OnceLock;

use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::{CL_SUCCESS, cl_int};

use crate::{Code, Error, Result};

const LOADER: &str = if cfg!(windows) {
    "OpenCL.dll"
} else if cfg!(target_os = "macos") {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"
} else {
    "libOpenCL.so.1"
};

static CHOSEN_LOADER: OnceLock<PathBuf> = OnceLock::new();

/// Names the loader to use instead of the system's. It must come before any other call.
pub fn use_loader(path: PathBuf) {
    CHOSEN_LOADER.get_or_init(|| path);
}

static BEFORE_LOADING: OnceLock<fn()> = OnceLock::new();

/// Names a function to call just before the loader, and with it each driver, is loaded.
pub fn before_loading(prepare: fn()) {
    BEFORE_LOADING.get_or_init(|| prepare);
}

/// Names the function pointer inside one of `opencl_sys`'s `Option<fn>` aliases.
pub(crate) trait Nullable {
    type Present;
}

impl<F> Nullable for Option<F> {
    type Present = F;
}

macro_rules! entry_points {
    ($($name:ident: $alias:ty,)*) => {
        /// The OpenCL 1.2 functions that Clamber calls.
        #[allow(non_snake_case)]
        pub(crate) struct Api {
            $(pub $name: <$alias as Nullable>::Present,)*
            pub library: Library,
        }

        impl Api {
            fn load() -> Result<Self, libloading::Error> {
                BEFORE_LOADING.get().inspect(|prepare| prepare());
                crate::note_compiler_settings();
                crate::fork::watch();
                // SAFETY: this is the system's OpenCL loader, each symbol is given the type that
                // the Khronos headers give it, and the library lives as long as the pointers.
                unsafe {
                    let library = Library::new(CHOSEN_LOADER.get_or_init(|| LOADER.into()))?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        library,
                    })
                }
            }
        }
    };
}

entry_points! {
    clBuildProgram: clBuildProgram_t,
    clCompileProgram: clCompileProgram_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clCreateContext: clCreateContext_t,
    clCreateImage: clCreateImage_t,
    clCreateKernel: clCreateKernel_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateSampler: clCreateSampler_t,
    clCreateSubBuffer: clCreateSubBuffer_t,
    clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t,
    clFinish: clFinish_t,
    clFlush: clFlush_t,
    clGetCommandQueueInfo: clGetCommandQueueInfo_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clGetEventInfo: clGetEventInfo_t,
    clGetEventProfilingInfo: clGetEventProfilingInfo_t,
    clGetImageInfo: clGetImageInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t,
    clGetKernelInfo: clGetKernelInfo_t,
    clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t,
    clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clLinkProgram: clLinkProgram_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clReleaseContext: clReleaseContext_t,
    clReleaseEvent: clReleaseEvent_t,
    clReleaseKernel: clReleaseKernel_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clReleaseProgram: clReleaseProgram_t,
    clReleaseSampler: clReleaseSampler_t,
    clRetainCommandQueue: clRetainCommandQueue_t,
    clRetainContext: clRetainContext_t,
    clRetainMemObject: clRetainMemObject_t,
    clSetKernelArg: clSetKernelArg_t,
    clWaitForEvents: clWaitForEvents_t,
}

/// Loads OpenCL on first use. It is never unloaded, because drivers leave threads running.
pub(crate) fn api() -> Result<&'static Api> {
    static API: OnceLock<Result<Api>> = OnceLock::new();
    if crate::fork::has_inherited_driver() {
        return Err(Error::Forked);
    }
    API.get_or_init(|| Api::load().map_err(|cause| Error::NoLoader(cause.to_string())))
        .as_ref()
        .map_err(Error::clone)
}

pub(crate) fn check(function: &'static str, status: cl_int) -> Result<()> {
    match status {
        CL_SUCCESS => Ok(()),
        _ => Err(Error::Call {
            function,
            code: Code(status),
        }),
    }
}

/// Calls a function that returns its status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::api::api().and_then(|api| {
            $crate::api::check(stringify!($function), (api.$function)($($argument),*))
        })
    };
}

/// Calls a function that returns an object and stores its status through a last argument.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::api::api().and_then(|api| {
            let mut status = 0;
            let object = (api.$function)($($argument,)* &mut status);
            $crate::api::check(stringify!($function), status).map(|()| object)
        })
    };
}

/// Binds the leading arguments of a `clGet*Info` function, for [`value`], [`list`] or [`text`].
macro_rules! query {
    ($function:ident($($argument:expr),* $(,)?)) => {
        |size, out, needed| $crate::api::call!($function($($argument,)* size, out, needed))
    };
}

/// Defines an owner of one reference to an OpenCL object.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $release:ident) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name(pub(crate) *mut std::ffi::c_void);

        // SAFETY: every OpenCL call is thread-safe except `clSetKernelArg`, which takes `&mut`.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl $name {
            /// The driver's handle, valid for as long as `self`.
            pub fn raw(&self) -> *mut std::ffi::c_void {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this gives up the one reference that `self` owns.
                let _ = unsafe { $crate::api::call!($release(self.0)) };
            }
        }
    };
}

pub(crate) use {call, create, handle, query};

pub(crate) trait Query: Fn(usize, *mut c_void, *mut usize) -> Result<()> {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()>> Query for F {}

/// # Safety
/// Every bit pattern must be a valid `T`.
pub(crate) unsafe fn value<T>(query: impl Query) -> Result<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    query(size_of::<T>(), value.as_mut_ptr().cast(), null_mut())?;
    // SAFETY: the bytes are zero or the driver's, and the caller accepts any.
    Ok(unsafe { value.assume_init() })
}

/// # Safety
/// Every bit pattern must be a valid `T`.
pub(crate) unsafe fn list<T: Copy + Default>(query: impl Query) -> Result<Vec<T>> {
    let mut bytes = 0;
    query(0, null_mut(), &mut bytes)?;
    let mut items = vec![T::default(); bytes.div_ceil(size_of::<T>())];
    if bytes > 0 {
        query(bytes, items.as_mut_ptr().cast(), null_mut())?;
    }
    Ok(items)
}

pub(crate) fn text(query: impl Query) -> Result<String> {
    // SAFETY: every bit pattern is a `u8`.
    let bytes = unsafe { list::<u8>(query)? };
    Ok(String::from_utf8_lossy(&bytes)
        .trim_end_matches('\0')
        .trim()
        .to_owned())
}
