//! What stays the same throughout a search.

use rayon::prelude::*;

use super::patterns::VariationSet;
use super::split::{Split, SplitBy};
use crate::error::{EvolveError, Result};
use crate::formula::{Interval, Simplifier};
use crate::interpreter::FIT_ROWS;
use crate::sample::{Sample, Unit};
use crate::{Data, Loss, Part, Settings};

/// The squares of errors well below this would vanish in double precision.
const LEAST_SPREAD: f64 = 1e-140;

/// Rows on which the host sees how large a subtree's values are.
const PROBES: usize = 64;

/// The nodes that `a * f + b` has beside `f`.
const LINE_SIZE: usize = 4;

/// SplitMix64's output function. The split of the rows follows from it, so checkpoints rely on it.
pub(super) fn mix(a: u64, b: u64) -> u64 {
    let mut z = a.wrapping_add(b.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

pub(super) struct Problem {
    pub settings: Settings,
    pub variations: VariationSet,
    pub data: Data,
    pub split: Split,
    /// Trees read the inputs and give the target in these units.
    pub inputs: Vec<Unit>,
    pub target: Unit,
    /// Each input's range, and whether that is above zero, in the trees' units. Held-out rows
    /// count here, since a formula must have a value on every row.
    pub bounds: Vec<Interval>,
    pub is_positive: Vec<bool>,
    /// The inputs that are not constant.
    pub variables: Vec<u32>,
    /// Some whole rows.
    pub probes: Vec<Vec<f64>>,
    /// The most nodes in a tree, without its linear scaling.
    pub max_tree: usize,
    /// The best constant, and its loss.
    pub baseline: (f64, f64),
    /// By how much one more node must lower the logarithm of the loss.
    pub parsimony: f64,
}

impl Problem {
    /// Also returns the training rows, in the trees' units.
    pub fn new(data: &Data, settings: Settings, by: Option<SplitBy>) -> Result<(Self, Sample)> {
        data.check()?;
        let split = Split::new(data, &settings, by)?;
        let mut sample = Sample::weighted(data, &split.training);
        let rows = sample.len();
        if is_constant(&sample.target) {
            return Err(EvolveError::Data(format!(
                "the target `{}` is {} in every training row, so there is nothing to predict",
                data.target_name, sample.target[0]
            )));
        }
        if (sample.target.iter()).all(|value| (value - sample.target[0]).abs() < LEAST_SPREAD) {
            return Err(EvolveError::Data(format!(
                "the target `{}` varies by less than {LEAST_SPREAD:e}; give it in smaller units",
                data.target_name
            )));
        }
        let (target, inputs) = (sample.standardise_target(), sample.condition_inputs());
        let bounds = Vec::from_iter(data.columns.iter().zip(&inputs).map(|(column, unit)| {
            let used = column
                .iter()
                .zip(&split.parts)
                .filter(|(_, part)| **part != Part::Unused);
            let values = used.map(|(&value, _)| unit.to_inner(value));
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| {
                [low.min(x), high.max(x)]
            })
        }));
        let variables = (0..)
            .zip(&sample.columns)
            .filter(|(_, values)| !is_constant(values));
        let variables = Vec::from_iter(variables.map(|(column, _)| column));
        if variables.is_empty() {
            let problem = "every input column is constant in the training rows";
            return Err(EvolveError::Data(problem.to_owned()));
        }
        let probe = |row: usize| sample.columns.iter().map(|column| column[row]).collect();
        // A short formula may need no linear scaling. One with as many nodes as there are rows can
        // fit any data.
        let max_tree = match settings.max_size {
            size @ ..20 => size,
            size => size - LINE_SIZE,
        };
        let centre = match settings.loss {
            Loss::Squared => 0.0,
            Loss::Absolute => median(&sample),
        };
        // Half the Bayesian information criterion's price, with three nodes to a parameter.
        let fitted = rows.min(FIT_ROWS) as f64;
        let problem = Self {
            variations: VariationSet::new(&settings.operators),
            data: data.clone(),
            split,
            inputs,
            target,
            is_positive: bounds.iter().map(|bounds| bounds[0] > 0.0).collect(),
            bounds,
            variables,
            probes: (0..rows.min(PROBES)).map(probe).collect(),
            max_tree: max_tree.min((rows - 2).max(5)),
            baseline: (
                centre,
                sample.mean(|row| settings.loss.of(sample.target[row] - centre)),
            ),
            parsimony: fitted.ln() / fitted / 6.0,
            settings,
        };
        Ok((problem, sample))
    }

    pub fn simplifier(&self) -> Simplifier<'_> {
        Simplifier {
            operators: &self.settings.operators,
            is_positive: &self.is_positive,
        }
    }

    /// The loss of errors that are `share` of the target's standard deviation, in the trees' units.
    pub fn loss_of(&self, share: f64) -> f64 {
        self.settings.loss.of(share)
    }
}

fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

fn median(sample: &Sample) -> f64 {
    let mut rows = Vec::from_iter(sample.target.iter().zip(&sample.weights));
    rows.par_sort_unstable_by(|a, b| a.0.total_cmp(b.0));
    let mut below = 0.0;
    let middle = rows.iter().find(|(_, weight)| {
        below += *weight;
        below >= 0.5
    });
    middle.map_or(0.0, |(value, _)| **value)
}
