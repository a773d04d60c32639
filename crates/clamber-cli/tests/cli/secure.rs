//! The library in secure-execution mode, with the command standing for any program that links it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::programs::finish;
use crate::{BINARY, TestDir};

/// Only root can make a program that gains rights, so this gives the kernel's answer in its place.
const SECURE: &str = "#include <sys/auxv.h>
unsigned long __getauxval(unsigned long);
unsigned long getauxval(unsigned long key) { return key == AT_SECURE ? 1 : __getauxval(key); }";

/// Leaves a file behind if it is loaded.
const TELLTALE: &str = "#include <stdio.h>
__attribute__((constructor)) static void loaded(void) { fclose(fopen(\"loaded\", \"w\")); }";

fn dir() -> TestDir {
    let dir = TestDir::new();
    for name in ["a.cl", "b.cl"] {
        dir.write(name, "kernel void k(global int *out) { *out = 1; }");
    }
    dir
}

#[test]
fn the_environment_gives_no_role_no_code_and_no_path() {
    let dir = dir();
    dir.compile(SECURE, "cc secure.c -shared -fPIC -o secure.so");
    dir.compile(TELLTALE, "cc telltale.c -shared -fPIC -o telltale.so");
    fs::create_dir(dir.path("theirs")).unwrap();
    let places = [
        "HOME",
        "XDG_CACHE_HOME",
        "CLAMBER_CACHE_DIR",
        "POCL_CACHE_DIR",
    ];
    let libraries = ["OPENCL_LAYERS", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"];
    let mut command = Command::new(BINARY);
    command
        .args(["build", "a.cl", "b.cl"])
        .current_dir(dir.path(""))
        .env("LD_PRELOAD", dir.path("secure.so"))
        .env("CLAMBER_WORKER_OF", std::process::id().to_string())
        .env("CLAMBER_DEVICE", "absent")
        .envs(places.map(|name| (name, dir.path("theirs"))))
        .envs(libraries.map(|name| (name, dir.path("telltale.so"))));
    let outcome = finish(&mut command);
    outcome.assert_ended(0, &["2 built, 0 already in the cache, 0 failed"]);
    assert!(!dir.path("loaded").exists());
    assert_eq!(fs::read_dir(dir.path("theirs")).unwrap().count(), 0);
}

/// Its owner gains nothing by starting it, but may change user before it starts a worker.
#[test]
fn a_set_user_id_executable_is_not_started_again() {
    let dir = dir();
    // Copied by another process: a file that this one had open for writing could not be run.
    finish(Command::new("cp").arg(BINARY).arg(dir.path(""))).assert_ended(0, &[]);
    fs::set_permissions(dir.path("clamber"), Permissions::from_mode(0o4700)).unwrap();
    let mut command = Command::new(dir.path("clamber"));
    command
        .args(["build", "--for-run", "a.cl"])
        .current_dir(dir.path(""))
        .env("CLAMBER_CACHE_DIR", "cache");
    finish(&mut command).assert_ended(
        1,
        &["no worker can build it: the program has special rights"],
    );
}
