//! Answers, against an exhaustive search.

use crate::TestDir;

type Cloud = Vec<Vec<f64>>;

/// Whole coordinates give many ties, and distances that are exact in either precision.
fn lattice(seed: u64, count: usize, dimensions: usize, side: i32) -> Cloud {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count)
        .map(|_| {
            (0..dimensions)
                .map(|_| random.i32(0..side).into())
                .collect()
        })
        .collect()
}

fn csv(cloud: &Cloud) -> String {
    let line = |point: &Vec<f64>| {
        point
            .iter()
            .map(f64::to_string)
            .collect::<Vec<_>>()
            .join(",")
    };
    cloud.iter().map(|point| line(point) + "\n").collect()
}

fn fvecs(cloud: &Cloud) -> Vec<u8> {
    let mut bytes = Vec::new();
    for point in cloud {
        bytes.extend((point.len() as u32).to_le_bytes());
        bytes.extend(point.iter().flat_map(|&value| (value as f32).to_le_bytes()));
    }
    bytes
}

#[track_caller]
fn assert_exact(stdout: &str, points: &Cloud, queries: &Cloud, k: usize, radius: f64, error: f64) {
    let mut lines = stdout.lines();
    assert_eq!(lines.next(), Some("query,rank,index,distance"));
    for (query, from) in queries.iter().enumerate() {
        let distance = |to: &Vec<f64>| from.iter().zip(to).map(|(a, b)| (a - b) * (a - b)).sum();
        let mut found: Vec<_> = points
            .iter()
            .map(distance)
            .map(f64::sqrt)
            .enumerate()
            .collect();
        found.retain(|(_, distance)| distance.is_finite() && *distance <= radius);
        found.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (rank, (index, distance)) in found.into_iter().take(k).enumerate() {
            let (numbers, printed) = lines.next().unwrap().rsplit_once(',').unwrap();
            assert_eq!(numbers, format!("{query},{rank},{index}"));
            let printed: f64 = printed.parse().unwrap();
            assert!(
                (printed - distance).abs() <= error * distance,
                "{printed} is not {distance}"
            );
        }
    }
    assert_eq!(lines.next(), None);
}

const ANY: f64 = f64::INFINITY;
const SINGLE: f64 = 1e-6;
const DOUBLE: f64 = 1e-14;

#[test]
fn every_method_and_precision() {
    let (dir, points) = (TestDir::new(), lattice(1, 700, 3, 12));
    dir.write("a.csv", csv(&points));
    dir.write("a.fvecs", fvecs(&points));
    for method in ["auto", "tree", "brute-force"] {
        for (file, error) in [("a.csv", DOUBLE), ("a.fvecs", SINGLE)] {
            let outcome = dir.run(&format!("knn {file} -k 8 --method {method}"));
            assert_exact(&outcome.stdout, &points, &points, 8, ANY, error);
            assert_eq!(outcome.stderr, "");
        }
    }
}

#[test]
fn many_dimensions_and_k_equal_to_n() {
    let (dir, points, queries) = (
        TestDir::new(),
        lattice(2, 150, 40, 9),
        lattice(3, 20, 40, 9),
    );
    dir.write("a.fvecs", fvecs(&points));
    dir.write("q.fvecs", fvecs(&queries));
    let outcome = dir.run("knn a.fvecs --queries q.fvecs -k 150");
    assert_exact(&outcome.stdout, &points, &queries, 150, ANY, SINGLE);
}

#[test]
fn radius_alone_and_with_a_cap() {
    let (dir, points, queries) = (
        TestDir::new(),
        lattice(4, 300, 3, 12),
        lattice(5, 200, 3, 16),
    );
    dir.write("a.csv", csv(&points));
    dir.write("q.csv", csv(&queries));
    for (extent, k, radius) in [
        ("--radius 3", usize::MAX, 3.0),
        ("--radius 3 -k 8", 8, 3.0),
        ("--radius 0", 300, 0.0),
    ] {
        let outcome = dir.run(&format!("knn a.csv --queries q.csv {extent}"));
        assert_exact(&outcome.stdout, &points, &queries, k, radius, DOUBLE);
    }
}

#[test]
fn queries_keep_their_numbers_across_batches() {
    let (dir, points, queries) = (
        TestDir::new(),
        lattice(6, 40, 3, 20),
        lattice(7, 140_000, 3, 20),
    );
    dir.write("a.fvecs", fvecs(&points));
    dir.write("q.fvecs", fvecs(&queries));
    let outcome = dir.run("knn a.fvecs --queries q.fvecs -k 8");
    assert_exact(&outcome.stdout, &points, &queries, 8, ANY, SINGLE);
    let outcome = dir.run("knn a.fvecs --queries q.fvecs --radius 3.5");
    assert_exact(&outcome.stdout, &points, &queries, usize::MAX, 3.5, SINGLE);
}

#[test]
fn non_finite_points_are_skipped_and_the_others_keep_their_rows() {
    let (dir, mut points) = (TestDir::new(), lattice(8, 100, 3, 12));
    points[0][1] = f64::NAN;
    points[57][2] = f64::NEG_INFINITY;
    dir.write("a.csv", csv(&points));
    let outcome = dir.run("knn a.csv -k 8");
    assert_exact(&outcome.stdout, &points, &points, 8, ANY, DOUBLE);
    assert!(
        outcome
            .stderr
            .starts_with("note: a.csv: skipped 2 of 100 points")
    );
}

