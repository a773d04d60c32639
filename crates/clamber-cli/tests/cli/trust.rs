//! Caches and temporary directories that other users can change.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::programs::{DEVICE, finish};
use crate::run::HOST;
use crate::{BINARY, Outcome, TestDir};

const KERNEL: &str = "kernel void k(global int *out) { *out = 42; }";
const NOTE: &str = "is not using its cache";

/// Prints the layer's path, and runs the kernel in two processes.
const SCRIPT: &str = "echo $OPENCL_LAYERS; for i in 1 2; do ./app \"$(cat k.cl)\" ''; done";

fn dir() -> TestDir {
    let dir = TestDir::new();
    dir.write("k.cl", KERNEL);
    dir.write("app.sh", SCRIPT);
    dir
}

fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn entries(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Runs a command that must succeed, and say `notes` times that its cache is not used.
#[track_caller]
fn run(dir: &TestDir, arguments: &str, notes: usize) -> Outcome {
    let environment = [
        ("CLAMBER_CACHE_DIR", "home/cache"),
        ("TEST_DEVICE", &DEVICE),
    ];
    let outcome = dir.run_with(&environment, arguments);
    outcome.assert_ended(0, &[]);
    let said = outcome.stderr.matches(NOTE).count();
    assert_eq!(said, notes, "{}", outcome.stderr);
    outcome
}

#[test]
fn no_binary_is_loaded_from_where_others_can_write() {
    let dir = dir();
    run(&dir, "build --for-run k.cl", 0);
    for place in ["home", "home/cache", "home/cache/programs-v3"] {
        set_mode(dir.path(place), 0o777);
        let cause = format!("{place} can be written by any user");
        run(&dir, "build --for-run k.cl", 1).assert_ended(0, &["1 built", &cause]);
        run(&dir, "cache clear", 1);
        set_mode(dir.path(place), 0o755);
    }
    run(&dir, "build --for-run k.cl", 0).assert_ended(0, &["1 already"]);

    let entry = &entries(dir.path("home/cache/programs-v3"))[0];
    set_mode(entry, 0o666);
    run(&dir, "build --for-run k.cl", 0).assert_ended(0, &["1 built"]);
    run(&dir, "build --for-run k.cl", 0).assert_ended(0, &["1 already"]);
}

#[test]
fn the_tools_work_without_an_open_cache_and_say_so_once() {
    let dir = dir();
    dir.compile_host(HOST, include_str!("include_dir/app.c"), "cc app.c -o app");
    fs::create_dir_all(dir.path("home/cache")).unwrap();
    set_mode(dir.path("home/cache"), 0o1777);
    for tool in ["run", "check", "profile"] {
        let printed = run(&dir, &format!("{tool} sh app.sh"), 1).stdout;
        let (layer, results) = printed.split_once('\n').unwrap();
        assert!(!Path::new(layer).starts_with(dir.path("home")), "{layer}");
        assert_eq!(results, "42\n42\n");
    }

    dir.write("mine.h", "#include <clamber/stop.h>");
    dir.write("nested.cl", format!("#include \"mine.h\"\n{KERNEL}"));
    run(&dir, "build nested.cl", 1);
    let headers = run(&dir, "include-dir", 1).stdout;
    assert!(!Path::new(&headers).starts_with(dir.path("home")));
    assert_eq!(entries(dir.path("home/cache")), [] as [PathBuf; 0]);
}

#[test]
fn a_layer_that_others_could_change_is_replaced() {
    let dir = dir();
    dir.compile_host(HOST, include_str!("include_dir/app.c"), "cc app.c -o app");
    run(&dir, "run sh app.sh", 0);
    let layer = &entries(dir.path("home/cache/layers"))[0];
    fs::rename(layer, dir.path("copy.so")).unwrap();
    symlink(dir.path("copy.so"), layer).unwrap();
    run(&dir, "run sh app.sh", 0);
    assert!(!layer.is_symlink());

    set_mode(layer, 0o777);
    run(&dir, "run sh app.sh", 0);
    assert_eq!(fs::metadata(layer).unwrap().mode() & 0o777, 0o755);
}

#[test]
fn a_header_that_others_could_change_spoils_its_directory() {
    let dir = dir();
    let first = run(&dir, "include-dir", 0).stdout;
    let planted = Path::new(first.trim_end()).join("common.h");
    fs::write(&planted, "").unwrap();
    set_mode(&planted, 0o666);
    assert_ne!(run(&dir, "include-dir", 1).stdout, first);
}

#[test]
fn the_cache_is_private_whatever_the_umask() {
    let dir = dir();
    let script = "umask 0; for i in 1 2; do \"$0\" build --for-run k.cl; \"$0\" include-dir; done";
    let mut command = Command::new("sh");
    command.args(["-c", script, BINARY]);
    command.current_dir(dir.path(""));
    let outcome = finish(command.env("CLAMBER_CACHE_DIR", "home/cache"));
    outcome.assert_ended(0, &["1 already"]);
    assert!(!outcome.stderr.contains(NOTE), "{}", outcome.stderr);
    let mut pending = vec![dir.path("home")];
    while let Some(path) = pending.pop() {
        assert_eq!(fs::metadata(&path).unwrap().mode() & 0o077, 0, "{path:?}");
        if path.is_dir() {
            pending.extend(entries(path));
        }
    }
}

#[test]
fn a_temporary_directory_in_which_others_can_replace_files_is_passed_over() {
    let dir = dir();
    let temporary = dir.path("tmp");
    fs::create_dir(&temporary).unwrap();
    dir.write("list.sh", "ls tmp");
    for (mode, is_used) in [(0o1777, true), (0o777, false)] {
        set_mode(&temporary, mode);
        let environment = [("TMPDIR", temporary.to_str().unwrap())];
        let listed = dir.run_with(&environment, "run sh list.sh").stdout;
        assert_eq!(listed.contains("clamber-"), is_used, "{mode:o}");
    }
}
