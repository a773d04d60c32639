//! Lists of events, and callbacks on them.

use std::cell::Cell;
use std::ffi::c_void;

use opencl_sys::*;

use super::{Call, tell};
use crate::call::guard;
use crate::driver::{self, Code, Handle};
use crate::{Request, Tool};

/// The events that a call waits for.
#[derive(Clone, Copy, Default)]
pub struct WaitList<'a> {
    pub events: &'a [Handle<'a>],
    /// Its length as the program gave it, which may disagree with whether it gave a list.
    pub count: cl_uint,
    pub has_list: bool,
}

impl WaitList<'_> {
    pub(super) unsafe fn new(count: cl_uint, list: *const cl_event) -> Self {
        Self {
            // SAFETY: the program promises a list of this length.
            events: unsafe { driver::array(list.cast(), count) },
            count,
            has_list: !list.is_null(),
        }
    }
}

type Notify = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

/// Runs in place of the program's callback, which it is given.
pub(super) type Wrapper = Box<dyn FnOnce(&dyn Fn()) + Send>;

/// Runs a callback exactly once, inside a wrapper that may forget it or panic.
pub(super) fn run_wrapped(wrapper: Wrapper, callback: impl Fn()) {
    let is_called = Cell::new(false);
    let original = || {
        if !is_called.replace(true) {
            callback();
        }
    };
    guard(|| wrapper(&original));
    original();
}

/// A call of `clSetEventCallback`.
pub struct EventCallback<'a, T: Tool> {
    call: &'a Call<'a, T>,
    pub event: Handle<'a>,
    /// The status at which it is called.
    pub status: cl_int,
    function: Notify,
    data: *mut c_void,
}

impl<T: Tool> EventCallback<'_, T> {
    /// Forwards the call with a callback that runs `wrapper`.
    pub fn wrap(&self, wrapper: impl FnOnce(&dyn Fn()) + Send + 'static) -> Result<(), Code> {
        type Wrapped = (Wrapper, Notify, *mut c_void);
        unsafe extern "C" fn notify(event: cl_event, status: cl_int, wrapped: *mut c_void) {
            // SAFETY: the box was leaked for this, the driver calls each callback once, and the
            // function and its data are the program's.
            unsafe {
                let (wrapper, function, data) = *Box::from_raw(wrapped.cast::<Wrapped>());
                run_wrapped(wrapper, || function(event, status, data));
            }
        }
        let wrapped: *mut Wrapped =
            Box::into_raw(Box::new((Box::new(wrapper), self.function, self.data)));
        // SAFETY: the last two arguments are a callback and its data. If the driver refuses them,
        // it does not take the box.
        unsafe {
            self.call.replace_last(wrapped);
            self.call.replace_from_end(1, Some(notify as Notify));
            (self.call.forward()).inspect_err(|_| drop(Box::from_raw(wrapped)))
        }
    }
}

pub(super) fn set_callback<T: Tool>(
    call: &Call<T>,
    event: Handle,
    status: cl_int,
    function: Option<Notify>,
    data: *mut c_void,
) -> Option<()> {
    let function = function?;
    let callback = EventCallback {
        call,
        event,
        status,
        function,
        data,
    };
    tell::<T>(call, Request::EventCallback(&callback))
}
