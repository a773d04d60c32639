//! What one launch of a table-driven kernel does, and how to make one up.

use std::ops::Range;

use clamber_driver::Grid;
use clamber_report::Kind;
use fastrand::Rng;

use super::kernel::{ARRAY_BYTES, Access, Barrier, Design, OF_SUB_GROUP, SUB_GROUP, TURNS, Target};
use super::oracle;
use crate::pick;

/// Both global arguments are parts of an allocation of this size.
pub const ARENA_BYTES: usize = 3072;

/// Sub-buffers must be aligned, on some devices to 512 bytes.
const FIRST: Range<usize> = 512..1052;

/// The same bytes, a tail's overlap, a part inside, and no overlap.
const SECONDS: [Range<usize>; 4] = [FIRST, 1024..1068, 512..532, 2048..2076];

/// Accesses keep this near to an end of their target, where they are likely to meet.
const REACH: usize = 28;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Its linear global id.
    pub item: usize,
    pub interval: usize,
    pub turn: usize,
    /// The position of `access` in its phase.
    pub case: usize,
    pub access: Access,
    pub index: i32,
    /// Repeated to the width of the access.
    pub value: u32,
}

#[derive(Clone, Debug)]
pub struct Script {
    pub grid: Grid,
    pub second: Range<usize>,
    /// Whether local and private arrays are filled first.
    pub fills: bool,
    /// The bytes of the allocation that count as never written.
    pub unwritten: Range<usize>,
    /// The flags of the barrier after each interval.
    pub fences: Vec<u32>,
    /// In the order of their intervals and turns.
    pub steps: Vec<Step>,
}

impl Script {
    /// A launch without steps.
    pub fn empty(rng: &mut Rng, design: &Design, grid: Grid) -> Self {
        let fence = |interval| match design.phase(interval).barrier {
            Barrier::None => 0,
            Barrier::Fixed(flags) => flags,
            Barrier::Chosen => rng.u32(0..4),
            Barrier::OfSubGroup => rng.u32(0..4) | rng.u32(0..4) | OF_SUB_GROUP,
        };
        Self {
            grid,
            fences: (0..design.intervals()).map(fence).collect(),
            second: pick(rng, &SECONDS),
            fills: true,
            unwritten: 0..0,
            steps: Vec::new(),
        }
    }

    pub fn items(&self) -> usize {
        self.grid.size.iter().product()
    }

    pub fn group_of(&self, item: usize) -> [usize; 3] {
        let [width, height, _] = self.grid.size;
        let id = [item % width, item / width % height, item / width / height];
        [0, 1, 2].map(|axis| id[axis] / self.grid.group[axis])
    }

    /// Within its group, in a launch of one dimension.
    pub fn sub_group_of(&self, item: usize) -> usize {
        item % self.grid.group[0] / SUB_GROUP
    }

    /// The bytes of a target, in its allocation or array.
    pub fn extent(&self, target: Target) -> Range<usize> {
        match target {
            Target::First => FIRST,
            Target::Second => self.second.clone(),
            _ => 0..ARRAY_BYTES,
        }
    }

    fn random_index(&self, rng: &mut Rng, access: Access) -> i32 {
        let stride = access.stride() as i32;
        let (length, reach) = (self.extent(access.target).len() as i32, REACH as i32);
        match rng.u8(..16) {
            0 => pick(
                rng,
                &[
                    i32::MIN,
                    i32::MAX,
                    1 << 30,
                    1 << 16,
                    512 / stride,
                    -512 / stride,
                ],
            ),
            1..8 => rng.i32(-1..reach / stride),
            _ => rng.i32((length - reach) / stride..length / stride + 2),
        }
    }

    /// This script with one more step, and that step.
    fn extended(&self, rng: &mut Rng, design: &Design) -> Option<(Self, Step)> {
        let (interval, turn) = (rng.usize(..design.intervals()), rng.usize(..TURNS));
        // Mostly a work-item that is busy already, or its neighbour.
        let item = match rng.choice(&self.steps).filter(|_| rng.u8(..4) > 0) {
            Some(step) => (step.item + rng.usize(..2)) % self.items(),
            None => rng.usize(..self.items()),
        };
        let accesses = &design.phase(interval).accesses;
        let case = rng.usize(..accesses.len());
        let step = Step {
            item,
            interval,
            turn,
            case,
            access: accesses[case],
            index: self.random_index(rng, accesses[case]),
            // No two steps store the same value.
            value: rng.u32(..) << 8 | (self.steps.len() as u32 + 1),
        };
        let order = |it: &Step| (it.interval, it.turn, it.item);
        let place = self
            .steps
            .binary_search_by_key(&order(&step), order)
            .err()?;
        let mut longer = self.clone();
        longer.steps.insert(place, step);
        Some((longer, step))
    }

    /// Adds as many steps as it finds that leave it without a fault.
    pub fn crowd(&mut self, rng: &mut Rng, design: &Design) {
        for _ in 0..rng.usize(10..120) {
            let longer = self.extended(rng, design);
            if let Some((longer, _)) = longer.filter(|it| oracle::faults(&it.0).is_empty()) {
                *self = longer;
            }
        }
    }

    /// This script with one more step, which brings in a fault of this kind and no other.
    pub fn spoiled(&self, rng: &mut Rng, design: &Design, kind: Kind) -> Option<(Self, Step)> {
        let mut tries = (0..100).filter_map(|_| self.extended(rng, design));
        tries.find(|(longer, _)| {
            let faults = oracle::faults(longer);
            !faults.is_empty() && faults.iter().all(|it| it.kind == kind)
        })
    }
}
