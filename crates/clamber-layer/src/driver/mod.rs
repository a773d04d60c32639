//! The driver beneath the layer. Calls that are made from here pass through no hook.

mod about;
mod arguments;
mod commands;
mod handle;
pub mod programs;

use std::sync::OnceLock;

pub use about::{About, Plain};
pub use arguments::{BuildCallback, Out, array, source, string};
pub use clamber_driver::Code;
pub use commands::{buffer, fill, status, wait};
pub use handle::{Class, Handle, Owned, counted};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

static BENEATH: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// Takes a loader's table, unless one was taken before. Returns whether it did.
pub fn connect(table: cl_icd_dispatch) -> bool {
    BENEATH.set(table).is_ok()
}

/// The functions beneath the layer.
pub fn beneath() -> Option<&'static cl_icd_dispatch> {
    BENEATH.get()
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
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::driver::check(match $crate::driver::beneath().and_then(|table| table.$name) {
            Some(function) => function($($argument),*),
            None => opencl_sys::CL_INVALID_OPERATION,
        })
    };
}

/// Calls a function that returns a pointer and stores its status through a last argument.
macro_rules! create {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut status = opencl_sys::CL_INVALID_OPERATION;
        let object = match $crate::driver::beneath().and_then(|table| table.$name) {
            Some(function) => function($($argument,)* &mut status),
            None => std::ptr::null_mut(),
        };
        $crate::driver::check(status).map(|()| $crate::driver::Handle(object))
    }};
}

pub(crate) use {call, create};
