//! Programs and their kernels.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::api::{call, create, handle, list, query, text, value};
use crate::quirks::with_unique_cache_name;
use crate::{Code, Context, DeviceId, Error, Result, Sampler, Signature, in_flight};

handle! {
    /// Source or a binary, built or not.
    Program, clReleaseProgram
}

handle! {
    /// One kernel of a built program, with its current arguments.
    Kernel, clReleaseKernel
}

/// What a kernel allows on one device.
#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    /// The most work-items in a group.
    pub max_group_size: usize,
    /// The kernel's `reqd_work_group_size`.
    pub required_group: Option<[usize; 3]>,
    /// Bytes of local memory that the kernel's body declares.
    pub local_memory: u64,
}

fn c_string(function: &'static str, text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|_| Error::Call {
        function,
        code: Code(CL_INVALID_VALUE),
    })
}

impl Program {
    /// Wraps source text.
    pub fn from_source(context: &Context, source: impl AsRef<[u8]>) -> Result<Self> {
        let bytes = source.as_ref().len();
        let source = [source.as_ref(), b"\0"].concat();
        // SAFETY: each list has one entry. The string ends with a NUL, in case its length is 0.
        unsafe {
            create!(clCreateProgramWithSource(
                context.0,
                1,
                &mut source.as_ptr().cast(),
                &bytes
            ))
        }
        .map(Self)
    }

    /// Wraps a binary, which still needs [`build`](Self::build).
    ///
    /// # Safety
    /// `binary` must be intact output of [`binary`](Self::binary): drivers hardly check it.
    pub unsafe fn from_binary(context: &Context, device: DeviceId, binary: &[u8]) -> Result<Self> {
        let binary = with_unique_cache_name(binary);
        let (bytes, mut binary) = (binary.len(), binary.as_ptr());
        // SAFETY: each list has one entry, and the caller vouches for the contents.
        unsafe {
            create!(clCreateProgramWithBinary(
                context.0,
                1,
                &device.0,
                &bytes,
                &mut binary,
                null_mut()
            ))
        }
        .map(Self)
    }

    /// Compiles and links for one device.
    pub fn build(&mut self, device: DeviceId, options: impl AsRef<[u8]>) -> Result<()> {
        let options = c_string("clBuildProgram", options)?;
        // SAFETY: the handles are live, and without a callback the call blocks.
        unsafe {
            call!(clBuildProgram(
                self.0,
                1,
                &device.0,
                options.as_ptr(),
                None,
                null_mut()
            ))
        }
    }

    /// Compiles for one device, to be [linked](Self::link).
    pub fn compile(&mut self, device: DeviceId, options: impl AsRef<[u8]>) -> Result<()> {
        let options = c_string("clCompileProgram", options)?;
        // SAFETY: the handles are live, and without a callback the call blocks.
        unsafe {
            call!(clCompileProgram(
                self.0,
                1,
                &device.0,
                options.as_ptr(),
                0,
                null(),
                null_mut(),
                None,
                null_mut()
            ))
        }
    }

    /// Links compiled programs into an executable.
    pub fn link(
        context: &Context,
        device: DeviceId,
        objects: &[Self],
        options: &str,
    ) -> Result<Self> {
        let options = Some(c_string("clLinkProgram", options)?).filter(|it| !it.is_empty());
        let objects = Vec::from_iter(objects.iter().map(|it| it.0));
        // SAFETY: the handles are live, and without a callback the call blocks.
        unsafe {
            create!(clLinkProgram(
                context.0,
                1,
                &device.0,
                options.as_deref().map_or(null(), CStr::as_ptr),
                objects.len() as cl_uint,
                objects.as_ptr(),
                None,
                null_mut()
            ))
        }
        .map(Self)
    }

    /// The compiler's messages from the last build, without the final NUL.
    pub fn log(&self, device: DeviceId) -> Result<Vec<u8>> {
        // SAFETY: the handles are live, and any bits make a `u8`.
        let mut log = unsafe {
            list::<u8>(query!(clGetProgramBuildInfo(
                self.0,
                device.0,
                CL_PROGRAM_BUILD_LOG
            )))?
        };
        log.pop_if(|last| *last == 0);
        Ok(log)
    }

    /// The built code for `device`. Empty if the driver has none to give.
    pub fn binary(&self, device: DeviceId) -> Result<Vec<u8>> {
        let kernels = self.symbols().unwrap_or_default();
        in_flight::without_launches(&kernels, || self.read_binary(device))
    }

