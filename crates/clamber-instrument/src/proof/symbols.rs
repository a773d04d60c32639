//! The unknown numbers of a proof, and the count of the work that the proof has done.
//!
//! A lane is a work-item's place in its group. A symbol that depends on nothing else has a table of
//! its value in each lane, so any arithmetic on local ids is exact.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use typed_index_collections::TiVec;

use super::affine::{Affine, Interval};
use super::path::Path;
use crate::ids::SymbolId;

/// No value of a kernel gets a form with a greater [`Symbols::magnitude`], and no form on the way
/// to a bound has more than [`MAX_PRODUCT`]. So no arithmetic on forms can overflow.
pub(super) const MAX_MAGNITUDE: i128 = 1 << 80;
pub(super) const MAX_PRODUCT: i128 = 1 << 110;

/// The same for tables.
const MAX_IN_TABLE: i128 = 1 << 62;

/// A step is about the work of one instruction, or of one operation on so many lanes.
const LANES_PER_STEP: usize = 32;

pub(super) type Table = Rc<[i64]>;

pub(super) struct Symbol {
    pub range: Interval,
    pub origin: Origin,
    pub table: Option<Table>,
}

#[derive(Clone)]
pub(super) enum Origin {
    /// Part of a work-item's id.
    Id,
    /// The number of an iteration, while its loop runs.
    Counter,
    Quotient(Rc<Division>),
    Remainder(Rc<Division>),
    Choice(Rc<Choice>),
    Other,
}

/// `dividend = divisor * quotient + remainder`, with the quotient rounded down.
pub(super) struct Division {
    pub dividend: Affine,
    pub divisor: i128,
    pub quotient: SymbolId,
    pub remainder: SymbolId,
    /// The equation as two forms that are not negative.
    pub constraints: [Rc<Affine>; 2],
}

/// A value that is one of two forms, by the path that a work-item has come on.
pub(super) struct Choice {
    pub cases: [(Rc<Path>, Affine); 2],
    /// Its symbol counts so many strides from the start.
    pub start: i128,
    pub stride: i128,
}

impl Choice {
    pub fn form(&self, symbol: SymbolId) -> Affine {
        Affine::from(symbol).times(self.stride).shifted(self.start)
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub all: TiVec<SymbolId, Symbol>,
    /// The size of a group, or 0 if nothing has a table.
    pub lanes: usize,
    divisions: HashMap<(Affine, i128), Rc<Division>>,
    steps: Cell<u64>,
}

impl Symbols {
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    pub fn charge(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps as u64);
    }

    /// Counts so many operations on single lanes or granules.
    pub fn charge_lanes(&self, operations: usize) {
        self.charge(1 + operations / LANES_PER_STEP);
    }

    /// A number of which only the range is known, or a constant if that leaves no choice.
    pub fn add(&mut self, range: Interval, origin: Origin, table: Option<Table>) -> Affine {
        let symbol = Symbol {
            range,
            origin,
            table,
        };
        match range.as_point() {
            Some(value) => value.into(),
            None => self.all.push_and_get_key(symbol).into(),
        }
    }

    pub fn opaque(&mut self, range: Interval) -> Affine {
        self.add(range, Origin::Other, None)
    }

    /// A number that has these values in the lanes that matter, unless one is missing or too large.
    pub fn tabulate(
        &mut self,
        lanes: impl Iterator<Item = usize>,
        value: impl Fn(usize) -> Option<i128>,
    ) -> Option<Affine> {
        self.charge_lanes(4 * self.lanes);
        let (mut table, mut range) = (vec![0; self.lanes], Interval::new(i128::MAX, i128::MIN));
        for lane in lanes {
            let value = value(lane).filter(|it| it.unsigned_abs() < MAX_IN_TABLE as u128)?;
            (table[lane], range) = (value as i64, range.hull(Interval::point(value)));
        }
        (!range.is_empty()).then(|| self.add(range, Origin::Other, Some(table.into())))
    }

    /// The range of a form, on any path.
    pub fn range(&self, form: &Affine) -> Interval {
        let terms = form.terms.iter().map(|it| self.all[it.0].range.times(it.1));
        terms.fold(Interval::point(form.constant), Interval::plus)
    }

    /// No sum of any of a form's terms is greater than this.
    pub fn magnitude(&self, form: &Affine) -> i128 {
        let size = |term: &(SymbolId, i128)| {
            (self.all[term.0].range.magnitude()).saturating_mul(term.1.saturating_abs())
        };
        let terms = form.terms.iter().map(size);
        terms.fold(form.constant.saturating_abs(), i128::saturating_add)
    }

    /// Whether it is an id or a running loop's counter, which take every value in their ranges.
    pub fn is_free(&self, symbol: SymbolId) -> bool {
        matches!(self.all[symbol].origin, Origin::Id | Origin::Counter)
    }

    pub fn has_table(&self, symbol: SymbolId) -> bool {
        self.all[symbol].table.is_some()
    }

    /// Whether a form depends on nothing but the lane.
    pub fn is_by_lane(&self, form: &Affine) -> bool {
        form.symbols().all(|it| self.has_table(it)) && self.magnitude(form) < MAX_IN_TABLE
    }

    /// A form's value in each lane, if that decides it.
    pub fn table(&self, form: &Affine) -> Option<Vec<i64>> {
        (self.lanes > 0 && self.is_by_lane(form)).then_some(())?;
        self.charge_lanes(self.lanes * form.terms.len());
        let mut values = vec![form.constant as i64; self.lanes];
        for &(symbol, factor) in &form.terms {
            let table = self.all[symbol].table.as_deref()?;
            for (value, entry) in values.iter_mut().zip(table) {
                // A lane that does not matter may have any entry.
                *value = value.wrapping_add(entry.wrapping_mul(factor as i64));
            }
        }
        Some(values)
    }

    /// The same two symbols for each division of one form by one positive number.
    pub fn division(&mut self, dividend: Affine, divisor: i128) -> Rc<Division> {
        let key = (dividend, divisor);
        if let Some(known) = self.divisions.get(&key) {
            return known.clone();
        }
        let dividend = key.0.clone();
        let table = self.table(&dividend).zip(i64::try_from(divisor).ok());
        let ranges = [
            self.range(&dividend).over(divisor),
            Interval::new(0, divisor - 1),
        ];
        let quotient = self.all.next_key();
        let remainder = SymbolId::from(usize::from(quotient) + 1);
        let whole = Affine::from(quotient).combine(divisor, &remainder.into(), 1);
        let division = Rc::new(Division {
            constraints: [dividend.minus(&whole), whole.minus(&dividend)].map(Rc::new),
            dividend,
            divisor,
            quotient,
            remainder,
        });
        let origins = [Origin::Quotient, Origin::Remainder].map(|it| it(division.clone()));
        let operations: [fn(i64, i64) -> i64; 2] = [i64::div_euclid, i64::rem_euclid];
        for ((range, origin), operation) in ranges.into_iter().zip(origins).zip(operations) {
            self.charge_lanes(4 * self.lanes * usize::from(table.is_some()));
            let table = (table.as_ref()).map(|(all, by)| all.iter().map(|&it| operation(it, *by)));
            self.all.push(Symbol {
                range,
                origin,
                table: table.map(Iterator::collect),
            });
        }
        self.divisions.insert(key, division.clone());
        division
    }
}
