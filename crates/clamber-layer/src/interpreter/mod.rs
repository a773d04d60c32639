//! What only the interpreter knows in a Python program: its lines, and NumPy's types.

pub mod api;
pub mod frames;
pub mod python;

use clamber_report::Location;

use crate::call_site::CallSite;

/// The Python line that is making the current call.
///
/// No lock may be held, since Python may collect garbage.
pub fn host_line() -> Option<Location> {
    api::is_present().then(CallSite::here)?.line()
}
