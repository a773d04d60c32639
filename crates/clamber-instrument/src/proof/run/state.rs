//! What a run knows at one point of a skeleton, and what is left of that where two paths meet.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use num_integer::Integer;
use typed_index_collections::TiVec;

use super::Hulls;
use super::local::Interlude;
use crate::ids::{RegionId, SlotId};
use crate::proof::affine::{Affine, Interval};
use crate::proof::path::Path;
use crate::proof::symbols::{Choice, MAX_MAGNITUDE, Origin, Symbols};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    /// It may be the result of a signed overflow, of which a compiler can assume anything. So no
    /// test tells anything about it.
    #[default]
    Unknown,
    /// It has the same low bits as this form. The two are equal only if the form fits the type.
    Number(Affine),
    /// So many bytes into a region.
    Pointer(RegionId, Affine),
}

impl Value {
    pub fn form(&self) -> Option<&Affine> {
        match self {
            Self::Unknown => None,
            Self::Number(form) | Self::Pointer(_, form) => Some(form),
        }
    }

    /// A value of the same kind.
    pub fn with(&self, form: Affine) -> Self {
        match *self {
            Self::Pointer(region, _) => Self::Pointer(region, form),
            _ => Self::Number(form),
        }
    }

    /// The forms of two numbers, or of two pointers into one region.
    pub fn alike<'a>(&'a self, other: &'a Self) -> Option<[&'a Affine; 2]> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some([a, b]),
            (Self::Pointer(one, a), Self::Pointer(two, b)) if one == two => Some([a, b]),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(super) struct State {
    pub path: Rc<Path>,
    pub slots: Rc<TiVec<SlotId, Value>>,
    /// The flags of scalars, the granules of private variables and those of local memory that are
    /// surely set. A store to local memory counts from the next barrier.
    pub set: Rc<FixedBitSet>,
    pub interlude: Interlude,
    /// In a run as one work-item: it has surely used a byte that is no higher than the start of each
    /// of these, and one that is no lower than its end.
    pub reached: Rc<Hulls>,
}

impl State {
    pub fn on(&self, path: Rc<Path>) -> Self {
        Self {
            path,
            ..self.clone()
        }
    }

    pub fn store(&mut self, symbols: &Symbols, slot: SlotId, value: Value) {
        if Rc::strong_count(&self.slots) > 1 {
            symbols.charge(self.slots.len() / 4);
        }
        Rc::make_mut(&mut self.slots)[slot] = value;
    }

    pub fn set_mut(&mut self, symbols: &Symbols) -> &mut FixedBitSet {
        if Rc::strong_count(&self.set) > 1 {
            symbols.charge_lanes(self.set.len() / 64);
        }
        Rc::make_mut(&mut self.set)
    }

    pub fn join(mut self, symbols: &mut Symbols, other: Self) -> Self {
        let paths = [self.path.clone(), other.path.clone()];
        if !Rc::ptr_eq(&self.slots, &other.slots) {
            symbols.charge(self.slots.len() / 4);
            let slots = Rc::make_mut(&mut self.slots).iter_mut();
            for (own, theirs) in slots.zip(&*other.slots).filter(|it| it.0 != it.1) {
                let either = own.alike(theirs).and_then(|it| either(symbols, it, &paths));
                *own = either.map_or(Value::Unknown, |it| own.with(it));
            }
        }
        if !Rc::ptr_eq(&self.set, &other.set) {
            self.set_mut(symbols).intersect_with(&other.set);
        }
        if !Rc::ptr_eq(&self.reached, &other.reached) {
            let both =
                |(key, own): (_, &Interval)| Some((key, own.meet(*other.reached.get(&key)?)));
            self.reached = Rc::new(
                self.reached
                    .iter()
                    .filter_map(|it| both((*it.0, it.1)))
                    .collect(),
            );
        }
        (self.interlude).join(symbols, other.interlude, [&paths[0], &paths[1]]);
        self.path = Rc::new(paths[0].join(symbols, &paths[1]));
        self
    }
}

/// A form for a value that is one of two, each on a path of its own.
fn either(symbols: &mut Symbols, forms: [&Affine; 2], paths: &[Rc<Path>; 2]) -> Option<Affine> {
    // A special case, as for the last group, often agrees with the general rule.
    for side in [0, 1] {
        let difference = paths[side].simplified(symbols, forms[0].minus(forms[1]));
        if difference.as_constant() == Some(0) {
            return Some(forms[1 - side].clone());
        }
    }
    let [first, second] = paths.each_ref().map(|it| &*it.lanes);
    if symbols.lanes > 0 && first.is_disjoint(second) {
        let [a, b] = forms.map(|it| it.partition(|symbol, _| symbols.has_table(symbol)));
        if a.1 == b.1
            && let (Some(ours), Some(theirs)) = (symbols.table(&a.0), symbols.table(&b.0))
        {
            let value = |lane| {
                Some(
                    if first[lane] {
                        ours[lane]
                    } else {
                        theirs[lane]
                    }
                    .into(),
                )
            };
            return Some(symbols.tabulate(first.union(second), value)?.plus(&a.1));
        }
    }
    // The stride is kept, since it may show that an address is aligned.
    let start = forms[0].constant;
    let stride = (forms[0].stride().gcd(&forms[1].stride())).gcd(&(forms[1].constant - start));
    let [a, b] = [0, 1].map(|side| paths[side].bounds(symbols, forms[side]));
    let range = a.hull(b).plus(Interval::point(-start));
    let steps = Some(range.over(stride)).filter(|it| !it.is_empty())?;
    let choice = Origin::Choice(Rc::new(Choice {
        cases: [0, 1].map(|side| (paths[side].clone(), forms[side].clone())),
        start,
        stride,
    }));
    let form = symbols
        .add(steps, choice, None)
        .times(stride)
        .shifted(start);
    (symbols.magnitude(&form) <= MAX_MAGNITUDE).then_some(form)
}
