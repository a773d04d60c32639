//! An index for nearest neighbours, in either precision.
//!
//! Python rounds radii and bounds to the index's precision. With each batch of queries it passes
//! `numbers`, their rows among all of the user's, for messages.

use clamber_algorithms::{
    Coordinate, Engine, KnnError, KnnIndex, KnnMethod, KnnMetric, KnnOptions, RadiusNeighbors,
};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::buffer::{Any, Buffer, Dtype, Typed, unsuitable};
use crate::device::Device;
use crate::error::{Failure, Result};
use crate::signals::Signals;

/// How many neighbours a radius search fetches at a time.
const CHUNK_LEN: usize = 1 << 24;

/// The metric, the sides of a periodic box, and whether the method is the tree if that is settled.
type Settings = (String, Option<Vec<f64>>, Option<bool>);
type Object<'py> = Bound<'py, PyAny>;
type Integers<'py> = Bound<'py, PyArray1<i64>>;

enum Index {
    /// Points from a buffer may have a copy, so that an index in doubles can be made on the device.
    Single(KnnIndex<f32>, Option<Typed<f32>>),
    Double(KnnIndex<f64>),
}

/// Evaluates `$body` with `$it` bound to the index, whatever its precision.
macro_rules! either {
    ($knn:expr, $it:ident => $body:expr) => {
        match &$knn.0 {
            Index::Single($it, _) => $body,
            Index::Double($it) => $body,
        }
    };
}

#[pyclass(frozen, module = "clamber._native")]
pub struct Knn(Index);

trait Float: Coordinate + Dtype + numpy::Element {}

impl Float for f32 {}
impl Float for f64 {}

fn options((metric, sides, is_tree): Settings) -> Result<KnnOptions> {
    let mut options = KnnOptions::new().metric(metric.parse()?);
    if let Some(sides) = sides {
        options = options.box_size(&sides);
    }
    Ok(match is_tree {
        Some(true) => options.method(KnnMethod::Tree),
        Some(false) => options.method(KnnMethod::BruteForce),
        None => options,
    })
}

fn build_on<T: Float>(
    devices: &[PyRef<Device>],
    points: PyReadonlyArray2<T>,
    options: &KnnOptions,
) -> Result<KnnIndex<T>> {
    let devices = Vec::from_iter(devices.iter().map(|it| it.0.clone()));
    let (values, dimensions) = (points.as_slice()?, points.shape()[1]);
    Ok((points.py()).detach(|| options.build_on(&devices, values, dimensions))?)
}

/// Rows from which the same index can be made, if it has them in their own order.
fn kept_rows(index: &KnnIndex<f32>) -> Option<&Typed<f32>> {
    Engine::kept_points(index).filter(|_| index.metric() != KnnMetric::Haversine)
}

/// Why a search stopped.
enum Stop {
    Search(KnnError),
    Raised(PyErr),
}

impl From<KnnError> for Stop {
    fn from(error: KnnError) -> Self {
        Self::Search(error)
    }
}

/// Runs `search` without the GIL. An error that names a query gets its row from `numbers`.
fn searching<R: Send>(
    numbers: &Object,
    search: impl FnOnce() -> std::result::Result<R, Stop> + Send,
) -> Result<R> {
    match numbers.py().detach(search) {
        Ok(found) => Ok(found),
        Err(Stop::Raised(error)) => Err(error.into()),
        Err(Stop::Search(mut error)) => {
            if let KnnError::ZeroVector { row, .. } | KnnError::Latitude { row, .. } = &mut error {
                *row = numbers.get_item(*row)?.extract()?;
            }
            Err(error.into())
        }
    }
}

fn query<T: Float>(
    index: &KnnIndex<T>,
    queries: &Buffer,
    k: usize,
    bound: f64,
    numbers: &Object,
) -> Result<(Buffer, Buffer)> {
    let (queries, bound) = (T::typed(queries)?, T::from_f64(bound));
    let found = searching(
        numbers,
        || Ok(index.query_buffer_within(queries, k, bound)?),
    )?;
    Ok((T::erase(found.distances), u32::erase(found.indices)))
}

/// What is wanted of a radius search.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    Counts,
    /// Also the rows, in ascending order.
    Rows,
    /// Also the rows and their distances, nearest first.
    Distances,
}

/// The answer of a radius search, in NumPy's types.
struct Ragged<T> {
    counts: Vec<i64>,
    indices: Vec<i64>,
    distances: Vec<T>,
}

impl<T: Float> Ragged<T> {
    /// Adds what the next queries have within their own `radii`.
    fn extend(&mut self, chunk: &RadiusNeighbors<T>, radii: &[T], detail: Detail) -> PyResult<()> {
        let room = |is_wanted: bool| if is_wanted { chunk.indices.len() } else { 0 };
        (self.indices.try_reserve(room(detail != Detail::Counts)))
            .and_then(|()| (self.distances).try_reserve(room(detail == Detail::Distances)))
            .map_err(|_| PyMemoryError::new_err("the neighbours do not fit in memory"))?;
        for (range, &radius) in chunk.offsets.windows(2).zip(&radii[self.counts.len()..]) {
            let distances = &chunk.distances[range[0]..range[1]];
            let count = distances.partition_point(|&it| it.into() <= radius.into());
            self.counts.push(count as i64);
            if detail == Detail::Counts {
                continue;
            }
            let (start, rows) = (self.indices.len(), &chunk.indices[range[0]..][..count]);
            self.indices.extend(rows.iter().map(|&row| i64::from(row)));
            match detail {
                Detail::Distances => self.distances.extend(&distances[..count]),
                _ => self.indices[start..].sort_unstable(),
            }
        }
        Ok(())
    }

