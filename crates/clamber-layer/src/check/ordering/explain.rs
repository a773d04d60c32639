//! The findings for commands that meet in memory.

use std::ops::Range;

use clamber_intercept::region::Region;
use clamber_report::{Finding, Kind, Location, Role};

use super::history::Race;
use super::{Actor, HOST_MEMORY, Issuer, Mapped};
use crate::call_site::CallSite;

type Access = super::history::Access<Issuer>;

/// Whoever sends the findings adds the `sender`'s call, so that is left out.
pub fn describe_all(races: &[Race<Issuer>], sender: &CallSite) -> Vec<Finding> {
    let mut findings = Vec::from_iter(races.iter().map(|it| describe(it, sender)));
    findings.dedup_by(|a, b| (&a.message, a.severity) == (&b.message, b.severity));
    findings
}

fn verb(access: &Access) -> &'static str {
    if access.writes { "writes" } else { "reads" }
}

fn subject(access: &Access) -> String {
    match &access.origin.0.actor {
        Actor::Host(function) => (*function).to_owned(),
        Actor::Kernel(name, ..) => format!("kernel `{name}`"),
    }
}

fn place(access: &Access) -> Option<Location> {
    let Actor::Kernel(name, kernel, index) = &access.origin.0.actor else {
        return None;
    };
    let parameter = kernel.parameters.get(*index)?;
    let site = match access.writes {
        true => &parameter.written,
        false => &parameter.read,
    };
    let label = format!("`{name}` {} `{}`", verb(access), parameter.name);
    Some(site.as_ref().unwrap_or(&parameter.declared).labelled(label))
}

fn extent(access: &Access) -> String {
    let (subject, verb, queue) = (subject(access), verb(access), access.origin.0.queue);
    let what = match access.origin.0.base {
        None if access.allocation == HOST_MEMORY => {
            format!("{} bytes of the host's memory", access.region.bytes())
        }
        None => "the image".to_owned(),
        Some(_) if !access.measured => "some of its buffer".to_owned(),
        Some(base) => {
            let hull = access.region.hull();
            let (start, end) = (
                hull.start.saturating_sub(base),
                hull.end.saturating_sub(base),
            );
            format!("within bytes {start}..{end} of its buffer")
        }
    };
    format!("{subject}, on queue {queue}, {verb} {what}")
}

/// The first or the last byte of a kernel's access, if it is in a region. Of the bytes between
/// them, nothing is known.
fn end_within(access: &Access, region: &Region) -> Option<Range<u64>> {
    let Range { start, end } = access.region.hull();
    let mut ends = [start..start + 1, end - 1..end].into_iter();
    ends.find_map(|it| region.overlap(&it.into()))
}

pub fn while_mapped(access: &Access, part: &Mapped) -> Option<Finding> {
    let Actor::Kernel(kernel, ..) = &access.origin.0.actor else {
        return None;
    };
    let conflicts = access.allocation == part.allocation && (access.writes || part.writes);
    let byte = end_within(access, &part.region)
        .filter(|_| conflicts && access.measured)?
        .start;
    let (verb, purpose) = (
        verb(access),
        if part.writes { "writing" } else { "reading" },
    );
    let message = format!("kernel `{kernel}` {verb} shared memory that is mapped for {purpose}");
    let (base, map) = (access.origin.0.base?, part.region.hull());
    let [byte, start, end] = [byte, map.start, map.end].map(|it| it.saturating_sub(base));
    let mut finding = Finding::error(Kind::AccessViolation, message, "unmap it before the launch")
        .note(format!(
            "it {verb} byte {byte}, and the map has bytes {start}..{end}"
        ));
    finding.locations.extend(place(access));
    Some(finding.in_kernel(&**kernel))
}

fn describe(race: &Race<Issuer>, sender: &CallSite) -> Finding {
    let Race { earlier, later, .. } = race;
    let kernel = |access: &Access| match &access.origin.0.actor {
        Actor::Kernel(name, ..) => Some(name.to_string()),
        Actor::Host(_) => None,
    };
    // Only a kernel's first and last byte are known, so it may keep to the gaps between rows.
    let in_gaps = |a: &Access, b: &Access| {
        kernel(a).is_some() && b.region.has_gaps() && end_within(a, &b.region).is_none()
    };
    let is_certain =
        earlier.measured && later.measured && !in_gaps(earlier, later) && !in_gaps(later, earlier);
    let message = format!(
        "{} {} memory that {} {}, and nothing orders the two commands",
        subject(later),
        match (is_certain, later.writes) {
            (true, _) => verb(later),
            (false, true) => "may write",
            (false, false) => "may read",
        },
        subject(earlier),
        verb(earlier),
    );
    let help = if earlier.origin.0.queue == later.origin.0.queue {
        "an out-of-order queue keeps no order: put the first command's event in the second's \
         wait list, or enqueue a barrier between them"
    } else {
        "separate queues keep no order: put the first command's event in the second's wait list, \
         or finish the first queue before enqueuing the second command"
    };
    let mut finding = Finding::error(Kind::CommandRace, message, help)
        .warning_if(!is_certain)
        .note(format!("first, {}", extent(earlier)))
        .note(format!("then {}", extent(later)));
    if let (true, Some(base)) = (is_certain, later.origin.0.base) {
        let byte = race.bytes.start.saturating_sub(base);
        finding = finding.note(format!("they meet at byte {byte} of the second's buffer"));
    }
    finding.kernel = kernel(later).or_else(|| kernel(earlier));
    finding.locations = [later, earlier].into_iter().filter_map(place).collect();
    for (access, label) in [
        (later, "the second is enqueued here"),
        (earlier, "the first is enqueued here"),
    ] {
        let site = Some(&access.origin.1).filter(|it| *it != sender);
        finding
            .context
            .calls
            .extend(site.map(|it| it.stack(Role::Example, label)));
    }
    finding
}
