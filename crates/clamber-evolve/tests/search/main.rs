//! The interpreter and the search, against plain host code.

#[path = "../../../clamber-runtime/tests/altered/mod.rs"]
mod altered;
mod checkpoint;
mod interpreter;
mod limits;
mod search;
mod split;

use std::sync::LazyLock;

use clamber_algorithms::{Engine, Tuning};
use clamber_evolve::Data;
use clamber_runtime::Device;
use fastrand::Rng;

static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::open().unwrap());

/// The device's own kernels, and the GPU's.
fn engines() -> [Engine; 2] {
    [Tuning::for_device(&DEVICE), Tuning::gpu(&DEVICE)].map(|t| Engine::with_tuning(&DEVICE, t))
}

struct Table {
    columns: Vec<Vec<f64>>,
    target: Vec<f64>,
    weights: Vec<f64>,
}

impl Table {
    /// Inputs from 1 to 5. `law` also gets a random number from -1 to 1.
    fn new(rows: usize, width: usize, law: impl Fn(&[f64], f64) -> f64) -> Self {
        let mut random = Rng::with_seed(rows as u64);
        let mut value = || f64::from(1.0 + 4.0 * random.f32());
        let cells = Vec::from_iter((0..rows).map(|_| Vec::from_iter((0..=width).map(|_| value()))));
        Self {
            columns: Vec::from_iter((0..width).map(|c| cells.iter().map(|row| row[c]).collect())),
            target: Vec::from_iter(cells.iter().map(|row| law(row, (row[width] - 3.0) / 2.0))),
            weights: vec![1.0; rows],
        }
    }

    fn names(&self) -> Vec<String> {
        Vec::from_iter((0..self.columns.len()).map(|column| format!("x{column}")))
    }

    fn data(&self) -> Data {
        let data = Data::new("y", &*self.target).weights(&*self.weights);
        let columns = self.names().into_iter().zip(&self.columns);
        columns.fold(data, |data, (name, values)| data.column(name, &**values))
    }

    /// The weighted mean over the rows for which `of` has a value.
    fn mean(&self, of: impl Fn(usize) -> Option<f64>) -> f64 {
        let terms =
            (self.weights.iter().enumerate()).filter_map(|(row, w)| Some((w * of(row)?, w)));
        let (sum, weight) = terms.fold((0.0, 0.0), |(sum, weight), (x, w)| (sum + x, weight + w));
        sum / weight
    }
}
