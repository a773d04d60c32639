//! The demo's search for neighbours.

use std::fs;

use anyhow::{Context, Result, bail, ensure};

use super::stage::Stage;
use crate::shell::root;

const SAMPLE: &str = "samples/knot.ply";
const K: usize = 8;

pub fn search(stage: &Stage) -> Result<()> {
    let csv = stage.capture(&format!("clamber knn {SAMPLE} -k {K}"))?;
    stage.show(csv.lines().take(4).chain(["..."]));
    let points = read_sample()?;
    check(&points, &csv).context("the neighbours are wrong")?;
    stage.confirm(format_args!(
        "the {K} nearest of all {} points are those of an exhaustive search",
        points.len()
    ));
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
