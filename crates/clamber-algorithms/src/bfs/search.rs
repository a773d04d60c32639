//! Describing a search, and starting it.

use std::fmt;

use super::graph::PooledWorkspace;
use super::workspace::{Report, Request};
use super::{BfsTree, Graph, GraphError};

/// A breadth-first search that has not run yet. [`Graph::bfs`] makes one.
#[must_use = "a search does nothing until `run` or `shortest_path` is called"]
pub struct Bfs<'a> {
    graph: &'a Graph,
    sources: Vec<u32>,
    max_depth: u32,
    lowest_parents: bool,
    is_cancelled: Box<dyn FnMut() -> bool + 'a>,
}

impl<'a> Bfs<'a> {
    pub(super) fn new(graph: &'a Graph, sources: &[u32]) -> Self {
        Self {
            graph,
            sources: distinct(sources),
            max_depth: u32::MAX,
            lowest_parents: false,
            is_cancelled: Box::new(|| false),
        }
    }

    /// Reaches no vertex that is more than `depth` edges from the sources.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.max_depth = depth;
        self
    }

    /// Makes the result the same on every run and device: each parent is the lowest-numbered vertex
    /// that could be, and a path ends at the lowest-numbered of the nearest goals.
    ///
    /// This costs a pass over the reached vertices, and a path is searched from one end only.
    pub fn lowest_parents(mut self, lowest: bool) -> Self {
        self.lowest_parents = lowest;
        self
    }

    /// Calls `test` on this thread as the search starts, and then every few milliseconds or after
    /// a few levels. If it returns true, the search ends with [`GraphError::Cancelled`].
    pub fn cancel_if(mut self, test: impl FnMut() -> bool + 'a) -> Self {
        self.is_cancelled = Box::new(test);
        self
    }

    /// Finds the distance and a parent of every vertex that the sources lead to.
    pub fn run(mut self) -> Result<BfsTree, GraphError> {
        self.check("source", &self.sources)?;
        let (mut workspace, report) = self.search(None)?;
        if self.lowest_parents {
            workspace
                .source
                .lower_parents(&self.graph.0, report.source)?;
        }
        Ok(BfsTree::new(workspace, report.source))
    }

    /// Finds a shortest path from any source to any of `goals`, with both ends, or `None`.
    ///
    /// The search stops at the first goal, and works back from the goals whenever that is less work.
    pub fn shortest_path(mut self, goals: &[u32]) -> Result<Option<Vec<u32>>, GraphError> {
        let goals = distinct(goals);
        self.check("source", &self.sources)?;
        self.check("goal", &goals)?;
        let is_source = |goal: &&u32| self.sources.binary_search(goal).is_ok();
        if let Some(&both) = goals.iter().find(is_source) {
            return Ok(Some(vec![both]));
        }
        let (mut workspace, report) = self.search(Some(&goals))?;
        let Some(meeting) = report.meeting() else {
            return Ok(None);
        };
        let graph = &self.graph.0;
        if self.lowest_parents {
            workspace.source.lower_parents(graph, report.source)?;
        } else if let Some(path) = report.path() {
            return Ok(Some(path.to_vec()));
        }
        let levels = [report.source.level, report.goal.level];
        Ok(Some(workspace.source.path(
            graph,
            &workspace.goal,
            meeting,
            levels,
        )?))
    }

    fn check(&self, what: &'static str, ascending: &[u32]) -> Result<(), GraphError> {
        let highest = ascending.last();
        highest.map_or(Ok(()), |&vertex| self.graph.0.check_vertex(what, vertex))
    }

    fn search(&mut self, goals: Option<&[u32]>) -> Result<(PooledWorkspace, Report), GraphError> {
        let request = Request {
            sources: &self.sources,
            goals,
            max_depth: self.max_depth,
            is_repeatable: self.lowest_parents,
        };
        let mut workspace = PooledWorkspace::new(self.graph)?;
        let report = workspace.search(&self.graph.0, &request, &mut self.is_cancelled)?;
        Ok((workspace, report))
    }
}

fn distinct(vertices: &[u32]) -> Vec<u32> {
    let mut vertices = vertices.to_vec();
    vertices.sort_unstable();
    vertices.dedup();
    vertices
}

impl fmt::Debug for Bfs<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Bfs")
            .field("sources", &self.sources)
            .field("max_depth", &self.max_depth)
            .field("lowest_parents", &self.lowest_parents)
            .finish_non_exhaustive()
    }
}
