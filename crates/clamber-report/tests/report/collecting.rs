use clamber_report::{Collector, Finding, Kind, Message};

use crate::{checked, collect, race, started};

#[test]
fn one_cause_is_one_finding_with_the_first_facts() {
    let mut again = race().note("both use `out[9]`");
    again.locations.reverse();
    again.locations[0].label = "work-item 9 reads here".to_owned();
    let mut collector = Collector::default();
    assert_eq!(collector.add(Message::Finding(race())), [race()]);
    assert_eq!(collector.add(Message::Finding(again)), []);
    let count = 510;
    assert_eq!(collector.report().findings, [Finding { count, ..race() }]);

    let count = u64::MAX;
    collector.add(Message::Finding(Finding { count, ..race() }));
    assert_eq!(collector.report().findings[0].count, u64::MAX);
}

#[test]
fn different_causes_stay_apart() {
    let changes: [fn(&mut Finding); 6] = [
        |finding| finding.kind = Kind::OutOfBounds,
        |finding| *finding = race().warning_if(true),
        |finding| finding.kernel = None,
        |finding| finding.message.push('!'),
        |finding| finding.locations[1].column += 1,
        |finding| finding.locations.truncate(1),
    ];
    for change in changes {
        let mut other = race();
        change(&mut other);
        let report = collect([race(), other.clone()].map(Message::Finding));
        assert_eq!(report.findings, [race(), other]);
    }
}

#[test]
fn a_launch_that_never_ends_is_unchecked() {
    let report = collect([
        checked("early"),
        started("early"),
        started("hung"),
        started("hung"),
        started("hung"),
        checked("hung"),
    ]);
    assert_eq!(report.launches_checked, 2);
    let gaps = report.unchecked.iter();
    let gaps: Vec<_> = gaps.map(|gap| (&*gap.kernel, gap.launches)).collect();
    assert_eq!(gaps, [("hung", 2)]);
}

#[test]
fn a_launch_that_fails_is_one_gap_and_no_longer_running() {
    let (kernel, reason) = ("blur".to_owned(), "the device failed".to_owned());
    let report = collect([started("blur"), Message::Failed { kernel, reason }]);
    let reasons = Vec::from_iter(report.unchecked.iter().map(|gap| &gap.reason));
    assert_eq!(reasons, ["the device failed"]);
    assert_eq!(report.launches_checked, 0);
}

#[test]
fn the_peak_is_the_largest_that_any_process_states() {
    let report = collect([4000, 2_500_000, 8].map(|bytes| Message::PeakMemory { bytes }));
    assert!(report.to_json().contains("\"peak_device_memory\": 2500000"));
    let summary = report.summary("0 launches", clamber_report::Style::Plain);
    assert!(summary.contains("peak device memory: 2.50 MB"), "{summary}");
}

#[test]
fn an_overrun_at_fewer_of_the_same_places_only_adds_to_the_count() {
    let whole = Finding {
        kind: Kind::OutOfBounds,
        ..race()
    };
    let mut part = whole.clone();
    part.locations.truncate(1);
    let report = collect([whole, part].map(Message::Finding));
    let counts = Vec::from_iter(report.findings.iter().map(|it| it.count));
    assert_eq!((counts, report.suppressed), (vec![510], 0));
}
