//! Running formulas on the device, with nothing compiled for any of them.
//!
//! A tree `f` is scored with linear scaling, as `slope * f + intercept`. That pair is its *line*.

mod batch;
mod fit;
mod program;
mod ptx;
mod rows;
mod score;
#[cfg(test)]
mod tests;

use std::fmt;

use clamber_algorithms::Engine;
use clamber_runtime::Device;
use rayon::prelude::*;

use crate::error::{EvolveError, Result};
use crate::sample::{Sample, Unit};
use crate::{Data, Evaluator, Formula, Loss};
pub(crate) use batch::{Batch, Fitness};
pub(crate) use fit::{FIT_ROWS, Fitter};
pub(crate) use program::Programs;
pub(crate) use score::Scorer;

/// Formulas that one thread translates at a time, and that go to the device together.
const PART: usize = 128;
const BATCH: usize = 40 * PART;

/// Scores [`Formula`]s on a table that stays on the device.
///
/// It works in single precision. A formula's loss is infinite if on any row it is undefined,
/// overflows, or takes the sine or cosine of 65,536 or more.
pub struct Interpreter {
    scorer: Scorer,
    parts: Vec<Programs>,
    columns: usize,
    loss: Loss,
    target: Unit,
    scales_linearly: bool,
}

impl Interpreter {
    /// Uploads `data`, and builds the kernels.
    pub fn new(device: &Device, data: &Data, loss: Loss) -> Result<Self> {
        Self::with_engine(&Engine::new(device), data, loss)
    }

    pub(crate) fn with_engine(engine: &Engine, data: &Data, loss: Loss) -> Result<Self> {
        data.check()?;
        let mut sample = Sample::of(data, &data.weighted_rows());
        let target = sample.standardise_target();
        let scorer = Scorer::new(engine, &sample, loss)?;
        Ok(Self {
            parts: Vec::from_iter((0..BATCH / PART).map(|_| scorer.programs())),
            scorer,
            columns: data.columns.len(),
            loss,
            target,
            scales_linearly: false,
        })
    }

    /// Sets whether a formula `f` is scored as `a * f + b`, with the `a` and `b` of least squares.
    /// Squared losses are then good to about a millionth of the target's variance. The default is
    /// to score it as it is.
    #[must_use]
    pub fn linear_scaling(mut self, scale: bool) -> Self {
        self.scales_linearly = scale;
        self
    }
}

fn translate(formulas: &[Formula], columns: usize, programs: &mut Programs) -> Result<()> {
    programs.clear();
    formulas
        .iter()
        .for_each(|formula| programs.push(&formula.nodes));
    match programs.last_column as usize {
        column if column >= columns => Err(EvolveError::Formula(format!(
            "a formula reads column {column}, counted from 0, but there are {columns}"
        ))),
        _ => Ok(()),
    }
}

impl Evaluator<Formula> for Interpreter {
    fn evaluate(&mut self, population: &[Formula]) -> Result<Vec<f64>> {
        let as_it_is = Fitness {
            loss: 0.0,
            slope: self.target.scale.recip() as f32,
            intercept: self.target.to_inner(0.0) as f32,
        };
        let unit = self.loss.of(self.target.scale);
        let lines = (!self.scales_linearly).then(|| vec![as_it_is; BATCH]);
        // Each batch is translated while the device scores the one before.
        let mut batches = Vec::new();
        for formulas in population.chunks(BATCH) {
            (formulas.par_chunks(PART).zip(&mut self.parts))
                .try_for_each(|(formulas, part)| translate(formulas, self.columns, part))?;
            let parts = Vec::from_iter(&self.parts[..formulas.len().div_ceil(PART)]);
            let lines = lines.as_ref().map(|lines| &lines[..formulas.len()]);
            batches.push(self.scorer.start(&parts, lines)?);
        }
        let mut losses = Vec::with_capacity(population.len());
        for batch in batches {
            losses.extend(
                batch
                    .fitness()?
                    .iter()
                    .map(|fitness| f64::from(fitness.loss) * unit),
            );
        }
        Ok(losses)
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Interpreter over {} columns", self.columns)
    }
}
