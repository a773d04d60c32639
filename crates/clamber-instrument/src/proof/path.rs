//! What is known of the work-items that come to one point, and the bounds that follow from it.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use num_integer::Integer;

use super::affine::{Affine, Interval};
use super::symbols::{MAX_PRODUCT, Origin, Symbols};
use crate::ids::SymbolId;

/// Past so many constraints, the oldest is forgotten.
const MAX_CONSTRAINTS: usize = 24;

/// How many constraints one bound may use.
const MAX_ELIMINATIONS: usize = 5;

/// How often a new constraint's effect on ranges is passed on through the others.
const TIGHTENING_ROUNDS: usize = 3;

/// Each work-item that comes here satisfies all of it.
#[derive(Clone)]
pub(super) struct Path {
    /// Of the symbols whose range is narrower here.
    pub ranges: Vec<(SymbolId, Interval)>,
    /// Forms in several symbols that are not negative.
    pub constraints: Vec<Rc<Affine>>,
    /// The lanes that may be here.
    pub lanes: Rc<FixedBitSet>,
    /// Whether the converse holds too: all ids and counters within the ranges do come here.
    pub is_sure: bool,
    /// How many branches have parted it, and how many of those the lane did not decide.
    pub splits: u32,
    pub doubts: u32,
}

impl Path {
    pub fn new(lanes: usize) -> Self {
        Self {
            ranges: Vec::new(),
            constraints: Vec::new(),
            lanes: Rc::new((0..lanes).collect()),
            is_sure: true,
            splits: 0,
            doubts: 0,
        }
    }

    pub fn range(&self, symbols: &Symbols, symbol: SymbolId) -> Interval {
        let narrowed = self.ranges.iter().find(|it| it.0 == symbol);
        narrowed.map_or(symbols.all[symbol].range, |it| it.1)
    }

    /// Whether every work-item of the launch comes here.
    pub fn is_whole(&self, symbols: &Symbols) -> bool {
        let is_id = |it: &(SymbolId, _)| matches!(symbols.all[it.0].origin, Origin::Id);
        self.is_sure && !self.ranges.iter().any(is_id)
    }

    /// Bounds from the ranges alone.
    pub fn rough_bounds(&self, symbols: &Symbols, form: &Affine) -> Interval {
        let terms = (form.terms.iter()).map(|it| self.range(symbols, it.0).times(it.1));
        terms.fold(Interval::point(form.constant), Interval::plus)
    }

    pub fn bounds(&self, symbols: &Symbols, form: &Affine) -> Interval {
        Interval::new(
            -self.upper_bound(symbols, &form.times(-1), i128::MIN),
            self.upper_bound(symbols, form, i128::MIN),
        )
    }

    pub fn is_at_most(&self, symbols: &Symbols, form: &Affine, limit: i128) -> bool {
        self.upper_bound(symbols, form, limit) <= limit
    }

    pub fn is_at_least(&self, symbols: &Symbols, form: &Affine, limit: i128) -> bool {
        self.rough_bounds(symbols, form).low >= limit
            || self.is_at_most(symbols, &form.times(-1), -limit)
    }

    pub fn is_within(&self, symbols: &Symbols, form: &Affine, range: Interval) -> bool {
        self.is_at_most(symbols, form, range.high) && self.is_at_least(symbols, form, range.low)
    }

