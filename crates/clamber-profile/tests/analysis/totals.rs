//! The figures, and the forms that they are written in.

use std::time::Duration;

use clamber_profile::event::*;
use clamber_profile::{Analysis, Outcome, Trace};
use clamber_report::{Report, Style};
use serde_json::{Value, json};

use crate::{MS, Script, gpu, grid, kernel, launch};

fn eventful() -> Script {
    let mut script = Script::new();
    script.run(Work::Transfer(Operation::Write, 8_000_000));
    script.run(launch(grid(&[1 << 20], &[1])));
    script.run(launch(grid(&[1 << 20], &[1])));
    script.run(launch(grid(&[640, 480], &[])));
    script
}

fn trace(script: &Script) -> Vec<Value> {
    let mut bytes = Vec::new();
    let mut analysis = Analysis::new(1, Some(Trace::new(&mut bytes, 0)));
    (script.events.iter()).for_each(|event| analysis.add(0, event.clone()));
    analysis.finish(Duration::ZERO).1.unwrap().finish().unwrap();
    let mut trace: Value = serde_json::from_slice(&bytes).unwrap();
    serde_json::from_value(trace["traceEvents"].take()).unwrap()
}

#[test]
fn the_summary_has_a_row_for_each_size_and_the_time_at_stake() {
    let text = (eventful().outcome_after(Duration::from_millis(10))).to_text(Style::Plain);
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    for row in [
        "10.0 ms of wall time, on Big GPU",
        "write 1 8.00 MB 1.00 ms 8.00 GB/s",
        "scale 1048576 1 2 2.00 ms 1.00 ms 20.0% scale 640x480 driver's 1 1.00 ms",
        "at stake: up to 1.94 ms, or 19.4% of the wall time",
        "clamber: 1 piece of advice",
    ] {
        assert!(words.contains(row), "no {row:?} in {text}");
    }
}

/// The stored file is never to be edited: a new version adds its own.
#[test]
fn a_version_1_report_is_still_read_and_is_a_report_of_findings_too() {
    let stored = include_str!("report-v1.json");
    let outcome: Outcome = serde_json::from_str(stored).unwrap();
    let at_stake = outcome.report.findings[0].at_stake;
    assert_eq!(at_stake, Some(Duration::from_nanos(1_937_500)));
    assert_eq!(outcome.profile, eventful().outcome().profile);
    let report: Report = serde_json::from_str(&outcome.to_json()).unwrap();
    assert_eq!(report, outcome.report);
}

#[test]
fn endless_sizes_share_a_row_and_lose_no_launch() {
    let mut script = Script::new();
    (1..=1000).for_each(|size| _ = script.run(launch(grid(&[size], &[]))));
    let kernels = script.outcome().profile.kernels;
    assert_eq!((kernels.len(), &kernels[0].global_size), (17, &None));
    assert_eq!(kernels.iter().map(|it| it.timed).sum::<u64>(), 1000);
}

#[test]
fn impossible_times_are_a_gap_and_not_a_figure() {
    let mut script = Script::new();
    script.run(launch(grid(&[64], &[])));
    if let Some(Event::Ended(_, Some(times))) = script.events.last_mut() {
        times.start = 0;
    }
    let outcome = script.outcome();
    assert_eq!(outcome.profile.kernels[0].mean_seconds, None);
    assert!(outcome.report.unchecked[0].reason.contains("no time"));
}

#[test]
fn commands_that_overlap_get_lanes_on_the_hosts_clock() {
    let mut script = Script::new();
    for start in [2 * MS, 2 * MS + MS / 2, 3 * MS] {
        script.now = start;
        script.run(launch(grid(&[64], &[])));
    }
    let trace = trace(&script);
    let lane = |slice: &Value| {
        let is_name = |it: &&Value| it["ph"] == "M" && it["tid"] == slice["tid"];
        trace.iter().find(is_name).unwrap()["args"]["name"].clone()
    };
    let slices = trace.iter().filter(|slice| slice["cat"] == "kernel");
    assert_eq!(
        Value::from_iter(slices.map(|it| json!([lane(it), it["ts"], it["dur"]]))),
        json!([
            ["queue 1 on Big GPU", 2000.0, 1000.0],
            ["queue 1 on Big GPU, lane 2", 2500.0, 1000.0],
            ["queue 1 on Big GPU", 3000.0, 1000.0],
        ])
    );
}

#[test]
fn names_stay_text() {
    let name = "a\"\\\u{1b}[2J";
    let (mut device, mut kernel) = (gpu(), kernel());
    (device.name, kernel.name) = (name.to_owned(), name.to_owned());
    let mut script = Script::with(device, kernel);
    script.run(launch(grid(&[1 << 20], &[1])));
    assert!(trace(&script).iter().any(|slice| slice["name"] == name));
    assert!(!script.outcome().to_text(Style::Plain).contains('\u{1b}'));
}
