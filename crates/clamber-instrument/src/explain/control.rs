//! Divergent barriers, spin-waits that can deadlock, and endless loops.

use clamber_report::{Finding, Kind, Location};

use super::{Explainer, headers};
use crate::ids::SiteId;
use crate::layout;
use crate::model::{Role, Site};
use crate::record::Fault;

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
        if fault.other_site() == fault.site {
            let (message, help) = match site.role {
                Role::Copy(_) => (
                    "the work-items of a group give a copy different arguments".into(),
                    "the group makes one copy together: compute its addresses and length from \
                     `get_group_id`, not from a work-item's id",
                ),
                _ => (
                    format!(
                        "the work-items of a group give `{}` different arguments",
                        site.subject
                    ),
                    "the group makes this call together: give it the same arguments in every \
                     work-item",
                ),
            };
            let label = format!("{me} disagrees with the first of {}", me.group_name());
            let finding = Finding::error(Kind::BarrierDivergence, message, help);
            return Some(finding.at(site.location.labelled(label)));
        }
        let help = match cause.role {
            Role::Jump => {
                "let every work-item of the group reach the barrier: in place of this \
                           jump, put the work under an `if`"
            }
            _ => REACH_THE_BARRIER,
        };
        let help = match site.follows_stop_flag {
            true => headers::for_stop_flag_at_barrier(help),
            false => help.into(),
        };
        let message = "only part of a work-group reaches a barrier";
        let mut finding = Finding::error(Kind::BarrierDivergence, message, help).at(site
            .location
            .labelled(format!("{} comes here without {me}", me.group_name())));
        finding.locations.extend(
            site.inner
                .iter()
                .map(|it| it.labelled("the call has this barrier")),
        );
        if fault.other_site() != SiteId::NONE {
            finding.locations.push(
                cause
                    .location
                    .labelled(format!("{me} goes another way here")),
            );
        }
        Some(finding)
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
