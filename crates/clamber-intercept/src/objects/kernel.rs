//! Kernels, and the arguments that have been set on them.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{Live, Objects, Pointer};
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
    /// A pointer into shared virtual memory or the like.
    Pointer(Pointer<T>, PointerSetter),
}

/// The function with which a pointer was set.
#[derive(Clone, Copy)]
pub struct PointerSetter(pub(crate) unsafe extern "C" fn(cl_kernel, cl_uint, usize) -> cl_int);

type SetExecInfo = unsafe extern "C" fn(cl_kernel, cl_uint, usize, *const c_void) -> cl_int;

/// What `clSetKernelExecInfo` last set under one name.
pub struct ExecInfo<T: Tool> {
    pub(crate) function: SetExecInfo,
    pub(crate) name: cl_uint,
    pub(crate) bytes: Vec<u8>,
    /// The same, if it is a list of pointers.
    pub(crate) pointers: Vec<Pointer<T>>,
}

impl<T: Tool> ExecInfo<T> {
    pub(crate) const LISTS: [cl_uint; 4] = [
        CL_KERNEL_EXEC_INFO_SVM_PTRS,
        CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM,
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT,
    ];

    /// These let a kernel reach all memory of some sort.
    const PERMISSIONS: [cl_uint; 6] = [
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM_ARM,
        CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR,
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
    ];
}

impl<T: Tool> Argument<T> {
    pub fn memory(&self) -> Option<&Arc<T::Memory>> {
        match self {
            Self::Bytes { memory, .. } => memory.as_ref(),
            Self::Pointer(pointer, _) => pointer.memory.as_ref(),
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
            Self::Pointer(pointer, setter) => Self::Pointer(pointer.clone(), *setter),
        }
    }
}

/// What the program has set on a kernel.
pub struct Setup<T: Tool> {
    pub arguments: Vec<Argument<T>>,
    pub(crate) exec_info: Vec<Arc<ExecInfo<T>>>,
}

impl<T: Tool> Setup<T> {
    /// The pointers that `clSetKernelExecInfo` has listed.
    pub fn listed_pointers(&self) -> impl Iterator<Item = &Pointer<T>> {
        self.exec_info.iter().flat_map(|it| &it.pointers)
    }

    /// Whether `clSetKernelExecInfo` has let it reach memory that is in no argument.
    pub fn reaches_indirectly(&self) -> bool {
        self.listed_pointers().next().is_some() || self.reaches_everything()
    }

    /// Whether it has let it reach all memory of some sort, without a list.
    pub fn reaches_everything(&self) -> bool {
        let permits = |it: &Arc<ExecInfo<T>>| {
            ExecInfo::<T>::PERMISSIONS.contains(&it.name) && it.bytes.iter().any(|&it| it != 0)
        };
        self.exec_info.iter().any(permits)
    }
}

impl<T: Tool> Clone for Setup<T> {
    fn clone(&self) -> Self {
        Self {
            arguments: self.arguments.clone(),
            exec_info: self.exec_info.clone(),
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
                exec_info: Vec::new(),
            }),
        };
        Some(self.kernels.enter(handle, T::new_kernel(kernel)))
    }
}
