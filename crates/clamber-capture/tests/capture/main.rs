//! The format and the comparison, without a driver. `launch-v1` was saved by the first version
//! of the format, and must never change.

mod differences;
mod fuzz;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/capture/launch-v1");
