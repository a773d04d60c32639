//! The demo's three kernels and a sum, with waste and without.

use anyhow::{Context, Result, ensure};

use super::findings;
use super::stage::Stage;

const WASTE: [&str; 4] = [
    "round-trip",
    "repeated-upload",
    "repeated-build",
    "tiny-work-group",
];

pub fn total(stage: &Stage) -> Result<()> {
    let wasteful = findings::wasteful(stage, "python examples/05_wasteful_records.py", &WASTE)?;
    let resident = stage.capture("./01_resident_records")?;
    stage.show(resident.lines().skip(1).take(3));
    check(&wasteful)
        .and(check(&resident))
        .context("the total is wrong")?;
    ensure!(
        resident.contains("\n30000000 bytes up, 8 bytes down"),
        "only the records should go up, and only the total come down"
    );
    stage.confirm("both totals are the host's; the second took one upload and 8 bytes back");
    Ok(())
}

/// The score of one of the examples' records.
fn score(id: u32) -> f64 {
    let readings = (0..73).map(|r| f64::from(((id + r * r) % 1009) as f32 / 10.0));
    let peak = readings.clone().fold(0.0, f64::max);
    peak * (1.0 + f64::from(id % 7) / 8.0) - readings.sum::<f64>() / 73.0
}

fn check(output: &str) -> Result<()> {
    let total = output
        .lines()
        .find_map(|it| it.strip_prefix("total score: "));
    let found: f64 = total.context("none was printed")?.parse()?;
    let expected: f64 = (0..100_000).map(score).sum();
    ensure!(
        (found - expected).abs() < 0.01,
        "expected {expected}, but found {found}"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_tells_right_from_wrong() {
        check("total score: 8657914.42\n").unwrap();
        for wrong in ["total score: 8657914.5", "total score: NaN", ""] {
            assert!(check(wrong).is_err(), "{wrong}");
        }
    }
}
