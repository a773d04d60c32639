//! The program's own memory, on the host's side of a transfer.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;

use opencl_sys::CL_COMPLETE;

use crate::driver::{self, Owned};

/// A run of the program's memory that the driver has accepted, and that stays there for `'a`.
#[derive(Clone, Copy)]
pub struct HostBytes<'a> {
    address: usize,
    len: usize,
    call: PhantomData<&'a ()>,
}

impl<'a> HostBytes<'a> {
    /// # Safety
    /// The pointer must be null, or have so many bytes for `'a`.
    pub(crate) unsafe fn new(start: *const c_void, len: u64) -> Option<Self> {
        (!start.is_null()).then_some(Self {
            address: start.expose_provenance(),
            len: len as usize,
            call: PhantomData,
        })
    }

    pub fn address(self) -> usize {
        self.address
    }

    /// What they hold now. A command that has not ended may yet change that.
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: the promise to `new`.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) }
    }

    /// Follows the command that fills them past the end of the call.
    pub fn until(self, event: Arc<Owned>) -> PendingRead {
        let (address, len) = (self.address, self.len);
        PendingRead {
            address,
            len,
            event,
        }
    }
}

/// A read or a map that does not block. The program must keep the memory until it knows that the
/// command has ended, so a tool polls this within each call from which the program could learn so.
pub struct PendingRead {
    address: usize,
    len: usize,
    event: Arc<Owned>,
}

impl PendingRead {
    /// Returns whether the command has ended. If it has brought `least` bytes or more, they go to
    /// `look`.
    pub fn poll(&self, least: usize, look: impl FnOnce(&[u8])) -> bool {
        let status = driver::status(&self.event);
        // SAFETY: `msync` with this flag only looks the range up. That guards against a program
        // that frees its memory on a guess that the read is over.
        unsafe {
            let within_page = || self.address % libc::sysconf(libc::_SC_PAGESIZE).max(1) as usize;
            let is_mapped = |skip: usize| {
                libc::msync((self.address - skip) as _, skip + self.len, libc::MS_ASYNC) == 0
            };
            if status == CL_COMPLETE && self.len >= least && is_mapped(within_page()) {
                look(std::slice::from_raw_parts(
                    self.address as *const u8,
                    self.len,
                ));
            }
        }
        status <= CL_COMPLETE
    }
}
