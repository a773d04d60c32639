//! Point clouds and vector sets.

mod atoms;
mod binary;
mod fvecs;
mod las;
mod laz;
mod npy;
mod npz;
mod obj;
mod off;
mod pcd;
mod ply;
mod tabular;
mod text;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::columns::{self, Columns};
use crate::error::{Error, Result, quoted};
use crate::input::{BLOCK, Input, extension, shown_name};
use crate::signature;
use crate::table::{Missing, TableOptions};

/// Row-major coordinates in the precision that their file calls for.
#[derive(Clone, Debug, PartialEq)]
pub enum Coordinates {
    /// Single precision holds every value.
    F32(Vec<f32>),
    /// Everything else.
    F64(Vec<f64>),
}

impl Coordinates {
    /// The coordinates in double precision, which loses nothing.
    pub fn into_f64(self) -> Vec<f64> {
        match self {
            Self::F32(values) => values.into_iter().map(f64::from).collect(),
            Self::F64(values) => values,
        }
    }
}

/// The points of a file, in its order, non-finite ones included.
#[derive(Clone, Debug)]
pub struct Points {
    /// `dimensions` values for each point.
    pub coordinates: Coordinates,
    /// At least 1.
    pub dimensions: usize,
    /// The name of each dimension; empty if the file gives none.
    pub names: Vec<String>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl Points {
    /// `names` are those of all the file's columns, of which `picked` became coordinates.
    fn new(coordinates: Coordinates, picked: &[usize], names: &[String]) -> Self {
        let names = picked
            .iter()
            .filter_map(|&column| names.get(column).cloned())
            .collect();
        Self {
            coordinates,
            dimensions: picked.len(),
            names,
            notes: Vec::new(),
        }
    }

    /// Puts NaN in place of the numbers that stand for a missing value.
    fn without(mut self, missing: &[f64]) -> Self {
        for &number in missing {
            match &mut self.coordinates {
                Coordinates::F32(values) => (values.iter_mut().filter(|it| **it == number as f32))
                    .for_each(|it| *it = f32::NAN),
                Coordinates::F64(values) => {
                    (values.iter_mut().filter(|it| **it == number)).for_each(|it| *it = f64::NAN)
                }
            }
        }
        self
    }

    /// The number of points.
    pub fn rows(&self) -> usize {
        match &self.coordinates {
            Coordinates::F32(values) => values.len() / self.dimensions,
            Coordinates::F64(values) => values.len() / self.dimensions,
        }
    }

    /// The number of points with no NaN or infinite coordinate.
    pub fn finite_rows(&self) -> usize {
        fn count<T: Copy + Into<f64>>(values: &[T], dimensions: usize) -> usize {
            let is_finite = |point: &&[T]| point.iter().all(|&value| value.into().is_finite());
            values.chunks_exact(dimensions).filter(is_finite).count()
        }
        match &self.coordinates {
            Coordinates::F32(values) => count(values, self.dimensions),
            Coordinates::F64(values) => count(values, self.dimensions),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ply,
    Pcd,
    Las,
    Obj,
    Off,
    Npy,
    Npz,
    Fvecs,
    /// A table whose first three columns are the coordinates, or chemistry's list of atoms.
    Xyz,
    Table,
}

impl Format {
    fn detect(path: &Path, start: &[u8]) -> Result<Self> {
        let name = signature::format_name(path, start);
        Ok(match (name, extension(path).as_deref()) {
            _ if start.is_empty() => return Err(Error::new("the file is empty")),
            (Some(signature::PLY), _) | (None, Some("ply")) => Self::Ply,
            (Some(signature::PCD), _) | (None, Some("pcd")) => Self::Pcd,
            (Some(signature::NPY), _) | (None, Some("npy")) => Self::Npy,
            (Some(signature::NPZ), _) => Self::Npz,
            (Some(signature::LAS), _) => Self::Las,
            (Some(signature::OBJ), _) => Self::Obj,
            (None, Some("obj")) if obj::has_vertex(start) => Self::Obj,
            (Some(signature::OFF), _) | (None, Some("off")) => Self::Off,
            (_, Some("fvecs")) => Self::Fvecs,
            (None, Some("xyz" | "xyzn" | "xyzrgb" | "pts" | "asc")) => Self::Xyz,
            (None | Some(signature::XLSX | signature::ZIP), _) => Self::Table,
            (Some(name), _) => {
                return Err(Error::new(format!(
                    "this is {name}, which knn does not read; \
                     it reads PLY, PCD, LAS, LAZ, OBJ, OFF, NPY, NPZ, fvecs and tables, plain or gzipped"
                )));
            }
        })
    }
}

/// An open file of points whose format is known.
pub struct PointFile {
    path: PathBuf,
    input: Input,
    format: Format,
    array: Option<String>,
}

impl PointFile {
    /// Opens a file and tells its format from its first bytes or, failing that, its extension.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            let mut input = Input::open(path)?;
            let format = Format::detect(path, input.peek(BLOCK)?)?;
            Ok(Self {
                path: path.to_owned(),
                input,
                format,
                array: None,
            })
        };
        open().map_err(|error| error.in_file(shown_name(path)))
    }

    /// Whether the file is a text table.
    pub fn is_table(&self) -> bool {
        matches!(self.format, Format::Xyz | Format::Table)
    }

    /// Names the array to read. Returns whether the file is an NPZ archive, as only those have any.
    pub fn select_array(&mut self, name: &str) -> bool {
        self.array = Some(name.to_owned());
        self.format == Format::Npz
    }

    /// Reads the points, taking `columns` as their coordinates, or else the format's default.
    pub fn read(self, options: &TableOptions, columns: Option<&Columns>) -> Result<Points> {
        let Self {
            path,
            input,
            format,
            array,
        } = self;
        match format {
            Format::Ply => ply::read(input.into_text(), columns),
            Format::Pcd => pcd::read(input.into_text(), columns),
            Format::Npy => npy::read(input, columns),
            Format::Npz => npz::read(input, &path, array.as_deref(), columns),
            Format::Las => las::read(input, columns),
            Format::Obj => obj::read(input.into_text(), columns),
            Format::Off => off::read(input.into_text(), columns),
            Format::Fvecs => fvecs::read(input, columns),
            Format::Xyz => read_xyz(input.into_text(), &path, options, columns),
            Format::Table => tabular::read(input, &path, options, columns, usize::MAX),
        }
        .map(|points| points.without(Missing::new(&options.missing).numbers()))
        .map_err(|error| error.in_file(shown_name(&path)))
    }
}

fn read_xyz(
    mut input: Input,
    path: &Path,
    options: &TableOptions,
    columns: Option<&Columns>,
) -> Result<Points> {
    if extension(path).as_deref() == Some("xyz")
        && options.skip_rows == 0
        && let Some(header) = atoms::Header::detect(input.first_lines()?, columns.is_some())?
    {
        return header.read(input, columns);
    }
    tabular::read(input, path, options, columns, 3)
}

/// The most columns that a binary file may declare.
const MOST_COLUMNS: u64 = 1 << 20;

fn check_width(width: u64) -> Result<usize> {
    if (1..=MOST_COLUMNS).contains(&width) {
        return Ok(width as usize);
    }
    Err(Error::new(format!(
        "the file declares {width} values for each point; the limits are 1 and {MOST_COLUMNS}"
    )))
}

/// What a message calls a column: its name or, if it has none, its number.
fn column_label(names: &[String], column: usize) -> String {
    let name = names.get(column).filter(|name| !name.is_empty());
    name.map_or_else(|| column.to_string(), quoted)
}

/// The error for an integer that no double equals.
fn would_round(value: impl Display, row: u64, column: &str) -> Error {
    Error::new(format!(
        "row {row}, column {column}: double precision would round the integer {value}; \
         subtract an offset from the column, or leave it out with --columns"
    ))
}

/// The chosen columns of an array, or else all of them.
fn pick_unnamed(columns: Option<&Columns>, width: usize) -> Result<Vec<usize>> {
    columns
        .filter(|columns| columns.applies_to(&[]))
        .map_or_else(
            || Ok((0..width).collect()),
            |columns| columns.resolve(width, &[]),
        )
}

/// The chosen fields of a record, or else x, y and, if there is one, z.
fn pick_named(columns: Option<&Columns>, names: &[String]) -> Result<Vec<usize>> {
    if let Some(columns) = columns.filter(|columns| columns.applies_to(names)) {
        return columns.resolve(names.len(), names);
    }
    let find = |axis| columns::find(names, axis);
    match (find("x")?, find("y")?, find("z")?) {
        (Some(x), Some(y), z) => Ok([x, y].into_iter().chain(z).collect()),
        _ => Err(Error::new(format!(
            "the points have no x and y; use --columns to pick among {}",
            columns::list(names)
        ))),
    }
}
