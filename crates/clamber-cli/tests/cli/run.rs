//! `clamber run`, with real programs on the real driver.

mod faults;
mod fidelity;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::programs::{DEVICE, finish};
use crate::{Outcome, TestDir, binary};

pub const HOST: &str = include_str!("run/host.h");

/// With a time limit every build goes to a worker, whatever the driver.
const RUN: [&str; 4] = ["run", "--stats", "--timeout", "600"];

/// A source whose kernel gives `value`.
fn giving(value: impl std::fmt::Display) -> String {
    format!("kernel void k(global int *out) {{ *out = {value}; }}")
}

impl TestDir {
    fn with_builder() -> Self {
        let dir = Self::new();
        dir.compile_host(
            HOST,
            include_str!("run/builder.c"),
            "cc builder.c -o builder",
        );
        dir
    }

    /// A command with caches of its own, of which the driver's starts empty.
    fn command(&self, program: impl Into<PathBuf>) -> Command {
        let drivers_cache = tempfile::tempdir_in(self.path("")).unwrap().keep();
        let mut command = Command::new(program.into());
        command
            .current_dir(self.path(""))
            .env("TEST_DEVICE", &*DEVICE)
            .env("CLAMBER_CACHE_DIR", self.path("cache"))
            .env("XDG_CACHE_HOME", &drivers_cache)
            .env("POCL_CACHE_DIR", &drivers_cache)
            .env("CUDA_CACHE_PATH", &drivers_cache)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn clamber(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(binary());
        command.args(arguments);
        command
    }

    /// The builder under `clamber run -j 2`.
    fn builder(&self, mode: &str, sources: &[String]) -> Command {
        let mut command = self.clamber(&RUN);
        command.args(["-j", "2", "./builder", mode]).args(sources);
        command
    }
}

impl Outcome {
    /// How many builds came from the cache, were done in workers and in the program, and were lost.
    #[track_caller]
    fn builds(&self) -> [u32; 4] {
        let line = self
            .stderr
            .lines()
            .find(|it| it.contains(" from the cache, "));
        let words = line.expect(&self.stderr).split(' ');
        let numbers: Vec<_> = words.filter_map(|word| word.parse().ok()).collect();
        numbers[1..5].try_into().unwrap()
    }

