//! Affine forms and intervals, over the integers of mathematics: nothing here wraps around.

use std::cmp::Ordering;

use num_integer::Integer;

use crate::ids::SymbolId;

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The least that holds all the values, if there are any.
    pub fn around(values: impl IntoIterator<Item = i128>) -> Option<Self> {
        values.into_iter().map(Self::point).reduce(Self::hull)
    }

    pub fn as_point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, factor: i128) -> Self {
        Self::point(self.low * factor).hull(Self::point(self.high * factor))
    }

    /// Rounded down. The divisor is positive.
    pub fn over(self, divisor: i128) -> Self {
        Self::new(self.low.div_euclid(divisor), self.high.div_euclid(divisor))
    }

    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }
}

/// A constant plus multiples of symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Affine {
    pub constant: i128,
    /// In the order of their symbols, and none with a factor of 0.
    pub terms: Vec<(SymbolId, i128)>,
}

impl From<i128> for Affine {
    fn from(constant: i128) -> Self {
        Self {
            constant,
            terms: Vec::new(),
        }
    }
}

impl From<SymbolId> for Affine {
    fn from(symbol: SymbolId) -> Self {
        Self {
            constant: 0,
            terms: vec![(symbol, 1)],
        }
    }
}

impl Affine {
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factor(&self, symbol: SymbolId) -> i128 {
        let term = self.terms.iter().find(|it| it.0 == symbol);
        term.map_or(0, |it| it.1)
    }

    pub fn symbols(&self) -> impl Iterator<Item = SymbolId> {
        self.terms.iter().map(|it| it.0)
    }

    /// The greatest common divisor of the factors, or 0 if there are none.
    pub fn stride(&self) -> i128 {
        self.terms.iter().fold(0, |all, term| term.1.gcd(&all))
    }

    /// Whether all of its values are multiples of a number.
    pub fn is_multiple_of(&self, divisor: i128) -> bool {
        self.constant % divisor == 0 && self.terms.iter().all(|it| it.1 % divisor == 0)
    }

    pub fn shifted(mut self, distance: i128) -> Self {
        self.constant += distance;
        self
    }

    pub fn times(&self, factor: i128) -> Self {
        self.combine(factor, &Self::default(), 0)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(1, other, 1)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.combine(1, other, -1)
    }

    /// `own * self + theirs * other`.
    pub fn combine(&self, own: i128, other: &Self, theirs: i128) -> Self {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let (mut left, mut right) = (&self.terms[..], &other.terms[..]);
        while !(left.is_empty() && right.is_empty()) {
            let order = match (left.first(), right.first()) {
                (Some(a), Some(b)) => a.0.cmp(&b.0),
                (Some(_), None) => Ordering::Less,
                _ => Ordering::Greater,
            };
            let mut term = (SymbolId::default(), 0);
            if order.is_le() {
                (term, left) = ((left[0].0, own * left[0].1), &left[1..]);
            }
            if order.is_ge() {
                (term, right) = ((right[0].0, term.1 + theirs * right[0].1), &right[1..]);
            }
            terms.extend((term.1 != 0).then_some(term));
        }
        Self {
            constant: own * self.constant + theirs * other.constant,
            terms,
        }
    }

    /// The terms that pass a test, with the constant, and the others.
    pub fn partition(&self, test: impl Fn(SymbolId, i128) -> bool) -> (Self, Self) {
        let (terms, others) = self.terms.iter().partition(|it| test(it.0, it.1));
        let form = |constant, terms| Self { constant, terms };
        (form(self.constant, terms), form(0, others))
    }

    /// With the constant rounded down. The divisor is positive, and divides each factor.
    pub fn over(mut self, divisor: i128) -> Self {
        self.constant = self.constant.div_euclid(divisor);
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        self
    }
}
