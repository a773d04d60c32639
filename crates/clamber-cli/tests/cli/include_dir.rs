//! `clamber include-dir`, and the other commands on programs that include the device headers.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use clamber_runtime::internal::HEADERS;

use crate::programs::{DEVICE, finish};
use crate::run::HOST;
use crate::{BINARY, Outcome, TestDir};

/// A kernel that gives 42, after every header.
fn source() -> String {
    let includes = HEADERS.iter().map(|it| format!("#include <{}>\n", it.name));
    includes.collect::<String>()
        + "kernel void k(global int *out) {
               local int scratch[1];
               *out = clamber_group_reduce_add_int(42, scratch);
           }"
}

/// Runs `clamber` with its cache and its temporary files at these places in the directory.
fn clamber(dir: &TestDir, [cache, temporary]: [&str; 2], arguments: &[&str]) -> Outcome {
    fs::create_dir_all(dir.path(temporary)).unwrap();
    let mut command = Command::new(BINARY);
    command
        .args(arguments)
        .current_dir(dir.path(""))
        .env("CLAMBER_CACHE_DIR", cache)
        .env("TMPDIR", dir.path(temporary));
    finish(&mut command)
}

const USUAL: [&str; 2] = ["cache", "tmp"];

#[track_caller]
fn include_dir(dir: &TestDir, places: [&str; 2]) -> PathBuf {
    let outcome = clamber(dir, places, &["include-dir"]);
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
    let directory = PathBuf::from(outcome.stdout.strip_suffix('\n').unwrap());
    assert_whole(&directory);
    directory
}

#[track_caller]
fn assert_whole(directory: &Path) {
    for header in HEADERS {
        let stored = fs::read_to_string(directory.join(header.name)).unwrap();
        assert!(stored == header.text, "{} differs", header.name);
    }
}

#[test]
fn simultaneous_first_calls_all_find_whole_headers_in_one_place() {
    let dir = TestDir::new();
    let found = thread::scope(|scope| {
        let calls = [(); 12].map(|()| scope.spawn(|| include_dir(&dir, USUAL)));
        calls.map(|call| call.join().unwrap())
    });
    assert!(found[0].starts_with(dir.path("cache")));
    assert!(found.iter().all(|directory| *directory == found[0]));
    let files = fs::read_dir(found[0].join("clamber")).unwrap();
    assert_eq!(files.count(), HEADERS.len());
}

#[test]
fn damage_is_repaired_and_whole_headers_are_left_alone() {
    let dir = TestDir::new();
    let directory = include_dir(&dir, USUAL);
    let header = directory.join(HEADERS[0].name);
    let inode = fs::metadata(&header).unwrap().ino();
    include_dir(&dir, USUAL);
    assert_eq!(fs::metadata(&header).unwrap().ino(), inode);

    fs::write(&header, HEADERS[0].text.replace("uint", "long")).unwrap();
    assert_eq!(include_dir(&dir, USUAL), directory);
    fs::remove_dir_all(dir.path("cache")).unwrap();
    assert_eq!(include_dir(&dir, USUAL), directory);
}

#[test]
fn clearing_the_cache_spares_the_headers() {
    let dir = TestDir::new();
    let directory = include_dir(&dir, USUAL);
    clamber(&dir, USUAL, &["cache", "clear"]).assert_ended(0, &[]);
    assert_whole(&directory);
}

#[test]
fn a_cache_that_cannot_be_written_or_named_in_options_is_passed_over() {
    let dir = TestDir::new();
    dir.write("file", "");
    for cache in ["file/cache", "my cache", "it's", "a*b"] {
        assert!(include_dir(&dir, [cache, "tmp"]).starts_with(dir.path("tmp")));
        assert!(!dir.path(cache).exists());
    }
}

#[test]
fn a_temporary_directory_that_others_could_fill_is_not_used() {
    let dir = TestDir::new();
    let places = ["my cache", "tmp"];
    let first = include_dir(&dir, places);
    let own = first.ancestors().nth(2).unwrap();
    assert_eq!(fs::metadata(own).unwrap().mode() & 0o777, 0o700);

    fs::set_permissions(own, Permissions::from_mode(0o777)).unwrap();
    assert!(!include_dir(&dir, places).starts_with(own));
    fs::set_permissions(own, Permissions::from_mode(0o700)).unwrap();
    fs::rename(own, dir.path("elsewhere")).unwrap();
    symlink(dir.path("elsewhere"), own).unwrap();
    assert!(!include_dir(&dir, places).starts_with(own));
}

#[test]
fn lint_and_build_need_no_option() {
    let dir = TestDir::new();
    dir.write("k.cl", source());
    clamber(&dir, USUAL, &["lint", "k.cl"]).assert_failed(0, "no findings; 1 file checked");
    clamber(&dir, USUAL, &["build", "k.cl"]).assert_failed(0, "1 built");
}

#[test]
fn a_c_program_finds_the_headers_alone_and_under_each_tool() {
    let dir = TestDir::new();
    dir.compile_host(HOST, include_str!("include_dir/app.c"), "cc app.c -o app");
    dir.write("k.cl", source());

    let options = format!("-I {}", include_dir(&dir, USUAL).display());
    let prepare = ["build", "--for-run", "k.cl", "--options", &options];
    clamber(&dir, USUAL, &prepare).assert_ended(0, &["1 built"]);

    for (tool, summary) in [
        (&[][..], ""),
        (&[BINARY, "run", "--stats", "--"], "1 from the cache"),
        (&[BINARY, "check", "--"], "no findings; 1 launch checked"),
    ] {
        let mut command = Command::new("timeout");
        command
            .arg("10m")
            .args(tool)
            .args(["./app", &source(), &options])
            .current_dir(dir.path(""))
            .env("CLAMBER_CACHE_DIR", USUAL[0])
            .env("TEST_DEVICE", &*DEVICE);
        let outcome = finish(&mut command);
        outcome.assert_ended(0, &[summary]);
        assert_eq!(outcome.stdout, "42\n");
    }
}
