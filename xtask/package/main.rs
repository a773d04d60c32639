//! Uses each kind of file that the packages must carry: kernels, device headers and the derive macro.

use clamber::{Device, Element, Source};

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Total {
    value: f32,
}

const KERNEL: &str = "
#include <clamber/atomic.h>
kernel void add(global Total *total) { clamber_atomic_add_float(&total->value, 1); }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::open()?;
    let mut values = device.upload(&[3u32, 1, 2])?;
    clamber::sort(&mut values)?;
    assert_eq!(values.to_vec()?, [1, 2, 3]);

    let program = device.build(&Source::new(KERNEL).declare::<Total>())?;
    let mut total = device.zeros::<Total>(1)?;
    // SAFETY: the kernel makes atomic additions to the buffer's one element.
    unsafe { program.kernel("add")?.launch(64).arg(&mut total).run()? };
    assert_eq!(total.get(0)?.value, 64.0);
    println!("The packages work.");
    Ok(())
}
