//! The core of Clamber's OpenCL loader layer, and the only crate that decodes the C API.
//!
//! `decode` turns each of the program's calls into a typed [`Request`] over the records in
//! `objects`, and gives it to a [`Tool`], which is safe code. `launch` runs another kernel in place
//! of the program's and reads its record back. [`driver`] makes the layer's own calls.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

// Decoders take the arguments of the functions that they stand for, and most fields are named
// after OpenCL's.
#![allow(clippy::too_many_arguments, missing_docs)]

pub mod attach;
pub mod call;
pub mod decode;
pub mod driver;
pub mod host_memory;
pub mod launch;
pub mod library;
pub mod objects;
pub mod outbox;
mod platforms;
pub mod process;
pub mod region;
pub mod threads;
mod tool;

pub use tool::{Request, Tool};
