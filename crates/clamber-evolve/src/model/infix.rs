//! Postfix to infix, for every notation: signs, the order of operands, and brackets.
//!
//! It only swaps the operands of `+` and `*` and moves signs through `*` and `/`. Neither changes
//! a bit of a floating-point result.

use crate::formula::Node;
use crate::{Formula, Operator};

/// How tightly a text holds together, from the loosest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

/// The text of a subtree.
pub(super) struct Term {
    pub text: String,
    pub binding: Binding,
}

impl Term {
    pub fn new(text: String, binding: Binding) -> Self {
        Self { text, binding }
    }

    pub fn atom(text: String) -> Self {
        Self::new(text, Binding::Atom)
    }
}

/// What differs between notations.
pub(super) trait Dialect {
    /// `value` has no sign.
    fn number(&self, value: f64) -> Term;

    fn variable(&self, column: usize) -> String;

    fn power(&self, base: Term, exponent: Term) -> Term;

    /// An operator with one operand.
    fn function(&mut self, operator: Operator, operand: Term) -> Term;

    /// `Mul` or `Div`.
    fn product(&self, operator: Operator, left: Term, right: Term) -> Term {
        let sign = if operator == Operator::Mul { '*' } else { '/' };
        let left = self.at_least(Binding::Product, left);
        let right = self.at_least(Binding::Power, right);
        Term::new(format!("{left}{sign}{right}"), Binding::Product)
    }

    fn bracket(&self, text: &str) -> String {
        format!("({text})")
    }

    /// The term, in brackets if it binds less tightly than its place needs.
    fn at_least(&self, binding: Binding, term: Term) -> String {
        if term.binding < binding {
            self.bracket(&term.text)
        } else {
            term.text
        }
    }
}

/// A term whose minus is held back, so that a sum around it can subtract instead.
struct Signed {
    magnitude: Term,
    is_negative: bool,
    is_number: bool,
}

impl Signed {
    fn new(magnitude: Term, is_negative: bool) -> Self {
        Self {
            magnitude,
            is_negative,
            is_number: false,
        }
    }

    /// A sum is never negative, so the minus covers the whole text.
    fn whole(self) -> Term {
        if self.is_negative {
            Term::new(format!("-{}", self.magnitude.text), Binding::Sum)
        } else {
            self.magnitude
        }
    }
}

pub(super) fn write(formula: &Formula, dialect: &mut impl Dialect) -> String {
    let pop = |stack: &mut Vec<Signed>| stack.pop().expect("a formula is one whole tree");
    let mut stack = Vec::new();
    for &node in &formula.nodes {
        let term = match node {
            Node::Constant(value) => Signed {
                is_number: true,
                ..Signed::new(dialect.number(value.abs()), value.is_sign_negative())
            },
            Node::Variable { column } => {
                Signed::new(Term::atom(dialect.variable(column as usize)), false)
            }
            Node::Apply(operator) if operator.arity() == 1 => {
                Signed::new(dialect.function(operator, pop(&mut stack).whole()), false)
            }
            Node::Apply(operator) => {
                let (right, left) = (pop(&mut stack), pop(&mut stack));
                match operator {
                    Operator::Add | Operator::Sub => sum(dialect, operator, left, right),
                    Operator::Mul | Operator::Div => product(dialect, operator, left, right),
                    _ => Signed::new(dialect.power(left.whole(), right.whole()), false),
                }
            }
        };
        stack.push(term);
    }
    pop(&mut stack).whole().text
}

fn sum(dialect: &impl Dialect, operator: Operator, mut left: Signed, mut right: Signed) -> Signed {
    right.is_negative ^= operator == Operator::Sub;
    let is_sum = |term: &Signed| term.magnitude.binding == Binding::Sum;
    // `x - 2.5` for `-2.5 + x`, and `y + z + x` for `x + (y + z)`.
    if !right.is_negative && !is_sum(&left) && (left.is_negative || is_sum(&right)) {
        (left, right) = (right, left);
    }
    let sign = if right.is_negative { '-' } else { '+' };
    let right = dialect.at_least(Binding::Product, right.magnitude);
    let text = format!("{} {sign} {right}", left.whole().text);
    Signed::new(Term::new(text, Binding::Sum), false)
}

fn product(dialect: &impl Dialect, operator: Operator, left: Signed, right: Signed) -> Signed {
    let is_negative = left.is_negative != right.is_negative;
    // `2.5*x` for `x*2.5`, unless that takes brackets.
    let is_plain = !left.is_number && left.magnitude.binding != Binding::Product;
    let magnitude = if operator == Operator::Mul && right.is_number && is_plain {
        dialect.product(operator, right.magnitude, left.magnitude)
    } else {
        dialect.product(operator, left.magnitude, right.magnitude)
    };
    Signed::new(magnitude, is_negative)
}

/// Digits that tell every double from its neighbours.
pub(super) const EXACT: usize = 17;

/// The shortest text that reads back as `value` rounded to `digits` significant digits. It has a
/// point or an exponent, so no language takes it for an integer.
pub(super) fn decimal(value: f64, digits: usize) -> String {
    let decimals = digits.clamp(1, EXACT) - 1;
    let rounded = format!("{value:.decimals$e}").parse::<f64>().ok();
    // The largest doubles round up to infinity.
    format!("{:?}", rounded.filter(|x| x.is_finite()).unwrap_or(value))
}
