//! The choices that shape a search.

use serde::{Deserialize, Serialize};

use crate::Operator;
use crate::error::{EvolveError, Result, within};

const MAX_SIZE: usize = 250;
const MAX_POPULATION: usize = 1_000_000;
/// An island with fewer new trees than this in a generation cannot keep a front.
pub(crate) const SMALLEST_ISLAND: usize = 16;

/// How a prediction's errors are averaged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Loss {
    /// The mean of their squares.
    #[default]
    Squared,
    /// The mean of their absolute values, which outliers sway less.
    Absolute,
}

impl Loss {
    pub(crate) fn of(self, error: f64) -> f64 {
        match self {
            Self::Squared => error * error,
            Self::Absolute => error.abs(),
        }
    }
}

/// The choices that shape a [`Search`](crate::Search). They are checked when it starts.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Settings {
    pub(crate) seed: u64,
    pub(crate) operators: Vec<Operator>,
    pub(crate) loss: Loss,
    pub(crate) max_size: usize,
    pub(crate) population: Option<usize>,
    pub(crate) islands: Option<usize>,
    pub(crate) fits_constants: bool,
    pub(crate) validation_share: f64,
    pub(crate) test_share: f64,
}

/// [`Settings`] in a checkpoint. They have no stored form of their own, since it would lack a version.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Settings")]
pub(crate) struct StoredSettings {
    seed: u64,
    operators: Vec<Operator>,
    loss: Loss,
    max_size: usize,
    population: Option<usize>,
    islands: Option<usize>,
    fits_constants: bool,
    validation_share: f64,
    test_share: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            operators: Operator::ALL.to_vec(),
            loss: Loss::Squared,
            max_size: 60,
            population: None,
            islands: None,
            fits_constants: true,
            validation_share: 0.15,
            test_share: 0.15,
        }
    }
}

impl Settings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what the split of the rows and every random choice follow from. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets what formulas are made of. The default is all operators. Whatever is chosen, a formula
    /// may be multiplied by a constant and have another added.
    pub fn operators(mut self, operators: &[Operator]) -> Self {
        self.operators = operators.to_vec();
        self.operators.sort_unstable();
        self.operators.dedup();
        self
    }

    /// Sets what is minimised. The default is [`Loss::Squared`].
    pub fn loss(mut self, loss: Loss) -> Self {
        self.loss = loss;
        self
    }

    /// Sets the largest [size](crate::Formula::size) of a formula, up to 250. The default is 60.
    pub fn max_size(mut self, size: usize) -> Self {
        self.max_size = size;
        self
    }

    /// Sets how many trees are bred in each generation, from 16 to a million. The default suits
    /// the kind of device.
    pub fn population(mut self, trees: usize) -> Self {
        self.population = Some(trees);
        self
    }

    /// Sets how many islands share the population. The default follows from its size.
    pub fn islands(mut self, count: usize) -> Self {
        self.islands = Some(count);
        self
    }

    /// Sets whether each new tree's constants are fitted by their gradients, as they are by default.
    pub fn fit_constants(mut self, fit: bool) -> Self {
        self.fits_constants = fit;
        self
    }

    /// Sets the share of the rows that choose the best entry. The default is 0.15. With 0, the
    /// training rows choose.
    pub fn validation_share(mut self, share: f64) -> Self {
        self.validation_share = share;
        self
    }

    /// Sets the share of the rows that are only scored. The default is 0.15.
    pub fn test_share(mut self, share: f64) -> Self {
        self.test_share = share;
        self
    }

    /// The [seed](Self::seed).
    pub fn get_seed(&self) -> u64 {
        self.seed
    }

    /// The [loss](Self::loss).
    pub fn get_loss(&self) -> Loss {
        self.loss
    }

    pub(crate) fn check(&self) -> Result<()> {
        within(
            "the number of operators",
            self.operators.len(),
            1..=Operator::ALL.len(),
        )?;
        within("the largest size", self.max_size, 1..=MAX_SIZE)?;
        let population = self.population.unwrap_or(MAX_POPULATION);
        within(
            "the population",
            population,
            SMALLEST_ISLAND..=MAX_POPULATION,
        )?;
        let islands = self.islands.unwrap_or(1);
        within(
            "the number of islands",
            islands,
            1..=population / SMALLEST_ISLAND,
        )?;
        let (validation, test) = (self.validation_share, self.test_share);
        if !(validation >= 0.0 && test >= 0.0 && validation + test < 1.0) {
            return Err(EvolveError::Setting(format!(
                "the shares of validation and test rows are {validation} and {test}; \
                 neither may be negative, and together they must be less than 1"
            )));
        }
        Ok(())
    }
}