    fn read_binary(&self, device: DeviceId) -> Result<Vec<u8>> {
        // SAFETY: the program is live. The driver gets a slot for each of the program's devices,
        // with room for the size that it announced.
        unsafe {
            let devices = list::<usize>(query!(clGetProgramInfo(self.0, CL_PROGRAM_DEVICES)))?;
            let sizes = list::<usize>(query!(clGetProgramInfo(self.0, CL_PROGRAM_BINARY_SIZES)))?;
            let mut binaries: Vec<_> = sizes.iter().map(|&bytes| vec![0u8; bytes]).collect();
            let mut slots: Vec<_> = binaries
                .iter_mut()
                .map(|binary| binary.as_mut_ptr())
                .collect();
            let (room, slots) = (size_of_val(&*slots), slots.as_mut_ptr().cast());
            call!(clGetProgramInfo(
                self.0,
                CL_PROGRAM_BINARIES,
                room,
                slots,
                null_mut()
            ))?;
            let ours = devices
                .into_iter()
                .zip(binaries)
                .find(|(id, _)| *id == device.0 as usize);
            Ok(ours.map(|(_, binary)| binary).unwrap_or_default())
        }
    }

    /// The [symbol](Signature::symbol) of every kernel.
    pub fn symbols(&self) -> Result<Vec<String>> {
        // SAFETY: the program is live, and the answers are an integer and text.
        let symbols = unsafe {
            match value::<usize>(query!(clGetProgramInfo(self.0, CL_PROGRAM_NUM_KERNELS)))? {
                0 => return Ok(Vec::new()),
                _ => text(query!(clGetProgramInfo(self.0, CL_PROGRAM_KERNEL_NAMES)))?,
            }
        };
        Ok(symbols.split_terminator(';').map(str::to_owned).collect())
    }

    /// Describes a kernel. If it has parameters, that needs a build from source with
    /// `-cl-kernel-arg-info`.
    pub fn signature(&self, symbol: &str) -> Result<Signature> {
        Signature::read(&self.kernel(symbol)?, symbol)
    }

    /// Creates the kernel with this [symbol](Signature::symbol).
    pub fn kernel(&self, symbol: &str) -> Result<Kernel> {
        let symbol = c_string("clCreateKernel", symbol)?;
        // SAFETY: the program is live, and the name is NUL-terminated.
        unsafe { create!(clCreateKernel(self.0, symbol.as_ptr())) }.map(Kernel)
    }
}

impl Kernel {
    /// How many parameters it has, which any build can tell.
    pub fn parameter_count(&self) -> Result<u32> {
        // SAFETY: the kernel is live, and the answer is an integer.
        unsafe { value(query!(clGetKernelInfo(self.0, CL_KERNEL_NUM_ARGS))) }
    }

    /// Must be asked before any argument is set, since `local` arguments add to the answer.
    pub fn limits(&self, device: DeviceId) -> Result<KernelLimits> {
        // SAFETY: the handles are live, and each answer is made of integers.
        unsafe {
            let ask = |what| {
                move |size, out, needed| {
                    query!(clGetKernelWorkGroupInfo(self.0, device.0, what))(size, out, needed)
                }
            };
            let required: [usize; 3] = value(ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE))?;
            Ok(KernelLimits {
                max_group_size: value(ask(CL_KERNEL_WORK_GROUP_SIZE))?,
                required_group: (required[0] != 0).then(|| required.map(|size| size.max(1))),
                local_memory: value(ask(CL_KERNEL_LOCAL_MEM_SIZE))?,
            })
        }
    }

    /// Sets a parameter to a value.
    ///
    /// # Safety
    /// The parameter must not be a pointer, image or sampler, whose bytes are read as a handle.
    pub unsafe fn set_value(&mut self, index: usize, value: &[u8]) -> Result<()> {
        // SAFETY: the driver copies the bytes, and the caller vouches for their meaning.
        unsafe {
            call!(clSetKernelArg(
                self.0,
                index as u32,
                value.len(),
                value.as_ptr().cast()
            ))
        }
    }

    /// Sets a `global` or `constant` pointer. The kernel does not keep the buffer alive.
    ///
    /// # Safety
    /// `memory` must be a live `cl_mem`, or null.
    pub unsafe fn set_memory(&mut self, index: usize, memory: *mut c_void) -> Result<()> {
        let handle = (&raw const memory).cast();
        // SAFETY: the driver copies the handle, for which the caller vouches.
        unsafe {
            call!(clSetKernelArg(
                self.0,
                index as u32,
                size_of::<cl_mem>(),
                handle
            ))
        }
    }

    /// Sets a `sampler_t`. The kernel does not keep the sampler alive.
    pub fn set_sampler(&mut self, index: usize, sampler: &Sampler) -> Result<()> {
        // SAFETY: the handle is live, and has the size of any other.
        unsafe { self.set_memory(index, sampler.0) }
    }

    /// Reserves local memory for a `local` pointer.
    pub fn set_local(&mut self, index: usize, bytes: usize) -> Result<()> {
        // SAFETY: the kernel is live, and no memory is read.
        unsafe { call!(clSetKernelArg(self.0, index as u32, bytes, null())) }
    }
}
