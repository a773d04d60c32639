//! How shadow memory is reused, shared between queues, and done without.

use std::process::Command;

use clamber_report::Kind::{self, CommandRace, DataRace, OutOfBounds};
use clamber_report::Report;

use crate::programs::{finish, vendors_with_pocl};
use crate::{TestDir, binary};

/// A checked run of `scatter.c`, on the layer in `allocations.c`.
struct Run {
    printed: String,
    report: Report,
}

/// `setting` has the shell's words before the program, and `arguments` those after it.
fn scatter(options: &[&str], setting: &str, arguments: &str) -> Run {
    let dir = TestDir::new();
    dir.compile_layer("allocations", include_str!("allocations.c"));
    dir.compile_host("", include_str!("scatter.c"), "cc app.c -o app");
    let layers = "OPENCL_LAYERS=$PWD/allocations.so:$OPENCL_LAYERS";
    let outcome = finish(
        Command::new(binary())
            .current_dir(dir.path(""))
            .args(["check", "--report", "out.json"])
            .args(options)
            .args([
                "sh",
                "-c",
                &format!("{layers} {setting} exec ./app {arguments}"),
            ])
            .env("TEST_DEVICE", "Portable Computing Language")
            .env("OCL_ICD_VENDORS", vendors_with_pocl())
            .env("OCL_ICD_FILENAMES", ""),
    );
    let report: Report = serde_json::from_str(&dir.read("out.json")).unwrap();
    assert_eq!(report.failure, None, "{}", outcome.stderr);
    Run {
        printed: outcome.stdout,
        report,
    }
}

impl Run {
    fn count(&self, line: &str) -> usize {
        self.printed.lines().filter(|it| *it == line).count()
    }

    fn peak_mebibytes(&self) -> u64 {
        let mut lines = self.printed.lines();
        let peak = lines.find_map(|it| it.strip_suffix(" MiB at the peak"));
        peak.unwrap().parse().unwrap()
    }

    /// Requires these kinds of finding, and a gap with each of these texts.
    #[track_caller]
    fn assert_found(&self, kinds: &[Kind], gaps: &[&str]) {
        let mut found = Vec::from_iter(self.report.findings.iter().map(|it| it.kind));
        found.sort();
        found.dedup();
        let mut kinds = kinds.to_vec();
        kinds.sort();
        assert_eq!(found, kinds, "{:?}", self.report);
        let unchecked = &self.report.unchecked;
        let is_listed = |gap: &&str| unchecked.iter().any(|it| it.reason.contains(gap));
        assert!(
            unchecked.len() == gaps.len() && gaps.iter().all(is_listed),
            "{unchecked:#?}"
        );
    }
}

#[test]
fn few_work_items_touch_little_of_a_large_shadow() {
    let run = scatter(&[], "", "512 16 1 40 finish sublsur");
    run.assert_found(&[DataRace], &[]);
    let races = run
        .report
        .findings
        .iter()
        .map(|it| (it.kernel.as_deref(), it.count));
    assert_eq!(Vec::from_iter(races), [(Some("r"), 5 * 8)]);
    assert_eq!(
        (run.count("allocated 1024"), run.count("filled 1024")),
        (1, 0)
    );
    assert!(run.peak_mebibytes() < 1024, "{}", run.printed);
}

#[test]
fn a_gpus_shadow_is_filled_only_for_a_kernel_that_needs_every_bit() {
    let run = scatter(&[], "DEVICE_MIB=99", "4 16 1 40 none sub");
    run.assert_found(&[], &[]);
    assert_eq!((run.count("allocated 8"), run.count("filled 8")), (1, 1));
    let run = scatter(&[], "DEVICE_MIB=99", "4 16 1 5 none sllus");
    run.assert_found(&[], &[]);
    assert_eq!((run.count("allocated 8"), run.count("filled 8")), (1, 4));
}

#[test]
fn queues_that_take_turns_share_one_shadow() {
    for order in ["finish", "events"] {
        let run = scatter(&[], "", &format!("4 65536 16 48 {order} sul"));
        run.assert_found(&[], &[]);
        assert_eq!(run.count("47 was stored last"), 1);
        assert_eq!(run.count("allocated 8"), 1, "{order}");
    }
}

#[test]
fn unordered_launches_wait_for_a_large_shadow_and_still_race() {
    for arguments in ["64 65536 16 16 none su", "64 65536 1 16 unordered su"] {
        let run = scatter(&[], "", arguments);
        run.assert_found(&[CommandRace], &[]);
        assert_eq!(run.count("allocated 128"), 1, "{arguments}");
    }
}

#[test]
fn nothing_waits_for_a_launch_that_a_user_event_holds() {
    let run = scatter(&[], "", "64 16 4 4 gated su");
    run.assert_found(&[CommandRace], &[]);
    assert_eq!(run.count("0 was stored last"), 1);
    assert_eq!(run.count("allocated 128"), 2);
}

#[test]
fn idle_shadows_are_trimmed_and_the_last_goes_with_its_context() {
    let run = scatter(&[], "AWAITS_FREES=1", "64 16 2 2 gated su");
    let (before, after) = run.printed.split_once("was stored last").unwrap();
    let (after, _) = after.split_once("the context is released").unwrap();
    let frees = [before, after].map(|it| it.matches("freed 128").count());
    assert_eq!(frees, [1, 1], "{}", run.printed);
}

/// In the first case the shadow would fit, but not beside the buffer, which PoCL allocates late.
#[test]
fn without_memory_only_the_races_on_the_largest_buffer_go_unchecked() {
    for (setting, arguments, reason) in [
        (
            "",
            "1024 16 1 3 finish f 2944",
            "2048 MiB, and that much memory is not free",
        ),
        (
            "DEVICE_MIB=4",
            "4 16 1 3 none f",
            "8 MiB, and that much memory is not free",
        ),
        (
            "POCL_MEMORY_LIMIT=1",
            "256 16 1 3 finish f",
            "512 MiB, more than the device can allocate",
        ),
    ] {
        let run = scatter(&[], setting, arguments);
        let gap = format!("races on `out` are not checked: its shadow would take {reason}");
        run.assert_found(&[DataRace, OutOfBounds], &[&gap]);
        assert_eq!(run.report.launches_checked, 3);
        assert_eq!(run.count("2 was stored last"), 1);
    }
}

#[test]
fn without_memory_for_a_map_of_written_bytes_the_rest_is_checked() {
    let run = scatter(&["--uninitialized-global"], "", "1024 16 1 1 finish f 1920");
    let gaps = ["reads of `out` were not checked", "races on `out`"];
    run.assert_found(&[DataRace, OutOfBounds], &gaps);
}
