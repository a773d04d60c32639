//! Processes that make themselves hard to hear, under `check` and `profile` alike.

use serde_json::Value;

use crate::programs::DEVICE;
use crate::{Outcome, TestDir};

fn dir() -> TestDir {
    let dir = TestDir::new();
    dir.compile_host("", include_str!("hearing.c"), "cc app.c -o app");
    std::fs::create_dir(dir.path("tmp")).unwrap();
    dir
}

fn run(dir: &TestDir, tool: &str, script: &str) -> (Outcome, Value) {
    dir.write("app.sh", script);
    let temporary = dir.path("tmp");
    let environment = [
        ("TEST_DEVICE", &**DEVICE),
        ("TMPDIR", temporary.to_str().unwrap()),
    ];
    let outcome = dir.run_with(&environment, &format!("{tool} --report out.json sh app.sh"));
    (outcome, dir.read_json("out.json"))
}

#[test]
fn a_process_is_heard_whatever_it_does_once_it_has_the_layer() {
    let dir = dir();
    for script in [
        "./app clear",
        "./app tmpdir",
        "./app user",
        "./app descriptors",
        // The pipe keeps the command alive for as long as the daemon is.
        "./app daemon | cat",
    ] {
        // PoCL can build nothing after some of these, so the first launch must need what the second does.
        let (outcome, report) = run(&dir, "check --no-proofs", script);
        outcome.assert_ended(66, &["data race on `out`"]);
        assert_eq!(report["launches_checked"], 2, "{script}");

        let (outcome, report) = run(&dir, "profile", script);
        outcome.assert_ended(0, &[]);
        assert_eq!(report["profile"]["kernels"][0]["count"], 2, "{script}");
    }
}

#[test]
fn a_process_that_starts_after_the_temporary_directory_was_emptied_is_heard() {
    let (outcome, _) = run(&dir(), "check", "rm -r \"$TMPDIR\"/*; ./app");
    outcome.assert_ended(66, &["data race on `out`", "2 launches checked\n"]);
}

#[test]
fn a_process_that_uses_a_driver_without_the_layer_is_a_gap() {
    let dir = dir();
    // The driver under test may need these.
    let kept = "$(env | grep -E '^(OCL_ICD_(VENDORS|FILENAMES)|LD_LIBRARY_PATH|PATH|HOME)=')";
    let cleared = format!("IFS='\n'; env -i {kept} TEST_DEVICE=\"$TEST_DEVICE\" ./app");
    for unheard in [
        &cleared,
        "./app clear-first",
        "env -u CLAMBER_CHECK_CHANNEL -u CLAMBER_PROFILE_CHANNEL ./app",
    ] {
        for (tool, status) in [("check --skip-checks races", 67), ("profile", 0)] {
            let (outcome, report) = run(&dir, tool, &format!("./app; {unheard}"));
            outcome.assert_ended(status, &["`app` loaded an OpenCL driver without"]);
            assert_eq!(report["unchecked"].as_array().unwrap().len(), 1);
        }
    }
}

#[test]
fn a_daemon_is_either_heard_to_its_end_or_a_gap() {
    let (outcome, report) = run(&dir(), "check", "./app; ./app daemon");
    let is_gap = outcome.stderr.contains("`app` was left running");
    assert!(is_gap || report["launches_checked"] == 4, "{report}");
}
