//! Host memory that is not there: too short for a transfer or a buffer, or freed under a buffer.
//!
//! Only the system's pages are looked at. A small block of the heap stays mapped, and so passes.

use std::ops::Range;

use clamber_intercept::decode::{Host, Place, Work};
use clamber_intercept::host_memory::is_mapped;
use clamber_report::{Check, Finding, Kind};
use opencl_sys::*;

use crate::check::objects::{Memory, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{Checker, launcher, lifetimes};

/// The finding for a call that is given these addresses, if the driver would crash on them.
pub fn missing(call: &Call, addresses: Range<u64>) -> Option<Finding> {
    // What an extension has allocated may have addresses that only a device knows.
    let is_missing = launcher::wants(Check::Bounds)
        && !addresses.is_empty()
        && !lifetimes::has_unseen_memory()
        && objects().shared.holding(addresses.start as usize).is_none()
        && !is_mapped(addresses.clone());
    is_missing.then_some(())?;
    let bytes = addresses.end - addresses.start;
    let (kind, fault, help) = match is_mapped(addresses.start..addresses.start + 1) {
        true => (
            Kind::OutOfBounds,
            format!("is shorter than {bytes} bytes"),
            "give the size in bytes, and allocate at least as much on the host",
        ),
        false => (
            Kind::ApiError,
            "has been freed, or was never allocated".to_owned(),
            "pass the address of an array that is alive",
        ),
    };
    let message = format!("{} is given host memory that {fault}", call.name);
    Some(Finding::error(kind, message, help))
}

/// Refuses a read or a write whose side on the host is not there.
pub fn vet_transfer(call: &Call, place: &Place<Checker>, host: &Host) -> Option<()> {
    // The driver refuses such a call by itself.
    let is_outside = place.region?.hull().end > place.memory.as_ref()?.size();
    let region = host.region.filter(|_| !host.is_null && !is_outside)?;
    let finding = match region.has_gaps() && !is_mapped(region.hull()) {
        true => region.rows().find_map(|row| missing(call, row)),
        false => missing(call, region.hull()),
    };
    finding.map(|it| call.refuse(CL_INVALID_VALUE, it))
}

/// Whether a buffer lies on host memory of the program's, which has gone.
pub fn has_lost_storage(memory: &Memory) -> bool {
    let root = memory.root();
    root.is_buffer
        && root.flags & CL_MEM_USE_HOST_PTR != 0
        && root.range().is_none()
        && !lifetimes::has_unseen_memory()
        && !is_mapped(memory.span.clone())
}

/// The finding for such a buffer. `subject` says who uses it, as in "clEnqueueReadBuffer is given".
pub fn lost_storage(subject: &str, memory: &Memory) -> Finding {
    let message = format!("{subject} a buffer whose host memory has been freed");
    let help = "keep the memory of a CL_MEM_USE_HOST_PTR buffer until the buffer is gone, or make \
                the buffer with CL_MEM_COPY_HOST_PTR";
    let finding = Finding::error(Kind::UseAfterRelease, message, help);
    match memory.root().object.get() {
        Some(object) => object.with_origin(finding),
        None => finding,
    }
}

/// Refuses a transfer or a map of such a buffer.
pub fn vet_storage(call: &Call, work: &Work<Checker>) {
    let mut memories = work.places().filter_map(|place| place.memory.as_ref());
    if let Some(memory) = memories.find(|it| !call.is_answered() && has_lost_storage(it)) {
        let finding = lost_storage(&format!("{} is given", call.name), memory);
        call.refuse(CL_INVALID_MEM_OBJECT, finding);
    }
}
