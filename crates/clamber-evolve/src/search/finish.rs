//! From trees to a model: in the user's units, and scored in double precision.

use rayon::prelude::*;

use super::front::{Front, Member};
use super::polish::{self, Polisher};
use super::problem::Problem;
use crate::formula::Operator::{Add, Mul, Sub};
use crate::formula::{Node, Simplifier};
use crate::interpreter::FIT_ROWS;
use crate::sample::{Sample, Unit};
use crate::{Entry, Formula, Loss, Model, Part, Score};

/// What a node costs when the best entry is chosen, as multiples of its price in the search. A
/// formula is the best of millions on the training rows, so there its gain overstates its worth.
const TRAINING_PRICE: f64 = 3.0;
const VALIDATION_PRICE: f64 = 0.5;

/// Runs `work` with a simplifier for formulas in the user's units.
fn with_simplifier<T>(problem: &Problem, work: impl FnOnce(Simplifier) -> T) -> T {
    let inputs = problem.inputs.iter().zip(&problem.is_positive);
    work(Simplifier {
        operators: &[&problem.settings.operators[..], &[Add, Mul]].concat(),
        is_positive: &Vec::from_iter(inputs.map(|(unit, &is)| is && unit.origin == 0.0)),
    })
}

/// A member with its linear scaling, or else the best constant.
pub(super) fn formula(problem: &Problem, member: Option<&Member>) -> Formula {
    let Unit { origin, scale } = problem.target;
    let Some(Member { tree, fitness, .. }) = member else {
        return Formula::constant(origin + scale * problem.baseline.0);
    };
    let mut nodes = vec![Node::Constant(scale * f64::from(fitness.slope))];
    for &node in &tree.nodes {
        nodes.push(node);
        let Node::Variable { column } = node else {
            continue;
        };
        let unit = problem.inputs[column as usize];
        if unit.origin != 0.0 {
            nodes.extend([Node::Constant(unit.origin), Node::Apply(Sub)]);
        }
        if unit.scale != 1.0 {
            nodes.extend([Node::Constant(unit.scale.recip()), Node::Apply(Mul)]);
        }
    }
    let intercept = origin + scale * f64::from(fitness.intercept);
    nodes.extend([
        Node::Apply(Mul),
        Node::Constant(intercept),
        Node::Apply(Add),
    ]);
    let nodes = with_simplifier(problem, |simplifier| simplifier.simplify(&nodes));
    Formula { nodes }
}

pub(super) fn model(problem: &Problem, archive: &Front) -> Model {
    let rows = &problem.split.training;
    let members = archive.leaders().map(|leader| Some(&leader.member));
    let members = Vec::from_iter([None].into_iter().chain(members));
    let mut entries: Vec<_> = with_simplifier(problem, |simplifier| {
        let polisher = Polisher {
            problem,
            sample: Sample::weighted(&problem.data, &rows[..rows.len().min(FIT_ROWS)]),
            simplifier,
        };
        let finished = members.into_par_iter().filter_map(|member| {
            let rough = formula(problem, member);
            let polished = member.map(|_| polisher.polish(rough.clone()));
            (polished.into_iter().chain([rough]))
                .filter(|formula| formula.size() <= problem.settings.max_size)
                .find_map(|formula| entry(problem, formula))
        });
        finished.collect()
    });

    entries.sort_by(|a, b| {
        (a.formula.size().cmp(&b.formula.size())).then(a.train.loss.total_cmp(&b.train.loss))
    });
    let floor = problem.loss_of(polish::ROUNDING * problem.target.scale);
    let mut least = f64::INFINITY;
    entries.retain(|entry| {
        let is_better = entry.train.loss + 10.0 * floor < least;
        least = if is_better { entry.train.loss } else { least };
        is_better
    });

    let best = choose(problem, &entries, floor);
    let (data, loss) = (&problem.data, problem.settings.loss);
    Model::new(&data.target_name, &data.names, loss, entries, best)
}

/// The entry that does best on the validation rows, of those whose gain in training outweighs their
/// size penalty. The validation rows alone are too few to tell a small gain from luck.
fn choose(problem: &Problem, entries: &[Entry], floor: f64) -> usize {
    let rows = problem.split.training.len() as f64;
    let mut least = f64::INFINITY;
    let costs = entries.iter().enumerate().filter_map(|(index, entry)| {
        let size = entry.formula.size() as f64;
        let cost =
            |score: Score, price| (score.loss + floor).ln() + price * problem.parsimony * size;
        // Three nodes count as one parameter. The fewer the degrees of freedom, the more a
        // parameter gains by chance.
        let scarcity = rows / (rows - size / 3.0).max(1.0);
        let trained = cost(entry.train, TRAINING_PRICE * scarcity);
        let is_earned = trained < least;
        least = least.min(trained);
        let validated = entry.validation.map(|score| cost(score, VALIDATION_PRICE));
        is_earned.then(|| (index, validated.unwrap_or(trained)))
    });
    (costs.min_by(|a, b| a.1.total_cmp(&b.1))).map_or(0, |(index, _)| index)
}

/// `None` if the formula has no value on some row.
fn entry(problem: &Problem, formula: Formula) -> Option<Entry> {
    let values = formula.values(&problem.data.columns, problem.split.parts.len());
    let of = |part| score(problem, &values, |other| other == part);
    let all = score(problem, &values, |part| part != Part::Unused)?;
    let entry = Entry {
        formula,
        train: of(Part::Train)?,
        validation: of(Part::Validation),
        test: of(Part::Test),
        all,
    };
    let scores = [Some(entry.train), entry.validation, entry.test, Some(all)];
    let is_finite = |score: Score| (score.loss + score.r2.unwrap_or(0.0)).is_finite();
    scores.into_iter().flatten().all(is_finite).then_some(entry)
}

/// `None` if there are no such rows.
fn score(problem: &Problem, values: &[f64], is_scored: impl Fn(Part) -> bool) -> Option<Score> {
    let (data, target) = (&problem.data, &problem.data.target);
    let parts = &problem.split.parts;
    let rows = Vec::from_iter((0..values.len()).filter(|&row| is_scored(parts[row])));
    let first = target[*rows.first()?];
    let total = rows.iter().map(|&row| data.weight(row)).sum::<f64>();
    let mean = |of: &dyn Fn(usize) -> f64| {
        (rows.iter().map(|&row| data.weight(row) / total * of(row))).sum::<f64>()
    };
    let centre = first + mean(&|row| target[row] - first);
    let variance = mean(&|row| (target[row] - centre).powi(2));
    let loss = |loss: Loss| mean(&|row| loss.of(values[row] - target[row]));
    Some(Score {
        loss: loss(problem.settings.loss),
        r2: (variance > 0.0).then(|| 1.0 - loss(Loss::Squared) / variance),
    })
}
