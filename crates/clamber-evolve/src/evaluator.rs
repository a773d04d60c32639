//! What the two ways of scoring a population have in common.

use crate::EvolveError;

/// Scores a whole population of `I` at once.
pub trait Evaluator<I> {
    /// Each individual's loss, in order. Lower is better, and none is NaN: an individual that
    /// cannot be scored gets infinity.
    fn evaluate(&mut self, population: &[I]) -> Result<Vec<f64>, EvolveError>;
}
