//! The host's stack and line in a finding, however the host was built.

use std::process::Command;

use clamber_report::{Finding, Report};

use crate::programs::{DEVICE, finish, python};
use crate::{Outcome, TestDir};

pub const BUMP: &str = include_str!("bump.h");

/// The second of three launches is the first at fault. Line 3 makes it, for line 9.
const APP: &str = "#include \"host.h\"
static inline __attribute__((always_inline)) void step(int by) {
    LAUNCH(by);
}
int main(void) {
    int far = 2;
    prepare();
    step(0);
    step(1);
    LAUNCH(far);
    clFinish(queue);
    return 0;
}";

impl TestDir {
    /// Checks a command that has errors.
    pub(super) fn findings(&self, command: &str) -> (Vec<Finding>, Outcome) {
        let cache = self.path("cache").display().to_string();
        let environment = [("TEST_DEVICE", &**DEVICE), ("CLAMBER_CACHE_DIR", &cache)];
        let outcome = self.run_with(&environment, &format!("check --report out.json {command}"));
        outcome.assert_ended(66, &[]);
        let report: Report = serde_json::from_str(&self.read("out.json")).unwrap();
        (report.findings, outcome)
    }

    fn shell(&self, script: &str) {
        let mut shell = Command::new("sh");
        finish(shell.current_dir(self.path("")).args(["-ec", script])).assert_ended(0, &[]);
    }
}

pub fn places(finding: &Finding) -> Vec<String> {
    finding.locations.iter().map(ToString::to_string).collect()
}

fn own_frames(finding: &Finding) -> Vec<String> {
    let frames = finding.stacks[0].frames.iter().filter(|it| !it.library);
    frames.map(ToString::to_string).collect()
}

#[test]
fn a_c_host_has_its_line_and_its_inlined_frames() {
    let dir = TestDir::new();
    dir.compile_host(BUMP, APP, "cc app.c -o app");
    let (findings, outcome) = dir.findings("./app");
    assert_eq!(places(&findings[0]), ["host.h:10"]);
    outcome.assert_ended(66, &["launched from main at app+0x", "with `-g`"]);
    dir.shell("strip app");
    dir.findings("./app").1.assert_ended(66, &[" app+0x"]);

    let split = "objcopy --only-keep-debug app app.debug; strip app
                 objcopy --add-gnu-debuglink=app.debug app";
    for (flags, afterwards) in [("-O2 -pie -fPIE", ""), ("-no-pie -gz", ""), ("-O1", split)] {
        dir.compile_host(BUMP, APP, &format!("cc app.c -o app -g {flags}"));
        dir.shell(afterwards);
        let (findings, _) = dir.findings("./app");
        let [finding] = &findings[..] else {
            panic!("{findings:?}")
        };
        assert_eq!(places(finding), ["host.h:10", "app.c:3"], "{flags}");
        assert_eq!(finding.locations[1].source, "    LAUNCH(by);");
        assert_eq!(own_frames(finding), ["step at app.c:3", "main at app.c:9"]);
        assert_eq!(finding.count, 3);
        let launch = "in launch 2: global size 64, local size left to the driver";
        assert!(
            finding
                .notes
                .ends_with(&[launch.into(), "with `by = 1`".into()])
        );
    }

    // The line of one launch cannot stand for the others.
    dir.write("known.txt", "* file=app.c\n* line=3");
    assert_eq!(dir.findings("--suppressions known.txt ./app").0.len(), 1);
}

#[test]
fn wrappers_are_skipped_in_a_cpp_library_and_its_failed_calls_have_their_lines() {
    let dir = TestDir::new();
    let wrapper = "namespace cl { template <class T> int enqueue(T by) { return LAUNCH(by); } }";
    dir.write("opencl.hpp", wrapper);
    let library = "#include <functional>
        #include \"host.h\"
        #include \"opencl.hpp\"
        namespace mine { void run(int by) {
            prepare();
            std::function<int(int)>(cl::enqueue<int>)(by);
            for (int turn = 0; turn < 2; turn++) clSetKernelArg(kernel, 7, 0, NULL);
            clSetKernelArg(kernel, 7, 0, NULL);
            clFinish(queue);
        } }";
    dir.compile_host(BUMP, library, "c++ mine.cpp -g -shared -fPIC -o libmine.so");
    let app = "namespace mine { void run(int); }\nint main() { mine::run(1); }";
    dir.compile(app, "c++ app.cpp -g -o app ./libmine.so");
    let (mut findings, _) = dir.findings("./app");
    findings.sort_by_key(|it| it.kind);
    let found = Vec::from_iter(findings.iter().map(|it| (places(it).join(" "), it.count)));
    let expected = [
        ("host.h:10 mine.cpp:6", 1),
        ("mine.cpp:7", 2),
        ("mine.cpp:8", 1),
    ];
    assert_eq!(
        found,
        expected.map(|(places, count)| (places.into(), count))
    );
    assert_eq!(
        own_frames(&findings[0]),
        ["mine::run at mine.cpp:6", "main at app.cpp:2"]
    );
}

/// A library whose `bump` launches the kernel, with no debug information.
fn library(dir: &TestDir, file: &str) {
    let source = "#include \"host.h\"
        void bump(int by) { prepare(); LAUNCH(by); clFinish(queue); }
        cl_kernel made(void) { prepare(); return kernel; }
        cl_command_queue its_queue(void) { return queue; }";
    dir.compile_host(BUMP, source, &format!("cc bump.c -shared -fPIC -o {file}"));
}

#[test]
fn a_rust_host_has_its_line_past_the_standard_library_and_a_registrys_crate() {
    let dir = TestDir::new();
    library(&dir, "libbump.so");
    dir.shell("mkdir -p registry/src");
    let wrapper =
        "extern \"C\" { fn bump(by: i32); }\npub fn launch(by: i32) { unsafe { bump(by) } }";
    dir.write("registry/src/wrapper.rs", wrapper);
    let app = "#[path = \"registry/src/wrapper.rs\"] mod wrapper;
        fn main() { (1..2).for_each(wrapper::launch) }";
    dir.compile(app, "rustc app.rs -g -Clink-arg=./libbump.so");
    let (findings, _) = dir.findings("./app");
    assert_eq!(places(&findings[0]).last().unwrap(), "app.rs:2");
    let frames = own_frames(&findings[0]);
    assert!(frames[0].starts_with("bump at libbump.so+0x"), "{frames:?}");
    assert_eq!(frames[1..], ["app::main at app.rs:2"]);
}

#[test]
fn python_has_its_line_through_ctypes() {
    let dir = TestDir::new();
    library(&dir, "bump.so");
    let script = "from ctypes import *
cl, made = CDLL('libOpenCL.so.1'), CDLL('./bump.so')
made.made.restype = made.its_queue.restype = c_void_p
kernel, queue = c_void_p(made.made()), c_void_p(made.its_queue())
def launch(by):
    cl.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(by)))
    cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t(64)), None, 0, None, None)
launch(0)
launch(1)
cl.clFinish(queue)";
    dir.write("app.py", script);
    let (findings, _) = dir.findings(&format!("{} app.py", python()));
    assert_eq!(places(&findings[0]), ["host.h:10", "app.py:7"]);
    assert_eq!(
        own_frames(&findings[0]),
        ["launch at app.py:7", "<module> at app.py:9"]
    );
}
