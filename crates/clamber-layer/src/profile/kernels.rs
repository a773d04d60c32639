//! Kernels and their launches: work sizes, limits, and the buffers that each may write to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_intercept::decode::Launch;
use clamber_intercept::driver::{Device, Handle, InfoQuery};
use clamber_intercept::launch::NdRange;
use clamber_intercept::objects::{self as core, Live};
use clamber_profile::event::{self, Event, Grid, Work};
use clamber_report::Location;
use opencl_sys::*;

use super::process::{Lease, new_id, process, record};
use super::{Profiler, source};
use crate::interpreter::host_line;
use crate::source_name;

pub type Kernel = Box<core::Kernel<Profiler>>;

/// What the launcher has been told of a kernel on one device. Programs make a kernel for each
/// launch, so this is kept with the program.
pub struct Described {
    _lease: Lease,
    facts: event::Kernel,
    /// For each parameter, whether the kernel is sure not to write through it.
    only_reads: Vec<bool>,
    is_located: AtomicBool,
}

fn definition(kernel: &Kernel) -> Option<&source::Definition> {
    let mut definitions = kernel.program.definitions().iter();
    definitions.find(|definition| definition.name == *kernel.name)
}

fn described(kernel: &Live<Kernel>, device: Device) -> Arc<Described> {
    let key = (kernel.name.clone(), device);
    let options = {
        let built = kernel.program.built.lock();
        if let Some(described) = built.kernels.get(&key) {
            return described.clone();
        }
        built.options.clone()
    };
    let described = Arc::new(describe(kernel, device, &options));
    record(Event::Kernel(described.facts.clone()));
    let mut built = kernel.program.built.lock();
    built.kernels.entry(key).or_insert(described).clone()
}

fn describe(kernel: &Live<Kernel>, device: Device, options: &str) -> Described {
    let handle = kernel.handle;
    let info = InfoQuery::Group(handle, device);
    let size = |name| info.value::<usize>(name).unwrap_or(1) as u64;
    let required: Vec<usize> = info.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let is_modern = options.contains("-cl-std=CL2") || options.contains("-cl-std=CL3");
    let has_uneven =
        InfoQuery::Device(device).value::<u32>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
    let facts = event::Kernel {
        id: new_id(),
        name: kernel.name.to_string(),
        max_group: size(CL_KERNEL_WORK_GROUP_SIZE),
        lanes: size(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
        local_memory: info.value(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
        requires_group: required.iter().any(|&side| side > 0),
        allows_uneven_groups: is_modern
            && has_uneven != Some(CL_FALSE)
            && !options.contains("-cl-uniform-work-group-size"),
        locations: Vec::new(),
    };
    let count = InfoQuery::Kernel(handle)
        .value(CL_KERNEL_NUM_ARGS)
        .unwrap_or(0);
    // Macros can hide parameters from a reading of the source.
    let read = definition(kernel).map(|it| &it.only_reads);
    let read = read.filter(|read| read.len() == count as usize);
    let only_reads = |index| read.is_some_and(|it| it[index as usize]) || is_const(handle, index);
    Described {
        _lease: Lease(facts.id),
        facts,
        only_reads: (0..count).map(only_reads).collect(),
        is_located: AtomicBool::new(false),
    }
}

fn location(kernel: &Kernel) -> Option<Location> {
    let source = kernel.program.source.as_deref()?;
    let file = || source_name::file_with(source).unwrap_or(format!("<source of {}>", kernel.name));
    Some(definition(kernel)?.locate(source, file))
}

/// Whether the driver says that a parameter points to constant data. It need not say.
fn is_const(kernel: Handle, index: cl_uint) -> bool {
    let qualifiers = InfoQuery::Parameter(kernel, index).value(CL_KERNEL_ARG_TYPE_QUALIFIER);
    qualifiers.is_some_and(|it: cl_kernel_arg_type_qualifier| it & CL_KERNEL_ARG_TYPE_CONST != 0)
}

/// Whether a launch could earn advice. Finding its source's file is too slow to do for all.
fn is_suspect(grid: &Grid) -> bool {
    let volume = |sides: [u64; 3]| sides.into_iter().fold(1, u64::saturating_mul);
    let items = volume(grid.global);
    items >= 1024 && (grid.local).map_or(!items.is_multiple_of(64), |local| volume(local) <= 32)
}

/// What a launch that the driver has accepted does.
pub fn launch(launch: &Launch<Profiler>, device: Device) -> Option<Work> {
    let range = launch.range;
    let grid = Grid {
        dimensions: range.dimensions.min(3) as u8,
        global: range
            .global
            .map_or([0; 3], |_| NdRange::padded(range.global, 1)),
        local: range.local.map(|_| NdRange::padded(range.local, 1)),
    };
    let kernel = (launch.kernel.clone()).or_else(|| process().objects.kernel(launch.handle))?;
    let described = described(&kernel, device);
    if is_suspect(&grid) && !described.is_located.swap(true, Ordering::Relaxed) {
        let launched = host_line().map(|line| line.labelled("launched here"));
        record(Event::Kernel(event::Kernel {
            locations: launched.into_iter().chain(location(&kernel)).collect(),
            ..described.facts.clone()
        }));
    }
    let setup = kernel.setup.lock();
    let arguments = setup.arguments.iter().zip(&described.only_reads);
    let memory = arguments.filter_map(|(it, only_reads)| it.memory().filter(|_| !only_reads));
    let writes = memory.filter(|it| it.flags & CL_MEM_READ_ONLY == 0);
    Some(Work::Launch {
        kernel: described.facts.id,
        grid,
        has_offset: NdRange::padded(range.offset, 0) != [0; 3],
        writes: writes.map(|it| it.whole()).collect(),
    })
}
