//! Races and uninitialised reads in local memory, found by trying each lane of one group.
//!
//! That group stands for all, since whatever depends on the group or on data is taken both ways: an
//! access that may happen counts for races, and only a store that must happen sets a granule.

use std::rc::Rc;

use fixedbitset::FixedBitSet;

use super::Machine;
use super::state::State;
use crate::Space;
use crate::ids::RegionId;
use crate::proof::affine::{Affine, Interval};
use crate::proof::path::Path;
use crate::proof::skeleton::Access;
use crate::proof::symbols::{Symbols, Table};

/// An access is looked for among so many earlier ones, so that a loop does not list it each time.
const RECENT: usize = 32;

/// More rows of places are taken as one.
const MAX_ROWS: i128 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    Atomic,
}

/// An access that some lanes may make.
#[derive(PartialEq)]
struct Use {
    region: RegionId,
    kind: Kind,
    bytes: u64,
    lanes: Rc<FixedBitSet>,
    /// It starts at the lane's value of this form, plus one of the `distances`, within the `bounds`.
    by_lane: Affine,
    distances: Distances,
    bounds: Interval,
}

/// Some `rows` of numbers, each a `pitch` after the last. That leaves out the padding of a tile.
#[derive(PartialEq)]
struct Distances {
    /// The numbers in a row are a `stride` apart.
    first_row: Interval,
    stride: i128,
    rows: i128,
    pitch: i128,
}

impl Distances {
    /// They have all values of a form, and may have others.
    fn of(symbols: &Symbols, path: &Path, form: &Affine) -> Self {
        let pitch = form.terms.iter().map(|it| it.1.abs()).max().unwrap_or(0);
        let (row, across) = form.partition(|_, factor| factor.abs() < pitch);
        let [within, starts] = [&row, &across].map(|it| path.rough_bounds(symbols, it));
        let rows = (starts.high - starts.low) / pitch.max(1) + 1;
        let (first_row, stride, rows) = match within.high - within.low < pitch && rows <= MAX_ROWS {
            true => (within.plus(Interval::point(starts.low)), row.stride(), rows),
            false => (within.plus(starts), form.stride(), 1),
        };
        Self {
            first_row,
            stride: stride.max(1),
            rows,
            pitch,
        }
    }

    /// Each of them plus `start`, as far as that is within some bounds.
    fn after(&self, start: i128, bounds: Interval) -> impl Iterator<Item = i128> {
        (0..self.rows).flat_map(move |row| {
            let Interval { low, high } =
                (self.first_row).plus(Interval::point(start + row * self.pitch));
            let first = low.max(bounds.low + (low - bounds.low).rem_euclid(self.stride));
            let places = std::iter::successors(Some(first), |it| Some(it + self.stride));
            places.take_while(move |&it| it <= high.min(bounds.high))
        })
    }
}

/// A store that each of some lanes has made, if it is on this path.
#[derive(Clone, PartialEq)]
struct Store {
    region: RegionId,
    bytes: u64,
    lanes: Rc<FixedBitSet>,
    starts: Table,
}

/// What has happened in local memory since the last barrier that fenced it.
#[derive(Clone, Default)]
pub(super) struct Interlude {
    uses: Rc<Vec<Rc<Use>>>,
    stores: Rc<Vec<Rc<Store>>>,
}

/// How many entries at the start of two lists are the same.
fn shared<T>(one: &[Rc<T>], other: &[Rc<T>]) -> usize {
    let pairs = one.iter().zip(other);
    pairs.take_while(|it| Rc::ptr_eq(it.0, it.1)).count()
}

/// Returns whether it was new.
fn add<T: PartialEq>(symbols: &Symbols, list: &mut Rc<Vec<Rc<T>>>, entry: Rc<T>) -> bool {
    let is_shared = Rc::strong_count(list) > 1;
    symbols.charge_lanes(list.len().min(RECENT) + 4 * usize::from(is_shared) * list.len());
    let is_new = !list.iter().rev().take(RECENT).any(|it| *it == entry);
    if is_new {
        Rc::make_mut(list).push(entry);
    }
    is_new
}

