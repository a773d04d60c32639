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

/// For Clamber's Python package, and for its tests and benchmark, which choose the kernels' tuning.
pub mod internal {
    use clamber_algorithms::Engine;

    pub use crate::search::Group;
    use crate::{Data, Entry, EvolveError, Formula, Interpreter, Loss, Model, Score};
    use crate::{Search, Settings};

    /// The model that predicts `value`, for a table on which no search is possible.
    pub fn constant_model(data: &Data, loss: Loss, value: f64) -> Result<Model, EvolveError> {
        data.check()?;
        let rows = data.weighted_rows();
        let total: f64 = rows.iter().map(|&row| data.weight(row)).sum();
        let share = |&row: &usize| data.weight(row) / total * loss.of(data.target[row] - value);
        let score = Score {
            loss: rows.iter().map(share).sum(),
            r2: None,
        };
        let entry = Entry {
            formula: Formula::constant(value),
            train: score,
            validation: None,
            test: None,
            all: score,
        };
        let front = vec![entry];
        Ok(Model::new(&data.target_name, &data.names, loss, front, 0))
    }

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
