//! An open device.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clamber_cache::Cache;
use clamber_driver::{Context, DeviceId, Queue, Quirks};
use parking_lot::Mutex;

use crate::commands::Commands;
use crate::metrics::{Metrics, Timeline};
use crate::pool::Pool;
use crate::program::{Compiled, Reuse};
use crate::select::{choose, devices};
use crate::transfer::Transfers;
use crate::{Buffer, Counters, DeviceInfo, Element, Error, KernelTime, Program, Result, Source};

/// An OpenCL device, with the context and the queue that Clamber uses on it.
///
/// Clones share one queue, so commands take effect in the order they are issued, from any thread.
/// Buffers and programs work only with the `Device` that made them, and its clones.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

/// Nothing in here may hold a [`Device`], which would keep it alive for ever.
pub(crate) struct Shared {
    pub commands: Commands,
    pub transfers: Transfers,
    pub pool: Pool,
    pub metrics: Metrics,
    pub timeline: Timeline,
    /// Clamber's own programs, by key.
    pub programs: Mutex<HashMap<String, Arc<Compiled>>>,
    /// Structs whose derived declaration has the same layout here as on the host.
    pub verified_structs: Mutex<HashSet<TypeId>>,
    pub cache: Option<Cache>,
    pub keeps_binaries: AtomicBool,
    pub context: Context,
    pub id: DeviceId,
    pub info: DeviceInfo,
    pub quirks: Quirks,
    /// Whether the process runs under `clamber check`.
    pub is_checked: bool,
}

impl Device {
    /// Opens the device that `CLAMBER_DEVICE` [selects](Self::select), or else the best GPU, or
    /// else a CPU. Devices that cannot build OpenCL C 1.2 are passed over.
    pub fn open() -> Result<Self> {
        Self::select(
            &std::env::var_os("CLAMBER_DEVICE")
                .unwrap_or_default()
                .to_string_lossy(),
        )
    }

    /// Opens a device by its index in [`devices`], by `gpu` or `cpu`, or by part of its own or its
    /// platform's name. Case does not matter. Of several matches, the most capable is taken.
    pub fn select(selector: &str) -> Result<Self> {
        let (id, info) = clamber_driver::devices()?[choose(&devices()?, selector)?].clone();
        let context = Context::new(id)?;
        let queue = Queue::new(&context, id)?;
        Self::new(id, info, context, queue)
    }

    pub(crate) fn new(
        id: DeviceId,
        info: DeviceInfo,
        context: Context,
        queue: Queue,
    ) -> Result<Self> {
        let mut quirks = Quirks::of(id, &info);
        if std::env::var_os("CLAMBER_PORTABLE").is_some_and(|value| value == "1") {
            quirks.nvidia_arch = None;
        }
        Ok(Self(Arc::new(Shared {
            commands: Commands::new(queue)?,
            transfers: Transfers::for_device(&info),
            pool: Pool::for_device(&info),
            metrics: Metrics::default(),
            timeline: Timeline::default(),
            programs: Mutex::default(),
            verified_structs: Mutex::default(),
            cache: Cache::from_environment(),
            keeps_binaries: AtomicBool::new(true),
            context,
            id,
            info,
            quirks,
            is_checked: std::env::var_os(clamber_report::Settings::VARIABLE).is_some(),
        })))
    }

    /// The device's name and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Copies `data` into a new buffer.
    pub fn upload<T: Element>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unfilled(self, data.len())?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements whose bytes are all zero, without a transfer.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::unfilled(self, len)?;
        buffer.fill(T::zeroed())?;
        Ok(buffer)
    }

    /// Compiles OpenCL C.
    pub fn build(&self, source: &Source) -> Result<Program> {
        let compiled = Compiled::new(self, source, Reuse::Possible)?;
        Ok(Program::new(self, Arc::new(compiled)))
    }

    /// Waits for every command issued so far. Reading a buffer waits by itself.
    pub fn finish(&self) -> Result<()> {
        Ok(self.0.commands.queue.finish()?)
    }

    /// Gives the driver back the memory of dropped buffers and the pinned memory of large transfers,
    /// which are otherwise kept for reuse.
    pub fn release_unused_memory(&self) {
        self.0.transfers.unpin();
        self.0.pool.clear();
    }

    /// What has been transferred, launched and built since the device was opened.
    pub fn counters(&self) -> Counters {
        self.0.metrics.snapshot()
    }

    /// Starts or stops timing launches. Timing adds a short gap between kernels.
    pub fn record_kernel_times(&self, record: bool) {
        self.0.timeline.set_recording(record);
    }

    /// Waits for the launches timed since the last call, and returns their times in order.
    pub fn take_kernel_times(&self) -> Result<Vec<KernelTime>> {
        self.0.timeline.take()
    }

    pub(crate) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn lacks_doubles(&self) -> Error {
        Error::Unsupported {
            device: self.info().name.clone(),
            feature: "double precision",
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Device")
            .field(&self.info().name)
            .finish()
    }
}
