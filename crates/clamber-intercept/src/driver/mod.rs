//! The driver, or the next layer. Calls that are made from here pass through no hook.

mod arguments;
mod commands;
mod handle;
mod info;
pub mod programs;

use std::sync::OnceLock;

pub use arguments::{BuildCallback, Out, array, source, string};
pub use clamber_driver::Code;
pub use commands::{buffer, buffer_of, copy, fill, flush, marker, read, status, wait};
pub use handle::{Class, Device, Handle, Key, Owned, counted};
pub use info::{InfoQuery, Plain};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

static NEXT: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// Takes a loader's table, unless one was taken before. Returns whether it did.
pub(crate) fn connect(table: cl_icd_dispatch) -> bool {
    NEXT.set(table).is_ok()
}

/// The functions of the next layer, or of the driver.
pub fn next_dispatch() -> Option<&'static cl_icd_dispatch> {
    NEXT.get()
}

pub fn check(status: cl_int) -> Result<(), Code> {
    match status {
        CL_SUCCESS => Ok(()),
        _ => Err(Code(status)),
    }
}

/// The reverse of [`check`].
pub fn status_of(result: Result<(), Code>) -> cl_int {
    result.map_or_else(|Code(code)| code, |()| CL_SUCCESS)
}

/// Calls a function that returns its status.
#[macro_export]
macro_rules! call_next {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::check(match $crate::driver::next_dispatch().and_then(|table| table.$name) {
            Some(function) => function($($argument),*),
            None => opencl_sys::CL_INVALID_OPERATION,
        })
    };
}

/// Calls a function that returns a pointer and stores its status through a last argument.
#[macro_export]
macro_rules! create_next {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = opencl_sys::CL_INVALID_OPERATION;
        let object = match $crate::driver::next_dispatch().and_then(|table| table.$name) {
            Some(function) => function($($argument,)* &mut status),
            None => std::ptr::null_mut(),
        };
        $crate::driver::check(status).map(|()| object)
    }};
}

/// Enqueues a command after a wait list, and gives its event.
macro_rules! enqueue {
    ($name:ident($queue:expr, $($argument:expr),*; $waits:expr)) => {{
        let (waits, mut event) = ($waits, std::ptr::null_mut());
        let (count, waits) = $crate::driver::counted(waits);
        $crate::driver::call!($name($queue.raw(), $($argument,)* count, waits, &mut event))
            .map(|()| $crate::driver::Owned::new(event, $crate::driver::Class::Event))
    }};
}

pub(crate) use enqueue;
pub use {call_next as call, create_next as create};
