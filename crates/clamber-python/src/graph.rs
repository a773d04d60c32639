//! A graph, and searches of it that Ctrl-C can stop.

use clamber_algorithms::{Bfs, BfsTree, Engine, GraphError, UNREACHED};
use pyo3::prelude::*;

use crate::buffer::{Buffer, Dtype};
use crate::error::Result;
use crate::signals::Signals;

#[pyclass(frozen, module = "clamber._native")]
pub struct Graph(clamber_algorithms::Graph);

impl Graph {
    fn interruptibly<T>(
        &self,
        sources: &[u32],
        depth: u32,
        run: impl FnOnce(Bfs) -> std::result::Result<T, GraphError>,
    ) -> Result<T> {
        let (mut signals, mut raised) = (Signals::new(), Ok(()));
        let outcome = run(self.0.bfs(sources).max_depth(depth).cancel_if(|| {
            raised = signals.check();
            raised.is_err()
        }));
        raised?;
        Ok(outcome?)
    }
}

#[pymethods]
impl Graph {
    #[new]
    fn new(py: Python, vertices: usize, edges: &Buffer, directed: bool) -> Result<Self> {
        let edges = u32::typed(edges)?;
        let build = || Engine::new(edges.device()).graph_from_buffer(vertices, edges, directed);
        Ok(Self(py.detach(build)?))
    }

    #[getter]
    fn edge_count(&self) -> usize {
        self.0.edge_count()
    }

    fn search(&self, py: Python, sources: Vec<u32>, depth: u32) -> Result<Tree> {
        py.detach(|| self.interruptibly(&sources, depth, |search| search.run()))
            .map(Tree)
    }

    fn shortest_path(
        &self,
        py: Python,
        sources: Vec<u32>,
        goals: Vec<u32>,
        depth: u32,
    ) -> Result<Option<Vec<u32>>> {
        py.detach(|| self.interruptibly(&sources, depth, |search| search.shortest_path(&goals)))
    }
}

#[pyclass(frozen, module = "clamber._native")]
pub struct Tree(BfsTree);

#[pymethods]
impl Tree {
    /// The distances and the parents, in memory that the next search reuses once this tree is gone.
    /// They are signed, so that an unreached vertex has -1.
    fn distances_and_parents(&self) -> Result<(Buffer, Buffer)> {
        let [distances, parents] = [self.0.distances(), self.0.parents()].map(|buffer| {
            // SAFETY: the buffer is live, and the caller only reads it, on its own queue.
            unsafe {
                buffer
                    .device()
                    .adopt_buffer(buffer.raw_handle(), buffer.len())
            }
        });
        Ok((i32::erase(distances?), i32::erase(parents?)))
    }

    /// A path to the nearest of `goals`.
    fn path(&self, py: Python, goals: Vec<u32>) -> Result<Option<Vec<u32>>> {
        py.detach(|| {
            let nearest = match goals[..] {
                [] | [_] => goals.first(),
                _ => {
                    let distances = self.0.distances().to_vec()?;
                    let distance = |goal: u32| *distances.get(goal as usize).unwrap_or(&UNREACHED);
                    goals.iter().min_by_key(|&&goal| distance(goal))
                }
            };
            let path = nearest.map(|&goal| self.0.path_to(goal)).transpose()?;
            Ok(path.flatten())
        })
    }
}
