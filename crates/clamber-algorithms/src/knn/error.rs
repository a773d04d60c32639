//! What can go wrong in a nearest-neighbour search.

use std::fmt;

/// The most points in an index, and queries in one buffer.
pub(super) const MAX_POINTS: usize = i32::MAX as usize;
/// Beyond this, sums of squares could overflow and the prefilter's error bound would be void.
pub(super) const MAX_DIMENSIONS: usize = 1 << 20;
/// In more dimensions, bounding boxes prune too little to be worth testing.
pub(super) const MAX_TREE_DIMENSIONS: usize = 8;

/// An error from building or searching a [`KnnIndex`](crate::KnnIndex).
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum KnnError {
    /// The number of dimensions is zero or past the limit.
    #[error("points must have from 1 to {MAX_DIMENSIONS} dimensions, not {dimensions}")]
    #[non_exhaustive]
    Dimensions {
        /// The number given.
        dimensions: usize,
    },
    /// A tree was asked for in more dimensions than it serves.
    #[error(
        "the tree takes up to {MAX_TREE_DIMENSIONS} dimensions and these points have \
         {dimensions}; use brute force"
    )]
    #[non_exhaustive]
    TreeDimensions {
        /// The number given.
        dimensions: usize,
    },
    /// The coordinates do not make a whole number of points.
    #[error("{coordinates} coordinates do not divide into {what} of {dimensions} dimensions")]
    #[non_exhaustive]
    Shape {
        /// "points" or "queries".
        what: &'static str,
        /// How many numbers were given.
        coordinates: usize,
        /// How many make a point.
        dimensions: usize,
    },
    /// There are more rows than indices can name.
    #[error("{rows} {what} are more than the limit of {MAX_POINTS}")]
    #[non_exhaustive]
    TooManyRows {
        /// "points" or "queries".
        what: &'static str,
        /// How many were given.
        rows: usize,
    },
    /// No neighbours were asked for.
    #[error("k must be at least 1")]
    ZeroK,
    /// More neighbours were asked for than there are points.
    #[error("k is {k}, but the index has only {points} finite points")]
    #[non_exhaustive]
    KTooLarge {
        /// The number asked for.
        k: usize,
        /// The number of finite points.
        points: usize,
    },
    /// The radius is negative or NaN.
    #[error("the radius must be zero or more, not {radius}")]
    #[non_exhaustive]
    Radius {
        /// The radius given.
        radius: f64,
    },
    /// The host has no room for the answer.
    #[error("{neighbors} neighbours do not fit in memory; ask about fewer queries at a time")]
    #[non_exhaustive]
    AnswerTooLarge {
        /// How many entries the answer would have.
        neighbors: usize,
    },
    /// The device failed.
    #[error(transparent)]
    Device(#[from] clamber_runtime::Error),
}

/// Gives the message, since `unwrap` and a failing `main` print this form.
impl fmt::Debug for KnnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How many points `coordinates` numbers make.
pub(super) fn count_rows(
    what: &'static str,
    coordinates: usize,
    dimensions: usize,
) -> Result<usize, KnnError> {
    if !coordinates.is_multiple_of(dimensions) {
        return Err(KnnError::Shape {
            what,
            coordinates,
            dimensions,
        });
    }
    Ok(coordinates / dimensions)
}

/// As [`count_rows`], for rows that must all be on the device at once.
pub(super) fn count_resident_rows(
    what: &'static str,
    coordinates: usize,
    dimensions: usize,
) -> Result<usize, KnnError> {
    match count_rows(what, coordinates, dimensions)? {
        rows if rows > MAX_POINTS => Err(KnnError::TooManyRows { what, rows }),
        rows => Ok(rows),
    }
}
