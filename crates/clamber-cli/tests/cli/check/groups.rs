//! Work-groups under other vendors' limits, which a layer puts on PoCL.

use std::process::Command;

use clamber_report::{Kind, Report};

use crate::programs::{finish, vendors_with_pocl};
use crate::{TestDir, binary};

/// Requires the driver's own verdict on a launch, and that it is checked if it is taken.
fn launch(vendor: &str, items: u32, is_required: bool, is_taken: bool) {
    let dir = TestDir::new();
    dir.compile_layer("limits", include_str!("limits.c"));
    dir.compile_host("", include_str!("one_group.c"), "cc app.c -o app");
    let attributes = match is_required {
        true => format!("__attribute__((reqd_work_group_size({items}, 1, 1))) "),
        false => "\n".to_owned(),
    };
    let script = "OPENCL_LAYERS=$PWD/limits.so:$OPENCL_LAYERS exec ./app \"$@\"";
    let outcome = finish(
        Command::new(binary())
            .current_dir(dir.path(""))
            .args(["check", "--report", "out.json", "sh", "-c", script, "sh"])
            .args([items.to_string(), attributes])
            .env("VENDOR", vendor)
            .env("TEST_DEVICE", "Portable Computing Language")
            .env("OCL_ICD_VENDORS", vendors_with_pocl())
            .env("OCL_ICD_FILENAMES", ""),
    );
    let report: Report = serde_json::from_str(&dir.read("out.json")).unwrap();
    let kinds = Vec::from_iter(report.findings.iter().map(|it| it.kind));
    let expected = match is_taken {
        true => ("0\n", 1, vec![Kind::DataRace]),
        false => ("-54\n", 0, vec![Kind::ApiError]),
    };
    let found = (&*outcome.stdout, report.launches_checked, kinds);
    assert_eq!(found, expected, "{}", outcome.stderr);
    assert!(report.unchecked.is_empty(), "{}", outcome.stderr);
}

#[test]
fn a_required_size_beyond_the_devices_limit_is_checked() {
    launch("rocm", 512, true, true);
}

#[test]
fn a_size_beyond_the_kernels_limit_is_checked_if_the_driver_takes_it() {
    launch("nvidia", 1024, false, true);
}

#[test]
fn a_group_that_the_checks_leave_too_few_registers_for_is_checked() {
    launch("mali", 64, false, true);
}

#[test]
fn a_group_that_the_driver_refuses_stays_refused() {
    launch("rocm", 512, false, false);
    launch("mali", 128, false, false);
}
