//! Commands take effect in order, from any number of threads.

use clamber::{Device, Kernel, Result, Source};

use crate::{device, kernel, run};

const STEP: &str = "kernel void k(global const uint* in, global uint* out, uint term) {
    out[get_global_id(0)] = in[get_global_id(0)] * 3 + term;
}";

/// Runs steps whose order matters. Each drops its input while the kernel may still be running.
pub fn check_chain(device: &Device, step: &Kernel, seed: u32) -> Result<()> {
    const LEN: usize = 4099;
    let mut expected = seed;
    let mut values = device.upload(&[seed; LEN])?;
    for term in seed..seed + 50 {
        let mut next = device.zeros::<u32>(LEN)?;
        run(step.launch(LEN).arg(&values).arg(&mut next).arg(term))?;
        values = next;
        expected = expected.wrapping_mul(3).wrapping_add(term);
    }
    assert!(values.to_vec()? == [expected; LEN]);
    Ok(())
}

pub fn step_kernel(device: &Device) -> Kernel {
    kernel(device, Source::new(STEP))
}

#[test]
fn threads_share_a_device_and_a_kernel() -> Result<()> {
    let device = &device();
    let step = &step_kernel(device);
    std::thread::scope(|scope| {
        for seed in 0..8 {
            scope.spawn(move || check_chain(device, step, seed).unwrap());
        }
    });
    assert_eq!(device.counters().launches, 400);
    Ok(())
}

#[test]
fn timed_launches_keep_their_order() -> Result<()> {
    let device = device();
    let step = step_kernel(&device);
    device.record_kernel_times(true);
    check_chain(&device, &step, 1)?;
    device.record_kernel_times(false);
    check_chain(&device, &step, 2)?;

    let times = device.take_kernel_times()?;
    assert_eq!(times.len(), 50);
    assert!(times.iter().all(|time| time.name == "k"));
    assert!(times.iter().any(|time| !time.duration.is_zero()));
    assert!(device.take_kernel_times()?.is_empty());
    Ok(())
}
