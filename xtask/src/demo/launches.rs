//! The demo's experiments on single launches: finding the one that disagrees, and tuning another.

use anyhow::{Context, Result, ensure};

use super::findings;
use super::stage::Stage;

/// Finds the launch whose result depends on the optimiser, and then the race in it.
pub fn disagree(stage: &Stage) -> Result<()> {
    let program = "python examples/11_empty_loop.py";
    findings::watch(
        stage,
        "compare --capture captures",
        program,
        66,
        &["result-mismatch"],
    )?;
    findings::faulty(
        stage,
        "clamber replay captures/0002-pass_on",
        &["data-race"],
    )?;
    stage.confirm("only the second launch disagrees, and its capture alone shows the race");
    Ok(())
}

/// Finds a local size for the first of the three kernels, which its program launches with 1.
pub fn tune(stage: &Stage) -> Result<()> {
    stage.capture(
        "clamber capture --kernel mean -o tuning -- python examples/05_wasteful_records.py",
    )?;
    let results = stage.capture("clamber tune tuning/0001-mean")?;
    stage.show(results.lines().filter(|it| !it.is_empty()));
    // On a CPU the gain may be within the noise, so the fastest is taken whatever the advice.
    let fastest = results
        .lines()
        .find_map(|it| it.split_once("x  local size "));
    let size = fastest.context("no variant is listed")?.1.split(' ').next();
    let size = size
        .filter(|it| it.parse::<u32>().is_ok())
        .unwrap_or("auto");
    let replayed = stage.capture(&format!(
        "clamber replay tuning/0001-mean --local-size {size}"
    ))?;
    ensure!(
        replayed.ends_with("the same as the saved one\n"),
        "the fastest should give the same output"
    );
    stage.confirm("the fastest local size gives the program's own output, bit for bit");
    Ok(())
}
