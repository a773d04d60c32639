//! Runs `hook.py` in the interpreter of a process that uses PyOpenCL.
//!
//! This is done from inside one of the program's first calls, so it depends on neither the
//! interpreter's options nor its search path.

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::library;

use super::api::{self, Python};
use super::frames;
use crate::call_site::CallSite;

/// A part of the path of PyOpenCL's native module.
pub const PYOPENCL: &str = "/pyopencl/_cl.";

const HOOK: &str = include_str!("hook.py");

/// PyOpenCL makes one of these calls before it can have a buffer or a kernel, whether it makes its
/// own context or adopts one. In none of them is the loader still starting up.
const ENTRANCES: [&str; 7] = [
    "clGetDeviceIDs",
    "clCreateContext",
    "clCreateContextFromType",
    "clRetainContext",
    "clRetainCommandQueue",
    "clCreateCommandQueue",
    "clCreateCommandQueueWithProperties",
];

/// What `PyRun_String` takes for a whole module.
const FILE_INPUT: c_int = 257;

static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

/// Installs the hook, once, if `call` is an early one in a process with PyOpenCL. Fails, once, with
/// the reason why it cannot.
///
/// No lock may be held, since this runs the interpreter.
pub fn enter(call: &str) -> Result<(), &'static str> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.load(Ordering::Relaxed)
        || !ENTRANCES.contains(&call)
        || !library::is_loaded(PYOPENCL)
    {
        return Ok(());
    }
    // A second thread that comes meanwhile runs the hook too, and waits in it for the first.
    let outcome = match api::with_python(true, |python| Some(run_hook(python))) {
        Some(ran) => ran.ok_or("Clamber's hook failed in this Python"),
        // The thread is not Python's, so one of Python's may be waiting for it with the lock held.
        None if api::is_present() => return Ok(()),
        None => Err("this Python is not CPython 3.9 or later"),
    };
    IS_INSTALLED.store(outcome.is_ok(), Ordering::Relaxed);
    IS_DONE.store(true, Ordering::Relaxed);
    outcome
}

/// The gap, if the current call makes a buffer from an array and has slipped past the hook.
///
/// No lock may be held, since this runs the interpreter.
pub fn unobserved_upload() -> Option<String> {
    let site = IS_INSTALLED.load(Ordering::Relaxed).then(CallSite::here)?;
    if !site.is_from_pyopencl() || api::with_python(true, frames::is_in_hook)? {
        return None;
    }
    Some(format!(
        "NumPy's type is not checked for the buffer made at {}, through a reference to \
         `pyopencl.Buffer` that was stored before the first OpenCL call",
        site.line()?
    ))
}

fn run_hook(python: Python) -> Option<()> {
    let layer = library::holding(run_hook as _)?;
    let layer = layer.as_os_str().as_bytes();
    let source = CString::new(format!("{HOOK}\ninstall(bytes({layer:?}))\n")).ok()?;
    let (api, no_flags) = (python.0, std::ptr::null_mut());
    // SAFETY: both functions return a new reference, and the source is a C string.
    unsafe {
        // The hook's namespace is never released, as a module's is not.
        let names = python.own((api.PyDict_New)())?.leak();
        let result = (api.PyRun_StringFlags)(source.as_ptr(), FILE_INPUT, names, names, no_flags);
        python.own(result).map(drop)
    }
}
