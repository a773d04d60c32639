//! The OpenCL loader layer behind `clamber check`, `run` and `profile`: a shared library named in
//! `OPENCL_LAYERS`.
//!
//! The command unpacks one copy for each tool, and a copy learns which it is from its file's name.
//! Copies share no state, so tools can be nested.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod attach;
mod call;
mod check;
mod driver;
mod interpreter;
mod library;
mod outbox;
mod profile;
mod registry;
mod run;
mod source_name;
mod threads;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// What a copy of the library does in a process.
struct Tool {
    /// The copy is the file `libclamber_NAME-HASH.so`.
    name: &'static str,
    /// Whether the environment has what the tool needs to know.
    has_settings: fn() -> bool,
    /// Puts the tool's functions in a table, in place of those beneath it. Once for each loader.
    install: fn(&mut cl_icd_dispatch),
    /// Once for each process, when the first loader has taken the layer in.
    attach: fn(),
    /// Before a loader unloads the drivers. Older loaders never say so.
    deinit: fn(),
}

static TOOLS: &[Tool] = &[check::TOOL, run::TOOL, profile::TOOL];