    /// It looks no further once it has one that is no greater than `goal`.
    fn upper_bound(&self, symbols: &Symbols, form: &Affine, goal: i128) -> i128 {
        let mut best = self.rough_bounds(symbols, form).high;
        if best <= goal || form.terms.is_empty() {
            return best;
        }
        let is_derived = |it: SymbolId| !matches!(symbols.all[it].origin, Origin::Id);
        let mut tabulated = form.symbols().filter(|&it| symbols.has_table(it));
        if tabulated.any(|it| is_derived(it) || !self.lanes.is_full()) {
            let (by_lane, rest) = form.partition(|it, _| symbols.has_table(it));
            let table = symbols.table(&by_lane);
            if let Some(most) = table.and_then(|all| self.lanes.ones().map(|it| all[it]).max()) {
                best = best.min(i128::from(most) + self.rough_bounds(symbols, &rest).high);
                if rest.terms.is_empty() {
                    return best;
                }
            }
        }
        // Adding a multiple of a constraint cannot lower a form, and may cancel a symbol in it.
        let (mut form, mut scale, mut used) = (form.clone(), 1, 0u32);
        for _ in 0..MAX_ELIMINATIONS {
            // A step may lose something that the next gains back.
            let (mut chosen, mut least) = (None, i128::MAX);
            let size = symbols.magnitude(&form).max(scale);
            let unused = (self.constraints.iter().enumerate()).filter(|it| used >> it.0 & 1 == 0);
            for (index, constraint) in unused {
                for &(symbol, factor) in &constraint.terms {
                    let own = form.factor(symbol);
                    if own.signum() != -factor.signum() {
                        continue;
                    }
                    symbols.charge(2);
                    let common = own.gcd(&factor);
                    let (times, added) = (factor.abs() / common, own.abs() / common);
                    let added_size = symbols.magnitude(constraint).saturating_mul(added);
                    if size.saturating_mul(times).max(added_size) > MAX_PRODUCT {
                        continue;
                    }
                    let next = form.combine(times, constraint, added);
                    let bound = (self.rough_bounds(symbols, &next).high).div_euclid(scale * times);
                    if bound < least {
                        (least, chosen) = (bound, Some((next, times, index)));
                    }
                }
            }
            let Some((next, times, index)) = chosen else {
                break;
            };
            (form, scale, used) = (next, scale * times, used | 1 << index);
            best = best.min(least);
            if best <= goal {
                break;
            }
        }
        best
    }

    /// With constants for the symbols that have one value here.
    pub fn simplified(&self, symbols: &Symbols, mut form: Affine) -> Affine {
        form.terms.retain(|&(symbol, factor)| {
            let point = self.range(symbols, symbol).as_point();
            form.constant += factor * point.unwrap_or(0);
            point.is_none()
        });
        form
    }

    /// Adds a constraint that narrows no range.
    pub fn note(&mut self, constraint: Rc<Affine>) {
        if constraint.terms.len() > 1 && !self.constraints.contains(&constraint) {
            if self.constraints.len() == MAX_CONSTRAINTS {
                self.constraints.remove(0);
            }
            self.constraints.push(constraint);
        }
    }

    /// Takes it that a form is not negative. `None` if that cannot be.
    pub fn assume(&mut self, symbols: &Symbols, form: Affine) -> Option<()> {
        let form = self.simplified(symbols, form);
        let stride = form.stride().max(1);
        let form = Rc::new(form.over(stride));
        self.note(form.clone());
        let mut has_narrowed = self.tighten(symbols, &form)?;
        let constraints = self.constraints.clone();
        for &(symbol, factor) in constraints.iter().flat_map(|it| &it.terms) {
            // The ranges alone would not show how a bound on a sum bounds its quotient.
            if let Origin::Quotient(division) = &symbols.all[symbol].origin
                && factor > 0
                && form.terms.len() > 1
                && division.dividend.symbols().any(|it| form.factor(it) != 0)
            {
                let range = self.bounds(symbols, &division.dividend);
                has_narrowed |= self.narrow(symbols, symbol, range.over(division.divisor))?;
            }
        }
        for _ in 0..TIGHTENING_ROUNDS {
            if std::mem::take(&mut has_narrowed) {
                for constraint in &constraints {
                    has_narrowed |= self.tighten(symbols, constraint)?;
                }
            }
        }
        Some(())
    }

    /// Narrows ranges to fit a constraint, and says whether any has changed.
    fn tighten(&mut self, symbols: &Symbols, constraint: &Affine) -> Option<bool> {
        symbols.charge(1);
        let slack = Some(self.rough_bounds(symbols, constraint).high).filter(|&it| it >= 0)?;
        let mut has_narrowed = false;
        for &(symbol, factor) in &constraint.terms {
            let (Interval { low, high }, room) =
                (self.range(symbols, symbol), slack / factor.abs());
            let range = match factor > 0 {
                true => Interval::new(high - room, high),
                false => Interval::new(low, low + room),
            };
            has_narrowed |= self.narrow(symbols, symbol, range)?;
        }
        Some(has_narrowed)
    }

