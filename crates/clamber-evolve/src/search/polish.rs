//! A formula's last constants: refined in double precision, and rounded where that costs nothing.

use levenberg_marquardt::{LeastSquaresProblem, LevenbergMarquardt};
use nalgebra::{DMatrix, DVector, Dyn, Owned};

use super::problem::Problem;
use crate::formula::{Node, Operator, Simplifier, is_adjustable, value_at};
use crate::sample::Sample;
use crate::{Formula, Loss};

/// With errors below this share of the target's deviation, single precision limited the fit.
const CLOSE: f64 = 1e-3;

/// A formula is fitted again if it is close or this short, and has no more constants than this.
/// Any other is an approximation, whose constants mean nothing in themselves.
const SHORT: usize = 20;
const FEW_CONSTANTS: usize = 8;

/// Errors below this share are double-precision rounding.
pub(super) const ROUNDING: f64 = 1e-13;

/// What a round number may add to the logarithm of the loss.
const PRICE_OF_ROUNDNESS: f64 = 2e-4;

pub(super) struct Polisher<'a> {
    pub problem: &'a Problem,
    /// Training rows, in the user's units.
    pub sample: Sample,
    pub simplifier: Simplifier<'a>,
}

/// A formula, and the logarithm of its loss plus the price of its size.
struct Priced {
    formula: Formula,
    cost: f64,
}

impl Polisher<'_> {
    pub fn polish(&self, formula: Formula) -> Formula {
        let mut best = self.priced(formula);
        let is_close = self.loss(&best.formula) < self.loss_of(CLOSE);
        let may_be_law = (is_close || best.formula.size() <= SHORT)
            && free_constants(&best.formula.nodes).len() <= FEW_CONSTANTS;
        let refit = |formula: Formula| {
            if may_be_law {
                self.refit(formula)
            } else {
                formula
            }
        };
        let offer = |best: &mut Priced, formula: Formula, allowance: f64| {
            let offered = self.priced(formula);
            let is_better = offered.cost < best.cost + allowance;
            if is_better {
                *best = offered;
            }
            is_better
        };
        let refitted = refit(best.formula.clone());
        offer(&mut best, refitted, 0.0);

        let mut at = best.formula.size();
        while let Some(next) = at.min(best.formula.size()).checked_sub(1) {
            at = next;
            for round in round_values(&best.formula.nodes, at, is_close) {
                let mut nodes = best.formula.nodes.clone();
                nodes[at] = Node::Constant(round);
                let nodes = self.simplifier.simplify(&nodes);
                let is_shorter = nodes.len() < best.formula.size();
                let allowance = if may_be_law {
                    self.problem.parsimony
                } else {
                    PRICE_OF_ROUNDNESS
                };
                if offer(&mut best, refit(Formula { nodes }), allowance) {
                    at = if is_shorter { usize::MAX } else { at };
                    break;
                }
            }
        }

        for digits in 1..16 {
            let round = |node: &Node| match *node {
                Node::Constant(value) => Node::Constant(with_digits(value, digits)),
                other => other,
            };
            let nodes = Vec::from_iter(best.formula.nodes.iter().map(round));
            let nodes = self.simplifier.simplify(&nodes);
            if offer(&mut best, Formula { nodes }, PRICE_OF_ROUNDNESS) {
                break;
            }
        }
        best.formula
    }

    fn loss_of(&self, share: f64) -> f64 {
        self.problem.loss_of(share * self.problem.target.scale)
    }

    fn loss(&self, formula: &Formula) -> f64 {
        let values = formula.values(&self.sample.columns, self.sample.len());
        let loss = self.problem.settings.loss;
        (self.sample).mean(|row| loss.of(values[row] - self.sample.target[row]))
    }

    fn priced(&self, formula: Formula) -> Priced {
        let loss = self.loss(&formula) + self.loss_of(ROUNDING);
        let cost = loss.ln() + self.problem.parsimony * formula.size() as f64;
        Priced { formula, cost }
    }

    fn refit(&self, formula: Formula) -> Formula {
        let free = free_constants(&formula.nodes);
        let fit = Refit {
            polisher: self,
            formula: formula.clone(),
            free,
        };
        let method = LevenbergMarquardt::new()
            .with_ftol(1e-4)
            .with_xtol(1e-14)
            .with_patience(2);
        Formula::try_from(method.minimize(fit).0.formula.nodes).unwrap_or(formula)
    }
}

