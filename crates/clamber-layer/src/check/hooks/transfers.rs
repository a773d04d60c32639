//! Reads, writes, copies, fills and maps of buffers.

use std::ffi::c_void;

use clamber_report::{Check, Finding};
use opencl_sys::*;

use crate::call::{Call, Hooked};
use crate::check::command::{Command, Use};
use crate::check::objects::{MEMORY, Mapping};
use crate::check::ordering::Region;
use crate::check::{explain, launcher};
use crate::driver::Handle;

/// One of the program's triples of sizes.
pub unsafe fn triple(sizes: *const usize) -> Option<[u64; 3]> {
    // SAFETY: the pointer is null or has three.
    let sizes = unsafe { sizes.cast::<[usize; 3]>().as_ref() }?;
    Some(sizes.map(|size| size as u64))
}

unsafe fn boxed(origin: *const usize, size: *const usize, pitch: [usize; 2]) -> Option<Region> {
    // SAFETY: both are the program's triples.
    let (origin, size) = unsafe { (triple(origin)?, triple(size)?) };
    Some(Region::boxed(origin, size, pitch.map(|it| it as u64)))
}

pub fn bytes(offset: usize, size: usize) -> Option<Region> {
    Some((offset as u64..offset.saturating_add(size) as u64).into())
}

/// `None` for an object or region that the layer cannot follow. The command still has its place
/// in the order.
pub fn using(memory: cl_mem, region: Option<Region>, writes: bool) -> Option<Use> {
    Some(Use {
        memory: MEMORY.get(Handle(memory))?,
        region: region?,
        writes,
    })
}

fn check_host_flags(call: &Call, used: &Use) {
    if launcher::wants(Check::Access)
        && let Some(finding) = explain::host_flags(call.name, used.memory.flags, used.writes)
    {
        call.report(finding);
    }
}

/// Runs a command that moves data within the device.
pub fn on_device<const N: usize>(
    call: &Call,
    command: &Command,
    uses: [Option<Use>; N],
    explain: impl FnOnce(cl_int) -> Option<Finding>,
) -> Hooked {
    let uses = Vec::from_iter(uses.into_iter().flatten());
    match &uses[..] {
        [from, to] if from.memory.is_buffer && to.memory.is_buffer => {
            (to.memory).copy_written(command, to.region, &from.memory, from.region);
        }
        [.., to] if to.writes => to.memory.mark_written(command, to.region),
        _ => {}
    }
    command.run(call, &uses, explain)?;
    for used in uses.iter().filter(|_| launcher::wants(Check::Access)) {
        if let Some(mapping) = used.memory.mapping_against(used.region, used.writes) {
            call.report(explain::while_mapped(call.name, used, &mapping));
        }
    }
    Some(())
}

/// Runs a command that moves data to or from the host.
pub fn with_host(call: &Call, command: &Command, used: Option<Use>, host: *const c_void) -> Hooked {
    used.iter().for_each(|used| check_host_flags(call, used));
    let explain = |code| (code == CL_INVALID_VALUE && host.is_null()).then(explain::null_host);
    on_device(call, command, [used], explain)
}

/// Runs a map of the region in `used`.
pub fn mapping(call: &Call, command: &Command, used: Option<Use>, flags: cl_map_flags) -> Hooked {
    let Some(mut used) = used else {
        return command.run(call, &[], |_| None).map(drop);
    };
    if flags & CL_MAP_READ != 0 {
        check_host_flags(call, &used);
    }
    used.writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION) != 0;
    if used.writes {
        check_host_flags(call, &used);
    }
    let pointer = command.run(call, std::slice::from_ref(&used), |_| None)?;
    used.memory.allocation.mappings.lock().push(Mapping {
        memory: used.memory.handle,
        pointer,
        span: used.memory.span.clone(),
        region: used.region,
        writes: used.writes,
    });
    Some(())
}

pub unsafe fn read(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.blocking(blocks);
    let used = using(buffer, bytes(offset, size), false);
    with_host(call, &command, used, host)
}

pub unsafe fn write(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.blocking(blocks);
    let used = using(buffer, bytes(offset, size), true);
    with_host(call, &command, used, host)
}

pub unsafe fn copy(
    call: &Call,
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    from: usize,
    to: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?;
    let uses = [
        using(source, bytes(from, size), false),
        using(target, bytes(to, size), true),
    ];
    on_device(call, &command, uses, |code| {
        (code == CL_MEM_COPY_OVERLAP).then(|| explain::copy_overlap(from, to, size))
    })
}

pub unsafe fn fill(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    _: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?;
    let used = using(buffer, bytes(offset, size), true);
    on_device(call, &command, [used], |_| {
        explain::fill(pattern_size, offset, size)
    })
}

pub unsafe fn read_box(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    origin: *const usize,
    _: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    _: usize,
    _: usize,
    host: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.blocking(blocks);
    // SAFETY: as above.
    let region = unsafe { boxed(origin, size, [row_pitch, slice_pitch]) };
    with_host(call, &command, using(buffer, region, false), host)
}

pub unsafe fn write_box(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    origin: *const usize,
    _: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    _: usize,
    _: usize,
    host: *const c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.blocking(blocks);
    // SAFETY: as above.
    let region = unsafe { boxed(origin, size, [row_pitch, slice_pitch]) };
    with_host(call, &command, using(buffer, region, true), host)
}

pub unsafe fn copy_box(
    call: &Call,
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    from: *const usize,
    to: *const usize,
    size: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let (command, from, to) = unsafe {
        (
            Command::new(queue, count, waits, event)?,
            boxed(from, size, [source_row_pitch, source_slice_pitch]),
            boxed(to, size, [target_row_pitch, target_slice_pitch]),
        )
    };
    let uses = [using(source, from, false), using(target, to, true)];
    on_device(call, &command, uses, |_| None)
}

pub unsafe fn map(
    call: &Call,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocks: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?.blocking(blocks);
    let used = using(buffer, bytes(offset, size), false);
    mapping(call, &command, used, flags)
}

pub unsafe fn unmap(
    call: &Call,
    queue: cl_command_queue,
    memory: cl_mem,
    pointer: *mut c_void,
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
) -> Hooked {
    // SAFETY: these are the call's arguments.
    let command = unsafe { Command::new(queue, count, waits, event) }?;
    let Some(memory) = MEMORY.get(Handle(memory)) else {
        return command.run(call, &[], |_| None).map(drop);
    };
    let mappings = &memory.allocation.mappings;
    let is_it = |it: &Mapping| it.memory == memory.handle && it.pointer == Handle(pointer);
    let index = |mappings: &[Mapping]| mappings.iter().rposition(is_it);
    // It goes before the driver's call, after which another thread's map may get this pointer.
    let mapping = {
        let mut mappings = mappings.lock();
        index(&mappings).map(|index| mappings.remove(index))
    };
    let written = mapping.iter().filter(|it| it.writes).map(|it| Use {
        memory: memory.clone(),
        region: it.region,
        writes: true,
    });
    let written = Vec::from_iter(written);
    for used in &written {
        memory.mark_written(&command, used.region);
    }
    let explain = |_| mapping.is_none().then(explain::not_mapped);
    if command.run(call, &written, explain).is_none() {
        mappings.lock().extend(mapping);
    }
    Some(())
}
