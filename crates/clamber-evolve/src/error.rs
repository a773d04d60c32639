//! What can go wrong in a search, or with what it stored.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

pub(crate) type Result<T, E = EvolveError> = std::result::Result<T, E>;

/// Why a search cannot start or go on, or a model cannot be read or used.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum EvolveError {
    /// The driver or the device failed.
    #[error(transparent)]
    Device(#[from] clamber_runtime::Error),
    /// The rows or columns are unfit for the job.
    #[error("{0}")]
    Data(String),
    /// A setting is out of range.
    #[error("{0}")]
    Setting(String),
    /// A formula is malformed or too large.
    #[error("{0}")]
    Formula(String),
    /// A model or a checkpoint is damaged, from a later release, or for other data.
    #[error("{0}")]
    Stored(String),
}

/// Gives the message, since `unwrap` and a failing `main` print this form.
impl fmt::Debug for EvolveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Fails unless a setting is in its range.
pub(crate) fn within<T: PartialOrd + Display>(
    what: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(EvolveError::Setting(format!(
        "{what} is {value}; it must be from {least} to {most}"
    )))
}
