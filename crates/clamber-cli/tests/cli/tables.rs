//! The commands that read a table take the same options, and follow what its header says.

use crate::TestDir;

/// The last two columns of each line of results.
fn last_two(stdout: &str) -> Vec<(usize, f64)> {
    let pair = |line: &str| {
        let fields = Vec::from_iter(line.rsplit(','));
        (fields[1].parse().unwrap(), fields[0].parse().unwrap())
    };
    stdout.lines().skip(1).map(pair).collect()
}

#[test]
fn every_command_takes_the_same_options() {
    let dir = TestDir::new();
    let rows = String::from_iter((1..=30).map(|at| format!("{at}.000;{}.000\n", 2 * at)));
    dir.write("t.csv", format!("9;9\n9\n0;1\n{rows}-9;99\n7;7\n"));
    let options = "--skip-rows 2 --skip-footer 1 --separator semicolon --header --missing=-9";
    let numbers = format!("{options} --decimal comma");

    let found = dir.run(&format!("knn t.csv -k 2 {numbers}")).stdout;
    assert_eq!(last_two(&found).len(), 60);
    assert_eq!(last_two(&found)[1], (1, 5e6f64.sqrt()));

    let found = dir.run(&format!("bfs t.csv --from 7.000 {options}")).stdout;
    assert_eq!(found.lines().last(), Some("56.000,3,28.000"));

    dir.run(&format!(
        "evolve t.csv --target 1 --skip-missing --generations 3 -o m.json {numbers}"
    ));
    let predicted = last_two(&dir.run(&format!("predict m.json t.csv {numbers}")).stdout);
    assert!((predicted[4].1 - 10_000.0).abs() < 1e-3, "{predicted:?}");
    assert!(predicted.len() == 31 && predicted[30].1.is_nan());
}

#[test]
fn the_columns_of_queries_are_matched_by_name() {
    let dir = TestDir::new();
    dir.write("p.csv", ",a,b,c\n0,1,2,3\n1,3,1,2\n2,2,3,1\n");
    dir.write("q.csv", "c,A,b\n2,3,1\n");
    let found = dir.run("knn p.csv --queries q.csv -k 1").stdout;
    assert_eq!(last_two(&found), [(1, 0.0)]);

    dir.write("q.csv", "b,c,d\n1,2,3\n");
    let refused = dir.run_with(&[], "knn p.csv --queries q.csv -k 1");
    assert!(refused.status == Some(2) && refused.stderr.contains("--query-columns"));
}

#[test]
fn degrees_are_not_taken_as_flat() {
    let dir = TestDir::new();
    let places = Vec::from_iter((0..60).map(|at| {
        [
            f64::from(at * at % 179 - 89),
            f64::from(at * 97 % 359) - 179.5,
        ]
    }));
    let rows = String::from_iter(
        places
            .iter()
            .map(|[north, east]| format!("{east},{north}\n")),
    );
    dir.write("p.csv", format!("Longitude,Latitude\n{rows}"));
    let refused = dir.run_with(&[], "knn p.csv -k 2");
    assert!(refused.status == Some(2) && refused.stderr.contains("--metric haversine"));
    dir.run("knn p.csv -k 2 --metric euclidean");

    let kilometres = |one: [f64; 2], other: [f64; 2]| {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let across = one[0].to_radians().cos() * other[0].to_radians().cos();
        let sum = haversine(one[0] - other[0]) + across * haversine(one[1] - other[1]);
        2.0 * 6371.0088 * sum.sqrt().asin()
    };
    for radius in [3000.0, 30_000.0] {
        let expected = places.iter().flat_map(|&query| {
            let mut all = Vec::from_iter(places.iter().map(|&it| kilometres(query, it)));
            all.sort_by(f64::total_cmp);
            all.into_iter().filter(|distance| *distance <= radius)
        });
        let expected = Vec::from_iter(expected);
        let found = last_two(
            &dir.run(&format!("knn p.csv --radius {radius} --metric haversine"))
                .stdout,
        );
        assert_eq!(found.len(), expected.len());
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(it, other)| (it.1 - other).abs() < 1e-3)
        );
    }
}
