//! Breadth-first search against a textbook one.

mod errors;
mod huge;
mod oracle;
mod reuse;
mod shapes;

use clamber_algorithms::{Engine, Tuning};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::Rng;

use crate::support::data::rng;
use crate::support::{device, for_all};
use oracle::Case;

/// Rules that force each kind of step. They are arguments, so they cost no further builds.
const RULES: [&[(&str, usize)]; 5] = [
    &[],
    &[("bfs.thin_arcs", 0), ("bfs.pull_factor", 0)],
    &[("bfs.thin_arcs", 0), ("bfs.pull_factor", 1 << 30)],
    &[
        ("bfs.thin_arcs", 1 << 16),
        ("bfs.multi_arcs", 1),
        ("bfs.multi_levels", 5),
    ],
    &[("bfs.thin_arcs", 4), ("bfs.pull_factor", 200)],
];

fn engines(base: Tuning) -> Vec<Engine> {
    let engine = |rules: &[(&str, usize)]| {
        let mut tuning = base;
        for &(name, value) in rules {
            tuning.set(name, value).unwrap();
        }
        Engine::with_tuning(device(), tuning)
    };
    RULES.map(engine).to_vec()
}

/// Runs each `fn(&[Engine])` with the device's own kernels and with the GPU's.
macro_rules! cases {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use clamber_algorithms::Tuning;

            use crate::bfs::engines;
            use crate::support::device;

            #[test]
            fn native() {
                super::$name(&engines(Tuning::for_device(device())));
            }

            #[test]
            fn gpu() {
                super::$name(&engines(Tuning::gpu(device())));
            }
        }
    )+};
}
use cases;

cases!(small_graphs, worlds, thin_graphs, uneven_degrees);

fn small_graphs(engines: &[Engine]) {
    let inputs = (1..70u32).prop_flat_map(|vertices| {
        (
            Just(vertices),
            vec([0..vertices, 0..vertices], 0..150),
            any::<bool>(),
            [vec(0..vertices, 0..4), vec(0..vertices, 0..4)],
            prop::option::of(0..6u32),
        )
    });
    for_all(inputs, |input| {
        let (vertices, edges, is_directed, [sources, goals], depth) = input;
        let case = Case::new("small", vertices, edges, is_directed);
        for engine in engines {
            let graph = case.upload(engine);
            case.check_tree(&graph, &sources, depth);
            case.check_path(&graph, &sources, &goals, depth);
        }
    });
}

/// Searches from vertex 0 and from random ones, on one resident graph for each engine.
fn explore(engines: &[Engine], case: &Case) {
    for (number, engine) in engines.iter().enumerate() {
        let graph = case.upload(engine);
        let mut rng = rng(number);
        let mut some =
            |count| Vec::from_iter((0..count).map(|_| rng.random_range(0..case.vertices)));
        case.check_tree(&graph, &[0], None);
        case.check_path(&graph, &[0], &[case.vertices - 1], None);
        for (sources, goals, depth) in [(1, 1, None), (1, 5, Some(3)), (40, 1, Some(70))] {
            let (sources, goals) = (some(sources), some(goals));
            case.check_tree(&graph, &sources, depth);
            case.check_path(&graph, &sources, &goals, depth);
        }
    }
}

fn worlds(engines: &[Engine]) {
    for is_directed in [false, true] {
        explore(engines, &shapes::skewed(13, is_directed));
        explore(engines, &shapes::uniform(9_001, 20_000, is_directed));
    }
}

fn thin_graphs(engines: &[Engine]) {
    explore(engines, &shapes::grid(70, 53, 0.0, false));
    explore(engines, &shapes::grid(90, 90, 0.3, false));
    explore(engines, &shapes::grid(60, 80, 0.1, true));
    explore(engines, &shapes::beads(30, 24));
    // Level by level, a long chain would take too many launches.
    explore(&engines[..1], &shapes::chain(20_000));
}

fn uneven_degrees(engines: &[Engine]) {
    explore(engines, &shapes::broom(300, 20_000));
    explore(engines, &shapes::funnel(15_000));
}
