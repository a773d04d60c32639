//! Builds variants in the pool's workers, and keeps them in the cache.

use std::sync::atomic::AtomicBool;

use clamber_build::{Compiled, Job, Limits, Slot, Target, WorkerError, Workers};
use clamber_cache::Cache;
use clamber_capture::{Capture, Device, Sources};
use clamber_driver::{DeviceKey, Grid, Vendor};

use crate::Sizes;
use crate::code::{Headers, with_options};
use crate::device::build_fault;
use crate::fault::{Fault, Result};

/// NVIDIA's driver opens contexts in turns, so that sixteen workers which start together are all
/// late. If only so many start at a time, the first results come in half the time.
const STARTING: usize = 3;

/// A variant's binary, or `None` if the runner must build it.
pub type Built = Result<Option<Vec<u8>>>;

pub struct Builder<'a> {
    capture: &'a Capture,
    sources: Option<&'a Sources>,
    target: Target,
    cache: Option<Cache>,
    workers: Workers,
    /// Ends the builds that are running.
    pub cancelled: AtomicBool,
}

impl<'a> Builder<'a> {
    pub fn new(
        capture: &'a Capture,
        sources: Option<&'a Sources>,
        device: &Device,
        limits: Limits,
    ) -> Self {
        Self {
            capture,
            // A worker links without options.
            sources: sources.filter(|it| it.link_options.as_deref().is_none_or(str::is_empty)),
            target: Target::local(DeviceKey {
                platform: device.platform.clone(),
                name: device.name.clone(),
                driver_version: device.driver_version.clone(),
                opencl_version: device.opencl_version.clone(),
                global_memory: device.global_memory,
            }),
            cache: Cache::from_environment(),
            workers: Workers::new(limits),
            cancelled: false.into(),
        }
    }

    /// How many builds can run at once by now.
    pub fn capacity(&self) -> usize {
        let most = self.workers.capacity(&self.target);
        match Vendor::of(&self.target.device.platform).starts_slowly() {
            true => most.min(self.workers.started() + STARTING),
            false => most,
        }
    }

    /// The launch that a driver may want to compile for, if its local size is known.
    fn grid(&self, sizes: &Sizes) -> Option<Grid> {
        let range = sizes
            .local
            .as_ref()
            .and(sizes.shape(&self.capture.launch, None).ok())?
            .range;
        let padded =
            |sizes: &[usize], rest| [0, 1, 2].map(|it| sizes.get(it).copied().unwrap_or(rest));
        Some(Grid {
            dimensions: range.global_size.len(),
            offset: padded(range.global_offset.as_deref().unwrap_or_default(), 0),
            size: padded(&range.global_size, 1),
            group: padded(&range.local_size?, 1),
        })
    }

    /// Builds the program with options added. `sizes` are those of its first launch.
    pub fn build(&self, options: &str, sizes: &Sizes) -> Built {
        let Some(sources) = self.sources.filter(|_| !options.is_empty()) else {
            return Ok(None);
        };
        let sources = with_options(
            sources.clone(),
            options,
            Vendor::of(&self.target.device.platform),
        );
        let headers = Headers::of(self.capture, &sources)?;
        let mut units = headers.units(&sources).into_iter();
        let (source, options) = units.next().unwrap_or_default();
        let job = Job {
            source: source.into(),
            options: options.into(),
            linked: units.collect(),
            ..Job::default()
        };
        let slot = (self.cache.as_ref()).and_then(|it| Slot::of_job(it, &self.target.device, &job));
        if let Some(compiled) = slot.as_ref().and_then(Slot::load) {
            return Ok(Some(compiled.binary));
        }
        let target = self.target.clone().with_expected_launches(self.grid(sizes));
        match self
            .workers
            .compile_cancellable(&target, &job, &self.cancelled)
        {
            Ok(compiled @ Compiled { status: 0, .. }) => {
                slot.inspect(|it| it.store(&compiled));
                Ok(Some(compiled.binary).filter(|it| !it.is_empty()))
            }
            Ok(Compiled { log, status, .. }) => {
                let status = clamber_driver::Code(status).to_string();
                Err(build_fault(
                    &String::from_utf8_lossy(&log),
                    &sources.units[0].0.name,
                    &status,
                ))
            }
            Err(WorkerError::Unavailable(_)) => Ok(None),
            Err(WorkerError::Cancelled) => Err(Fault::Cancelled),
            Err(error) => Err(Fault::Build(error.to_string())),
        }
    }
}
