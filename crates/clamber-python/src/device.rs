//! Opening devices, and making buffers on them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clamber_runtime::{DeviceKind, internal};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::buffer::{Buffer, Dtype, elements, elements_mut, with_dtype};
use crate::error::Result;

#[pyclass(frozen, weakref, module = "clamber._native")]
pub struct Device(pub clamber_runtime::Device);

#[pymethods]
impl Device {
    #[staticmethod]
    fn select(py: Python, selector: &str) -> Result<Self> {
        Ok(Self(
            py.detach(|| clamber_runtime::Device::select(selector))?,
        ))
    }

    #[staticmethod]
    fn adopt(py: Python, queue: usize) -> Result<Self> {
        // SAFETY: the caller holds the PyOpenCL queue that has this handle. Any loader can call a
        // driver's objects, since each carries its own table of functions.
        let adopt = || unsafe { clamber_runtime::Device::adopt_queue(queue as _) };
        Ok(Self(py.detach(adopt)?))
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.info().name
    }

    #[getter]
    fn is_cpu(&self) -> bool {
        self.0.info().kind == DeviceKind::Cpu
    }

    /// The memory that one batch of a long job may take.
    #[getter]
    fn batch_bytes(&self) -> u64 {
        let info = self.0.info();
        (info.global_memory / 8)
            .min(info.max_allocation)
            .min(1 << 30)
    }

    /// Between the host and the device, either way.
    #[getter]
    fn bytes_transferred(&self) -> u64 {
        let counters = self.0.counters();
        counters.bytes_uploaded + counters.bytes_downloaded
    }

    fn empty(&self, py: Python, length: usize, dtype: &str) -> Result<Buffer> {
        py.detach(|| with_dtype!(dtype, T => Ok(T::erase(internal::scratch(&self.0, length)?))))
    }

    fn upload(&self, py: Python, data: PyReadonlyArray1<u8>, dtype: &str) -> Result<Buffer> {
        let bytes = data.as_slice()?;
        py.detach(|| with_dtype!(dtype, T => Ok(T::erase(self.0.upload(elements(bytes)?)?))))
    }

    /// Whether kernels work on a NumPy array of this size in place.
    fn wraps(&self, bytes: usize) -> bool {
        internal::wraps(&self.0, bytes)
    }

    /// A buffer for kernels to read, which may be the array's own memory.
    fn lend(&self, py: Python, data: PyReadonlyArray1<u8>, dtype: &str) -> Result<Buffer> {
        let bytes = data.as_slice()?;
        let buffer = py.detach(|| {
            with_dtype!(dtype, T => {
                // SAFETY: the buffer keeps the array alive, and the caller waits for the device
                // before the user can change it. A CPU's kernels take users' arrays at any alignment.
                Ok(T::erase(unsafe { internal::lend(&self.0, elements(bytes)?)? }))
            })
        })?;
        Ok(Buffer(buffer.0, Some(data.as_any().clone().unbind())))
    }

    /// The same for kernels to write. It is then read into the array.
    fn lend_mut(&self, py: Python, mut data: PyReadwriteArray1<u8>, dtype: &str) -> Result<Buffer> {
        let bytes = data.as_slice_mut()?;
        let buffer = py.detach(|| {
            with_dtype!(dtype, T => {
                // SAFETY: as in `lend`.
                Ok(T::erase(unsafe { internal::lend_mut(&self.0, elements_mut(bytes)?)? }))
            })
        })?;
        Ok(Buffer(buffer.0, Some(data.as_any().clone().unbind())))
    }

    fn adopt_buffer(&self, memory: usize, length: usize, dtype: &str) -> Result<Buffer> {
        with_dtype!(dtype, T => {
            // SAFETY: the caller holds the PyOpenCL array that has this handle, has ordered this
            // queue after its events, and writes only to results or from its own copies.
            Ok(T::erase(unsafe { self.0.adopt_buffer(memory as _, length)? }))
        })
    }

    /// Moves arrays as for a discrete GPU, in pieces of this size, for tests.
    fn stage_transfers(&self, piece_bytes: NonZeroUsize) {
        internal::set_route(&self.0, internal::Route::Staged, piece_bytes.get());
    }

    fn finish(&self, py: Python) -> Result<()> {
        Ok(py.detach(|| self.0.finish())?)
    }

    fn release_unused_memory(&self, py: Python) {
        py.detach(|| self.0.release_unused_memory());
    }
}

#[pyfunction]
pub fn use_loader(path: PathBuf) {
    clamber_driver::use_loader(path);
}

/// The file of the OpenCL loader that a loaded library calls.
#[cfg(target_os = "linux")]
#[pyfunction]
pub fn loader_of(library: PathBuf) -> Option<std::ffi::OsString> {
    use std::ffi::{CStr, CString, OsStr};
    use std::os::unix::ffi::OsStrExt;

    let library = CString::new(library.as_os_str().as_bytes()).ok()?;
    // SAFETY: the names are C strings, `RTLD_NOLOAD` runs no code, all zeros is a valid `Dl_info`,
    // and Python never unloads an extension or the libraries beneath it.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let mut found: libc::Dl_info = std::mem::zeroed();
        let function = libc::dlsym(handle, c"clGetPlatformIDs".as_ptr());
        (libc::dladdr(function, &mut found) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

/// Elsewhere every program shares the system's loader.
#[cfg(not(target_os = "linux"))]
#[pyfunction]
pub fn loader_of(_library: PathBuf) -> Option<std::ffi::OsString> {
    None
}
