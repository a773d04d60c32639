//! Latitudes and longitudes as files hold them, and distances on the Earth.

use std::f64::consts::TAU;

use clamber_formats::{Coordinates, Points, quoted};
use clap::ValueEnum;

use super::axes;
use super::precision::Real;

/// The Earth's mean radius in kilometres.
const RADIUS: f64 = 6371.0088;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Angles {
    Degrees,
    Radians,
}

impl Angles {
    /// The largest latitude and longitude. Radians may have been rounded up as they were written.
    fn limits(self) -> [f64; 2] {
        match self {
            Self::Degrees => [90.0, 360.0],
            Self::Radians => [TAU / 4.0, TAU].map(|limit| limit + 1e-3),
        }
    }

    fn admits(self, [latitude, longitude]: [f64; 2]) -> bool {
        let [north, east] = self.limits();
        latitude.abs() <= north && longitude.abs() <= east
    }
}

/// The columns of the latitude and of the longitude.
type Order = [usize; 2];

const LATITUDE_FIRST: Order = [0, 1];
const LONGITUDE_FIRST: Order = [1, 0];

/// Each row's latitude and longitude, from points that have two coordinates.
fn places(points: &Points, order: Order) -> impl Iterator<Item = [f64; 2]> {
    (0..points.rows()).map(move |row| {
        order.map(|column| match &points.coordinates {
            Coordinates::F32(values) => values[2 * row + column].into(),
            Coordinates::F64(values) => values[2 * row + column],
        })
    })
}

/// The first finite place that cannot be in `angles`, and its row.
fn first_outside(points: &Points, order: Order, angles: Angles) -> Option<(usize, [f64; 2])> {
    (places(points, order).enumerate())
        .find(|&(_, place)| place.iter().all(|it| it.is_finite()) && !angles.admits(place))
}

/// The unit that a file states in its header, or that its numbers leave no doubt of.
pub fn evident_angles(points: &Points) -> Option<Angles> {
    let says = |word, stems| points.names.iter().any(|it| axes::says(it, &[word], stems));
    match (says("deg", &["degree", "°"][..]), says("rad", &["radian"])) {
        (true, false) => Some(Angles::Degrees),
        (false, true) => Some(Angles::Radians),
        (true, true) => None,
        (false, false) => (axes::north_and_east(&points.names))
            .map_or([LATITUDE_FIRST, LONGITUDE_FIRST], |order| [order; 2])
            .into_iter()
            .all(|order| first_outside(points, order, Angles::Radians).is_some())
            .then_some(Angles::Degrees),
    }
}

/// The order that some place needs, if none needs the other.
fn order_of_numbers(points: &Points, angles: Angles) -> Option<Order> {
    let is_needed =
        |order| places(points, order).any(|[a, b]| angles.admits([a, b]) && !angles.admits([b, a]));
    match (is_needed(LATITUDE_FIRST), is_needed(LONGITUDE_FIRST)) {
        (true, false) => Some(LATITUDE_FIRST),
        (false, true) => Some(LONGITUDE_FIRST),
        _ => None,
    }
}

/// A file of places.
pub struct Places<'a> {
    pub points: &'a Points,
    pub angles: Angles,
    pub listed: Listed,
}

/// Whether the user has listed a file's columns.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    No,
    /// In one list for all files.
    ForAll,
    ForThisFile,
}

impl Places<'_> {
    /// The numbers that pandas gives to unlabelled columns are no names.
    fn has_names(&self) -> bool {
        (self.points.names.iter()).any(|name| name.contains(char::is_alphabetic))
    }

    /// The order that the names give or, if they are unknown and not listed, the numbers.
    fn own_order(&self) -> Option<Order> {
        axes::north_and_east(&self.points.names).or_else(|| {
            (self.has_names() && self.listed == Listed::No)
                .then(|| order_of_numbers(self.points, self.angles))?
        })
    }

    /// Whether neither names nor numbers could favour one order.
    fn is_silent(&self) -> bool {
        let fits = |order| first_outside(self.points, order, self.angles).is_none();
        !self.has_names() && fits(LATITUDE_FIRST) && fits(LONGITUDE_FIRST)
    }

    /// The order of this file beside the `other` one, or else why it is open.
    pub fn order(&self, other: Option<&Self>) -> Result<Order, String> {
        if let Some(order) = self.own_order() {
            return Ok(order);
        }
        let names = &self.points.names;
        let theirs = other.and_then(|it| Some((&it.points.names, it.own_order()?)));
        if self.has_names() && self.listed == Listed::No {
            let by_their_names = theirs.and_then(|(theirs, order)| {
                let find = |column: usize| names.iter().position(|it| *it == theirs[column]);
                Some([find(order[0])?, find(order[1])?]).filter(|[north, east]| north != east)
            });
            let names = Vec::from_iter(names.iter().map(quoted)).join(" and ");
            by_their_names.ok_or(format!("either of {names} could be the latitude"))
        } else if self.listed != Listed::ForThisFile && matches!(theirs, Some((_, LONGITUDE_FIRST)))
        {
            let doubt = "the other file has the longitude first, and this one does not say";
            order_of_numbers(self.points, self.angles).ok_or(doubt.to_owned())
        } else if self.listed == Listed::No && self.is_silent() && other.is_none_or(Self::is_silent)
        {
            Err("either column could be the latitude".to_owned())
        } else {
            Ok(LATITUDE_FIRST)
        }
    }

    /// Each row as a latitude and a longitude in radians. `reorder` says how to give the order.
    pub fn radians(&self, order: Order, reorder: &str) -> Result<Vec<f64>, String> {
        let Self { points, angles, .. } = *self;
        if let Some((row, place @ [latitude, longitude])) = first_outside(points, order, angles) {
            let unit = match angles {
                Angles::Degrees => "degrees",
                Angles::Radians => "radians",
            };
            let mut remedies = Vec::new();
            if Angles::Degrees.admits(place) {
                remedies.push("pass --angles degrees".to_owned());
            }
            if angles.admits([longitude, latitude]) {
                remedies.push(match axes::north_and_east(&points.names) {
                    Some(_) => "mend the header if its names are swapped".to_owned(),
                    None => reorder.to_owned(),
                });
            }
            let unfit = place[usize::from(angles.admits([latitude, 0.0]))];
            remedies.push(format!(
                "pass --missing {unfit} if that stands for no value"
            ));
            return Err(format!(
                "row {row} has the latitude {latitude} and the longitude {longitude}, which in \
                 {unit} are not on Earth; {}",
                remedies.join(", or ")
            ));
        }
        let radians = places(points, order).flat_map(|place| {
            let [latitude, longitude] = match angles {
                Angles::Degrees => place.map(f64::to_radians),
                Angles::Radians => place,
            };
            match latitude.is_finite() {
                true => [latitude.clamp(-TAU / 4.0, TAU / 4.0), longitude],
                false => place,
            }
        });
        Ok(radians.collect())
    }
}

pub fn kilometres<T: Real>(angle: T) -> T {
    T::nearest_to(angle.into() * RADIUS)
}

/// The largest angle whose [`kilometres`] are at most `distance`, which is not negative.
pub fn largest_angle<T: Real>(distance: T) -> T {
    let mut angle = T::nearest_to(distance.into() / RADIUS);
    while kilometres(angle) > distance {
        angle = angle.below();
    }
    while distance.into() < TAU * RADIUS && kilometres(angle.above()) <= distance {
        angle = angle.above();
    }
    angle
}
