//! Genetic programming. This crate is internal: use it through `clamber::evolve`.

mod compiled;
mod data;
mod error;
mod evaluator;
mod formula;
mod interpreter;
mod model;
mod sample;
mod search;
mod settings;

pub use compiled::*;
pub use data::{Data, Part};
pub use error::EvolveError;
pub use evaluator::Evaluator;
pub use formula::{Formula, Operator};
pub use interpreter::Interpreter;
pub use model::*;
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

macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static VALUE: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| {
            std::env::var(concat!("K_", $name)).map_or($default, |text| text.parse().unwrap())
        });
        *VALUE
    }};
}
pub(crate) use knob;
