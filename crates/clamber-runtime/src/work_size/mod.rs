//! How a launch is divided into work-groups.
//!
//! OpenCL 1.2 wants the group to divide the range, which for a prime leaves groups of one.
//! Padding the range would run work-items that the kernel does not expect. So the range is cut
//! into a body of whole groups and an edge, in each dimension, and each piece is enqueued separately.

mod planner;
#[cfg(test)]
mod tests;

use std::array::from_fn;
use std::fmt;

use clamber_driver::Grid;

use crate::Extent;
pub(crate) use planner::Planner;

/// Makes `get_global_size` and related functions right for [`WorkSize::pieces`] that carry the range.
pub(crate) const WHOLE_RANGE_PRELUDE: &str = include_str!("whole_range.cl");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Requested,
    Required,
    Tuned { candidates: usize },
    Preferred,
    Divisor { feature: &'static str },
}

/// How a launch is divided into work-groups, and why. `Display` shows both.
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
