//! One finding for each cause. A fault that has the cause of an earlier one, or that follows from
//! it, becomes a further place in that one's finding, and a part of it that can be suppressed alone.

use std::collections::BTreeSet;

use clamber_report::{Finding, Location, counted};

use super::Explainer;
use crate::ids::RegionId;
use crate::layout;
use crate::model::Mode;
use crate::record::Fault;

/// A finding takes no further faults' places once it has this many.
const MAX_PLACES: usize = 12;

/// A finding, with the faults that it stands for.
struct Cause<'a> {
    finding: Finding,
    /// The finding of each fault alone.
    parts: Vec<Finding>,
    /// The lines of its first fault, without the calls that lead there.
    lines: BTreeSet<(String, u32)>,
    /// The data, if it is a race under a faulty lock.
    locked: Option<&'a str>,
    overruns: Vec<Overrun<'a>>,
    /// The places that there was no room for.
    left_out: BTreeSet<Location>,
}

/// Accesses from one site that went to the sink: they run off one end of a buffer or an array, or
/// are misaligned in it.
struct Overrun<'a> {
    fault: &'a Fault,
    name: &'a str,
    /// A subscript that exceeds an array's declared length has none.
    region: Option<RegionId>,
    mode: Mode,
    is_before_start: bool,
    /// In elements.
    length: u64,
    /// What the index is, if several buffers are likely to share it.
    index: Option<Index>,
}

#[derive(PartialEq)]
enum Index {
    /// The id of a work-item that the buffer has no element for.
    Id,
    /// A value that was read.
    Data,
}

impl Overrun<'_> {
    /// Whether both run off the same end of one buffer, or one bad index is used for two buffers.
    fn has_cause_of(&self, other: &Self) -> bool {
        let is_same_buffer = match (self.region, other.region) {
            (Some(one), Some(other)) => one == other,
            _ => self.name == other.name,
        };
        if [self, other]
            .iter()
            .any(|it| it.fault.kind == layout::MISALIGNED)
        {
            return is_same_buffer && self.fault.kind == other.fault.kind;
        }
        let is_same_index = self.index.is_some()
            && (&self.index, self.fault.count) == (&other.index, other.fault.count);
        (self.is_before_start, self.length) == (other.is_before_start, other.length)
            && (is_same_buffer || is_same_index)
    }
}

impl Cause<'_> {
    fn add_places(&mut self, places: Vec<Location>) {
        let has_room = self.finding.locations.len() < MAX_PLACES;
        for place in places {
            if self.finding.has_place(&place) {
                continue;
            }
            if has_room {
                self.finding.locations.push(place);
            } else {
                self.left_out.insert(place);
            }
        }
    }

    fn add_note(&mut self, note: String) {
        if !self.finding.notes.contains(&note) {
            self.finding.notes.push(note);
        }
    }

    fn finish(mut self) -> Finding {
        if !self.left_out.is_empty() {
            let lines = BTreeSet::from_iter(self.left_out.iter().map(|it| (&it.file, it.line)));
            let count = counted(lines.len() as u64, "more line", "more lines");
            let lines = Vec::from_iter(lines.iter().map(|(file, line)| format!("{file}:{line}")));
            self.add_note(format!("also at {count}: {}", lines.join(", ")));
        }
        if self.parts.len() > 1 {
            self.finding.context.parts = self.parts;
        }
        self.finding
    }
}

impl<'a> Explainer<'a> {
    /// The findings for all the faults.
    pub fn findings(&'a self) -> Vec<Finding> {
        // Faulty locks, divergence and overruns come before what they may cause, and a write before a read.
        let mut faults = Vec::from_iter(self.faults);
        faults.sort_by_key(|&it| {
            let overrun = self.overrun(it).map(|it| !it.mode.writes());
            let is_late = (overrun.unwrap_or(true), it.kind == layout::SAME_VALUE);
            (
                ![layout::SPIN, layout::DIVERGENCE].contains(&it.kind),
                overrun.is_none(),
                is_late,
            )
        });
        let mut causes = Vec::new();
        for fault in faults {
            if let Some(finding) = self.finding(fault) {
                self.add(&mut causes, fault, finding);
            }
        }
        causes.into_iter().map(Cause::finish).collect()
    }

