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
fn only_an_earlier_report_is_replaced() {
    let desk = Desk::new();
    desk.write("app.c", "int main() {}");
    std::os::unix::fs::symlink("app.c", desk.path("link.json")).unwrap();
    for [tool, option] in [
        ["profile", "--trace"],
        ["profile", "--report"],
        ["check", "--sarif"],
    ] {
        for name in ["app.c", "link.json"] {
            clamber(&desk, &[tool, option, name, "false"]).assert_failed(2, "is not JSON");
        }
        for (name, text) in [("empty", ""), ("earlier", "{}"), ("broken.json", "[")] {
            desk.write(name, text);
            clamber(&desk, &[tool, option, name, "false"]).assert_ended(1, &[]);
            assert_ne!(fs::read_to_string(desk.path(name)).unwrap(), text);
        }
    }
    assert_eq!(fs::read(desk.path("app.c")).unwrap(), b"int main() {}");
}

#[test]
fn bad_file_names_are_refused_before_the_command_runs() {
    let desk = Desk::new();
    desk.write("app.sh", "touch ran");
    for (options, cause) in [
        (&["--report=x", "--trace=./x"][..], "both name"),
        (&["--trace=none/x"], "cannot write to none/x"),
        (&["--trace=blur.cl"], "a name for kernels"),
        (&["--report=BLUR.CL"], "a name for kernels"),
        (&["--report=app.sh"], "one of the input files"),
    ] {
        let arguments = [&["profile"], options, &["sh", "app.sh"]].concat();
        clamber(&desk, &arguments).assert_failed(2, cause);
    }
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 1);
}
