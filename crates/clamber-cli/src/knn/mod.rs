//! `clamber knn`.

mod inputs;
mod metric;
mod precision;
mod results;
mod search;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clamber::{KnnMethod, KnnOptions};
use clamber_formats::Columns;
use clap::{ArgGroup, ValueEnum};

use crate::devices::DeviceChoice;
use crate::failure::Result;
use crate::table_options::TableArguments;
use inputs::Inputs;
use metric::Metric;
use precision::Clouds;
use results::Destination;
use search::Search;

const AFTER_HELP: &str = "\
Prints CSV with the columns query, rank, index and distance. Rows and ranks count from 0,
and ties go to the lower index.

Examples:
  clamber knn cloud.ply -k 8
  clamber knn base.fvecs --queries queries.fvecs -k 10 -o neighbours.npz
  clamber knn survey.csv --columns x,y,z --radius 0.5";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
#[command(group(ArgGroup::new("extent").args(["k", "radius"]).required(true).multiple(true)))]
pub struct Arguments {
    /// The points to search: PLY, PCD, LAS, LAZ, OBJ, OFF, NPY, NPZ, fvecs or a table, gzipped or not
    points: PathBuf,

    /// The points to find neighbours for [default: every point, which then finds itself]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,

    /// Find the K nearest points; with --radius, at most K
    #[arg(short, value_parser = crate::values::count)]
    k: Option<NonZeroUsize>,

    /// Find the points at a distance of R or less
    #[arg(long, value_name = "R", value_parser = parse_radius)]
    radius: Option<f64>,

    /// The columns that hold the coordinates, as in 0,1,2 or x,y,z or 1-128
    /// [default: those named x, y and z, else all but ids; of .xyz, the first three]
    #[arg(long, value_name = "LIST")]
    columns: Option<Columns>,

    /// The same for the queries, if theirs differ
    #[arg(long, value_name = "LIST", requires = "queries")]
    query_columns: Option<Columns>,

    /// The array of an NPZ archive that holds the points [default: the only one that could]
    #[arg(long, value_name = "NAME")]
    array: Option<String>,

    /// The same for the queries, if theirs differs
    #[arg(long, value_name = "NAME", requires = "queries")]
    query_array: Option<String>,

    /// Write to FILE: NumPy arrays if it ends in .npz, tabs if in .tsv, else CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// How distance is measured [default: euclidean, unless the columns are latitude and longitude]
    #[arg(long, value_enum)]
    metric: Option<Metric>,

    /// How to search; every method is exact
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,

    #[command(flatten)]
    device: DeviceChoice,

    #[command(flatten)]
    reading: TableArguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Choose by the shape of the data
    Auto,
    /// A spatial index, for up to 8 dimensions
    Tree,
    /// Compare every query with every point
    #[value(alias = "brute")]
    BruteForce,
}

fn parse_radius(text: &str) -> Result<f64, &'static str> {
    let radius = text
        .parse()
        .ok()
        .filter(|radius: &f64| radius.is_finite() && *radius >= 0.0);
    radius.ok_or("the radius must be a finite number, at least 0")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // Starting a driver is slow, so everything that can be checked without one comes first.
    let files: Vec<&Path> = [Some(&*arguments.points), arguments.queries.as_deref()]
        .into_iter()
        .flatten()
        .collect();
    let destination = Destination::create(arguments.output.as_deref(), &files)?;
    let inputs = Inputs::read(arguments)?;
    let dimensions = inputs.points.dimensions;

    let device = arguments.device.open()?;
    let options = match arguments.method {
        Method::Auto => KnnOptions::new(),
        Method::Tree => KnnOptions::new().method(KnnMethod::Tree),
        Method::BruteForce => KnnOptions::new().method(KnnMethod::BruteForce),
    };
    let clouds = Clouds::new(inputs, device.info().has_doubles)?;
    let k = arguments.k.map(NonZeroUsize::get);
    let search = Search {
        device,
        options,
        dimensions,
        k,
        radius: arguments.radius,
        metric: arguments.metric.unwrap_or(Metric::Euclidean),
    };
    match clouds {
        Clouds::Single(pair) => search.run(&pair, destination),
        Clouds::Double(pair) => search.run(&pair, destination),
    }
}
