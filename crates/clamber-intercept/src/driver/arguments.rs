//! What the program passes by pointer.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::*;

use super::{Code, Plain};

/// What a build, a compilation or a link calls when it has ended.
pub type BuildCallback = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// One of the program's arrays, or nothing if it is null.
///
/// # Safety
/// `items` must be null or hold `count` items for as long as the slice is used.
pub unsafe fn array<'a, T>(items: *const T, count: cl_uint) -> &'a [T] {
    if items.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(items, count as usize) }
}

/// One of the program's strings, or nothing if it is null.
///
/// # Safety
/// `text` must be null or a C string.
pub unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_string_lossy().into_owned()
}

/// The strings of a source, joined.
///
/// # Safety
/// These must be arguments that `clCreateProgramWithSource` has just accepted.
pub unsafe fn source(count: cl_uint, strings: *mut *const c_char, lengths: *const usize) -> String {
    let mut text = Vec::new();
    // SAFETY: each string has a length, or else a closing zero.
    unsafe {
        let lengths = array(lengths, count);
        for (index, &string) in array(strings, count).iter().enumerate() {
            text.extend_from_slice(match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(string).to_bytes(),
                Some(&length) => std::slice::from_raw_parts(string.cast(), length),
            });
        }
    }
    // A length may count the closing zero, or more. Drivers stop at the first.
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}

/// Where a `clGet*Info` function puts its answer: the room, the place, and a place for the size.
#[derive(Clone, Copy)]
pub struct Out(pub usize, pub *mut c_void, pub *mut usize);

impl Out {
    /// # Safety
    /// These must be the arguments of the current call.
    pub unsafe fn give<T: Plain>(self, answer: &[T]) -> Result<(), Code> {
        let (Self(room, out, size_out), size) = (self, size_of_val(answer));
        if !out.is_null() && room < size {
            return Err(Code(CL_INVALID_VALUE));
        }
        // SAFETY: each pointer is null or has room.
        unsafe {
            if !out.is_null() {
                out.copy_from(answer.as_ptr().cast(), size);
            }
            if !size_out.is_null() {
                size_out.write(size);
            }
        }
        Ok(())
    }
}
