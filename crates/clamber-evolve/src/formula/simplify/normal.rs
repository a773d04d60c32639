//! The normal form: a sum of products of powers. Products of sums are not multiplied out.

use std::cmp::Ordering;

use crate::formula::{Node, Operator};

/// `constant` plus the terms, whose products differ and are in order.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Sum {
    pub terms: Vec<(Product, f64)>,
    pub constant: f64,
}

/// Bases that differ and are in order, each with its exponent.
pub(super) type Product = Vec<(Base, f64)>;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(super) enum Base {
    Column(u32),
    Group(Sum),
    Apply(Operator, Vec<Sum>),
}

/// Adds `amount` to what a sorted list has for `key`, and drops the entry if they cancel.
fn accumulate<K: PartialOrd>(list: &mut Vec<(K, f64)>, key: K, amount: f64) {
    let order = |(other, _): &(K, f64)| other.partial_cmp(&key).unwrap_or(Ordering::Less);
    match list.binary_search_by(order) {
        Ok(at) if list[at].1 == -amount => drop(list.remove(at)),
        Ok(at) => list[at].1 += amount,
        Err(at) if amount != 0.0 => list.insert(at, (key, amount)),
        Err(_) => {}
    }
}

impl Base {
    fn is_positive(&self, columns: &[bool]) -> bool {
        match self {
            Self::Column(column) => columns[*column as usize],
            Self::Group(sum) => sum.is_positive(columns),
            Self::Apply(operator, _) => *operator == Operator::Exp,
        }
    }
}

/// A fractional power is defined only where its base is not negative.
fn is_unsigned((base, exponent): &(Base, f64), columns: &[bool]) -> bool {
    exponent.fract() != 0.0 || base.is_positive(columns)
}

impl Sum {
    pub fn of(nodes: &[Node], is_positive: &[bool]) -> Self {
        let mut stack = Vec::new();
        for node in nodes {
            let sum = match *node {
                Node::Constant(value) => Self::number(value),
                Node::Variable { column } => Self::base(Base::Column(column)),
                Node::Apply(operator) => {
                    let b = (operator.arity() == 2).then(|| stack.pop()).flatten();
                    let a = stack.pop().unwrap_or_default();
                    Self::apply(operator, a, b.unwrap_or_default(), is_positive)
                }
            };
            stack.push(sum);
        }
        stack.pop().unwrap_or_default().factored()
    }

    fn number(constant: f64) -> Self {
        let terms = Vec::new();
        Self { terms, constant }
    }

    fn base(base: Base) -> Self {
        Self::product(vec![(base, 1.0)], 1.0)
    }

    fn product(mut product: Product, coefficient: f64) -> Self {
        match &mut product[..] {
            [] => Self::number(coefficient),
            _ if coefficient == 0.0 => Self::number(0.0),
            [(Base::Group(sum), 1.0)] => std::mem::take(sum).scaled(coefficient),
            _ => Self {
                terms: vec![(product, coefficient)],
                constant: 0.0,
            },
        }
    }

    fn apply(operator: Operator, a: Self, b: Self, columns: &[bool]) -> Self {
        use Operator::*;
        if a.terms.is_empty() && b.terms.is_empty() {
            return Self::number(operator.of(a.constant, b.constant));
        }
        let call = |operands: Vec<Self>| {
            let operands = operands.into_iter().map(Self::factored).collect();
            Self::base(Base::Apply(operator, operands))
        };
        match operator {
            Add => a.plus(b),
            Sub => a.plus(b.scaled(-1.0)),
            Mul => a.times(b),
            Div => a.times(b.power(-1.0, columns)),
            Square => a.power(2.0, columns),
            Sqrt => a.power(0.5, columns),
            Pow if b.terms.is_empty() => a.power(b.constant, columns),
            Pow => call(vec![a, b]),
            Abs if a.is_positive(columns) => a,
            Exp if a.constant != 0.0 && a.constant.abs() < 20.0 => {
                let rest = Self { constant: 0.0, ..a };
                Self::apply(Exp, rest, b, columns).scaled(a.constant.exp())
            }
            Exp => match a.lone_call(Log) {
                Some((inner, exponent)) => inner.clone().power(exponent, columns),
                None => call(vec![a]),
            },
            Log => match (a.lone_call(Exp), &a.terms[..]) {
                (Some((inner, factor)), _) => inner.clone().plus(Self::number(factor.ln())),
                (_, [(product, factor)]) if a.constant == 0.0 && *factor > 0.0 => {
                    let (inner, exponent) = match &product[..] {
                        [only] if is_unsigned(only, columns) => {
                            (Self::base(only.0.clone()), only.1)
                        }
                        _ => (Self::product(product.clone(), 1.0), 1.0),
                    };
                    (call(vec![inner]).scaled(exponent)).plus(Self::number(factor.ln()))
                }
                _ => call(vec![a]),
            },
            Sin | Tanh | Cos | Abs if a.terms.iter().all(|term| term.1 < 0.0) => {
                let is_odd = matches!(operator, Sin | Tanh);
                call(vec![a.scaled(-1.0)]).scaled(if is_odd { -1.0 } else { 1.0 })
            }
            Sin | Tanh | Cos | Abs => call(vec![a]),
        }
    }

