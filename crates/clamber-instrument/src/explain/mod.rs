//! Turns a launch's record into findings that a person can act on.

mod advice;
mod calls;
mod causes;
pub(crate) mod control;
mod extents;
mod group_size;
pub(crate) mod headers;
mod images;
mod memory;
mod names;
mod numerics;
mod race;

use clamber_report::{Check, Finding};

use crate::ids::{RegionId, SiteId};
use crate::model::{Model, Region, Site};
use crate::record::{Fault, Record};
use crate::{Kernel, Outcome, Plan, Touched, layout};

/// What is known of a launch that has ended.
struct Explainer<'a> {
    kernel: &'a Kernel,
    model: &'a Model,
    plan: &'a Plan,
    faults: &'a [Fault],
}

pub(crate) fn outcome(kernel: &Kernel, plan: &Plan, record: &[u8]) -> Outcome {
    let (model, record) = (&kernel.model, Record(record));
    let faults = record.faults();
    let explainer = Explainer {
        kernel,
        model,
        plan,
        faults: &faults,
    };
    let mismatch = explainer.wrong_group_size();
    let mut findings = Vec::from_iter(mismatch.map(|it| it.in_kernel(&model.name)));
    findings.extend(explainer.findings());
    let mut gaps = [&model.gaps[..], &plan.gaps].concat();
    for (word, gap) in [
        (
            layout::STOPPED,
            "it was stopped in a loop, so the rest of it is not checked",
        ),
        (
            layout::OVERFLOWED,
            "it has faults in more places than one launch can report",
        ),
        (
            layout::SATURATED,
            "its later races within a work-group are not checked: it passes too many barriers",
        ),
    ] {
        gaps.extend(record.says(word).then(|| gap.to_owned()));
    }
    if let Some(site) = record.unknown_pointer().and_then(|it| explainer.site(it)) {
        gaps.push(format!(
            "accesses through a pointer of unknown origin are not checked ({}:{})",
            site.location.file, site.location.line
        ));
    }
    gaps.extend(explainer.group_gaps(&record));
    gaps.extend(explainer.lost_origins());
    if !explainer.has(Check::Barriers) && faults.iter().any(|it| it.kind == layout::DIVERGENCE) {
        let gap = "only part of a work-group came to a call with a barrier, which was left out";
        gaps.push(gap.into());
    }
    let mut touched = vec![Touched::default(); model.parameters.len()];
    for (id, region) in model.regions.iter_enumerated() {
        let (Some(index), Some(buffer)) = (region.argument, plan.launch.buffer(region)) else {
            continue;
        };
        let [read, written] = extents::of(plan, id, region, buffer, record.extents(index));
        let only_atomically = !(region.is_used_plainly || region.is_opaque);
        touched[index] = Touched {
            read,
            written,
            only_atomically,
        };
    }
    Outcome {
        findings,
        gaps,
        touched,
    }
}

impl Explainer<'_> {
    fn site(&self, id: SiteId) -> Option<&Site> {
        self.model.sites.get(id)
    }

    fn region(&self, id: RegionId) -> Option<&Region> {
        self.model.regions.get(id)
    }

    fn has(&self, check: Check) -> bool {
        self.kernel.settings.has(check)
    }

    fn finding(&self, fault: &Fault) -> Option<Finding> {
        let site = self.site(fault.site)?;
        match fault.kind {
            layout::BOUNDS => self.out_of_bounds(fault, site),
            layout::NULL_POINTER => Some(self.null_pointer(fault, site)),
            layout::INDEX => Some(self.bad_index(fault, site)),
            layout::RACE | layout::SAME_VALUE => self.race(fault, site),
            layout::COPY_PENDING => self.early_use(fault, site),
            layout::COPY_NOT_AWAITED => Some(self.copy_not_awaited(fault, site)),
            layout::UNINITIALIZED | layout::PARTLY_UNINITIALIZED => {
                self.uninitialized_memory(fault, site)
            }
            layout::UNINITIALIZED_VARIABLE => Some(self.uninitialized_variable(fault, site)),
            layout::RESTRICTED => self.restricted(fault, site),
            layout::MISALIGNED => self.misaligned(fault, site),
            layout::OUTSIDE_IMAGE => self.outside_image(fault, site),
            layout::WRONG_CHANNELS => self.wrong_channels(fault, site),
            layout::PIXELS_TOO_WIDE if self.has(Check::Host) => self.pixels_too_wide(fault, site),
            layout::BAD_SAMPLER => Some(self.bad_sampler(fault, site)),
            layout::DIVERGENCE if self.has(Check::Barriers) => self.divergence(fault, site),
            layout::UNKNOWN_EVENT => self.unknown_event(fault, site),
            layout::NON_FINITE => self.non_finite(fault, site),
            layout::UNDEFINED_ARITHMETIC => self.undefined_arithmetic(fault, site),
            layout::SPIN => Some(self.spin(fault, site)),
            layout::CYCLE | layout::TIMED_OUT => self.stopped(fault, site),
            _ => None,
        }
    }
}