impl Interlude {
    pub fn stores(&self) -> usize {
        self.stores.len()
    }

    /// Returns whether any of them is new.
    pub fn add_uses(&mut self, symbols: &Symbols, other: &Self) -> bool {
        symbols.charge_lanes(other.uses.len());
        let more = other.uses[shared(&self.uses, &other.uses)..].iter();
        more.filter(|&it| add(symbols, &mut self.uses, it.clone()))
            .count()
            > 0
    }

    pub fn join(&mut self, symbols: &Symbols, other: Self, paths: [&Path; 2]) {
        self.add_uses(symbols, &other);
        if Rc::ptr_eq(&self.stores, &other.stores) {
            return;
        }
        // A lane that may be on either path must have made the store on both.
        let count = shared(&self.stores, &other.stores);
        let sides = [&self.stores[count..], &other.stores[count..]];
        let mut stores = self.stores[..count].to_vec();
        for (side, store) in (0..2).flat_map(|side| sides[side].iter().map(move |it| (side, it))) {
            let own = &*store.lanes & &*paths[side].lanes;
            let mut lanes = own.clone();
            lanes.difference_with(&paths[1 - side].lanes);
            let is_like = |it: &&Rc<Store>| (it.region, it.bytes) == (store.region, store.bytes);
            for twin in sides[1].iter().filter(|_| side == 0).filter(is_like) {
                symbols.charge_lanes(2 * symbols.lanes);
                let both = own.intersection(&twin.lanes);
                lanes.extend(both.filter(|&it| twin.starts[it] == store.starts[it]));
            }
            if !lanes.is_clear() {
                let lanes = Rc::new(lanes);
                stores.push(Rc::new(Store {
                    lanes,
                    ..Store::clone(store)
                }));
            }
        }
        symbols.charge_lanes(4 * stores.len());
        self.stores = Rc::new(stores);
    }
}

/// Which lanes have used a granule in one way.
#[derive(Clone, Copy, Default, PartialEq)]
enum Users {
    #[default]
    None,
    One(u16),
    Many,
}

impl Users {
    /// Whether one of these and one of the others may be two different lanes.
    fn differ(self, other: Self) -> bool {
        self != Self::None && other != Self::None && (self != other || self == Self::Many)
    }
}

