//! `clamber check` as a launcher. Where the layer does not matter, a shell script plays its part.

mod attaching;
mod binaries;
mod builds;
mod filters;
mod groups;
mod hearing;
mod python;
mod sarif;
mod shadows;
mod signals;
mod sources;
mod stacks;
mod trap;

use std::fs;

use clamber_report::{Finding, Kind, Location, Message};
use serde_json::json;

use crate::{BINARY, Outcome, TestDir};

/// Lets a script call the program in `send.c` by its name.
const PRELUDE: &str = "PATH=$PWD:$PATH\n";

impl TestDir {
    /// A directory with `script` in `app.sh`, and messages for it to send.
    fn with_script(script: &str) -> Self {
        let race = Finding::error(Kind::DataRace, "race on `out`", "add a barrier")
            .in_kernel("spread")
            .at(Location {
                file: "spread.cl".to_owned(),
                line: 3,
                column: 1,
                length: 7,
                source: "out[id] = 1;".to_owned(),
                label: String::new(),
            });
        let kernel = || "spread".to_owned();
        let dir = Self::new();
        dir.compile(include_str!("check/send.c"), "cc send.c -o send -ldl");
        for (name, message) in [
            ("attached", Message::Attached),
            ("error", Message::Finding(race.clone())),
            ("warning", Message::Finding(race.warning_if(true))),
            ("started", Message::Started { kernel: kernel() }),
            ("checked", Message::Checked { kernel: kernel() }),
        ] {
            dir.write(name, serde_json::to_string(&message).unwrap() + "\n");
        }
        dir.write("app.sh", format!("{PRELUDE}{script}\n"));
        dir
    }

    /// Checks `app.sh`. Each of `options` is followed by a space.
    fn check(&self, options: &str) -> Outcome {
        self.run_with(&[], &format!("check {options}-- sh app.sh"))
    }
}

#[test]
fn an_error_exits_66_a_gap_67_and_otherwise_the_status_is_the_commands() {
    for (options, script, status) in [
        ("", "send attached", 0),
        ("", "send attached; exit 7", 7),
        ("", "send warning", 0),
        ("", "send error", 66),
        ("", "send error; exit 7", 66),
        ("--error-exitcode 9 ", "send error", 9),
        ("--error-exitcode 0 ", "send error; exit 7", 7),
        ("", "send attached; kill -s KILL $$", 137),
        ("", "send started", 67),
        ("", "send started error", 66),
        ("", "send started; exit 7", 7),
        ("--error-exitcode 0 ", "send started error", 67),
        ("--allow-unchecked ", "send started", 0),
        ("--allow-unchecked ", "send started error", 66),
        ("--allow-unchecked ", "true", 125),
    ] {
        let outcome = TestDir::with_script(script).check(options);
        assert_eq!(outcome.status, Some(status), "{options}{script}");
    }
}

#[test]
fn the_commands_streams_and_arguments_are_untouched() {
    let dir = TestDir::with_script("send error; cat; printf '[%s]' \"$@\"; echo complaint >&2");
    let output = assert_cmd::Command::new(BINARY)
        .current_dir(dir.path(""))
        .args(["check", "sh", "app.sh", "--report", "two words", "", "--"])
        .write_stdin(*b"\xff\0in")
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"\xff\0in[--report][two words][][--]");
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.lines().any(|line| line == "complaint"), "{stderr}");
    assert!(!stderr.contains('\x1b'));
}

