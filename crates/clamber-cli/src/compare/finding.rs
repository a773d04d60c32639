//! What `compare` says of a launch whose two results differ.

use clamber_capture::Launch;
use clamber_replay::{Changes, Nature, Repeated, Verdict};
use clamber_report::{Finding, Kind};

use crate::replay::{examples, shown_size};

/// How many of a launch's differing memories are shown.
const MAX_SHOWN: usize = 3;

/// How the second run differs from the first, as in "with `-cl-opt-disable`".
fn manner(launch: &Launch, changes: &Changes, repeated: &Repeated) -> String {
    let (name, options) = (&repeated.device.facts.name, changes.options.trim());
    let device = (changes.device.is_some()).then(|| format!("on {name}"));
    let options = (!options.is_empty()).then(|| format!("with `{options}`"));
    match Vec::from_iter(device.into_iter().chain(options)).join(" ") {
        manner if manner.is_empty() => format!("in a second run on {}", launch.device.name),
        manner => manner,
    }
}

/// `None` if the results count as the same.
pub fn finding(
    launch: &Launch,
    changes: &Changes,
    repeated: &Repeated,
    verdict: &Verdict,
) -> Option<Finding> {
    let (nature, manner) = (verdict.nature()?, manner(launch, changes, repeated));
    let mut differences = verdict
        .differences
        .iter()
        .filter(|it| it.0 == nature)
        .map(|it| &it.1)
        .peekable();
    let name = &differences.peek()?.name;
    let mut finding = match nature {
        Nature::Tolerated => return None,
        Nature::Reordered => Finding::error(
            Kind::NondeterministicResult,
            format!("`{name}` gets the same values in another order"),
            "atomic operations happen in no set order; this is harmless unless later code relies on one",
        ),
        Nature::Varies => Finding::error(
            Kind::NondeterministicResult,
            format!("`{name}` differs from itself between runs from the same input"),
            "run the program under `clamber check`, since a race is the usual cause. If atomic \
             operations are, leave the argument out with `--ignore`",
        ),
        Nature::Mismatch => Finding::error(
            Kind::ResultMismatch,
            format!("`{name}` gets another result {manner}"),
            "run the program under `clamber check`: a race, or a read of uninitialised memory, is the \
             usual cause. If it finds none, either run's compiler may be at fault, and \
             `clamber replay --export` makes a report for its vendor. If the error is only \
             rounding, raise `--rtol` or `--atol`",
        ),
    };
    for difference in differences.take(MAX_SHOWN) {
        let examples = examples(difference, ["in the program", &manner]);
        let lines = Vec::from_iter(
            [difference.to_string()]
                .into_iter()
                .chain(examples.filter(|_| nature != Nature::Reordered)),
        );
        finding.notes.extend(lines);
    }
    if nature == Nature::Mismatch {
        finding = finding.note(format!(
            "each way was run {} more times, and the difference stayed",
            verdict.reruns
        ));
        if verdict.has_varied {
            finding = finding.note("it also differs from itself between runs, but by less");
        } else if launch.uses_atomics {
            finding =
                finding.note("it has atomic operations, whose order may differ between the two");
        }
    }
    let (global, local) = (
        shown_size(Some(&launch.range.global_size)),
        shown_size(launch.range.local_size.as_deref()),
    );
    let place = format!(
        "in launch {} on {}: global size {global}, local size {local}",
        launch.number, launch.device.name
    );
    Some(finding.in_kernel(&launch.kernel).note(place))
}
