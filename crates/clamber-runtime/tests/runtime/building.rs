//! Sources, headers and build errors.

use std::fs;
use std::time::SystemTime;

use clamber::{Result, Source, internal};

use crate::{assert_fails, device, kernel, run};

fn value_written(source: Source) -> Result<i32> {
    let device = device();
    let mut out = device.zeros::<i32>(1)?;
    run(kernel(&device, source).launch(1).arg(&mut out))?;
    out.get(0)
}

#[test]
fn errors_show_the_users_own_file_and_line() {
    for preamble in [
        "\n\n",
        "#include <clamber/group.h>\n  #  include \"clamber/group.h\" /* twice,\nand a comment */",
        "#if 0\n#include <clamber/group.h>\n#endif",
        "/*\n#include <clamber/group.h>\n*/",
        "/* a comment\n*/ #include <clamber/group.h> // and another\r\n",
    ] {
        let text = format!("{preamble}\nkernel void k(global int* x) {{ *x = oops; }}");
        assert_fails(
            device().build(&Source::new(text).name("my kernel.cl").define("UNUSED", 1)),
            &[
                "my kernel.cl:4:37: error:",
                "'oops'",
                "    4 | kernel void k(global int* x) { *x",
            ],
        );
    }
}

#[test]
fn errors_can_be_printed_whatever_the_source_holds() {
    let source = Source::new("kernel void k() { oops; } // \x1b[2J\u{202e}").name("\x1b[8m.cl");
    assert_fails(
        device().build(&source),
        &["cannot build ␛[8m.cl", "// ␛[2J\u{fffd}"],
    );
}

#[test]
fn errors_follow_the_sources_own_line_directives() {
    for preamble in [
        "#line 40 \"generated.cl\"",
        "# 7 \"generated.cl\"\n#line 39\n#include <clamber/group.h>",
        "#line 37 \"generated.cl\"\n#if 0\n#include <clamber/group.h>\n#endif",
        "#line 40 \"generated.cl\"\ntypedef int other;\n#line 40",
    ] {
        let text = format!("{preamble}\nkernel void k(global int* x) {{ *x = misspelt; }}");
        assert_fails(
            device().build(&Source::new(text)),
            &["generated.cl:40:37: error:", "   40 | kernel void k(global"],
        );
    }
}

#[test]
fn kernels_without_parameters_run_and_spoil_no_others_checks() -> Result<()> {
    let device = device();
    let program = device.build(&Source::new(
        "#define IDLE(name) kernel void name(void) {}
         typedef int cell;
         kernel void bare() {}
         IDLE(made)
         kernel void called(void);
         kernel void k(global cell* out, int value) { called(); *out = value; }
         kernel void called(void) {}",
    ))?;
    let mut out = device.zeros::<i32>(1)?;
    for name in ["bare", "made", "called"] {
        let idle = program.kernel(name)?;
        run(idle.launch(3))?;
        assert_fails(run(idle.launch(3).arg(1)), &[name]);
    }
    let k = program.kernel("k")?;
    let mut floats = device.zeros::<f32>(1)?;
    assert_fails(
        run(k.launch(1).arg(&mut floats).arg(7)),
        &["cell* out", "float"],
    );
    assert_fails(
        run(k.launch(1).arg(&mut out).arg(7.0f32)),
        &["int value", "float"],
    );
    run(k.launch(1).arg(&mut out).arg(7))?;
    assert_eq!(out.get(0)?, 7);
    Ok(())
}

#[test]
fn a_log_holds_the_sources_warnings_and_nothing_else() -> Result<()> {
    let device = device();
    // A driver may keep no log for a program that it has built before.
    let unique = format!("{:?}", SystemTime::now());
    // Silencing one program must not silence the next.
    let quiet =
        format!("#warning hush\nkernel void k(int x) {{}} constant char made[] = {unique:?};");
    assert_eq!(device.build(&Source::new(quiet).option("-w"))?.log(), "");
    for parameters in ["", "global int* x"] {
        let text = format!("kernel void k({parameters}) {{}}");
        assert_eq!(device.build(&Source::new(&text))?.log(), "");
        let source = Source::new(format!(
            "#warning beware\n{text} constant char made[] = {unique:?};"
        ));
        let program = device.build(&source)?;
        let log = program.log();
        let has_warning = log.contains("1 | #warning beware");
        assert_eq!(has_warning, crate::gives_warnings(&device), "{log}");
        assert!(!log.contains("noinline"), "{log}");
    }
    Ok(())
}

#[test]
fn macros_may_hold_any_text() -> Result<()> {
    let source = Source::new("kernel void k(global int* out) { *out = SUM(N, OPTION); }")
        .define("N", 1)
        .define("N", 20)
        .define(
            "SUM(a, b)",
            "(a) // the first\n + (b) /* the second */ + sizeof(\"a // b\")",
        )
        .option("-DOPTION=300");
    assert_eq!(value_written(source)?, 327);
    Ok(())
}

#[test]
fn a_source_that_ends_too_soon_shows_its_last_line() {
    let device = device();
    for ending in ["", "\n", "\r\n"] {
        let source = Source::new(format!(
            "kernel void k(global int* out) {{\n*out = 1;{ending}"
        ));
        assert_fails(device.build(&source), &["source.cl:2:", "2 | *out = 1;"]);
    }
}

#[test]
fn malformed_sources_are_explained() {
    let device = device();
    assert_fails(
        device.build(&Source::new("").define("N=4", "")),
        &["`#define N=4 `"],
    );
    assert_fails(
        device.build(&Source::new("int a;\0")),
        &["source.cl", "NUL"],
    );
    assert_fails(
        device.build(&Source::new("").option("-no-such-flag")),
        &["-no-such-flag"],
    );
    for (options, cause) in [
        (["-DA=1", "-I"], "without a directory"),
        (["-DA=1 -D ", "-w"], "without a macro"),
        (["-DA=\"x", "-DB=y\""], "a quote is not closed"),
    ] {
        let source = options.into_iter().fold(Source::new(""), Source::option);
        assert_fails(device.build(&source), &[cause]);
    }
}

#[test]
fn headers_on_disk_can_use_clambers_and_show_their_lines() -> Result<()> {
    let directory = tempfile::Builder::new()
        .prefix("with space")
        .tempdir()
        .unwrap();
    let write = |text| fs::write(directory.path().join("mine.h"), text).unwrap();
    let source = Source::new("#include \"mine.h\"\nkernel void k(global cell* out) { *out = 8; }")
        .include_dir(directory.path());

    write("#include <clamber/group.h>\ntypedef int cell;\n");
    assert_eq!(value_written(source.clone())?, 8);
    write("\ntypedef nonsense cell;\n");
    assert_fails(
        device().build(&source),
        &["mine.h:2:9", "2 | typedef nonsense cell;"],
    );
    Ok(())
}

#[test]
fn kernels_are_listed_and_found_by_name() -> Result<()> {
    let device = device();
    assert_eq!(device.build(&Source::new(""))?.kernel_names().count(), 0);
    let program = device.build(&Source::new("kernel void only() {}").name("one.cl"))?;
    assert_eq!(program.kernel("only")?.name(), "only");
    assert_fails(program.kernel("other"), &["one.cl", "`other`", "[only]"]);
    Ok(())
}

#[test]
fn clambers_own_programs_are_built_once_and_quietly() -> Result<()> {
    let device = device();
    let source = || Source::new("#warning beware\nkernel void k() {}");
    assert!(
        !internal::program(&device, "key", source)?
            .log()
            .contains("beware")
    );
    internal::program(&device, "key", || panic!("built twice"))?.kernel("k")?;
    Ok(())
}