    #[track_caller]
    fn assert_gave(&self, stdout: &str, builds: [u32; 4]) {
        self.assert_ended(0, &[]);
        assert_eq!(
            (&*self.stdout, self.builds()),
            (stdout, builds),
            "{}",
            self.stderr
        );
    }
}

#[test]
fn the_example_is_built_by_workers_and_then_comes_from_the_cache() {
    let dir = TestDir::new();
    let source = include_str!("../../../../examples/04_threaded_builds.cpp");
    dir.compile_host(HOST, source, "c++ app.cpp -o app");
    for builds in [[0, 4, 0, 0], [4, 0, 0, 0]] {
        let outcome = finish(dir.clamber(&RUN).args(["./app", "4", "3"]));
        outcome.assert_ended(0, &[]);
        assert!(
            outcome
                .stdout
                .starts_with("4 kernels built, run and checked")
        );
        assert_eq!(outcome.builds(), builds, "{}", outcome.stderr);
    }
}

#[test]
fn the_status_and_the_output_are_the_commands() {
    let dir = TestDir::with_builder();
    let script = format!("./builder serial '{}'; echo own >&2; exit 7", giving(1));
    let outcome = finish(&mut dir.clamber(&["run", "sh", "-c", &script]));
    assert_eq!(
        (outcome.status, &*outcome.stdout, &*outcome.stderr),
        (Some(7), "1\n", "own\n")
    );

    for (arguments, status, cause) in [
        (&["run", "./missing"][..], 125, "cannot run `./missing`"),
        (&["run", "true"], 125, "no process of the command loaded"),
        (&["run", "false"], 1, ""),
        (&["run", "-j", "0", "true"], 2, "at least 1"),
        (&["run", "--timeout", "-1", "true"], 2, "above 0"),
        (
            &["run", "--timeout", "soon", "true"],
            2,
            "number of seconds",
        ),
    ] {
        finish(&mut dir.clamber(arguments)).assert_failed(status, cause);
    }
    let mut command = dir.clamber(&["run", "true"]);
    finish(command.env("CLAMBER_CACHE_SIZE", "lots")).assert_failed(2, "is `lots`");
}

#[test]
fn a_changed_header_is_rebuilt() {
    let dir = TestDir::with_builder();
    let source = [format!("#include \"outer.h\"\n{}", giving("VALUE"))];
    dir.write("outer.h", "#include \"inner.h\"\n");
    for (value, builds) in [(1, [0, 1, 0, 0]), (1, [1, 0, 0, 0]), (2, [0, 1, 0, 0])] {
        dir.write("inner.h", format!("#define VALUE {value}\n"));
        finish(&mut dir.builder("serial", &source)).assert_gave(&format!("{value}\n"), builds);
    }
}

#[test]
fn a_program_that_changes_the_compilers_settings_gets_the_drivers_answer() {
    let dir = TestDir::with_builder();
    let sources = [0, 100, 200].map(|base| {
        let kernel = giving(format!("{base} + X"));
        format!("#ifndef X\n#define X 40\n#endif\n{kernel}")
    });
    let native = |mode, flags| {
        let mut command = dir.command(dir.path("builder"));
        command.envs(flags);
        finish(command.arg(mode).args(&sources)).stdout
    };
    finish(&mut dir.builder("setenv", &sources)).assert_gave(&native("setenv", None), [0, 1, 2, 0]);

    let mode = "setenv-compile";
    finish(&mut dir.builder(mode, &sources)).assert_gave(&native(mode, None), [1, 0, 2, 0]);

    // They have left nothing wrong for a program that has the setting from its start.
    let flags = Some(("POCL_EXTRA_BUILD_FLAGS", "-DX=41"));
    finish(dir.builder("serial", &sources).envs(flags))
        .assert_gave(&native("serial", flags), [0, 3, 0, 0]);
}

#[test]
fn eight_commands_share_one_cache() {
    let dir = TestDir::with_builder();
    let sources = [1, 2].map(giving);
    let commands = [(); 8].map(|()| dir.builder("serial", &sources).spawn().unwrap());
    for command in commands {
        let outcome = Outcome::from(command.wait_with_output().unwrap());
        let [cached, ..] = outcome.builds();
        outcome.assert_gave("1\n2\n", [cached, 2 - cached, 0, 0]);
    }
    finish(&mut dir.builder("serial", &sources)).assert_gave("1\n2\n", [2, 0, 0, 0]);
}

#[test]
fn a_long_temporary_directory_and_a_useless_cache_will_do() {
    let dir = TestDir::with_builder();
    let long = dir.path(&"long".repeat(40));
    fs::create_dir(&long).unwrap();
    dir.write("cache", "a file");
    finish(dir.builder("serial", &[giving(1)]).env("TMPDIR", long))
        .assert_gave("1\n", [0, 1, 0, 0]);
}

#[test]
fn a_relative_cache_stays_one_when_the_command_changes_directory() {
    let dir = TestDir::with_builder();
    let build = format!("builder serial '{}'", giving(1));
    let script = format!("./{build} && mkdir away && cd away && ../{build}");
    let mut command = dir.clamber(&RUN);
    command
        .env("CLAMBER_CACHE_DIR", "cache")
        .args(["sh", "-c", &script]);
    finish(&mut command).assert_gave("1\n1\n", [1, 1, 0, 0]);
}

#[test]
fn the_checker_works_inside_it_and_around_it() {
    let dir = TestDir::with_builder();
    let source = "kernel void k(global int *out) { out[0] = 1; out[get_global_id(0) + 1] = 2; }";
    let mut inside = dir.clamber(&RUN);
    inside.arg(binary()).arg("check");
    let mut around = dir.clamber(&["check"]);
    around.arg(binary()).args(RUN);
    for mut command in [inside, around] {
        let outcome = finish(command.args(["./builder", "serial", source]));
        outcome.assert_ended(66, &["out-of-bounds", "out[get_global_id(0) + 1]"]);
        // The checker's own builds are served too.
        let [cached, compiled, native, lost] = outcome.builds();
        assert!(
            cached + compiled > 1 && native + lost == 0,
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn one_binary_serves_threads_that_release_it_while_pocls_cache_is_off() {
    let dir = TestDir::with_builder();
    dir.write("a.cl", giving(7));
    let mut build = dir.clamber(&["build", "--for-run", "a.cl", "--options", "-I ."]);
    finish(&mut build).assert_ended(0, &["1 built"]);
    let mut command = dir.builder("brief", &vec![giving(7); 6]);
    finish(command.env("POCL_KERNEL_CACHE", "0")).assert_gave(&"7\n".repeat(6), [6, 0, 0, 0]);
}
