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

/// PoCL 3.1 aborts if it runs a kernel for a new range beside two earlier launches of it.
#[test]
fn separate_devices_launch_one_kernel_over_different_ranges_at_once() -> Result<()> {
    const NAME: &str = "ordering::separate_devices_launch_one_kernel_over_different_ranges_at_once";
    const THREADS: (&str, &str) = ("POCL_MAX_PTHREAD_COUNT", "3");
    const SLOW: &str = "kernel void k(global uint* out, uint steps) {
        uint x = 1;
        for (uint i = 0; i < steps; i++) x = x * x + i;
        out[get_global_id(0)] = x;
    }";
    if std::env::var(THREADS.0).as_deref() != Ok(THREADS.1) {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again
            .args(["--exact", NAME])
            .envs([THREADS])
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("ok. 1 passed"), "{output:?}");
        return Ok(());
    }
    let mut launches = Vec::new();
    for (range, steps) in [(1, 100_000_000u32), (1, 100_000_000), (2, 3)] {
        let device = device();
        let kernel = kernel(&device, Source::new(SLOW));
        launches.push((kernel, device.zeros::<u32>(range)?, steps));
    }
    for (kernel, out, steps) in &mut launches {
        run(kernel.launch(out.len()).group(1).arg(out).arg(*steps))?;
    }
    for (_, out, steps) in launches {
        let expected = (0..steps).fold(1u32, |x, i| x.wrapping_mul(x).wrapping_add(i));
        assert_eq!(out.to_vec()?, vec![expected; out.len()]);
    }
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