#[test]
fn survey_coordinates_keep_their_detail_beside_single_precision_queries() {
    let origin = [665_187.0, 5_648_349.0, 241.0];
    let shift = |point: Vec<f64>| {
        point
            .iter()
            .zip(origin)
            .map(|(at, by)| at / 1024.0 + by)
            .collect()
    };
    let points: Cloud = lattice(9, 300, 3, 60).into_iter().map(shift).collect();
    let (dir, queries) = (TestDir::new(), vec![origin.to_vec()]);
    dir.write(
        "a.xyz",
        csv(&points).replace(',', " ").replace('\n', " 255 0 0\n"),
    );
    dir.write("q.fvecs", fvecs(&queries));
    assert_exact(
        &dir.run("knn a.xyz -k 8").stdout,
        &points,
        &points,
        8,
        ANY,
        DOUBLE,
    );
    let outcome = dir.run("knn a.xyz --queries q.fvecs -k 8");
    assert_exact(&outcome.stdout, &points, &queries, 8, ANY, DOUBLE);
}

#[test]
fn columns_go_to_the_files_that_they_are_meant_for() {
    let dir = TestDir::new();
    dir.write("a.csv", "name;x;y;z\nfar;9;9;9\nnear;1,5;2;3\n");
    dir.write("q.csv", "Z,Y,X\n3,2,1\n");
    dir.write("q.fvecs", fvecs(&vec![vec![1.0, 2.0, 3.0]]));
    for arguments in [
        "a.csv --queries q.csv --columns x,y,z",
        "a.csv --queries q.fvecs --columns 1-3",
        "a.csv --queries q.csv --columns 1,2,3 --query-columns 2,1,0",
    ] {
        let outcome = dir.run(&format!("knn {arguments} -k 1"));
        assert_eq!(outcome.stdout, "query,rank,index,distance\n0,0,1,0.5\n");
    }
    let outcome = dir.run("knn q.fvecs --queries a.csv --columns 1-3 -k 1");
    assert!(outcome.stdout.ends_with("\n1,0,0,0.5\n"));
}

#[test]
fn names_beside_a_table_apply_to_a_file_that_has_them() {
    let dir = TestDir::new();
    let properties = ["x", "y", "nx", "ny"]
        .map(|name| format!("property float {name}\n"))
        .concat();
    dir.write(
        "a.ply",
        format!(
            "ply\nformat ascii 1.0\nelement vertex 2\n{properties}end_header\n0 1 1 0\n9 9 0 1\n"
        ),
    );
    dir.write("q.csv", "NX,NY,east,north\n0,1,0,3\n");
    for (arguments, last_line) in [
        ("a.ply --queries q.csv --columns nx,ny", "\n0,0,1,0.0\n"),
        ("q.csv --queries a.ply --columns nx,ny", "\n1,0,0,0.0\n"),
        (
            "a.ply --queries q.csv --columns east,north",
            "\n0,0,0,2.0\n",
        ),
        ("a.ply --queries q.csv --columns 2,3", "\n0,0,0,2.0\n"),
    ] {
        let found = dir.run(&format!("knn {arguments} -k 1")).stdout;
        assert!(found.ends_with(last_line), "{arguments}: {found}");
    }
}

#[test]
fn the_bundled_sample() {
    let (dir, sample) = (TestDir::new(), include_str!("../../../../samples/knot.ply"));
    dir.write("knot.ply", sample);
    let rows = sample
        .lines()
        .skip_while(|line| *line != "end_header")
        .skip(1);
    let coordinate = |word: &str| f64::from(word.parse::<f32>().unwrap());
    let points: Cloud = rows
        .map(|row| row.split(' ').map(coordinate).collect())
        .collect();
    assert_exact(
        &dir.run("knn knot.ply -k 8").stdout,
        &points,
        &points,
        8,
        ANY,
        SINGLE,
    );
}

#[test]
fn each_archive_can_have_its_array_named() {
    let dir = TestDir::new();
    dir.write("a.csv", "0\n10\n");
    dir.run("knn a.csv -k 1 -o a.npz");
    // The indices are 0 and 1, and both distances are 0.
    for (options, last_line) in [
        ("a.csv --queries a.npz --array indices", "1,0,0,1.0"),
        ("a.npz --queries a.npz --array indices", "1,0,1,0.0"),
        (
            "a.npz --queries a.npz --array indices --query-array distances",
            "1,0,0,0.0",
        ),
    ] {
        let found = dir.run(&format!("knn -k 1 {options}")).stdout;
        assert_eq!(found.lines().last(), Some(last_line), "{options}");
    }
    for (options, cause) in [
        ("a.npz", "name one with --array"),
        ("a.csv --array indices", "--array is only for NPZ"),
        (
            "a.npz --queries a.csv --query-array a",
            "--query-array is only for NPZ",
        ),
    ] {
        (dir.run_without_driver(&format!("knn -k 1 {options}"))).assert_failed(2, cause);
    }
}
