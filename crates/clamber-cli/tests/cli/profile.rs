//! `clamber profile` on C and PyOpenCL programs.

mod advice;
mod recording;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::programs::{DEVICE, finish};
use crate::{Desk, Outcome, binary};

/// A desk with a C program in `app`.
fn with_program(source: &str) -> Desk {
    let desk = Desk::new();
    desk.compile_host(include_str!("profile/host.h"), source, "cc app.c -o app");
    desk
}

fn execute(desk: &Desk, command: &[&str]) -> Outcome {
    let mut program = Command::new(command[0]);
    program.args(&command[1..]).current_dir(desk.path(""));
    finish(program.env("TEST_DEVICE", &*DEVICE))
}

fn clamber(desk: &Desk, arguments: &[&str]) -> Outcome {
    execute(desk, &[&[binary().to_str().unwrap()], arguments].concat())
}

/// Profiles a command that must end with `status`, and gives its report. The trace is `trace.json`.
#[track_caller]
fn profile(desk: &Desk, command: &[&str], status: i32) -> (Outcome, Value) {
    let options = [
        "profile",
        "--report=report.json",
        "--trace=trace.json",
        "--",
    ];
    let outcome = clamber(desk, &[&options, command].concat());
    outcome.assert_ended(status, &[]);
    (outcome, desk.read_json("report.json"))
}

/// The given fields of each item of a list, as one JSON list each.
fn columns(list: &Value, fields: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(fields.iter().map(|&field| item[field].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_command_that_never_loads_the_layer_does_not_pass_for_profiled() {
    let desk = Desk::new();
    let (outcome, report) = profile(&desk, &["true"], 125);
    outcome.assert_failed(125, "nothing was profiled");
    let gap = report["unchecked"][0]["reason"].as_str().unwrap();
    assert!(gap.contains("no process"), "{gap}");
    profile(&desk, &["sh", "-c", "exit 7"], 7);
    clamber(&desk, &["profile", "./missing"]).assert_failed(125, "cannot run `./missing`");
}

#[test]
fn bad_file_names_are_refused_before_the_command_runs() {
    let desk = Desk::new();
    desk.write("app.sh", "touch ran");
    for (options, cause) in [
        (&["--report=x", "--trace=./x"][..], "both name"),
        (&["--trace=none/x"], "cannot write to none/x"),
        (&["--trace=blur.cl"], "names another format"),
        (&["--report=BLUR.CL"], "names another format"),
        (&["--report=app.sh"], "one of the input files"),
    ] {
        let arguments = [&["profile"], options, &["sh", "app.sh"]].concat();
        clamber(&desk, &arguments).assert_failed(2, cause);
    }
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 1);
}
