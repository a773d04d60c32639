//! Clamber's errors as Python's exceptions.

use clamber_algorithms::{GraphError, KnnError};
use clamber_evolve::EvolveError;
use clamber_runtime::Error as DeviceError;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyValueError};

pyo3::import_exception!(clamber, Error);

/// `CL_MEM_OBJECT_ALLOCATION_FAILURE` and `CL_OUT_OF_HOST_MEMORY`.
const OUT_OF_MEMORY: [i32; 2] = [-4, -6];

pub type Result<T> = std::result::Result<T, Failure>;

/// An exception that `?` can make from any of Clamber's errors.
pub struct Failure(PyErr);

impl Failure {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    pub fn other(message: impl ToString) -> Self {
        Self(Error::new_err(message.to_string()))
    }

    fn memory(message: impl ToString) -> Self {
        Self(PyMemoryError::new_err(message.to_string()))
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<numpy::AsSliceError> for Failure {
    fn from(error: numpy::AsSliceError) -> Self {
        Self::value(error)
    }
}

impl From<DeviceError> for Failure {
    fn from(error: DeviceError) -> Self {
        match &error {
            DeviceError::BufferTooLarge { .. } => Self::memory(error),
            DeviceError::Driver(call) if OUT_OF_MEMORY.contains(&call.code()) => {
                Self::memory(error)
            }
            DeviceError::UnknownDevice { .. }
            | DeviceError::Adoption { .. }
            | DeviceError::Argument { .. } => Self::value(error),
            _ => Self::other(error),
        }
    }
}

macro_rules! device_or_value {
    ($($error:ident),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                match error {
                    $error::Device(error) => error.into(),
                    error => Self::value(error),
                }
            }
        }
    )*};
}

device_or_value!(KnnError, GraphError, EvolveError);
