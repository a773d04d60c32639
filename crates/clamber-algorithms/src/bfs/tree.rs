//! The result of a search without goals.

use std::fmt;

use clamber_runtime::Buffer;

use super::graph::PooledWorkspace;
use super::visited::Extent;
use super::{GraphError, UNREACHED};

/// A vertex that a search reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit {
    /// Its number.
    pub vertex: u32,
    /// The fewest edges from a source.
    pub distance: u32,
    /// The vertex before it on a shortest path. A source has none.
    pub parent: Option<u32>,
}

/// The distances and parents that [`Bfs::run`](crate::Bfs::run) found, on the device.
///
/// Dropping it lets the graph's next search reuse its memory, and clear only what this one reached.
pub struct BfsTree {
    workspace: PooledWorkspace,
    extent: Extent,
}

impl BfsTree {
    pub(super) fn new(workspace: PooledWorkspace, extent: Extent) -> Self {
        Self { workspace, extent }
    }

    /// How many vertices were reached, the sources among them.
    pub fn reached_count(&self) -> usize {
        self.extent.reached()
    }

    /// For each vertex, the fewest edges from a source, or [`UNREACHED`].
    pub fn distances(&self) -> &Buffer<u32> {
        &self.workspace.source.distances
    }

    /// For each vertex, the one before it on a shortest path, or [`NO_PARENT`](crate::NO_PARENT).
    pub fn parents(&self) -> &Buffer<u32> {
        &self.workspace.source.parents
    }

    /// Downloads the reached vertices alone, ordered by distance and then by number.
    pub fn visits(&self) -> Result<Vec<Visit>, GraphError> {
        Ok(self
            .workspace
            .source
            .visits(&self.workspace.graph.0, self.extent)?)
    }

    /// A shortest path from a source to `goal`, with both ends, or `None` if it was not reached.
    pub fn path_to(&self, goal: u32) -> Result<Option<Vec<u32>>, GraphError> {
        let (graph, visited) = (&self.workspace.graph.0, &self.workspace.source);
        graph.check_vertex("goal", goal)?;
        Ok(match visited.distances.get(goal as usize)? {
            UNREACHED => None,
            distance => Some(visited.path(graph, visited, goal, [distance, 0])?),
        })
    }
}

impl fmt::Debug for BfsTree {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("BfsTree")
            .field("reached", &self.reached_count())
            .finish_non_exhaustive()
    }
}
