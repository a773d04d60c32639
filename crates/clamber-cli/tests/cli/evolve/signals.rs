//! A search that is interrupted.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::openpty;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};
use serde_json::Value;

use super::SEARCH;
use crate::processes::eventually;
use crate::{BINARY, TestDir};

/// Starts a long search, and waits until it loads a driver, which it does once it defers signals.
fn start(command: &mut Command, dir: &TestDir, options: &str) -> Child {
    let mut child = command
        .env("TERM", "xterm")
        .current_dir(dir.path(""))
        .args(format!("{SEARCH} --time 300 {options}").split(' '))
        .spawn()
        .unwrap();
    eventually("a driver being loaded", || {
        let maps = fs::read_to_string(format!("/proc/{}/maps", child.id())).unwrap();
        (maps.contains("libOpenCL") || child.try_wait().unwrap().is_some()).then_some(())
    });
    child
}

/// A terminal's two ends: the one that shows the output, and the child's.
fn terminal() -> (File, OwnedFd) {
    let ends = openpty(None, None).unwrap();
    for end in [&ends.master, &ends.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
    }
    (ends.master.into(), ends.slave)
}

/// Reads a terminal until it shows `text`.
#[track_caller]
fn await_text(screen: &mut File, text: &str) {
    let mut shown = Vec::new();
    let mut bytes = [0; 4096];
    while !String::from_utf8_lossy(&shown).contains(text) {
        // Reading fails once the child has closed its end.
        let count = screen.read(&mut bytes).unwrap_or(0);
        assert!(count > 0, "no `{text}` in {}", shown.escape_ascii());
        shown.extend(&bytes[..count]);
    }
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

#[test]
fn the_first_signal_keeps_the_whole_result() {
    // One signal comes as the driver starts, and the others once the search shows its progress.
    for (signal, progress) in [
        (Signal::SIGTERM, ""),
        (Signal::SIGINT, "generation"),
        (Signal::SIGHUP, "generation"),
    ] {
        let dir = TestDir::with_table(60);
        let (mut screen, stderr) = terminal();
        let child = start(
            Command::new(BINARY).stdout(Stdio::piped()).stderr(stderr),
            &dir,
            "--json -o m.json --checkpoint c.json",
        );
        await_text(&mut screen, progress);
        send(&child, signal);
        await_text(&mut screen, "interrupted");
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());

        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(result["stopped"], "interrupted");
        let saved = dir.run("predict m.json --export sympy").stdout;
        assert_eq!(result["best"]["formula"], saved.trim());
        let resumed = dir.evolve("--resume c.json --generations 1");
        assert_eq!(resumed["front"], result["front"]);
    }
}

#[test]
fn a_signal_to_the_whole_group_spares_the_first_build() {
    let dir = TestDir::with_table(60);
    let mut command = Command::new(BINARY);
    command.process_group(0).stdout(Stdio::null());
    command.env("POCL_CACHE_DIR", dir.path("pocl"));
    command.env("CLAMBER_CACHE_DIR", dir.path("cache"));
    let mut child = start(&mut command, &dir, "-o m.json");
    // A hangup may be repeated, so one reaches each step of the build and each linker.
    let status = loop {
        killpg(Pid::from_raw(child.id() as i32), Signal::SIGHUP).unwrap();
        std::thread::sleep(Duration::from_millis(5));
        if let Some(status) = child.try_wait().unwrap() {
            break status;
        }
    };
    assert_eq!(status.code(), Some(0));
    assert_eq!(dir.run("predict m.json t.csv").stdout.lines().count(), 61);
}

#[test]
fn a_signal_ends_a_command_that_is_still_reading() {
    let dir = TestDir::new();
    mkfifo(&dir.path("t.csv"), Mode::S_IRWXU).unwrap();
    let mut command = Command::new(BINARY);
    command.current_dir(dir.path("")).args(SEARCH.split(' '));
    let mut child = command.spawn().unwrap();
    // This returns once the command has opened the other end.
    let _pipe = File::create(dir.path("t.csv")).unwrap();
    send(&child, Signal::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGTERM as i32));
}

#[test]
fn a_later_signal_ends_a_command_that_is_stuck() {
    // Its predictions overfill a pipe that nobody reads.
    let dir = TestDir::with_table(30_000);
    mkfifo(&dir.path("pipe"), Mode::S_IRWXU).unwrap();
    let mut both_ways = File::options();
    let _pipe = both_ways.read(true).write(true).open(dir.path("pipe"));
    let (mut screen, stderr) = terminal();
    let mut child = start(
        Command::new(BINARY).stdout(Stdio::null()).stderr(stderr),
        &dir,
        "--predictions pipe",
    );
    await_text(&mut screen, "generation");
    let status = eventually("the command end", || {
        send(&child, Signal::SIGINT);
        child.try_wait().unwrap()
    });
    assert_eq!(status.signal(), Some(Signal::SIGINT as i32));
}

#[test]
fn the_files_are_written_though_the_terminal_is_gone() {
    let dir = TestDir::with_table(60);
    let (mut screen, output) = terminal();
    let mut command = Command::new(BINARY);
    command.stdout(output.try_clone().unwrap()).stderr(output);
    let mut child = start(&mut command, &dir, "-o m.json --predictions p.csv");
    drop(command);
    await_text(&mut screen, "generation");
    drop(screen);
    // One comes from the shell, and one from the terminal.
    send(&child, Signal::SIGHUP);
    send(&child, Signal::SIGHUP);
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(dir.run("predict m.json t.csv").stdout.lines().count(), 61);
    assert_eq!(dir.read("p.csv").lines().count(), 61);
}

#[test]
fn a_hangup_does_not_stop_a_search_under_nohup() {
    let dir = TestDir::with_table(60);
    let mut command = Command::new("nohup");
    command.arg(BINARY).stdout(Stdio::piped());
    let child = start(&mut command, &dir, "--json --generations 20");
    send(&child, Signal::SIGHUP);
    let result: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["stopped"], "generations");
}
