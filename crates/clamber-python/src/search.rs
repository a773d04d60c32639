//! A search for formulas.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use clamber_evolve::internal::{self, Group};
use clamber_evolve::{Data, Loss, Operator};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::device::Device;
use crate::error::{Failure, Result};
use crate::signals::Signals;

/// As `Table` in `_table.py`.
#[derive(FromPyObject)]
pub struct Table<'py> {
    names: Vec<String>,
    target_name: String,
    columns: PyReadonlyArray2<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

/// As `Settings` in `_islands.py`.
#[derive(FromPyObject)]
pub struct Settings {
    seed: u64,
    operators: Option<Vec<String>>,
    loss: String,
    max_size: usize,
    population: Option<usize>,
    islands: Option<usize>,
    validation_share: f64,
}

impl Table<'_> {
    fn to_data(&self, py: Python) -> Result<Data> {
        let (names, target_name) = (&self.names, &self.target_name);
        let rows = self.columns.shape()[1].max(1);
        let mut columns = self.columns.as_slice()?.chunks(rows);
        let weights = self.weights.as_ref().map(|it| it.as_slice()).transpose()?;
        Ok(py.detach(|| {
            let data = Data::new(target_name, columns.next_back().unwrap_or_default());
            let inputs = names.iter().zip(columns);
            let data = inputs.fold(data, |data, (name, values)| data.column(name, values));
            weights.into_iter().fold(data, Data::weights)
        }))
    }
}

impl Settings {
    fn loss(&self) -> Result<Loss> {
        serde_json::from_value(self.loss.as_str().into()).map_err(Failure::value)
    }

    /// Testing is left to scikit-learn, so no rows are kept for it.
    fn to_native(&self) -> Result<clamber_evolve::Settings> {
        let mut settings = clamber_evolve::Settings::new()
            .seed(self.seed)
            .loss(self.loss()?)
            .max_size(self.max_size)
            .validation_share(self.validation_share)
            .test_share(0.0);
        if let Some(names) = &self.operators {
            let operators = names.iter().map(|name| Ok(name.parse::<Operator>()?));
            settings = settings.operators(&operators.collect::<Result<Vec<_>>>()?);
        }
        if let Some(trees) = self.population {
            settings = settings.population(trees);
        }
        Ok(self
            .islands
            .into_iter()
            .fold(settings, |it, count| it.islands(count)))
    }
}

#[pyclass(frozen, module = "clamber._native")]
pub struct Search(Mutex<Group>);

impl Search {
    fn group(&self) -> MutexGuard<'_, Group> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Search {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        table: Table,
        settings: Settings,
        group: u16,
        checkpoint: Option<&str>,
    ) -> Result<Self> {
        let (data, settings) = (table.to_data(py)?, settings.to_native()?);
        let group = py.detach(|| Group::new(&device.0, &data, &settings, group, checkpoint))?;
        Ok(Self(Mutex::new(group)))
    }

    #[getter]
    fn generations(&self) -> u64 {
        self.group().search.progress().generations
    }

    #[getter]
    fn is_solved(&self) -> bool {
        self.group().search.progress().is_solved
    }

    /// Runs until there have been `generations` in all, `seconds` have passed, or a fit is exact.
    fn advance(&self, py: Python, generations: u64, seconds: f64) -> Result<()> {
        py.detach(|| {
            let (began, mut signals) = (Instant::now(), Signals::new());
            let search = &mut self.group().search;
            let mut progress = search.progress();
            while progress.generations < generations && !progress.is_solved {
                search.step()?;
                signals.check()?;
                if began.elapsed().as_secs_f64() >= seconds {
                    break;
                }
                progress = search.progress();
            }
            Ok(())
        })
    }

    fn admit(&self, py: Python, emigrants: &str) -> Result<()> {
        Ok(py.detach(|| self.group().admit(emigrants))?)
    }

    fn emigrants(&self) -> String {
        self.group().emigrants()
    }

    fn checkpoint(&self, py: Python) -> String {
        py.detach(|| self.group().search.checkpoint())
    }

    fn model(&self, py: Python) -> String {
        py.detach(|| self.group().search.model().to_json())
    }
}

#[pyfunction]
pub fn constant_model(py: Python, table: Table, settings: Settings, value: f64) -> Result<String> {
    let _ = settings.to_native()?;
    Ok(internal::constant_model(&table.to_data(py)?, settings.loss()?, value)?.to_json())
}
