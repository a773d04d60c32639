//! The OpenCL loader layer behind `clamber check`, `run`, `profile`, `capture` and `compare`: a
//! shared library named in `OPENCL_LAYERS`.
//!
//! The command unpacks one copy for each tool, and a copy learns which it is from its file's name.
//! Copies share no state, so tools can be nested.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

mod call_site;
#[forbid(unsafe_code)]
mod capture;
#[forbid(unsafe_code)]
mod check;
mod debugger;
mod device;
mod exports;
mod interpreter;
#[forbid(unsafe_code)]
mod profile;
mod run;
mod source_name;
#[forbid(unsafe_code)]
mod sources;
mod supply;
