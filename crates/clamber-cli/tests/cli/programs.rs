//! The C, C++ and Python programs that tests put under a tool.

use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::{Outcome, TestDir};

/// The name of the device that the library picks. Programs take it from `TEST_DEVICE`.
pub static DEVICE: LazyLock<String> =
    LazyLock::new(|| clamber::Device::open().unwrap().info().name.clone());

/// A Python with NumPy and PyOpenCL, which `cargo xtask test` installs.
pub fn python() -> String {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let installed = target.join("test-venv/bin/python");
    env::var("CLAMBER_TEST_PYTHON").unwrap_or_else(|_| installed.display().to_string())
}

pub fn finish(command: &mut Command) -> Outcome {
    command.output().unwrap().into()
}

impl TestDir {
    /// Writes `source` to the file that a command such as `cc app.c -o app` names first, and runs it.
    pub fn compile(&self, source: &str, command: &str) {
        let words: Vec<_> = command.split(' ').collect();
        self.write(words[1], source);
        let mut compiler = Command::new(words[0]);
        finish(compiler.current_dir(self.path("")).args(&words[1..])).assert_ended(0, &[]);
    }

    /// As [`TestDir::compile`], for an OpenCL program that may include `host` as `host.h`.
    pub fn compile_host(&self, host: &str, source: &str, command: &str) {
        self.write("device.h", include_str!("programs/device.h"));
        self.write("host.h", host);
        self.compile(source, &format!("{command} -pthread -l:libOpenCL.so.1"));
    }

    /// Builds a loader layer as `NAME.so`.
    pub fn compile_layer(&self, name: &str, source: &str) {
        self.write(
            "layer.h",
            include_str!("../../../clamber-runtime/tests/altered/layer.h"),
        );
        self.compile(source, &format!("cc {name}.c -o {name}.so -shared -fPIC"));
    }
}

/// A value of `OCL_ICD_VENDORS` that has PoCL, for tests that need its second device or long kernels.
pub fn vendors_with_pocl() -> String {
    let is_pocl = clamber::Device::open()
        .unwrap()
        .info()
        .platform
        .starts_with("Portable");
    let chosen = std::env::var("OCL_ICD_VENDORS").ok().filter(|_| is_pocl);
    chosen.unwrap_or("/etc/OpenCL/vendors/".into())
}
