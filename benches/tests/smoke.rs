//! Runs the benchmark binary on small inputs.

use std::process::Command;

const BENCH: &str = env!("CARGO_BIN_EXE_clamber-bench");

/// The exit code, and the lines after the one that names the device.
fn bench(arguments: &[&str]) -> (Option<i32>, Vec<String>) {
    let output = Command::new(BENCH)
        .args(["--quick", "--repeats", "2"])
        .args(arguments)
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let mut lines = text.lines().map(str::to_owned);
    let device = clamber_runtime::Device::open().unwrap();
    assert!(lines.next().unwrap().starts_with(&device.info().name));
    (output.status.code(), lines.collect())
}

#[test]
fn every_default_workload_passes_its_check() {
    let (code, lines) = bench(&[]);
    assert_eq!(code, Some(0), "{lines:#?}");
    for name in [
        "copy",
        "sum",
        "sort-24",
        "top-k",
        "knn8-survey",
        "knn128",
        "bfs-rmat",
        "bfs-grid-path",
    ] {
        let is_figure =
            |line: &String| line.split(' ').next() == Some(name) && line.contains(" ms");
        assert!(lines.iter().any(is_figure), "no {name} in {lines:#?}");
    }
}

#[test]
fn a_sweep_goes_on_past_a_failure_and_exits_1() {
    let (code, lines) = bench(&[
        "sum-u32",
        "--kernels",
        "--sweep=no.such_value=1",
        "--sweep=lookback.spin_limit=0,9",
    ]);
    assert_eq!(code, Some(1), "{lines:#?}");
    assert_eq!(lines.len(), 5, "{lines:#?}");
    assert!(lines[0].starts_with("no.such_value=1: FAILED"));
    assert!(lines[1].ends_with("lookback.spin_limit=0"));
    assert!(lines[2].trim_start().starts_with("kernels"));
    assert!(lines[3].ends_with("lookback.spin_limit=9"));
}

/// The output of one of the other benchmarks, which fail on a wrong result.
fn other(command: &str) -> String {
    other_with(&Vec::from_iter(command.split(' ')))
}

fn other_with(arguments: &[&str]) -> String {
    let output = Command::new(BENCH).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_checker_workloads_give_right_results() {
    let text = other("checker --quick --no-check");
    assert_eq!(text.matches(" ms").count(), 16, "{text}");
    assert!(text.contains("queues"), "{text}");
}

#[test]
fn kernels_built_by_the_pool_give_right_results() {
    let text = other("builds pool --jobs 1 --scale 0.1");
    assert_eq!(text.matches(" ms").count(), 2, "{text}");
}

#[test]
fn the_profilers_workloads_give_right_results() {
    for pattern in 0..5 {
        let job = format!(r#"{{"rounds":10,"pattern":{pattern},"launches":3}}"#);
        let text = other(&format!("profile --job {job}"));
        assert!(text.contains("seconds"), "{text}");
    }
}

#[test]
fn fitness_and_generations_give_right_results() {
    let text = other("evolve --rows 700 --trees 300 --repeats 2");
    assert_eq!(text.matches("700 rows").count(), 3, "{text}");
}

#[test]
fn every_kind_of_graph_file_is_loaded_rightly() {
    let text = other("load --edges 50000 --repeats 1");
    assert_eq!(text.matches(" ms").count(), 5, "{text}");
}

#[test]
fn python_and_rust_give_the_same_results() {
    let installed = concat!(env!("CARGO_TARGET_TMPDIR"), "/../test-venv/bin/python");
    let python = std::env::var("CLAMBER_TEST_PYTHON").unwrap_or(installed.into());
    let text = other_with(&["python", "--shrink=10", "--repeats=1", "--python", &python]);
    assert_eq!(text.matches(" ms").count(), 15, "{text}");
}
