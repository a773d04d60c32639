//! Supposes something of one or two work-items, and looks for a contradiction in all that is known
//! of them. That is slow, so it is tried only where ranges and digits have not been enough.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::affine::{Affine, Interval};
use super::path::Path;
use super::symbols::{Choice, Origin, Symbols};
use super::system::System;
use crate::ids::SymbolId;

/// Further symbols have their ranges, but are not traced to what they came from.
const MAX_TRACED: usize = 64;

/// How many choices are taken both ways.
const MAX_CHOICES: usize = 4;

/// The steps that it takes to handle one constraint.
const STEPS_PER_CONSTRAINT: usize = 4;

/// Each work-item, 0 or 1, has its own copy of each symbol.
#[derive(Clone)]
pub(super) struct Scenario<'a> {
    symbols: &'a Symbols,
    /// It gives up once [`Symbols::steps`] is beyond this.
    deadline: u64,
    pub system: System,
    known: BTreeSet<SymbolId>,
    /// Those that have not been taken apart, each with its work-item and its symbol.
    choices: Vec<(usize, SymbolId, Rc<Choice>)>,
}

impl<'a> Scenario<'a> {
    pub fn new(symbols: &'a Symbols, deadline: u64) -> Self {
        Self {
            symbols,
            deadline,
            system: System::default(),
            known: BTreeSet::new(),
            choices: Vec::new(),
        }
    }

    /// A form as one work-item has it, in the unknowns of the system.
    pub fn value(&mut self, item: usize, form: &Affine) -> Affine {
        let mut own = form.clone();
        for term in own.terms.iter_mut().rev() {
            let symbol = term.0;
            term.0 = (2 * usize::from(symbol) + item).into();
            if self.known.insert(term.0) {
                self.confine(&term.0.into(), self.symbols.all[symbol].range);
                self.trace(item, symbol);
            }
        }
        own
    }

    fn trace(&mut self, item: usize, symbol: SymbolId) {
        match &self.symbols.all[symbol].origin {
            _ if self.known.len() > MAX_TRACED => {}
            // The equation has the quotient, which is traced in turn.
            Origin::Remainder(division) => _ = self.value(item, &division.quotient.into()),
            Origin::Quotient(division) => {
                let equation = self.value(item, &division.constraints[0]);
                self.system.equate(equation);
            }
            Origin::Choice(choice) => self.choices.push((item, symbol, choice.clone())),
            Origin::Id | Origin::Counter | Origin::Other => {}
        }
    }

    /// Supposes that a form in the unknowns is within a range.
    pub fn confine(&mut self, form: &Affine, range: Interval) {
        self.system.assume(form.clone().shifted(-range.low));
        self.system.assume(form.times(-1).shifted(range.high));
    }

    /// Supposes that a work-item has taken a path.
    pub fn follow(&mut self, item: usize, path: &Path) {
        for &(symbol, range) in &path.ranges {
            let symbol = self.value(item, &symbol.into());
            self.confine(&symbol, range);
        }
        for constraint in path.constraints.iter().rev() {
            let constraint = self.value(item, constraint);
            self.system.assume(constraint);
        }
    }

    /// Whether a form in the unknowns is surely negative.
    pub fn is_negative(&self, form: Affine) -> bool {
        let mut contrary = self.clone();
        contrary.system.assume(form);
        contrary.refute(MAX_CHOICES)
    }

    /// Whether it is impossible, with up to so many choices taken both ways.
    fn refute(mut self, choices: usize) -> bool {
        if self.symbols.steps() > self.deadline {
            return false;
        }
        let (is_refuted, work) = self.system.clone().refute();
        self.symbols.charge(STEPS_PER_CONSTRAINT * work);
        if is_refuted || choices == 0 || self.choices.is_empty() {
            return is_refuted;
        }
        let (item, symbol, choice) = self.choices.remove(0);
        choice.cases.iter().all(|(path, form)| {
            let mut case = self.clone();
            let equation = case.value(item, &choice.form(symbol).minus(form));
            case.system.equate(equation);
            case.follow(item, path);
            case.refute(choices - 1)
        })
    }
}
