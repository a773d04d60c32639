//! The program's own memory, on the host's side of a transfer.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::Arc;

use opencl_sys::CL_COMPLETE;

use crate::driver::{self, Owned};
use crate::host_memory;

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
        let addresses = self.address as u64..(self.address + self.len) as u64;
        // A program may free its memory on a guess that the read is over.
        if status == CL_COMPLETE && self.len >= least && host_memory::is_mapped(addresses) {
            // SAFETY: the memory is there, and the driver is done with it.
            look(unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) });
        }
        status <= CL_COMPLETE
    }
}
