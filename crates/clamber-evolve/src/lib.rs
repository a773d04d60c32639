//! Genetic programming. This crate is internal: use it through `clamber::evolve`.

mod compiled;
mod data;
mod error;
mod evaluator;
mod format;
mod formula;
mod interpreter;
mod model;
mod sample;
mod search;
mod settings;

pub use compiled::{Compiled, Evolution, EvolutionSettings, Genome, Random, Tally};
pub use data::{Data, Part};
pub use error::EvolveError;
pub use evaluator::Evaluator;
pub use formula::{Formula, Operator};
pub use interpreter::Interpreter;
pub use model::{Entry, Model, Notation, Score};
pub use search::{Progress, Search};
pub use settings::{Loss, Settings};

/// For Clamber's own tests and benchmark, which choose the kernels' tuning.
pub mod internal {
    use clamber_algorithms::Engine;

    use crate::{Data, EvolveError, Interpreter, Loss, Search, Settings};

    /// As [`Interpreter::new`].
    pub fn interpreter(
        engine: &Engine,
        data: &Data,
        loss: Loss,
    ) -> Result<Interpreter, EvolveError> {
        Interpreter::with_engine(engine, data, loss)
    }

    /// As [`Search::new`].
    pub fn search(
        engine: &Engine,
        data: &Data,
        settings: &Settings,
    ) -> Result<Search, EvolveError> {
        Search::with_engine(engine, data, settings)
    }
}
