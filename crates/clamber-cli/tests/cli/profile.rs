//! `clamber profile` on C and PyOpenCL programs.

mod advice;
mod recording;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::programs::{DEVICE, finish};
use crate::{Outcome, TestDir, binary};

/// A directory with a C program in `app`.
fn with_program(source: &str) -> TestDir {
    let dir = TestDir::new();
    dir.compile_host(include_str!("profile/host.h"), source, "cc app.c -o app");
    dir
}

fn execute(dir: &TestDir, command: &[&str]) -> Outcome {
    let mut program = Command::new(command[0]);
    program.args(&command[1..]).current_dir(dir.path(""));
    finish(program.env("TEST_DEVICE", &*DEVICE))
}

fn clamber(dir: &TestDir, arguments: &[&str]) -> Outcome {
    execute(dir, &[&[binary().to_str().unwrap()], arguments].concat())
}

/// Profiles a command that must end with `status`, and gives its report. The trace is `trace.json`.
#[track_caller]
fn profile(dir: &TestDir, command: &[&str], status: i32) -> (Outcome, Value) {
    let options = [
        "profile",
        "--report=report.json",
        "--trace=trace.json",
        "--",
    ];
    let outcome = clamber(dir, &[&options, command].concat());
    outcome.assert_ended(status, &[]);
    (outcome, dir.read_json("report.json"))
}

/// The given fields of each item of a list, as one JSON list each.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(fields.iter().map(|&field| item[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_command_that_never_loads_the_layer_does_not_pass_for_profiled() {
    let dir = TestDir::new();
    let (outcome, report) = profile(&dir, &["true"], 125);
    outcome.assert_failed(125, "nothing was profiled");
    let gap = report["unchecked"][0]["reason"].as_str().unwrap();
    assert!(gap.contains("no process"), "{gap}");
    profile(&dir, &["sh", "-c", "exit 7"], 7);
    clamber(&dir, &["profile", "./missing"]).assert_failed(125, "cannot run `./missing`");
}

#[test]
fn bad_file_names_are_refused_before_the_command_runs() {
    let dir = TestDir::new();
    dir.write("app.sh", "touch ran");
    for (options, cause) in [
        (&["--report=x", "--trace=./x"][..], "both name"),
        (&["--trace=none/x"], "cannot write to none/x"),
        (&["--trace=blur.cl"], "names another format"),
        (&["--report=BLUR.CL"], "names another format"),
        (&["--report=app.sh"], "one of the input files"),
    ] {
        let arguments = [&["profile"], options, &["sh", "app.sh"]].concat();
        clamber(&dir, &arguments).assert_failed(2, cause);
    }
    assert_eq!(fs::read_dir(dir.path("")).unwrap().count(), 1);
}

#[test]
fn a_checker_beneath_the_profiler_blames_only_the_programs_calls() {
    let dir = with_program(
        "#include \"host.h\"
        int main(void) {
            cl_uint count;
            clGetPlatformIDs(0, NULL, &count);
            clFinish(NULL);
            clBuildProgram(NULL, 0, NULL, NULL, NULL, NULL);
            clLinkProgram(NULL, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL);
            return 0;
        }",
    );
    let inner = binary().display().to_string();
    let outcome = clamber(&dir, &["check", "--", &inner, "profile", "--", "./app"]);
    outcome.assert_ended(66, &["clFinish", "clBuildProgram", "clLinkProgram"]);
    assert!(!outcome.stderr.contains("clGet"), "{}", outcome.stderr);
}
