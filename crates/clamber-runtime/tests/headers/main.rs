//! The device headers under contention, against plain host code.
//!
//! Each check runs as `quick`, and as `stress` with `--ignored`: a million work-items, in groups of
//! many more shapes. The group's reduce and scan are tested with the algorithms that are built on them.

/// Makes both tests of a function that takes a slice of [`Grid`]s.
macro_rules! at_both_scales {
    ($($check:ident),+) => {$(
        mod $check {
            #[test]
            fn quick() -> clamber_runtime::Result<()> {
                super::$check(&crate::grid::quick())
            }

            #[test]
            #[ignore = "a million work-items in each of many shapes"]
            fn stress() -> clamber_runtime::Result<()> {
                super::$check(&crate::grid::stress())
            }
        }
    )+};
}

mod append;
mod argmin;
mod atomic;
mod building;
mod grid;
mod lock;
mod stop;
mod top_k;

use std::sync::LazyLock;

use clamber_runtime::{Device, Launch, Result, Source};
use rand::SeedableRng;
use rand::rngs::SmallRng;

static DEVICE: LazyLock<Device> = LazyLock::new(|| {
    let device = Device::open().unwrap_or_else(|error| panic!("{error}"));
    println!("on {}", device.info().name);
    device
});

/// `argmin.h` needs them, and `atomic.h` does for doubles. Rusticl has none.
fn has_64_bit_atomics() -> bool {
    (DEVICE.info().extensions.iter()).any(|name| name == "cl_khr_int64_extended_atomics")
}

/// A source in which `MEMBER` numbers the work-items of a group, and `ITEM` those of the launch.
fn source(text: &str) -> Source {
    let member = "get_local_id(0) + get_local_size(0) * \
                  (get_local_id(1) + get_local_size(1) * get_local_id(2))";
    let size = "get_local_size(0) * get_local_size(1) * get_local_size(2)";
    Source::new(text)
        .define("MEMBER", format!("((uint)({member}))"))
        .define("SIZE", format!("((uint)({size}))"))
        .define("GROUP", "((uint)get_group_id(0))")
        .define("ITEM", "(GROUP * SIZE + MEMBER)")
        .define("GLUE(a, b)", "a##b")
        .define("JOIN(a, b)", "GLUE(a, b)")
}

fn run(launch: Launch) -> Result<()> {
    // SAFETY: every kernel here stays within the buffers that its test gives it, and shares memory
    // only through the headers.
    unsafe { launch.run() }
}

fn rng() -> SmallRng {
    SmallRng::seed_from_u64(5)
}
