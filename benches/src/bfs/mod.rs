//! The graph workloads. A time covers clearing the last search's state and running the next.

mod graphs;

use anyhow::{Context, Result, ensure};
use clamber_algorithms::{BfsTree, Engine, Graph, NO_PARENT, UNREACHED};
use rayon::prelude::*;

use crate::host;
use crate::session::{Figure, Session};
pub use graphs::HostGraph;

/// Times full searches from each of `sources` in turn.
pub fn trees(session: &Session, name: &str, graph: &HostGraph, sources: &[u32], lowest: bool) {
    let expected: Vec<_> = sources.par_iter().map(|&s| graph.distances(s)).collect();
    session.measure_cases(
        &figure(name, graph),
        sources.len(),
        |engine| upload(engine, graph),
        |resident, case| {
            let search = resident.bfs(&[sources[case]]);
            Ok(search.lowest_parents(lowest).run()?)
        },
        |tree, case| check_tree(graph, tree, &expected[case]),
    );
}

/// Times the search for a path between each of `pairs` in turn.
pub fn paths(session: &Session, name: &str, graph: &HostGraph, pairs: &[[u32; 2]]) {
    let distance = |&[source, goal]: &[u32; 2]| graph.distances(source)[goal as usize];
    let expected: Vec<_> = pairs.par_iter().map(distance).collect();
    session.measure_cases(
        &figure(name, graph),
        pairs.len(),
        |engine| upload(engine, graph),
        |resident, case| {
            let [source, goal] = pairs[case];
            Ok(resident.bfs(&[source]).shortest_path(&[goal])?)
        },
        |path, case| {
            let path = path.as_ref().context("no path")?;
            ensure!(
                path.len() - 1 == expected[case] as usize,
                "not the shortest"
            );
            ensure!([path[0], path[path.len() - 1]] == pairs[case], "wrong ends");
            let is_edge = |pair: &[u32]| graph.has_edge(pair[0], pair[1]);
            ensure!(path.windows(2).all(is_edge), "a step is not an edge");
            Ok(())
        },
    );
}

fn figure(name: &str, graph: &HostGraph) -> Figure {
    Figure {
        name: name.to_owned(),
        size: format!("{} vertices, {} edges", graph.vertices(), graph.edges.len()),
        traffic: None,
        tuned: true,
    }
}

fn upload(engine: &Engine, graph: &HostGraph) -> Result<Graph> {
    Ok(engine.graph(graph.vertices(), &graph.edges, false)?)
}

fn check_tree(graph: &HostGraph, tree: &BfsTree, expected: &[u32]) -> Result<()> {
    let vertices = graph.vertices();
    let distances = host::download(tree.distances(), vertices)?;
    host::ensure_all(vertices, "a wrong distance", |v| {
        distances[v] == expected[v]
    })?;
    let parents = host::download(tree.parents(), vertices)?;
    host::ensure_all(vertices, "a wrong parent", |v| match expected[v] {
        0 | UNREACHED => parents[v] == NO_PARENT,
        distance => {
            expected.get(parents[v] as usize) == Some(&(distance - 1))
                && graph.has_edge(v as u32, parents[v])
        }
    })
}
