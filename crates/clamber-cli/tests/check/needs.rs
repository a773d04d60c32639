//! What a case needs of the device, as a condition for the driver's preprocessor.

use std::collections::BTreeMap;
use std::sync::Mutex;

use clamber::{Device, Source};

/// Names that a condition may use beside the driver's own macros. PoCL cannot run a sub-group
/// function that only part of a work-group calls. PoCL 3 and NVIDIA have program-scope variables
/// under `-cl-std=CL2.0`.
const NAMES: &str = "
#if defined(__opencl_c_subgroups) || defined(cl_khr_subgroups)
#define SUB_GROUPS 1
#ifndef POCL_DEVICE_ADDRESS_BITS
#define INDEPENDENT_SUB_GROUPS 1
#endif
#endif
#if defined(__opencl_c_program_scope_global_variables) || defined(POCL_DEVICE_ADDRESS_BITS) || defined(__NV_CL_C_VERSION)
#define GLOBAL_VARIABLES 1
#endif";

/// Whether `condition` holds in OpenCL C 3.0. Panics if the driver cannot tell.
pub fn is_met(condition: &str) -> bool {
    static KNOWN: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());
    let ask = || {
        let text = format!(
            "{NAMES}\n#if {condition}\nkernel void met(void) {{}}\n#endif\nkernel void other(void) {{}}"
        );
        let source = Source::new(text).option("-cl-std=CL3.0");
        let program = Device::open().unwrap().build(&source).unwrap();
        program.kernel_names().any(|name| name == "met")
    };
    let mut known = KNOWN.lock().unwrap();
    *known.entry(condition.into()).or_insert_with(ask)
}