    /// Says whether the symbol's range has changed. `None` if nothing is left of it.
    pub fn narrow(&mut self, symbols: &Symbols, symbol: SymbolId, range: Interval) -> Option<bool> {
        let old = self.range(symbols, symbol);
        let new = Some(old.meet(range)).filter(|it| !it.is_empty())?;
        if new != old {
            self.ranges.retain(|it| it.0 != symbol);
            self.ranges.push((symbol, new));
        }
        Some(new != old)
    }

    /// The paths on which a test of a form fails and holds, where they can be taken. The test is
    /// whether it is not negative or, with `for_zero`, whether it is zero.
    pub fn split(
        self: &Rc<Self>,
        symbols: &Symbols,
        form: Affine,
        for_zero: bool,
    ) -> [Option<Rc<Self>>; 2] {
        let form = self.simplified(symbols, form);
        let decided = |holds: bool| [!holds, holds].map(|it| it.then(|| self.clone()));
        let below = self.is_at_most(symbols, &form, -1);
        let never_below = !below && self.is_at_least(symbols, &form, 0);
        if below || (never_below && !for_zero) {
            return decided(never_below);
        }
        let never_above = for_zero && self.is_at_most(symbols, &form, 0);
        if never_below && (never_above || self.is_at_least(symbols, &form, 1)) {
            return decided(never_above);
        }
        let table = symbols.table(&form);
        let is_free = form.symbols().all(|it| symbols.is_free(it));
        let side = |holds: bool| {
            let (up, down) = (form.clone(), form.times(-1));
            let constraints = match (holds, for_zero) {
                (true, false) => vec![up],
                (true, true) => vec![up, down],
                (false, true) if never_below => vec![up.shifted(-1)],
                (false, true) if !never_above => Vec::new(),
                (false, _) => vec![down.shifted(-1)],
            };
            let mut path = self.parted(table.is_none());
            if let Some(table) = &table {
                let passes = |lane: usize| table[lane] == 0 || (table[lane] > 0 && !for_zero);
                let lanes = Rc::make_mut(&mut path.lanes);
                let others = self.lanes.ones().filter(|&it| passes(it) != holds);
                others.for_each(|lane| lanes.remove(lane));
                (!lanes.is_clear()).then_some(())?;
            }
            (constraints.iter()).try_for_each(|it| path.assume(symbols, it.clone()))?;
            let is_in_ranges = |it| path.rough_bounds(symbols, it).low >= 0;
            let is_box = !constraints.is_empty() && constraints.iter().all(is_in_ranges);
            path.is_sure = self.is_sure && is_free && is_box;
            Some(Rc::new(path))
        };
        symbols.charge_lanes(4 * table.as_ref().map_or(0, Vec::len));
        match [false, true].map(side) {
            [Some(fails), Some(holds)] => [Some(fails), Some(holds)],
            [None, None] => [None, None],
            [_, holds] => decided(holds.is_some()),
        }
    }

    /// One side of a branch, before anything is known of it.
    pub fn parted(&self, is_in_doubt: bool) -> Self {
        Self {
            is_sure: false,
            splits: self.splits + 1,
            doubts: self.doubts + u32::from(is_in_doubt),
            ..self.clone()
        }
    }

    /// What holds on both of two paths.
    pub fn join(&self, symbols: &Symbols, other: &Self) -> Self {
        symbols.charge(self.ranges.len() + self.constraints.len());
        let hull = |&(it, own): &(SymbolId, Interval)| (it, own.hull(other.range(symbols, it)));
        let ranges = self.ranges.iter().map(hull);
        let constraints = self.constraints.iter();
        let constraints = constraints.filter(|it| other.constraints.contains(it));
        Self {
            ranges: Vec::from_iter(ranges.filter(|it| it.1 != symbols.all[it.0].range)),
            constraints: constraints.cloned().collect(),
            lanes: Rc::new(&*self.lanes | &*other.lanes),
            is_sure: false,
            splits: self.splits.max(other.splits) + 1,
            doubts: self.doubts.max(other.doubts),
        }
    }
}
