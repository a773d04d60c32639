//! `clamber lint`. No driver is visible, since it must need none.

use std::fs;

use crate::{Outcome, TestDir};

const CLEAN: &str = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\n";

const LOCK: &str = "\
kernel void add(volatile global int *lock, global int *total) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *total += 1;
    atomic_xchg(lock, 0);
}
";

const MISMATCH: &str = "\
void clear(global int *cell) { *cell = 0; }
kernel void reset(global CELL *cells) { clear(cells + get_global_id(0)); }
";

fn lint(dir: &TestDir, arguments: &str) -> Outcome {
    dir.run_without_driver(&format!("lint {arguments}"))
}

#[test]
fn an_error_exits_66_unless_it_is_suppressed() {
    let dir = TestDir::new();
    dir.write("clean.cl", format!("\u{feff}{CLEAN}"));
    dir.write("lock.cl", LOCK.replace('\n', "\r\n"));
    dir.write("known.txt", "# Known.\rspin-lock file=lock.cl line=2\r");
    lint(&dir, "clean.cl").assert_failed(0, "no findings; 1 file checked");

    let outcome = lint(&dir, "clean.cl lock.cl --report r.json --sarif r.sarif");
    outcome.assert_ended(66, &["2 files checked"]);
    assert!(outcome.stdout.starts_with("error[spin-lock]"));
    assert!(outcome.stdout.contains("--> lock.cl:2:"));
    let place = &dir.read_json("r.json")["findings"][0]["locations"][0];
    assert_eq!(place["source"], LOCK.lines().nth(1).unwrap());
    let result = &dir.read_json("r.sarif")["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "spin-lock");

    lint(&dir, "lock.cl --error-exitcode 1").assert_ended(1, &[]);
    lint(&dir, "lock.cl --suppressions known.txt").assert_failed(0, "1 suppressed");
}

#[test]
fn macros_and_include_directories_are_passed_on() {
    let dir = TestDir::new();
    fs::create_dir(dir.path("it's")).unwrap();
    dir.write("it's/cell.h", "#define CELL long\n");
    for name in ["it's/beside.cl", "apart.cl"] {
        dir.write(name, format!("#include \"cell.h\"\n{MISMATCH}"));
    }
    dir.write("open.cl", MISMATCH);
    for (arguments, mismatched) in [
        ("open.cl -DCELL=int", false),
        ("open.cl -D CELL=long", true),
        ("open.cl --options -DCELL=long", true),
        ("it's/beside.cl", true),
        ("apart.cl -I it's", true),
    ] {
        let outcome = lint(&dir, &format!("{arguments} --report -"));
        assert!(outcome.stderr.contains("1 file checked"), "{arguments}");
        let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
        let found = report["findings"][0]["kind"] == "compiler-warning";
        assert_eq!(found, mismatched, "{arguments}");
    }
}

#[test]
fn a_file_that_does_not_parse_exits_2_and_the_others_are_still_checked() {
    let dir = TestDir::new();
    dir.write("broken.cl", "\nkernel void broken() { undeclared = 1; }");
    dir.write("lock.cl", LOCK);
    let outcome = lint(&dir, "broken.cl lock.cl --report r.json");
    outcome.assert_ended(2, &["broken.cl:2", "undeclared", "1 file checked"]);
    let report = dir.read_json("r.json");
    assert_eq!(report["findings"][0]["kind"], "spin-lock");
    assert_eq!(report["unchecked"][0]["kernel"], "*");
}

#[test]
fn each_kind_is_found_and_its_fixed_form_is_not() {
    let lock = "while (atomic_xchg(v, 1)); v[1]++; atomic_xchg(v, 0);";
    let dir = TestDir::new();
    for (kind, faulty, fixed) in [
        ("data-race", "v[0] += id;", "v[id] += id;"),
        (
            "data-race",
            "v[0] = max(v[0], id);",
            "if (!id) v[0] = max(v[0], id);",
        ),
        ("spin-lock", lock, &format!("if (id == 0) {{ {lock} }}")),
        (
            "barrier-divergence",
            "if (id > 3) return; barrier(1);",
            "barrier(1);",
        ),
        (
            "barrier-divergence",
            "int i = 0; if (v[0]) { i = id; } for (; i < 4; i++) barrier(2);",
            "int i; for (i = id; i < 9; i += 4) v[i] = i; for (i = 0; i < 4; i++) barrier(2);",
        ),
        (
            "barrier-divergence",
            "int n = 4; for (int k = 0; k < 2; k++) { while (n--) barrier(2); n = id; }",
            "int n = 4; while (n--) barrier(2); n = id; v[n] = 1;",
        ),
        (
            "out-of-bounds",
            "int a[2]; a[2] = id;",
            "int a[3]; a[2] = id;",
        ),
        (
            "uninitialized-read",
            "int x; v[id] = x;",
            "int x = 0; v[id] = x;",
        ),
        (
            "uninitialized-read",
            "int x; if (v[0]) x = 1; v[id] = x;",
            "local int x; if (!id) x = 1; barrier(1); v[id] = x;",
        ),
    ] {
        for (body, expected) in [(faulty, Some(kind)), (fixed, None)] {
            let head = "kernel void k(global int *v) { int id = get_global_id(0);";
            // A kernel that cannot be analysed must not hide the other.
            let odd = "kernel void odd(global int *v) { *v = _Generic(*v, default: 0); }";
            dir.write("k.cl", format!("{odd}\n{head} {body} }}"));
            lint(&dir, "k.cl --report r.json");
            let report = dir.read_json("r.json");
            assert_eq!(report["findings"][0]["kind"].as_str(), expected, "{body}");
            assert!(
                report["unchecked"][0]["reason"]
                    .to_string()
                    .contains("`odd`")
            );
        }
    }
}

#[test]
fn bad_input_is_named() {
    let dir = TestDir::new();
    dir.write("clean.cl", CLEAN);
    dir.write("clean.txt", CLEAN);
    dir.write("binary.cl", b"\x7fELF\0\0");
    for (arguments, cause) in [
        ("--strict", "FILE"),
        ("absent.cl", "absent.cl: "),
        (".", "directory"),
        ("binary.cl", "binary.cl:1: a NUL byte"),
        ("clean.cl --options -D", "without a macro"),
        ("--report binary.cl clean.cl", ".cl names another format"),
        ("clean.txt --report clean.txt", "one of the input files"),
    ] {
        lint(&dir, arguments).assert_failed(2, cause);
    }
    dir.run_with(&[("CLAMBER_CLANG", "./absent")], "lint clean.cl")
        .assert_failed(3, "CLAMBER_CLANG");
}

#[test]
fn a_kernel_that_cannot_be_analysed_exits_67_unless_it_is_accepted() {
    let dir = TestDir::new();
    let source = "int down(int n) { return n ? down(n - 1) : 0; }
                  kernel void deep(global int *v) { v[get_global_id(0)] = down(3); }";
    dir.write("deep.cl", source);
    dir.write("known.txt", "unchecked kernel=deep");
    lint(&dir, "deep.cl").assert_failed(67, "unchecked: `deep`: deep.cl: ");
    lint(&dir, "deep.cl --allow-unchecked").assert_ended(0, &[]);
    lint(&dir, "deep.cl --suppressions known.txt").assert_ended(0, &[]);
}
