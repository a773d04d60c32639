//! Reading the points and the queries, and checking them against the arguments.

use std::path::Path;

use clamber_formats::{Columns, PointFile, Points};

use super::{Arguments, Method};
use crate::failure::{Failure, Result};
use crate::terminal;

const MOST_TREE_DIMENSIONS: usize = 8;

pub struct Inputs {
    pub points: Points,
    /// Of the same dimension as `points`.
    pub queries: Option<Points>,
}

impl Inputs {
    pub fn read(arguments: &Arguments) -> Result<Self> {
        let mut point_file = PointFile::open(&arguments.points)?;
        let mut query_file = arguments
            .queries
            .as_deref()
            .map(PointFile::open)
            .transpose()?;
        select_arrays(arguments, &mut point_file, query_file.as_mut())?;
        let columns = arguments.columns.as_ref();
        // Beside a table, `--columns 1,2,3` is not meant for the properties of a PLY file.
        let by_name = columns.map(Columns::only_if_named);
        let tables = (
            point_file.is_table(),
            query_file.as_ref().map(PointFile::is_table),
        );
        let (point_columns, query_columns) = match (&arguments.query_columns, tables) {
            (Some(query_columns), _) => (columns, Some(query_columns)),
            (None, (true, Some(false))) => (columns, by_name.as_ref()),
            (None, (false, Some(true))) => (by_name.as_ref(), columns),
            (None, _) => (columns, columns),
        };

        let points = read_file(point_file, &arguments.points, point_columns)?;
        let finite = count_finite(&points, &arguments.points, "points");
        check_points(arguments, &points, finite)
            .map_err(|cause| Failure::Input(format!("{}: {cause}", arguments.points.display())))?;

        let Some((file, path)) = query_file.zip(arguments.queries.as_deref()) else {
            return Ok(Self {
                points,
                queries: None,
            });
        };
        let queries = read_file(file, path, query_columns)?;
        check_queries(
            (&points, &arguments.points),
            (&queries, path),
            arguments.query_columns.is_some(),
        )?;
        count_finite(&queries, path, "queries");
        Ok(Self {
            points,
            queries: Some(queries),
        })
    }
}

/// `--array` names the array of each file that is an archive, but `--query-array` goes first.
fn select_arrays(
    arguments: &Arguments,
    points: &mut PointFile,
    mut queries: Option<&mut PointFile>,
) -> Result<()> {
    let select = |file: Option<&mut PointFile>, name| file.is_some_and(|it| it.select_array(name));
    let unused = |option| Err(Failure::Input(format!("{option} is only for NPZ archives")));
    if let Some(name) = &arguments.query_array
        && !select(queries.take(), name)
    {
        return unused("--query-array");
    }
    match &arguments.array {
        Some(name) if !(select(Some(points), name) | select(queries, name)) => unused("--array"),
        _ => Ok(()),
    }
}

fn read_file(file: PointFile, path: &Path, columns: Option<&Columns>) -> Result<Points> {
    let spinner = terminal::spinner(format!("Reading {}", path.display()));
    let points = file.read(columns)?;
    drop(spinner);
    for note in &points.notes {
        terminal::note(format_args!("{}: {note}", path.display()));
    }
    Ok(points)
}

/// The number of finite rows, with a note if there are others.
fn count_finite(points: &Points, path: &Path, what: &str) -> usize {
    let (rows, finite) = (points.rows(), points.finite_rows());
    if finite < rows {
        terminal::note(format_args!(
            "{}: skipped {} of {rows} {what} with a non-finite coordinate (NaN or infinity); \
             the others keep their row numbers",
            path.display(),
            rows - finite
        ));
    }
    finite
}

fn check_points(arguments: &Arguments, points: &Points, finite: usize) -> Result<(), String> {
    let qualifier = if finite < points.rows() {
        "finite "
    } else {
        ""
    };
    let dimensions = points.dimensions;
    match arguments.k {
        _ if finite == 0 => Err(format!("the file holds no {qualifier}points")),
        Some(k) if k.get() > finite => Err(format!(
            "k is {k}, but the number of {qualifier}points is only {finite}"
        )),
        _ if arguments.method == Method::Tree && dimensions > MOST_TREE_DIMENSIONS => Err(format!(
            "the points have {dimensions} dimensions, \
             but --method tree takes at most {MOST_TREE_DIMENSIONS}"
        )),
        _ => Ok(()),
    }
}

fn check_queries(
    (points, points_path): (&Points, &Path),
    (queries, queries_path): (&Points, &Path),
    were_paired_by_user: bool,
) -> Result<()> {
    let (points_path, queries_path) = (points_path.display(), queries_path.display());
    if queries.dimensions != points.dimensions {
        return Err(Failure::Input(format!(
            "{queries_path}: the queries have {} dimensions, but the points in {points_path} \
             have {}; pick matching columns with --columns and --query-columns",
            queries.dimensions, points.dimensions
        )));
    }
    if !were_paired_by_user && is_reordering(&points.names, &queries.names) {
        return Err(Failure::Input(format!(
            "{queries_path}: the columns have the same names as in {points_path}, but another \
             order; list them by name with --columns"
        )));
    }
    Ok(())
}

fn is_reordering(first: &[String], second: &[String]) -> bool {
    let [mut first, mut second] = [first, second].map(|names| {
        names
            .iter()
            .map(|name| name.to_lowercase())
            .collect::<Vec<_>>()
    });
    let differ = first != second;
    first.sort();
    second.sort();
    differ && first == second
}
