//! Runs the `clamber` command on the bundled sample and checks its answer.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::setup;
use crate::shell::{self, binary, cargo, root};

const SAMPLE: &str = "samples/knot.ply";
const K: usize = 8;

pub fn run() -> Result<()> {
    shell::run(cargo().args(["build", "--release", "--package", "clamber-cli"]))?;
    let path = binary("release", "clamber")?;
    setup::ensure_opencl(&path)?;

    eprintln!();
    shell::run(Command::new(&path).arg("devices"))?;
    eprintln!();
    let mut knn = Command::new(&path);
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
