//! `clamber capture`, and the commands that use its captures, on C and PyOpenCL programs.

mod comparing;
mod damage;
mod replaying;
mod saving;
mod tuning;

use std::fs;
use std::process::Command;

use crate::programs::{DEVICE, finish, python};
use crate::{Outcome, TestDir, binary};

/// A directory with `scenes.py`, and the headers that `scenes.c` includes.
struct Scenes(TestDir);

impl std::ops::Deref for Scenes {
    type Target = TestDir;

    fn deref(&self) -> &TestDir {
        &self.0
    }
}

impl Scenes {
    fn new() -> Self {
        let dir = TestDir::new();
        dir.write("scenes.py", include_str!("capture/scenes.py"));
        Self(dir)
    }

    /// With `scenes.c` as `app`.
    fn in_c() -> Self {
        let dir = Self::new();
        let (host, source) = (
            include_str!("profile/host.h"),
            include_str!("capture/scenes.c"),
        );
        dir.compile_host(host, source, "cc app.c -o app");
        for folder in ["headers/one", "headers/two"] {
            fs::create_dir_all(dir.path(folder)).unwrap();
        }
        dir.write(
            "headers/one/same.h",
            "#include \"../deep.h\"\n#define ONE 1\n",
        );
        dir.write(
            "headers/two/same.h",
            "#include \"deep.h\"\n#define TWO 20\n",
        );
        dir.write("headers/deep.h", "#pragma once\nenum { DEEP = 300 };\n");
        dir
    }

    /// With a kernel `k` for the scene `kernel`. It takes `in`, `out` and `counter` of a type.
    fn with_kernel(kind: &str, before: &str, body: &str) -> Self {
        let dir = Self::new();
        let parameters =
            format!("global const {kind}* in, global {kind}* out, global int* counter");
        let local = if body.contains("scratch") {
            ", local int* scratch"
        } else {
            ""
        };
        let head = format!("kernel void k({parameters}{local}) {{\n    int i = get_global_id(0);");
        dir.write("kernel.cl", format!("{before}\n{head}\n{body}\n}}\n"));
        dir
    }

    /// Runs words as a shell would split them. `clamber` and `python` stand for those programs.
    fn execute(&self, line: &str) -> Outcome {
        let words = shlex::split(line)
            .unwrap()
            .into_iter()
            .map(|word| match word.as_str() {
                "clamber" => binary().display().to_string(),
                "python" => python(),
                _ => word,
            });
        let mut command = Command::new("env");
        finish(
            command
                .args(words)
                .current_dir(self.path(""))
                .env("TEST_DEVICE", &*DEVICE),
        )
    }

    /// Runs a command that must end with `status`, and print each of `parts`.
    #[track_caller]
    fn expect(&self, line: &str, status: i32, parts: &[&str]) -> Outcome {
        let outcome = self.execute(line);
        let printed = format!("{}{}", outcome.stdout, outcome.stderr);
        assert_eq!(outcome.status, Some(status), "{line}: {printed}");
        for part in parts {
            assert!(printed.contains(part), "{line}: no {part:?} in {printed}");
        }
        outcome
    }

    /// Captures a command in `caps`, and returns what that then holds.
    #[track_caller]
    fn capture(&self, command: &str) -> Vec<String> {
        self.expect(&format!("clamber capture -o caps {command}"), 0, &[]);
        self.list("caps")
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Runs Python statements, which have NumPy as `np`.
    #[track_caller]
    fn assert_python(&self, statements: &str) {
        self.write("assertions.py", format!("import numpy as np\n{statements}"));
        self.expect("python assertions.py", 0, &[]);
    }

    /// A capture gives its saved output in `replay`, and as each kind of exported program.
    #[track_caller]
    fn assert_repeats(&self, folder: &str) {
        self.expect(
            &format!("clamber replay {folder}"),
            0,
            &["the output is the same"],
        );
        self.assert_exports(folder, 0, "the output matches");
    }

    #[track_caller]
    fn assert_exports(&self, arguments: &str, status: i32, part: &str) {
        for (language, file) in [("python", "exported.py"), ("c", "exported.c")] {
            let export = self.expect(
                &format!("clamber replay {arguments} --export={language}"),
                0,
                &[],
            );
            self.write(file, export.stdout);
        }
        self.expect(
            "cc -Wall -Werror exported.c -o exported -l:libOpenCL.so.1",
            0,
            &[],
        );
        self.expect("python exported.py", status, &[part]);
        self.expect("./exported", status, &[part]);
    }
}
