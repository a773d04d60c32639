//! Every SARIF result is in a real file, or GitHub would refuse them all.

use std::fs;

use crate::TestDir;
use crate::programs::{DEVICE, python};

/// The file of each result, and the text that its region covers, in order.
fn places(dir: &TestDir, command: &str) -> Vec<(String, String)> {
    let arguments = format!("check --sarif out.sarif {command}");
    dir.run_with(&[("TEST_DEVICE", &DEVICE)], &arguments)
        .assert_ended(66, &[]);
    let log = dir.read_json("out.sarif");
    let results = log["runs"][0]["results"].as_array().unwrap().iter();
    let place = |result: &serde_json::Value| {
        let physical = &result["locations"][0]["physicalLocation"];
        let file = physical["artifactLocation"]["uri"].as_str().unwrap();
        let text = String::from_utf8_lossy(&fs::read(dir.path(file)).unwrap()).into_owned();
        let number = |name| Some(physical["region"][name].as_u64()? as usize - 1);
        let line = text.lines().nth(number("startLine").unwrap()).unwrap();
        let columns = number("startColumn").unwrap_or(0)..number("endColumn").unwrap_or(0);
        (file.to_owned(), line[columns].to_owned())
    };
    results.map(place).collect()
}

#[test]
fn a_kernel_in_a_c_string_is_found_in_the_source_and_otherwise_put_down_to_the_program() {
    let dir = TestDir::new();
    let source = include_str!("two_kernels.c");
    dir.compile(source, "cc app.c -o app -l:libOpenCL.so.1");
    dir.write("a_copy.c", source);
    assert_eq!(places(&dir, "./app"), [("app.c".into(), "out[0]".into())]);

    // Two other files have the line, so neither is taken for it.
    fs::rename(dir.path("app.c"), dir.path("another_copy.c")).unwrap();
    assert_eq!(places(&dir, "./app"), [("app".into(), String::new())]);
    assert!(
        dir.read("out.sarif")
            .contains("<source of clean>:2: `kernel void racy(")
    );
}

#[test]
fn a_failed_call_is_put_down_to_the_program() {
    let dir = TestDir::new();
    let source = "#include \"device.h\"
        int main(void) { cl_device_id it; clCreateBuffer(context_on(1, &it), 0, 0, 0, 0); }";
    dir.compile_host("", source, "cc app.c -o app");
    dir.write("app.sh", "./app");
    assert_eq!(places(&dir, "sh app.sh"), [("app".into(), String::new())]);
}

#[test]
fn a_generated_kernel_is_put_down_to_the_line_that_launched_it() {
    let dir = TestDir::new();
    let launch = "program.fill(cl.CommandQueue(context), (64,), None, out)";
    let script = format!(
        "import os, pyopencl as cl
devices = [it for p in cl.get_platforms() for it in p.get_devices()]
context = cl.Context([it for it in devices if os.environ['TEST_DEVICE'] in it.name][:1])
source = 'kernel void fill(global %s *out) {{ out[0] = get_global_id(0); }}' % 'int'
program, out = cl.Program(context, source).build(), cl.Buffer(context, 0, 4)
{launch}"
    );
    dir.write("app.py", script);
    let found = places(&dir, &format!("{} app.py", python()));
    assert_eq!(found, [("app.py".into(), launch.into())]);
}
