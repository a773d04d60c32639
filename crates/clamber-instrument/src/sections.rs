//! Jumps out of `CLAMBER_CRITICAL`, which skip its release. The macro cannot refuse them itself.

use clamber_report::{Finding, Kind as Fault};

use crate::ids::UnitId;
use crate::source::Text;
use crate::syntax::{Kind, Node, Tree};

/// The variable that the macro's outer loop declares.
const CLAIM: &str = "clamber_section_";

/// The findings in one unit, whose text is `text`.
pub(crate) fn findings(tree: &Tree, unit: UnitId, text: &Text) -> Vec<Finding> {
    let mut findings = Vec::new();
    let functions = tree.functions.iter().filter(|it| it.unit == unit);
    for body in functions.filter_map(|it| it.body.as_ref()) {
        body.each(&mut |node| {
            if is_section(tree, node) {
                findings.extend(exits(node).into_iter().map(|exit| {
                    Finding::error(
                        Fault::SpinLock,
                        "a jump out of `CLAMBER_CRITICAL` leaves its lock taken",
                        "set a variable and `break`, then test that variable after the section",
                    )
                    .at(text.locate(&exit.span).labelled("this skips the release"))
                    .note("every work-item that comes later waits for ever")
                }));
            }
        });
    }
    findings
}

fn is_section(tree: &Tree, node: &Node) -> bool {
    let mut is_claim =
        |it: &Node| matches!(it.kind, Kind::Declare(it) if tree.variables[it].name == CLAIM);
    let start = node.as_loop().and_then(|parts| parts.start);
    start.is_some_and(|start| start.any(&mut is_claim))
}

fn exits(section: &Node) -> Vec<&Node> {
    let mut exits = Vec::new();
    section.each(&mut |node| {
        let leaves = match node.kind {
            Kind::Goto(label) => !section.any(&mut |it| it.kind == Kind::Label(label)),
            _ => node.kind == Kind::Return,
        };
        exits.extend(leaves.then_some(node));
    });
    exits
}
