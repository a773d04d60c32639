//! OpenCL, loaded at run time: owned handles, error codes as `Result`, device info and quirks.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod api;
mod context;
mod device;
mod environment;
mod error;
mod fork;
mod image;
pub mod in_flight;
mod memory;
mod pinned;
mod program;
mod queue;
mod quirks;
mod shared;
mod signature;
mod system;

pub use api::{before_loading, use_loader};
pub use context::Context;
pub use device::{DeviceId, DeviceInfo, DeviceKey, DeviceKind, devices};
pub use environment::{
    NO_DISK_CACHES, POCL_CACHE, added_options, compiler_settings, is_driver_variable,
    note_compiler_settings,
};
pub use error::{Code, Error, Result};
pub use image::{Image, Sampler};
pub use memory::{Access, Memory, MemoryInfo};
pub use pinned::PinnedMemory;
pub use program::{Kernel, KernelLimits, Program};
pub use queue::{Event, Grid, Queue};
pub use quirks::{
    NO_WARNINGS, Quirks, UNNAMED_SOURCES, Vendor, failed_on_empty_signature, hide_kernel,
    locks_its_compiler, name_as_written, with_source_named, with_unique_cache_name, without_noise,
};
pub use shared::SharedMemory;
pub use signature::{AddressSpace, KernelInfo, Parameter, Signature};
pub use system::available_memory;
