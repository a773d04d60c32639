//! Each kind of advice, and the programs that must get none.

use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use serde_json::{Value, json};

use super::{columns, profile, with_program};
use crate::programs::{DEVICE, python};
use crate::{TestDir, binary};

fn dir() -> TestDir {
    with_program(include_str!("advice.c"))
}

/// On one core, parallel builds would save nothing.
fn has_cores() -> bool {
    available_parallelism().map_or(1, NonZeroUsize::get) > 1
}

/// Asserts that a scene earns `kind` three times and nothing else, and gives the finding.
#[track_caller]
fn earns(dir: &TestDir, scene: &str, kind: &str) -> Value {
    let (outcome, report) = profile(dir, &["./app", scene], 0);
    let found = columns(&report["findings"], &["kind", "severity", "count"]);
    let expected = json!([[kind, "warning", 3]]);
    assert_eq!(found, expected, "{scene}: {}", outcome.stderr);
    outcome.assert_ended(0, &[&format!("warning[{kind}]"), "at stake: up to"]);
    let finding = report["findings"][0].clone();
    assert!(finding["seconds_at_stake"].as_f64().is_some(), "{finding}");
    finding
}

#[track_caller]
fn earn_nothing(dir: &TestDir, scenes: &[&str]) {
    for scene in scenes {
        let (outcome, report) = profile(dir, &["./app", scene], 0);
        assert_eq!(report["findings"], json!([]), "{scene}");
        assert_eq!(report["unchecked"], json!([]), "{scene}");
        outcome.assert_ended(0, &["clamber: no advice"]);
    }
}

#[test]
fn tiny_groups() {
    let dir = dir();
    let finding = earns(&dir, "groups_of_one", "tiny-work-group");
    let help = finding["help"].as_str().unwrap();
    let better = help.strip_prefix("use a local size of ").unwrap();
    assert!(["32", "64", "128", "256"].contains(&better), "{help}");
    assert_eq!(finding["kernel"], "next");
    assert!(finding["seconds_at_stake"].as_f64().unwrap() > 0.0);
    let place = columns(&finding["locations"], &["file", "line", "column"]);
    assert_eq!(place, json!([["<source of next>", 1, 13]]));

    let help = earns(&dir, "prime_range", "tiny-work-group")["help"].to_string();
    assert!(help.contains("round the range up to 16384"), "{help}");
    earn_nothing(&dir, &["fitting_groups"]);
}

#[test]
fn round_trips() {
    let dir = dir();
    for (scene, destination) in [
        ("trip_to_the_same", "the same buffer"),
        ("trip_to_a_new_buffer", "another buffer"),
        ("trip_after_a_wait", "another buffer"),
        ("trip_without_a_wait", "another buffer"),
        ("trip_through_maps", "another buffer"),
    ] {
        let message = earns(&dir, scene, "round-trip")["message"].to_string();
        assert!(message.contains("65.5 kB") && message.contains(destination));
    }
    earn_nothing(&dir, &["changed_on_the_host", "only_looked_at"]);
    earn_nothing(&dir, &["through_pinned_memory", "ping_pong"]);
}

#[test]
fn repeated_uploads() {
    let dir = dir();
    earns(&dir, "same_upload", "repeated-upload");
    earns(&dir, "same_upload_to_new_buffers", "repeated-upload");
    earn_nothing(&dir, &["fresh_uploads", "restoring", "restoring_a_part"]);
    earn_nothing(&dir, &["working_copies", "equal_inputs"]);
    earn_nothing(&dir, &["filled_behind_a_gate"]);
}

#[test]
fn repeated_builds() {
    let dir = dir();
    let message = earns(&dir, "same_build", "repeated-build")["message"].to_string();
    assert!(message.contains("`next`, `alone`"), "{message}");
    earn_nothing(&dir, &["other_options", "changed_header"]);
}

