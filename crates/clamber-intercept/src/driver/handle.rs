//! The driver's objects, and the layer's references to them.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null;

use opencl_sys::*;
use parking_lot::Mutex;

use super::{Code, InfoQuery, call};
use crate::process::PerProcess;

/// Tells one live object from another. It cannot be given to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Key(pub usize);

/// A driver's object that is alive for `'a`: the program passed it to the current call, or it
/// belongs to such an object, or an [`Owned`] holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle<'a>(*mut c_void, PhantomData<&'a ()>);

// SAFETY: every OpenCL call is thread-safe except `clSetKernelArg`, which is made under a lock.
unsafe impl Send for Handle<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle<'_> {}

/// A device, which stays alive for as long as the process.
pub type Device = Handle<'static>;

impl Handle<'_> {
    /// # Safety
    /// The object must stay alive, or be one that the program is itself giving to the driver.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw, PhantomData)
    }

    pub fn raw(self) -> *mut c_void {
        self.0
    }

    pub fn key(self) -> Key {
        Key(self.0.addr())
    }

    /// The same handle, if it is a device. A sub-device is retained for good.
    pub fn device(self) -> Option<Device> {
        static KEPT: PerProcess<Mutex<BTreeSet<Key>>> = PerProcess::new();
        if !KEPT.get().lock().contains(&self.key()) {
            let info = InfoQuery::Device(self);
            info.value::<cl_device_type>(CL_DEVICE_TYPE)?;
            if info
                .value(CL_DEVICE_PARENT_DEVICE)
                .is_some_and(|Key(it)| it != 0)
            {
                // SAFETY: the device is alive.
                unsafe { call!(clRetainDevice(self.0)) }.ok()?;
            }
            KEPT.get().lock().insert(self.key());
        }
        Some(Handle(self.0, PhantomData))
    }
}

/// The sorts of object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Platform,
    Device,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

/// One reference to a driver's object.
#[derive(Debug)]
pub struct Owned(Handle<'static>, Class);

impl Owned {
    /// Takes over a reference.
    ///
    /// # Safety
    /// The driver must just have handed it out, for an object of this class.
    pub unsafe fn new(raw: *mut c_void, class: Class) -> Self {
        Self(Handle(raw, PhantomData), class)
    }

    /// Adds a reference.
    pub fn retain(handle: Handle, class: Class) -> Result<Self, Code> {
        // SAFETY: the handle is alive, and gets the reference that the result owns.
        unsafe {
            match class {
                Class::Platform => Ok(()),
                Class::Device => call!(clRetainDevice(handle.0)),
                Class::Sampler => call!(clRetainSampler(handle.0)),
                Class::Context => call!(clRetainContext(handle.0)),
                Class::Queue => call!(clRetainCommandQueue(handle.0)),
                Class::Memory => call!(clRetainMemObject(handle.0)),
                Class::Program => call!(clRetainProgram(handle.0)),
                Class::Kernel => call!(clRetainKernel(handle.0)),
                Class::Event => call!(clRetainEvent(handle.0)),
            }
            .map(|()| Self::new(handle.0, class))
        }
    }

    pub fn handle(&self) -> Handle<'_> {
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
                Class::Platform => Ok(()),
                Class::Device => call!(clReleaseDevice(self.raw())),
                Class::Sampler => call!(clReleaseSampler(self.raw())),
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
