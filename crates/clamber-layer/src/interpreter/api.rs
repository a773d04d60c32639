//! CPython's C functions, in a process that has them. All are in its stable ABI since 3.10, except
//! `PyRun_StringFlags` and `PyGILState_Check`.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use clamber_intercept::process::PerProcess;

pub type Raw = *mut c_void;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        static API: LazyLock<Option<Api>> = LazyLock::new(|| {
            Some(Api {$(
                // SAFETY: the name is a C string, and the type is that in CPython's headers.
                $name: unsafe {
                    let name = concat!(stringify!($name), "\0");
                    let address = NonNull::new(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr().cast()))?;
                    std::mem::transmute_copy(&address)
                },
            )*})
        });
    };
}

functions! {
    Py_IsInitialized() -> c_int;
    Py_DecRef(Raw);
    Py_IncRef(Raw);
    PyBytes_AsString(Raw) -> *const c_char;
    PyCFunction_NewEx(*const Method, Raw, Raw) -> Raw;
    PyDict_GetItemString(Raw, *const c_char) -> Raw;
    PyDict_New() -> Raw;
    PyDict_Values(Raw) -> Raw;
    PyErr_Clear();
    PyErr_Fetch(*mut Raw, *mut Raw, *mut Raw);
    PyErr_Restore(Raw, Raw, Raw);
    PyEval_GetFrame() -> Raw;
    PyEval_RestoreThread(Raw);
    PyEval_SaveThread() -> Raw;
    PyFrame_GetBack(Raw) -> Raw;
    PyFrame_GetCode(Raw) -> Raw;
    PyFrame_GetLineNumber(Raw) -> c_int;
    PyGILState_Check() -> c_int;
    PyGILState_Ensure() -> c_int;
    PyGILState_GetThisThreadState() -> Raw;
    PyGILState_Release(c_int);
    PyImport_GetModuleDict() -> Raw;
    PyImport_ImportModule(*const c_char) -> Raw;
    PyLong_AsLong(Raw) -> c_long;
    PyLong_FromLong(c_long) -> Raw;
    PyModule_GetFilenameObject(Raw) -> Raw;
    PyObject_CallObject(Raw, Raw) -> Raw;
    PyObject_GetAttr(Raw, Raw) -> Raw;
    PyRun_StringFlags(*const c_char, c_int, Raw, Raw, Raw) -> Raw;
    PySequence_GetItem(Raw, isize) -> Raw;
    PyTuple_New(isize) -> Raw;
    PyTuple_SetItem(Raw, isize, Raw) -> c_int;
    PyUnicode_AsEncodedString(Raw, *const c_char, *const c_char) -> Raw;
    PyUnicode_InternFromString(*const c_char) -> Raw;
}

/// A `PyMethodDef`.
#[repr(C)]
pub struct Method(&'static u8, extern "C" fn(Raw, Raw) -> Raw, c_int, usize);

/// Whether this process has CPython in it.
pub fn is_present() -> bool {
    API.is_some()
}

/// An address in the interpreter's code, or 0.
pub fn address() -> usize {
    API.as_ref().map_or(0, |api| api.PyEval_GetFrame as usize)
}

/// Python ends a thread that asks for its lock during finalisation, by unwinding through whatever
/// called it. So its exit waits for the threads that are asking, and turns later ones away.
#[derive(Default)]
struct Gate {
    is_closed: AtomicBool,
    inside: AtomicUsize,
}

static GATE: PerProcess<Gate> = PerProcess::new();

/// Proof that this thread holds the interpreter's lock.
#[derive(Clone, Copy)]
pub struct Python<'a>(pub &'a Api);

/// Runs `work` with the interpreter's lock, if this thread is one of Python's. It takes the lock
/// only if it `may_wait`: otherwise the holder could be waiting for this thread.
///
/// No lock of the layer's may be held, since Python may collect garbage and so call OpenCL.
pub fn with_python<T>(may_wait: bool, work: impl FnOnce(Python) -> Option<T>) -> Option<T> {
    let (api, gate) = (API.as_ref()?, GATE.get());
    gate.inside.fetch_add(1, Ordering::SeqCst);
    // SAFETY: the first four functions need no lock, and the others have it. An exception that is
    // on its way through the program is put back as it was.
    let result = unsafe {
        let is_possible = (api.Py_IsInitialized)() != 0
            && !(api.PyGILState_GetThisThreadState)().is_null()
            && !gate.is_closed.load(Ordering::SeqCst)
            && (may_wait || (api.PyGILState_Check)() != 0);
        is_possible.then(|| {
            let before = (api.PyGILState_Ensure)();
            let [mut kind, mut value, mut trace] = [null_mut(); 3];
            (api.PyErr_Fetch)(&mut kind, &mut value, &mut trace);
            Python(api).close_gate_at_exit();
            let result = clamber_intercept::call::guard(|| work(Python(api)));
            (api.PyErr_Restore)(kind, value, trace);
            (api.PyGILState_Release)(before);
            result
        })
    };
    gate.inside.fetch_sub(1, Ordering::SeqCst);
    result??
}

