//! NumPy, given what was printed, arrives at the same scores.

use std::process::Command;

use super::{noisy_rows, table};
use crate::TestDir;
use crate::programs::python;

#[test]
fn numpy_reproduces_the_scores_from_the_formulas() {
    let dir = TestDir::new();
    let mut rows = noisy_rows(80);
    rows[5][2] = 0.0;
    rows[9][0] = f64::NAN;
    dir.write("t.csv", table("Flow (m³/s),lambda,w,y", &rows));
    dir.write("rescore.py", include_str!("rescore.py"));
    for options in ["--seed 1", "--weights w", "--loss absolute --weights w"] {
        let common = "--generations 8 --skip-missing --predictions p.csv";
        let result = dir.evolve(&format!("{common} {options}"));
        assert!(result["front"].as_array().unwrap().len() > 2);
        dir.write("result.json", result.to_string());
        let mut rescore = Command::new(python());
        let output = rescore.current_dir(dir.path("")).arg("rescore.py").output();
        let output = output.expect("`cargo xtask test` installs NumPy");
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{options}: {complaint}");
    }
}
