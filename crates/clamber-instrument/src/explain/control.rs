//! Divergent barriers, faulty waits for copies, spin-waits that can deadlock, and endless loops.

use clamber_report::{Check, Finding, Kind, Location};

use super::{Explainer, headers};
use crate::ids::SiteId;
use crate::layout;
use crate::model::{Role, Site};
use crate::record::{Fault, Record};

pub(crate) const REACH_THE_BARRIER: &str = "let every work-item of the group reach the barrier: \
    keep the condition around the work, and move the barrier out of it";

/// A lock, or else a wait for a signal, at a loop that polls `name`.
pub(crate) fn spin_lock(is_lock: bool, name: &str, place: Location) -> Finding {
    let finding = match is_lock {
        true => Finding::error(
            Kind::SpinLock,
            format!("the spin lock on `{name}` can deadlock"),
            headers::for_spin_lock(),
        )
        .note("work-items that run in lock-step leave a loop together, so the holder never gets to release it"),
        false => Finding::error(
            Kind::SpinLock,
            format!("the wait on `{name}` can deadlock"),
            "within a work-group use `barrier`; between work-groups, end the kernel and do the rest \
             in a second one",
        )
        .note("the work-item that is waited for may not run until this one has ended"),
    };
    finding.at(place)
}

impl Explainer<'_> {
    pub fn divergence(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (me, cause) = (self.reporter(fault), self.site(fault.other_site())?);
        let (group, its_name) = match site.is_of_sub_group {
            true => ("sub-group", format!("a sub-group of {}", me.group_name())),
            false => ("group", me.group_name()),
        };
        if fault.other_site() == fault.site {
            let (message, help) = match site.role {
                Role::Copy(_) => (
                    "the work-items of a group give a copy different arguments".into(),
                    "the group makes one copy together: compute its addresses and length from \
                     `get_group_id`, not from a work-item's id"
                        .into(),
                ),
                _ => (
                    format!(
                        "the work-items of a {group} give `{}` different arguments",
                        site.subject
                    ),
                    match site.subject.ends_with("broadcast") {
                        true => format!(
                            "a broadcast has one source: give it the same id throughout the {group}"
                        ),
                        false => format!(
                            "the {group} makes this call together: give it the same arguments in \
                             every work-item"
                        ),
                    },
                ),
            };
            let label = format!("{me} disagrees with the first of {its_name}");
            let finding = Finding::error(Kind::BarrierDivergence, message, help);
            return Some(finding.at(site.location.labelled(label)));
        }
        let (what, noun) = match &*site.subject {
            "" => ("a barrier".into(), "barrier"),
            name => (format!("`{name}`"), "call"),
        };
        let mut help = match cause.role {
            Role::Jump => format!(
                "let every work-item of the {group} reach the {noun}: in place of this jump, put \
                 the work under an `if`"
            ),
            _ => REACH_THE_BARRIER
                .replace("group", group)
                .replace("barrier", noun),
        };
        if site.subject.contains("_reduce_") || site.subject.contains("_scan_") {
            help += "; a work-item without work can pass the identity, such as 0 for a sum";
        }
        if site.follows_stop_flag {
            help = headers::for_stop_flag_at_barrier(&help);
        }
        let whole = if site.is_of_sub_group {
            group
        } else {
            "work-group"
        };
        let message = format!("only part of a {whole} reaches {what}");
        let mut finding = Finding::error(Kind::BarrierDivergence, message, help).at(site
            .location
            .labelled(format!("{its_name} comes here without {me}")));
        let inner = match noun {
            "barrier" => "the call has this barrier",
            _ => "the call leads here",
        };
        finding
            .locations
            .extend(site.inner.iter().map(|it| it.labelled(inner)));
        if fault.other_site() != SiteId::NONE {
            finding.locations.push(
                cause
                    .location
                    .labelled(format!("{me} goes another way here")),
            );
        }
        Some(finding)
    }

    /// A wait for an event that is not pending.
    pub fn unknown_event(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (check, finding) = match fault.second {
            0 => (
                Check::Uninitialized,
                Finding::error(
                    Kind::UninitializedRead,
                    "wait for an event that no copy returned",
                    "store the result of `async_work_group_copy` in the list, and count only the \
                     copies that were made",
                ),
            ),
            _ => (
                Check::Barriers,
                Finding::error(
                    Kind::UseAfterRelease,
                    "wait for an event that an earlier wait has released",
                    "wait once for each copy's event; if this wait is for a later copy, store that \
                     copy's result in the list",
                ),
            ),
        };
        let group = self.reporter(fault).group_name();
        let label = match fault.detail {
            1 => format!("{group} waits for it here"),
            count => format!(
                "{group} waits for it here, at index {} in a list of {count}",
                fault.first
            ),
        };
        (self.has(check)).then(|| finding.at(site.location.labelled(label)))
    }

    /// What went unchecked in the launch's copies and sub-groups.
    pub fn group_gaps(&self, record: &Record) -> impl Iterator<Item = String> {
        let has_diverged = self.faults.iter().any(|it| it.kind == layout::DIVERGENCE);
        let gaps = [
            (
                record.says(layout::COPIES_FORGOTTEN),
                "some of its asynchronous copies are not checked: too many were pending at once",
            ),
            (
                record.says(layout::SUB_GROUPS_SCATTERED) && self.has(Check::Races),
                "races within a work-group are not checked: a sub-group's local ids are not consecutive",
            ),
            (
                record.says(layout::SUB_GROUPS_PARTED) && !has_diverged,
                "only part of a work-group came to a sub-group function, which this driver cannot \
                 run; the call was left out, so the launch's results are wrong",
            ),
        ];
        gaps.into_iter().filter(|it| it.0).map(|it| it.1.into())
    }

    pub fn spin(&self, fault: &Fault, site: &Site) -> Finding {
        let me = self.reporter(fault);
        let label = match site.role {
            Role::Lock if fault.kind == layout::SPIN => {
                let other = self.member(fault, me.group, fault.first % (1 << layout::ITEM_BITS));
                format!(
                    "{other} and {me}, both of {}, contend here",
                    me.group_name()
                )
            }
            _ => format!("{me} waits here"),
        };
        let mut finding = spin_lock(
            site.role == Role::Lock,
            &site.subject,
            site.location.labelled(label),
        );
        let poll = site.inner.iter().filter(|it| it.line != site.location.line);
        finding
            .locations
            .extend(poll.map(|it| it.labelled("for this to change")));
        finding
    }

    /// A loop at which the launch was stopped.
    pub fn stopped(&self, fault: &Fault, site: &Site) -> Option<Finding> {
        let (me, seconds) = (self.reporter(fault), fault.first as f64 / 1e9);
        let overdue = format!("the launch was stopped after {seconds} s in this loop");
        if matches!(site.role, Role::Lock | Role::Wait) {
            let is_known = self
                .faults
                .iter()
                .any(|it| (it.kind, it.site) == (layout::SPIN, fault.site));
            return (!is_known).then(|| self.spin(fault, site).note(overdue));
        }
        let (kind, message, help, note) = match site.role {
            _ if fault.kind == layout::CYCLE => (
                Kind::EndlessLoop,
                "a loop never ends",
                "make each turn change what the loop's exit depends on, and check that the exit can be reached",
                "all that decides its exit came back to the same values, so the launch was stopped"
                    .into(),
            ),
            Role::Retry => (
                Kind::SpinLock,
                "a loop on an atomic did not end",
                "make sure that it does not wait for a work-item that has yet to run; if it is \
                 only slow, raise `--loop-timeout`",
                overdue,
            ),
            _ => (
                Kind::EndlessLoop,
                "a loop did not end",
                "check that its exit can be reached; if it is only slow, raise `--loop-timeout`",
                overdue,
            ),
        };
        let place = site.location.labelled(format!("{me} is stuck here"));
        Some(Finding::error(kind, message, help).at(place).note(note))
    }
}
