//! Asks an interpreter which line of the program is making the current call.

pub mod python;

use std::ffi::c_char;

use clamber_report::Location;
use parking_lot::Mutex;

/// Writes the program's current line as a JSON [`Location`], and returns its length or 0.
pub type Locator = extern "C" fn(buffer: *mut c_char, capacity: usize) -> usize;

static LOCATOR: Mutex<Option<Locator>> = Mutex::new(None);

/// Lets an interpreter say which line of the program made a call.
#[unsafe(no_mangle)]
pub extern "C" fn clamber_set_host_locator(locator: Option<Locator>) {
    *LOCATOR.lock() = locator;
}

/// No lock may be held, since this runs the interpreter.
pub fn host_line() -> Option<Location> {
    let locator = (*LOCATOR.lock())?;
    let mut json = vec![0u8; 16 << 10];
    let length = locator(json.as_mut_ptr().cast(), json.len());
    serde_json::from_slice(json.get(..length)?).ok()
}
