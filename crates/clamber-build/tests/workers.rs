//! Worker processes, with a real driver.

use std::time::Duration;

use clamber_build::{Job, Limits, Slot, Target, WorkerError, Workers};
use clamber_cache::Cache;
use clamber_driver::{Context, DeviceKey, Program};

fn target() -> Target {
    Target::local(DeviceKey::of(&clamber_driver::devices().unwrap()[0].1))
}

fn job(source: &str) -> Job {
    Job {
        source: source.into(),
        options: "-cl-kernel-arg-info".into(),
        ..Job::default()
    }
}

#[test]
fn a_worker_stays_warm_and_answers_as_the_driver_does() {
    let (workers, target) = (Workers::new(Limits::default()), target());
    let good = job("kernel void k(global int* out) { *out = 1; }\0");
    let compiled = workers.compile(&target, &good).unwrap();
    assert_eq!(compiled.kernels[0].arguments[0][4], Ok(b"out\0".to_vec()));
    let failed = workers.compile(&target, &job("oops")).unwrap();
    assert_eq!(failed.status, -11);
    assert!(String::from_utf8_lossy(&failed.log).contains("oops"));
    assert_eq!(workers.started(), 1);

    let directory = tempfile::tempdir().unwrap();
    let slot = Slot::of_job(&Cache::at(directory.path()), &target.device, &good);
    let slot = slot.unwrap();
    slot.store(&failed);
    assert!(slot.load().is_none());
    slot.store(&compiled);
    let device = clamber_driver::devices().unwrap()[0].0;
    let context = Context::new(device).unwrap();
    // SAFETY: this driver made the binary.
    let program = unsafe { Program::from_binary(&context, device, &slot.load().unwrap().binary) };
    let mut program = program.unwrap();
    program.build(device, "").unwrap();
    assert_eq!(program.symbols().unwrap(), ["k"]);
}

#[test]
fn a_device_that_no_worker_can_see_is_no_fault_of_the_source() {
    let mut target = target();
    target.device.name = "absent".into();
    let workers = Workers::new(Limits {
        timeout: Duration::MAX,
        ..Limits::default()
    });
    for _ in 0..2 {
        let fault = workers.compile(&target, &job("")).unwrap_err();
        assert!(matches!(&fault, WorkerError::Unavailable(cause) if cause.contains("absent")));
    }
}
