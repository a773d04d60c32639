//! Kernels, and the arguments that have been set on them.

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Live, Objects, SharedRange};
use crate::Tool;
use crate::driver::{Handle, InfoQuery, Key};

/// What a parameter was last set to.
pub enum Argument<T: Tool> {
    Unset,
    /// A size without a value: local memory, or a null buffer.
    Size(usize),
    Bytes {
        bytes: SmallVec<[u8; 16]>,
        /// The object with this handle when it was set. Only the parameter's type can tell
        /// whether the bytes are meant as one.
        memory: Option<Arc<T::Memory>>,
        data: T::Argument,
    },
    /// A pointer into shared virtual memory or the like, with its allocation if that is known.
    Pointer(Option<Arc<SharedRange<T>>>),
}

impl<T: Tool> Argument<T> {
    pub fn memory(&self) -> Option<&Arc<T::Memory>> {
        match self {
            Self::Bytes { memory, .. } => memory.as_ref(),
            _ => None,
        }
    }
}

impl<T: Tool> Clone for Argument<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Unset => Self::Unset,
            Self::Size(size) => Self::Size(*size),
            Self::Bytes {
                bytes,
                memory,
                data,
            } => Self::Bytes {
                bytes: bytes.clone(),
                memory: memory.clone(),
                data: data.clone(),
            },
            Self::Pointer(range) => Self::Pointer(range.clone()),
        }
    }
}

/// What the program has set on a kernel.
pub struct Setup<T: Tool> {
    pub arguments: Vec<Argument<T>>,
    /// Whether `clSetKernelExecInfo` was used, which a substitute would lack.
    pub has_exec_info: bool,
}

impl<T: Tool> Clone for Setup<T> {
    fn clone(&self) -> Self {
        Self {
            arguments: self.arguments.clone(),
            ..*self
        }
    }
}

pub struct Kernel<T: Tool> {
    /// As it is in the source.
    pub name: Arc<str>,
    pub program: Arc<T::Program>,
    program_key: Key,
    pub setup: Mutex<Setup<T>>,
}

impl<T: Tool> Kernel<T> {
    pub(crate) fn set(&self, index: usize, mut argument: Argument<T>) {
        // The old one is dropped after the lock is.
        if let Some(slot) = self.setup.lock().arguments.get_mut(index) {
            std::mem::swap(slot, &mut argument);
        }
    }

    /// The program of a kernel, which keeps it alive.
    pub fn program_of<'a>(kernel: &Live<'a, T::Kernel>) -> Live<'a, T::Program> {
        // SAFETY: OpenCL deletes a program only once it has no kernels.
        let handle = unsafe { Handle::from_raw(kernel.program_key.0 as _) };
        Live::new(handle, kernel.program.clone())
    }
}

impl<T: Tool> Objects<T> {
    /// The record of a kernel that the driver has accepted, which an extension may have made.
    pub fn kernel<'a>(&self, handle: Handle<'a>) -> Option<Live<'a, T::Kernel>> {
        (self.kernels.live(handle)).or_else(|| self.enter_kernel(handle))
    }

    pub(crate) fn enter_kernel<'a>(&self, handle: Handle<'a>) -> Option<Live<'a, T::Kernel>> {
        let info = InfoQuery::Kernel(handle);
        let count: cl_uint = info.value(CL_KERNEL_NUM_ARGS)?;
        let program = self.program(info.parent()?)?;
        let kernel = Kernel {
            name: clamber_driver::name_as_written(&info.text(CL_KERNEL_FUNCTION_NAME)).into(),
            program_key: Key(program.handle.raw().expose_provenance()),
            program: program.record().clone(),
            setup: Mutex::new(Setup {
                arguments: vec![Argument::Unset; count as usize],
                has_exec_info: false,
            }),
        };
        Some(self.kernels.enter(handle, T::new_kernel(kernel)))
    }
}
