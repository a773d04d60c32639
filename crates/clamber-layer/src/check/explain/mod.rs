//! Says why a call failed, with its own numbers, and what to do about it.
//!
//! The functions here are given facts and never call the driver.

mod arguments;
mod build;
mod images;
mod memory;
mod shared;

use std::collections::{BTreeMap, BTreeSet};

pub use arguments::*;
pub use build::*;
use clamber_report::{Finding, Kind};
pub use images::*;
pub use memory::*;
use opencl_sys::*;
use parking_lot::Mutex;
pub use shared::*;

use crate::check::launcher;
use clamber_intercept::driver::Code;

/// After this many different explanations of one failure, the rest count as one finding.
const MAX_VARIETY: usize = 8;

/// Why a call failed. [`failure`] puts the function and the code before it.
pub fn fault(what: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::error(Kind::ApiError, what, help)
}

/// The finding for a failed call, unless such a failure is to be expected.
pub fn failure(
    function: &'static str,
    code: Code,
    mut explanation: Option<Finding>,
) -> Option<Finding> {
    static SAID: Mutex<BTreeMap<(&str, cl_int), BTreeSet<String>>> = Mutex::new(BTreeMap::new());
    if let Some(explanation) = &mut explanation {
        let mut said = SAID.lock();
        let said = said.entry((function, code.0)).or_default();
        if said.len() < MAX_VARIETY {
            said.insert(explanation.message.clone());
        } else if !said.contains(&explanation.message) {
            explanation
                .notes
                .insert(0, std::mem::take(&mut explanation.message));
            explanation.message = "as before, with other numbers".into();
            explanation.help = advice(code.0).into();
        }
    }
    describe(function, code, explanation, launcher::settings().strict)
}

fn describe(
    function: &str,
    code: Code,
    explanation: Option<Finding>,
    strict: bool,
) -> Option<Finding> {
    let failed = format!("{function} failed with {code}");
    if let Some(mut finding) = explanation {
        finding.message = format!("{failed}: {}", finding.message);
        return Some(finding);
    }
    let is_harmless = is_probing(function, code.0);
    (strict || !is_harmless).then(|| fault(failed, advice(code.0)).warning_if(is_harmless))
}

/// Whether correct programs make this call in order to see if it fails.
fn is_probing(function: &str, code: cl_int) -> bool {
    let is_query = function.starts_with("clGet");
    match code {
        CL_DEVICE_NOT_FOUND | CL_PLATFORM_NOT_FOUND_KHR | CL_KERNEL_ARG_INFO_NOT_AVAILABLE => true,
        CL_INVALID_VALUE | CL_INVALID_OPERATION | CL_INVALID_GL_OBJECT => is_query,
        CL_INVALID_DEVICE_TYPE | CL_INVALID_PROGRAM_EXECUTABLE => is_query,
        // A cache finds out that its binary is stale by trying it.
        CL_INVALID_BINARY => true,
        _ => false,
    }
}

fn advice(code: cl_int) -> &'static str {
    match code {
        CL_INVALID_CONTEXT
        | CL_INVALID_COMMAND_QUEUE
        | CL_INVALID_MEM_OBJECT
        | CL_INVALID_PROGRAM
        | CL_INVALID_KERNEL
        | CL_INVALID_EVENT
        | CL_INVALID_SAMPLER
        | CL_INVALID_DEVICE
        | CL_INVALID_PLATFORM => {
            "check that the call which made the object succeeded, that the object has not been \
             released, and that all of the call's objects belong to one context"
        }
        CL_OUT_OF_RESOURCES => {
            "either the device lacks the memory or registers, or an earlier kernel crashed: \
             mend any other finding first, then try smaller buffers or work-groups"
        }
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            "release the buffers that are no longer needed, or work on the data in pieces"
        }
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            "a command that this one waits for has failed: look for that failure"
        }
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => {
            "read CL_PROGRAM_BUILD_LOG, and check that each function that is called is defined once"
        }
        CL_INVALID_PROGRAM_EXECUTABLE => "build the program for this device first",
        CL_INVALID_BINARY => "build from source: a binary fits one device and driver version",
        CL_IMAGE_FORMAT_NOT_SUPPORTED | CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => {
            "choose one of the formats that clGetSupportedImageFormats lists"
        }
        CL_INVALID_IMAGE_SIZE => "keep each side from 1 to the device's CL_DEVICE_IMAGE*_MAX_*",
        CL_INVALID_QUEUE_PROPERTIES => "ask only for what CL_DEVICE_QUEUE_PROPERTIES lists",
        CL_MEM_COPY_OVERLAP => "copy through a second buffer",
        CL_MISALIGNED_SUB_BUFFER_OFFSET => {
            "start sub-buffers at a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits"
        }
        CL_DEVICE_NOT_FOUND | CL_PLATFORM_NOT_FOUND_KHR => {
            "run `clamber devices` to see which devices there are"
        }
        _ => "look this code up under the function in the OpenCL specification",
    }
}

/// The fault, if a wait list disagrees with its length.
pub fn wait_list(count: cl_uint, has_list: bool) -> Option<Finding> {
    let what = match (count, has_list) {
        (0, _) => "the wait list has a length of 0".to_owned(),
        (_, false) => format!("the wait list is null, but its length is {count}"),
        _ => return None,
    };
    Some(fault(
        what,
        "pass both a list and its length, or null and 0",
    ))
}

pub fn failed_event(function: &str, index: usize, status: cl_int) -> Finding {
    let what =
        format!("{function} waits for an event that has failed, so its command will not run");
    (fault(
        what,
        "look for that failure, and enqueue nothing that depends on it",
    ))
    .warning_if(true)
    .note(format!(
        "event {index} of the wait list has the status {}",
        Code(status)
    ))
}

pub fn profiling(is_enabled: bool) -> Finding {
    match is_enabled {
        true => fault(
            "the command has not ended yet",
            "wait for the event before reading its times",
        ),
        false => fault(
            "the event's queue does not record times",
            "create the queue with CL_QUEUE_PROFILING_ENABLE",
        ),
    }
}

pub fn short_answer(name: cl_uint, size: usize, needed: usize) -> Option<Finding> {
    (size < needed).then(|| {
        fault(
            format!(
                "the answer to query {name:#x} has {needed} bytes, but there is room for {size}"
            ),
            "ask for the size first, with a null pointer, and allocate that much",
        )
    })
}

#[cfg(test)]
mod tests {
    use clamber_report::Severity;

    use super::*;

    #[test]
    fn probing_is_silent_unless_strict() {
        let probe = |strict| describe("clGetDeviceIDs", Code(CL_DEVICE_NOT_FOUND), None, strict);
        assert_eq!(probe(false), None);
        assert_eq!(probe(true).unwrap().severity, Severity::Warning);
        let misuse = describe("clEnqueueCopyImage", Code(CL_INVALID_VALUE), None, false);
        assert_eq!(misuse.unwrap().severity, Severity::Error);
    }

    #[test]
    fn a_query_with_a_short_buffer_is_no_probe() {
        let why = short_answer(CL_DEVICE_NAME, 8, 30);
        let finding = describe("clGetDeviceInfo", Code(CL_INVALID_VALUE), why, false).unwrap();
        assert_eq!(
            finding.message,
            "clGetDeviceInfo failed with CL_INVALID_VALUE (-30): \
             the answer to query 0x102b has 30 bytes, but there is room for 8"
        );
    }
}
