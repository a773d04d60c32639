//! `clamber build` and `clamber cache`, and what real faults do to them.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};

use crate::processes::{await_end, eventually, workers_of};
use crate::{BINARY, Outcome, TestDir};

const HERE: [(&str, &str); 1] = [("CLAMBER_CACHE_DIR", "cache")];

fn kernel(value: impl std::fmt::Display) -> String {
    format!("kernel void k(global int* out) {{\n    *out = {value};\n}}\n")
}

impl TestDir {
    fn build(&self, arguments: &str) -> Outcome {
        self.run_with(&HERE, &format!("build {arguments}"))
    }

    /// Workers' files go to `tmp`.
    fn start_build(&self, arguments: &str) -> Child {
        fs::create_dir_all(self.path("tmp")).unwrap();
        let mut command = Command::new(BINARY);
        command.arg("build").args(arguments.split_whitespace());
        command.current_dir(self.path("")).envs(HERE);
        command.env("TMPDIR", self.path("tmp"));
        command.stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Starts a build whose compiler is stuck in reading a pipe, until the pipe is dropped.
    fn start_stuck_build(&self) -> (Child, File) {
        self.make_pipe("slow.h");
        self.write("a.cl", format!("#include \"slow.h\"\n{}", kernel("VALUE")));
        (self.start_build("a.cl"), self.catch_compiler("slow.h"))
    }
}

#[track_caller]
fn assert_built(child: Child) {
    Outcome::from(child.wait_with_output().unwrap()).assert_ended(0, &[" 0 failed"]);
}

#[test]
fn files_are_built_once_and_a_bad_one_fails_alone() {
    let dir = TestDir::new();
    dir.write("a.cl", kernel("VALUE"));
    dir.write(
        "b.cl",
        format!("\u{feff}{}", kernel(2).replace('\n', "\r\n")),
    );
    dir.write("bad.cl", kernel("oops"));
    let outcome = dir.build("a.cl bad.cl b.cl --options -DVALUE=1");
    outcome.assert_ended(
        1,
        &[
            "bad.cl:2:12: error",
            "2 built, 0 already in the cache, 1 failed",
        ],
    );
    let outcome = dir.build("b.cl a.cl --options -DVALUE=1");
    outcome.assert_ended(0, &["0 built, 2 already"]);

    let cache = |action| dir.run_with(&HERE, action).stdout;
    assert!(cache("cache").contains(" 3 entries"));
    assert!(cache("cache clear").starts_with("removed 3 entries"));
    assert!(cache("cache show").ends_with("0 B of at most 1.00 GiB\n"));
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let dir = TestDir::new();
    let text = format!("// Stops.\n#include <clamber/stop.h>\n{}", kernel("oops"));
    dir.write("a.cl", text.replace('\n', "\r"));
    dir.build("a.cl")
        .assert_ended(1, &["a.cl:4:12: error", "4 |     *out = oops;\n"]);
}

#[test]
fn a_changed_header_is_built_again() {
    let dir = TestDir::new();
    fs::create_dir(dir.path("my kernels")).unwrap();
    dir.write(
        "a.cl",
        format!("#include \"my kernels/a.h\"\n{}", kernel("VALUE")),
    );
    dir.write("my kernels/a.h", "#include \"b.h\"\n");
    for arguments in ["a.cl", "--for-run a.cl --options -I."] {
        dir.write("my kernels/b.h", "#define VALUE 1\n");
        dir.build(arguments).assert_ended(0, &["1 built"]);
        dir.build(arguments).assert_ended(0, &["1 already"]);
        dir.write("my kernels/b.h", "#define VALUE oops\n");
        dir.build(arguments).assert_ended(1, &["oops", "a.cl:3:12"]);
    }
}

#[test]
fn bad_input_gets_its_cause() {
    let dir = TestDir::new();
    dir.write("wide.cl", b"\xff\xfek\0e\0");
    dir.build("absent.cl").assert_failed(2, "absent.cl");
    dir.build("wide.cl").assert_failed(2, "wide.cl:1: a NUL");
    dir.build("wide.cl --timeout 0").assert_failed(2, "above 0");
    dir.write("a.cl", kernel(1));
    for (arguments, cause) in [
        ("a.cl --options -DA=\"x", "a quote is not closed"),
        ("a.cl --options -I", "without a directory"),
        ("a.cl --for-run --options -D", "without a macro"),
    ] {
        dir.build(arguments).assert_failed(2, cause);
    }
    let outcome = dir.run_with(&[("CLAMBER_CACHE_SIZE", "lots")], "cache");
    outcome.assert_failed(2, "CLAMBER_CACHE_SIZE is `lots`");
}

#[test]
fn a_worker_that_is_killed_is_replaced() {
    let dir = TestDir::new();
    let (child, _pipe) = dir.start_stuck_build();
    dir.write("quick.h", "#define VALUE 1\n");
    fs::rename(dir.path("quick.h"), dir.path("slow.h")).unwrap();
    kill(workers_of(&child)[0], Signal::SIGKILL).unwrap();
    assert_built(child);
}

#[test]
fn a_stuck_worker_ends_with_its_parent_and_leaves_no_files() {
    let dir = TestDir::new();
    let (mut child, _pipe) = dir.start_stuck_build();
    let worker = workers_of(&child)[0];
    child.kill().unwrap();
    child.wait().unwrap();
    await_end(worker);
    assert_eq!(fs::read_dir(dir.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_write_that_is_cut_short_spoils_nothing() {
    let dir = TestDir::new();
    dir.write("a.cl", kernel(1));
    let child = dir.start_build("a.cl");
    let worker = eventually("a worker", || workers_of(&child).pop());
    kill(worker, Signal::SIGSTOP).unwrap();
    // The worker keeps its own limit. The parent finds no room for more than part of an entry.
    let mut limit = Command::new("prlimit");
    limit.args(["--core=0", "--fsize=100", "--pid", &child.id().to_string()]);
    assert!(limit.status().unwrap().success());
    kill(worker, Signal::SIGCONT).unwrap();
    // A driver may catch the signal that would end it.
    let status = child.wait_with_output().unwrap().status;
    assert!(status.success() || status.signal() == Some(Signal::SIGXFSZ as i32));

    dir.build("a.cl").assert_ended(0, &["1 built"]);
    dir.build("a.cl").assert_ended(0, &["1 already"]);
}

#[test]
fn eight_processes_share_one_cache() {
    let dir = TestDir::new();
    for number in 0..6 {
        dir.write(&format!("{number}.cl"), kernel(number));
    }
    let children = (0..8).map(|first| {
        let files = (first..first + 3).map(|number| format!("{}.cl ", number % 6));
        dir.start_build(&format!("-j 1 {}", String::from_iter(files)))
    });
    Vec::from_iter(children).into_iter().for_each(assert_built);
    let outcome = dir.build("0.cl 1.cl 2.cl 3.cl 4.cl 5.cl");
    outcome.assert_ended(0, &["0 built, 6 already"]);
}

#[test]
fn a_cache_that_cannot_be_written_loses_only_the_caching() {
    let dir = TestDir::new();
    dir.write("a.cl", kernel(1));
    dir.write("cache", "not a directory");
    for _ in 0..2 {
        dir.build("a.cl")
            .assert_ended(0, &["1 built", "not being kept: cannot write to"]);
    }
}

#[test]
fn a_cache_of_no_size_is_neither_read_nor_emptied() {
    let dir = TestDir::new();
    dir.write("a.cl", kernel(1));
    let outcome = dir.build("a.cl");
    outcome.assert_ended(0, &["1 built"]);
    assert!(!outcome.stderr.contains("not being kept"));
    let off = [HERE[0], ("CLAMBER_CACHE_SIZE", "0")];
    dir.run_with(&off, "build a.cl")
        .assert_ended(0, &["1 built", "CLAMBER_CACHE_SIZE is 0"]);
    dir.build("a.cl").assert_ended(0, &["1 already"]);
}
