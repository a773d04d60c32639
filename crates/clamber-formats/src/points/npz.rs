//! NumPy's archives: a zip file of arrays, one of which holds the points.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;

use npyz::{DType, NpyHeader};
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Points, npy, pick_named};
use crate::columns::{self, Columns};
use crate::error::{Error, Result, quoted};
use crate::input::Input;

const REMEDY: &str = "name one with --array, or for the queries with --query-array";

struct Array {
    name: String,
    /// Its place in the archive.
    entry: usize,
}

pub(super) fn read(
    mut input: Input,
    path: &Path,
    wanted: Option<&str>,
    columns: Option<&Columns>,
) -> Result<Points> {
    // The directory is at the end, so an archive from a pipe or from gzip is held in memory.
    if path.is_file() {
        let (mut file, mut magic) = (BufReader::new(File::open(path)?), [0; 2]);
        if file.read_exact(&mut magic).is_ok() && magic == *b"PK" {
            return read_archive(file, wanted, columns);
        }
    }
    let bytes = Input::take(&mut input, usize::MAX)?;
    read_archive(Cursor::new(bytes), wanted, columns)
}

fn read_archive(
    file: impl Read + Seek,
    wanted: Option<&str>,
    columns: Option<&Columns>,
) -> Result<Points> {
    let mut archive = ZipArchive::new(file).map_err(damaged)?;
    let mut arrays = Vec::new();
    for entry in 0..archive.len() {
        let file = archive.by_index_raw(entry).map_err(damaged)?;
        let name = String::from_utf8_lossy(file.name_raw());
        let name = name.strip_suffix(".npy").map(str::to_owned);
        arrays.extend(name.map(|name| Array { name, entry }));
    }
    let array = match (wanted, &arrays[..]) {
        (_, []) => return Err(Error::new("the archive holds no NumPy arrays")),
        (None, [only]) => only,
        (None, _) => choose(&mut archive, &arrays, columns)?,
        (Some(wanted), _) => (arrays.iter().find(|it| it.name == wanted)).ok_or_else(|| {
            let (wanted, known) = (quoted(wanted), list(&arrays));
            Error::new(format!(
                "no array is named {wanted}: the arrays are {known}; {REMEDY}"
            ))
        })?,
    };
    let mut entry = archive.by_index(array.entry).map_err(damaged)?;
    let points = npy::read_array(&mut entry, columns).and_then(|points| {
        // Reaching the end also verifies the checksum.
        match entry.read(&mut [0])? {
            0 => Ok(points),
            _ => Err(Error::new("there is more data than the header declares")),
        }
    });
    points.map_err(|error| error.with_remark(format_args!("array {}", quoted(&array.name))))
}

fn damaged(error: ZipError) -> Error {
    Error::new(match error {
        ZipError::InvalidArchive(_) => format!("the archive is truncated or damaged: {error}"),
        _ => format!("the archive cannot be read: {error}"),
    })
}

fn list<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> String {
    columns::list(&Vec::from_iter(
        arrays.into_iter().map(|it| it.name.clone()),
    ))
}

/// The only array that could be the points. Arrays that cannot be read, such as those of three
/// dimensions, count too: a lone small matrix beside one of those is seldom what is meant.
fn choose<'a>(
    archive: &mut ZipArchive<impl Read + Seek>,
    arrays: &'a [Array],
    columns: Option<&Columns>,
) -> Result<&'a Array> {
    let mut candidates = Vec::new();
    for array in arrays {
        let header = npy::read_header(&mut archive.by_index(array.entry).map_err(damaged)?).ok();
        if (header.as_ref()).is_none_or(|header| could_be_points(header, columns)) {
            candidates.push((array, header));
        }
    }
    let cause = match &candidates[..] {
        [(only, _)] => return Ok(only),
        [(points, Some(first)), (_, Some(second))] if labels(second, first) => return Ok(points),
        [(_, Some(first)), (points, Some(second))] if labels(first, second) => return Ok(points),
        [] => format!("none of the arrays {} seems to hold points", list(arrays)),
        _ => format!(
            "each of the arrays {} could hold the points",
            list(candidates.iter().map(|(array, _)| *array))
        ),
    };
    Err(Error::new(format!("{cause}; {REMEDY}")))
}

/// Rules out single values, text, and records that lack the columns.
fn could_be_points(header: &NpyHeader, columns: Option<&Columns>) -> bool {
    match header.dtype() {
        _ if header.shape().is_empty() => false,
        DType::Record(members) => {
            let names = Vec::from_iter(members.into_iter().map(|member| member.name));
            pick_named(columns, &names).is_ok()
        }
        dtype => !npy::is_text(&dtype),
    }
}

/// Whether `vector` has one value for each row of a matrix or of records.
fn labels(vector: &NpyHeader, points: &NpyHeader) -> bool {
    let rows_of = |header: &NpyHeader| match (header.dtype(), header.shape()) {
        (DType::Record(_), &[rows]) | (_, &[rows, 2..=u64::MAX]) => Some(rows),
        _ => None,
    };
    rows_of(vector).is_none() && rows_of(points).is_some_and(|rows| vector.shape() == [rows])
}
