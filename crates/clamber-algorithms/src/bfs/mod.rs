//! Breadth-first search.
//!
//! A `graph` holds its adjacency `lists`. A `search` borrows one of its `workspace`s, which runs
//! the kernels that fill in the `visited` state, and a `tree` reads that.

mod error;
mod graph;
mod lists;
mod search;
mod tree;
mod visited;
mod workspace;

pub use error::GraphError;
pub use graph::Graph;
pub use search::Bfs;
pub use tree::{BfsTree, Visit};

/// The distance of a vertex that a search did not reach.
pub const UNREACHED: u32 = u32::MAX;

/// The parent of a source, and of a vertex that a search did not reach.
pub const NO_PARENT: u32 = u32::MAX;
