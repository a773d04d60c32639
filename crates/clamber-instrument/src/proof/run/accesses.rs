//! What is proved, or fails to be, at each access to memory.

use std::ops::Range;
use std::rc::Rc;

use super::Machine;
use super::state::{State, Value};
use crate::Space;
use crate::ids::RegionId;
use crate::proof::Proved;
use crate::proof::affine::{Affine, Interval};
use crate::proof::path::Path;
use crate::proof::scenario::Scenario;
use crate::proof::skeleton::Access;

/// No offset below this wraps an address around, in any address space.
pub(super) const NEAR: i128 = 1 << 30;

/// An access to global or constant memory, as the work-items on one path make it.
pub(in crate::proof) struct GlobalUse {
    pub region: RegionId,
    /// Of its first byte in the region.
    pub offset: Affine,
    pub bounds: Interval,
    pub bytes: i128,
    pub path: Rc<Path>,
    pub writes: bool,
    pub is_atomic: bool,
    /// Whether it counts towards the extents.
    pub is_measured: bool,
    /// Whether work-items surely make it at both of its bounds.
    pub is_attained: bool,
}

impl GlobalUse {
    /// From the first byte that it may use to the last.
    pub fn reach(&self) -> Interval {
        self.bounds.plus(Interval::new(0, self.bytes - 1))
    }
}

