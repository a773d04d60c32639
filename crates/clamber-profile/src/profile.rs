//! Where a run's time went. Its JSON is a public format: fields may be added, and no more.

use clamber_report::Report;
use serde::{Deserialize, Serialize};

use crate::event::Operation;

/// A report whose findings are advice, with the figures behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The advice, with the most time at stake first, and what could not be measured.
    #[serde(flatten)]
    pub report: Report,
    /// The figures.
    pub profile: Profile,
}

impl Outcome {
    /// The whole of it as indented JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("profiles have only strings as keys") + "\n"
    }
}

/// The totals of all processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// From the start of the command to its end.
    pub wall_seconds: f64,
    /// How many processes used OpenCL.
    pub processes: u64,
    /// The names of the devices that had queues.
    pub devices: Vec<String>,
    /// Finding devices and creating contexts.
    pub set_up: CallTotals,
    /// Builds, compilations and links.
    pub builds: BuildTotals,
    /// Calls that started a command or a copy and did not wait for the device.
    pub enqueueing: CallTotals,
    /// `clFinish`, `clWaitForEvents` and blocking transfers.
    pub waiting: CallTotals,
    /// One for each operation that was used.
    pub transfers: Vec<TransferTotals>,
    /// One for each kernel, device and work size, with the longest first.
    pub kernels: Vec<KernelTotals>,
}

/// Calls of one sort.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallTotals {
    /// How many.
    pub count: u64,
    /// Their time, added over all threads.
    pub seconds: f64,
}

/// Runs of the compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildTotals {
    /// How many.
    pub count: u64,
    /// How many of them failed.
    pub failed: u64,
    /// How many of them started from a binary.
    pub from_binaries: u64,
    /// The time during which any was going on, added over all processes.
    pub seconds: f64,
}

/// Transfers by one operation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TransferTotals {
    /// Which.
    pub operation: Operation,
    /// How many.
    pub count: u64,
    /// Their size.
    pub bytes: u64,
    /// How many of them have a time.
    pub timed: u64,
    /// The device's time for those, or the host's for [`Operation::Create`].
    pub seconds: f64,
    /// Their rate, if they took any time.
    pub bytes_per_second: Option<f64>,
}

/// Launches of one kernel with one work size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelTotals {
    /// The kernel's name.
    pub name: String,
    /// The device's name.
    pub device: String,
    /// The range. None in the entry that gathers a kernel's sizes once there are too many to list.
    pub global_size: Option<Vec<u64>>,
    /// The group. None also if it was left to the driver.
    pub local_size: Option<Vec<u64>>,
    /// How many launches.
    pub count: u64,
    /// How many of them have a time.
    pub timed: u64,
    /// The device's time for those.
    pub seconds: f64,
    /// Their mean.
    pub mean_seconds: Option<f64>,
}
