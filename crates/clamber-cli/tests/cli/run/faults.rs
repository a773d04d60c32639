//! Builds that overlap, stall, die or are abandoned, and drivers that are awkward.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};

use super::{RUN, giving};
use crate::processes::{await_end, eventually, status_of, workers_of};
use crate::programs::{finish, vendors_with_pocl};
use crate::{Outcome, TestDir};

impl TestDir {
    /// A source that includes a named pipe, so that its compiler stalls until the pipe is closed.
    fn stalling(&self, pipe: &str, value: i32) -> String {
        self.make_pipe(pipe);
        format!("#define PIPE \"{pipe}\"\n#include PIPE\n{}", giving(value))
    }

    /// The builder on PoCL, which takes a pipe for an empty header. NVIDIA stalls, and then fails.
    fn patient_builder(&self, mode: &str, sources: &[String]) -> Command {
        let mut command = self.builder(mode, sources);
        command.env("TEST_DEVICE", "Portable");
        command.env("OCL_ICD_VENDORS", vendors_with_pocl());
        command
    }

    /// Lets compilers through the pipes, however often they read them, until the command ends.
    fn release(&self, pipes: &[&str], mut command: Child) -> Outcome {
        eventually("the end", || {
            pipes.iter().for_each(|pipe| drop(self.open_pipe(pipe)));
            command.try_wait().unwrap()
        });
        command.wait_with_output().unwrap().into()
    }
}

#[test]
fn builds_from_threads_and_with_callbacks_overlap() {
    for mode in ["threads", "callbacks"] {
        let dir = TestDir::with_builder();
        let sources = [dir.stalling("a", 1), dir.stalling("b", 2)];
        let run = dir.patient_builder(mode, &sources).spawn().unwrap();
        drop(["a", "b"].map(|pipe| dir.catch_compiler(pipe)));
        let outcome = dir.release(&["a", "b"], run);
        outcome.assert_gave("1\n2\n", [0, 2, 0, 0]);
        outcome.assert_ended(0, &["2 workers started"]);
    }
}

#[track_caller]
fn assert_lost_the_first(outcome: &Outcome, cause: &str) {
    let start = "build: -11\nkernel: -45, status: -2, log: clamber run: ";
    let log = outcome.stdout.strip_prefix(start).expect(&outcome.stdout);
    assert!(log.contains(cause), "{log}");
    assert_eq!(outcome.builds()[3], 1);
}

/// Kills the one worker in the middle of its build, and waits for it to be gone.
fn kill_compiler(dir: &TestDir, run: &Child) {
    let _pipe = dir.catch_compiler("pipe");
    let [worker] = workers_of(run)[..] else {
        panic!("one build needs one worker");
    };
    kill(worker, Signal::SIGKILL).unwrap();
    eventually("the worker end", || {
        status_of(worker).is_empty().then_some(())
    });
}

#[test]
fn a_killed_worker_is_replaced() {
    let dir = TestDir::with_builder();
    let run = dir
        .patient_builder("serial", &[dir.stalling("pipe", 1)])
        .spawn()
        .unwrap();
    kill_compiler(&dir, &run);
    dir.release(&["pipe"], run).assert_gave("1\n", [0, 1, 0, 0]);
}

#[test]
fn a_source_that_crashes_the_compiler_fails_alone() {
    let dir = TestDir::with_builder();
    let sources = ["#pragma clang __debug crash\n".to_owned(), giving(2)];
    let outcome = finish(&mut dir.builder("serial", &sources));
    assert_lost_the_first(&outcome, "the compiler crashed");
    assert!(outcome.stdout.ends_with("\n2\n"), "{}", outcome.stdout);
}

#[test]
fn a_build_that_never_ends_is_stopped() {
    let dir = TestDir::with_builder();
    let mut run = dir.clamber(&["run", "--stats", "--timeout", "0.5", "./builder", "serial"]);
    assert_lost_the_first(&finish(run.arg(dir.stalling("pipe", 1))), "time limit");
}

#[test]
fn the_hung_build_of_a_killed_process_gives_up_its_worker() {
    let dir = TestDir::with_builder();
    let script = "./builder serial \"$0\" & exec 3> pipe; kill -9 $!; ./builder serial \"$1\"";
    let mut run = dir.clamber(&RUN);
    run.args(["-j", "1", "sh", "-c", script]);
    let mut run = (run.args([dir.stalling("pipe", 1), giving(2)]).spawn()).unwrap();
    eventually("the end", || run.try_wait().unwrap());
    Outcome::from(run.wait_with_output().unwrap()).assert_gave("2\n", [0, 1, 0, 0]);
}

