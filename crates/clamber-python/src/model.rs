//! A saved model, which needs no device.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use clamber_evolve::{Formula, Notation};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Failure, Result};

#[pyclass(frozen, module = "clamber._native")]
pub struct Model(clamber_evolve::Model);

/// Threads of this process. Rayon's own are lost in a fork, in which a model must still predict.
/// The lock is taken only under the GIL, and so is never held across a fork.
fn threads(_: Python) -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    match *pool {
        Some((owner, threads)) if owner == std::process::id() => Ok(threads),
        _ => {
            let threads = ThreadPoolBuilder::new().build().map_err(Failure::other)?;
            Ok(pool
                .insert((std::process::id(), Box::leak(threads.into())))
                .1)
        }
    }
}

impl Model {
    fn formula(&self, index: usize) -> PyResult<&Formula> {
        let entry = self.0.front().get(index);
        Ok(&entry.ok_or_else(|| PyIndexError::new_err(index))?.formula)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> Result<Self> {
        Ok(Self(clamber_evolve::Model::from_json(json)?))
    }

    fn __len__(&self) -> usize {
        self.0.front().len()
    }

    #[getter]
    fn best_index(&self) -> usize {
        self.0.best_index()
    }

    /// Each column's identifier in formulas, and its name.
    #[getter]
    fn symbols(&self) -> Vec<(&String, &String)> {
        self.0.symbols().iter().zip(self.0.columns()).collect()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn export(&self, index: usize, notation: &str) -> Result<String> {
        let notation = match notation.to_lowercase().as_str() {
            "python" | "sympy" => Notation::Sympy,
            "latex" => Notation::Latex,
            "c" => Notation::C,
            "opencl" => Notation::OpenCl,
            _ => {
                return Err(Failure::value(format!(
                    "no notation is called {notation:?}; there are python, latex, c and opencl"
                )));
            }
        };
        Ok(self.0.export(self.formula(index)?, notation))
    }

    /// The columns that an entry reads.
    fn reads(&self, index: usize) -> PyResult<Vec<usize>> {
        Ok(self.formula(index)?.columns())
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        columns: HashMap<usize, PyReadonlyArray1<f64>>,
        rows: usize,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let (formula, threads) = (self.formula(index)?, threads(py)?);
        let column = |at| Ok(columns.get(&at).map_or(Ok(&[][..]), |it| it.as_slice())?);
        let columns: Vec<_> = (0..self.0.columns().len())
            .map(column)
            .collect::<Result<_>>()?;
        let values = py.detach(|| threads.install(|| formula.evaluate(&columns, rows)))?;
        Ok(PyArray1::from_vec(py, values))
    }
}