impl Machine<'_> {
    /// Where the granules of a region are in [`State::set`].
    pub(super) fn cells_of(&self, id: RegionId) -> Option<Range<usize>> {
        let (start, region) = (self.cells[id]?, &self.problem.regions[id]);
        Some(start..start + self.problem.launch.bytes(region).div_ceil(region.granule) as usize)
    }

    pub(super) fn access(&mut self, access: &Access, state: &mut State) {
        let (id, pointer) = match self.value(access.pointer) {
            Value::Pointer(id, offset) if access.regions.contains(&id) && access.bytes > 0 => {
                (id, offset)
            }
            _ => {
                for &region in &access.regions {
                    self.run.proof.regions[region] = Proved::default();
                }
                return;
            }
        };
        let (region, symbols, path) = (&self.problem.regions[id], &self.run.symbols, &state.path);
        let is_global = matches!(region.space, Space::Global | Space::Constant);
        if self.strategy.is_global_only && !is_global {
            return;
        }
        let (launch, alignment) = (self.problem.launch, access.alignment.max(1));
        let is_assured = !launch.may_misalign(region);
        let keeps_alignment = is_assured
            || ((launch.buffer(region)).is_none_or(|it| it.skew.is_multiple_of(alignment))
                && (path.simplified(symbols, pointer.clone())).is_multiple_of(alignment.into()));
        // Only the device knows whether local memory starts at more than its type needs.
        let is_aligned = keeps_alignment
            && (is_assured || region.space != Space::Local || alignment <= region.alignment);
        let (offset, bytes) = (pointer.shifted(access.start.into()), access.bytes.into());
        let room = Interval::new(0, i128::from(self.problem.launch.bytes(region)) - bytes);
        let rough = path.rough_bounds(symbols, &offset);
        let mut bounds = match is_global || !room.contains(rough) {
            true => path.bounds(symbols, &offset),
            false => rough,
        };
        if bounds.is_empty() {
            return;
        }
        let is_at_stake = self.run.proof.regions[id].is_in_bounds && !self.strategy.is_global_only;
        let is_confined = |form: &Affine, range| is_at_stake && self.is_confined(path, form, range);
        if !room.contains(bounds) && !bounds.meet(room).is_empty() && is_confined(&offset, room) {
            bounds = bounds.meet(room);
        }
        let is_index = |&(index, length): &(_, u64)| match self.value(index) {
            Value::Number(it) => {
                let range = Interval::new(0, i128::from(length) - 1);
                path.is_within(symbols, &it, range) || is_confined(&it, range)
            }
            _ => false,
        };
        let is_in_bounds = room.contains(bounds) && access.subscripts.iter().all(is_index);
        let proved = &mut self.run.proof.regions[id];
        proved.is_in_bounds &= is_in_bounds;
        proved.is_aligned &= is_aligned;
        // The device may take an access that leaves its region for one to a rival.
        if !is_in_bounds && access.regions.len() > 1 {
            *proved = Proved::default();
        }

        if is_global {
            // Further out than this, two different offsets could be one address.
            proved.is_race_free &= bounds.magnitude() < 1 << (self.problem.address_bits - 2);
            proved.has_extents &= !access.may_fail;
            let used = GlobalUse {
                region: id,
                is_attained: path.is_sure && offset.symbols().all(|it| symbols.is_free(it)),
                offset,
                bounds,
                bytes,
                path: path.clone(),
                writes: access.writes,
                is_atomic: access.is_atomic,
                is_measured: access.reads || access.writes,
            };
            let is_one_item = self.run.ids.iter().all(|it| it.terms.is_empty());
            if used.is_measured && self.strategy.is_global_only && is_one_item {
                // Wherever it is, it starts by its highest place and ends past its lowest.
                let least = Interval::new(bounds.high, bounds.low + bytes - 1);
                let reached = Rc::make_mut(&mut state.reached).entry((id, used.writes));
                reached
                    .and_modify(|it| *it = it.hull(least))
                    .or_insert(least);
            }
            self.run.global_uses.push(used);
            return;
        }
        if region.space == Space::Private && !region.has_map {
            return;
        } else if self.cells[id].is_none() || room.is_empty() {
            (proved.is_race_free, proved.is_initialized) = (false, false);
            return;
        }
        // The checks drop an access that is misaligned or outside. One that is far outside may wrap
        // around to any place.
        let sets = access.writes && is_in_bounds && keeps_alignment && !access.may_fail;
        let (offset, bounds) = match bounds.magnitude() < NEAR {
            true => (offset, bounds.meet(room)),
            false => (self.run.symbols.opaque(room), room),
        };
        match region.space {
            _ if bounds.is_empty() => {}
            Space::Local => self.use_local(id, access, offset, bounds, sets, state),
            _ => self.use_private(id, access, bounds, sets, state),
        }
    }

    /// Whether a form is within a range, by all that is known on a path.
    fn is_confined(&self, path: &Path, form: &Affine, range: Interval) -> bool {
        let mut scenario = Scenario::new(&self.run.symbols, self.budget / 2);
        let form = scenario.value(0, form);
        scenario.follow(0, path);
        scenario.is_negative(form.clone().shifted(-range.high - 1))
            && scenario.is_negative(form.times(-1).shifted(range.low - 1))
    }

    /// The cells of the granules that lie at least partly within some bytes of a region.
    pub(super) fn cells_around(&self, id: RegionId, starts: Interval, bytes: u64) -> Range<usize> {
        let (first, granule) = (
            self.cells[id].unwrap_or(0),
            self.problem.regions[id].granule,
        );
        let end = (starts.high as u64 + bytes).div_ceil(granule);
        first + (starts.low as u64 / granule) as usize..first + end as usize
    }

    /// The cells of those that lie wholly within them.
    pub(super) fn cells_within(&self, id: RegionId, start: u64, bytes: u64) -> Range<usize> {
        let (first, granule) = (
            self.cells[id].unwrap_or(0),
            self.problem.regions[id].granule,
        );
        let (start, end) = (start.div_ceil(granule), (start + bytes) / granule);
        first + start as usize..first + end.max(start) as usize
    }

    fn use_private(
        &mut self,
        id: RegionId,
        access: &Access,
        bounds: Interval,
        sets: bool,
        state: &mut State,
    ) {
        let cells = self.cells_around(id, bounds, access.bytes);
        self.run.symbols.charge_lanes(cells.len() / 64);
        if state.set.contains_all_in_range(cells) {
            return;
        }
        self.run.proof.regions[id].is_initialized &= !access.reads;
        if let Some(start) = bounds.as_point().filter(|_| sets) {
            let cells = self.cells_within(id, start as u64, access.bytes);
            state.set_mut(&self.run.symbols).insert_range(cells);
        }
    }
}
