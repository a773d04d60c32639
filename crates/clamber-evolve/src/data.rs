//! The table that a search learns from.

use crate::error::{EvolveError, Result};

/// The most input columns.
const MAX_COLUMNS: usize = 10_000;

/// Past this, sums of squares could overflow.
const MAX_VALUE: f64 = 1e140;

/// Named input columns and the column to predict.
#[derive(Clone, Debug)]
#[must_use]
pub struct Data {
    pub(crate) target_name: String,
    pub(crate) target: Vec<f64>,
    pub(crate) names: Vec<String>,
    pub(crate) columns: Vec<Vec<f64>>,
    pub(crate) weights: Option<Vec<f64>>,
}

/// What a search uses a row for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Part {
    /// Formulas and their constants are fitted to it.
    Train,
    /// It helps to choose the best entry of the front.
    Validation,
    /// It is only scored.
    Test,
    /// Its weight is zero.
    Unused,
}

impl Data {
    /// Starts with the column to predict.
    pub fn new(target_name: impl Into<String>, target: impl Into<Vec<f64>>) -> Self {
        Self {
            target_name: target_name.into(),
            target: target.into(),
            names: Vec::new(),
            columns: Vec::new(),
            weights: None,
        }
    }

    /// Adds an input. Formulas number the inputs in the order they are added.
    pub fn column(mut self, name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        self.names.push(name.into());
        self.columns.push(values.into());
        self
    }

    /// Sets how much each row counts, in the loss and in R². The default is 1.
    pub fn weights(mut self, weights: impl Into<Vec<f64>>) -> Self {
        self.weights = Some(weights.into());
        self
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// The rows that count at all.
    pub(crate) fn weighted_rows(&self) -> Vec<usize> {
        Vec::from_iter((0..self.target.len()).filter(|&row| self.weight(row) > 0.0))
    }

    /// Fails unless the columns are of one length, finite and named apart.
    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |problem| Err(EvolveError::Data(problem));
        let count = self.columns.len();
        if !(1..=MAX_COLUMNS).contains(&count) {
            return refuse(format!(
                "there are {count} input columns; there must be from 1 to {MAX_COLUMNS}"
            ));
        }
        let mut names = Vec::from_iter(&self.names);
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return refuse(format!("two input columns are called `{}`", pair[0]));
        }
        let rows = self.target.len();
        let named = (self.names.iter().zip(&self.columns))
            .chain([(&self.target_name, &self.target)])
            .map(|(name, values)| (format!("column `{name}`"), values));
        let weights = (self.weights.iter()).map(|values| ("the weight".to_owned(), values));
        for (what, values) in named.chain(weights) {
            if values.len() != rows {
                let found = values.len();
                return refuse(format!("{what} has {found} values for {rows} rows"));
            }
            if let Some(row) = (values.iter()).position(|v| v.is_nan() || v.abs() > MAX_VALUE) {
                return refuse(format!(
                    "{what} is {:e} in row {row}, counted from 0; values must be within ±{MAX_VALUE:e}",
                    values[row]
                ));
            }
        }
        if let Some(row) = (0..rows).find(|&row| self.weight(row) < 0.0) {
            return refuse(format!(
                "the weight is negative in row {row}, counted from 0"
            ));
        }
        if self.weighted_rows().is_empty() {
            return refuse("there is no row with a weight above zero".to_owned());
        }
        Ok(())
    }
}
