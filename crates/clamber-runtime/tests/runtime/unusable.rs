//! Devices that cannot build OpenCL C 1.2.

use clamber::{Device, devices};

use crate::{altered, assert_fails};

#[test]
fn a_device_is_listed_and_refused_with_the_reason() {
    const NAME: &str = "unusable::a_device_is_listed_and_refused_with_the_reason";
    let Ok(reason) = std::env::var("EXPECTED_REASON") else {
        for (name, value, reason) in [
            (
                "ALTERED_C_VERSION",
                "OpenCL C 1.1 Mesa",
                "only OpenCL C 1.1",
            ),
            ("ALTERED_COMPILER", "0", "no compiler"),
            ("ALTERED_AVAILABLE", "0", "unavailable"),
        ] {
            altered::rerun(&[(name, value), ("EXPECTED_REASON", reason)], &[NAME]);
        }
        return;
    };
    let listed = devices().unwrap().remove(0);
    assert!(listed.why_unusable().unwrap().contains(&reason));
    for selector in ["", "0", &listed.name] {
        let expected = ["OpenCL C 1.2", &listed.name, &reason];
        assert_fails(Device::select(selector), &expected);
    }
}
