//! OpenCL C's integer operations on affine forms.
//!
//! Sums and multiples keep the low bits right whatever overflows, so whether a form fits its type is
//! asked only where more than those bits matter. By then a guard may have narrowed it.

use std::rc::Rc;

use super::Machine;
use super::state::Value;
use crate::proof::affine::{Affine, Interval};
use crate::proof::path::Path;
use crate::proof::skeleton::{Integer, Operator};
use crate::proof::symbols::MAX_MAGNITUDE;

/// A form with more terms is replaced by its range.
const MAX_TERMS: usize = 16;

/// An operation on values of a type. Only the low bits of the result are meant.
fn apply(operator: Operator, ty: Integer, a: i128, b: i128) -> Option<i128> {
    let count = b & i128::from(ty.bits - 1);
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::Divide => a.checked_div(b),
        Operator::Remainder => a.checked_rem(b),
        Operator::ShiftLeft => a.checked_mul(1 << count),
        Operator::ShiftRight => Some(a >> count),
        Operator::And => Some(a & b),
        Operator::Or => Some(a | b),
        Operator::Xor => Some(a ^ b),
        Operator::Min => Some(a.min(b)),
        Operator::Max => Some(a.max(b)),
    }
}

/// The least power of two above a number that is not negative.
fn power_above(number: i128) -> i128 {
    1 << (i128::BITS - number.leading_zeros())
}

