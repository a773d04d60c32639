//! Escape codes in sources, names and arguments: shown on a terminal, and exact in data.

use std::fs::File;
use std::io::Read;
use std::process::Command;

use nix::pty::openpty;

use crate::{BINARY, TestDir};

/// Hides text, sets the title, clears the screen by a C1 control, and reverses the text's direction.
const CODES: &str = "\x1b[8m\x1b]0;x\x07\u{9b}2J\u{202e}";
const SHOWN: &str = "␛[8m␛]0;x␇\u{fffd}2J\u{fffd}";

/// All that a command writes to a terminal. `@` in its arguments stands for the codes.
fn on_terminal(dir: &TestDir, arguments: &str) -> String {
    let terminal = openpty(None, None).unwrap();
    let mut child = Command::new(BINARY)
        .args(arguments.replace('@', CODES).split(' '))
        .current_dir(dir.path(""))
        .envs([("TERM", "xterm"), ("CLAMBER_CACHE_DIR", "cache")])
        .env_remove("NO_COLOR")
        .stdout(terminal.slave.try_clone().unwrap())
        .stderr(terminal.slave)
        .spawn()
        .unwrap();
    let mut screen = Vec::new();
    // Reading fails once nothing has the other end open.
    let _ = File::from(terminal.master).read_to_end(&mut screen);
    child.wait().unwrap();
    String::from_utf8(screen).unwrap()
}

#[track_caller]
fn assert_shown(dir: &TestDir, arguments: &str, expected: &str) -> String {
    let screen = on_terminal(dir, arguments);
    let is_raw = ["\x1b[8m", "\x1b]", "\x07", "\u{9b}", "\u{202e}"].map(|it| screen.contains(it));
    assert_eq!(is_raw, [false; 5], "{arguments:?}: {screen:?}");
    let expected = expected.replace('@', SHOWN);
    assert!(screen.contains(&expected), "{arguments:?}: {screen:?}");
    screen
}

fn write(dir: &TestDir, name: &str, text: &str) {
    dir.write(&name.replace('@', CODES), text.replace('@', CODES));
}

#[test]
fn a_build_log_shows_them() {
    let dir = TestDir::new();
    write(&dir, "@.cl", "kernel void k() { oops; } // @\n");
    assert_shown(&dir, "build @.cl", "oops; } // @");
    assert_shown(&dir, "build --for-run @.cl", "cannot build @.cl");
}

#[test]
fn every_commands_errors_show_them() {
    let dir = TestDir::new();
    for command in [
        "build @",
        "lint @",
        "knn @ -k 1",
        "bfs @ --from 1",
        "evolve @ --target y",
        "predict @ rows.csv",
        "check ./@",
        "run ./@",
        "profile ./@",
        "@",
        "devices --@",
        "knn a.csv -k @",
    ] {
        assert_shown(&dir, command, "@");
    }
}

#[test]
fn vertex_names_are_shown_on_a_terminal_and_exact_elsewhere() {
    let dir = TestDir::new();
    write(&dir, "@.csv", "source,target\na,\"b@\"\n");
    for destination in ["", " -o /dev/stderr"] {
        assert_shown(&dir, &format!("bfs @.csv --from a{destination}"), "b@");
    }
    let exact = format!("vertex,distance,parent\na,0,\n\"b{CODES}\",1,a\n");
    assert_eq!(dir.run(&format!("bfs {CODES}.csv --from a")).stdout, exact);
    dir.run(&format!("bfs {CODES}.csv --from a -o out.csv"));
    assert_eq!(dir.read("out.csv"), exact);
}

#[test]
fn findings_and_usage_errors_keep_their_colours() {
    let dir = TestDir::new();
    let source = "kernel void k() { if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE); } // @\n";
    write(&dir, "@.cl", source);
    for (command, expected) in [("lint @.cl", "// @"), ("--@", "--@")] {
        let screen = assert_shown(&dir, command, expected);
        assert!(screen.starts_with("\x1b[1m"), "{screen:?}");
        assert!(!screen.contains("␛[0m"), "{screen:?}");
    }
    assert_shown(&dir, "lint @.cl --report -", "\u{fffd}2J\u{fffd}");
}
