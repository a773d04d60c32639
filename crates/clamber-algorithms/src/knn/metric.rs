//! The ways of measuring distance.

use std::fmt;
use std::str::FromStr;

use super::KnnError;

/// How far a point is from a query. Lower is always nearer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnnMetric {
    /// The length of the straight line.
    #[default]
    Euclidean,
    /// One minus the cosine of the angle between two vectors, from 0 to 2. Neither may be zero.
    Cosine,
    /// Minus the inner product.
    InnerProduct,
    /// The angle along a great circle, between rows of latitude and longitude. All are in radians.
    Haversine,
}

impl KnnMetric {
    const ALL: [Self; 4] = [
        Self::Euclidean,
        Self::Cosine,
        Self::InnerProduct,
        Self::Haversine,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Cosine => "cosine",
            Self::InnerProduct => "inner-product",
            Self::Haversine => "haversine",
        }
    }

    pub(super) fn names() -> String {
        Self::ALL.map(Self::name).join(", ")
    }
}

impl fmt::Display for KnnMetric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Reads what `Display` writes. An underscore may stand for the hyphen.
impl FromStr for KnnMetric {
    type Err = KnnError;

    fn from_str(name: &str) -> Result<Self, KnnError> {
        let wanted = name.replace('_', "-");
        (Self::ALL.into_iter().find(|it| it.name() == wanted))
            .ok_or_else(|| KnnError::UnknownMetric { name: name.into() })
    }
}
