//! `clamber knn`.

mod axes;
mod globe;
mod inputs;
mod metric;
mod precision;
mod results;
mod search;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clamber::{KnnMethod, KnnMetric, KnnOptions};
use clamber_formats::Columns;
use clap::{ArgGroup, ValueEnum};

use crate::devices::DeviceChoices;
use crate::failure::{Failure, Result};
use crate::table_options::TableArguments;
use globe::Angles;
use inputs::Inputs;
use metric::Metric;
use precision::{Clouds, Narrowing};
use results::{Destination, Layout};
use search::Search;

const AFTER_HELP: &str = "\
Prints CSV with the columns query, rank, index and distance. Rows and ranks count from 0,
and ties go to the lower index.

Examples:
  clamber knn cloud.ply -k 8
  clamber knn base.fvecs --queries queries.fvecs -k 10 -o neighbours.npz
  clamber knn survey.csv --columns x,y,z --radius 0.5
  clamber knn embeddings.npy -k 10 --metric cosine
  clamber knn atoms.xyz --box-size 25 --radius 1.2 --pairs";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
#[command(group(ArgGroup::new("extent").args(["k", "radius"]).required(true).multiple(true)))]
pub struct Arguments {
    /// The points to search: PLY, PCD, LAS, LAZ, OBJ, OFF, XYZ, NPY, NPZ, fvecs or a table, gzipped or not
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

    /// With --radius, list each pair of points once, as first, second and distance
    #[arg(long, requires = "radius", conflicts_with_all = ["k", "queries"])]
    pairs: bool,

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

    /// The unit of latitudes and longitudes [default: what the header or the numbers show]
    #[arg(long, value_enum, value_name = "UNIT")]
    angles: Option<Angles>,

    /// Wrap space around a box from the origin, with one side for all axes or one for each, as in
    /// 10,10,25: in the order of --columns, else x, y, z, else the file's. A side of 0 does not wrap
    #[arg(long, value_name = "SIDES", value_delimiter = ',')]
    box_size: Option<Vec<f64>>,

    /// How to search; every method is exact
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    method: Method,

    #[command(flatten)]
    devices: DeviceChoices,

    #[command(flatten)]
    reading: TableArguments,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Choose by the shape of the data
    Auto,
    /// A spatial index, for points that fill few of their up to 1,024 dimensions
    Tree,
    /// Compare every query with every point
    #[value(alias = "brute")]
    BruteForce,
}

fn parse_radius(text: &str) -> Result<f64, &'static str> {
    let radius = text.parse().ok().filter(|radius: &f64| radius.is_finite());
    radius.ok_or("the radius must be a finite number")
}

impl Arguments {
    fn metric(&self) -> KnnMetric {
        self.metric.map(KnnMetric::from).unwrap_or_default()
    }

    /// Refuses options that do not suit the metric.
    fn check(&self) -> Result<()> {
        let metric = self.metric();
        let cause = if self.radius.is_some_and(|it| it < 0.0) && metric != KnnMetric::InnerProduct {
            "--radius must be at least 0, except with --metric inner-product"
        } else if self.angles.is_some() && metric != KnnMetric::Haversine {
            "--angles is only for --metric haversine"
        } else if self.box_size.is_some() && metric != KnnMetric::Euclidean {
            "--box-size is only for --metric euclidean"
        } else {
            return Ok(());
        };
        Err(Failure::Input(cause.to_owned()))
    }

    /// `names` are those of the points' coordinates.
    fn options(&self, names: &[String]) -> KnnOptions {
        let mut options = KnnOptions::new().metric(self.metric());
        if let Some(sides) = &self.box_size {
            let by_name = axes::in_column_order(sides, names).filter(|_| self.columns.is_none());
            options = options.box_size(by_name.as_ref().unwrap_or(sides));
        }
        match self.method {
            Method::Auto => options,
            Method::Tree => options.method(KnnMethod::Tree),
            Method::BruteForce => options.method(KnnMethod::BruteForce),
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // Starting a driver is slow, so everything that can be checked without one comes first.
    arguments.check()?;
    let files: Vec<&Path> = [Some(&*arguments.points), arguments.queries.as_deref()]
        .into_iter()
        .flatten()
        .collect();
    let destination = Destination::create(arguments.output.as_deref(), &files)?;
    let inputs = Inputs::read(arguments)?;
    let dimensions = inputs.points.dimensions;
    let options = arguments.options(&inputs.points.names);

    let devices = arguments.devices.open()?;
    let narrowing = match (arguments.metric(), &arguments.box_size) {
        _ if devices.iter().all(|device| device.info().has_doubles) => None,
        (_, Some(_)) => Some(Narrowing::Down),
        (KnnMetric::Euclidean, None) => Some(Narrowing::Recentred),
        _ => Some(Narrowing::Nearest),
    };
    let clouds = Clouds::new(inputs, narrowing)?;
    let search = Search {
        devices,
        options,
        dimensions,
        layout: match arguments.k {
            Some(k) => Layout::Nearest(k.get()),
            None if arguments.pairs => Layout::Pairs,
            None => Layout::Ragged,
        },
        radius: arguments.radius,
    };
    match clouds {
        Clouds::Single(pair) => search.run(&pair, destination),
        Clouds::Double(pair) => search.run(&pair, destination),
    }
}
