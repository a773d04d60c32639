//! A source that reaches the driver as a string is found in its file, or else saved.

use std::fs;

use super::stacks::places;
use crate::TestDir;
use crate::programs::{DEVICE, python};

#[test]
fn each_kind_of_python_string_leads_to_its_line() {
    let dir = TestDir::new();
    dir.write("app.py", include_str!("literals.py"));
    dir.write(
        "wrapped.cl",
        "kernel void wrapped(global int *v) {\n  v[9] = N;\n}\n",
    );
    fs::create_dir(dir.path(".hidden")).unwrap();
    let module = "\nIMPORTED = ('kernel void imported(global int *v) {'\n  'v[9] = 1; }')";
    dir.write(".hidden/elsewhere.py", module);
    let (findings, _) = dir.findings(&format!("{} -B app.py", python()));
    let found = Vec::from_iter(findings.iter().map(|it| places(it).remove(0)));
    let in_app = [16, 24, 26, 29, 35].map(|line| format!("app.py:{line}"));
    assert_eq!(found[..5], in_app);
    assert_eq!(found[5..], [".hidden/elsewhere.py:3", "wrapped.cl:2"]);
    for place in findings.iter().map(|it| &it.locations[0]) {
        let meant = &place.source[place.column as usize - 1..][..place.length as usize];
        assert_eq!(meant, "v[9]");
    }

    // The first two are as findings used to give them.
    let known = "* file='<source of first>' line=4\n* file='<source of wrapped>' line=4\n* file=elsewhere.py";
    dir.write("known.txt", known);
    let command = format!("--suppressions known.txt {} -B app.py", python());
    let kernels = dir
        .findings(&command)
        .0
        .into_iter()
        .flat_map(|it| it.kernel);
    assert_eq!(
        Vec::from_iter(kernels),
        ["raw", "escaped", "dedented", "formatted"]
    );
}

/// Builds two variants of a source that is in no file.
const GENERATOR: &str = "import os, pyopencl as cl
devices = [it for p in cl.get_platforms() for it in p.get_devices()]
context = cl.Context([it for it in devices if os.environ['TEST_DEVICE'] in it.name][:1])
for variant in range(2):
    lines = [f'kernel void {name}(global int *v) {{' for name in ('other', 'fill')]
    lines[1:1] = [f'v[0] = {variant}; }}']
    lines += [f'  v[{index}] = {index};' for index in (0, 1, 9, 2, 3)] + ['}']
    program, out = cl.Program(context, '\\n'.join(lines)).build(), cl.Buffer(context, 0, 16)
    program.fill(cl.CommandQueue(context), (1,), None, out).wait()";

#[test]
fn a_generated_source_is_saved_and_shown_and_its_variants_are_one_finding() {
    let dir = TestDir::new();
    dir.write("app.py", GENERATOR);
    let command = format!("--sarif out.sarif {} app.py", python());
    let (findings, outcome) = dir.findings(&command);
    let [finding] = &findings[..] else {
        panic!("{findings:?}")
    };
    let place = &finding.locations[0];
    assert!(place.file.starts_with("cache/findings-v1/fill-"), "{place}");
    assert_eq!((place.line, finding.count), (6, 2));
    assert_eq!(dir.read(&place.file).lines().nth(5), Some("  v[9] = 9;"));
    outcome.assert_ended(66, &["4 |   v[0] = 0;", "8 |   v[3] = 3;"]);
    assert!(
        dir.read("out.sarif")
            .contains(&format!("\"uri\": \"{}\"", place.file))
    );
    assert_eq!(dir.findings(&command).0, findings);

    let cache = dir.path("cache").display().to_string();
    dir.run_with(&[("CLAMBER_CACHE_DIR", &cache)], "cache clear")
        .assert_ended(0, &[]);
    assert!(!dir.path(&place.file).exists());

    // With nowhere to save it, the name is still that of the kernel at fault.
    let environment = [("TEST_DEVICE", &**DEVICE), ("CLAMBER_CACHE_SIZE", "0")];
    dir.run_with(&environment, &format!("check {command}"))
        .assert_ended(66, &["--> <source of fill>:6:3", "8 |   v[3] = 3;"]);
    let result = &dir.read_json("out.sarif")["runs"][0]["results"][0];
    let physical = &result["locations"][0]["physicalLocation"];
    assert_eq!(physical["artifactLocation"]["uri"], "app.py");
    assert_eq!(physical["region"]["startLine"], 9);
}

/// One missing guard is behind the overruns on lines 6 to 20, and line 21 cannot be checked.
const OVERRUNS: &str = "import os, pyopencl as cl
devices = [it for p in cl.get_platforms() for it in p.get_devices()]
context = cl.Context([it for it in devices if os.environ['TEST_DEVICE'] in it.name][:1])
program = cl.Program(context, '''
  kernel void fill(global int *v) {
STORES
    v[0] = ((global int4 *)v)->xy[v[1] & 1];
  }''').build()
out = cl.Buffer(context, 0, 16)
program.fill(cl.CommandQueue(context), (1,), None, out).wait()";

#[test]
fn each_fault_of_one_finding_is_suppressed_alone_and_a_gap_has_its_line() {
    let dir = TestDir::new();
    let stores = Vec::from_iter((6..=20).map(|line| format!("    v[{line}] = 1;")));
    dir.write("app.py", OVERRUNS.replace("STORES", &stores.join("\n")));
    let command = format!("--suppressions known.txt {} app.py", python());
    dir.write("known.txt", "");
    (dir.findings(&command).1).assert_ended(66, &["3 more lines: app.py:18, app.py:19, app.py:20"]);
    for (known, left) in [
        (
            "* file=app.py line=6\n* file=app.py line=8-19",
            &[7, 20][..],
        ),
        ("* file=app.py line=6-19", &[20]),
        // The string starts on line 4, so its lines 4 to 16 are the file's 7 to 19.
        ("* line=4-16", &[6, 20]),
        ("* file=* line=4-16", &[6, 20]),
    ] {
        dir.write("known.txt", known);
        let (findings, outcome) = dir.findings(&command);
        let places = findings.iter().flat_map(|it| &it.locations);
        let lines = places.map(|it| it.line).filter(|line| *line <= 20);
        assert_eq!(Vec::from_iter(lines), left);
        assert_eq!(findings.len(), 1);
        outcome.assert_ended(66, &["1 suppressed", "app.py:21"]);
    }
}
