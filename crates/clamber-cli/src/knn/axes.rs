//! Which axis a column is, by its name.

use std::collections::HashMap;

/// Words for north and east that mean other things too, and so count only as a pair.
const PAIRS: [[&str; 2]; 4] = [
    ["y", "x"],
    ["north", "east"],
    ["dec", "ra"],
    ["breite", "länge"],
];

const SHORT_LONGITUDES: [&str; 3] = ["lon", "long", "lng"];

/// Whether a name has any of `words` as a word, or any of `stems` anywhere.
pub fn says(name: &str, words: &[&str], stems: &[&str]) -> bool {
    let name = name.to_lowercase();
    (name.split(|it: char| !it.is_alphabetic())).any(|word| words.contains(&word))
        || stems.iter().any(|stem| name.contains(stem))
}

/// The first column that `one` holds for and `other` does not, and the reverse.
fn tell_apart(
    names: &[String],
    one: impl Fn(&str) -> bool,
    other: impl Fn(&str) -> bool,
) -> Option<[usize; 2]> {
    Some([
        names.iter().position(|it| one(it) && !other(it))?,
        names.iter().position(|it| other(it) && !one(it))?,
    ])
}

/// The columns that are called latitude and longitude.
pub fn latitude_and_longitude(names: &[String]) -> Option<[usize; 2]> {
    let longitudes = ["longitud", "längengrad", "laengengrad"];
    tell_apart(
        names,
        |it| says(it, &["lat"], &["latitud", "breitengrad"]),
        |it| says(it, &SHORT_LONGITUDES, &longitudes),
    )
    .or_else(|| {
        // `reclat` is a latitude if there is a `reclong`.
        let names = Vec::from_iter(names.iter().map(|name| name.to_lowercase()));
        let columns = HashMap::<_, _>::from_iter(names.iter().zip(0..));
        names.iter().enumerate().find_map(|(column, name)| {
            let (before, after) = name.rsplit_once("lat")?;
            let twin = |short| columns.get(&format!("{before}{short}{after}"));
            Some([column, *SHORT_LONGITUDES.into_iter().find_map(twin)?])
        })
    })
}

/// The same, of two columns that are known to give a place on a sphere.
pub fn north_and_east(names: &[String]) -> Option<[usize; 2]> {
    let by_pair = |[north, east]: [&str; 2]| {
        tell_apart(
            names,
            |it| says(it, &[north], &[]),
            |it| says(it, &[east], &[]),
        )
    };
    latitude_and_longitude(names).or_else(|| PAIRS.into_iter().find_map(by_pair))
}

/// One value for each column, from `values` in the order x, y, z, if the columns are so named.
pub fn in_column_order(values: &[f64], names: &[String]) -> Option<Vec<f64>> {
    let axis = |name: &String| ["x", "y", "z"].iter().position(|it| says(name, &[it], &[]));
    let axes: Vec<_> = names.iter().map(axis).collect::<Option<_>>()?;
    let mut sorted = axes.clone();
    sorted.sort_unstable();
    sorted.dedup();
    let value = |axis| values[sorted.partition_point(|it| it < axis)];
    (sorted.len() == axes.len() && axes.len() == values.len())
        .then(|| axes.iter().map(value).collect())
}
