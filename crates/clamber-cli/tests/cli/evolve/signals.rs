//! A search that is interrupted.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::openpty;
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use serde_json::Value;

use super::SEARCH;
use crate::{BINARY, Desk};

const MOMENT: Duration = Duration::from_millis(20);

/// Starts a long search, and waits until it has a handler for the last of its signals.
fn start(desk: &Desk, options: &str) -> Child {
    start_by(
        Command::new(BINARY)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
        desk,
        options,
    )
}

fn start_by(command: &mut Command, desk: &Desk, options: &str) -> Child {
    let mut child = command
        .current_dir(desk.path(""))
        .args(format!("{SEARCH} --time 300 {options}").split(' '))
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        if is_in_mask(&child, "SigCgt:", Signal::SIGTERM) {
            break;
        }
        sleep(MOMENT);
    }
    sleep(MOMENT);
    child
}

fn is_in_mask(child: &Child, field: &str, signal: Signal) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let mask = status.lines().find_map(|it| it.strip_prefix(field));
    u64::from_str_radix(mask.unwrap().trim(), 16).unwrap() >> (signal as u32 - 1) & 1 == 1
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn the_first_signal_keeps_the_whole_result() {
    // One signal comes as the driver starts, and the others when the search is likely under way.
    for (signal, moments) in [
        (Signal::SIGTERM, 0),
        (Signal::SIGINT, 75),
        (Signal::SIGHUP, 75),
    ] {
        let desk = Desk::with_table(60);
        let child = start(&desk, "--json -o m.json --checkpoint c.json");
        sleep(MOMENT * moments);
        send(&child, signal);
        let output = child.wait_with_output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() && notes.contains("interrupted"),
            "{notes}"
        );

        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(result["stopped"], "interrupted");
        let saved = desk.run("predict m.json --export sympy").stdout;
        assert_eq!(result["best"]["formula"], saved.trim());
        let resumed = desk.evolve("--resume c.json --generations 1");
        assert_eq!(resumed["front"], result["front"]);
    }
}

#[test]
fn a_later_signal_ends_a_command_that_is_stuck() {
    // Its predictions overfill a pipe that nobody reads.
    let desk = Desk::with_table(30_000);
    mkfifo(&desk.path("pipe"), Mode::S_IRWXU).unwrap();
    let mut both_ways = File::options();
    let _pipe = both_ways.read(true).write(true).open(desk.path("pipe"));
    let mut child = start(&desk, "--predictions pipe");
    while child.try_wait().unwrap().is_none() {
        send(&child, Signal::SIGINT);
        sleep(MOMENT);
    }
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGINT as i32));
}

#[test]
fn the_files_are_written_though_the_terminal_is_gone() {
    let desk = Desk::with_table(60);
    let terminal = openpty(None, None).unwrap();
    fcntl(&terminal.master, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
    let mut command = Command::new(BINARY);
    command
        .stdout(terminal.slave.try_clone().unwrap())
        .stderr(terminal.slave);
    let mut child = start_by(&mut command, &desk, "-o m.json --predictions p.csv");
    drop(terminal.master);
    while child.try_wait().unwrap().is_none() {
        send(&child, Signal::SIGHUP);
        sleep(MOMENT * 5);
    }
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(desk.run("predict m.json t.csv").stdout.lines().count(), 61);
    assert_eq!(desk.read("p.csv").lines().count(), 61);
}

#[test]
fn a_hangup_does_not_stop_a_search_under_nohup() {
    let desk = Desk::with_table(60);
    let mut command = Command::new("nohup");
    command.arg(BINARY).stdout(Stdio::piped());
    let child = start_by(&mut command, &desk, "--json --generations 20");
    send(&child, Signal::SIGHUP);
    let result: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["stopped"], "generations");
}
