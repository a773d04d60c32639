//! The demo's builds, with and without `clamber run`.

use std::thread;
use std::time::UNIX_EPOCH;

use anyhow::{Result, ensure};

use super::stage::Stage;

pub fn spread(stage: &Stage) -> Result<()> {
    stage.capture("c++ -pthread examples/04_threaded_builds.cpp -lOpenCL -o threaded_builds")?;
    let threads = thread::available_parallelism()?.get().clamp(2, 8);
    let kernels = 4 * threads;
    // New seeds give kernels that neither the driver's cache nor Clamber's has seen.
    let seed = 2 * (UNIX_EPOCH.elapsed()?.as_secs() % 1_000_000);
    let program = |seed| format!("./threaded_builds {kernels} {threads} {seed}");

    // The program fails unless each kernel gives what its formula gives on the host.
    stage.show(stage.capture(&program(seed))?.lines());
    for cached in [0, kernels] {
        let line = format!("clamber run --stats -- {}", program(seed + 1));
        let (output, stats) = stage.run(&line, 0)?;
        stage.show(output.lines().chain(stats.lines()));
        let counts = format!("{kernels} builds: {cached} from the cache");
        ensure!(stats.contains(&counts), "expected {counts}");
    }
    stage.confirm("every kernel gave the host's results, and the second run built nothing");
    Ok(())
}