extern "C" fn close_gate(_: Raw, _: Raw) -> Raw {
    let (Some(api), gate) = (&*API, GATE.get()) else {
        return null_mut();
    };
    gate.is_closed.store(true, Ordering::SeqCst);
    // SAFETY: Python calls this with its lock, which is given up only for the wait.
    unsafe {
        let thread = (api.PyEval_SaveThread)();
        while gate.inside.load(Ordering::SeqCst) > 0 {
            std::thread::yield_now();
        }
        (api.PyEval_RestoreThread)(thread);
        (api.PyLong_FromLong)(0)
    }
}

/// A reference to a Python object.
pub struct Object<'a>(pub Raw, Python<'a>);

impl<'a> Python<'a> {
    /// Takes over the result of a function that returns a new reference, or null if it fails.
    ///
    /// # Safety
    /// `raw` must be such a result.
    pub unsafe fn own(self, raw: Raw) -> Option<Object<'a>> {
        if raw.is_null() {
            // SAFETY: the lock is held.
            unsafe { (self.0.PyErr_Clear)() };
            return None;
        }
        Some(Object(raw, self))
    }

    /// # Safety
    /// `raw` must be null or a live object.
    pub unsafe fn borrow(self, raw: Raw) -> Option<Object<'a>> {
        // SAFETY: the caller's promise. The function takes null.
        unsafe {
            (self.0.Py_IncRef)(raw);
            self.own(raw)
        }
    }

    pub fn string(self, text: &CStr) -> Option<Object<'a>> {
        // SAFETY: the function takes a C string and returns a new reference.
        unsafe { self.own((self.0.PyUnicode_InternFromString)(text.as_ptr())) }
    }

    /// `sys.modules`.
    pub fn modules(self) -> Option<Object<'a>> {
        // SAFETY: the function lends a reference.
        unsafe { self.borrow((self.0.PyImport_GetModuleDict)()) }
    }

    fn close_gate_at_exit(self) -> Option<()> {
        const NO_ARGUMENTS: c_int = 4;
        static CLOSE: Method = Method(&b"clamber\0"[0], close_gate, NO_ARGUMENTS, 0);
        static IS_DONE: AtomicBool = AtomicBool::new(false);
        (!IS_DONE.swap(true, Ordering::Relaxed)).then_some(())?;
        let api = self.0;
        // SAFETY: each function returns a new reference, and the tuple takes the one that it gets.
        unsafe {
            let module = self.own((api.PyImport_ImportModule)(c"atexit".as_ptr()))?;
            let (register, arguments) = (module.get(c"register")?, self.own((api.PyTuple_New)(1))?);
            let close = self.own((api.PyCFunction_NewEx)(&CLOSE, null_mut(), null_mut()))?;
            (api.PyTuple_SetItem)(arguments.0, 0, close.leak());
            self.own((api.PyObject_CallObject)(register.0, arguments.0))
                .map(drop)
        }
    }
}

impl<'a> Object<'a> {
    /// Gives up the reference without releasing it.
    pub fn leak(self) -> Raw {
        std::mem::ManuallyDrop::new(self).0
    }

    pub fn attribute(&self, name: &Object) -> Option<Self> {
        // SAFETY: both are live, and the function returns a new reference.
        unsafe { self.1.own((self.1.0.PyObject_GetAttr)(self.0, name.0)) }
    }

    pub fn get(&self, name: &CStr) -> Option<Self> {
        self.attribute(&self.1.string(name)?)
    }

    /// A dictionary's value.
    pub fn entry(&self, key: &CStr) -> Option<Self> {
        // SAFETY: the function takes any object, and lends a reference.
        unsafe { (self.1).borrow((self.1.0.PyDict_GetItemString)(self.0, key.as_ptr())) }
    }

    /// A sequence's element.
    pub fn item(&self, index: isize) -> Option<Self> {
        // SAFETY: the function takes any object, and returns a new reference.
        unsafe { self.1.own((self.1.0.PySequence_GetItem)(self.0, index)) }
    }

    /// Its value, if it is an `int`.
    pub fn number(&self) -> c_long {
        // SAFETY: the function takes any object.
        unsafe { (self.1.0.PyLong_AsLong)(self.0) }
    }

    /// Its text, if it is a `str`.
    pub fn text(&self) -> Option<String> {
        let api = self.1.0;
        // SAFETY: the first function takes any object and returns new bytes, which end in a NUL.
        unsafe {
            let bytes =
                (api.PyUnicode_AsEncodedString)(self.0, c"utf-8".as_ptr(), c"replace".as_ptr());
            let bytes = self.1.own(bytes)?;
            Some(
                CStr::from_ptr((api.PyBytes_AsString)(bytes.0))
                    .to_string_lossy()
                    .into_owned(),
            )
        }
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        // SAFETY: this is a reference of its own, and the lock is held.
        unsafe { (self.1.0.Py_DecRef)(self.0) };
    }
}
