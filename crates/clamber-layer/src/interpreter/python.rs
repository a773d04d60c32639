//! Runs `hook.py` in the interpreter of a process that uses PyOpenCL.
//!
//! This is done from inside one of the program's first calls, so it depends on neither the
//! interpreter's options nor its search path.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::library;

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

type Object = *mut c_void;

/// Installs the hook, once, if `call` is an early one in a process with PyOpenCL. With
/// `shares_types` the hook also tells of NumPy's types. Fails, once, with the reason why it cannot.
///
/// No lock may be held, since this runs the interpreter.
pub fn enter(call: &str, shares_types: bool) -> Result<(), &'static str> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if IS_DONE.load(Ordering::Relaxed)
        || !ENTRANCES.contains(&call)
        || !library::is_loaded("/pyopencl/_cl.")
    {
        return Ok(());
    }
    // A second thread that comes meanwhile runs the hook too, and waits in it for the first.
    let outcome = match run_hook(shares_types) {
        Some(Outcome::ForeignThread) => return Ok(()),
        Some(Outcome::Ran) => Ok(()),
        Some(Outcome::Raised) => Err("Clamber's hook failed in this Python"),
        None => Err("this Python is not CPython"),
    };
    IS_DONE.store(true, Ordering::Relaxed);
    outcome
}

enum Outcome {
    Ran,
    Raised,
    /// The thread is not Python's, so one of Python's may be waiting for it with the lock held.
    ForeignThread,
}

/// # Safety
/// `F` must be the type of the function with this name.
unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string, and the caller promises the type.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

/// None if the process lacks CPython's functions.
fn run_hook(shares_types: bool) -> Option<Outcome> {
    let layer = library::holding(run_hook as _)?;
    let (layer, types) = (layer.as_os_str().as_bytes(), u8::from(shares_types));
    let source = CString::new(format!(
        "{HOOK}\ninstall(bytes({layer:?}), bool({types}))\n"
    ))
    .ok()?;

    type Run = unsafe extern "C" fn(*const c_char, c_int, Object, Object, Object) -> Object;
    // SAFETY: these are the types in CPython's headers. This thread is known to Python, and holds
    // its lock for every call that needs it.
    unsafe {
        let state: unsafe extern "C" fn() -> Object = function(c"PyGILState_GetThisThreadState")?;
        let lock: unsafe extern "C" fn() -> c_int = function(c"PyGILState_Ensure")?;
        let unlock: unsafe extern "C" fn(c_int) = function(c"PyGILState_Release")?;
        let new_dict: unsafe extern "C" fn() -> Object = function(c"PyDict_New")?;
        let run: Run = function(c"PyRun_StringFlags")?;
        let clear_error: unsafe extern "C" fn() = function(c"PyErr_Clear")?;
        if state().is_null() {
            return Some(Outcome::ForeignThread);
        }
        let before = lock();
        // The hook's namespace is never released, as a module's is not.
        let names = new_dict();
        let no_flags = std::ptr::null_mut();
        let has_run =
            !names.is_null() && !run(source.as_ptr(), FILE_INPUT, names, names, no_flags).is_null();
        if !has_run {
            clear_error();
        }
        unlock(before);
        Some(if has_run {
            Outcome::Ran
        } else {
            Outcome::Raised
        })
    }
}
