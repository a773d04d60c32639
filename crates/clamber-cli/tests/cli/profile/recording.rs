//! The figures against what a program did, and the program against how it runs alone.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{columns, execute, profile, with_program};
use crate::TestDir;
use crate::programs::DEVICE;

const BYTES: u64 = 65_536;

fn dir() -> TestDir {
    with_program(include_str!("recording.c"))
}

/// The trace's slices, once it is shown that they nest and that no command precedes its call.
fn checked_slices(dir: &TestDir) -> Vec<Value> {
    let nanos = |slice: &Value, field| (slice[field].as_f64().unwrap() * 1e3).round() as u64;
    let mut slices = dir.read_json("trace.json")["traceEvents"].take();
    let slices = slices.as_array_mut().unwrap();
    slices.retain(|slice| slice["ph"] == "X");
    slices.sort_by_key(|slice| (nanos(slice, "ts"), slice["flow_in"] == true));
    let (mut open, mut calls) = (HashMap::<_, Vec<u64>>::new(), HashSet::new());
    for slice in &*slices {
        let start = nanos(slice, "ts");
        let end = start + nanos(slice, "dur");
        let ends = open.entry((&slice["pid"], &slice["tid"])).or_default();
        ends.retain(|&earlier| earlier > start);
        assert!(ends.iter().all(|&outer| end <= outer), "{slice}");
        ends.push(end);
        if slice["flow_in"] == true {
            assert!(calls.remove(&slice["bind_id"]), "{slice}");
        } else {
            calls.insert(&slice["bind_id"]);
        }
    }
    slices.clone()
}

#[test]
fn counts_and_bytes_are_exact() {
    let dir = dir();
    let (outcome, report) = profile(&dir, &["./app", "every_transfer"], 0);
    let figures = &report["profile"];
    let (boxed, image) = (16 * 4 * 2, 8 * 4 * 16);
    assert_eq!(
        columns(&figures["transfers"], &["operation", "count", "bytes"]),
        json!([
            ["create", 2, BYTES + image],
            ["write", 3, BYTES + boxed + image],
            ["read", 2, boxed + image],
            ["map", 2, BYTES + image],
            ["unmap", 2, BYTES + image],
            ["copy", 5, 2000 + boxed + 3 * image],
            ["fill", 2, 1000 + image],
        ])
    );
    let fields = ["name", "global_size", "local_size", "count", "timed"];
    let kernels = columns(&figures["kernels"], &fields);
    let kernels = HashSet::<_>::from_iter(kernels.as_array().unwrap());
    let expected = [
        json!(["next", [16384], [64], 5, 5]),
        json!(["next", [128], null, 1, 1]),
        json!(["next", [64, 4], [16, 2], 1, 1]),
    ];
    assert_eq!(kernels, expected.iter().collect());
    assert_eq!(figures["waiting"]["count"], 8);
    assert_eq!(figures["devices"], json!([*DEVICE]));
    assert_eq!(report["version"], 1);
    assert_eq!(report["launches_checked"], 7);
    assert_eq!(report["unchecked"], json!([]));
    assert_eq!(outcome.stdout, "");
    outcome.assert_ended(0, &["of wall time", "builds", "waiting", "64x4", "16x2"]);

    let slices = checked_slices(&dir);
    let launches = slices.iter().filter(|slice| slice["cat"] == "kernel");
    let traced: f64 = launches.map(|it| it["dur"].as_f64().unwrap() / 1e6).sum();
    let kernels = figures["kernels"].as_array().unwrap().iter();
    let total: f64 = kernels.map(|it| it["seconds"].as_f64().unwrap()).sum();
    assert!(total > 0.0 && (traced - total).abs() < 1e-8);
}

#[test]
fn builds_compilations_and_links_are_counted_and_their_callbacks_called() {
    let dir = dir();
    let (_, report) = profile(&dir, &["./app", "every_build"], 0);
    let builds = &report["profile"]["builds"];
    assert_eq!([&builds["count"], &builds["failed"]], [4, 1]);
    assert_eq!(report["launches_checked"], 2);
    assert_eq!(report["findings"], json!([]));
    let slices = checked_slices(&dir);
    let builds = slices.iter().filter(|slice| slice["cat"] == "build");
    let names = Vec::from_iter(builds.map(|slice| &slice["name"]));
    let expected = ["build next, alone", "build", "compile next, alone", "link"];
    assert_eq!(names, expected);
}

#[test]
fn a_program_cannot_see_that_its_queues_are_profiled() {
    let dir = dir();
    let alone = execute(&dir, &["./app", "queues"]);
    alone.assert_ended(0, &[]);
    assert!(alone.stdout.contains("times -7") && alone.stdout.contains("times 0"));
    let (profiled, report) = profile(&dir, &["./app", "queues"], 0);
    assert_eq!(profiled.stdout, alone.stdout);
    let fills = &report["profile"]["transfers"][0];
    assert_eq!(fills["timed"], alone.stdout.matches("times").count());
}

#[test]
fn processes_threads_and_queues_add_up() {
    let dir = dir();
    // Only a driver that starts with its first device can be forked once it is loaded.
    let is_forkable = !DEVICE.contains("NVIDIA");
    let early = ["env", "FORK_AFTER_LOADING=1", "./app", "crowd"];
    for command in [&early[2..]]
        .into_iter()
        .chain(is_forkable.then_some(&early[..]))
    {
        let (_, report) = profile(&dir, command, 0);
        assert_eq!(report["profile"]["processes"], 2);
        let fields = ["count", "timed", "bytes"];
        let fills = columns(&report["profile"]["transfers"], &fields);
        assert_eq!(fills, json!([[1200, 1200, 1200 * BYTES]]));
        let slices = checked_slices(&dir);
        let calls = slices.iter().filter(|it| it["name"] == "enqueue fill");
        let threads = HashSet::<_>::from_iter(calls.map(|it| (&it["pid"], &it["tid"])));
        assert_eq!(threads.len(), 6);
    }
}

#[test]
fn a_kill_loses_nothing_that_was_waited_for() {
    let dir = dir();
    let (outcome, report) = profile(&dir, &["./app", "killed"], 137);
    outcome.assert_ended(137, &["was ended by SIGKILL"]);
    let launches = columns(&report["profile"]["kernels"], &["count", "timed"]);
    assert_eq!(launches, json!([[10, 10]]));
    assert!(checked_slices(&dir).len() > 20);
}

#[test]
fn commands_that_are_pending_at_the_exit_are_not_waited_for() {
    let (outcome, report) = profile(&dir(), &["./app", "leaves_work_behind"], 3);
    let launches = columns(&report["profile"]["kernels"], &["count", "timed"]);
    assert_eq!(launches, json!([[1, 1], [1, 0]]));
    outcome.assert_ended(3, &["1 command has no time, since the process ended first"]);
}

#[test]
fn memory_is_not_read_once_the_program_may_have_freed_it() {
    let (_, report) = profile(&dir(), &["./app", "frees_at_once"], 0);
    assert_eq!(report["profile"]["transfers"][0]["count"], 3);
}
