//! Bringing points and queries to one precision that the device supports.

use clamber_formats::{Coordinates, NpyElement};

use super::inputs::Inputs;
use crate::failure::{Failure, Result};
use crate::terminal;

/// A type in which to search and to report distances.
pub trait Real:
    clamber::Coordinate + NpyElement + ryu::Float + PartialOrd + Into<f64> + Sync
{
    fn nearest_to(value: f64) -> Self;
    /// The next value up.
    fn above(self) -> Self;
    /// The next value down.
    fn below(self) -> Self;
}

macro_rules! reals {
    ($($float:ty),*) => {$(
        impl Real for $float {
            fn nearest_to(value: f64) -> Self {
                value as Self
            }

            fn above(self) -> Self {
                self.next_up()
            }

            fn below(self) -> Self {
                self.next_down()
            }
        }
    )*};
}

reals!(f32, f64);

/// How doubles become floats for a device that has no doubles.
#[derive(Clone, Copy, PartialEq)]
pub enum Narrowing {
    /// Keeps the most detail, where only differences matter.
    Recentred,
    /// Keeps points inside a periodic box.
    Down,
    Nearest,
}

pub struct Pair<T> {
    pub points: Vec<T>,
    queries: Option<Vec<T>>,
}

impl<T> Pair<T> {
    pub fn queries(&self) -> &[T] {
        self.queries.as_ref().unwrap_or(&self.points)
    }
}

pub enum Clouds {
    Single(Pair<f32>),
    Double(Pair<f64>),
}

impl Clouds {
    pub fn new(inputs: Inputs, narrowing: Option<Narrowing>) -> Result<Self> {
        let dimensions = inputs.points.dimensions;
        let queries = inputs.queries.map(|queries| queries.coordinates);
        let pair = match (inputs.points.coordinates, queries) {
            (Coordinates::F32(points), None) => {
                return Ok(Self::Single(Pair {
                    points,
                    queries: None,
                }));
            }
            (Coordinates::F32(points), Some(Coordinates::F32(queries))) => {
                return Ok(Self::Single(Pair {
                    points,
                    queries: Some(queries),
                }));
            }
            (points, queries) => Pair {
                points: points.into_f64(),
                queries: queries.map(Coordinates::into_f64),
            },
        };
        let Some(narrowing) = narrowing else {
            return Ok(Self::Double(pair));
        };
        let (centre, moved) = match narrowing {
            Narrowing::Recentred => (centre_of(&pair.points, dimensions), "recentred and "),
            Narrowing::Down | Narrowing::Nearest => (vec![0.0], ""),
        };
        terminal::note(format_args!(
            "the device has no double precision, so the coordinates are {moved}rounded to single \
             precision; neighbours at nearly equal distances may change places"
        ));
        let narrow = |values: Vec<f64>| narrow(&values, &centre, narrowing);
        Ok(Self::Single(Pair {
            points: narrow(pair.points)?,
            queries: pair.queries.map(narrow).transpose()?,
        }))
    }
}

/// The median of each coordinate. Unlike the mean, it stays with the bulk of the points however
/// far an outlier lies.
fn centre_of(points: &[f64], dimensions: usize) -> Vec<f64> {
    let median = |dimension: usize| {
        let column = points.iter().skip(dimension).step_by(dimensions);
        let mut values: Vec<f64> = column.copied().filter(|value| value.is_finite()).collect();
        match values.len() {
            0 => 0.0,
            len => *values.select_nth_unstable_by(len / 2, f64::total_cmp).1,
        }
    };
    (0..dimensions).map(median).collect()
}

fn narrow(values: &[f64], centre: &[f64], narrowing: Narrowing) -> Result<Vec<f32>> {
    let shift = |(value, centre): (&f64, &f64)| match (value - centre) as f32 {
        narrowed if narrowed.is_finite() == value.is_finite() => {
            let rose = narrowing == Narrowing::Down && f64::from(narrowed) > *value;
            Ok(if rose { narrowed.below() } else { narrowed })
        }
        _ => Err(Failure::Input(format!(
            "the coordinate {value:e} is too large for single precision; \
             choose a device with doubles"
        ))),
    };
    values
        .iter()
        .zip(centre.iter().cycle())
        .map(shift)
        .collect()
}

#[cfg(test)]
mod tests {
    use clamber_formats::Points;

    use super::*;

    fn without_doubles(points: &[f64], queries: &[f64]) -> Result<Clouds> {
        let cloud = |values: &[f64]| Points {
            coordinates: Coordinates::F64(values.to_vec()),
            dimensions: 1,
            names: Vec::new(),
            notes: Vec::new(),
        };
        Clouds::new(
            Inputs {
                points: cloud(points),
                queries: Some(cloud(queries)),
            },
            Some(Narrowing::Recentred),
        )
    }

    #[test]
    fn recentring_keeps_millimetres_despite_an_outlier() {
        let points = [5_648_349.001, f64::NAN, 5_648_349.003, -1e12];
        let Ok(Clouds::Single(pair)) = without_doubles(&points, &[5_648_349.007]) else {
            panic!("expected single precision");
        };
        assert!((pair.points[2] - pair.points[0] - 0.002).abs() < 1e-8);
        assert!((pair.queries()[0] - pair.points[0] - 0.006).abs() < 1e-8);
        assert!(pair.points[1].is_nan());
    }

    #[test]
    fn a_finite_point_never_becomes_infinite() {
        assert!(matches!(
            without_doubles(&[0.0, 1.0], &[1e300]),
            Err(Failure::Input(_))
        ));
    }
}
