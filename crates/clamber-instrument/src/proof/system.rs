//! Shows that linear constraints have no solution in integers, as Pugh's Omega test does.
//!
//! Equations are solved exactly. Inequalities then lose one unknown at a time by Fourier-Motzkin
//! elimination, and each new one is rounded to integers. That can miss a contradiction, and never
//! invents one. The same holds for dropping a constraint, which is done when one grows too large.

use std::collections::BTreeMap;

use super::affine::Affine;
use crate::ids::SymbolId;

/// No number in a constraint is so large, so combining two cannot overflow.
const MAX_NUMBER: i128 = 1 << 62;

/// The most inequalities that eliminating one unknown may make.
const MAX_COMBINATIONS: usize = 256;

#[derive(Clone, Default)]
pub(super) struct System {
    /// Forms that are zero.
    equations: Vec<Affine>,
    /// The terms and the constant of forms that are not negative. The factors have no common divisor.
    inequalities: BTreeMap<Vec<(SymbolId, i128)>, i128>,
    is_contradictory: bool,
    /// How many constraints have been handled.
    work: usize,
}

fn is_small(form: &Affine) -> bool {
    let mut numbers = form.terms.iter().map(|it| it.1).chain([form.constant]);
    numbers.all(|it| it.abs() < MAX_NUMBER)
}

impl System {
    /// Takes it that a form is zero.
    pub fn equate(&mut self, form: Affine) {
        self.work += 1;
        match form.stride() {
            0 => self.is_contradictory |= form.constant != 0,
            stride if form.constant % stride != 0 => self.is_contradictory = true,
            stride => (self.equations).extend(Some(form.over(stride)).filter(is_small)),
        }
    }

    /// Takes it that a form is not negative.
    pub fn assume(&mut self, form: Affine) {
        self.work += 1;
        let stride = form.stride();
        if stride == 0 {
            self.is_contradictory |= form.constant < 0;
            return;
        }
        let form = form.over(stride);
        if !is_small(&form) || self.least(&form).is_some_and(|it| it >= 0) {
            return;
        }
        match self.least(&form.times(-1)) {
            Some(1..) => self.is_contradictory = true,
            Some(0) => self.equations.push(form),
            _ => _ = self.inequalities.insert(form.terms, form.constant),
        }
    }

    /// A lower bound on a small form, from an inequality with its terms or from one on each term.
    fn least(&self, form: &Affine) -> Option<i128> {
        let known = |terms: &[_]| self.inequalities.get(terms);
        let by_terms = form.terms.iter().try_fold(0i128, |sum, &(symbol, factor)| {
            sum.checked_sub(factor.abs() * known(&[(symbol, factor.signum())])?)
        });
        let least = by_terms.max(known(&form.terms).map(|it| -it))?;
        least.checked_add(form.constant)
    }

    /// Whether there is surely no solution, and how many constraints were handled to tell.
    pub fn refute(mut self) -> (bool, usize) {
        while !self.is_contradictory {
            if let Some(equation) = self.equations.pop() {
                self.reduce(equation);
            } else if let Some(symbol) = self.easiest() {
                self.eliminate(symbol);
            } else {
                break;
            }
        }
        (self.is_contradictory, self.work)
    }

    /// Removes the inequalities that have an unknown.
    fn take(&mut self, symbol: SymbolId) -> Vec<Affine> {
        let mut taken = Vec::new();
        self.inequalities.retain(|terms, &mut constant| {
            let has_it = terms.iter().any(|it| it.0 == symbol);
            taken.extend(has_it.then(|| Affine {
                constant,
                terms: terms.clone(),
            }));
            !has_it
        });
        taken
    }

    /// Solves an equation for an unknown whose factor is 1. Without one, it changes an unknown so
    /// that the other factors become remainders, as in Euclid's algorithm.
    fn reduce(&mut self, equation: Affine) {
        let Some(&(symbol, factor)) = equation.terms.iter().min_by_key(|it| it.1.abs()) else {
            return;
        };
        let change = if factor.abs() == 1 {
            equation.times(-factor)
        } else {
            let others = equation.terms.iter().filter(|it| it.0 != symbol);
            let terms = others.map(|it| (it.0, -(it.1 / factor))).collect();
            Affine { constant: 0, terms }
        };
        let changed = |form: Affine| form.combine(1, &change, form.factor(symbol));
        let inequalities = self.take(symbol);
        for form in std::mem::take(&mut self.equations)
            .into_iter()
            .chain([equation])
        {
            self.equate(changed(form));
        }
        // What this finds to be an equation must not come before the one that is being solved.
        let unsolved = self.equations.len();
        inequalities
            .into_iter()
            .for_each(|it| self.assume(changed(it)));
        self.equations.rotate_left(unsolved);
    }

