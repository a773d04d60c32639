//! From a rewritten source to a kernel: through the cache, in a worker, or by the driver here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clamber_build::service::Settings;
use clamber_build::{Compiled, Job, Slot, WorkerError};
use clamber_driver::{Grid, Vendor, compiler_settings, with_unique_cache_name};
use clamber_instrument::Plan;
use clamber_intercept::driver::{InfoQuery, Owned, programs};
use clamber_intercept::launch::NdRange;
use clamber_intercept::process;
use opencl_sys::*;
use parking_lot::Mutex;

use super::{Request, Rewritten};
use crate::check::launcher;
use crate::sources::compile::{Built, DUMP, build_here};
use crate::supply::{self, Part, Turn};

/// A source of so many bytes, of which the checks' own code is three quarters, may stall a compiler.
const LARGE_SOURCE: usize = 128 << 10;

/// Whether the compiler has crashed or been stopped, after which it is kept out of this process.
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);

/// A rewritten kernel as the driver built it.
pub struct Variant {
    /// Locked from its first argument to its enqueuing.
    pub kernel: Mutex<Owned>,
    /// Intel's runtime makes no further kernel from a program that has been released.
    _program: Owned,
    /// What it needs beside its arguments.
    pub local_memory: u64,
    /// The largest group that the driver says it can have.
    pub max_group: u64,
}

impl Request<'_> {
    /// The kernel that a plan needs, built on first use.
    pub(super) fn variant(
        &self,
        rewritten: &Rewritten,
        plan: &Plan,
    ) -> Result<Arc<Variant>, String> {
        rewritten.variants.get(&plan.variant, || {
            let device = &self.command.queue.device;
            let (_program, kernel) = (self.build(&rewritten.job(plan, device.vendor)))
                .map_err(|cause| format!("the driver cannot build it with checks: {cause}"))?;
            process::run_exit_first();
            let group = InfoQuery::Group(kernel.handle(), device.handle);
            Ok(Arc::new(Variant {
                local_memory: group.value(CL_KERNEL_LOCAL_MEM_SIZE).unwrap_or(0),
                max_group: group.value(CL_KERNEL_WORK_GROUP_SIZE).unwrap_or(usize::MAX) as u64,
                kernel: Mutex::new(kernel),
                _program,
            }))
        })
    }

    /// Whatever the cache or a worker cannot supply is built here, unless the compiler has shown
    /// that it would end or stall the program.
    fn build(&self, job: &Job) -> Result<Built, String> {
        let (context, device) = (&self.command.queue.context, &self.command.queue.device);
        let here = || build_here(context.handle(), device, job, &self.kernel.name);
        // A dump is of what is built. A worker's driver need not agree on changed settings.
        let may_share = std::env::var_os(DUMP).is_none() && compiler_settings().is_some();
        let Some(key) = supply::key(device.handle).filter(|_| may_share) else {
            return here();
        };
        let mut part = Part::look_up(&key, |cache| Slot::of_preprocessed(cache, &key, job));
        if let Some(loaded) = self.load(&part, job) {
            return Ok(loaded);
        }
        part.compiled = None;

        let pool = launcher::pool();
        let turn = pool.and_then(|pool| turn(pool, device.vendor, job));
        if let (Some(pool), None) = (pool, &turn) {
            let parts = std::slice::from_mut(&mut part);
            if let Err(Some(fault)) = supply::compile(pool, parts, job, self.grid()) {
                HAS_FAULTED.store(true, Ordering::Relaxed);
                return Err(describe(&fault));
            }
            if let Some(loaded) = self.load(&part, job) {
                return Ok(loaded);
            }
        }
        let built = here()?;
        if !device.vendor.caches_builds_more_cheaply() {
            part.keep(|| {
                Some(Compiled {
                    binary: programs::binary(built.0.handle(), device.handle)?,
                    ..Compiled::default()
                })
            });
        }
        Ok(built)
    }

    /// `None` if there is no binary, or the driver refuses it.
    fn load(&self, part: &Part, job: &Job) -> Option<Built> {
        let queue = &self.command.queue;
        let (binary, device) = (&part.binary()?.binary, queue.device.handle);
        let binary = with_unique_cache_name(binary);
        let program = programs::with_binary(queue.context.handle(), device, &binary).ok()?;
        programs::build(&program, device, str::from_utf8(&job.options).ok()?).ok()?;
        let kernel = programs::kernel(program.handle(), &self.kernel.name).ok()?;
        Some((program, kernel))
    }

    /// `None` if the driver chooses the groups.
    fn grid(&self) -> Option<Grid> {
        let padded = |sizes, rest| NdRange::padded(sizes, rest).map(|size| size as usize);
        Some(Grid {
            dimensions: self.range.dimensions as usize,
            offset: padded(self.range.offset, 0),
            size: padded(self.range.global, 1),
            group: padded(Some(self.range.local?), 1),
        })
    }
}

/// The right to build in this process, where a worker would only cost more.
fn turn(pool: &Settings, vendor: Vendor, job: &Job) -> Option<Turn> {
    if pool.has_timeout || HAS_FAULTED.load(Ordering::Relaxed) {
        None
    } else if vendor.costs_more_in_workers() {
        Turn::if_free()
    } else {
        let bytes: usize = job.units().map(|[source, _]| source.len()).sum();
        (bytes < LARGE_SOURCE).then(|| Turn::take(pool, vendor))?
    }
}

/// One line, for a gap.
fn describe(fault: &WorkerError) -> String {
    match fault {
        WorkerError::Crashed(_) => "the compiler crashed".into(),
        WorkerError::TimedOut(_) => format!("{fault}, which `--build-timeout` raises"),
        _ => fault.to_string(),
    }
}
