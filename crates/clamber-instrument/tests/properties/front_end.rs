//! Sources that are read for other drivers than the one at hand. Each is the real one, with
//! something put before the probe's source or options.

use std::hash::{BuildHasher, RandomState};

use clamber_instrument::{Clang, Device, Error, Kernel, PROBE_BYTES, Program, Source};
use clamber_report::Settings;

use crate::host::{Allocation, host, line};

fn rewrite(text: &str, preamble: &str, added: &str) -> Result<Kernel, Error> {
    let device = Device {
        // So that no answer comes from the cache.
        identity: RandomState::new().hash_one(0).to_string(),
        address_bits: usize::BITS,
        ..Device::default()
    };
    let probe = |text: &str, options: &str| {
        let answer = Allocation::of(&[0; PROBE_BYTES]);
        let (text, options) = (format!("{preamble}\n{text}"), format!("{options} {added}"));
        let mut kernel = host().build(&text, &options, "probe");
        host().run(&mut kernel, &[answer.whole()], &line(1, 1));
        Ok(answer.read())
    };
    let source = Source {
        name: "<test>".into(),
        text: text.into(),
        ..Source::default()
    };
    Program::read(&Clang::find()?, &[source], &device, &probe)?.kernel("run", &Settings::default())
}

fn refusal(text: &str, added: &str) -> String {
    rewrite(text, "", added).err().expect(text).to_string()
}

#[test]
fn without_doubles_a_literal_is_a_float() {
    let preamble = "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n#undef cl_khr_fp16\n\
                    #define sizeof(literal) 4";
    let text = "typedef struct { float x, y; } double2;\n\
                kernel void run(global double2 *v) { v->x = fmax(v->y, 0.0) + sqrt(2); }";
    let kernel = rewrite(text, preamble, "").unwrap();
    assert_eq!(kernel.parameters[0].layout.bytes, 8);
}

#[test]
fn the_builtins_of_a_drivers_extensions_are_known() {
    let text = "kernel void run(global uint *v) { v[0] = intel_sub_group_shuffle(v[1], 1u); }";
    let kernel = rewrite(text, "#define cl_intel_subgroups 1", "").unwrap();
    assert!(kernel.parameters[0].written.is_some());
}

#[test]
fn a_header_that_only_the_driver_finds_is_a_gap() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("its_own.h"), "").unwrap();
    let text = "#if __has_include(<its_own.h>)\n#endif\nkernel void run(void) {}";
    assert_eq!(
        refusal(text, &format!("-I {}", directory.path().display())),
        "`__has_include(<its_own.h>)` is false for clang and true for the driver"
    );
}

#[test]
fn what_is_not_understood_is_named() {
    for (statement, named) in [
        ("_Complex float c = 0;", "the type `_Complex float`"),
        ("here: *v = (long)&&here;", "`AddrLabelExpr` (<test>:2)"),
        ("*v = '\u{fffd}';", "not UTF-8"),
    ] {
        let reason = refusal(
            &format!("kernel void run(global int *v) {{\n{statement} }}"),
            "",
        );
        assert!(reason.contains(named), "{reason}");
    }
}

#[test]
fn thousands_of_branches_are_read_and_deeper_nesting_is_refused() {
    let kernel = |body: String| format!("kernel void run(global int *v, int x) {{ {body} }}");
    let chain = |links| kernel("if (x == 1) x++; else ".repeat(links) + "*v = x;");
    let rewritten = rewrite(&chain(2000), "", "").unwrap();
    assert!(rewritten.parameters[0].written.is_some());
    assert!(refusal(&chain(9000), "").contains("more than 8192 `else if`s"));
    let sum = kernel(format!("*v = {}x;", "x + ".repeat(5000)));
    assert!(refusal(&sum, "").contains("limit of 4096 levels"));
}
