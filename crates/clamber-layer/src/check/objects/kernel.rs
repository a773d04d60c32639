//! Kernels, and the arguments that have been set on them.

use std::sync::Arc;

use clamber_instrument::Parameter;
use opencl_sys::*;
use parking_lot::Mutex;

use super::{Device, KERNELS, Memory, Program};
use crate::check::launch::Level;
use crate::check::mismatch::HostType;
use crate::driver::{About, Handle};

/// What a parameter was last set to.
#[derive(Clone)]
pub enum Argument {
    Unset,
    /// A size without a value: local memory, or a null buffer.
    Size(usize),
    Bytes {
        bytes: Arc<[u8]>,
        /// The object with this handle when it was set. Only the parameter's type can tell
        /// whether the bytes are meant as one.
        memory: Option<Arc<Memory>>,
        host_type: Option<Arc<HostType>>,
    },
    /// A pointer into shared virtual memory or the like.
    Pointer,
}

impl Argument {
    pub fn memory(&self) -> Option<&Arc<Memory>> {
        match self {
            Self::Bytes { memory, .. } => memory.as_ref(),
            _ => None,
        }
    }
}

/// What the program has set on a kernel.
#[derive(Clone)]
pub struct Setup {
    pub arguments: Vec<Argument>,
    /// Whether `clSetKernelExecInfo` was used, which the checked kernel would lack.
    pub has_exec_info: bool,
}

/// One of the program's kernels.
pub struct Kernel {
    pub handle: Handle,
    pub name: Arc<str>,
    pub setup: Mutex<Setup>,
    pub program: Arc<Program>,
}

impl Kernel {
    /// Enters a kernel that has just been made.
    pub fn adopt(handle: Handle) -> Option<Arc<Self>> {
        let about = About::Kernel(handle);
        let count: cl_uint = about.value(CL_KERNEL_NUM_ARGS)?;
        let name = about.text(CL_KERNEL_FUNCTION_NAME);
        let kernel = Arc::new(Self {
            handle,
            name: clamber_driver::name_as_written(&name).into(),
            setup: Mutex::new(Setup {
                arguments: vec![Argument::Unset; count as usize],
                has_exec_info: false,
            }),
            program: Program::of(about.value::<Handle>(CL_KERNEL_PROGRAM)?.0)?,
        });
        KERNELS.insert(handle, kernel.clone());
        Some(kernel)
    }

    pub fn set(&self, index: cl_uint, mut argument: Argument) {
        // The old one is dropped after the lock is.
        if let Some(slot) = self.setup.lock().arguments.get_mut(index as usize) {
            std::mem::swap(slot, &mut argument);
        }
    }

    /// One of its parameters, if its source is known. This is slow, and meant for explanations.
    pub fn parameter(&self, index: usize) -> Option<Parameter> {
        let device = Device::new(self.program.latest_device()?);
        let rewritten = |level| self.program.rewritten(&device, &self.name, level).ok();
        let rewritten = rewritten(Level::Full).or_else(|| rewritten(Level::Bounds))?;
        rewritten.kernel.parameters.get(index).cloned()
    }
}
