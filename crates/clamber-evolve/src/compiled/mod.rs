//! Individuals that are OpenCL C, and a loop that evolves any kind of individual.

mod evolution;
mod kernels;
mod random;
mod settings;

pub use evolution::{Evolution, Genome};
pub use kernels::{Compiled, Tally};
pub use random::Random;
pub use settings::EvolutionSettings;

fn infinite_if_nan(loss: f64) -> f64 {
    if loss.is_nan() { f64::INFINITY } else { loss }
}
