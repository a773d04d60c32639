//! The making of kernels, and their arguments.

use std::sync::Arc;

use clamber_intercept::driver::{InfoQuery, Key, programs};
use clamber_intercept::objects::Live;
use clamber_report::Check;
use opencl_sys::*;

use crate::check::mismatch::HostType;
use crate::check::objects::{Argument, Kernel, Program, objects};
use crate::check::verdict::{Call, Judge};
use crate::check::{explain, launcher, sources};

pub fn create(call: &Call, program: &Live<Program>, name: Option<&str>) -> Option<()> {
    call.forward_or(|code| match code {
        // PyOpenCL looks for a kernel by the name of any attribute that a program lacks.
        CL_INVALID_KERNEL_NAME if name?.starts_with('_') => {
            call.excuse();
            None
        }
        CL_INVALID_KERNEL_NAME => Some(explain::kernel_name(
            name?,
            &programs::kernel_names(program.handle),
        )),
        CL_INVALID_PROGRAM_EXECUTABLE => {
            let device = *InfoQuery::Program(program.handle).devices().first()?;
            let status = InfoQuery::Build(program.handle, device).value(CL_PROGRAM_BUILD_STATUS);
            status.map(explain::unbuilt)
        }
        _ => None,
    })
}

pub fn set_argument(
    call: &Call,
    kernel: &Live<Kernel>,
    index: usize,
    size: usize,
    has_value: bool,
) -> Option<()> {
    call.forward_or(|code| {
        let count = kernel.setup.lock().arguments.len();
        if index >= count {
            return Some(explain::argument_index(
                &kernel.name,
                index as cl_uint,
                count,
            ));
        }
        let parameter = sources::parameter(kernel, index)?;
        let wrong_size = explain::value_size(&kernel.name, &parameter, size);
        match wrong_size.filter(|_| has_value) {
            Some(finding) if launcher::wants(Check::Host) => {
                call.report(finding);
                None
            }
            _ => explain::argument(&kernel.name, &parameter, code, size, has_value),
        }
    })
}

/// Takes in the type of the value that an interpreter has just set.
pub fn describe_argument(kernel: Key, index: usize, json: &str) -> Option<()> {
    let kernel = objects().kernels.get(kernel)?;
    if let Argument::Bytes { data, .. } = kernel.setup.lock().arguments.get_mut(index)? {
        *data = HostType::parse(json).map(Arc::new);
    }
    Some(())
}
