//! Kernels and their launches: work sizes, limits, and the buffers that each may write to.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_driver::name_as_written;
use clamber_profile::event::{self, Event, Grid, Region, Work};
use clamber_report::Location;
use opencl_sys::*;
use parking_lot::Mutex;

use super::commands::{Request, enqueuing};
use super::memory::{self, Memory};
use super::process::{Lease, new_id, process, record};
use super::programs::Program;
use super::queues::Queue;
use super::{contents, source};
use crate::call::{Call, Hooked};
use crate::driver::{About, Handle, array, call};
use crate::interpreter::host_line;
use crate::source_name;

pub struct Kernel {
    program: Arc<Program>,
    name: String,
    /// For each argument, the memory that it refers to, unless kernels may not write to that.
    arguments: Mutex<Vec<Option<Region>>>,
}

/// What the launcher has been told of a kernel on one device. Programs make a kernel for each
/// launch, so this is kept with the program.
pub struct Described {
    _lease: Lease,
    facts: event::Kernel,
    /// For each parameter, whether the kernel is sure not to write through it.
    only_reads: Vec<bool>,
    is_located: AtomicBool,
}

impl Kernel {
    fn adopt(handle: Handle, program: Arc<Program>, arguments: Vec<Option<Region>>) -> Arc<Self> {
        let name = About::Kernel(handle).text(CL_KERNEL_FUNCTION_NAME);
        let kernel = Arc::new(Self {
            program,
            name: name_as_written(&name).to_owned(),
            arguments: Mutex::new(arguments),
        });
        process().kernels.insert(handle, kernel.clone());
        kernel
    }

    /// The record of a live kernel.
    fn of(handle: Handle) -> Arc<Self> {
        let known = process().kernels.get(handle);
        known.unwrap_or_else(|| Self::adopt(handle, Arc::default(), Vec::new()))
    }

    fn definition(&self) -> Option<&source::Definition> {
        let mut definitions = self.program.definitions().iter();
        definitions.find(|definition| definition.name == self.name)
    }

    fn described(&self, handle: Handle, device: Handle) -> Arc<Described> {
        let key = (self.name.clone(), device);
        let options = {
            let built = self.program.built.lock();
            if let Some(described) = built.kernels.get(&key) {
                return described.clone();
            }
            built.options.clone()
        };
        let described = Arc::new(self.describe(handle, device, &options));
        record(Event::Kernel(described.facts.clone()));
        let mut built = self.program.built.lock();
        built.kernels.entry(key).or_insert(described).clone()
    }

