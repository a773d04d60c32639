//! Reading the points and the queries, and checking them against the arguments.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use clamber_formats::{Columns, Coordinates, PointFile, Points, TableOptions, shown_name};

use super::{Arguments, Method, metric};
use crate::failure::{Failure, Result};
use crate::terminal;

const MOST_TREE_DIMENSIONS: usize = 1024;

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
        let for_any = TableOptions {
            missing: arguments.reading.options().missing,
            ..TableOptions::default()
        };
        if !tables.0 && tables.1 != Some(true) && arguments.reading.options() != for_any {
            let cause = "--header, --separator, --skip-rows and the like are only for tables";
            return Err(Failure::Input(cause.to_owned()));
        }
        let (point_columns, query_columns) = match (&arguments.query_columns, tables) {
            (Some(query_columns), _) => (columns, Some(query_columns)),
            (None, (true, Some(false))) => (columns, by_name.as_ref()),
            (None, (false, Some(true))) => (by_name.as_ref(), columns),
            (None, _) => (columns, columns),
        };

        let mut points = read_file(point_file, &arguments.points, point_columns, arguments)?;
        let finite = count_finite(&points, &arguments.points, "points");
        check_points(arguments, &points, finite)
            .map_err(|cause| Failure::Input(format!("{}: {cause}", arguments.points.display())))?;

        let Some((file, path)) = query_file.zip(arguments.queries.as_deref()) else {
            metric::prepare(&mut [(&mut points, &arguments.points)], arguments)?;
            return Ok(Self {
                points,
                queries: None,
            });
        };
        let mut queries = read_file(file, path, query_columns, arguments)?;
        let mut files = [(&mut points, &*arguments.points), (&mut queries, path)];
        metric::prepare(&mut files, arguments)?;
        match_queries(
            (&points, &arguments.points),
            (&mut queries, path),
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

fn read_file(
    file: PointFile,
    path: &Path,
    columns: Option<&Columns>,
    arguments: &Arguments,
) -> Result<Points> {
    let path = shown_name(path);
    let spinner = terminal::spinner(format!("Reading {}", path.display()));
    let points = file.read(&arguments.reading.options(), columns)?;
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
            "{}: skipped {} of {rows} {what} with a missing or non-finite coordinate; \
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

/// Puts the queries' coordinates in the order of the points', where both have the same names.
fn match_queries(
    (points, points_path): (&Points, &Path),
    (queries, queries_path): (&mut Points, &Path),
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
    let [ours, theirs] = [&points.names, &queries.names]
        .map(|names| Vec::from_iter(names.iter().map(|name| name.to_lowercase())));
    if were_paired_by_user || ours == theirs {
        return Ok(());
    }
    let places = HashMap::<_, _>::from_iter(theirs.iter().zip(0..));
    let order = Vec::from_iter(ours.iter().map(|name| places.get(name).copied()));
    if (0..)
        .zip(&order)
        .all(|(at, place)| place.is_none_or(|it| it == at))
    {
        return Ok(());
    }
    let order = Vec::from_iter(order.into_iter().flatten());
    if HashSet::<_>::from_iter(&order).len() < points.dimensions {
        return Err(Failure::Input(format!(
            "{queries_path}: only some columns have the names of those in {points_path}, and in \
             other places; pair them with --columns and --query-columns"
        )));
    }
    match &mut queries.coordinates {
        Coordinates::F32(values) => reorder(values, &order),
        Coordinates::F64(values) => reorder(values, &order),
    }
    Ok(())
}

fn reorder<T: Copy>(values: &mut [T], order: &[usize]) {
    let mut copy = Vec::new();
    for point in values.chunks_exact_mut(order.len()) {
        copy.clear();
        copy.extend(order.iter().map(|&place| point[place]));
        point.copy_from_slice(&copy);
    }
}
