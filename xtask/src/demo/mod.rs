//! Runs the `clamber` command on the bundled samples and the racy example, and checks its answers.

mod formula;
mod graph;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::setup;
use crate::shell::{self, binary, cargo, root};

const SAMPLE: &str = "samples/knot.ply";
const EXAMPLE: &str = "03_data_race";
const K: usize = 8;

pub fn run() -> Result<()> {
    shell::run(
        cargo()
            .args(["build", "--release"])
            .args(["--package", "clamber-cli", "--bin", "clamber"])
            .args(["--package", "clamber", "--example", EXAMPLE]),
    )?;
    let path = binary("release", "clamber")?;
    setup::ensure_opencl(&path)?;
    setup::ensure_clang(&path)?;

    eprintln!();
    shell::run(Command::new(&path).arg("devices"))?;
    eprintln!();
    find_neighbors(&path)?;
    eprintln!();
    graph::search(&path)?;
    eprintln!();
    formula::recover(&path)?;
    eprintln!();
    find_race(&path)
}

fn find_neighbors(path: &Path) -> Result<()> {
    let mut knn = Command::new(path);
    let csv = shell::capture(
        knn.current_dir(root())
            .args(["knn", SAMPLE, "-k", &K.to_string()]),
    )?;
    for line in csv.lines().take(K + 1) {
        println!("{line}");
    }
    println!("...");

    let points = read_sample()?;
    check(&points, &csv).context("the answer is wrong")?;
    println!(
        "\nThe {K} nearest neighbours of all {} points match an exhaustive search.\n\
         Try your own cloud: {} knn cloud.ply -k {K}",
        points.len(),
        path.display()
    );
    Ok(())
}

fn find_race(path: &Path) -> Result<()> {
    let example = binary("release/examples", EXAMPLE)?;
    let report = example.with_extension("json");
    let check = |arguments: &[&str], status, kinds: &[&str]| {
        let mut check = Command::new(path);
        check.current_dir(root()).args(["check", "--report"]);
        check.arg(&report).arg("--").arg(&example).args(arguments);
        shell::run_expecting(&mut check, status)?;
        eprintln!();
        check_verdict(&fs::read_to_string(&report)?, kinds).context("the verdict is wrong")
    };
    check(&[], 66, &["compiler-warning", "data-race"])?;
    check(&["--fixed"], 0, &[])?;
    println!(
        "The checker found the race and the pointer mismatch in examples/{EXAMPLE}.cl, \
         and nothing in its fixed form.\n\
         Try your own program: {} check -- python search.py",
        path.display()
    );
    Ok(())
}

/// Checks that a report covers everything, and has findings of just these kinds.
fn check_verdict(report: &str, expected: &[&str]) -> Result<()> {
    let report: Value = serde_json::from_str(report)?;
    ensure!(
        report["launches_checked"].as_u64() > Some(0) && report["unchecked"] == json!([]),
        "not everything was checked"
    );
    let findings = report["findings"].as_array().into_iter().flatten();
    let found: BTreeSet<_> = findings.filter_map(|it| it["kind"].as_str()).collect();
    ensure!(
        found == expected.iter().copied().collect(),
        "expected {expected:?}, but found {found:?}"
    );
    Ok(())
}

/// Reads the sample without Clamber's reader, so that the check covers that too.
fn read_sample() -> Result<Vec<Vec<f32>>> {
    let text = fs::read_to_string(root().join(SAMPLE))?;
    let rows = text
        .lines()
        .skip_while(|line| *line != "end_header")
        .skip(1);
    Ok(rows
        .map(|row| row.split(' ').map(str::parse).collect())
        .collect::<Result<_, _>>()?)
}

fn check(points: &[Vec<f32>], csv: &str) -> Result<()> {
    let mut rows = csv.lines().skip(1);
    for (query, from) in points.iter().enumerate() {
        let distances: Vec<f64> = points
            .iter()
            .map(|to| {
                from.iter()
                    .zip(to)
                    .map(|(a, b)| f64::from(a - b).powi(2))
                    .sum::<f64>()
                    .sqrt()
            })
            .collect();
        let mut nearest: Vec<_> = (0..points.len()).collect();
        nearest.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        // No two of the sample's nearest distances are close enough for rounding to swap them.
        for (rank, &index) in nearest.iter().take(K).enumerate() {
            let (expected, distance) = (format!("{query},{rank},{index},"), distances[index]);
            let row = rows.next().context("rows are missing")?;
            match row.strip_prefix(&expected).map(str::parse::<f64>) {
                Some(Ok(found)) if (found - distance).abs() <= 1e-6 * distance => {}
                _ => bail!("expected {expected}{distance}, but found {row}"),
            }
        }
    }
    ensure!(rows.next().is_none(), "there are too many rows");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_the_right_kinds_and_no_gap() {
        let right = r#"{"launches_checked": 1, "unchecked": [], "findings": [{"kind": "a"}]}"#;
        check_verdict(right, &["a"]).unwrap();
        for (from, to) in [("1", "0"), ("[]", "[{}]"), ("\"a\"", "\"b\"")] {
            let wrong = right.replace(from, to);
            assert!(check_verdict(&wrong, &["a"]).is_err(), "{to}");
        }
    }

    #[test]
    fn the_check_tells_right_from_wrong() {
        let points = [vec![0.0, 0.0], vec![3.0, 4.0]];
        let right = "query,rank,index,distance\n0,0,0,0\n0,1,1,5\n1,0,1,0\n1,1,0,5\n";
        check(&points, right).unwrap();
        for (from, to) in [
            ("1,1,0,5", "1,1,1,5"),
            ("0,1,1,5", "0,1,1,25"),
            ("1,1,0,5\n", ""),
        ] {
            assert!(check(&points, &right.replace(from, to)).is_err(), "{to}");
        }
    }
}
