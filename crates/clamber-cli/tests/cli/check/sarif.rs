//! Every SARIF result is in a real file, or GitHub would refuse them all.

use std::fs;

use crate::TestDir;

/// The file of each result, and the text that its region covers, in order.
fn places(dir: &TestDir, command: &str) -> Vec<(String, String)> {
    dir.findings(&format!("--sarif out.sarif {command}"));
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
fn a_kernel_in_a_c_string_is_found_in_the_source_and_otherwise_saved() {
    let dir = TestDir::new();
    let source = include_str!("two_kernels.c");
    dir.compile(source, "cc app.c -o app -l:libOpenCL.so.1");
    dir.write("a_copy.c", source);
    assert_eq!(places(&dir, "./app"), [("app.c".into(), "out[0]".into())]);

    // Two other files have the line, so neither is taken for it.
    fs::rename(dir.path("app.c"), dir.path("another_copy.c")).unwrap();
    let (file, text) = places(&dir, "./app").remove(0);
    assert!(file.starts_with("cache/findings-v1/racy-"), "{file}");
    assert_eq!(text, "out[0]");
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
