//! What can be wrong with shared virtual memory.

use std::ops::Range;

use clamber_report::{Finding, Kind};

use super::fault;

/// `limit` is the largest allocation that a device of the context allows.
pub fn shared_allocation(size: u64, alignment: u32, limit: u64) -> Option<Finding> {
    if size == 0 {
        Some(fault(
            "the size is 0",
            "allocate at least 1 byte, or use a null pointer",
        ))
    } else if size > limit {
        Some(fault(
            format!("the size is {size} bytes, but the device allows {limit} in one allocation"),
            "split the data over several, and check that the size did not go negative",
        ))
    } else {
        (alignment != 0 && !alignment.is_power_of_two()).then(|| {
            let what = format!("the alignment {alignment} is not a power of two");
            fault(what, "pass 0 for the alignment of the largest type")
        })
    }
}

pub fn unshared() -> Finding {
    fault(
        "the device lacks the memory, or does not support the flags",
        "compare the flags with CL_DEVICE_SVM_CAPABILITIES, and free what is no longer needed",
    )
}

pub fn shared_overrun(function: &str, verb: &str, bytes: Range<u64>, size: u64) -> Finding {
    let message = format!("{function} {verb} past the end of a shared allocation");
    let help = "give the size in bytes, and keep the pointer's offset plus the size within it";
    Finding::error(Kind::OutOfBounds, message, help)
        .note(format!("it {verb} bytes {bytes:?} of {size}"))
}

pub fn shared_fill(pattern: usize, address: usize, size: u64) -> Option<Finding> {
    if pattern.is_power_of_two() && !address.is_multiple_of(pattern) {
        let what = format!("the pointer is not aligned to the pattern's {pattern} bytes");
        return Some(fault(what, "use a shorter pattern"));
    }
    super::fill(pattern, 0, size as usize)
}
