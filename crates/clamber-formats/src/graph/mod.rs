//! Graphs, as edges between vertices numbered from 0.

mod adjacency;
mod bulk;
mod claims;
mod declared;
mod dimacs;
mod edge_list;
mod edges;
mod format;
mod id;
mod matrix;
mod matrix_market;
mod metis;
mod names;
mod numbering;
mod shape;
mod vertices;

use std::path::Path;

use crate::columns::Columns;
use crate::error::{Error, Result};
use crate::input::{BLOCK, Input, extension, shown_name};
use crate::table::{Content, Separator, Source, Table, TableOptions};
use adjacency::Grounds;
use claims::Claims;
pub use format::GraphFormat;
pub use vertices::Vertices;

/// The most vertices that a graph may have or declare. Both limits are those of the search.
const MOST_VERTICES: u64 = i32::MAX as u64;

/// The most arcs that a graph may have or declare. An undirected edge is two.
const MOST_ARCS: u64 = (1 << 32) - (1 << 20);

/// What a user may say about a graph's file. The default is to tell everything from the file.
#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    /// The file's format.
    pub format: Option<GraphFormat>,
    /// Whether edges lead only one way, whatever the file says.
    pub directed: Option<bool>,
    /// How a file is read that is a table.
    pub table: TableOptions,
    /// An edge list's two columns: where edges start, and where they end.
    pub columns: Option<Columns>,
    /// Whether every id is a vertex as it is written, even `NA`, -1, or `7.0` beside `7`.
    pub text_ids: bool,
    /// Whether an edge list's ids must be whole numbers, so that `7`, `007` and `7.0` are one.
    pub numeric_ids: bool,
    /// The vertices that the user asks for. One that a header declares gets a number only if it has
    /// an edge or is named here.
    pub keep: Vec<Vec<u8>>,
}

impl GraphOptions {
    /// Whether the user asks for a vertex with this name.
    fn names(&self, id: &[u8]) -> bool {
        self.keep.iter().any(|name| name == id)
    }
}

/// The graph in a file.
#[derive(Clone, Debug)]
pub struct GraphFile {
    /// The name of each vertex.
    pub vertices: Vertices,
    /// In the file's order, self-loops and repeats included.
    pub edges: Vec<[u32; 2]>,
    /// If not, each edge also leads back.
    pub directed: bool,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl GraphFile {
    /// Reads a file in any [`GraphFormat`], gzipped or not. `-` is standard input.
    pub fn read(path: &Path, options: &GraphOptions) -> Result<Self> {
        read(path, options).map_err(|error| error.in_file(shown_name(path)))
    }
}

fn read(path: &Path, options: &GraphOptions) -> Result<GraphFile> {
    let mut source = Source::new(Input::open(path)?, path, &options.table)?;
    source.uncalculated.check_all()?;
    let announced = GraphFormat::of_content(source.input.peek(BLOCK)?);
    if options.format.or(announced).is_none() {
        source.check_is_table(path)?;
    }
    if options.format.is_none() && extension(path).as_deref() == Some("lgl") {
        return Err(Error::new(
            "this is LGL, which is not read; export the graph as an edge list",
        ));
    }
    let start = source.input.peek(BLOCK)?;
    let describes_edges = options.columns.is_some() || options.table.header.is_some();
    let describes_table = describes_edges || options.table.separator.is_some();
    let is_from_networkx = options.format.is_none() && claims::is_from_networkx(start);
    // A format that the file does not announce comes with its grounds, for when it proves wrong.
    let (format, grounds) = match (options.format.or(announced), GraphFormat::of_name(path)) {
        (Some(format), _) => (format, None),
        (_, Some(format)) if format.has_header() || !describes_edges => {
            (format, Some("of its name"))
        }
        _ if describes_edges => (GraphFormat::Edges, None),
        _ if is_from_networkx => (GraphFormat::Adjacency, None),
        _ if format::is_sif(start) => (GraphFormat::Sif, Some("of its second column")),
        _ if !describes_table && metis::is_likely(start) => {
            (GraphFormat::Metis, Some("its lines vary in length"))
        }
        _ => (GraphFormat::Edges, None),
    };
    let for_any = TableOptions {
        skip_rows: options.table.skip_rows,
        ..TableOptions::default()
    };
    let graph = match format {
        _ if options.columns.is_some() && format != GraphFormat::Edges => Err(Error::new(format!(
            "--columns is for edge lists, not for {format}"
        ))),
        _ if format.has_header() && options.table != for_any => Err(Error::new(format!(
            "--header, --separator, --missing and the like are for tables, not for {format}"
        ))),
        GraphFormat::MatrixMarket => matrix_market::read(source.input, options),
        GraphFormat::Metis => metis::read(source.input, options),
        GraphFormat::Dimacs => dimacs::read(source.input, options),
        _ => read_table(source, format, is_from_networkx, options),
    };
    graph.map_err(|error| match grounds {
        None => error,
        Some(grounds) => error.with_remark(format_args!(
            "read as {format} because {grounds}; for an edge list, pass --format edges"
        )),
    })
}

fn read_table(
    mut source: Source,
    format: GraphFormat,
    is_from_networkx: bool,
    options: &GraphOptions,
) -> Result<GraphFile> {
    let (start, skipped) = (std::mem::take(&mut source.start), source.input.line());
    let mut options = options.clone();
    if format == GraphFormat::Sif {
        // Names may hold spaces if the file has tabs.
        let separator = if start.contains(&b'\t') {
            Separator::Tab
        } else {
            Separator::Whitespace
        };
        source.separator.get_or_insert(separator);
    }
    let content = Content {
        sought: &options
            .columns
            .as_ref()
            .map(Columns::names)
            .unwrap_or_default(),
        names_ends: Some(edge_list::are_named),
        has_lists: !matches!(format, GraphFormat::Edges | GraphFormat::Matrix),
    };
    let mut table = Table::new(source, &options.table, content)?;
    let Some(first) = table.layout.rows.first() else {
        return Err(table.no_rows());
    };
    let claims = Claims::of(&start, skipped, first.line);
    options.directed = claims.direction(&options)?;
    let graph = match format {
        GraphFormat::Edges => edge_list::read(table, &options),
        GraphFormat::Matrix => matrix::read(table, &options),
        _ if is_from_networkx => adjacency::read(table, format, Grounds::NetworkX, &options),
        _ => adjacency::read(table, format, Grounds::Stated, &options),
    }?;
    claims.check(&graph).map(|()| graph)
}
