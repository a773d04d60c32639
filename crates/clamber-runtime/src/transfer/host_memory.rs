//! Host memory that is about to be written for the first time. Its page faults take longer than the
//! transfer that fills it.

use std::mem::MaybeUninit;
use std::ops::Range;

pub(super) use system::populate;

use crate::{Element, Result};

pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Lengthens `data` by the `len` elements that `fill` writes.
///
/// # Safety
/// If `fill` succeeds, it must have initialised all of them.
pub unsafe fn append_with<T: Element>(
    data: &mut Vec<T>,
    len: usize,
    fill: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<()>,
) -> Result<()> {
    data.reserve(len);
    let (start, bytes) = (data.as_ptr().addr(), data.capacity() * size_of::<T>());
    if bytes >= 2 * HUGE_PAGE {
        system::prefer_huge_pages(start..start + bytes);
    }
    fill(&mut data.spare_capacity_mut()[..len])?;
    // SAFETY: the caller's promise.
    unsafe { data.set_len(data.len() + len) };
    Ok(())
}

/// `data` as the target of a transfer.
///
/// # Safety
/// Only initialised bytes may be written to it.
pub unsafe fn as_uninit<T: Element>(data: &mut [T]) -> &mut [MaybeUninit<T>] {
    // SAFETY: the layouts are the same, and any initialised bytes are a `T`.
    unsafe { std::slice::from_raw_parts_mut(data.as_mut_ptr().cast(), data.len()) }
}

pub(crate) fn bytes_of_uninit<T>(data: &mut [MaybeUninit<T>]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: it is the same memory, and neither type asks anything of its contents.
    unsafe { std::slice::from_raw_parts_mut(data.as_mut_ptr().cast(), size_of_val(data)) }
}

/// Fills `to` from the start of `from`.
pub(super) fn copy(from: &[u8], to: &mut [MaybeUninit<u8>]) {
    let from = from[..to.len()].as_ptr();
    // SAFETY: both have that length, and a mutable borrow overlaps no other.
    unsafe { from.copy_to_nonoverlapping(to.as_mut_ptr().cast(), to.len()) };
}

#[cfg(target_os = "linux")]
mod system {
    use super::Range;

    pub fn prefer_huge_pages(addresses: Range<usize>) {
        advise(addresses, libc::MADV_HUGEPAGE);
    }

    /// Takes the page faults that writing to `addresses` would.
    pub fn populate(addresses: Range<usize>) {
        advise(addresses, libc::MADV_POPULATE_WRITE);
    }

    /// A kernel that does not know the advice is only slower.
    fn advise(addresses: Range<usize>, advice: libc::c_int) {
        // SAFETY: neither advice changes what any memory holds.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = addresses.start / page * page;
            libc::madvise(start as _, addresses.end - start, advice);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::Range;

    pub fn prefer_huge_pages(_: Range<usize>) {}

    pub fn populate(_: Range<usize>) {}
}
