//! Images, whose pixels are not checked.

use std::process::Command;

use clamber_report::Report;

use crate::programs::{DEVICE, finish, python};
use crate::{TestDir, binary};

#[test]
fn launches_that_use_pixels_have_a_gap_if_memory_is_checked() {
    let dir = TestDir::new();
    dir.write("images.py", include_str!("images.py"));
    for (checks, expected) in [("bounds", &["reads", "writes"][..]), ("barriers", &[])] {
        let outcome = finish(
            Command::new(binary())
                .current_dir(dir.path(""))
                .args(["check", "--report", "out.json", "--checks", checks])
                .args([&python(), "images.py"])
                .env("TEST_DEVICE", &*DEVICE),
        );
        let report: Report = serde_json::from_str(&dir.read("out.json")).unwrap();
        let gaps = report.unchecked.iter();
        let mut kernels = Vec::from_iter(gaps.clone().map(|gap| &*gap.kernel));
        kernels.sort_unstable();
        assert_eq!(kernels, expected, "{}", outcome.stderr);
        assert!(
            gaps.into_iter()
                .all(|it| it.reason.contains("image pixels"))
        );
        assert_eq!(report.launches_checked, 3, "{}", outcome.stderr);
    }
}