#[test]
fn no_worker_outlives_a_killed_launcher() {
    let dir = TestDir::with_builder();
    let mut command = dir.builder("serial", &[dir.stalling("pipe", 1)]);
    let mut run = command.env("TMPDIR", dir.path("")).spawn().unwrap();
    let _pipe = dir.catch_compiler("pipe");
    let workers = workers_of(&run);
    assert_eq!(workers.len(), 1);
    run.kill().unwrap();
    run.wait().unwrap();
    await_end(workers[0]);
}

#[test]
fn a_process_that_outlives_the_launcher_builds_natively() {
    let dir = TestDir::with_builder();
    let orphan = "while [ -e \"$1\"/clamber-* ]; do sleep 0.05; done; ./builder serial \"$0\"";
    let mut command = dir.clamber(&["run", "sh", "-c", &format!("({orphan}) & exit 3")]);
    command.arg(giving(5)).arg(dir.path(""));
    // The output ends only when the orphan does.
    let outcome = finish(command.env("TMPDIR", dir.path("")));
    assert_eq!((outcome.status, &*outcome.stdout), (Some(3), "5\n"));
}

#[test]
fn thousands_of_released_programs_call_back_or_are_abandoned() {
    let dir = TestDir::with_builder();
    let source = [giving(1)];
    finish(&mut dir.builder("crowd", &source)).assert_gave("few threads\n", [2000, 1, 0, 0]);
    finish(&mut dir.builder("abandon", &source)).assert_ended(0, &[]);
}

#[test]
fn a_forked_child_finishes_a_build_that_its_parent_began() {
    let dir = TestDir::with_builder();
    let mut command = dir.patient_builder("fork", &[dir.stalling("pipe", 1)]);
    let mut run = command.stdin(Stdio::piped()).spawn().unwrap();
    let pipe = dir.catch_compiler("pipe");
    run.stdin.take().unwrap().write_all(b"\n").unwrap();
    let mut line = String::new();
    let mut stdout = BufReader::new(run.stdout.as_mut().unwrap());
    stdout.read_line(&mut line).unwrap();
    assert_eq!(line, "forked\n");
    drop(pipe);
    dir.release(&["pipe"], run)
        .assert_gave("child: 0\n1\n", [0, 2, 0, 0]);
}

/// The builder under `clamber run`, with a layer between that and the driver.
fn disguised(dir: &TestDir, run: &[&str], variable: (&str, &str)) -> Command {
    dir.compile_layer("disguise", include_str!("disguise.c"));
    let script = "OPENCL_LAYERS=$PWD/disguise.so:$OPENCL_LAYERS exec ./builder serial \"$0\"";
    let mut command = dir.clamber(run);
    command
        .args(["sh", "-c", script, &giving(1)])
        .envs([variable]);
    command
}

#[test]
fn a_rejected_binary_is_rebuilt() {
    let dir = TestDir::with_builder();
    for (rejections, builds) in [
        ("0", [0, 1, 0, 0]),
        ("1", [0, 1, 0, 0]),
        ("2", [0, 0, 1, 0]),
    ] {
        finish(&mut disguised(&dir, &RUN, ("REJECTIONS", rejections))).assert_gave("1\n", builds);
    }
}

#[test]
fn a_device_that_workers_cannot_find_is_built_for_natively() {
    let dir = TestDir::with_builder();
    let outcome = finish(&mut disguised(&dir, &RUN, ("PLATFORM", "Unheard of")));
    outcome.assert_gave("1\n", [0, 0, 1, 0]);
    outcome.assert_ended(0, &["note: "]);
}

#[test]
fn where_workers_start_slowly_a_lone_build_is_cached_without_one() {
    let dir = TestDir::with_builder();
    for builds in [[0, 0, 1, 0], [1, 0, 0, 0]] {
        let outcome = finish(&mut disguised(
            &dir,
            &["run", "--stats"],
            ("PLATFORM", "NVIDIA CUDA"),
        ));
        outcome.assert_gave("1\n", builds);
        outcome.assert_ended(0, &["0 workers started"]);
    }
}
