//! Running out of memory, and not needing much.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::{BINARY, Outcome, TestDir};

#[test]
fn running_out_is_said_and_leaves_no_file() {
    let dir = TestDir::new();
    dir.write("m.json", include_str!("evolve/ratio.json"));
    let rows = "echo x,y; yes 1,2";
    for (input, arguments) in [
        // This leaves no room for a driver.
        ("echo 1,2", "knn /dev/stdin -k 1 -o out.npz"),
        (rows, "knn /dev/stdin -k 1 -o out.csv"),
        (rows, "bfs - --columns x,y --from 1 -o out.csv"),
        (rows, "evolve - --target y -o out.json --plot out.svg"),
        ("yes {", "predict /dev/stdin --export c -o out.c"),
    ] {
        let line = format!("ulimit -v 80000; ({input}) | \"$0\" {arguments}");
        let mut command = Command::new("sh");
        command
            .args(["-c", &line, BINARY])
            .env("RUST_BACKTRACE", "1");
        let outcome = Outcome::from(command.current_dir(dir.path("")).output().unwrap());
        outcome.assert_failed(2, "out of memory");
        assert_eq!(outcome.stderr.lines().count(), 1, "{}", outcome.stderr);
        assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 1);
    }
}

/// The most memory, in KiB, that a search has held by the time that it prints `last`.
fn peak_until(dir: &TestDir, file: &str, last: &str) -> u64 {
    let mut child = Command::new(BINARY)
        .args(["knn", file, "--radius", "0.5"])
        .current_dir(dir.path(""))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with(last)));
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let peak = status.lines().find_map(|it| it.strip_prefix("VmHWM:"));
    peak.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn a_radius_search_stays_small_where_sparse_points_end_in_dense_ones() {
    let dir = TestDir::new();
    let sparse = String::from_iter((1..=30_000).map(|x| format!("{x} 0 0\n")));
    dir.write("small.xyz", sparse.clone() + &"0 0 0\n".repeat(1500));
    dir.write("large.xyz", sparse + &"0 0 0\n".repeat(6000));
    // The answers have 2 and 36 million lines.
    let [small, large] = ["small.xyz", "large.xyz"].map(|it| peak_until(&dir, it, "30001,"));
    assert!(large < small + 200_000, "{small} KiB, then {large} KiB");
}
