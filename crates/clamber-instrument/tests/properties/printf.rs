//! Formats of `printf`, with the verdicts of the OpenCL C specification.

use clamber_instrument::{Clang, Source, lint};
use clamber_report::Settings;

const HEAD: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
    kernel void run(global char *text, int i, long l, float f, half h, char c, uchar4 c4, \
    short2 s2, int4 i4, float3 f3, double2 d2) {\n";

const VALID: [&str; 9] = [
    r#""%d %i %u %#08x %c %hhd %hd %%", i, i, i, c, c, i, i"#,
    r#""%ld %lu %lx", l, l, get_global_id(0)"#,
    r#""%f %-8.3e %g %lf %f", f, 1.0, h, f, d2.x"#,
    r#""%#v4hhx %v2hd %v4hld %2.2v3hlf %v2lg", c4, s2, i4, f3, d2"#,
    r#""%v2hlf", f3.xy"#,
    r#""%s %10s %s", "a", i ? "b" : "c", __func__"#,
    r#""%p", text"#,
    r#""one %" "d\n" "two %d", i, i < 2"#,
    r#""100%%\n""#,
];

/// Each with a part of its message, and of its fix.
const INVALID: [(&str, &str, &str); 19] = [
    (r#""%v4d", i4"#, "lacks the length", "`%v4hld`"),
    (r#""%.2v3f", f3"#, "lacks the length", "`%.2v3hlf`"),
    (r#""%v2hld", i4"#, "`int4`", "`%v4hld`"),
    (r#""%v4hld", c4"#, "`uchar4`", "`%v4hhu`"),
    (r#""%v4hlf", i4"#, "`int4`", "`%v4hld`"),
    (r#""%v5hld", i4"#, "2, 3, 4, 8 or 16", "`%v4hld`"),
    (r#""%f", f3"#, "`float3`", "`%v3hlf`"),
    (r#""%hld", i"#, "only for vectors", "`%d`"),
    (r#""%d", f"#, "`float`", "`%f`"),
    (r#""%d", l"#, "`long`", "`%ld`"),
    (r#""%ld", i"#, "`int`", "`%d`"),
    (r#""%lld", l"#, "length modifier", "`%ld`"),
    (r#""%zu", get_global_id(0)"#, "length modifier", "`%lu`"),
    (r#""%*d", i, i"#, "`*`", "`%8d`"),
    (r#""%n", text"#, "not a conversion", "`%p`"),
    (r#""100%\n""#, "not a conversion", "`%%`"),
    (r#""%s", text"#, "string literal", "`%c`"),
    (r#""%d %d", i"#, "no argument", "one argument"),
    (r#""%d", i, i"#, "more arguments", "remove"),
];

#[test]
fn only_formats_that_opencl_leaves_undefined_are_reported() {
    let calls = INVALID.iter().map(|it| it.0).chain(VALID);
    let calls = Vec::from_iter(calls.map(|it| format!("printf({it});\n")));
    let source = Source {
        text: format!("{HEAD}{}}}", calls.concat()),
        ..Source::default()
    };
    let linted = lint(&Clang::find().unwrap(), &source, &Settings::default()).unwrap();
    let found = linted.findings;
    assert_eq!(found.len(), INVALID.len(), "{found:#?}");
    for (finding, (call, message, help)) in found.iter().zip(INVALID) {
        assert!(finding.locations[0].source.contains(call), "{finding:?}");
        assert!(finding.message.contains(message), "{finding:?}");
        assert!(finding.help.contains(help), "{finding:?}");
    }
}
