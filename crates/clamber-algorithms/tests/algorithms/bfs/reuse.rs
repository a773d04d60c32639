//! Many searches of one graph: none sees another's state, and a near goal costs little.

use clamber_algorithms::{Engine, GraphError, Tuning};
use clamber_runtime::Device;

use super::{cases, shapes};

cases!(
    small_searches_leave_nothing_behind,
    cancelled_searches_leave_nothing_behind,
    results_outlive_later_searches_and_the_graph,
    threads_share_a_graph,
);

fn small_searches_leave_nothing_behind(engines: &[Engine]) {
    let case = shapes::grid(100, 100, 0.1, false);
    for engine in engines {
        let graph = case.upload(engine);
        for source in (5_000..5_030).step_by(3) {
            case.check_tree(&graph, &[source], Some(source % 9));
            case.check_path(&graph, &[source + 1], &[source + 304], None);
        }
    }
}

fn cancelled_searches_leave_nothing_behind(engines: &[Engine]) {
    // Each clique ends a multi-level step on any device, so the search outlasts three batches.
    let case = shapes::beads(30, 150);
    let last = case.vertices - 1;
    for engine in &engines[..2] {
        let graph = case.upload(engine);
        for calls in [1, 2, 3] {
            let doomed = || {
                let mut count = 0;
                graph.bfs(&[0]).cancel_if(move || {
                    count += 1;
                    count == calls
                })
            };
            assert!(matches!(doomed().run(), Err(GraphError::Cancelled)));
            case.check_tree(&graph, &[200], Some(4));
            let path = doomed().shortest_path(&[last]);
            assert!(matches!(path, Err(GraphError::Cancelled)));
            case.check_path(&graph, &[400], &[3], Some(20));
        }
    }
}

fn results_outlive_later_searches_and_the_graph(engines: &[Engine]) {
    let graph = shapes::chain(10).upload(&engines[0]);
    let trees = Vec::from_iter((0..5).map(|source| graph.bfs(&[source]).run().unwrap()));
    drop(graph);
    for (source, tree) in (0..).zip(trees) {
        assert_eq!(tree.path_to(9).unwrap(), Some(Vec::from_iter(source..10)));
    }
}

fn threads_share_a_graph(engines: &[Engine]) {
    let case = &shapes::skewed(11, true);
    let graph = &case.upload(&engines[0]);
    std::thread::scope(|scope| {
        for source in 0..4 {
            scope.spawn(move || {
                case.check_tree(graph, &[source], None);
                case.check_path(graph, &[source], &[source + 64], None);
            });
        }
    });
}

/// On a device of its own, whose counters no other test moves.
#[test]
fn thin_levels_share_launches_and_a_near_goal_ends_the_search() {
    let device = Device::open().unwrap();
    for mut tuning in [Tuning::for_device(&device), Tuning::gpu(&device)] {
        // Otherwise a busy machine shortens the batches, and each ends with a download.
        tuning.set("bfs.batch_micros", usize::MAX).unwrap();
        let graph = shapes::chain(50_000).upload(&Engine::with_tuning(&device, tuning));
        let start = device.counters();
        assert_eq!(graph.bfs(&[0]).run().unwrap().reached_count(), 50_000);
        let middle = device.counters();
        assert!(middle.launches - start.launches < 200);
        assert!(middle.downloads - start.downloads < 20);

        let path = graph.bfs(&[7]).shortest_path(&[17]).unwrap();
        assert_eq!(path, Some(Vec::from_iter(7..=17)));
        let end = device.counters();
        assert_eq!(end.downloads - middle.downloads, 1);
        assert_eq!(end.uploads, middle.uploads);
    }
}