impl Machine<'_> {
    /// The form that equals a value of this type. `None` if that may have overflowed.
    pub(super) fn exact(
        &mut self,
        path: &mut Rc<Path>,
        value: Value,
        ty: Integer,
    ) -> Option<Affine> {
        let Value::Number(form) = value else {
            return (!ty.is_signed).then(|| self.run.symbols.opaque(ty.range()));
        };
        if let (Some(value), false) = (form.as_constant(), ty.is_signed) {
            return Some(ty.wrap(value).into());
        }
        if self.is_estimating || path.is_within(&self.run.symbols, &form, ty.range()) {
            return Some(form);
        }
        (!ty.is_signed).then(|| self.divide(path, &form, 1 << ty.bits).1)
    }

    /// The quotient by a positive number, rounded down, and the remainder.
    fn divide(&mut self, path: &mut Rc<Path>, form: &Affine, divisor: i128) -> (Affine, Affine) {
        let symbols = &mut self.run.symbols;
        let (whole, rest) = form.partition(|_, factor| factor % divisor == 0);
        let rest = rest.shifted(form.constant.rem_euclid(divisor));
        let (whole, range) = (
            whole.over(divisor),
            path.bounds(symbols, &rest).over(divisor),
        );
        if let Some(quotient) = range.as_point() {
            return (whole.shifted(quotient), rest.shifted(-quotient * divisor));
        }
        let (division, path) = (symbols.division(rest, divisor), Rc::make_mut(path));
        (division.constraints.iter()).for_each(|it| path.note(it.clone()));
        path.narrow(symbols, division.quotient, range);
        let quotient = whole.plus(&division.quotient.into());
        (quotient, division.remainder.into())
    }

    pub(super) fn binary(
        &mut self,
        path: &mut Rc<Path>,
        operator: Operator,
        ty: Integer,
        [left, right]: [Value; 2],
    ) -> Option<Value> {
        let mut form = match (operator, &left, &right) {
            (Operator::Add, _, Value::Number(b)) => left.form()?.plus(b),
            (Operator::Subtract, _, Value::Number(b)) => left.form()?.minus(b),
            (Operator::Add, Value::Pointer(..), Value::Unknown) => {
                self.run.symbols.opaque(Integer::LONG.range())
            }
            (Operator::Add | Operator::Subtract, ..) => return None,
            (_, Value::Pointer(..), _) | (.., Value::Pointer(..)) => return None,
            _ => match self.by_constant(path, operator, ty, &left, &right) {
                Some(form) => form,
                None => self.in_general(path, operator, ty, [left.clone(), right])?,
            },
        };
        let symbols = &mut self.run.symbols;
        if form.terms.is_empty() && !ty.is_signed {
            // Near zero, so that adding it is as good as subtracting its complement.
            form.constant = Integer::signed(ty.bits).wrap(form.constant);
        }
        (symbols.magnitude(&form) <= MAX_MAGNITUDE).then_some(())?;
        if form.terms.len() > MAX_TERMS {
            form = symbols.opaque(path.rough_bounds(symbols, &form));
        }
        Some(left.with(form))
    }

    fn scaled(&self, form: &Affine, factor: i128) -> Option<Affine> {
        let size = self.run.symbols.magnitude(form).checked_mul(factor.abs())?;
        (size <= MAX_MAGNITUDE).then(|| form.times(factor))
    }

    /// The operations with a constant whose result is affine in quotients and remainders.
    fn by_constant(
        &mut self,
        path: &mut Rc<Path>,
        operator: Operator,
        ty: Integer,
        left: &Value,
        right: &Value,
    ) -> Option<Affine> {
        let known = |it: &Value| path.rough_bounds(&self.run.symbols, it.form()?).as_point();
        let commutes = matches!(operator, Operator::Multiply | Operator::And);
        let (value, constant) = match known(right) {
            Some(constant) => (left, constant),
            None => (right, known(left).filter(|_| commutes)?),
        };
        let power = 1 << (constant & i128::from(ty.bits - 1));
        match operator {
            Operator::Multiply => self.scaled(value.form()?, constant),
            Operator::ShiftLeft => self.scaled(value.form()?, power),
            Operator::ShiftRight => {
                let form = self.exact(path, value.clone(), ty)?;
                Some(self.divide(path, &form, power).0)
            }
            Operator::Divide | Operator::Remainder => {
                let divisor = self
                    .exact(path, right.clone(), ty)
                    .and(Some(ty.wrap(constant)))?;
                let form = self.exact(path, value.clone(), ty)?;
                (divisor > 0 && path.is_at_least(&self.run.symbols, &form, 0)).then_some(())?;
                let (quotient, remainder) = self.divide(path, &form, divisor);
                Some(if operator == Operator::Divide {
                    quotient
                } else {
                    remainder
                })
            }
            Operator::And => {
                let mask = Integer::signed(ty.bits).wrap(constant);
                // A compiler may drop a mask that clears only the sign of an overflow.
                if ty.is_signed && mask >> (ty.bits - 2) != 0 {
                    self.exact(path, value.clone(), ty)?;
                }
                let Some(form) = value.form() else {
                    return (mask >= 0).then(|| self.run.symbols.opaque(Interval::new(0, mask)));
                };
                self.masked(path, form, mask)
            }
            _ => None,
        }
    }

    /// `form & mask`, if the mask is one run of ones. That keeps a remainder of a quotient.
    fn masked(&mut self, path: &mut Rc<Path>, form: &Affine, mask: i128) -> Option<Affine> {
        let lowest = mask & -mask;
        let end = Some(mask + lowest).filter(|it| mask != 0 && it & (it - 1) == 0)?;
        let high = self.divide(path, form, lowest).0;
        let field = match end {
            0 => high,
            _ => self.divide(path, &high, end / lowest).1,
        };
        self.scaled(&field, lowest)
    }

    fn in_general(
        &mut self,
        path: &mut Rc<Path>,
        operator: Operator,
        ty: Integer,
        [left, right]: [Value; 2],
    ) -> Option<Affine> {
        let (a, b) = (self.exact(path, left, ty)?, self.exact(path, right, ty)?);
        let symbols = &mut self.run.symbols;
        let [a, b] = [a, b].map(|it| path.simplified(symbols, it));
        if let Some((a, b)) = a.as_constant().zip(b.as_constant()) {
            return apply(operator, ty, a, b).map(Affine::from);
        }
        let sign = match operator {
            Operator::Min => 1,
            Operator::Max => -1,
            _ => 0,
        };
        let excess = a.minus(&b).times(sign);
        if sign != 0 && path.is_at_most(symbols, &excess, 0) {
            return Some(a);
        } else if sign != 0 && path.is_at_least(symbols, &excess, 0) {
            return Some(b);
        }
        if symbols.is_by_lane(&b)
            && let Some((a, b)) = symbols
                .table(&a)
                .and_then(|a| Some((a, symbols.table(&b)?)))
        {
            let value = |lane: usize| apply(operator, ty, a[lane].into(), b[lane].into());
            return symbols.tabulate(path.lanes.ones(), value);
        }
        // The bits that both have count twice in a sum, once in `|` and not at all in `^`.
        if let Operator::Or | Operator::Xor = operator
            && let Some((form, mask)) =
                (b.as_constant().map(|it| (&a, it))).or(a.as_constant().map(|it| (&b, it)))
            && let Some(common) = self.masked(path, form, mask)
        {
            let excess = if operator == Operator::Or { 1 } else { 2 };
            return Some(form.combine(1, &common, -excess).shifted(mask));
        }
        let symbols = &mut self.run.symbols;
        let [x, y] = [&a, &b].map(|it| path.bounds(symbols, it).meet(ty.range()));
        (!x.is_empty() && !y.is_empty()).then_some(())?;
        let corners = || {
            let corners = [
                (x.low, y.low),
                (x.low, y.high),
                (x.high, y.low),
                (x.high, y.high),
            ];
            let corners = corners.map(|(a, b)| apply(operator, ty, a, b));
            Interval::around(corners.into_iter().collect::<Option<Vec<_>>>()?)
        };
        let is_count = Interval::new(0, (ty.bits - 1).into()).contains(y);
        let range = match operator {
            Operator::Min | Operator::Max => {
                let result = symbols.opaque(corners()?);
                let facts = [a, b].map(|it| Rc::new(it.minus(&result).times(sign)));
                facts.into_iter().for_each(|it| Rc::make_mut(path).note(it));
                return Some(result);
            }
            Operator::Multiply => corners()?,
            Operator::Divide if y.low > 0 => corners()?,
            Operator::ShiftLeft | Operator::ShiftRight if is_count => corners()?,
            Operator::Remainder if y.low > 0 => {
                Interval::new(x.low.max(1 - y.high).min(0), x.high.min(y.high - 1).max(0))
            }
            Operator::And => {
                let masks = [x, y].into_iter().filter(|it| it.low >= 0);
                masks
                    .map(|it| it.high)
                    .min()
                    .map_or(ty.range(), |it| Interval::new(0, it))
            }
            Operator::Or | Operator::Xor if x.low >= 0 && y.low >= 0 => {
                // The smaller operand changes only the low bits of the greater.
                let (large, small, end) = match x.high > y.high {
                    true => (a, b, power_above(y.high)),
                    false => (b, a, power_above(x.high)),
                };
                let low = self.divide(path, &large, end).1;
                let changed = match low.as_constant() {
                    Some(0) => small,
                    _ => self.run.symbols.opaque(Interval::new(0, end - 1)),
                };
                return Some(large.minus(&low).plus(&changed));
            }
            Operator::Or | Operator::Xor => ty.range(),
            _ => return None,
        };
        let is_small = range.low >= -MAX_MAGNITUDE && range.high <= MAX_MAGNITUDE;
        is_small.then(|| symbols.opaque(range))
    }
}