    fn search(
        index: &KnnIndex<T>,
        queries: &[T],
        radii: &[T],
        detail: Detail,
    ) -> std::result::Result<Self, Stop> {
        let mut all = Self {
            counts: Vec::new(),
            indices: Vec::new(),
            distances: Vec::new(),
        };
        let values = || radii.iter().map(|&it| it.into());
        let largest = values().fold(f64::NEG_INFINITY, f64::max);
        let radius = T::from_f64(largest);
        if detail == Detail::Counts && values().all(|it| it == largest) {
            let counts = Engine::count_within(index, queries, radius)?;
            all.counts.extend(counts.into_iter().map(|it| it as i64));
            return Ok(all);
        }
        let mut signals = Signals::new();
        index.within_chunks(queries, radius, CHUNK_LEN, |chunk| {
            (all.extend(&chunk, radii, detail)
                .and_then(|()| signals.check()))
            .map_err(Stop::Raised)
        })?;
        Ok(all)
    }
}

fn within<'py, T: Float>(
    index: &KnnIndex<T>,
    queries: &Object<'py>,
    radii: &Object<'py>,
    detail: Detail,
    numbers: &Object<'py>,
) -> Result<(Integers<'py>, Integers<'py>, Object<'py>)> {
    let py = numbers.py();
    let queries: PyReadonlyArray2<T> = queries.extract().map_err(|_| unsuitable())?;
    let radii: PyReadonlyArray1<T> = radii.extract().map_err(|_| unsuitable())?;
    let (queries, radii) = (queries.as_slice()?, radii.as_slice()?);
    let found = searching(numbers, || Ragged::search(index, queries, radii, detail))?;
    Ok((
        found.counts.into_pyarray(py),
        found.indices.into_pyarray(py),
        found.distances.into_pyarray(py).into_any(),
    ))
}

#[pymethods]
impl Knn {
    #[new]
    fn new(py: Python, points: &Buffer, dimensions: usize, settings: Settings) -> Result<Self> {
        let options = options(settings)?;
        py.detach(|| match &points.0 {
            Any::F32(points) => {
                let index = options.build_from_buffer(points, dimensions)?;
                let needs_copy = kept_rows(&index).is_none();
                let copy = needs_copy.then(|| points.try_clone()).transpose()?;
                Ok(Self(Index::Single(index, copy)))
            }
            Any::F64(points) => {
                let index = options.build_from_buffer(points, dimensions)?;
                Ok(Self(Index::Double(index)))
            }
            _ => Err(unsuitable()),
        })
    }

    /// Indexes a dense NumPy array, in as many shards as it needs.
    #[staticmethod]
    fn on(devices: Vec<PyRef<Device>>, points: &Object, settings: Settings) -> Result<Self> {
        let options = options(settings)?;
        Ok(Self(match (points.extract(), points.extract()) {
            (Ok(singles), _) => Index::Single(build_on(&devices, singles, &options)?, None),
            (_, Ok(doubles)) => Index::Double(build_on(&devices, doubles, &options)?),
            _ => return Err(unsuitable()),
        }))
    }

    /// The usual spelling of a metric's name.
    #[staticmethod]
    fn metric_named(name: &str) -> Result<String> {
        Ok(name.parse::<KnnMetric>()?.to_string())
    }

    fn __len__(&self) -> usize {
        either!(self, it => it.len())
    }

    #[getter]
    fn is_tree(&self) -> bool {
        either!(self, it => it.method()) == KnnMethod::Tree
    }

    /// Whether no shard has to pass through the device for each batch.
    #[getter]
    fn is_resident(&self) -> bool {
        either!(self, it => Engine::is_resident(it))
    }

    /// Rows from which the same index can be made, one after another.
    fn points<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        either!(self, it => Ok(py.detach(|| it.points())?.into_pyarray(py).into_any()))
    }

    /// A copy of the rows of an index in single precision, if they are on the device.
    fn singles(&self, py: Python) -> Result<Option<Buffer>> {
        let Index::Single(index, copy) = &self.0 else {
            return Err(unsuitable());
        };
        let rows = copy.as_ref().or(kept_rows(index));
        let copy = py.detach(|| rows.map(Typed::try_clone).transpose())?;
        Ok(copy.map(f32::erase))
    }

    /// The distances, then the indices.
    fn query(
        &self,
        queries: &Buffer,
        k: usize,
        bound: f64,
        numbers: &Object,
    ) -> Result<(Buffer, Buffer)> {
        either!(self, it => query(it, queries, k, bound, numbers))
    }

    /// Counts, indices and distances. The search goes out to the largest of the queries' `radii`.
    fn within<'py>(
        &self,
        queries: &Object<'py>,
        radii: &Object<'py>,
        detail: &str,
        numbers: &Object<'py>,
    ) -> Result<(Integers<'py>, Integers<'py>, Object<'py>)> {
        let detail = match detail {
            "counts" => Detail::Counts,
            "rows" => Detail::Rows,
            "distances" => Detail::Distances,
            _ => return Err(Failure::value(format!("no detail is called {detail}"))),
        };
        either!(self, it => within(it, queries, radii, detail, numbers))
    }
}
