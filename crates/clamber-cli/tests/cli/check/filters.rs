//! The options that choose what is checked.

use clamber_report::{Check, Report, Selection, Settings};

use crate::TestDir;

#[test]
fn options_become_the_layers_settings() {
    let dir = TestDir::with_script("send attached; printenv CLAMBER_CHECK_SETTINGS");
    let settings = |stdout: &str| serde_json::from_str::<Settings>(stdout).unwrap();
    assert_eq!(settings(&dir.check("").stdout), Settings::default());

    let outcome = dir.check(
        "--checks bounds,races --checks api --skip-checks races --uninitialized-global --strict \
         --kernel a* --kernel b --exclude-kernel ab --launch-skip 2 --launch-count 3 \
         --loop-timeout 0.5 --trap --no-proofs ",
    );
    let expected = Settings {
        checks: [Check::Bounds, Check::Api, Check::UninitializedGlobal].into(),
        strict: true,
        selection: Selection {
            kernels: vec!["a*".to_owned(), "b".to_owned()],
            excluded_kernels: vec!["ab".to_owned()],
            launch_skip: 2,
            launch_count: Some(3),
        },
        loop_timeout: Some(0.5),
        trap: true,
        no_proofs: true,
    };
    assert_eq!(settings(&outcome.stdout), expected);
    outcome.assert_ended(67, &["`--kernel a*` matches no kernel"]);
    outcome.assert_ended(67, &["checks turned off: races, barriers, hangs,"]);
}

#[test]
fn filters_choose_launches_and_the_rest_are_listed() {
    let dir = TestDir::new();
    dir.compile(
        include_str!("two_kernels.c"),
        "cc app.c -o app -l:libOpenCL.so.1",
    );
    for (options, status, checked) in [
        ("", 66, 4),
        ("--kernel cl* ", 0, 2),
        ("--kernel r?cy ", 66, 2),
        ("--exclude-kernel racy ", 0, 2),
        ("--launch-count 1 ", 0, 1),
        ("--launch-skip 1 --launch-count 1 ", 66, 1),
        ("--kernel racy --launch-skip 2 ", 67, 0),
        ("--kernel absent ", 67, 0),
        ("--kernel clean,absent ", 67, 2),
        ("--kernel absent --allow-unchecked ", 0, 0),
        ("--kernel clean,racy --launch-count 1 ", 0, 1),
        ("--skip-checks races ", 0, 4),
    ] {
        dir.run_with(&[], &format!("check --report out.json {options}./app"))
            .assert_ended(status, &[]);
        let report: Report = serde_json::from_str(&dir.read("out.json")).unwrap();
        let unchecked: u64 = report.unchecked.iter().map(|gap| gap.launches).sum();
        let launches = (report.launches_checked, unchecked);
        assert_eq!(launches, (checked, 4 - checked), "{options}");
    }
}
