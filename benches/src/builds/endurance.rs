//! Memory over a long run of builds.

use std::fs;
use std::time::Instant;

use anyhow::Result;
use clamber_runtime::{BuildPool, Device, DeviceKind, Source};

use super::formula::{Formula, inputs};
use super::trial::evaluate;
use crate::host::memory_status;

/// The resident megabytes of a process.
fn resident(process: &str) -> u64 {
    memory_status(process, "VmRSS:").unwrap_or(0) / 1_000_000
}

fn children() -> Result<Vec<String>> {
    let mut children = Vec::new();
    let parent = format!("\nPPid:\t{}\n", std::process::id());
    for process in fs::read_dir("/proc")? {
        let process = process?;
        if fs::read_to_string(process.path().join("status")).is_ok_and(|it| it.contains(&parent)) {
            children.push(process.file_name().to_string_lossy().into_owned());
        }
    }
    Ok(children)
}

pub fn run(device: &Device, pool: &BuildPool, seed: u64, count: usize) -> Result<()> {
    let (start, rows) = (Instant::now(), inputs());
    let formula = |number| Formula::numbered(seed, number);
    let sources = (0..count).map(|number| Source::new(formula(number).source(seed, number)));
    let step = if device.info().kind == DeviceKind::Cpu {
        100
    } else {
        1
    };
    for (build, done) in pool.build(sources).zip(1..) {
        let program = build.result?;
        if build.index % step == 0 {
            evaluate(device, &program, &formula(build.index), &rows)?;
        }
        if done % count.div_ceil(10) == 0 {
            let workers: u64 = children()?.iter().map(|child| resident(child)).sum();
            println!(
                "{done:>8} builds in {:5.1} s: {} MB here, {workers} MB in workers",
                start.elapsed().as_secs_f64(),
                resident("self")
            );
        }
    }
    Ok(())
}
