//! The demo's searches of a graph.

use anyhow::{Context, Result, ensure};

use super::findings;
use super::stage::Stage;

const SAMPLE: &str = "samples/ferries.csv";
const SOURCE: &str = "Mainland";
const GOAL: &str = "Far Skerry";

pub fn search(stage: &Stage) -> Result<()> {
    let example = "python examples/10_frontier_search.py";
    findings::faulty(stage, example, &["host-mismatch", "data-race"])?;
    let mended = findings::sound(stage, &format!("{example} --fixed"))?;

    let bfs = format!("clamber bfs {SAMPLE} --from {SOURCE}");
    let path = stage.capture(&format!("{bfs} --to '{GOAL}'"))?;
    stage.show(path.lines());
    stage.capture(&format!("{bfs} -o distances.csv"))?;

    let (sample, all) = (stage.read(SAMPLE)?, stage.read("distances.csv")?);
    let (edges, tree) = (rows(&sample)?, rows(&all)?);
    check_tree(&edges, SOURCE, &tree).context("the distances are wrong")?;
    check_path(&edges, &tree, GOAL, &rows(&path)?).context("the path is wrong")?;
    let crossings = distance(&tree, GOAL).context("the goal was not reached")?;
    ensure!(
        mended.ends_with(&format!(": {crossings}\n")),
        "the kernel with the stop flag should count {crossings} crossings"
    );
    stage.confirm(format_args!(
        "no ferry is a short cut to any of {} places, and both searches count {crossings} crossings",
        tree.len()
    ));
    Ok(())
}

/// `from,to,minutes` in the sample, and `vertex,distance,parent` in an answer.
type Row<'a> = [&'a str; 3];

/// Splits CSV without Clamber's reader, so that the check covers that too. Quotes stay on.
fn rows(csv: &str) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    for line in csv.lines().skip(1) {
        let mut is_quoted = false;
        let fields = line.split(|letter| {
            is_quoted ^= letter == '"';
            letter == ',' && !is_quoted
        });
        let row = Vec::from_iter(fields).try_into().ok();
        rows.push(row.with_context(|| format!("expected three fields in {line}"))?);
    }
    Ok(rows)
}

fn distance(tree: &[Row], vertex: &str) -> Option<usize> {
    tree.iter().find(|row| row[0] == vertex)?[1].parse().ok()
}

fn has_edge(edges: &[Row], from: &str, to: &str) -> bool {
    edges.iter().any(|edge| edge[..2] == [from, to])
}

/// Distances are right if each parent is one step nearer, and no edge is a short cut.
fn check_tree(edges: &[Row], source: &str, tree: &[Row]) -> Result<()> {
    ensure!(
        tree.first() == Some(&[source, "0", ""]),
        "the source is not first"
    );
    let beyond = |vertex| distance(tree, vertex).map(|steps| steps + 1);
    for &[vertex, _, parent] in &tree[1..] {
        let steps = distance(tree, vertex);
        let follows = has_edge(edges, parent, vertex) && steps.is_some() && steps == beyond(parent);
        ensure!(follows, "{parent} is no parent of {vertex}");
    }
    for &[from, to, _] in edges {
        if let Some(most) = beyond(from) {
            let is_near = distance(tree, to).is_some_and(|steps| steps <= most);
            ensure!(is_near, "{to} is nearer by way of {from}");
        }
    }
    Ok(())
}

fn check_path(edges: &[Row], tree: &[Row], goal: &str, path: &[Row]) -> Result<()> {
    ensure!(path.first() == tree.first(), "it starts elsewhere");
    ensure!(
        path.last().is_some_and(|row| row[0] == goal),
        "it ends elsewhere"
    );
    for (pair, steps) in path.windows(2).zip(1..) {
        let ([before, ..], [vertex, _, parent]) = (pair[0], pair[1]);
        let is_step = parent == before && has_edge(edges, before, vertex);
        let is_shortest = [tree, path].map(|rows| distance(rows, vertex)) == [Some(steps); 2];
        ensure!(is_step && is_shortest, "the step to {vertex} is wrong");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checks_tell_right_from_wrong() {
        let edges = rows("\na,b,1\nb,\"c,d\",1\na,\"c,d\",1\n").unwrap();
        let right = "\na,0,\nb,1,a\n\"c,d\",1,a\n";
        let tree = rows(right).unwrap();
        check_tree(&edges, "a", &tree).unwrap();
        for (from, to) in [("d\",1,a", "d\",2,b"), ("b,1,a\n", ""), ("b,1,a", "b,1,b")] {
            let wrong = right.replace(from, to);
            assert!(
                check_tree(&edges, "a", &rows(&wrong).unwrap()).is_err(),
                "{wrong}"
            );
        }
        let check = |path| check_path(&edges, &tree, "\"c,d\"", &rows(path).unwrap());
        check("\na,0,\n\"c,d\",1,a\n").unwrap();
        assert!(check("\na,0,\nb,1,a\n\"c,d\",2,b\n").is_err());
        assert!(check("\na,0,\nb,1,a\n").is_err());
    }
}