    /// The operand and the coefficient, if this is a multiple of one call of `function`.
    fn lone_call(&self, function: Operator) -> Option<(&Self, f64)> {
        match &self.terms[..] {
            [(product, coefficient)] if self.constant == 0.0 => match &product[..] {
                [(Base::Apply(found, operands), 1.0)] if *found == function => {
                    Some((&operands[0], *coefficient))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether it is never negative.
    fn is_positive(&self, columns: &[bool]) -> bool {
        let is_positive =
            |factor: &(Base, f64)| factor.1 % 2.0 == 0.0 || is_unsigned(factor, columns);
        let mut terms = self.terms.iter();
        self.constant >= 0.0
            && terms.all(|(product, c)| *c > 0.0 && product.iter().all(is_positive))
    }

    pub fn is_difference(&self) -> bool {
        self.constant < 0.0 || self.terms.iter().any(|term| term.1 < 0.0)
    }

    fn plus(mut self, other: Self) -> Self {
        self.constant += other.constant;
        for (product, coefficient) in other.terms {
            accumulate(&mut self.terms, product, coefficient);
        }
        self
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.constant *= factor;
        self.terms.iter_mut().for_each(|term| term.1 *= factor);
        self.terms.retain(|term| term.1 != 0.0);
        self
    }

    fn times(self, other: Self) -> Self {
        match (self.terms.is_empty(), other.terms.is_empty()) {
            (true, _) => other.scaled(self.constant),
            (_, true) => self.scaled(other.constant),
            _ => {
                let ((mut product, a), (factors, b)) = (self.into_product(), other.into_product());
                for (base, exponent) in factors {
                    accumulate(&mut product, base, exponent);
                }
                Self::product(product, a * b)
            }
        }
    }

    fn power(self, exponent: f64, columns: &[bool]) -> Self {
        if self.terms.is_empty() || exponent == 0.0 {
            return Self::number(self.constant.powf(exponent));
        }
        let (factors, coefficient) = self.into_product();
        let is_whole = exponent.fract() == 0.0;
        let (free, signed): (Product, Product) =
            (factors.into_iter()).partition(|factor| is_whole || is_unsigned(factor, columns));
        let mut product =
            Product::from_iter(free.into_iter().map(|(base, e)| (base, e * exponent)));
        let sign = if is_whole { 1.0 } else { coefficient.signum() };
        // Factors that may be negative must stay together under a fractional power.
        match (&signed[..], sign) {
            ([], 1.0) => {}
            ([(base, 1.0)], 1.0) => accumulate(&mut product, base.clone(), exponent),
            _ => accumulate(
                &mut product,
                Base::Group(Self::product(signed, sign)),
                exponent,
            ),
        }
        Self::product(product, (sign * coefficient).powf(exponent))
    }

    fn into_product(self) -> (Product, f64) {
        let mut sum = self.factored();
        if sum.constant == 0.0 && sum.terms.len() == 1 {
            return sum.terms.remove(0);
        }
        let factor = sum.take_factor();
        (vec![(Base::Group(sum), 1.0)], factor)
    }

    /// Divides by a number that it returns, so that some term needs no coefficient.
    pub fn take_factor(&mut self) -> f64 {
        let coefficients = || self.terms.iter().map(|term| term.1);
        let is_bare = coefficients().any(|c| c.abs() == 1.0);
        let factor = match coefficients().next() {
            Some(first) if !is_bare => first,
            _ if self.constant <= 0.0 && coefficients().all(|c| c < 0.0) => -1.0,
            _ => 1.0,
        };
        self.constant /= factor;
        self.terms.iter_mut().for_each(|term| term.1 /= factor);
        factor
    }

    /// Takes each factor that terms share out of them.
    fn factored(mut self) -> Self {
        let sharers = |terms: &[(Product, f64)], factor: &(Base, f64)| {
            terms.iter().filter(|term| term.0.contains(factor)).count()
        };
        loop {
            let factors = self.terms.iter().flat_map(|term| &term.0);
            let counted = factors.map(|factor| (sharers(&self.terms, factor), factor));
            let Some((2.., factor)) = counted.max_by_key(|(count, _)| *count) else {
                return self;
            };
            let (factor, mut rest) = (factor.clone(), Self::default());
            for (mut product, coefficient) in self.terms.extract_if(.., |t| t.0.contains(&factor)) {
                product.retain(|other| *other != factor);
                rest = rest.plus(Self::product(product, coefficient));
            }
            self = self.plus(rest.times(Self::product(vec![factor], 1.0)));
        }
    }
}
