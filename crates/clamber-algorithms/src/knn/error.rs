//! What can go wrong in a nearest-neighbour search.

use std::fmt;

use super::KnnMetric;

/// The most points in an index, and queries in one buffer.
pub(super) const MAX_POINTS: usize = i32::MAX as usize;
/// Beyond this, sums of squares could overflow and the prefilter's error bound would be void.
pub(super) const MAX_DIMENSIONS: usize = 1 << 20;
/// Planning a tree takes time in proportion to this, and its sums are rounded for no more.
pub(super) const MAX_TREE_DIMENSIONS: usize = 1024;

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
    /// The bound on distance is negative or NaN.
    #[error("the upper bound on distance must be zero or more, not {bound}")]
    #[non_exhaustive]
    Bound {
        /// The bound given.
        bound: f64,
    },
    /// No metric has this name.
    #[error(
        "there is no metric called `{name}`; choose from {}",
        KnnMetric::names()
    )]
    #[non_exhaustive]
    UnknownMetric {
        /// The name given.
        name: String,
    },
    /// A vector has no direction.
    #[error("row {row} of the {what} is a zero vector, which has no cosine distance")]
    #[non_exhaustive]
    ZeroVector {
        /// "points" or "queries".
        what: &'static str,
        /// The first such row, from 0.
        row: usize,
    },
    /// Rows on a sphere are not pairs.
    #[error("the haversine metric takes 2 columns, latitude and longitude, not {dimensions}")]
    #[non_exhaustive]
    HaversineDimensions {
        /// The number given.
        dimensions: usize,
    },
    /// A latitude is beyond a pole.
    #[error(
        "row {row} of the {what} has the latitude {latitude}, which is beyond a pole; the \
         haversine metric takes latitude and then longitude, in radians"
    )]
    #[non_exhaustive]
    Latitude {
        /// "points" or "queries".
        what: &'static str,
        /// The first such row, from 0.
        row: usize,
        /// Its latitude.
        latitude: f64,
    },
    /// A periodic box was asked for with another metric than the Euclidean.
    #[error("a periodic box needs the euclidean metric, not {metric}")]
    #[non_exhaustive]
    BoxMetric {
        /// The metric given.
        metric: KnnMetric,
    },
    /// A periodic box has the wrong number of sides.
    #[error("the box has {count} sides; give one for all {dimensions} axes, or one for each")]
    #[non_exhaustive]
    BoxShape {
        /// How many were given.
        count: usize,
        /// How many axes there are.
        dimensions: usize,
    },
    /// A periodic box's side is negative or NaN.
    #[error("a side of the box must be positive, or 0 for an axis that does not wrap, not {side}")]
    #[non_exhaustive]
    BoxSide {
        /// The side given.
        side: f64,
    },
    /// A point is not in the periodic box.
    #[error(
        "row {row} of the points is outside the box: it has {coordinate} on axis {axis}, which \
         runs from 0 to below {side}"
    )]
    #[non_exhaustive]
    OutsideBox {
        /// The first such row, from 0.
        row: usize,
        /// The first such axis, from 0.
        axis: usize,
        /// The point's coordinate there.
        coordinate: f64,
        /// The box's side there.
        side: f64,
    },
    /// A periodic box was asked for in more dimensions than the tree serves.
    #[error("a periodic box has up to {MAX_TREE_DIMENSIONS} dimensions, not {dimensions}")]
    #[non_exhaustive]
    BoxDimensions {
        /// The number given.
        dimensions: usize,
    },
    /// Brute force was asked for in a periodic box.
    #[error("a periodic box is searched by the tree, not by brute force")]
    BoxMethod,
    /// A tree was asked for with the inner product.
    #[error("the inner product is searched by brute force, not by the tree")]
    InnerProductMethod,
    /// The list of devices is empty.
    #[error("an index needs at least one device")]
    NoDevices,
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