    fn describe(&self, handle: Handle, device: Handle, options: &str) -> Described {
        let about = About::Group(handle, device);
        let size = |name| about.value::<usize>(name).unwrap_or(1) as u64;
        let required: Vec<usize> = about.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        let is_modern = options.contains("-cl-std=CL2") || options.contains("-cl-std=CL3");
        let has_uneven =
            About::Device(device).value::<u32>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT);
        let facts = event::Kernel {
            id: new_id(),
            name: self.name.clone(),
            max_group: size(CL_KERNEL_WORK_GROUP_SIZE),
            lanes: size(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
            local_memory: about.value(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
            requires_group: required.iter().any(|&side| side > 0),
            allows_uneven_groups: is_modern
                && has_uneven != Some(CL_FALSE)
                && !options.contains("-cl-uniform-work-group-size"),
            locations: Vec::new(),
        };
        let count = About::Kernel(handle).value(CL_KERNEL_NUM_ARGS).unwrap_or(0);
        // Macros can hide parameters from a reading of the source.
        let read = self.definition().map(|it| &it.only_reads);
        let read = read.filter(|read| read.len() == count as usize);
        let only_reads =
            |index| read.is_some_and(|it| it[index as usize]) || is_const(handle, index);
        Described {
            _lease: Lease(facts.id),
            facts,
            only_reads: (0..count).map(only_reads).collect(),
            is_located: AtomicBool::new(false),
        }
    }

    fn location(&self) -> Option<Location> {
        let source = self.program.source.as_deref()?;
        let file =
            || source_name::file_with(source).unwrap_or(format!("<source of {}>", self.name));
        Some(self.definition()?.locate(source, file))
    }
}

/// Whether the driver says that a parameter points to constant data. It need not say.
fn is_const(kernel: Handle, index: cl_uint) -> bool {
    let qualifiers = About::Parameter(kernel, index).value(CL_KERNEL_ARG_TYPE_QUALIFIER);
    qualifiers.is_some_and(|it: cl_kernel_arg_type_qualifier| it & CL_KERNEL_ARG_TYPE_CONST != 0)
}

/// Whether a launch could earn advice. Finding its source's file is too slow to do for all.
fn is_suspect(grid: &Grid) -> bool {
    let volume = |sides: [u64; 3]| sides.into_iter().fold(1, u64::saturating_mul);
    let items = volume(grid.global);
    items >= 1024 && (grid.local).map_or(!items.is_multiple_of(64), |local| volume(local) <= 32)
}

fn launch(handle: cl_kernel, queue: &Queue, grid: Grid, has_offset: bool) -> Option<Work> {
    let kernel = Kernel::of(Handle(handle));
    let described = kernel.described(Handle(handle), queue.device);
    if is_suspect(&grid) && !described.is_located.swap(true, Ordering::Relaxed) {
        let launched = host_line().map(|line| line.labelled("launched here"));
        record(Event::Kernel(event::Kernel {
            locations: launched.into_iter().chain(kernel.location()).collect(),
            ..described.facts.clone()
        }));
    }
    let arguments = kernel.arguments.lock();
    let may_write = |&(index, _): &(usize, _)| described.only_reads.get(index) != Some(&true);
    let writes = arguments.iter().enumerate().filter(may_write);
    Some(Work::Launch {
        kernel: described.facts.id,
        grid,
        has_offset,
        writes: writes.filter_map(|(_, region)| *region).collect(),
    })
}

pub fn create(call: &Call, program: cl_program) -> Hooked {
    let program = Program::of(program).unwrap_or_default();
    Kernel::adopt(call.forward().ok()?, program, Vec::new());
    Some(())
}

pub unsafe fn create_all(
    call: &Call,
    handle: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count_out: *mut cl_uint,
) -> Hooked {
    let program = Program::of(handle).filter(|_| !kernels.is_null())?;
    let mut own = 0;
    // SAFETY: these are the program's arguments, and the driver stores as many kernels as it says.
    let kernels = unsafe {
        let count = count_out.as_mut().unwrap_or(&mut own);
        call.answer_status(call!(clCreateKernelsInProgram(
            handle, room, kernels, count
        )));
        call.forward().ok()?;
        array(kernels, room.min(*count))
    };
    for &kernel in kernels {
        Kernel::adopt(Handle(kernel), program.clone(), Vec::new());
    }
    Some(())
}

pub fn clone(call: &Call, original: cl_kernel) -> Hooked {
    let (copy, original) = (call.forward().ok()?, Kernel::of(Handle(original)));
    let arguments = original.arguments.lock().clone();
    Kernel::adopt(copy, original.program.clone(), arguments);
    Some(())
}

pub unsafe fn set_argument(
    call: &Call,
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Hooked {
    call.forward().ok()?;
    let may_be_handle = size == size_of::<cl_mem>() && !value.is_null();
    // SAFETY: the driver has just read as many bytes there.
    let handle = may_be_handle.then(|| unsafe { value.cast::<cl_mem>().read_unaligned() });
    let memory = handle.and_then(Memory::of).filter(|it| !it.is_read_only());
    let (kernel, index) = (Kernel::of(Handle(kernel)), index as usize);
    let mut arguments = kernel.arguments.lock();
    if arguments.len() <= index {
        arguments.resize(index + 1, None);
    }
    arguments[index] = memory.map(|memory| memory.whole());
    Some(())
}

pub unsafe fn enqueue_range(
    call: &Call,
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the program's arguments, whose sizes are read once the driver accepts them.
    unsafe {
        let sides = |sizes| {
            let sizes: &[usize] = array(sizes, dimensions);
            let side = |axis| sizes.get(axis).map_or(1, |&side| side as u64);
            (!sizes.is_empty()).then(|| std::array::from_fn(side))
        };
        let work = |queue: &Queue| {
            let grid = Grid {
                dimensions: dimensions.min(3) as u8,
                global: sides(global).unwrap_or_default(),
                local: sides(local),
            };
            let has_offset = array(offset, dimensions).iter().any(|&start| start > 0);
            launch(kernel, queue, grid, has_offset)
        };
        let enqueue = enqueuing!(clEnqueueNDRangeKernel(
            queue, kernel, dimensions, offset, global, local, count, waits
        ));
        let request = Request::new(call, queue, event);
        request.submit(work, enqueue).map(drop)
    }
}

pub unsafe fn enqueue_task(
    call: &Call,
    queue: cl_command_queue,
    kernel: cl_kernel,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    let grid = Grid {
        dimensions: 1,
        global: [1; 3],
        local: Some([1; 3]),
    };
    let work = |queue: &Queue| launch(kernel, queue, grid, false);
    // SAFETY: these are the program's arguments.
    unsafe {
        let enqueue = enqueuing!(clEnqueueTask(queue, kernel, count, waits));
        let request = Request::new(call, queue, event);
        request.submit(work, enqueue).map(drop)
    }
}

/// The host's own code is not timed, but it may change buffers and tells the program of progress.
pub unsafe fn enqueue_native(
    call: &Call,
    _: cl_command_queue,
    _: Option<unsafe extern "C" fn(*mut c_void)>,
    _: *mut c_void,
    _: usize,
    count: cl_uint,
    buffers: *const cl_mem,
    _: *mut *const c_void,
    _: cl_uint,
    _: *const cl_event,
    _: *mut cl_event,
) -> Hooked {
    contents::expect_callbacks();
    call.forward().ok()?;
    // SAFETY: the driver has accepted the list.
    for &buffer in unsafe { array(buffers, count) } {
        memory::changed(buffer);
    }
    Some(())
}
