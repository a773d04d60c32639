//! Mutated sources, options and logs through all that this crate reads of them.

use std::fs;

use clamber_clc::{check_options, tokens, without_comments};
use clamber_fuzz::fuzz_text;

use crate::cache::IncludeSearch;
use crate::expand::Expanded;
use crate::merge::{FileScope, failed_members, join, split_output};
use crate::{File, Header, Unit, diagnostics};

const SOURCES: [&str; 3] = [
    "#define TWICE(x) (2 * (x)) // why\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n\
     typedef struct __attribute__((packed)) a { enum { b, c = b + 1 } kind; } d, *e;\n\
     constant int f[2] = { 1, '}' }, g = sizeof(d);\n\
     #ifdef FAST\nint h(int x);\n#else\nint i(int x) { return TWICE(x); }\n#endif\n\
     kernel void j\\\nk(global d* out) { /* é\n */ printf(\"\\\"{\"); }\n",
    "/* a */ #include <own.h> /* b\n*/\n#if 0\n#include <own.h>\n#elif 1\n#endif\nint x = y;\n",
    "#include \"a.h\" // c\n#line 40 \"made\\\\.cl\"\nint x = y;\n# 7\n\tint z;\n",
];

const LOGS: [&str; 3] = [
    "error: mine.cl:7:9 <Spelling=own.h:1:1>: no 'y'\nwarning: own.h:2:1: odd\n",
    "<kernel>:3:9: fatal error: no 'y'\nint x = y;\n        ^\n1 error generated.\n",
    "clamber_m1_a.cl:2:1: warning: unused 'clamber_m1_f'\n    2 | f\n      | ^\n\
     clamber_m0_<merging>:1:9: note: expanded from macro 'f'\n",
];

fn unit(text: &str, options: &str) -> Unit {
    Unit {
        files: vec![File {
            name: "mine.cl".into(),
            text: text.into(),
        }],
        headers: &[Header {
            name: "own.h",
            text: "int a;\nint b;",
        }],
        options: vec![options.into()],
        ..Unit::default()
    }
}

#[test]
fn fuzzed_sources() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.h"), "#include \"a.h\"").unwrap();
    let search = IncludeSearch {
        directory: directory.path().into(),
        include_dirs: Vec::new(),
    };
    fuzz_text(&SOURCES, 10_000, |text| {
        let code = without_comments(text);
        assert_eq!(code.len(), text.len());
        assert_eq!(code.lines().count(), text.lines().count());
        let squeezed = |text: &str| String::from_iter(text.split_whitespace());
        assert_eq!(squeezed(&String::from_iter(tokens(&code))), squeezed(&code));

        let unit = unit(text, "-DGIVEN");
        let expanded = Expanded::new(&unit);
        assert_eq!(expanded.text.matches('\n').count(), expanded.origins.len());
        let shown = diagnostics::render(&LOGS.concat(), &expanded);
        let is_cached = search.fingerprint(text.as_bytes()).is_some();
        let Some(scope) = FileScope::of(&unit) else {
            return Ok(format!("{is_cached} {}", shown.len()));
        };
        Expanded::new(&join(&[(&unit, &scope); 2]));
        Ok(format!("{:?}", scope.declared))
    });
}

#[test]
fn fuzzed_options() {
    let samples = ["-D A=1 -DB(x)=x -I \"my lib\" -Iother -w -cl-std=CL1.2"];
    fuzz_text(&samples, 5000, |options| {
        let unit = unit("int f() { return A; }", options);
        let search = IncludeSearch {
            directory: "/".into(),
            include_dirs: Vec::new(),
        };
        let directories = search.with_options(options).map(|it| it.include_dirs.len());
        let merges = FileScope::of(&unit).is_some();
        check_options(&unit.options).map(|()| format!("{directories:?} {merges}"))
    });
}

#[test]
fn fuzzed_logs() {
    let unit = unit(&SOURCES[1..].concat(), "");
    let expanded = Expanded::new(&unit);
    fuzz_text(&LOGS, 10_000, |log| {
        let shown = diagnostics::render(log, &expanded);
        assert!(shown.is_empty() == log.trim().is_empty());
        let is_split = split_output(2, &[], log).is_some();
        Ok(format!("{is_split} {:?} {shown}", failed_members(log)))
    });
}
