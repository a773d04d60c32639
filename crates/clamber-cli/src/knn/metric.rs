//! Checking the files' rows against the metric, before any device is opened.

use std::path::Path;

use clamber::KnnMetric;
use clamber_formats::{Coordinates, Points, shown_name};
use clap::ValueEnum;

use super::globe::{self, Listed, Places};
use super::{Arguments, axes};
use crate::failure::{Failure, Result};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Metric {
    /// In a straight line
    Euclidean,
    /// One minus the cosine of the angle between two vectors
    Cosine,
    /// Minus the inner product, so that the largest product is the nearest
    InnerProduct,
    /// Along the Earth's surface in kilometres, between latitudes and longitudes
    Haversine,
}

impl From<Metric> for KnnMetric {
    fn from(metric: Metric) -> Self {
        match metric {
            Metric::Euclidean => Self::Euclidean,
            Metric::Cosine => Self::Cosine,
            Metric::InnerProduct => Self::InnerProduct,
            Metric::Haversine => Self::Haversine,
        }
    }
}

/// Leaves the rows of `files` as the library takes them.
pub fn prepare(files: &mut [(&mut Points, &Path)], arguments: &Arguments) -> Result<()> {
    for (points, path) in &*files {
        check(points, arguments.metric).map_err(|cause| refusal(path, cause))?;
    }
    if arguments.metric != Some(Metric::Haversine) {
        return Ok(());
    }
    let all = in_radians(files, arguments)?;
    for ((points, _), radians) in files.iter_mut().zip(all) {
        points.coordinates = Coordinates::F64(radians);
        points.names.clear();
    }
    Ok(())
}

fn refusal(path: &Path, cause: String) -> Failure {
    Failure::Input(format!("{}: {cause}", shown_name(path).display()))
}

/// The latitudes and longitudes of the points, and then of any queries.
fn in_radians(files: &[(&mut Points, &Path)], arguments: &Arguments) -> Result<Vec<Vec<f64>>> {
    let evident = Vec::from_iter(files.iter().map(|(it, _)| globe::evident_angles(it)));
    let listed = match (&arguments.columns, &arguments.query_columns) {
        (None, None) => [Listed::No; 2],
        (Some(_), None) => [Listed::ForAll; 2],
        (None, Some(_)) => [Listed::No, Listed::ForThisFile],
        (Some(_), Some(_)) => [Listed::ForThisFile; 2],
    };
    let mut all = Vec::new();
    for (((points, path), own), listed) in files.iter().zip(&evident).zip(listed) {
        // A few queries may leave open what the points settle.
        let angles = (arguments.angles.or(*own)).or(evident.iter().find_map(|&it| it));
        let open = "the latitudes and longitudes could be in degrees or in radians; pass --angles \
                    degrees or --angles radians";
        let angles = angles.ok_or_else(|| refusal(path, open.to_owned()))?;
        all.push(Places {
            points,
            angles,
            listed,
        });
    }
    let options = match files.len() {
        1 => &["--columns"][..],
        _ => &[
            "--columns, and the queries' with --query-columns",
            "--query-columns",
        ],
    };
    let convert = |at: usize| {
        let reorder = format!(
            "list the latitude and then the longitude with {}",
            options[at]
        );
        (all[at].order(all.get(1 - at)))
            .map_err(|doubt| format!("{doubt}; {reorder}"))
            .and_then(|order| all[at].radians(order, &reorder))
            .map_err(|cause| refusal(files[at].1, cause))
    };
    (0..files.len()).map(convert).collect()
}

fn check(points: &Points, metric: Option<Metric>) -> Result<(), String> {
    match metric {
        None if axes::latitude_and_longitude(&points.names).is_some() => Err(
            "latitude and longitude are not flat; pass --metric haversine for kilometres along \
             the Earth's surface, or --metric euclidean to take them as plain numbers"
                .to_owned(),
        ),
        Some(Metric::Haversine) if points.dimensions != 2 => Err(format!(
            "--metric haversine needs a latitude and a longitude, but there are {} coordinates; \
             pick two with --columns",
            points.dimensions
        )),
        Some(Metric::Cosine) => first_zero_vector(points).map_or(Ok(()), |row| {
            Err(format!(
                "row {row} is a zero vector, which has no cosine distance"
            ))
        }),
        _ => Ok(()),
    }
}

fn first_zero_vector(points: &Points) -> Option<usize> {
    fn find<T: Copy + Into<f64>>(values: &[T], dimensions: usize) -> Option<usize> {
        (values.chunks(dimensions.max(1))).position(|row| row.iter().all(|&it| it.into() == 0.0))
    }
    match &points.coordinates {
        Coordinates::F32(values) => find(values, points.dimensions),
        Coordinates::F64(values) => find(values, points.dimensions),
    }
}
