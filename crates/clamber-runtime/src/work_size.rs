//! Choosing work-groups.
//!
//! OpenCL 1.2 wants the group to divide the range, which for a prime leaves groups of one.
//! Padding the range would run work-items that the kernel does not expect. So the range is cut
//! into a body of whole groups and an edge, in each dimension, and each piece is enqueued apart.

use std::array::from_fn;
use std::fmt;

use clamber_driver::Grid;

use crate::{Device, DeviceKind};

/// Makes `get_global_size` and its kin right for [`WorkSize::pieces`] that carry the range.
pub(crate) const WHOLE_RANGE_PRELUDE: &str = include_str!("whole_range.cl");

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

/// A size in one, two or three dimensions. Made from a `usize` or an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(crate) dimensions: usize,
    /// 1 in unused dimensions.
    pub(crate) sizes: [usize; 3],
}

impl From<usize> for Extent {
    fn from(size: usize) -> Self {
        Self {
            dimensions: 1,
            sizes: [size, 1, 1],
        }
    }
}

impl<const N: usize> From<[usize; N]> for Extent {
    fn from(sizes: [usize; N]) -> Self {
        const {
            assert!(
                N >= 1 && N <= 3,
                "OpenCL ranges have one, two or three dimensions"
            )
        };
        Self {
            dimensions: N,
            sizes: from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)),
        }
    }
}

impl Extent {
    /// `None` on overflow.
    pub(crate) fn count(&self) -> Option<usize> {
        self.sizes
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size))
    }

    fn used(&self) -> &[usize] {
        &self.sizes[..self.dimensions]
    }

    fn is_multiple_of(&self, group: [usize; 3]) -> bool {
        self.sizes
            .iter()
            .zip(group)
            .all(|(size, group)| size % group == 0)
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.sizes[0])?;
        self.used()[1..]
            .iter()
            .try_for_each(|size| write!(formatter, " x {size}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Requested,
    Required,
    Tuned { candidates: usize },
    Preferred,
    Divisor { feature: &'static str },
}

/// How a launch is divided into work-groups, and why. `Display` gives the whole story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkSize {
    pub(crate) global: Extent,
    pub(crate) group: Extent,
    pub(crate) reason: Reason,
    /// Whether the edge runs in groups one work-item thick rather than as thick as itself.
    thin_edges: bool,
}

impl WorkSize {
    /// The range, with one entry for each dimension.
    pub fn global(&self) -> &[usize] {
        self.global.used()
    }

    /// The shape of a work-group. Where it does not divide the range, the work-items left over
    /// run in smaller groups.
    pub fn group(&self) -> &[usize] {
        self.group.used()
    }

    /// Why this group was chosen, in words.
    pub fn reason(&self) -> String {
        match self.reason {
            Reason::Requested => "it was requested".to_owned(),
            Reason::Required => "the kernel's reqd_work_group_size requires it".to_owned(),
            Reason::Tuned { candidates } => format!("it was the fastest of {candidates} tried"),
            Reason::Preferred => {
                "it fills the device's vector lanes and spreads the range over its compute units"
                    .to_owned()
            }
            Reason::Divisor { feature } => format!(
                "the kernel uses {feature}, so its groups must be equal, and this is the best \
                 divisor of the range"
            ),
        }
    }

    pub(crate) fn is_split(&self) -> bool {
        self.global.count() != Some(0) && !self.global.is_multiple_of(self.group.sizes)
    }

    /// The grids that together cover the range exactly once. With `carry_range`, their offsets
    /// are those that [`WHOLE_RANGE_PRELUDE`] expects.
    pub(crate) fn pieces(&self, carry_range: bool) -> impl Iterator<Item = Grid> {
        let edge: [usize; 3] = from_fn(|axis| self.global.sizes[axis] % self.group.sizes[axis]);
        let body: [usize; 3] = from_fn(|axis| self.global.sizes[axis] - edge[axis]);
        // Each bit of `edges` picks the edge, not the body, along one axis.
        let choices = if edge == [0; 3] {
            1
        } else {
            1 << self.global.dimensions
        };
        let grid = move |edges: usize| {
            let pick = |on_edge: [usize; 3], in_body: [usize; 3]| {
                from_fn(|axis| {
                    if edges >> axis & 1 == 1 {
                        on_edge[axis]
                    } else {
                        in_body[axis]
                    }
                })
            };
            Grid {
                dimensions: self.global.dimensions,
                offset: pick(body, if carry_range { edge } else { [0; 3] }),
                size: pick(edge, body),
                group: pick(
                    if self.thin_edges { [1; 3] } else { edge },
                    self.group.sizes,
                ),
            }
        };
        (0..choices)
            .map(grid)
            .filter(|grid| !grid.size.contains(&0))
    }
}

impl fmt::Display for WorkSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} work-items in groups of {}",
            self.global, self.group
        )?;
        if self.is_split() {
            write!(formatter, " (smaller at the edge)")?;
        }
        write!(formatter, ": {}", self.reason())
    }
}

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

#[cfg(test)]
mod tests;
