//! Finds launches whose work-groups are too small for the device, and a better size for them.

use std::array::from_fn;
use std::time::Duration;

use clamber_report::{Finding, Kind};

use crate::event::{Device, Grid, Kernel, Nanos};
use crate::units::sides;

/// A smaller range leaves most of a device idle whatever its groups.
const SMALLEST_RANGE: u64 = 1024;
/// On a CPU, a few long work-items for each core, each in a group of its own, are good practice.
const SMALLEST_RANGE_PER_CORE: u64 = 128;
/// Several warps or wavefronts on a GPU, and a loop long enough to vectorise on a CPU.
const GOOD_GROUP: u64 = 256;
/// Where no divisor of the range comes near that, padding the range is the better advice.
const FAIR_GROUP: u64 = 32;
/// No device allows more, and this bounds the search for divisors.
const LARGEST_GROUP: u64 = 8192;

/// A work-group size that is too small, and a better one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Remedy {
    /// The work-items in a group now. If the driver chose, the most that there can have been.
    group: u64,
    /// How many the device runs side by side.
    lanes: u64,
    better: [u64; 3],
    /// The range that `better` divides: the launch's own, unless that has to be padded.
    range: [u64; 3],
}

fn volume(sides: [u64; 3]) -> u64 {
    sides.into_iter().fold(1, u64::saturating_mul)
}

/// The largest group of at most `most` work-items that divides the range. Multiples of `step` come
/// first, and of equals the widest wins.
fn dividing(range: [u64; 3], most: u64, step: u64, device: &Device) -> [u64; 3] {
    let [xs, ys, zs]: [Vec<u64>; 3] = from_fn(|axis| {
        let longest = range[axis].min(most).min(device.max_sides[axis]);
        Vec::from_iter((1..=longest).filter(|&side| range[axis].is_multiple_of(side)))
    });
    let mut best = (false, 1, [1; 3]);
    for &x in &xs {
        for &y in ys.iter().take_while(|&y| x * y <= most) {
            for &z in zs.iter().take_while(|&z| x * y * z <= most) {
                let items = x * y * z;
                best = best.max((items.is_multiple_of(step), items, [x, y, z]));
            }
        }
    }
    best.2
}

/// A group of at most `most` work-items, each side a power of two that adds little padding.
fn padding(range: [u64; 3], most: u64, device: &Device) -> [u64; 3] {
    let mut group = [1; 3];
    for axis in 0..3 {
        let room = (most / volume(group)).min(device.max_sides[axis]);
        group[axis] = 1 << room.min(range[axis] / 8).max(1).ilog2();
    }
    group
}

impl Remedy {
    pub fn find(grid: &Grid, kernel: &Kernel, device: &Device) -> Option<Self> {
        let (lanes, smallest_range) = if device.is_cpu {
            let for_cores = device.compute_units.saturating_mul(SMALLEST_RANGE_PER_CORE);
            (8, for_cores.max(SMALLEST_RANGE))
        } else {
            (kernel.lanes.clamp(8, 64), SMALLEST_RANGE)
        };
        if kernel.requires_group || volume(grid.global) < smallest_range {
            return None;
        }
        let group = match grid.local {
            Some(local) => volume(local).max(1),
            None if kernel.allows_uneven_groups => return None,
            // The device's limit, since NVIDIA understates the kernel's.
            None => {
                let most = device.max_group.min(LARGEST_GROUP);
                volume(dividing(grid.global, most, 1, device))
            }
        };
        if group > lanes / 2 {
            return None;
        }

        let mut most = GOOD_GROUP.min(kernel.max_group);
        // Local memory is taken to grow with the group, and two groups should fit at once.
        if let Some(growth) = (device.local_memory / 2).checked_div(kernel.local_memory) {
            most = most.min(group.saturating_mul(growth));
        }
        // Each compute unit should still get a group.
        let share = volume(grid.global) / device.compute_units.max(1);
        most = most.min(share.max(FAIR_GROUP).max(lanes));
        let enough = lanes.max(FAIR_GROUP).min(most);
        let mut better = dividing(grid.global, most, lanes.max(FAIR_GROUP), device);
        if volume(better) < enough.min(lanes * 2) {
            let padded = padding(grid.global, most, device);
            if volume(padded) > volume(better) {
                better = padded;
            }
        }
        let round_up = |axis: usize| grid.global[axis].checked_next_multiple_of(better[axis]);
        let range = [round_up(0)?, round_up(1)?, round_up(2)?];
        (volume(better) >= (group * 4).min(lanes)).then_some(Self {
            group,
            lanes,
            better,
            range,
        })
    }

    /// The share of the launch's time for which the lanes that it could have used were idle.
    pub fn idle_share(&self) -> f64 {
        1.0 - self.group as f64 / self.lanes.min(volume(self.better)) as f64
    }
}

/// One kernel's launches in tiny groups.
#[derive(Default)]
pub struct TinyLaunches {
    count: u64,
    idle: f64,
    /// The one with the largest range.
    example: Option<(Grid, Remedy, Kernel)>,
    has_had_good_groups: bool,
}

impl TinyLaunches {
    /// Counts a launch if it is at fault, and says whether it is.
    pub fn add(
        &mut self,
        grid: Grid,
        has_offset: bool,
        remedy: Option<Remedy>,
        kernel: &Kernel,
    ) -> bool {
        let Some(remedy) = remedy else {
            self.has_had_good_groups = true;
            return false;
        };
        // The edge of a range whose body ran in good groups.
        if has_offset && self.has_had_good_groups {
            return false;
        }
        self.count += 1;
        let largest = self.example.as_ref().map(|it| volume(it.0.global));
        if largest < Some(volume(grid.global)) {
            self.example = Some((grid, remedy, kernel.clone()));
        }
        true
    }

    pub fn time(&mut self, nanos: Nanos, idle_share: f64) {
        self.idle += nanos as f64 * idle_share;
    }

    pub fn advice(&self) -> Option<Finding> {
        let (grid, remedy, kernel) = self.example.as_ref()?;
        let shown = |sizes| sides(grid.used(sizes));
        let (name, range, better) = (&kernel.name, shown(&grid.global), shown(&remedy.better));
        let message = match &grid.local {
            Some(local) => format!(
                "`{name}` runs {range} work-items in groups of {}",
                shown(local)
            ),
            None => format!(
                "`{name}` leaves its groups to the driver, but none larger than {} divides {range}",
                remedy.group
            ),
        };
        let help = if remedy.range == grid.global {
            format!("use a local size of {better}")
        } else {
            format!(
                "use a local size of {better}, round the range up to {}, and have the kernel skip \
                 the extra work-items",
                shown(&remedy.range)
            )
        };
        let at_stake = Duration::from_nanos(self.idle as u64);
        let mut finding = Finding::advice(Kind::TinyWorkGroup, message, help, self.count, at_stake)
            .in_kernel(name)
            .note(format!(
                "the device can run {} work-items of a group side by side",
                remedy.lanes
            ));
        // NVIDIA counts a few bytes of its own.
        if kernel.local_memory > 8 {
            finding = finding.note("its local memory may have to grow with the group");
        }
        let pad = if remedy.range == grid.global {
            ""
        } else {
            " --pad"
        };
        finding = finding.note(format!(
            "to measure the best size, save a launch with `clamber capture --kernel {name}`, and \
             give it to `clamber tune{pad}`"
        ));
        finding.locations.clone_from(&kernel.locations);
        Some(finding)
    }
}
