//! The text that both SymPy and Python with NumPy read.

use super::infix::{self, Binding, Dialect, Term};
use super::symbols::{symbol_of, symbols};
use crate::{Formula, Operator};

impl Formula {
    /// Its SymPy text over columns of these names, which get the [symbols](super::Model::symbols)
    /// that a model would give them. Constants are rounded to `digits` significant digits; 17 or
    /// more keep them exact.
    pub fn display(&self, names: &[String], digits: usize) -> String {
        write(self, &symbols(names), digits)
    }
}

pub(super) fn write(formula: &Formula, symbols: &[String], digits: usize) -> String {
    infix::write(formula, &mut Sympy { symbols, digits })
}

struct Sympy<'a> {
    symbols: &'a [String],
    digits: usize,
}

impl Dialect for Sympy<'_> {
    fn number(&self, value: f64) -> Term {
        Term::atom(infix::decimal(value, self.digits).to_lowercase())
    }

    fn variable(&self, column: usize) -> String {
        symbol_of(self.symbols, column)
    }

    fn power(&self, base: Term, exponent: Term) -> Term {
        let [base, exponent] = [base, exponent].map(|term| self.at_least(Binding::Atom, term));
        Term::new(format!("{base}**{exponent}"), Binding::Power)
    }

    fn function(&mut self, operator: Operator, operand: Term) -> Term {
        match operator {
            Operator::Square => self.power(operand, Term::atom("2".to_owned())),
            _ => Term::atom(format!("{operator}({})", operand.text)),
        }
    }
}
