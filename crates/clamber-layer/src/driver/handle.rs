//! The driver's objects, and the layer's references to them.

use std::ffi::c_void;
use std::ptr::null;

use opencl_sys::cl_uint;

use super::{Code, call};

/// A driver's object.
///
/// A handle goes back to the driver only while it is alive: the program passed it to the current
/// call, or it belongs to such an object, or an [`Owned`] holds it. Otherwise it is only a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: every OpenCL call is thread-safe except `clSetKernelArg`, which is made under a lock.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

/// The sorts of object that the layer holds references to.
#[derive(Clone, Copy, Debug)]
pub enum Class {
    Context,
    Queue,
    Memory,
    Program,
    Kernel,
    Event,
}

/// One reference to a driver's object.
#[derive(Debug)]
pub struct Owned(Handle, Class);

impl Owned {
    /// Takes over a reference that the driver has just handed out.
    pub fn new(handle: Handle, class: Class) -> Self {
        Self(handle, class)
    }

    /// Adds a reference.
    pub fn retain(handle: Handle, class: Class) -> Result<Self, Code> {
        // SAFETY: the handle is alive.
        unsafe {
            match class {
                Class::Context => call!(clRetainContext(handle.0)),
                Class::Queue => call!(clRetainCommandQueue(handle.0)),
                Class::Memory => call!(clRetainMemObject(handle.0)),
                Class::Program => call!(clRetainProgram(handle.0)),
                Class::Kernel => call!(clRetainKernel(handle.0)),
                Class::Event => call!(clRetainEvent(handle.0)),
            }
        }?;
        Ok(Self(handle, class))
    }

    pub fn handle(&self) -> Handle {
        self.0
    }

    pub fn raw(&self) -> *mut c_void {
        self.0.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` owns.
        let _ = unsafe {
            match self.1 {
                Class::Context => call!(clReleaseContext(self.raw())),
                Class::Queue => call!(clReleaseCommandQueue(self.raw())),
                Class::Memory => call!(clReleaseMemObject(self.raw())),
                Class::Program => call!(clReleaseProgram(self.raw())),
                Class::Kernel => call!(clReleaseKernel(self.raw())),
                Class::Event => call!(clReleaseEvent(self.raw())),
            }
        };
    }
}

/// A list of handles as OpenCL takes it: a count, and a pointer that is null if there are none.
pub fn counted(handles: &[Handle]) -> (cl_uint, *const *mut c_void) {
    match handles.len() {
        0 => (0, null()),
        count => (count as cl_uint, handles.as_ptr().cast()),
    }
}
