//! What a proof takes away from a launch's checks.

use clamber_report::Check;

use super::{Plan, Planner, set_bits};
use crate::layout::{self, bits_for};
use crate::model::Region;
use crate::{BUFFER_ALIGNMENT, Buffer, Launch};

impl Plan {
    /// Whether nothing is left to check. The program's own kernel is then to run, and the outcome
    /// is that of an empty record.
    pub fn is_proved(&self) -> bool {
        self.is_proved
    }
}

impl Launch {
    /// Whether the types do not assure the alignment of a region's accesses.
    pub(crate) fn may_misalign(&self, region: &Region) -> bool {
        let is_skewed = |buffer: &Buffer| {
            let offset = buffer.shared.map_or(0, |it| it.offset);
            !(buffer.skew + offset).is_multiple_of(BUFFER_ALIGNMENT)
        };
        region.may_be_misaligned || self.buffer(region).is_some_and(is_skewed)
    }
}

impl Planner<'_> {
    /// Sets the options for bounds, alignment and private variables.
    pub fn apply_proof(&mut self) {
        for (id, region) in self.kernel.model.regions.iter_enumerated() {
            let proved = &self.proof.regions[id];
            let may_be_misaligned = self.launch.may_misalign(region);
            self.options[id] |= set_bits([
                (layout::PROVED_IN_BOUNDS, proved.is_in_bounds),
                (
                    layout::CHECKS_ALIGNMENT,
                    may_be_misaligned && !proved.is_aligned,
                ),
                (
                    layout::MAPPED | bits_for(region.granule),
                    region.has_map && !proved.is_initialized,
                ),
            ]);
        }
    }

    pub fn is_proved(&self) -> bool {
        let is_idle = |it: &u32| it & layout::WORK == layout::PROVED_IN_BOUNDS;
        !self.proof.needs_device
            && self.proof.loops_end
            && self.options.iter().all(is_idle)
            && self.gaps.is_empty()
            && !self.has(Check::Numerics)
            && !self.kernel.has_variables()
            && self.kernel.model.stated_group.is_none()
    }
}
