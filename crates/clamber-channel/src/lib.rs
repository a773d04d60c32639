//! Carries messages from a command's processes to the tool that watches them, and reports the
//! processes that used OpenCL without connecting.
//!
//! A process sends the run's secret once, on a socket, and gets a ring buffer in shared memory. From
//! then on it needs no descriptor, file, environment or privilege, a message takes no system call, and
//! what it wrote survives its crash.
//!
//! This crate is internal to Clamber and may change in any release. Depend on `clamber`.

#![cfg(target_os = "linux")]

mod address;
mod drivers;
mod listener;
mod monitor;
mod process;
mod receiver;
mod ring;
mod sender;

pub use address::Address;
pub use receiver::{Event, Receiver, Survivor};
pub use sender::{LossFlag, Sender};
