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

type Formula = fn(&[f64], &[f64]) -> f64;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

/// In a box of 12 by 20, whose third axis does not wrap.
fn periodic(a: &[f64], b: &[f64]) -> f64 {
    let gap = |axis: usize, side: f64| {
        let apart = (a[axis] - b[axis]).abs();
        apart.min(side - apart)
    };
    let gaps = [gap(0, 12.0), gap(1, 20.0), gap(2, ANY)];
    dot(&gaps, &gaps).sqrt()
}

/// The numbers of each line below the header.
fn numbers(stdout: &str) -> Cloud {
    let fields = |line: &str| line.split(',').map(|it| it.parse().unwrap()).collect();
    stdout.lines().skip(1).map(fields).collect()
}

#[test]
fn each_metric_gives_its_nearest_and_its_pairs() {
    let (dir, points) = (TestDir::new(), lattice(10, 90, 3, 12));
    dir.write("a.csv", csv(&points));
    let cosine: Formula = |a, b| 1.0 - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    for (options, formula, radius) in [
        ("--metric cosine --device 0,0", cosine, 0.0123),
        ("--metric inner-product", |a, b| -dot(a, b), -200.0),
        ("--box-size 12,20,0", periodic, 3.0),
    ] {
        let (mut nearest, mut pairs) = (Vec::new(), Vec::new());
        for (query, from) in points.iter().enumerate() {
            let all = points.iter().map(|to| formula(from, to)).enumerate();
            let mut near = Vec::from_iter(all.filter(|(_, distance)| *distance <= radius));
            let later = near.iter().filter(|(row, _)| *row > query);
            pairs.extend(later.map(|&(row, distance)| [query as f64, row as f64, distance]));
            near.sort_by(|a, b| a.1.total_cmp(&b.1));
            nearest.extend(near.iter().take(8).map(|(_, distance)| *distance));
        }
        let run = |extent| dir.run(&format!("knn a.csv {options} --radius {radius} {extent}"));
        let is_close = |a: f64, b: f64| (a - b).abs() < 1e-12;

        let found = numbers(&run("-k 8").stdout);
        assert_eq!(found.len(), nearest.len(), "{options}");
        for (line, distance) in found.iter().zip(nearest) {
            let own = formula(&points[line[0] as usize], &points[line[2] as usize]);
            assert!(is_close(line[3], distance) && is_close(line[3], own));
        }

        let text = run("--pairs").stdout;
        assert!(text.starts_with("first,second,distance\n"));
        let (found, expected) = (numbers(&text).concat(), pairs.concat());
        assert!(
            found.len() == expected.len() && !found.is_empty(),
            "{options}"
        );
        assert!(found.iter().zip(expected).all(|(&a, b)| is_close(a, b)));
    }
}

#[test]
fn pairs_in_an_archive_are_rows_of_two() {
    let dir = TestDir::new();
    dir.write("a.csv", "0.0,0,0\n9,0,0\n1,0,0\n9,2,0\n");
    dir.run("knn a.csv --radius 2 --pairs -o pairs.npz");
    dir.write("q.csv", "0.0,2\n1,3\n");
    let found = dir.run("knn pairs.npz --array indices --queries q.csv --radius 0");
    assert_eq!(numbers(&found.stdout), [[0.0; 4], [1.0, 0.0, 1.0, 0.0]]);
}

#[test]
fn angles_are_in_the_unit_that_the_files_show() {
    let dir = TestDir::new();
    let [degree, radian] = [6371.0088f64.to_radians(), 6371.0088];
    dir.write("q.csv", "lat,lon\n0,0\n");
    for (points, options, kilometres) in [
        ("lat,lon\n0,1\n50,8\n", "", degree),
        ("lon_deg,lat_deg\n1,0\n", "", degree),
        (
            "Latitude (radians),Longitude (radians)\n0,1\n1.5708,0\n",
            "",
            radian,
        ),
        ("lat,lon\n0,1\n", " --angles radians", radian),
    ] {
        dir.write("a.csv", points);
        let search = format!("knn a.csv --queries q.csv --metric haversine{options}");
        let nearest = dir.run(&format!("{search} -k 1")).stdout;
        let distance = numbers(&nearest)[0][3];
        assert!((distance - kilometres).abs() < 1e-9, "{points}: {distance}");
        for (radius, count) in [(distance, 1), (distance.next_down(), 0)] {
            let found = dir.run(&format!("{search} -k 1 --radius {radius}"));
            assert_eq!(numbers(&found.stdout).len(), count, "{points}");
        }
    }
}