impl Machine<'_> {
    /// Takes note of an access, as far as it is within its `bounds`. It `sets` what it writes, if its place is known.
    pub(super) fn use_local(
        &mut self,
        region: RegionId,
        access: &Access,
        offset: Affine,
        bounds: Interval,
        sets: bool,
        state: &mut State,
    ) {
        let (symbols, path) = (&self.run.symbols, &state.path);
        let (by_lane, rest) = offset.partition(|it, _| symbols.has_table(it));
        let rest = path.simplified(symbols, rest);
        let used = Rc::new(Use {
            region,
            kind: match (access.is_atomic, access.writes) {
                (true, _) => Kind::Atomic,
                (false, true) => Kind::Write,
                (false, false) => Kind::Read,
            },
            bytes: access.bytes,
            lanes: path.lanes.clone(),
            by_lane,
            distances: Distances::of(symbols, path, &rest),
            bounds,
        });
        let all = self.cells_around(region, bounds, access.bytes);
        symbols.charge_lanes(all.len() / 64);
        let is_set = state.set.contains_all_in_range(all);
        let is_asked = access.reads && self.run.proof.regions[region].is_initialized;
        if is_asked && !is_set && !self.is_initialized(&used, state) {
            self.run.proof.regions[region].is_initialized = false;
        }
        if let Some(distance) = rest.as_constant().filter(|_| sets && !is_set)
            && let Some(starts) = symbols.table(&used.by_lane.clone().shifted(distance))
        {
            let store = Store {
                region,
                bytes: access.bytes,
                lanes: path.lanes.clone(),
                starts: starts.into(),
            };
            add(symbols, &mut state.interlude.stores, Rc::new(store));
        }
        add(symbols, &mut state.interlude.uses, used);
    }

    /// Whether `test` holds for each of some lanes, at each place where it may make an access.
    fn holds_for(
        &self,
        used: &Use,
        mut lanes: impl Iterator<Item = usize>,
        mut test: impl FnMut(usize, i128) -> bool,
    ) -> bool {
        let symbols = &self.run.symbols;
        let Some(starts) = symbols.table(&used.by_lane) else {
            return false;
        };
        let mut count = 0;
        let holds = lanes.all(|lane| {
            let places = used.distances.after(starts[lane].into(), used.bounds);
            places.inspect(|_| count += 1).all(|at| test(lane, at))
                && symbols.steps() + count as u64 / 8 <= self.budget
        });
        symbols.charge_lanes(4 * count);
        holds
    }

    /// Whether each lane reads only what was set before the last barrier, or by itself since.
    fn is_initialized(&self, used: &Use, state: &State) -> bool {
        let stores = state.interlude.stores.iter().rev();
        let stores = stores.filter(|it| it.region == used.region).take(RECENT);
        self.holds_for(used, used.lanes.ones(), |lane, at| {
            let mut cells = self.cells_around(used.region, Interval::point(at), used.bytes);
            cells.all(|cell| {
                let covers = |it: &Rc<Store>| {
                    let cells = || self.cells_within(it.region, it.starts[lane] as u64, it.bytes);
                    it.lanes[lane] && cells().contains(&cell)
                };
                state.set[cell] || stores.clone().any(covers)
            })
        })
    }

    pub(super) fn barrier(&mut self, fences_local: bool, may_diverge: bool, state: &mut State) {
        if may_diverge && !state.path.is_whole(&self.run.symbols) {
            self.run.proof.needs_device = true;
            let regions = self.problem.regions.iter().zip(&mut self.run.proof.regions);
            for (_, proved) in regions.filter(|it| it.0.space == Space::Local) {
                (proved.is_race_free, proved.is_initialized) = (false, false);
            }
        }
        if fences_local {
            self.find_local_races(state);
            for store in std::mem::take(&mut state.interlude).stores.iter() {
                self.run.symbols.charge_lanes(4 * self.run.symbols.lanes);
                let set = state.set_mut(&self.run.symbols);
                for start in store.lanes.ones().map(|it| store.starts[it] as u64) {
                    set.extend(self.cells_within(store.region, start, store.bytes));
                }
            }
        }
    }

    /// Looks for races among the accesses since the last barrier.
    pub(super) fn find_local_races(&mut self, state: &State) {
        let uses = &state.interlude.uses;
        let written = uses.iter().filter(|it| it.kind != Kind::Read);
        let mut written = Vec::from_iter(written.map(|it| it.region));
        written.sort();
        written.dedup();
        for region in written {
            let uses = uses.iter().filter(|it| it.region == region);
            if self.run.proof.regions[region].is_race_free && !self.is_race_free(region, uses) {
                self.run.proof.regions[region].is_race_free = false;
            }
        }
    }

    fn is_race_free<'a>(&self, id: RegionId, mut uses: impl Iterator<Item = &'a Rc<Use>>) -> bool {
        let cells = self.cells_of(id).unwrap_or_default();
        self.run.symbols.charge_lanes(cells.len() / 4);
        let mut users = vec![[Users::None; 3]; cells.len()];
        uses.all(|used| {
            // Where all lanes use the same places, two stand for the rest.
            let count = if used.by_lane.terms.is_empty() {
                2
            } else {
                usize::MAX
            };
            self.holds_for(used, used.lanes.ones().take(count), |lane, at| {
                let mut granules = self.cells_around(id, Interval::point(at), used.bytes);
                granules.all(|cell| {
                    let (users, own) = (&mut users[cell - cells.start], Users::One(lane as u16));
                    let same = &mut users[used.kind as usize];
                    *same = if same.differ(own) { Users::Many } else { own };
                    let [read, written, atomic] = *users;
                    !(users.iter().any(|&it| written.differ(it)) || atomic.differ(read))
                })
            })
        })
    }
}
