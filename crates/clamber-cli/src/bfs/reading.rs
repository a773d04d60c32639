//! The options that say how a graph's file is read.

use clamber_formats::{Columns, GraphFile, GraphFormat, GraphOptions, shown_name};
use clap::ValueEnum;

use super::Arguments;
use crate::failure::Result;
use crate::table_options::TableArguments;
use crate::terminal;

#[derive(clap::Args)]
pub struct Reading {
    /// The file's format [default: by its first lines, else by its extension]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// The columns in which an edge starts and ends, as in 1,2 or caller,callee
    /// [default: those named like source and target, else the first two]
    #[arg(long, value_name = "START,END", value_parser = parse_columns)]
    columns: Option<Columns>,

    /// Read an edge list's ids as whole numbers, so that 7, 007 and 7.0 are one, and refuse others
    #[arg(long)]
    numeric_ids: bool,

    /// Take every id as it is written, even NA, -1, or 7.0 beside 7
    #[arg(long, conflicts_with = "numeric_ids")]
    text_ids: bool,

    #[command(flatten)]
    table: TableArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(aliases = ["edge-list", "edgelist", "csv", "tsv", "snap"])]
    Edges,
    #[value(alias = "mtx")]
    MatrixMarket,
    Metis,
    Dimacs,
    Adjlist,
    Sif,
    /// Row i holds the neighbours of vertex i, padded with -1
    #[value(alias = "neighbors")]
    Neighbours,
    /// An adjacency matrix as a table
    Matrix,
}

fn parse_columns(list: &str) -> Result<Columns, &'static str> {
    let columns = list.parse().ok().filter(|_| list.split(',').count() == 2);
    columns.ok_or("expected two columns by number or by name, such as 1,2 or caller,callee")
}

/// Reads the graph, and passes on the reader's notes.
pub fn read(arguments: &Arguments) -> Result<GraphFile> {
    let reading = &arguments.reading;
    let asked_for = arguments.from.iter().chain(&arguments.to);
    let options = GraphOptions {
        format: reading.format.map(|format| match format {
            Format::Edges => GraphFormat::Edges,
            Format::MatrixMarket => GraphFormat::MatrixMarket,
            Format::Metis => GraphFormat::Metis,
            Format::Dimacs => GraphFormat::Dimacs,
            Format::Adjlist => GraphFormat::Adjacency,
            Format::Sif => GraphFormat::Sif,
            Format::Neighbours => GraphFormat::Neighbours,
            Format::Matrix => GraphFormat::Matrix,
        }),
        directed: (arguments.directed || arguments.undirected).then_some(arguments.directed),
        table: reading.table.options(),
        columns: reading.columns.clone(),
        text_ids: reading.text_ids,
        numeric_ids: reading.numeric_ids,
        keep: (asked_for.map(|name| super::lookup::bytes(name).to_vec())).collect(),
    };
    let path = shown_name(&arguments.graph).display();
    let spinner = terminal::spinner(format!("Reading {path}"));
    let graph = GraphFile::read(&arguments.graph, &options)?;
    drop(spinner);
    for note in &graph.notes {
        terminal::note(format_args!("{path}: {note}"));
    }
    Ok(graph)
}
