//! Where checked kernels are built, and what comes of a compiler that crashes or never ends.

use std::fs;
use std::process::Command;

use clamber_report::{Kind, Report};

use crate::programs::{finish, vendors_with_pocl};
use crate::{TestDir, binary};

/// With a time limit every build goes to a worker, whatever the driver.
const IN_WORKERS: &str = "check --build-timeout 600";

const BOTH: [Kind; 2] = [Kind::OutOfBounds, Kind::DataRace];

/// `many_kernels.c` on PoCL, with caches of its own, and with `compiler.c` in its processes.
struct App(TestDir);

struct Run {
    report: Report,
    /// A letter for each checked source that was compiled, sorted: `p` in the program, `w` in a worker.
    builds: String,
    stderr: String,
}

impl App {
    fn new() -> Self {
        let dir = TestDir::new();
        dir.compile_host("", include_str!("many_kernels.c"), "cc app.c -o app");
        let shim = "cc compiler.c -o compiler.so -shared -fPIC";
        dir.compile(include_str!("compiler.c"), shim);
        Self(dir)
    }

    /// `tool` has the arguments of `clamber`. The caller adds those of `env`.
    fn command(&self, tool: &str) -> Command {
        let dir = &self.0;
        dir.write("builds", "");
        let words = tool.split(' ').map(|word| match word {
            "clamber" => binary(),
            _ => word.into(),
        });
        let mut command = Command::new(binary());
        command
            .current_dir(dir.path(""))
            .args(words)
            .args(["--report", "out.json", "env", "LD_PRELOAD=./compiler.so"])
            .env("TEST_DEVICE", "Portable Computing Language")
            .env("OCL_ICD_VENDORS", vendors_with_pocl())
            .env("OCL_ICD_FILENAMES", "")
            .env("POCL_CACHE_DIR", dir.path("pocl"))
            .env("CLAMBER_CACHE_DIR", dir.path("cache"));
        command
    }

    /// `variables` are those of `compiler.c`. Requires the program's results.
    #[track_caller]
    fn run(&self, tool: &str, variables: &[&str], mode: &str, kernels: usize) -> Run {
        let (dir, app) = (&self.0, ["./app", mode, &kernels.to_string()]);
        let outcome = finish(self.command(tool).args(variables).args(app));
        let results = String::from_iter((0..kernels).map(|it| format!("{}\n", 10 * it + 1)));
        assert_eq!(outcome.stdout, results, "{}", outcome.stderr);
        let mut builds = fs::read(dir.path("builds")).unwrap();
        builds.sort_unstable();
        Run {
            report: serde_json::from_str(&dir.read("out.json")).unwrap(),
            builds: String::from_utf8(builds).unwrap(),
            stderr: outcome.stderr,
        }
    }
}

impl Run {
    /// Requires just these findings in each kernel, and just these gaps.
    #[track_caller]
    fn found(&self, kinds: &[Kind], kernels: usize, gaps: &[&str]) -> &Self {
        let Self { report, stderr, .. } = self;
        assert_eq!(report.findings.len(), kinds.len() * kernels, "{stderr}");
        for kind in kinds {
            let found = report.findings.iter().filter(|it| it.kind == *kind);
            assert_eq!(found.count(), kernels, "{stderr}");
        }
        let reasons = Vec::from_iter(report.unchecked.iter().map(|it| it.reason.as_str()));
        assert_eq!(reasons, gaps, "{stderr}");
        self
    }
}

#[test]
fn a_lone_build_on_pocl_needs_no_worker() {
    let run = App::new().run("check --build-jobs 2", &[], "serial", 2);
    assert_eq!(run.found(&BOTH, 2, &[]).builds, "pp");
}

#[test]
fn kernels_that_threads_need_at_once_are_built_at_once() {
    let run = App::new().run("check --build-jobs 2", &["TOGETHER=3"], "threads", 3);
    assert_eq!(run.found(&BOTH, 3, &[]).builds, "pww");
}

#[test]
fn without_workers_the_program_builds() {
    let run = App::new().run(&format!("{IN_WORKERS} --build-jobs 0"), &[], "threads", 2);
    assert_eq!(run.found(&BOTH, 2, &[]).builds, "pp");
}

#[test]
fn what_a_worker_built_or_linked_is_cached() {
    for (mode, first) in [("serial", "w"), ("linked", "ww")] {
        let app = App::new();
        for builds in [first, ""] {
            let run = app.run(IN_WORKERS, &[], mode, 1);
            assert_eq!(run.found(&BOTH, 1, &[]).builds, builds);
        }
    }
}

#[test]
fn a_dump_begins_with_what_is_left_to_the_device() {
    let app = App::new();
    let dump = |directory| {
        let elsewhere = ["sh", "-c", "mkdir below && cd below && ../app serial 1"];
        let mut command = app.command("check");
        command.arg("LD_PRELOAD=").args(elsewhere);
        finish(command.env("CLAMBER_CHECK_DUMP", directory)).stderr
    };
    assert!(dump("app/dump").contains("cannot make \"app/dump\", which CLAMBER_CHECK_DUMP names"));
    dump("dump");
    let files = fs::read_dir(app.0.path("dump")).unwrap();
    let texts = files.map(|it| fs::read_to_string(it.unwrap().path()).unwrap());
    let all = String::from_iter(texts);
    let checked = Vec::from_iter(all.lines().filter(|it| it.starts_with("// Checked in")));
    let expected = "// Checked in \"out\": bounds, races, which bytes are used";
    assert_eq!(checked, [expected]);
}

#[test]
fn a_program_that_ends_during_a_build_leaves_no_workers_directory() {
    let app = App::new();
    let temporary = app.0.path("tmp");
    fs::create_dir(&temporary).unwrap();
    let script = "./app serial 1 & until grep -q w builds; do sleep 0.1; done; ls tmp; kill $!";
    let mut command = app.command(IN_WORKERS);
    command.args(["FAULT=hang-always", "sh", "-c", script]);
    let outcome = finish(command.env("TMPDIR", &temporary));
    assert!(
        outcome.stdout.contains("clamber-worker-"),
        "{}",
        outcome.stderr
    );
    assert_eq!(fs::read_dir(temporary).unwrap().count(), 0);
}

#[test]
fn the_checker_keeps_its_workers_under_run() {
    let run = App::new().run(&format!("run clamber {IN_WORKERS}"), &[], "serial", 1);
    assert_eq!(run.found(&BOTH, 1, &[]).builds, "w");
}

#[test]
fn a_compiler_that_crashes_leaves_bounds_and_a_gap() {
    let gap = "only its bounds were checked, because the driver cannot build it with checks: \
               the compiler crashed";
    let run = App::new().run(IN_WORKERS, &["FAULT=crash"], "serial", 1);
    run.found(&[Kind::OutOfBounds], 1, &[gap]);
}

#[test]
fn a_compiler_that_never_ends_leaves_the_programs_own_kernel_and_a_gap() {
    let gap = "the driver cannot build it with checks: the compiler was stopped at the time limit \
               of 500ms, which `--build-timeout` raises";
    let run = App::new().run(
        "check --build-timeout 0.5",
        &["FAULT=hang-always"],
        "serial",
        1,
    );
    run.found(&[], 1, &[gap]);
}
