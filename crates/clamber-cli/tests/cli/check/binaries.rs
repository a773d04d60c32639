//! A program that keeps its own cache of binaries.

use std::fs;
use std::process::Command;

use clamber_report::{Kind, Report};

use crate::programs::{DEVICE, finish, vendors_with_pocl};
use crate::{Outcome, TestDir, binary};

const KERNEL: &str = "\
#include \"step.h\"
#ifndef EXTRA
#define EXTRA 0
#endif
kernel void add(global int *v, global const int *zeros) {
    v[get_global_id(0)] += STEP + EXTRA;
    volatile int unused = zeros[get_global_id(0)];
}
";

/// The program in one of its modes. Its source is far from it, so only its path leads there.
struct App {
    dir: TestDir,
    far: TestDir,
    mode: &'static str,
}

impl App {
    fn new(mode: &'static str) -> Self {
        let (dir, far) = (TestDir::new(), TestDir::new());
        dir.compile_host("", include_str!("cached.c"), "cc app.c -o app");
        fs::create_dir(dir.path("include")).unwrap();
        dir.write("include/step.h", "#define STEP 3\n");
        far.write("add.cl", KERNEL);
        Self { dir, far, mode }
    }

    fn run(&self, command: &mut Command) -> Outcome {
        finish(
            command
                .arg(self.mode)
                .arg(self.far.path("add.cl"))
                .current_dir(self.dir.path(""))
                .env("TEST_DEVICE", &*DEVICE)
                .env("CLAMBER_CACHE_DIR", self.dir.path(".cache")),
        )
    }

    #[track_caller]
    fn natively_gives(&self, output: &str) {
        let outcome = self.run(&mut Command::new(self.dir.path("app")));
        assert_eq!(outcome.stdout, output, "{}", outcome.stderr);
    }

    /// Requires the output, and that a binary that was there is left as it was.
    #[track_caller]
    fn check(&self, output: &str) -> (Report, Outcome) {
        let cache = || fs::read(self.dir.path("program.bin")).ok();
        let before = cache();
        let arguments = ["check", "--report", "out.json", "./app"];
        let outcome = self.run(Command::new(binary()).args(arguments));
        assert_eq!(outcome.stdout, output, "{}", outcome.stderr);
        assert!(before.is_none() || before == cache());
        let report = serde_json::from_str(&self.dir.read("out.json")).unwrap();
        (report, outcome)
    }

    #[track_caller]
    fn is_checked_and_gives(&self, output: &str) {
        let (report, outcome) = self.check(output);
        outcome.assert_ended(66, &["unused = zeros[get_global_id(0)];"]);
        let kinds = Vec::from_iter(report.findings.iter().map(|it| it.kind));
        let found = (kinds, report.launches_checked, report.unchecked.len());
        assert_eq!(found, (vec![Kind::OutOfBounds], 1, 0), "{}", outcome.stderr);
    }

    #[track_caller]
    fn has_a_gap_and_gives(&self, output: &str) {
        let (report, outcome) = self.check(output);
        outcome.assert_ended(67, &["loaded as a binary whose source was not found"]);
        assert_eq!((report.launches_checked, report.findings.len()), (0, 0));
    }
}

#[test]
fn a_cache_that_the_checker_saw_filled_is_checked_as_it_was_built() {
    for (mode, output) in [("pieces", "13\n"), ("linked", "3\n"), ("object", "3\n")] {
        let app = App::new(mode);
        app.is_checked_and_gives(output);
        app.dir.write("include/step.h", "#define STEP 4\n");
        fs::remove_file(app.far.path("add.cl")).unwrap();
        app.is_checked_and_gives(output);
        app.natively_gives(output);
    }
}

#[test]
fn a_cache_that_was_filled_natively_is_checked() {
    for mode in ["embedded", "file", "linked"] {
        let app = App::new(mode);
        app.natively_gives("3\n");
        app.is_checked_and_gives("3\n");
        // What was found is remembered.
        fs::remove_file(app.far.path("add.cl")).unwrap();
        app.is_checked_and_gives("3\n");
    }
}

#[test]
fn a_source_that_changed_since_the_binary_was_built_is_not_taken_for_it() {
    let app = App::new("file");
    app.natively_gives("3\n");
    app.dir.write("include/step.h", "#define STEP 4\n");
    app.has_a_gap_and_gives("3\n");
}

#[test]
fn a_source_that_differs_only_in_its_local_memory_is_not_taken_either() {
    let app = App::new("file");
    let source = |length: u32| {
        format!(
            "kernel void add(global int *v, global const int *zeros) {{
                 volatile local int t[{length}];
                 t[get_local_id(0)] = 3;
                 v[get_global_id(0)] = t[get_local_id(0)];
             }}"
        )
    };
    app.far.write("add.cl", source(64));
    app.natively_gives("3\n");
    app.far.write("add.cl", source(256));
    app.has_a_gap_and_gives("3\n");
}

#[test]
fn a_binary_without_a_source_runs_and_is_a_gap_until_it_is_rebuilt() {
    let app = App::new("pieces");
    app.natively_gives("13\n");
    app.has_a_gap_and_gives("13\n");
    fs::remove_file(app.dir.path("program.bin")).unwrap();
    app.is_checked_and_gives("13\n");
}

#[test]
fn a_second_run_compiles_no_source_though_the_driver_has_no_cache() {
    let app = App::new("pieces");
    let sources_compiled = || {
        let mut command = Command::new(binary());
        command.args(["check", "env", "TEST_DEVICE=Portable Computing Language"]);
        command.args(["POCL_KERNEL_CACHE=0", "POCL_DEBUG=llvm", "./app"]);
        command.env("OCL_ICD_VENDORS", vendors_with_pocl());
        let outcome = app.run(command.env("OCL_ICD_FILENAMES", ""));
        assert_eq!(outcome.stdout, "13\n", "{}", outcome.stderr);
        outcome.assert_ended(66, &["unused = zeros[get_global_id(0)];"]);
        outcome.stderr.matches("building from sources").count()
    };
    assert!(sources_compiled() >= 2);
    assert_eq!(sources_compiled(), 0);
}
