//! A graph on the device.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use clamber_runtime::{Buffer, Device, Result};

use super::error::{MAX_ARCS, MAX_VERTICES, within_limit};
use super::lists::{Arcs, Lists};
use super::workspace::Workspace;
use super::{Bfs, GraphError};
use crate::Engine;

/// Idle workspaces that a graph keeps. Two serve a loop that holds one result while it gets the next.
const SPARE_WORKSPACES: usize = 2;

/// A graph that stays on the device for any number of [searches](Self::bfs).
///
/// Vertices are numbered from 0. Self-loops and repeated edges are dropped. Clones share the graph,
/// and several threads may search it at once.
#[derive(Clone)]
pub struct Graph(pub(super) Arc<DeviceGraph>);

pub(super) struct DeviceGraph {
    pub engine: Engine,
    pub vertices: usize,
    pub out_lists: Lists,
    /// An undirected graph's lists serve both ways.
    reversed: Option<Lists>,
    spare: Mutex<Vec<Workspace>>,
}

impl Graph {
    /// A graph in which each edge `[u, v]` leads from `u` to `v`.
    pub fn directed(
        device: &Device,
        vertices: usize,
        edges: &[[u32; 2]],
    ) -> Result<Self, GraphError> {
        Engine::new(device).graph(vertices, edges, true)
    }

    /// A graph in which each edge leads both ways.
    pub fn undirected(
        device: &Device,
        vertices: usize,
        edges: &[[u32; 2]],
    ) -> Result<Self, GraphError> {
        Engine::new(device).graph(vertices, edges, false)
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.0.vertices
    }

    /// The number of distinct edges, without self-loops.
    pub fn edge_count(&self) -> usize {
        self.0.out_lists.arcs / if self.is_directed() { 1 } else { 2 }
    }

    /// Whether the edges lead one way.
    pub fn is_directed(&self) -> bool {
        self.0.reversed.is_some()
    }

    /// Describes a breadth-first search from all of `sources` at once.
    pub fn bfs<'a>(&'a self, sources: &[u32]) -> Bfs<'a> {
        Bfs::new(self, sources)
    }
}

fn check_size(vertices: usize, edges: usize, is_directed: bool) -> Result<(), GraphError> {
    within_limit("vertices", vertices, MAX_VERTICES)?;
    match is_directed {
        true => within_limit("directed edges", edges, MAX_ARCS),
        false => within_limit("undirected edges", edges, MAX_ARCS / 2),
    }
}

impl Engine {
    /// See [`Graph::directed`] and [`Graph::undirected`].
    pub fn graph(
        &self,
        vertices: usize,
        edges: &[[u32; 2]],
        is_directed: bool,
    ) -> Result<Graph, GraphError> {
        check_size(vertices, edges.len(), is_directed)?;
        let is_bad = |&[tail, head]: &[u32; 2]| tail.max(head) as usize >= vertices;
        if let Some(index) = edges.iter().position(is_bad) {
            return Err(GraphError::BadEdge {
                index,
                edge: edges[index],
                vertices,
            });
        }
        let edges = self.device.upload(edges.as_flattened())?;
        self.checked_graph(vertices, &edges, is_directed)
    }

    /// As [`Self::graph`], from pairs of ends that are on the device already.
    pub fn graph_from_buffer(
        &self,
        vertices: usize,
        edges: &Buffer<u32>,
        is_directed: bool,
    ) -> Result<Graph, GraphError> {
        check_size(vertices, edges.len() / 2, is_directed)?;
        if let Some((at, highest)) = self.argmax(edges)?
            && highest as usize >= vertices
        {
            let mut edge = [0; 2];
            edges.read(at / 2 * 2, &mut edge)?;
            return Err(GraphError::BadEdge {
                index: at / 2,
                edge,
                vertices,
            });
        }
        self.checked_graph(vertices, edges, is_directed)
    }

    fn checked_graph(
        &self,
        vertices: usize,
        edges: &Buffer<u32>,
        is_directed: bool,
    ) -> Result<Graph, GraphError> {
        let lists = |arcs| Lists::new(self, vertices, edges, arcs);
        let (out_lists, reversed) = match is_directed {
            true => (lists(Arcs::Forward)?, Some(lists(Arcs::Backward)?)),
            false => (lists(Arcs::Both)?, None),
        };
        Ok(Graph(Arc::new(DeviceGraph {
            engine: self.clone(),
            vertices,
            out_lists,
            reversed,
            spare: Mutex::default(),
        })))
    }
}

impl DeviceGraph {
    pub fn in_lists(&self) -> &Lists {
        self.reversed.as_ref().unwrap_or(&self.out_lists)
    }

    pub fn check_vertex(&self, what: &'static str, vertex: u32) -> Result<(), GraphError> {
        match (vertex as usize) < self.vertices {
            true => Ok(()),
            false => Err(GraphError::UnknownVertex {
                what,
                vertex,
                vertices: self.vertices,
            }),
        }
    }
}

/// A workspace, which goes back to its graph when dropped.
pub(super) struct PooledWorkspace {
    pub graph: Graph,
    workspace: Option<Workspace>,
}

impl PooledWorkspace {
    pub fn new(graph: &Graph) -> Result<Self> {
        let spare = graph.0.spare.lock();
        let idle = spare.unwrap_or_else(PoisonError::into_inner).pop();
        Ok(Self {
            workspace: Some(idle.map_or_else(|| Workspace::new(&graph.0), Ok)?),
            graph: graph.clone(),
        })
    }
}

impl std::ops::Deref for PooledWorkspace {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace.as_ref().expect("it is held until the drop")
    }
}

impl std::ops::DerefMut for PooledWorkspace {
    fn deref_mut(&mut self) -> &mut Workspace {
        self.workspace.as_mut().expect("it is held until the drop")
    }
}

impl Drop for PooledWorkspace {
    fn drop(&mut self) {
        let spare = self.graph.0.spare.lock();
        let mut spare = spare.unwrap_or_else(PoisonError::into_inner);
        if spare.len() < SPARE_WORKSPACES {
            spare.extend(self.workspace.take());
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Graph")
            .field("vertices", &self.vertex_count())
            .field("edges", &self.edge_count())
            .field("is_directed", &self.is_directed())
            .finish()
    }
}
