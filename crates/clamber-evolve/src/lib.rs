//! Genetic programming. This crate is internal: use it through `clamber::evolve`.

mod compiled;
mod data;
mod error;
mod evaluator;
mod formula;
mod model;
mod search;
mod settings;

pub use compiled::*;
pub use data::{Data, Part};
pub use error::EvolveError;
pub use evaluator::Evaluator;
pub use formula::{Formula, Operator};
pub use model::*;
pub use search::{Progress, Search};
pub use settings::{Loss, Settings};
