//! Commands that are interrupted, or that take long.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::programs::python;
use crate::{BINARY, TestDir};

/// A check of `app.sh` that is under way. Its standard input stays open until this is dropped.
struct Run {
    clamber: Child,
    stderr: BufReader<ChildStderr>,
}

impl Run {
    /// `signals` is an option of `env`, since tests in the background inherit an ignored SIGINT.
    fn start(dir: &TestDir, signals: &str) -> Self {
        let mut clamber = Command::new("env")
            .current_dir(dir.path(""))
            // A killed `clamber` leaves its temporary directory behind.
            .env("TMPDIR", dir.path(""))
            .env("CLAMBER_CHECK_LONG_LAUNCH", "0")
            .args([signals, BINARY])
            .args("check --report out.json -- sh app.sh".split(' '))
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let stderr = BufReader::new(clamber.stderr.take().unwrap());
        Self { clamber, stderr }
    }

    #[track_caller]
    fn await_line(&mut self, part: &str) {
        let mut lines = self.stderr.by_ref().lines();
        assert!(lines.any(|line| line.unwrap().contains(part)), "{part}");
    }

    fn send(&self, signal: Signal) {
        kill(Pid::from_raw(self.clamber.id() as i32), signal).unwrap();
    }

    fn status(&mut self) -> Option<i32> {
        // `wait` would close it first.
        let stdin = self.clamber.stdin.take();
        let status = self.clamber.wait().unwrap();
        self.clamber.stdin = stdin;
        status.code()
    }
}

const DEFAULTS: &str = "--default-signal";

#[test]
fn a_signal_reaches_the_command_and_the_report_is_still_written() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let dir = TestDir::with_script("send started warning; exec cat");
        let mut run = Run::start(&dir, DEFAULTS);
        // The command is still running, so this also shows that findings come as they occur.
        run.await_line("race on `out`");
        run.send(signal);
        assert_eq!(run.status(), Some(128 + signal as i32));
        let report = dir.read_json("out.json");
        assert_eq!(report["findings"][0]["kind"], "data-race");
        assert_eq!(report["unchecked"][0]["kernel"], "spread");
    }
}

#[test]
fn a_signal_that_was_ignored_stays_ignored() {
    let dir = TestDir::with_script("send warning; kill -s HUP $$; read status; exit $status");
    let mut run = Run::start(&dir, "--ignore-signal=HUP,CHLD");
    run.await_line("race on `out`");
    run.send(Signal::SIGHUP);
    writeln!(run.clamber.stdin.as_ref().unwrap(), "7").unwrap();
    assert_eq!(run.status(), Some(7));
}

#[test]
fn a_command_that_is_stuck_in_a_kernel_is_killed_by_a_second_signal() {
    let dir = TestDir::with_script("trap '' INT; exec send started warning wait");
    let mut run = Run::start(&dir, DEFAULTS);
    run.await_line("race on `out`");
    run.send(Signal::SIGINT);
    run.await_line("still running: `spread`; interrupt again");
    assert_eq!(dir.read_json("out.json")["findings"][0]["count"], 1);
    run.send(Signal::SIGINT);
    assert_eq!(run.status(), Some(137));
}

#[test]
fn the_command_does_not_outlive_a_killed_clamber() {
    let dir = TestDir::with_script("send warning; exec cat");
    let mut run = Run::start(&dir, DEFAULTS);
    run.await_line("race on `out`");
    run.send(Signal::SIGKILL);
    assert_eq!(run.status(), None);
    // The pipe ends only when the command has.
    run.stderr.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_long_launch_is_named_once_and_runs_on() {
    let dir = TestDir::with_script("exec send started wait checked");
    let mut run = Run::start(&dir, DEFAULTS);
    run.await_line("`spread` is still running after 0 s; if it is stuck, `--loop-timeout");
    assert_eq!(run.clamber.wait().unwrap().code(), Some(0));
    let mut rest = String::new();
    run.stderr.read_to_string(&mut rest).unwrap();
    assert!(
        rest.ends_with("1 launch checked\n") && !rest.contains("running"),
        "{rest}"
    );
}

#[test]
fn a_daemon_is_not_waited_for_and_is_a_gap() {
    let dir = TestDir::with_script("send attached; exec 3<&0; (setsid cat <&3 &)");
    let mut run = Run::start(&dir, DEFAULTS);
    run.await_line("unchecked: `cat` was left running");
    assert_eq!(run.status(), Some(67));
}

#[test]
fn on_a_terminal_ctrl_c_arrives_once_and_findings_have_colour() {
    let dir = TestDir::with_script("send warning; exec \"$1\" count_interrupts.py");
    dir.write("count_interrupts.py", include_str!("count_interrupts.py"));
    dir.write("press_ctrl_c.py", include_str!("press_ctrl_c.py"));
    let output = Command::new(python())
        .current_dir(dir.path(""))
        .env("TERM", "xterm")
        .env_remove("NO_COLOR")
        .args(["press_ctrl_c.py", BINARY, "check", "sh", "app.sh"])
        .arg(python())
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&output.stdout);
    assert!(shown.contains("interrupts: 1"), "{output:?}");
    assert!(shown.contains("\x1b[") && shown.contains("1 warning"));
}
