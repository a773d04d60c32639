//! The making, building and linking of programs.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;

use super::{Call, tell};
use crate::call::guard;
use crate::driver::{self, BuildCallback, Class, Code, Device, Handle, InfoQuery, Key, Owned};
use crate::objects::{Live, Origin};
use crate::{Request, Tool};

pub enum Step<'a, T: Tool> {
    Build(Live<'a, T::Program>),
    /// With the name of each header, and its program if that is known.
    Compile(Live<'a, T::Program>, Vec<(String, Option<Arc<T::Program>>)>),
    /// With its context and its inputs.
    Link(Handle<'a>, Vec<Option<Arc<T::Program>>>),
}

/// A build, a compilation or a link.
pub struct Build<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub step: Step<'a, T>,
    /// Those that the call lists, or else all of the program's or the context's.
    pub devices: Vec<Device>,
    pub options: String,
    callback: (BuildCallback, *mut c_void),
}

impl<'a, T: Tool> Build<'a, T> {
    pub fn has_callback(&self) -> bool {
        self.callback.0.is_some()
    }

    /// Forwards the call. If the program has a callback, `before` runs just ahead of it.
    pub fn forward_with(&self, before: impl FnOnce() + Send + 'static) -> Result<(), Code> {
        type Wrapped = (Box<dyn FnOnce() + Send>, (BuildCallback, *mut c_void));
        unsafe extern "C" fn notify(program: cl_program, wrapped: *mut c_void) {
            // SAFETY: the box was leaked for this, the driver calls back once, and the function
            // and its data are the program's.
            unsafe {
                let (before, (function, data)) = *Box::from_raw(wrapped.cast::<Wrapped>());
                guard(before);
                function.inspect(|function| function(program, data));
            }
        }
        if self.has_callback() {
            // It leaks if the driver refuses the call without calling back.
            let wrapped: *mut Wrapped = Box::into_raw(Box::new((Box::new(before), self.callback)));
            // SAFETY: the last two arguments are a callback and its data.
            unsafe {
                self.call.replace_last(wrapped);
                self.call.replace_from_end::<BuildCallback>(1, Some(notify));
            }
        }
        self.call.forward()
    }

    /// The program that is built, or that the link has returned. One that fails may still return
    /// it.
    pub fn program(&self) -> Option<Live<'a, T::Program>> {
        match &self.step {
            Step::Build(program) | Step::Compile(program, _) => Some(program.clone()),
            Step::Link(..) => {
                let linked = Some(self.call.pointer()).filter(|it| !it.is_null())?;
                // SAFETY: the program has not yet got its reference to release.
                T::objects().program(unsafe { Handle::from_raw(linked) })
            }
        }
    }
}

pub(super) unsafe fn build<'a, T: Tool>(
    call: &'a Call<'a, T>,
    step: Step<'a, T>,
    (count, listed): (cl_uint, *const cl_device_id),
    options: *const c_char,
    callback: (BuildCallback, *mut c_void),
) -> Option<()> {
    // SAFETY: these are the call's arguments.
    let (listed, options): (&[Key], _) =
        unsafe { (driver::array(listed.cast(), count), driver::string(options)) };
    let (all, _held) = match &step {
        Step::Link(context, _) => (InfoQuery::Context(*context), None),
        // A callback may release the program.
        Step::Build(it) | Step::Compile(it, _) => (
            InfoQuery::Program(it.handle),
            callback.0.map(|_| Owned::retain(it.handle, Class::Program)),
        ),
    };
    // Only the driver may look at a listed device, which may be none. It may also list a sub-device
    // as its parent.
    let mut devices = all.devices();
    if devices.iter().any(|it| listed.contains(&it.key())) {
        devices.retain(|it| listed.contains(&it.key()));
    }
    let request = Build {
        call,
        step,
        devices,
        options,
        callback,
    };
    tell::<T>(call, Request::Build(&request));
    request.program().map(drop)
}

pub(super) unsafe fn compile<T: Tool>(
    program: Handle,
    count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
) -> Option<Step<T>> {
    // SAFETY: the program promises two lists of this length, one of them of C strings.
    let headers = unsafe {
        let names = driver::array(names, count)
            .iter()
            .map(|&it| driver::string(it));
        Vec::from_iter(names.zip(inputs::<T>(count, headers)))
    };
    Some(Step::Compile(T::objects().program(program)?, headers))
}

pub(super) unsafe fn inputs<T: Tool>(
    count: cl_uint,
    programs: *const cl_program,
) -> Vec<Option<Arc<T::Program>>> {
    // SAFETY: the program promises a list of this length.
    let programs: &[Key] = unsafe { driver::array(programs.cast(), count) };
    Vec::from_iter(programs.iter().map(|&it| T::objects().programs.get(it)))
}

/// `origin` is asked for only once the driver has accepted the call.
pub(super) unsafe fn create<'a, T: Tool>(
    call: &Call<T>,
    origin: impl FnOnce() -> Origin<'a>,
) -> Option<()> {
    // SAFETY: the call returns an object.
    let handle = unsafe { call.object() }?;
    T::objects().enter_program(handle, origin()).map(drop)
}

pub(super) unsafe fn binaries<'a>(
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
) -> Origin<'a> {
    // SAFETY: the driver took these as `count` devices, each with a binary of that length.
    let binary = |at| unsafe {
        let device = Handle::from_raw(*devices.add(at)).device()?;
        Some((
            device,
            std::slice::from_raw_parts(*binaries.add(at), *lengths.add(at)),
        ))
    };
    Origin::Binaries((0..count as usize).filter_map(binary).collect())
}
