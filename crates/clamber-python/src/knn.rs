//! An index for nearest neighbours, in either precision.

use clamber_algorithms::{Coordinate, Engine, KnnIndex, KnnMethod};
use pyo3::prelude::*;

use crate::buffer::{Any, Buffer, Dtype, Typed, unsuitable};
use crate::error::Result;

enum Index {
    /// With a copy of the points if the index has none, from which to make one in doubles.
    Single(KnnIndex<f32>, Option<Typed<f32>>),
    Double(KnnIndex<f64>),
}

#[pyclass(frozen, module = "clamber._native")]
pub struct Knn(Index);

fn query<T: Coordinate + Dtype>(
    index: &KnnIndex<T>,
    queries: &Buffer,
    k: usize,
) -> Result<(Buffer, Buffer)> {
    let found = index.query_buffer(T::typed(queries)?, k)?;
    Ok((T::erase(found.distances), u32::erase(found.indices)))
}

#[pymethods]
impl Knn {
    #[new]
    fn new(py: Python, points: &Buffer, dimensions: usize) -> Result<Self> {
        py.detach(|| match &points.0 {
            Any::F32(points) => {
                let index = KnnIndex::from_buffer(points, dimensions)?;
                let needs_copy = Engine::kept_points(&index).is_none();
                let copy = needs_copy.then(|| points.try_clone()).transpose()?;
                Ok(Self(Index::Single(index, copy)))
            }
            Any::F64(points) => Ok(Self(Index::Double(KnnIndex::from_buffer(
                points, dimensions,
            )?))),
            _ => Err(unsuitable()),
        })
    }

    fn __len__(&self) -> usize {
        match &self.0 {
            Index::Single(index, _) => index.len(),
            Index::Double(index) => index.len(),
        }
    }

    #[getter]
    fn is_tree(&self) -> bool {
        KnnMethod::Tree
            == match &self.0 {
                Index::Single(index, _) => index.method(),
                Index::Double(index) => index.method(),
            }
    }

    /// A copy of the points of an index in single precision.
    fn points(&self, py: Python) -> Result<Buffer> {
        let Index::Single(index, copy) = &self.0 else {
            return Err(unsuitable());
        };
        let points = copy.as_ref().or(Engine::kept_points(index));
        py.detach(|| Ok(f32::erase(points.ok_or_else(unsuitable)?.try_clone()?)))
    }

    /// The distances, then the indices.
    fn query(&self, py: Python, queries: &Buffer, k: usize) -> Result<(Buffer, Buffer)> {
        py.detach(|| match &self.0 {
            Index::Single(index, _) => query(index, queries, k),
            Index::Double(index) => query(index, queries, k),
        })
    }
}
