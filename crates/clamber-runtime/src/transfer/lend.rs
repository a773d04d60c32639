//! Host arrays as buffers, without a copy where the device can work on them in place.

use std::ptr::slice_from_raw_parts_mut;

use clamber_driver::Memory;

use super::Route;
use crate::buffer::Storage;
use crate::{Buffer, Device, Element, Result};

/// Less is copied in no more time than the driver takes to make and release a buffer.
const LEAST_WRAPPED: usize = 64 << 10;

/// Whether kernels work on a host array of this size in place.
pub fn wraps(device: &Device, bytes: usize) -> bool {
    let policy = device.0.transfers.policy();
    policy.route == Route::Wrapped && bytes >= LEAST_WRAPPED.min(policy.piece_bytes / 2)
}

/// A buffer of `data` that commands only read. It is a copy unless the device [`wraps`] it; then
/// dropping it waits for the device.
///
/// # Safety
/// `data` must stay alive and unchanged until the buffer has been dropped, and nothing may write to
/// the buffer. Kernels must ask no more alignment of it than `T` has.
pub unsafe fn lend<T: Element>(device: &Device, data: &[T]) -> Result<Buffer<T>> {
    match wraps(device, size_of_val(data)) {
        // SAFETY: the caller's promise.
        true => unsafe { wrap(device, data.as_ptr().cast_mut(), data.len(), true) },
        false => device.upload(data),
    }
}

/// As [`lend`], for commands that write too. [Read](Buffer::read) the buffer into `data` afterwards,
/// which copies nothing if the two are one.
///
/// # Safety
/// `data` must stay alive until the buffer has been dropped, and be used for nothing but that read.
/// Kernels must ask no more alignment of it than `T` has.
pub unsafe fn lend_mut<T: Element>(device: &Device, data: &mut [T]) -> Result<Buffer<T>> {
    match wraps(device, size_of_val(data)) {
        // SAFETY: the caller's promise.
        true => unsafe { wrap(device, data.as_mut_ptr(), data.len(), false) },
        false => device.upload(data),
    }
}

/// # Safety
/// As for [`lend`] if `is_read_only`, and else as for [`lend_mut`].
pub(super) unsafe fn wrap<T: Element>(
    device: &Device,
    data: *mut T,
    len: usize,
    is_read_only: bool,
) -> Result<Buffer<T>> {
    Buffer::with_storage(device, len, |bytes| {
        let (shared, host) = (&device.0, slice_from_raw_parts_mut(data.cast(), bytes));
        // SAFETY: the memory outlives the buffer, whose drop waits for its commands.
        let wrap = || unsafe { Memory::wrap(&shared.context, host, is_read_only) };
        Ok(Storage {
            memory: shared.with_memory(wrap)?,
            capacity: bytes,
            is_shared: true.into(),
            is_read_only,
            lent_address: Some(data.addr()),
        })
    })
}
