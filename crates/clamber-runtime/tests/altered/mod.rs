//! Runs tests again on the system's PoCL, altered to resemble a lesser device. The tests of the
//! algorithms and of `evolve` use this too.

use std::process::Command;
use std::{env, fs};

/// Requires each of this executable's `tests` to pass under the `settings` that `layer.c` lists.
pub fn rerun(settings: &[(&str, &str)], tests: &[&str]) {
    let thread = std::thread::current().id();
    let name = format!("clamber-altered-{}-{thread:?}", std::process::id());
    let directory = env::temp_dir().join(name);
    fs::create_dir(&directory).unwrap();
    fs::write(directory.join("layer.h"), include_str!("layer.h")).unwrap();
    fs::write(directory.join("layer.c"), include_str!("layer.c")).unwrap();
    let built = Command::new("cc")
        .args(["layer.c", "-o", "layer.so", "-shared", "-fPIC"])
        .current_dir(&directory)
        .output();
    let run = Command::new(env::current_exe().unwrap())
        .arg("--exact")
        .args(tests)
        .envs(settings.iter().copied())
        .env("OPENCL_LAYERS", directory.join("layer.so"))
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/")
        .env("CLAMBER_DEVICE", "Portable Computing Language")
        .output();
    fs::remove_dir_all(directory).unwrap();

    let (built, run) = (built.unwrap(), run.unwrap());
    assert!(built.status.success(), "{built:?}");
    let printed = String::from_utf8_lossy(&run.stdout) + String::from_utf8_lossy(&run.stderr);
    assert!(
        printed.contains("PoCL is altered"),
        "the OpenCL loader ignores layers. Put ocl-icd's first in LD_LIBRARY_PATH\n{printed}"
    );
    let verdict = format!("ok. {} passed", tests.len());
    assert!(printed.contains(&verdict), "{printed}");
}
