//! Kernels, and the work sizes that suit them.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use clamber_driver::{self as driver, AddressSpace, KernelLimits, Signature};
use parking_lot::Mutex;

use crate::type_check::AcceptedTypes;
use crate::usage::Usage;
use crate::work_size::{Planner, Reason};
use crate::{Device, Error, Extent, Launch, Program, Result, WorkSize};

/// One kernel of a [`Program`]. Clones are cheap, and many threads may launch it at once.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) state: Arc<KernelState>,
}

pub(crate) struct KernelState {
    index: usize,
    pub limits: KernelLimits,
    /// One for each parameter.
    pub accepted: Vec<AcceptedTypes>,
    /// Locked from the first argument to the enqueue, since arguments are state of the handle.
    pub handle: Mutex<driver::Kernel>,
    whole_range_handle: OnceLock<Mutex<driver::Kernel>>,
    /// The winners of autotuning, by range.
    pub tuned: Mutex<HashMap<Extent, WorkSize>>,
    /// Loops launch one range many times, and a search for divisors costs microseconds.
    last_automatic: Mutex<Option<WorkSize>>,
}

impl KernelState {
    pub fn new(program: &Program, index: usize) -> Result<Self> {
        let built = &program.compiled.built;
        let signature = &built.signatures[index];
        let handle = built.program.kernel(&signature.symbol)?;
        Ok(Self {
            index,
            limits: handle.limits(program.device.0.id)?,
            accepted: signature
                .parameters
                .iter()
                .map(|_| AcceptedTypes::default())
                .collect(),
            handle: Mutex::new(handle),
            whole_range_handle: OnceLock::new(),
            tuned: Mutex::default(),
            last_automatic: Mutex::default(),
        })
    }
}

impl Kernel {
    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.signature().name
    }

    /// Begins a launch with one work-item for each point of `global`: a `usize`, or an array of
    /// two or three.
    pub fn launch<'a>(&self, global: impl Into<Extent>) -> Launch<'a> {
        Launch::new(self.clone(), global.into())
    }

    pub(crate) fn device(&self) -> &Device {
        &self.program.device
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.program.compiled.built.signatures[self.state.index]
    }

    pub(crate) fn usage(&self) -> Usage {
        self.program.compiled.usage(self.state.index)
    }

    pub(crate) fn refuse(&self, problem: String) -> Error {
        Error::Launch {
            kernel: self.name().to_owned(),
            problem,
        }
    }

    pub(crate) fn whole_range_handle(&self) -> Result<&Mutex<driver::Kernel>> {
        if let Some(handle) = self.state.whole_range_handle.get() {
            return Ok(handle);
        }
        let handle = self.program.whole_range_kernel(self.name())?;
        Ok(self
            .state
            .whole_range_handle
            .get_or_init(|| Mutex::new(handle)))
    }

    /// What the kernel does that needs all its work-groups to be alike, if anything.
    pub(crate) fn needs_equal_groups(&self) -> Option<&'static str> {
        let mut parameters = self.signature().parameters.iter();
        // NVIDIA reports one byte for a kernel that has none.
        if self.state.limits.local_memory > 1
            || parameters.any(|parameter| parameter.points_to == Some(AddressSpace::Local))
        {
            return Some("local memory");
        }
        self.usage().group_feature
    }

    pub(crate) fn planner(&self) -> Planner {
        Planner::new(self.device(), self.state.limits.max_group_size)
    }

    pub(crate) fn work_size(&self, global: Extent, group: Option<Extent>) -> Result<WorkSize> {
        if global.count().is_none() {
            return Err(self.refuse(format!("the range {global} has too many work-items")));
        }
        let planner = self.planner();
        let planned = match (self.state.limits.required_group, group) {
            (Some(required), Some(group)) if group.sizes != required => {
                let required = Extent::from(required);
                Err(format!(
                    "its reqd_work_group_size is {required}, not {group}"
                ))
            }
            (Some(required), _) => planner.required(global, required),
            (None, Some(group)) => planner.given(global, group, Reason::Requested, || {
                self.needs_equal_groups()
            }),
            (None, None) => Ok(self.automatic_work_size(&planner, global)),
        };
        planned.map_err(|problem| self.refuse(problem))
    }

    fn automatic_work_size(&self, planner: &Planner, global: Extent) -> WorkSize {
        if let Some(tuned) = self.state.tuned.lock().get(&global) {
            return *tuned;
        }
        match &mut *self.state.last_automatic.lock() {
            Some(last) if last.global == global => *last,
            last => *last.insert(planner.automatic(global, || self.needs_equal_groups())),
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
