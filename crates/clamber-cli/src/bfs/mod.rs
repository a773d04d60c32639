//! `clamber bfs`.

mod lookup;
mod reading;
mod rows;

use std::ffi::OsString;
use std::path::PathBuf;

use clamber::{Graph, Visit};
use clamber_formats::{GraphFile, Vertices, quoted, shown_name};

use crate::devices::DeviceChoice;
use crate::failure::Result;
use crate::terminal;
use reading::Reading;
use rows::Rows;

const NO_PATH: u8 = 1;

const AFTER_HELP: &str = "\
Prints CSV with the columns vertex, distance and parent, ordered by distance and then by vertex.
Vertices are named as in the file, and distance counts edges. With --to, prints only one shortest
path, and exits 1 if there is none.

Examples:
  clamber bfs web.txt.gz --from 30 -o distances.csv
  clamber bfs friends.csv --undirected --from Ada --to Grace
  clamber bfs roads.gr --from 1 --from 9 --max-depth 3";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
pub struct Arguments {
    /// An edge or adjacency list as text or .xlsx, or a Matrix Market, METIS, DIMACS or SIF file.
    /// - is standard input
    graph: PathBuf,

    /// Start at this vertex. Repeat it to start at several
    #[arg(long, value_name = "V", required = true)]
    from: Vec<OsString>,

    /// Stop at this vertex and print a shortest path to it. Repeat it for the nearest of several
    #[arg(long, value_name = "V")]
    to: Vec<OsString>,

    /// Go no further than D edges from the start
    #[arg(long, value_name = "D", value_parser = parse_depth)]
    max_depth: Option<u32>,

    /// Follow each edge both ways
    #[arg(long)]
    undirected: bool,

    /// Follow each edge one way, even if a comment or a column calls it undirected
    #[arg(long, conflicts_with = "undirected")]
    directed: bool,

    /// Give each vertex the first of its possible parents, so that every run prints the same
    #[arg(long)]
    lowest_parents: bool,

    /// Write to FILE: with tabs if it ends in .tsv, else as CSV
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Put no apostrophe before a name that a spreadsheet would run as a formula
    #[arg(long)]
    exact_names: bool,

    #[command(flatten)]
    device: DeviceChoice,

    #[command(flatten, next_help_heading = "Reading the file")]
    reading: Reading,
}

fn parse_depth(text: &str) -> Result<u32, &'static str> {
    let depth: u128 = (text.parse()).map_err(|_| "expected a whole number, at least 0")?;
    // A larger depth limits nothing, since no graph is that deep.
    Ok(depth.try_into().unwrap_or(u32::MAX))
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    // Starting a driver is slow, so everything that can be checked without one comes first. Only
    // a device that the user names is sought before a large file is read.
    let rows = Rows::create(arguments)?;
    let named_device = (arguments.device.is_named())
        .then(|| arguments.device.open())
        .transpose()?;
    let GraphFile {
        vertices,
        edges,
        directed,
        ..
    } = reading::read(arguments)?;
    let file = shown_name(&arguments.graph);
    let sources = lookup::all(&vertices, "--from", &arguments.from, file)?;
    let goals = lookup::all(&vertices, "--to", &arguments.to, file)?;

    let device = named_device.map_or_else(|| arguments.device.open(), Ok)?;
    let spinner = terminal::spinner(format!("Searching on {:.40}", device.info().name));
    let graph = match directed {
        true => Graph::directed(&device, vertices.len(), &edges)?,
        false => Graph::undirected(&device, vertices.len(), &edges)?,
    };
    drop(edges);
    let mut search = graph.bfs(&sources).lowest_parents(arguments.lowest_parents);
    if let Some(depth) = arguments.max_depth {
        search = search.max_depth(depth);
    }

    if goals.is_empty() {
        let visits = search.run()?.visits()?;
        drop(spinner);
        let row = |visit: &Visit| (visit.vertex, visit.distance, visit.parent);
        rows.write(&vertices, visits.iter().map(row))?;
        return Ok(0);
    }
    let path = search.shortest_path(&goals)?.unwrap_or_default();
    drop(spinner);
    let parents = [None].into_iter().chain(path.iter().copied().map(Some));
    let steps = path.iter().zip(0..).zip(parents);
    let steps = steps.map(|((&vertex, distance), parent)| (vertex, distance, parent));
    rows.write(&vertices, steps)?;
    if path.is_empty() {
        let [from, to] = [sources, goals].map(|ends| describe(&vertices, &ends));
        terminal::note(no_path(&from, &to, arguments.max_depth, directed));
        return Ok(NO_PATH);
    }
    Ok(0)
}

fn describe(vertices: &Vertices, ends: &[u32]) -> String {
    match ends {
        [only] => quoted(vertices.name(*only)),
        _ => format!("any of {} vertices", ends.len()),
    }
}

fn no_path(from: &str, to: &str, max_depth: Option<u32>, directed: bool) -> String {
    let mut text = format!("there is no path from {from} to {to}");
    if let Some(depth) = max_depth {
        text += &format!(" within --max-depth {depth}");
    }
    if directed {
        text += "; edges lead one way only unless you pass --undirected";
    }
    text
}