#[test]
fn latitude_and_longitude_are_never_swapped() {
    let dir = TestDir::new();
    let (near, far) = ("-0.13,51.51\n2.35,48.86\n", "-0.13,51.51\n139.69,35.68\n");
    dir.write("london.csv", "lat,lon\n51.51,-0.13\n");
    dir.write("near.csv", near);
    dir.write("far.csv", far);
    dir.write("ba.csv", "b,a\n51.51,-0.13\n");
    let search = |header: &str, rows: &str, options: &str| {
        dir.write("a.csv", format!("{header}\n{rows}"));
        format!("knn a.csv -k 1 --metric haversine --queries {options}")
    };
    let known = [
        "longitud,latitud",
        "INTPTLONG,INTPTLAT",
        "Längengrad,Breitengrad",
        "east,north",
        "ra,dec",
        "lon_dec,lat_dec",
    ];
    let settled = [
        ("a,b", far, "london.csv"),
        ("a,b", far, "ba.csv"),
        ("a,b", near, "london.csv --columns b,a --query-columns 0,1"),
        ("lon,lat", near, "near.csv --query-columns 1,0"),
        ("lon,lat", near, "far.csv"),
        ("", near, "london.csv --columns 1,0 --query-columns 0,1"),
    ];
    let known = known.map(|header| (header, near, "london.csv"));
    for (header, rows, options) in known.into_iter().chain(settled) {
        let found = numbers(&dir.run(&search(header, rows, options)).stdout);
        assert_eq!(found[0], [0.0; 4], "{header} {options}");
    }
    for (header, rows, options, cause) in [
        ("lon,lat", near, "near.csv", "with --query-columns"),
        ("lon,lat", near, "near.csv --columns 0,1", "does not say"),
        ("", near, "ba.csv", "either of \"b\" and \"a\""),
        ("", near, "near.csv", "either column could be the latitude"),
        ("a,b", near, "london.csv", "with --columns"),
        ("a,b", "2.35,0.85\n", "a.csv", "--angles"),
        (
            "lat,lon",
            "0.8,0.1\n-999,-999\n",
            "a.csv",
            "Earth; pass --missing -999",
        ),
        (
            "lat,lon",
            "51.51°,-0.13°\n",
            "a.csv",
            "line 2: column 0 holds \"51.51°\"",
        ),
        (
            "id,lat,lon",
            "7,51.5N,0.1W\n8,48.8N,2.3E\n",
            "a.csv",
            "without units",
        ),
    ] {
        (dir.run_without_driver(&search(header, rows, options))).assert_failed(2, cause);
    }
}

#[test]
fn the_sides_of_a_box_follow_the_axes() {
    let dir = TestDir::new();
    dir.write("a.csv", "y,z (m),x\n0,0,0.5\n0,0,9.5\n15,25,5\n");
    dir.write(
        "a.xyz",
        "\u{feff}3\nwater, 1 of 2\nO 0.5 0 0\nNa 9.5 0 0\nH 5 15 25\n\n",
    );
    for options in [
        "a.csv --box-size 10,20,30",
        "a.csv --box-size 20,30,10 --columns 0-2",
        "a.xyz --box-size 10,20,30",
        "a.xyz --box-size 10,20,30 --columns 1-3",
    ] {
        let found = dir.run(&format!("knn {options} --radius 1.2 --pairs"));
        assert_eq!(numbers(&found.stdout), [[0.0, 1.0, 1.0]], "{options}");
    }
}

#[test]
fn atoms_that_are_not_one_plain_frame_are_refused() {
    let dir = TestDir::new();
    for (text, cause) in [
        ("3\n\nO 0.5 0 0\nH 1.5 0 0\n", "promises 3 atoms"),
        ("1\nt=0\nO 0.5 0 0\n1\nt=1\nO 0.6 0 0\n", "trajectory"),
        ("2\nwater\n8 0.5 0 0\n1 1.5 0 0\n", "atomic number"),
        (
            "1\nProperties=species:S:1:vel:R:3:pos:R:3\nO 1 1 1 0 0 0\n",
            "--columns",
        ),
    ] {
        dir.write("a.xyz", text);
        (dir.run_without_driver("knn a.xyz -k 1")).assert_failed(2, cause);
    }
}

#[test]
fn what_a_metric_cannot_measure_is_refused() {
    let dir = TestDir::new();
    dir.write("a.csv", "0.5,1\n0,0\n1,1.5\n");
    dir.write("b.csv", "10.5,20\n95,20\n");
    for (options, cause) in [
        ("a.csv --metric manhattan", "inner-product"),
        (
            "b.csv --queries a.csv --metric cosine",
            "a.csv: row 1 is a zero vector",
        ),
        ("a.csv --metric haversine", "--angles degrees"),
        (
            "b.csv --metric haversine",
            "b.csv: row 1 has the latitude 95",
        ),
        ("b.csv --metric haversine --angles radians", "row 0"),
        (
            "a.csv --metric haversine --angles degrees",
            "either column could be the latitude",
        ),
        ("a.csv --angles degrees", "only for --metric haversine"),
        (
            "a.csv --metric cosine --box-size 2",
            "only for --metric euclidean",
        ),
        ("a.csv --radius 1 --pairs", "cannot be used with"),
    ] {
        (dir.run_without_driver(&format!("knn -k 1 {options}"))).assert_failed(2, cause);
    }
    for (options, cause) in [
        ("--box-size 1.5", "row 2 of the points is outside the box"),
        ("--box-size 2,2,2", "3 sides"),
    ] {
        (dir.run_with(&[], &format!("knn a.csv -k 1 {options}"))).assert_failed(2, cause);
    }
}
