//! A program cannot tell: what it prints natively is the oracle.

use std::path::Path;

use super::{HOST, RUN};
use crate::programs::{finish, python, vendors_with_pocl};
use crate::{Outcome, TestDir};

/// The lines of both streams, less the statistics and the names of the driver's temporary files.
fn transcript(outcome: &Outcome) -> Vec<String> {
    outcome.assert_ended(0, &[]);
    assert!(outcome.stdout.ends_with("finished\n"));
    let lines = outcome.stdout.lines().chain(outcome.stderr.lines());
    let without_files = |line: &str| {
        let words = line.split(' ');
        let words = words.map(|word| word.split_once(".cl:").map_or(word, |(_, place)| place));
        // Intel's name for a source is the number of its build in the process.
        let words = words.map(|word| match word.split_once(':') {
            Some((build, place))
                if build.parse::<u32>().is_ok() && place.matches(':').count() == 2 =>
            {
                place
            }
            _ => word,
        });
        words.collect::<Vec<_>>().join(" ")
    };
    let lines = lines.filter(|line| !line.contains(" from the cache, "));
    lines.map(without_files).collect()
}

/// `served` is the least number of builds that workers must do, and then the cache.
fn compare(dir: &TestDir, program: &Path, argument: &str, variables: &[(&str, &str)], served: u32) {
    let variables = || variables.iter().copied();
    let native = transcript(&finish(
        dir.command(program).arg(argument).envs(variables()),
    ));
    for is_warm in [false, true] {
        let mut command = dir.clamber(&RUN);
        let outcome = finish(command.arg(program).arg(argument).envs(variables()));
        let lines = transcript(&outcome);
        let mut differences = String::new();
        let mut heading = "";
        for (expected, line) in native.iter().zip(&lines) {
            if expected.starts_with("==") {
                heading = expected;
            }
            if expected != line && differences.len() < 4000 {
                differences += &format!("{heading}\nnative: {expected}\nrun:    {line}\n");
            }
        }
        assert!(
            lines == native,
            "warm: {is_warm}\n{differences}{}",
            outcome.stderr
        );

        let [cached, compiled, _, lost] = outcome.builds();
        let (used, unused) = if is_warm {
            (cached, compiled)
        } else {
            (compiled, cached)
        };
        assert!(used >= served && unused + lost == 0, "{}", outcome.stderr);
    }
}

fn compare_c(devices: &str, variables: &[(&str, &str)], served: u32) {
    let dir = TestDir::new();
    dir.compile_host(HOST, include_str!("transcript.c"), "cc app.c -o app");
    compare(&dir, &dir.path("app"), devices, variables, served);
}

#[test]
fn c_gets_the_native_answers_on_one_device() {
    compare_c("1", &[], 8);
}

#[test]
fn c_gets_the_native_answers_on_two_devices() {
    let vendors = vendors_with_pocl();
    let pocl = [
        ("OCL_ICD_VENDORS", &*vendors),
        ("TEST_DEVICE", "Portable"),
        ("POCL_DEVICES", "pthread basic"),
        // Otherwise PoCL 7 gives the second device the first one's code, and prints less.
        ("POCL_KERNEL_CACHE", "0"),
    ];
    compare_c("2", &pocl, 11);
}

#[test]
fn pyopencl_gets_the_native_answers() {
    let dir = TestDir::new();
    dir.write("app.py", include_str!("transcript.py"));
    // Where PyOpenCL uses its own cache, it adds a random line to each source.
    let variables = [("PYOPENCL_NO_CACHE", "1")];
    compare(&dir, python().as_ref(), "app.py", &variables, 4);
}
