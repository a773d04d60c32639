//! The demo's search for a formula.

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};

use super::stage::Stage;

/// Lengths and gravities far outside the sample's, where only the true law holds.
const UNSEEN: [(f64, f64); 3] = [(67.0, 9.81), (0.02, 274.0), (30.0, 0.28)];

pub fn recover(stage: &Stage) -> Result<()> {
    // A limit of time would make the answer depend on how busy the machine is.
    let evolve = "clamber evolve samples/pendulum.csv --target 'Period (s)' --generations 200";
    let formula = stage.capture(&format!("{evolve} --export sympy -o model.json"))?;
    stage.show(formula.lines());

    // Without the mass, which a formula has no business reading.
    let rows = UNSEEN.map(|(length, gravity)| format!("{gravity},{length}\n"));
    stage.write(
        "unseen.csv",
        &format!("Gravity (m/s²),Length (m)\n{}", rows.concat()),
    )?;
    let csv = stage.capture("clamber predict model.json unseen.csv")?;
    stage.show(csv.lines());
    check(&csv).context("the formula is wrong")?;
    stage.confirm("far outside the sample too, it agrees with 2π √(length / gravity)");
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