/// The places of the constants that are for fitting and are not round.
fn free_constants(nodes: &[Node]) -> Vec<usize> {
    let is_free = |&at: &usize| {
        matches!(nodes[at], Node::Constant(value) if !is_round(value)) && is_adjustable(nodes, at)
    };
    Vec::from_iter((0..nodes.len()).filter(is_free))
}

fn is_round(value: f64) -> bool {
    value.abs() < 100.0 && (2.0 * value).fract() == 0.0
}

fn with_digits(value: f64, digits: usize) -> f64 {
    let rounded = format!("{value:.*e}", digits - 1).parse().ok();
    rounded
        .filter(|rounded: &f64| rounded.is_finite())
        .unwrap_or(value)
}

/// What to try in place of a constant. In a formula that is close, any term may turn out to be
/// redundant.
fn round_values(nodes: &[Node], at: usize, is_close: bool) -> Vec<f64> {
    let Node::Constant(value) = nodes[at] else {
        return Vec::new();
    };
    let is_term = matches!(
        nodes.get(at + 1),
        Some(Node::Apply(Operator::Add | Operator::Sub))
    );
    let nearest = (2.0 * value).round() / 2.0;
    let is_near = is_round(nearest) && (value - nearest).abs() < 0.02 * nearest.abs();
    let may_vanish = is_term || at == 0 || (is_close && value.abs() < 1e-3);
    let candidates = [(may_vanish, 0.0), (is_near, nearest)].into_iter();
    Vec::from_iter(
        candidates
            .filter(|&(is_tried, round)| is_tried && round != value)
            .map(|c| c.1),
    )
}

struct Refit<'a> {
    polisher: &'a Polisher<'a>,
    formula: Formula,
    /// The places of the constants that may change.
    free: Vec<usize>,
}

impl Refit<'_> {
    fn errors(&self, formula: &Formula) -> Option<DVector<f64>> {
        let Polisher {
            sample, problem, ..
        } = self.polisher;
        let values = formula.values(&sample.columns, sample.len());
        let error = |row: usize, _| {
            let error = (values[row] - sample.target[row]) / problem.target.scale;
            // Beyond the knee, the square of this grows as the absolute error does.
            let softened = match problem.settings.loss {
                Loss::Squared => error,
                Loss::Absolute => error / (1.0 + (error / 1e-4).powi(2)).powf(0.25),
            };
            softened * sample.weights[row].sqrt()
        };
        Some(DVector::from_fn(sample.len(), error))
            .filter(|errors| errors.iter().all(|e| e.is_finite()))
    }
}

impl LeastSquaresProblem<f64, Dyn, Dyn> for Refit<'_> {
    type ResidualStorage = Owned<f64, Dyn>;
    type JacobianStorage = Owned<f64, Dyn, Dyn>;
    type ParameterStorage = Owned<f64, Dyn>;

    fn set_params(&mut self, values: &DVector<f64>) {
        for (&at, &value) in self.free.iter().zip(values) {
            self.formula.nodes[at] = Node::Constant(value);
        }
    }

    fn params(&self) -> DVector<f64> {
        let constant = |&at: &usize| value_at(&self.formula.nodes[at..=at], &[]);
        DVector::from_iterator(self.free.len(), self.free.iter().map(constant))
    }

    fn residuals(&self) -> Option<DVector<f64>> {
        self.errors(&self.formula)
    }

    fn jacobian(&self) -> Option<DMatrix<f64>> {
        let (here, values) = (self.residuals()?, self.params());
        let columns = self.free.iter().zip(&values).map(|(&at, &value)| {
            let (mut moved, step) = (self.formula.clone(), 1e-7 * value);
            moved.nodes[at] = Node::Constant(value + step);
            Some((self.errors(&moved)? - &here) / step)
        });
        Some(DMatrix::from_columns(&columns.collect::<Option<Vec<_>>>()?))
    }
}
