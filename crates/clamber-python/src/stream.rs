//! Sums and scans of NumPy arrays, which pass through the device in pieces.

use std::any::Any;

use clamber_algorithms::{Engine, Total};
use clamber_runtime::{Element, internal};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::buffer::{Typed, elements, elements_mut, with_dtype};
use crate::device::Device;
use crate::error::{Failure, Result};
use crate::view;

/// An array's bytes, and their dtype.
type Input<'py> = (PyReadonlyArray1<'py, u8>, String);

/// Takes a piece of the input, and room for the same piece of the output.
type Work<'a, T> = &'a mut dyn FnMut(&Typed<T>, &mut Typed<T>) -> clamber_runtime::Result<()>;

/// Gives `work` each piece of `input`, converted on the device.
fn stream<T: Element>(
    engine: &Engine,
    (input, dtype): (&[u8], &str),
    output: &mut [T],
    work: Work<T>,
) -> Result<()> {
    with_dtype!(dtype, F => {
        let input = elements::<F>(input)?;
        if !output.is_empty() && output.len() != input.len() {
            return Err(Failure::value("two arrays differ in length"));
        }
        let converting = |piece: &Typed<F>, room: &mut _| match (piece as &dyn Any).downcast_ref() {
            Some(same) => work(same, room),
            None => work(&view::converted(piece)?, room),
        };
        // SAFETY: this file's sums and scans fill any room that they are given, transfer nothing,
        // and on a CPU take any alignment.
        unsafe { internal::stream(&engine.device, input, internal::as_uninit(output), converting)? };
        Ok(())
    })
}

/// The sum of `input`, taken in `dtype`.
#[pyfunction]
pub fn sum(py: Python, device: &Device, input: Input, dtype: &str) -> Result<Py<PyAny>> {
    let (engine, input) = (Engine::new(&device.0), (input.0.as_slice()?, &*input.1));
    with_dtype!(dtype, T => {
        let sum = py.detach(|| {
            let mut total = Total::<T>::new(&engine)?;
            stream(&engine, input, &mut [], &mut |piece, _| engine.add(piece, &mut total))?;
            Result::Ok(total.get()?)
        });
        Ok(sum?.into_py_any(py)?)
    }, i32 u32 i64 u64 f32 f64)
}

/// The sum in 64 bits of integers that fit in the 32 of `dtype`.
#[pyfunction]
pub fn wide_sum(py: Python, device: &Device, input: Input, dtype: &str) -> Result<u64> {
    let (engine, input) = (Engine::new(&device.0), (input.0.as_slice()?, &*input.1));
    py.detach(|| {
        let mut total = Total::new(&engine)?;
        with_dtype!(dtype, T => {
            stream::<T>(&engine, input, &mut [], &mut |piece, _| engine.add_wide(piece, &mut total))
        }, i32 u32)?;
        Ok(total.get()?)
    })
}

/// Fills `sums`, which are of `dtype`, with the running sums of `input`.
#[pyfunction]
pub fn scan(
    py: Python,
    device: &Device,
    input: Input,
    mut sums: PyReadwriteArray1<u8>,
    dtype: &str,
    exclusive: bool,
) -> Result<()> {
    let (engine, input) = (Engine::new(&device.0), (input.0.as_slice()?, &*input.1));
    let sums = sums.as_slice_mut()?;
    py.detach(|| {
        with_dtype!(dtype, T => {
            let mut total = Total::<T>::new(&engine)?;
            stream(&engine, input, elements_mut(sums)?, &mut |piece, sums| {
                engine.scan_piece(piece, sums, !exclusive, &mut total)
            })
        }, i32 u32 i64 u64 f32 f64)
    })
}
