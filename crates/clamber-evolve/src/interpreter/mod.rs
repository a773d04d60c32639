//! Running formulas on the device, with nothing compiled for any of them.

mod batch;
mod fit;
mod program;
mod rows;
mod score;

use std::fmt;

use clamber_algorithms::Engine;
use clamber_runtime::Device;
use rayon::prelude::*;

use crate::error::{EvolveError, Result};
use crate::formula::Node;
use crate::sample::{Sample, Unit};
use crate::{Data, Evaluator, Formula, Loss};
pub(crate) use batch::{Batch, Fitness};
pub(crate) use fit::Fitter;
pub(crate) use program::Programs;
pub(crate) use score::Scorer;

/// Formulas that one thread translates at a time, and that go to the device together.
const PART: usize = 128;
const BATCH: usize = 1 << 16;

/// Scores [`Formula`]s on a table that stays on the device.
///
/// It works in single precision. A formula's loss is infinite if on any row it is undefined,
/// overflows, or takes the sine or cosine of 65,536 or more.
pub struct Interpreter {
    scorer: Scorer,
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
        Ok(Self {
            scorer: Scorer::new(engine, &sample, loss)?,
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

    fn translate(&self, formulas: &[Formula]) -> Result<Programs> {
        let mut programs = self.scorer.programs();
        for formula in formulas {
            let columns = formula.nodes.iter().map(|node| match *node {
                Node::Variable { column } => column as usize,
                _ => 0,
            });
            if let Some(column) = columns.max().filter(|&column| column >= self.columns) {
                let count = self.columns;
                return Err(EvolveError::Formula(format!(
                    "a formula reads column {column}, counted from 0, but there are {count}"
                )));
            }
            programs.push(&formula.nodes);
        }
        Ok(programs)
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
        let mut losses = Vec::with_capacity(population.len());
        for formulas in population.chunks(BATCH) {
            let parts = formulas.par_chunks(PART).map(|part| self.translate(part));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            let lines = (!self.scales_linearly).then(|| vec![as_it_is; formulas.len()]);
            let batch = (self.scorer).start(&Vec::from_iter(&parts), lines.as_deref())?;
            let fitness = batch.fitness()?;
            losses.extend(fitness.iter().map(|fitness| f64::from(fitness.loss) * unit));
        }
        Ok(losses)
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Interpreter over {} columns", self.columns)
    }
}