    fn add(&'a self, causes: &mut Vec<Cause<'a>>, fault: &'a Fault, mut finding: Finding) {
        let (locked, overrun) = (self.locked_data(fault), self.overrun(fault));
        let lines = finding.locations.iter();
        let lines = BTreeSet::from_iter(lines.map(|it| (it.file.clone(), it.line)));
        let places = self.with_calls(fault, std::mem::take(&mut finding.locations));
        let finding = Finding {
            count: fault.count,
            locations: places.clone(),
            ..finding.in_kernel(&self.model.name)
        };
        // Such faults name their argument or variable, and one change mends them all.
        let is_of_argument = [
            layout::RESTRICTED,
            layout::OUTSIDE_IMAGE,
            layout::WRONG_CHANNELS,
        ];
        let is_of_variable = [layout::UNINITIALIZED, layout::PARTLY_UNINITIALIZED];
        for known in causes.iter_mut() {
            let severity = known.finding.severity;
            let is_alike =
                (&known.finding.message, severity) == (&finding.message, finding.severity);
            let is_same_variable = is_of_argument.contains(&fault.kind)
                || (is_of_variable.contains(&fault.kind) && {
                    let declared = self.region(fault.region()).map(|it| &it.declared);
                    declared.is_some_and(|it| known.lines.contains(&(it.file.clone(), it.line)))
                });
            let is_same_overrun = (overrun.iter())
                .any(|it| known.overruns.iter().any(|known| it.has_cause_of(known)));
            if locked.is_some() && locked == known.locked && severity >= finding.severity {
                known.finding.count += fault.count;
            } else if is_same_overrun || (is_alike && (known.lines == lines || is_same_variable)) {
                known.finding.count += fault.count;
                known.add_places(places);
                if let Some(overrun) = overrun {
                    if known.overruns.iter().all(|it| it.name != overrun.name) {
                        let size = finding.notes.first().cloned();
                        known.finding.notes.extend(size);
                    }
                    known.overruns.push(overrun);
                }
            } else if known.overruns.iter().any(|it| self.follows(fault, it)) {
                known.add_places(places);
                known.add_note(format!("this also leads to: {}", finding.message));
            } else {
                continue;
            }
            return known.parts.push(finding);
        }
        causes.push(Cause {
            parts: vec![finding.clone()],
            finding,
            lines,
            locked,
            overruns: Vec::from_iter(overrun),
            left_out: BTreeSet::new(),
        });
    }

    fn overrun(&'a self, fault: &'a Fault) -> Option<Overrun<'a>> {
        let site = self.site(fault.site)?;
        let (name, region, unit) = match fault.kind {
            layout::BOUNDS => {
                let region = self.region(fault.region())?;
                (&region.name, Some(fault.region()), region.element.bytes)
            }
            layout::INDEX => (&site.subject, None, 1),
            layout::MISALIGNED => {
                let region = RegionId::from(fault.detail as usize);
                (&self.region(region)?.name, Some(region), 1)
            }
            _ => return None,
        };
        let index = (fault.first as i64).div_euclid(unit.max(1) as i64);
        let (id, launch) = (self.reporter(fault).global, &self.plan.launch);
        let length = fault.second / unit.max(1);
        let has_surplus = launch.global.into_iter().fold(1, u64::saturating_mul) > length;
        let is_id = has_surplus && (index == id[0] as i64 || launch.dimensions > 1);
        Some(Overrun {
            fault,
            name,
            region,
            mode: site.mode(),
            is_before_start: index < 0,
            length,
            index: (site.is_indirect.then_some(Index::Data)).or(is_id.then_some(Index::Id)),
        })
    }

    /// Whether a fault would most likely go away with an overrun.
    fn follows(&self, fault: &Fault, overrun: &Overrun) -> bool {
        let Some(site) = self.site(fault.site) else {
            return false;
        };
        // A read that is out of bounds gives 0, which may then be an index.
        let may_use_zero = overrun.mode.reads() && fault.count <= overrun.fault.count;
        let has_zero_index = |is_indirect: bool| may_use_zero && is_indirect && fault.first == 0;
        match fault.kind {
            layout::UNINITIALIZED | layout::PARTLY_UNINITIALIZED => {
                // A write that missed the array has left an element unset.
                let name = overrun.name.split('[').next();
                let region = self.region(fault.region()).map(|it| it.name.as_str());
                (overrun.mode.writes() && name == region) || has_zero_index(site.is_indirect)
            }
            layout::RACE | layout::SAME_VALUE => {
                self.sides(fault, site).is_some_and(|(race, _)| {
                    // Work-items past the end of a row store in the next, and past the last row.
                    let leaves_rows = self.plan.launch.dimensions > 1
                        && (fault.site, site.mode()) == (overrun.fault.site, Mode::Write)
                        && std::ptr::eq(race.earlier, site)
                        && !site.is_indirect;
                    leaves_rows || has_zero_index(race.either(|it, _| it.is_indirect))
                })
            }
            layout::NON_FINITE | layout::UNDEFINED_ARITHMETIC => {
                may_use_zero && self.has_zero_operand(fault, site)
            }
            _ => false,
        }
    }
}
