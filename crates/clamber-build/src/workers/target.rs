//! What a worker builds for.

use std::ffi::OsString;
use std::path::PathBuf;

use clamber_cache::cache_key;
use clamber_driver::{DeviceKey, Grid, Vendor, note_compiler_settings};
use serde::{Deserialize, Serialize};

/// The device memory that each process with an NVIDIA context holds, as measured on an H100.
const NVIDIA_CONTEXT: u64 = 525 << 20;

/// The group shapes for which PoCL puts machine code into a binary. It reads this only once.
const POCL_SHAPES: &str = "POCL_BINARY_SPECIALIZE_WG";

/// PoCL specialises its code for ranges that are shorter than this in every dimension.
const POCL_SMALL_GRID: usize = 65535;

/// Beginnings of the names of variables that can decide which driver is loaded, and how it builds.
const DRIVER_VARIABLES: [&str; 17] = [
    "OCL_", "OPENCL_", "LD_", "POCL_", "CUDA_", "NVIDIA_", "AMD_", "HSA_", "ROC", "GPU_", "CL_",
    "IGC_", "NEO", "ZE_", "RUSTICL_", "MESA_", "PATH",
];

/// A device, and how a new process can reach it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    /// The device.
    pub device: DeviceKey,
    /// The OpenCL loader, if not the system's.
    pub loader: Option<PathBuf>,
    /// The worker's environment. Of two with one name, the later counts. Layers are left out.
    pub environment: Vec<(OsString, OsString)>,
}

impl Target {
    /// A device of this process.
    pub fn local(device: DeviceKey) -> Self {
        note_compiler_settings();
        Self {
            device,
            loader: None,
            environment: std::env::vars_os().collect(),
        }
    }

    /// Has workers also do the compiling that PoCL leaves until a kernel's first launch with each
    /// shape of work-group. A launch of another shape is compiled by its own process as usual.
    pub fn with_expected_launches(mut self, launches: impl IntoIterator<Item = Grid>) -> Self {
        let shape = |grid: Grid| {
            let [x, y, z] = grid.group;
            let origin = if grid.offset == [0; 3] { "-goffs0" } else { "" };
            let is_small = grid.size.iter().all(|&size| size < POCL_SMALL_GRID);
            let size = if is_small { "-smallgrid" } else { "" };
            format!("{x}-{y}-{z}{origin}{size}")
        };
        let mut shapes: Vec<_> = launches.into_iter().map(shape).collect();
        shapes.sort_unstable();
        shapes.dedup();
        if self.vendor() == Vendor::Pocl && !shapes.is_empty() {
            let shapes = shapes.join(",");
            self.environment.push((POCL_SHAPES.into(), shapes.into()));
        }
        self
    }

    pub(super) fn vendor(&self) -> Vendor {
        Vendor::of(&self.device.platform)
    }

    /// Workers may take a quarter of a GPU's memory.
    pub(super) fn max_workers(&self) -> usize {
        match self.vendor() {
            Vendor::Nvidia => (self.device.global_memory / 4 / NVIDIA_CONTEXT) as usize,
            _ => usize::MAX,
        }
    }

    /// Targets with one key share workers. Processes that differ only in, say, their MPI rank do.
    pub(super) fn key(&self) -> String {
        let settings = self.environment.iter().filter(|(name, _)| {
            let name = name.as_encoded_bytes();
            DRIVER_VARIABLES
                .iter()
                .any(|it| name.starts_with(it.as_bytes()))
        });
        let texts = (settings.flat_map(|(name, value)| [name.as_os_str(), value.as_os_str()]))
            .chain(self.loader.as_deref().map(|path| path.as_os_str()))
            .map(|text| text.as_encoded_bytes());
        cache_key(texts.chain(self.device.identity().map(str::as_bytes)))
    }
}
