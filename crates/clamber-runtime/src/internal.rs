//! For Clamber's own crates. Not re-exported by `clamber`.

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use clamber_clc::{tokens, without_comments};

use crate::program::{Compiled, Reuse};
pub use crate::select::choose as choose_device;
pub use crate::source::HEADERS;
pub use crate::transfer::{Route, append_with, as_uninit, lend, lend_mut, stream, wraps};
use crate::{Buffer, BuildPool, Device, Element, Error, Program, Result, Source};

/// A buffer whose contents are unspecified, which saves the fill.
pub fn scratch<T: Element>(device: &Device, len: usize) -> Result<Buffer<T>> {
    Buffer::unfilled(device, len)
}

/// Downloads `buffer` to the end of `data`.
pub fn append<T: Element>(buffer: &Buffer<T>, data: &mut Vec<T>) -> Result<()> {
    buffer.append_to(data)
}

/// Makes host arrays take another route than the device's own, in pieces of `piece_bytes`, for
/// tests and benchmarks.
pub fn set_route(device: &Device, route: Route, piece_bytes: usize) {
    device.0.transfers.set_policy(route, piece_bytes);
}

/// The pinned memory that `device` keeps for large transfers.
pub fn pinned_bytes(device: &Device) -> usize {
    device.0.transfers.pinned_bytes()
}

/// Builds a program once for each device and `key`, without warnings. The key must tell apart
/// all sources that differ.
pub fn program(device: &Device, key: &str, source: impl FnOnce() -> Source) -> Result<Program> {
    let programs = &device.0.programs;
    if let Some(compiled) = programs.lock().get(key) {
        return Ok(Program::new(device, compiled.clone()));
    }
    // The lock is not held meanwhile, so that one build does not stall other threads' launches.
    let compiled = Arc::new(Compiled::new(
        device,
        &source().option("-w"),
        Reuse::Certain,
    )?);
    Ok(Program::new(
        device,
        programs
            .lock()
            .entry(key.to_owned())
            .or_insert(compiled)
            .clone(),
    ))
}

/// The largest work-group that every kernel of `program` can run in.
pub fn largest_group(program: &Program) -> Result<usize> {
    program.kernel_names().try_fold(usize::MAX, |limit, name| {
        Ok(limit.min(program.kernel(name)?.planner().max_group_size))
    })
}

/// Fails unless `found` is `expected` or a clone of it.
pub fn same_device(expected: &Device, found: &Device) -> Result<()> {
    if expected.is(found) {
        return Ok(());
    }
    let [expected, found] = [expected, found].map(|device| device.info().name.clone());
    Err(Error::WrongDevice { expected, found })
}

/// Fails unless `what` has the `expected` length.
pub fn same_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::LengthMismatch {
        what,
        expected,
        found,
    })
}

/// Fails if more of `what` is requested than is available.
pub fn at_most(what: &'static str, requested: usize, available: usize) -> Result<()> {
    if requested <= available {
        return Ok(());
    }
    Err(Error::TooMany {
        what,
        requested,
        available,
    })
}

/// Fails unless kernels can use `double`.
pub fn require_doubles(device: &Device) -> Result<()> {
    if device.info().has_doubles {
        return Ok(());
    }
    Err(device.lacks_doubles())
}

/// An NVIDIA GPU's compute capability, as 90 for 9.0. `None` for other devices, and for any that
/// was opened with `CLAMBER_PORTABLE=1`.
pub fn nvidia_arch(device: &Device) -> Option<u32> {
    device.0.quirks.nvidia_arch
}

/// Whether the device's compiler is sound only [`with_volatile_structs`].
pub fn loses_struct_stores(device: &Device) -> bool {
    device.0.quirks.loses_struct_stores
}

/// Makes the structs and unions of `source` volatile, the declared ones included.
pub fn with_volatile_structs(mut source: Source) -> Source {
    source.has_volatile_structs = true;
    source
}

/// Whether `T` is a struct, and not a scalar or a vector.
pub fn is_struct<T: Element>() -> bool {
    T::layout().is_struct()
}

/// Whether the process runs under `clamber check`.
pub fn is_checked(device: &Device) -> bool {
    device.0.is_checked
}

/// Stops `device` from using binaries in the disk cache, for a process whose programs no other
/// process needs. On PoCL, getting a binary costs as much as building and running the program.
pub fn skip_binary_cache(device: &Device) {
    device.0.keeps_binaries.store(false, Ordering::Relaxed);
}

/// Makes a pool build even a lone source in a worker, where a compiler's crash harms nothing.
pub fn always_use_workers(pool: &mut BuildPool) {
    pool.requires_workers = true;
}

/// Whether two programs came from one merged build.
pub fn shares_code(one: &Program, other: &Program) -> bool {
    Arc::ptr_eq(&one.compiled.built.program, &other.compiled.built.program)
}
