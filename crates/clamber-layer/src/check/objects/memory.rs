//! How a buffer or an image may be used, and what type the host gave its contents.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use clamber_instrument::{AccessRestriction, Parameter};
use clamber_intercept::objects as core;
use clamber_intercept::region::{Region, common};
use clamber_report::Finding;
use opencl_sys::*;
use parking_lot::Mutex;

use super::written::Written;
use super::{Mapping, User, next};
use crate::check::lifetimes::Object;
use crate::check::mismatch::{Contents, HostType};
use crate::check::ordering::Mapped;
use crate::check::{Checker, ordering};

/// Names an allocation in the history of accesses.
pub struct AllocationId(u64);

impl Default for AllocationId {
    fn default() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self(next(&MADE))
    }
}

impl Drop for AllocationId {
    fn drop(&mut self) {
        ordering::history().forget(self.0);
    }
}

/// One of the program's memory objects.
pub struct Memory {
    core: core::Memory<Checker>,
    /// Used only in an object without a parent.
    pub(super) written: Mutex<Written>,
    /// `None` until the host describes it.
    contents: Mutex<Option<Contents>>,
    /// Its entry in the ledger.
    pub object: OnceLock<Arc<Object>>,
    /// Used only in a shared range.
    pub(super) users: Mutex<Vec<User>>,
    /// Whether it has had no contents and no command, so that the driver may not have allocated it.
    pub(super) is_unused: AtomicBool,
}

impl Deref for Memory {
    type Target = core::Memory<Checker>;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Memory {
    pub fn new(core: core::Memory<Checker>) -> Self {
        // Writes through an image are not followed.
        if let Some(parent) = core.parent.as_ref().filter(|_| !core.is_buffer) {
            parent.assume_written();
        }
        // Nor are those through a buffer that lies on a shared range.
        core.backing
            .as_ref()
            .inspect(|range| range.assume_written());
        Self {
            written: Mutex::new(Written::new(core.was_blank)),
            contents: Mutex::default(),
            object: OnceLock::new(),
            users: Mutex::default(),
            is_unused: AtomicBool::new(core.was_blank && core.parent.is_none()),
            core,
        }
    }

    /// Whether the program has released it, and all that lies over it.
    pub fn is_released(&self) -> bool {
        self.shared.is_none() && self.object.get().is_some_and(|it| !it.is_alive())
    }

    pub fn allocation_id(&self) -> u64 {
        self.allocation.data.0
    }

    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// The object that this is part of, or else itself.
    pub fn root(&self) -> &Self {
        self.parent.as_ref().map_or(self, |parent| parent.root())
    }

    /// Why a kernel must not read it, and why it must not write it.
    pub fn restrictions(&self) -> (Option<AccessRestriction>, Option<AccessRestriction>) {
        let mappings = self.allocation.mappings.lock();
        let restriction = |flag, by_any_mapping: bool| {
            let forbids = |it: &Mapping| {
                // Pools map one part of a shared range while kernels use the others.
                let is_mapped = match self.shared_range() {
                    Some(_) => (it.region.shifted(it.span.start)).covers(&self.span.clone().into()),
                    None => common(&it.span, &self.span).is_some(),
                };
                is_mapped && (by_any_mapping || it.writes())
            };
            let by_flags = (self.flags & flag != 0).then_some(AccessRestriction::Flags);
            by_flags.or(mappings
                .iter()
                .any(forbids)
                .then_some(AccessRestriction::Mapped))
        };
        (
            restriction(CL_MEM_WRITE_ONLY, false),
            restriction(CL_MEM_READ_ONLY, true),
        )
    }

    /// The mappings of its allocation that leave some of it out.
    pub fn mapped_parts(&self) -> Vec<Mapped> {
        let mappings = self.allocation.mappings.lock();
        let all = mappings.iter().map(|it| Mapped {
            allocation: self.allocation_id(),
            region: it.region.shifted(it.span.start),
            writes: it.writes(),
        });
        all.filter(|it| !it.region.covers(&self.span.clone().into()))
            .collect()
    }

    /// Explains a mapping that forbids a transfer to read, or write, a region of this object.
    pub fn mapping_against(
        &self,
        region: Region,
        writes: bool,
        explain: impl FnOnce(&Mapping) -> Finding,
    ) -> Option<Finding> {
        let region = region.shifted(self.span.start);
        let mappings = self.allocation.mappings.lock();
        let mut forbidding = mappings.iter().filter(|it| writes || it.writes());
        let overlaps = |it: &&Mapping| it.region.shifted(it.span.start).overlap(&region).is_some();
        forbidding.find(overlaps).map(explain)
    }

    /// Takes in the type of a host array that met it. Reading a kernel's output can show a fault.
    pub fn describe(&self, host_type: HostType) -> Option<Finding> {
        self.contents
            .lock()
            .get_or_insert_default()
            .describe(host_type)
    }

    /// Compares the type that the host gave it, or else its parent, with a kernel's.
    pub fn compare(&self, kernel: &str, parameter: &Parameter) -> Option<Finding> {
        let mut own = self.contents.lock();
        let inherited = self.parent.as_ref().map(|parent| &parent.contents);
        match (&mut *own, inherited.and_then(|it| it.lock().clone())) {
            // What a kernel does to one part says nothing of the rest, so this is a copy.
            (None, Some(mut inherited)) => inherited.launch(kernel, parameter),
            (own, _) if self.parent.is_none() => {
                own.get_or_insert_default().launch(kernel, parameter)
            }
            (own, _) => own.as_mut()?.launch(kernel, parameter),
        }
    }
}
