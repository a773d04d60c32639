//! Distance along the Earth's surface, by way of the straight line through it.
//!
//! The chord grows with the arc, so the nearest points by the one are the nearest by the other.

use clamber_formats::{Coordinates, Points};
use clap::ValueEnum;

use super::precision::Real;

/// The Earth's mean radius in kilometres.
const RADIUS: f64 = 6371.0088;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Metric {
    /// In a straight line
    Euclidean,
    /// Along the Earth's surface in kilometres, between latitudes and longitudes in degrees
    Haversine,
}

/// The dimensions that a header calls latitude and longitude.
fn degrees(points: &Points) -> Option<[usize; 2]> {
    let find = |known: &[&str]| {
        points.names.iter().position(|name| {
            let name = name.to_lowercase();
            let mut words = name.split(|it: char| !it.is_alphabetic());
            words.any(|word| known.contains(&word)) || name.contains(known[0])
        })
    };
    Some([
        find(&["latitude", "lat"])?,
        find(&["longitude", "lon", "long", "lng"])?,
    ])
}

/// Makes points ready for a Euclidean search, if the metric is given or is not in doubt.
pub fn prepare(points: &mut Points, metric: Option<Metric>) -> Result<(), String> {
    let named = degrees(points);
    match metric {
        None if named.is_some() => Err("latitude and longitude are not flat; pass --metric \
            haversine for kilometres along the Earth's surface, or --metric euclidean to take them \
            as plain numbers"
            .to_owned()),
        Some(Metric::Haversine) if points.dimensions != 2 => Err(format!(
            "--metric haversine needs a latitude and a longitude, but there are {} coordinates; \
             pick two with --columns",
            points.dimensions
        )),
        Some(Metric::Haversine) => {
            let is_x_first = points
                .names
                .first()
                .is_some_and(|it| it.eq_ignore_ascii_case("x"));
            put_on_sphere(
                points,
                named.unwrap_or(if is_x_first { [1, 0] } else { [0, 1] }),
            )
        }
        _ => Ok(()),
    }
}

fn put_on_sphere(points: &mut Points, [north, east]: [usize; 2]) -> Result<(), String> {
    let degrees = std::mem::replace(&mut points.coordinates, Coordinates::F64(Vec::new()));
    let mut values = Vec::new();
    for (row, point) in degrees.into_f64().chunks_exact(2).enumerate() {
        let (latitude, longitude) = (point[north], point[east]);
        if point.iter().all(|it| it.is_finite())
            && (latitude.abs() > 90.0 || longitude.abs() > 360.0)
        {
            return Err(format!(
                "row {row} has the latitude {latitude} and the longitude {longitude}, which are \
                 not on Earth; list the latitude first with --columns"
            ));
        }
        let (height, across) = latitude.to_radians().sin_cos();
        let (sine, cosine) = longitude.to_radians().sin_cos();
        values.extend([across * cosine, across * sine, height].map(|it| RADIUS * it));
    }
    (points.coordinates, points.dimensions) = (Coordinates::F64(values), 3);
    points.names.clear();
    Ok(())
}

impl Metric {
    /// The Euclidean distance between prepared points that are `distance` apart.
    pub fn to_euclidean(self, distance: f64) -> f64 {
        match (self, distance / (2.0 * RADIUS)) {
            (Self::Euclidean, _) => distance,
            // Rounding can put opposite points a little more than a diameter apart.
            (_, angle) if angle >= std::f64::consts::FRAC_PI_2 => 3.0 * RADIUS,
            (_, angle) => 2.0 * RADIUS * angle.sin(),
        }
    }

    /// Turns Euclidean distances between prepared points into those of this metric.
    pub fn convert<T: Real>(self, distances: &mut [T]) {
        if self == Self::Haversine {
            for distance in distances {
                let sine = ((*distance).into() / (2.0 * RADIUS)).min(1.0);
                *distance = T::nearest_to(2.0 * RADIUS * sine.asin());
            }
        }
    }
}