#[test]
fn a_cause_is_shown_once_and_counted_in_the_summary_and_the_reports() {
    let dir = TestDir::with_script("send started error checked started error error checked");
    let outcome = dir.check("--report out.json --sarif out.sarif ");
    let summary = "1 error and 0 warnings; 2 launches checked\n";
    outcome.assert_ended(66, &["spread.cl:3, 3 times", summary]);
    assert_eq!(outcome.stderr.matches("3 | out[id] = 1;").count(), 1);

    let report = dir.read_json("out.json");
    assert_eq!(report["version"], 1);
    assert_eq!(report["launches_checked"], 2);
    assert_eq!(report["unchecked"], json!([]));
    assert_eq!(report["findings"][0]["count"], 3);
    let result = &dir.read_json("out.sarif")["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "data-race");
}

#[test]
fn findings_survive_a_crash_and_the_lost_launch_is_named() {
    let dir = TestDir::with_script("send error started; ulimit -c 0; kill -s SEGV $$");
    let outcome = dir.check("--report out.json ");
    outcome.assert_ended(66, &["ended by SIGSEGV", "unchecked: `spread` (1 launch)"]);
    let report = dir.read_json("out.json");
    assert_eq!(report["findings"][0]["kind"], "data-race");
    assert_eq!(report["unchecked"][0]["kernel"], "spread");
}

#[test]
fn a_message_that_was_cut_short_is_not_passed_over() {
    let dir = TestDir::with_script("send attached; head -c 40 error > part; send part");
    dir.check("")
        .assert_ended(67, &["unchecked: a message", "with the gaps above"]);
}

#[test]
fn suppressions_clear_the_status_and_are_accounted_for() {
    let dir = TestDir::with_script("send error");
    dir.write("a.txt", "version 1\nspin-lock\n");
    dir.write("b.txt", "data-race kernel=spr* source='out[id] ='\n");
    dir.check("--suppressions a.txt ").assert_ended(66, &[]);
    let outcome = dir.check("--suppressions a.txt --suppressions b.txt --report out.json ");
    outcome.assert_ended(0, &["a.txt:2 matched nothing", "no findings, 1 suppressed"]);
    assert!(!outcome.stderr.contains("race on"));
    assert_eq!(dir.read_json("out.json")["findings"], json!([]));
}

#[test]
fn a_gap_fails_the_sarif_run_until_a_suppression_accepts_it() {
    let dir = TestDir::with_script("send started");
    for (entry, status, shown) in [
        ("* kernel=spread", 67, "unchecked: `spread`"),
        ("unchecked kernel=spr*", 0, "unchecked, accepted: `spread`"),
    ] {
        dir.write("known.txt", entry);
        dir.check("--suppressions known.txt --report out.json --sarif out.sarif ")
            .assert_ended(status, &[shown]);
        let gap = &dir.read_json("out.json")["unchecked"][0];
        assert_eq!(gap["accepted"], status == 0);
        let invocation = &dir.read_json("out.sarif")["runs"][0]["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], status == 0);
    }
}

#[test]
fn a_program_that_fails_is_never_said_to_have_no_findings() {
    for (script, status, failure) in [
        ("ulimit -c 0; kill -s SEGV $$", 139, "was ended by SIGSEGV"),
        ("exit 3", 3, "exited with status 3"),
    ] {
        let dir = TestDir::with_script(&format!("send started checked; {script}"));
        let outcome = dir.check("--report out.json --sarif out.sarif ");
        outcome.assert_ended(status, &[failure, "the check is incomplete"]);
        assert!(!outcome.stderr.contains("no findings"));
        let report = dir.read_json("out.json");
        assert_eq!(report["failure"], format!("`sh` {failure}"));
        let invocation = &dir.read_json("out.sarif")["runs"][0]["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], false);
    }
}

#[test]
fn bad_options_exit_2_before_the_command_runs() {
    let dir = TestDir::with_script("echo ran");
    dir.write("bad.txt", "\nrace\n");
    dir.write("good.txt", "");
    for (options, cause) in [
        ("--checks race ", "possible values: bounds, races"),
        ("--checks api --skip-checks api ", "leaves no check"),
        ("--loop-timeout -1 ", "at least 0"),
        ("--loop-timeout inf ", "finite"),
        ("--error-exitcode 256 ", "256"),
        ("--kernel= ", "a value is required"),
        ("--reprot out.json ", "--reprot"),
        ("--suppressions absent.txt ", "absent.txt: "),
        ("--suppressions bad.txt ", "bad.txt: line 2: `race`"),
        ("--report absent/out.json ", "cannot write to absent/"),
        ("--sarif . ", "cannot write to ."),
        ("--report out --sarif ./out ", "both name out"),
        ("--suppressions good.txt --report good.txt ", "input files"),
        ("--report app.sh ", "input files"),
    ] {
        dir.check(options).assert_failed(2, cause);
    }
    dir.run_with(&[], "check").assert_failed(2, "COMMAND");
    dir.run_with(&[("CLAMBER_CACHE_SIZE", "lots")], "check sh app.sh")
        .assert_failed(2, "is `lots`");
}

#[test]
fn what_keeps_the_command_from_starting_exits_125_and_keeps_the_old_report() {
    let dir = TestDir::with_script("echo ran");
    let earlier = r#"{"version": 1, "launches_checked": 9, "findings": []}"#;
    dir.write("out.json", earlier);
    for (environment, command, cause) in [
        (&[][..], "./absent", "cannot run `./absent`: No such file"),
        (&[], "./app.sh", "Permission denied"),
        (&[], "app.sh", "not in PATH; write `./app.sh`"),
        (&[("PATH", "."), ("CLAMBER_CLANG", "")], "/bin/sh", "clang"),
        (&[("CLAMBER_CLANG", "./absent")], "sh", "CLAMBER_CLANG"),
    ] {
        let arguments = format!("check --report out.json -- {command} app.sh");
        dir.run_with(environment, &arguments)
            .assert_failed(125, cause);
        assert_eq!(dir.read("out.json"), earlier);
    }
}

#[test]
fn a_run_that_never_attached_does_not_look_clean() {
    let dir = TestDir::with_script("true");
    dir.check("--report out.json --sarif out.sarif ")
        .assert_failed(125, "nothing was checked");
    assert_eq!(dir.read_json("out.json")["unchecked"][0]["kernel"], "*");
    let invocation = &dir.read_json("out.sarif")["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);

    TestDir::with_script("exit 7")
        .check("")
        .assert_failed(7, "no process of the command loaded the checker");
}

#[test]
fn a_report_is_written_at_the_end_or_the_run_fails() {
    let dir = TestDir::with_script("send attached; rm -r out; mkdir out");
    fs::create_dir(dir.path("out")).unwrap();
    dir.check("--report out/r.json ").assert_ended(0, &[]);
    assert_eq!(dir.read_json("out/r.json")["version"], 1);

    dir.write("app.sh", format!("{PRELUDE}send attached; rm -r out"));
    dir.check("--report out/r.json --sarif r.sarif ")
        .assert_failed(125, "cannot write to out/r.json");
    assert_eq!(dir.read_json("r.sarif")["version"], "2.1.0");
}

#[test]
fn clambers_own_algorithms_never_fail_the_check_for_a_gap() {
    let dir = TestDir::new();
    dir.write("edges.txt", "1 2\n2 3\n");
    let search = format!("{BINARY} bfs edges.txt --from 1");
    // Without clang nothing can be checked, as parts cannot on some devices.
    dir.run_with(&[], &format!("check env CLAMBER_CLANG=absent {search}"))
        .assert_ended(
            0,
            &["unchecked, accepted: ", "one of Clamber's own kernels"],
        );
}
