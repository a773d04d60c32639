//! The check of NumPy's types, however the interpreter is started.

use crate::programs::{DEVICE, python};
use crate::{Outcome, TestDir};

/// Runs `mismatch.py` through `starter`, with `prelude` done before its first OpenCL call.
fn check(options: &str, starter: &str, prelude: &str) -> Outcome {
    let dir = TestDir::new();
    dir.write(
        "app.py",
        include_str!("mismatch.py").replace("# prelude", prelude),
    );
    dir.write("app.sh", format!("{starter} app.py"));
    let environment = [("PYTHON", &*python()), ("TEST_DEVICE", &DEVICE)];
    dir.run_with(&environment, &format!("check {options}sh app.sh"))
}

const FOUND: [&str; 4] = [
    "`made` points",
    "`mapped` points",
    "`array` points",
    "3 errors",
];

#[test]
fn types_are_checked_without_the_search_path() {
    for starter in ["env PYTHONPATH=. \"$PYTHON\"", "\"$PYTHON\" -I"] {
        let outcome = check("", starter, "pass");
        outcome.assert_ended(66, &FOUND);
        assert!(!outcome.stderr.contains("unchecked"), "{}", outcome.stderr);
    }
}

#[test]
fn a_hook_that_cannot_be_placed_is_a_gap_if_types_were_asked_for() {
    for (prelude, gap) in [
        (
            "del cl._cl._enqueue_copy_buffer_rect",
            "has no `_enqueue_copy_buffer_rect`",
        ),
        ("sys.modules['ctypes'] = None", "hook failed"),
    ] {
        check("--error-exitcode 0 ", "\"$PYTHON\"", prelude).assert_ended(67, &[gap]);
        check("--skip-checks host ", "\"$PYTHON\"", prelude).assert_ended(0, &[]);
    }
}

#[test]
fn an_upload_through_a_reference_that_cannot_be_replaced_is_a_gap() {
    let prelude = "make = (cl.Buffer,); it = cl.Context(cl.get_platforms()[0].get_devices()[:1]); \
                   make[0](it, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(3))";
    let outcome = check("--error-exitcode 0 ", "\"$PYTHON\"", prelude);
    outcome.assert_ended(
        67,
        &["type is not checked for the buffer made at", "app.py:"],
    );
}