    /// The unknown whose elimination is exact, if any is, and makes the fewest inequalities.
    fn easiest(&mut self) -> Option<SymbolId> {
        self.work += self.inequalities.len() / 4;
        // For bounds from below and from above: how many, and whether any has a factor beyond 1.
        let mut bounds = BTreeMap::<_, [(usize, bool); 2]>::new();
        for &(symbol, factor) in self.inequalities.keys().flatten() {
            let side = &mut bounds.entry(symbol).or_default()[usize::from(factor < 0)];
            *side = (side.0 + 1, side.1 || factor.abs() > 1);
        }
        let cost = |[below, above]: [(usize, bool); 2]| (below.1 && above.1, below.0 * above.0);
        let (symbol, sides) = bounds.into_iter().min_by_key(|it| cost(it.1))?;
        (cost(sides).1 <= MAX_COMBINATIONS).then_some(symbol)
    }

    fn eliminate(&mut self, symbol: SymbolId) {
        let bounds = self.take(symbol).into_iter();
        let (below, above): (Vec<_>, Vec<_>) = bounds.partition(|it| it.factor(symbol) > 0);
        for (low, high) in below
            .iter()
            .flat_map(|it| above.iter().map(move |high| (it, high)))
        {
            self.assume(low.combine(-high.factor(symbol), high, low.factor(symbol)));
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const UNKNOWNS: usize = 4;
    const SIDE: i128 = 5;

    /// `scale` brings some numbers near those at which constraints are dropped.
    fn random_form(rng: &mut Rng, scale: i128) -> Affine {
        let term = |index: usize| {
            let factor = rng.i128(-7..=7) * [0, 1, 1, scale][rng.usize(..4)];
            Affine::from(SymbolId::from(index)).times(factor)
        };
        let terms = (0..UNKNOWNS).map(term).reduce(|sum, it| sum.plus(&it));
        terms.unwrap().shifted(rng.i128(-20..=20))
    }

    #[test]
    fn it_refutes_most_systems_that_have_no_solution_and_no_other() {
        let (mut unsolvable, mut refuted) = (0, 0);
        for seed in 0..4000 {
            let rng = &mut Rng::with_seed(seed);
            let scale = [1, 1, 16, 1 << 30, 1 << 60][rng.usize(..5)];
            let forms = (0..rng.usize(1..6)).map(|_| (random_form(rng, scale), rng.u8(..4) == 0));
            let (forms, mut system) = (Vec::from_iter(forms), System::default());
            for unknown in (0..UNKNOWNS).map(|it| Affine::from(SymbolId::from(it))) {
                system.assume(unknown.times(-1).shifted(SIDE - 1));
                system.assume(unknown);
            }
            for (form, is_zero) in forms.iter().cloned() {
                [System::assume, System::equate][usize::from(is_zero)](&mut system, form);
            }
            let solves = |point: i128| {
                let digit = |it: SymbolId| point / SIDE.pow(usize::from(it) as u32) % SIDE;
                forms.iter().all(|(form, is_zero)| {
                    let terms = form.terms.iter().map(|it| it.1 * digit(it.0));
                    let value = form.constant + terms.sum::<i128>();
                    value == 0 || (value > 0 && !is_zero)
                })
            };
            let is_solvable = (0..SIDE.pow(UNKNOWNS as u32)).any(solves);
            let is_refuted = system.refute().0;
            assert!(!(is_solvable && is_refuted), "seed {seed}: {forms:?}");
            unsolvable += usize::from(!is_solvable);
            refuted += usize::from(is_refuted);
        }
        assert!(unsolvable > 1000, "{unsolvable}");
        assert!(10 * refuted > 9 * unsolvable, "{refuted} of {unsolvable}");
    }
}
