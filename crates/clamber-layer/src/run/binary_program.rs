//! The program that is made from binaries, in place of a build from source.

use std::collections::HashMap;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use clamber_build::Compiled;
use clamber_driver::{KernelInfo, with_unique_cache_name};
use clamber_intercept::driver::{self, Class, Handle, InfoQuery, Owned, create, programs};
use opencl_sys::*;

use super::request::BuildRequest;

pub struct BinaryProgram {
    program: Owned,
    pub request: Arc<BuildRequest>,
    /// For each device of the request, the log of the build from source.
    logs: Vec<Vec<u8>>,
    /// For each, the binary that the driver would have given, if another was loaded.
    binaries: Vec<Option<Vec<u8>>>,
    /// What drivers need not say of a program that came from binaries.
    kernels: HashMap<String, KernelInfo>,
    /// How many kernels the application has of it.
    pub live_kernels: AtomicUsize,
    has_voted: AtomicBool,
}

impl BinaryProgram {
    /// Takes what was compiled for each device of the request. `None` if the driver rejects it.
    pub fn load(
        original: Handle,
        request: &Arc<BuildRequest>,
        compiled: &[&Compiled],
    ) -> Option<Self> {
        let context = InfoQuery::Program(original).parent()?;
        let (count, devices) = driver::counted(&request.devices);
        let loads = Vec::from_iter(compiled.iter().map(|it| with_unique_cache_name(&it.binary)));
        let lengths = Vec::from_iter(loads.iter().map(|it| it.len()));
        let mut binaries = Vec::from_iter(loads.iter().map(|it| it.as_ptr()));
        // SAFETY: the handles are alive, and there is a binary of that length for each device.
        let program = unsafe {
            create!(clCreateProgramWithBinary(
                context.raw(),
                count,
                devices,
                lengths.as_ptr(),
                binaries.as_mut_ptr(),
                null_mut(),
            ))
            .map(|program| Owned::new(program, Class::Program))
        }
        .ok()?;
        request.build(program.handle()).ok()?;
        let kernels = compiled.first()?.kernels.iter();
        Some(Self {
            program,
            request: request.clone(),
            logs: compiled.iter().map(|it| it.log.clone()).collect(),
            binaries: compiled
                .iter()
                .map(|it| it.reported_binary.clone())
                .collect(),
            kernels: kernels.map(|it| (it.symbol.clone(), it.clone())).collect(),
            live_kernels: AtomicUsize::new(0),
            has_voted: AtomicBool::new(false),
        })
    }

    pub fn handle(&self) -> Handle<'_> {
        self.program.handle()
    }

    pub fn log(&self, device: Handle) -> Option<&[u8]> {
        Some(&self.logs[self.request.position(device)?])
    }

    /// Empty for a device that it was not built for.
    pub fn binary(&self, device: Handle) -> Vec<u8> {
        let binary = self.request.position(device).and_then(|index| {
            (self.binaries[index].clone()).or_else(|| programs::binary(self.handle(), device))
        });
        binary.unwrap_or_default()
    }

    /// Whether this launch has a say in the [prediction](super::predictor).
    pub fn claim_vote(&self) -> bool {
        self.kernels.len() == 1 && !self.has_voted.swap(true, Ordering::Relaxed)
    }

    pub fn facts(&self, kernel: Handle) -> Option<&KernelInfo> {
        let symbol = InfoQuery::Kernel(kernel).text(CL_KERNEL_FUNCTION_NAME);
        self.kernels.get(&symbol)
    }

    pub fn has_kernels(&self) -> bool {
        self.live_kernels.load(Ordering::Relaxed) > 0 || self.driver_references() > 0
    }

    /// How many references the driver holds, for kernels and their commands.
    pub fn driver_references(&self) -> cl_uint {
        let count = InfoQuery::Program(self.handle()).value(CL_PROGRAM_REFERENCE_COUNT);
        count.unwrap_or(0_u32).saturating_sub(1)
    }
}
