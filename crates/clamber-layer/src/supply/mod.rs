//! Where `run` and `check` get binaries from: the cache, a worker, or a build in this process.

mod pool;

use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use clamber_build::service::Settings;
use clamber_build::{Compiled, Job, Slot, Target, WorkerError};
use clamber_cache::Cache;
use clamber_driver::{DeviceKey, Grid, Vendor};
use clamber_intercept::driver::{self, Device, Handle, InfoQuery};
use clamber_intercept::library;
use opencl_sys::*;
pub use pool::pool_of;

/// The process as it was at its first build, by when a driver has read its variables.
struct Surroundings {
    cache: Option<Cache>,
    loader: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

static SURROUNDINGS: LazyLock<Surroundings> = LazyLock::new(|| {
    let loader = || library::holding(driver::next_dispatch()?.clGetPlatformIDs? as _);
    Surroundings {
        cache: Cache::from_environment(),
        loader: loader().and_then(|path| path::absolute(path).ok()),
        environment: env::vars_os().collect(),
    }
});

/// Names a device to a worker and to the cache.
pub fn key(device: Handle) -> Option<DeviceKey> {
    LazyLock::force(&SURROUNDINGS);
    let device = InfoQuery::Device(device);
    let platform = InfoQuery::Platform(device.parent()?);
    let text = |info: InfoQuery, name| info.text(name).trim().to_owned();
    Some(DeviceKey {
        platform: text(platform, CL_PLATFORM_NAME),
        name: text(device, CL_DEVICE_NAME),
        driver_version: text(device, CL_DRIVER_VERSION),
        opencl_version: text(device, CL_DEVICE_VERSION),
        global_memory: device.value(CL_DEVICE_GLOBAL_MEM_SIZE)?,
    })
}

/// The kinds of device, of which there is at least one, and the index of each device's kind.
pub fn kinds(devices: &[Device]) -> Option<(Vec<DeviceKey>, Vec<usize>)> {
    let mut kinds = Vec::<DeviceKey>::new();
    let mut indices = Vec::new();
    for &device in devices {
        let key = key(device)?;
        let index = kinds
            .iter()
            .position(|kind| kind.identity() == key.identity());
        indices.push(index.unwrap_or_else(|| {
            kinds.push(key);
            kinds.len() - 1
        }));
    }
    (!kinds.is_empty()).then_some((kinds, indices))
}

/// A job for one kind of device.
pub struct Part<'a> {
    device: &'a DeviceKey,
    slot: Option<Slot>,
    pub compiled: Option<Compiled>,
}

impl<'a> Part<'a> {
    pub fn look_up(device: &'a DeviceKey, slot: impl FnOnce(&Cache) -> Option<Slot>) -> Self {
        let slot = SURROUNDINGS.cache.as_ref().and_then(slot);
        Self {
            device,
            compiled: slot.as_ref().and_then(Slot::load),
            slot,
        }
    }

    /// `None` if the build failed, or has not been done.
    pub fn binary(&self) -> Option<&Compiled> {
        (self.compiled.as_ref()).filter(|it| it.status == CL_SUCCESS && !it.binary.is_empty())
    }

    /// Caches what the driver has built here.
    pub fn keep(&self, compiled: impl FnOnce() -> Option<Compiled>) -> Option<()> {
        self.slot.as_ref()?.store(&compiled()?);
        Some(())
    }
}

/// Has workers compile, all at once, the parts that are missing. `Err(None)` says that they cannot.
/// `launch` is how the kernels are likely to be launched.
pub fn compile(
    pool: &Settings,
    parts: &mut [Part],
    job: &Job,
    launch: Option<Grid>,
) -> Result<(), Option<WorkerError>> {
    let submit = |part: &Part| {
        let target = Target {
            device: part.device.clone(),
            loader: SURROUNDINGS.loader.clone(),
            environment: SURROUNDINGS.environment.clone(),
        };
        pool::submit(pool, &target.with_expected_launches(launch), job)
    };
    let missing = parts.iter_mut().filter(|part| part.compiled.is_none());
    let submitted = Vec::from_iter(missing.map(|part| (submit(part), part)));
    let mut result = Ok(());
    for (pending, part) in submitted {
        match pending.and_then(pool::Pending::wait) {
            Ok(Ok(compiled)) => {
                part.slot.iter().for_each(|slot| slot.store(&compiled));
                part.compiled = Some(compiled);
            }
            Err(_) | Ok(Err(WorkerError::Unavailable { .. })) => result = Err(None),
            Ok(Err(fault)) => return Err(Some(fault)),
        }
    }
    result
}

/// The right to build in this process, where a worker takes far longer to start than a build.
///
/// Builds stay here until they have taken as long as a worker's start would have, or one has had to
/// queue. A program with few builds then pays nothing, and one with many pays at most twice.
pub struct Turn(Instant);

/// About what a worker's start costs on such a driver, in microseconds.
const BUDGET: u64 = 500_000;

/// A few small builds that come together still get their turns.
const LONGEST_WAIT: Duration = Duration::from_millis(200);

static SPENT: AtomicU64 = AtomicU64::new(0);
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

impl Turn {
    pub fn take(pool: &Settings, vendor: Vendor) -> Option<Self> {
        if !vendor.starts_slowly() || pool.has_timeout {
            return None;
        }
        let asked = Instant::now();
        while SPENT.load(Ordering::Relaxed) < BUDGET {
            if let Some(turn) = Self::if_free() {
                return Some(turn);
            }
            if asked.elapsed() > LONGEST_WAIT {
                SPENT.fetch_max(BUDGET, Ordering::Relaxed);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    /// A turn whatever has been spent, unless another thread has one.
    pub fn if_free() -> Option<Self> {
        (!IS_TAKEN.swap(true, Ordering::Acquire)).then(|| Self(Instant::now()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        SPENT.fetch_add(self.0.elapsed().as_micros() as u64, Ordering::Relaxed);
        IS_TAKEN.store(false, Ordering::Release);
    }
}