#[test]
fn each_of_two_devices_may_have_its_own_build_and_its_own_copy() {
    let two = "POCL_DEVICES=pthread pthread";
    let vendors = format!("OCL_ICD_VENDORS={}", crate::programs::vendors_with_pocl());
    let command = ["env", two, &vendors, "./app", "one_build_for_each_device"];
    let (_, report) = profile(&dir(), &command, 0);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["launches_checked"], 2);
}

#[test]
fn serialized_builds() {
    let dir = dir();
    if has_cores() {
        let help = earns(&dir, "threaded_builds", "serialized-builds")["help"].to_string();
        assert!(help.contains("`clamber run`"), "{help}");
    }
    earn_nothing(&dir, &["builds_in_turn"]);
}

#[test]
fn builds_under_clamber_run_have_not_queued() {
    let (dir, clamber) = (dir(), binary().display().to_string());
    let cache = format!("CLAMBER_CACHE_DIR={}", dir.path("cache").display());
    let command = ["env", &cache, &clamber, "run", "./app", "threaded_builds"];
    let (_, report) = profile(&dir, &command, 0);
    assert_eq!(report["findings"], json!([]));
    assert_eq!(report["profile"]["builds"]["count"], 4);
    assert_eq!(report["profile"]["processes"], 1);
}

#[test]
fn a_round_trip_in_pyopencl_is_shown_with_its_lines() {
    let dir = TestDir::new();
    dir.write("arrays.py", include_str!("arrays.py"));
    let (_, report) = profile(&dir, &[&python(), "arrays.py", "trip"], 0);
    let found = columns(&report["findings"], &["kind", "count"]);
    assert_eq!(found, json!([["round-trip", 4]]));
    let lines = columns(&report["findings"][0]["locations"], &["line", "label"]);
    let expected = json!([[21, "uploaded again here"], [20, "read back here"]]);
    assert_eq!(lines, expected);

    let (_, report) = profile(&dir, &[&python(), "arrays.py", "stay"], 0);
    assert_eq!(report["findings"], json!([]));
    let moved = columns(&report["profile"]["transfers"], &["operation", "bytes"]);
    assert_eq!(moved, json!([["write", 16384], ["read", 16384]]));
}

#[test]
fn the_wasteful_example_earns_every_kind() {
    let dir = TestDir::new();
    let script = include_str!("../../../../../examples/05_wasteful_records.py");
    let kernels = include_str!("../../../../../examples/01_resident_records.cl");
    dir.write("wasteful.py", script);
    dir.write(
        "device.py",
        include_str!("../../../../../examples/device.py"),
    );
    // A source that no cache has seen takes long enough to build for the threads to meet.
    let salt = format!("constant long salt = {};", fastrand::u32(..));
    dir.write("01_resident_records.cl", kernels.to_owned() + &salt);
    let device = format!("CLAMBER_DEVICE={}", *DEVICE);
    // Where PyOpenCL uses its own cache, it adds a random line to each source.
    let command = [
        "env",
        &device,
        "PYOPENCL_NO_CACHE=1",
        &python(),
        "wasteful.py",
    ];
    let (outcome, report) = profile(&dir, &command, 0);
    assert!(outcome.stdout.starts_with("total score: "));
    let mut kinds = vec!["tiny-work-group", "round-trip", "repeated-upload"];
    kinds.push("repeated-build");
    kinds.extend(has_cores().then_some("serialized-builds"));
    outcome.assert_ended(0, &kinds);
    outcome.assert_ended(0, &["01_resident_records.cl:3:13"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), kinds.len());
}

#[test]
fn clambers_own_search_gets_no_advice() {
    let dir = TestDir::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut point = |_| format!("{},{},{}\n", random.f32(), random.f32(), random.f32());
    dir.write("points.csv", String::from_iter((0..20_011).map(&mut point)));
    let clamber = binary().display().to_string();
    let search = [&*clamber, "knn", "points.csv", "-k=4", "-o=out.csv"];
    let (outcome, report) = profile(&dir, &search, 0);
    assert_eq!(report["findings"], json!([]), "{}", outcome.stderr);
    assert!(report["launches_checked"].as_u64().unwrap() > 0);
}
