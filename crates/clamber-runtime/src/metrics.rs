//! Counters and kernel times.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use clamber_driver::Event;
use parking_lot::Mutex;

use crate::Result;

macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Running totals for one device. Fills and Clamber's own checks are not counted.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Counters {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl Counters {
            /// What happened between `earlier` and these totals.
            pub fn since(&self, earlier: &Counters) -> Counters {
                Counters { $($name: self.$name.saturating_sub(earlier.$name),)* }
            }
        }

        #[derive(Default)]
        pub(crate) struct Metrics {
            $(pub $name: Counter,)*
        }

        impl Metrics {
            pub fn snapshot(&self) -> Counters {
                Counters { $($name: self.$name.0.load(Relaxed),)* }
            }
        }
    };
}

counters! {
    /// Transfers from the host to the device.
    uploads,
    /// Bytes in those uploads.
    bytes_uploaded,
    /// Transfers from the device to the host.
    downloads,
    /// Bytes in those downloads.
    bytes_downloaded,
    /// Bytes copied from one buffer to another.
    bytes_copied,
    /// Kernel launches.
    launches,
    /// Buffers allocated by the driver, as opposed to reused.
    allocations,
    /// Programs built from source.
    builds,
    /// Programs loaded from Clamber's cache.
    cached_builds,
}

impl Metrics {
    pub fn count_upload(&self, bytes: usize) {
        self.uploads.add(1);
        self.bytes_uploaded.add(bytes);
    }

    pub fn count_download(&self, bytes: usize) {
        self.downloads.add(1);
        self.bytes_downloaded.add(bytes);
    }
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }
}

/// How long the device spent on one launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelTime {
    /// The kernel's name.
    pub name: String,
    /// Time on the device, without the wait in the queue.
    pub duration: Duration,
}

/// Events are a driver resource, so only this many launches keep theirs.
const MAX_PENDING: usize = 4096;

#[derive(Default)]
pub(crate) struct Timeline {
    is_recording: AtomicBool,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    finished: Vec<KernelTime>,
    pending: VecDeque<(String, Vec<Arc<Event>>)>,
}

impl Records {
    fn collect_finished(&mut self, keep: usize) -> Result<()> {
        let count = self.pending.len().saturating_sub(keep);
        for (name, events) in self.pending.drain(..count) {
            self.finished.push(KernelTime {
                name,
                duration: total_duration(&events)?,
            });
        }
        Ok(())
    }
}

pub(crate) fn total_duration(events: &[Arc<Event>]) -> Result<Duration> {
    events.iter().map(|event| Ok(event.duration()?)).sum()
}

impl Timeline {
    pub fn set_recording(&self, record: bool) {
        self.is_recording.store(record, Relaxed);
    }

    pub fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    pub fn record(&self, name: &str, events: Vec<Arc<Event>>) -> Result<()> {
        let mut records = self.records.lock();
        records.pending.push_back((name.to_owned(), events));
        records.collect_finished(MAX_PENDING)
    }

    pub fn take(&self) -> Result<Vec<KernelTime>> {
        let mut records = std::mem::take(&mut *self.records.lock());
        records.collect_finished(0)?;
        Ok(records.finished)
    }
}
