//! Choosing work-groups.

use std::array::from_fn;

use super::{Reason, WorkSize};
use crate::{Device, DeviceKind, Extent};

/// Several warps or wavefronts on a GPU, and a loop long enough to vectorise on a CPU.
const PREFERRED_GROUP: usize = 256;
/// Below this a GPU leaves lanes or whole schedulers idle.
const SMALLEST_GPU_GROUP: usize = 64;
/// One AVX-512 register of floats.
const SMALLEST_CPU_GROUP: usize = 16;
/// The width of a GPU's 2-D or 3-D group: enough for its loads to coalesce.
const GPU_ROW: usize = 32;
/// Groups shrink until each compute unit gets this many, to balance the load.
const GROUPS_PER_UNIT: usize = 4;

/// What one kernel on one device allows and prefers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planner {
    /// The largest group that is sure to run.
    pub safe_group_size: usize,
    /// The largest group that might.
    pub max_group_size: usize,
    pub max_group_shape: [usize; 3],
    pub compute_units: usize,
    pub is_cpu: bool,
    /// Whether each new group shape costs a compilation, so that edges should all share one.
    pub few_shapes: bool,
}

/// Asks why a kernel's groups must be equal. It is called only when the answer matters, because
/// it may read the whole source.
pub(crate) trait NeedsEqualGroups: FnOnce() -> Option<&'static str> {}
impl<F: FnOnce() -> Option<&'static str>> NeedsEqualGroups for F {}

impl Planner {
    /// For a kernel that reports `kernel_limit` as its largest group.
    pub fn new(device: &Device, kernel_limit: usize) -> Self {
        let (info, quirks) = (device.info(), &device.0.quirks);
        let reported = kernel_limit.min(info.max_group_size);
        Self {
            safe_group_size: reported,
            max_group_size: if quirks.misreports_kernel_limits {
                info.max_group_size
            } else {
                reported
            },
            max_group_shape: info.max_group_shape,
            compute_units: info.compute_units,
            is_cpu: info.kind == DeviceKind::Cpu,
            few_shapes: quirks.compiles_each_group_shape,
        }
    }

    fn plan(&self, global: Extent, group: [usize; 3], reason: Reason) -> WorkSize {
        let group = Extent {
            sizes: group,
            ..global
        };
        WorkSize {
            global,
            group,
            reason,
            thin_edges: self.few_shapes,
        }
    }

    pub fn required(&self, global: Extent, group: [usize; 3]) -> Result<WorkSize, String> {
        if global.count() != Some(0) && !global.is_multiple_of(group) {
            let group = Extent::from(group);
            return Err(format!(
                "its reqd_work_group_size, {group}, does not divide the range {global}"
            ));
        }
        Ok(self.plan(global, group, Reason::Required))
    }

    pub fn given(
        &self,
        global: Extent,
        group: Extent,
        reason: Reason,
        needs_equal_groups: impl NeedsEqualGroups,
    ) -> Result<WorkSize, String> {
        let (limit, shape) = (self.max_group_size, self.max_group_shape);
        if group.dimensions != global.dimensions {
            return Err(format!(
                "the group {group} and the range {global} differ in dimensions"
            ));
        }
        if group
            .count()
            .is_none_or(|count| !(1..=limit).contains(&count))
        {
            return Err(format!(
                "a group needs between 1 and {limit} work-items, not {group}"
            ));
        }
        if group
            .sizes
            .iter()
            .zip(shape)
            .any(|(&size, limit)| size > limit)
        {
            return Err(format!(
                "the group {group} exceeds the device's {}",
                Extent::from(shape)
            ));
        }
        if global.count() == Some(0) || global.is_multiple_of(group.sizes) {
            return Ok(self.plan(global, group.sizes, reason));
        }
        if let Some(feature) = needs_equal_groups() {
            return Err(format!(
                "it uses {feature}, so the group {group} must divide the range {global}; round \
                 the range up and check bounds in the kernel"
            ));
        }
        Ok(self.plan(
            global,
            from_fn(|axis| group.sizes[axis].min(global.sizes[axis])),
            reason,
        ))
    }

    pub fn automatic(&self, global: Extent, needs_equal_groups: impl NeedsEqualGroups) -> WorkSize {
        let count = global.count().unwrap_or(usize::MAX);
        if count == 0 {
            return self.plan(global, [1; 3], Reason::Preferred);
        }
        let smallest = if self.is_cpu {
            SMALLEST_CPU_GROUP
        } else {
            SMALLEST_GPU_GROUP
        };
        let share = count / (self.compute_units.max(1) * GROUPS_PER_UNIT);
        let budget = power_of_two_in(
            share
                .clamp(smallest, PREFERRED_GROUP)
                .min(self.safe_group_size),
        );
        let row = if self.is_cpu { budget } else { GPU_ROW };
        let tile = self.tile(global, budget, row);
        if global.is_multiple_of(tile) {
            return self.plan(global, tile, Reason::Preferred);
        }
        // A somewhat smaller group that divides the range saves enqueueing the edges.
        let dividing: [usize; 3] = from_fn(|axis| match global.sizes[axis] {
            size if size % tile[axis] == 0 => tile[axis],
            size => tile[axis].min(1 << size.trailing_zeros()),
        });
        if dividing.iter().product::<usize>() >= SMALLEST_GPU_GROUP && dividing[0] * 4 >= tile[0] {
            return self.plan(global, dividing, Reason::Preferred);
        }
        match needs_equal_groups() {
            None => self.plan(global, tile, Reason::Preferred),
            Some(feature) => {
                // A group that is too large is better than a tiny one.
                let group = Some(self.divisor(global, budget))
                    .filter(|group| group.iter().product::<usize>() * 4 > budget)
                    .unwrap_or_else(|| self.divisor(global, self.safe_group_size));
                self.plan(global, group, Reason::Divisor { feature })
            }
        }
    }

    /// A group of at most `budget` work-items, `row` wide if the other dimensions can take the
    /// rest. Each side is a power of two or the whole range.
    pub fn tile(&self, global: Extent, budget: usize, row: usize) -> [usize; 3] {
        let side = |axis: usize, room: usize| {
            let (size, room) = (global.sizes[axis], room.min(self.max_group_shape[axis]));
            let is_affordable = !self.few_shapes || size <= SMALLEST_CPU_GROUP;
            if size <= room && is_affordable {
                size.max(1)
            } else {
                power_of_two_in(size.min(room))
            }
        };
        let x = side(0, row.min(budget));
        let y = side(1, budget / x);
        let z = side(2, budget / (x * y));
        [side(0, budget / (y * z)), y, z]
    }

    /// The largest group of at most `budget` work-items that divides the range; of equals, the
    /// widest.
    pub fn divisor(&self, global: Extent, budget: usize) -> [usize; 3] {
        let [xs, ys, zs]: [Vec<usize>; 3] = from_fn(|axis| {
            let size = global.sizes[axis];
            let limit = size.min(budget).min(self.max_group_shape[axis]);
            (1..=limit)
                .filter(|side| size.is_multiple_of(*side))
                .collect()
        });
        let mut best = (1, [1; 3]);
        for &x in &xs {
            for &y in ys.iter().take_while(|&y| x * y <= budget) {
                for &z in zs.iter().take_while(|&z| x * y * z <= budget) {
                    best = best.max((x * y * z, [x, y, z]));
                }
            }
        }
        best.1
    }
}

/// The largest power of two that is at most `limit`, or 1.
fn power_of_two_in(limit: usize) -> usize {
    1 << limit.max(1).ilog2()
}
