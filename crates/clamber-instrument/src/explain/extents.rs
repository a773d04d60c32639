//! Which bytes of its buffers a launch used, for the check of races between commands.

use std::ops::Range;

use crate::ids::RegionId;
use crate::model::Region;
use crate::{Buffer, Extent, Measurement, Plan, Space, layout};

/// The extents of the reads and of the writes, from a proof or from those that work-items have
/// `published`.
pub fn of(
    plan: &Plan,
    id: RegionId,
    region: &Region,
    buffer: &Buffer,
    published: [Range<u64>; 2],
) -> [Extent; 2] {
    let (launch, proved) = (&plan.launch, &plan.proof.regions[id]);
    let is_proved = plan.options[id] & layout::EXTENTS == 0 && proved.has_extents;
    let is_measured = plan.options[id] & layout::EXTENTS != 0 || is_proved;
    let is_exact = launch.measurement == Measurement::Full || is_proved;
    let samples_all = launch.measurement == Measurement::Sample
        && launch.items() <= 2 * u64::from(layout::SAMPLED_ITEMS);
    let extent = |is_used: bool, is_whole: bool, published: Range<u64>| {
        let reach = match is_used || region.is_opaque {
            true => buffer.bytes.clone(),
            false => 0..0,
        };
        let seen = buffer.bytes.start + published.start..buffer.bytes.start + published.end;
        let (at_least, at_most) = match is_measured {
            true if is_whole => (seen.clone(), seen),
            true => (seen, reach),
            // A device may load all of a constant buffer before the kernel starts.
            false if region.space == Space::Constant => (reach.clone(), reach),
            false => (0..0, reach),
        };
        Extent { at_least, at_most }
    };
    let [read, written] = match is_proved {
        true => proved.extents.clone(),
        false => published,
    };
    [
        extent(region.is_read, is_exact, read),
        extent(region.is_written, is_exact || samples_all, written),
    ]
}
