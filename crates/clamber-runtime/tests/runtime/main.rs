//! The runtime on a real device: the one that `CLAMBER_DEVICE` selects, or the best.

// The derive macro names `::clamber`.
extern crate clamber_runtime as clamber;

mod adoption;
#[path = "../altered/mod.rs"]
mod altered;
mod arguments;
mod buffers;
mod build_pool;
mod building;
mod ordering;
mod structs;
mod transfers;
mod unusable;
mod work_sizes;

use clamber::{Device, Kernel, Launch, Result, Source};

fn device() -> Device {
    Device::open().unwrap_or_else(|error| panic!("{error}"))
}

/// Rusticl keeps no log of a build that succeeds.
fn gives_warnings(device: &Device) -> bool {
    device.info().platform != "rusticl"
}

/// Builds a source whose kernel is called `k`.
fn kernel(device: &Device, source: Source) -> Kernel {
    let kernel = device
        .build(&source)
        .and_then(|program| program.kernel("k"));
    kernel.unwrap_or_else(|error| panic!("{error}"))
}

fn run(launch: Launch) -> Result<()> {
    // SAFETY: every kernel in these tests stays within the buffers that its test gives it.
    unsafe { launch.run() }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T>, fragments: &[&str]) {
    let message = outcome.expect_err("this should be refused").to_string();
    for fragment in fragments {
        assert!(message.contains(fragment), "no `{fragment}` in: {message}");
    }
}
