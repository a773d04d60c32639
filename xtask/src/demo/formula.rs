//! The demo's search for a formula.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, root, target_directory};

const SAMPLE: &str = "samples/pendulum.csv";

/// Lengths and gravities far outside the sample's, where only the true law holds.
const UNSEEN: [(f64, f64); 3] = [(67.0, 9.81), (0.02, 274.0), (30.0, 0.28)];

pub fn recover(clamber: &Path) -> Result<()> {
    let directory = target_directory()?.join("tmp");
    fs::create_dir_all(&directory)?;
    let (model, unseen) = (
        directory.join("pendulum.json"),
        directory.join("unseen.csv"),
    );
    let mut evolve = Command::new(clamber);
    evolve.current_dir(root());
    evolve.args(["evolve", SAMPLE, "--target", "Period (s)", "-o"]);
    shell::run(evolve.arg(&model))?;

    // Without the mass, which a formula has no business reading.
    let rows = UNSEEN.map(|(length, gravity)| format!("{gravity},{length}\n"));
    fs::write(
        &unseen,
        format!("Gravity (m/s²),Length (m)\n{}", rows.concat()),
    )?;
    let csv = shell::capture(Command::new(clamber).arg("predict").args([model, unseen]))?;
    check(&csv).context("the formula is wrong")?;
    println!(
        "\nThat is the law of the pendulum, 2π √(length / gravity): it holds far outside the sample too.\n\
         Try your own table: {} evolve trials.csv --target yield",
        clamber.display()
    );
    Ok(())
}

fn check(csv: &str) -> Result<()> {
    let mut rows = csv.lines().skip(1);
    for (length, gravity) in UNSEEN {
        let row = rows.next().and_then(|row| row.split_once(','));
        let found: f64 = row.context("rows are missing")?.1.parse()?;
        let period = TAU * (length / gravity).sqrt();
        ensure!(
            (found / period - 1.0).abs() < 1e-4,
            "{length} m at {gravity} m/s² takes {period} s, not {found}"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_tells_right_from_wrong() {
        let right = "row,predicted\n0,16.4204\n1,0.053681\n2,65.037\n";
        check(right).unwrap();
        for (from, to) in [("16.42", "16.43"), ("65.037", "NaN"), ("2,65.037\n", "")] {
            assert!(check(&right.replace(from, to)).is_err(), "{to}");
        }
    }
}
