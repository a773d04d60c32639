use clamber_fuzz::fuzz_text;
use clamber_report::{Message, Style, Suppressions};

use crate::{collect, failed_call, race, warning};

#[test]
fn fuzzed_suppressions_mean_the_same_with_any_line_end() {
    let samples = [
        include_str!("stored/suppressions-v1.txt"),
        "# why\n*-race file=./app/*.cl line=12\ncompiler-* source='fill(*, n)'\nunchecked kernel=b*\n",
    ];
    let effect = |text: &str| {
        let mut suppressions = Suppressions::default();
        let outcome = suppressions.read("a", text.as_bytes());
        outcome.map_err(|error| error.to_string())?;
        let hidden = [race(), warning(), failed_call()].map(|it| suppressions.apply(&it));
        Ok(format!(
            "{hidden:?} {:?}",
            Vec::from_iter(suppressions.unused(&["blur"]))
        ))
    };
    fuzz_text(&samples, 10_000, |text| {
        let text = text.replace('\r', "\n");
        for end in ["\r\n", "\r"] {
            assert_eq!(effect(&text.replace('\n', end)), effect(&text));
        }
        effect(&text)
    });
}

#[test]
fn fuzzed_findings_are_shown_and_cannot_steer_a_terminal() {
    let findings = [race(), warning(), failed_call()].map(Message::Finding);
    let lines = findings.map(|it| serde_json::to_string(&it).unwrap());
    fuzz_text(&lines.each_ref().map(String::as_str), 10_000, |line| {
        let message: Message = serde_json::from_str(line).map_err(|it| it.to_string())?;
        let report = collect([message.clone(), message]);
        let mut text = report.summary("1 launch", Style::Plain);
        text.extend(report.findings.iter().map(|it| it.to_text(Style::Plain)));
        assert!(!text.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\t')));
        serde_json::from_str::<serde_json::Value>(&report.to_sarif("/src".as_ref())).unwrap();
        Ok(text)
    });
}
