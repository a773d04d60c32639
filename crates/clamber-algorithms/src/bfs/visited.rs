//! The distances, parents and visited bits of one side of a search, and the kernels that read it
//! afterwards.

use bytemuck::{Pod, Zeroable};
use clamber_runtime::{Buffer, Launch, Result};

use super::graph::DeviceGraph;
use super::lists::{bitmap_words, vertex_bits};
use super::{NO_PARENT, Visit};
use crate::builder::{GroupedKernel, cl};
use crate::sort::KeyBytes;

/// Clearing one listed vertex costs about as much as clearing this many in a row.
const SCATTER_COST: usize = 16;

/// How far a side of a finished search got: part of `Side` in `plan.cl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extent {
    /// No reached vertex is farther than this.
    pub level: u32,
    /// The reached vertices at each end of `order`.
    front: u32,
    back: u32,
    pulls: u32,
}

impl Extent {
    pub fn reached(self) -> usize {
        (self.front + self.back) as usize
    }
}

pub(super) struct VisitedState {
    pub distances: Buffer<u32>,
    pub parents: Buffer<u32>,
    order: Buffer<u32>,
    /// Two bitmaps.
    seen: Buffer<u32>,
    tasks: Buffer<u32>,
    /// `None` while anything may be marked: at first, and after a search that did not end.
    pub extent: Option<Extent>,
}

impl VisitedState {
    pub fn new(graph: &DeviceGraph) -> Result<Self> {
        let DeviceGraph {
            engine, vertices, ..
        } = graph;
        Ok(Self {
            distances: engine.scratch(*vertices)?,
            parents: engine.scratch(*vertices)?,
            order: engine.scratch(*vertices)?,
            seen: engine.scratch(2 * bitmap_words(*vertices))?,
            // A vertex joins the frontier once, and a whole segment comes before each of its tasks.
            tasks: engine.scratch(2 * (graph.out_lists.arcs / engine.tuning.bfs_segment))?,
            extent: None,
        })
    }

    /// A placeholder for the goals' side until a search has one.
    pub fn absent(graph: &DeviceGraph) -> Result<Self> {
        let null = || graph.engine.null();
        Ok(Self {
            distances: null()?,
            parents: null()?,
            order: null()?,
            seen: null()?,
            tasks: null()?,
            extent: None,
        })
    }

    pub fn is_absent(&self) -> bool {
        self.seen.is_empty()
    }

    /// Adds the arguments of `VISITED` in `walk.cl`.
    pub fn bind<'a>(&'a mut self, launch: Launch<'a>) -> Launch<'a> {
        let launch = launch.arg(&mut self.distances).arg(&mut self.parents);
        let launch = launch.arg(&mut self.order).arg(&mut self.seen);
        launch.arg(&mut self.tasks)
    }

    /// The ends of `order` that list all marked vertices, if clearing just those is cheaper. The
    /// state counts as unknown from here on.
    pub fn take_listed(&mut self) -> Option<[u32; 2]> {
        let extent = self.extent.take()?;
        let is_few = extent.reached() * SCATTER_COST <= self.order.len();
        // A pull leaves bits in the other bitmap, and not all of them if it stops early.
        (is_few && extent.pulls == 0).then_some([extent.front, extent.back])
    }

    /// Makes each parent the lowest-numbered vertex that could be.
    pub fn lower_parents(&mut self, graph: &DeviceGraph, extent: Extent) -> Result<()> {
        let kernel = reader(graph, "bfs_lowest_parents")?;
        let launch = kernel.items(extent.reached()).arg(&self.distances);
        let launch = with_order(launch.arg(&mut self.parents), &self.order, extent);
        let lists = graph.in_lists();
        // SAFETY: `extent` lists distinct reached vertices, each of which has a neighbour one level
        // nearer unless it is a source. Each parent is written by one work-item.
        unsafe { launch.arg(&lists.offsets).arg(&lists.targets).run() }
    }

    /// The reached vertices, by distance and then by number.
    pub fn visits(&self, graph: &DeviceGraph, extent: Extent) -> Result<Vec<Visit>> {
        let (engine, count) = (&graph.engine, extent.reached());
        let bits = vertex_bits(graph.vertices);
        let (mut keys, mut parents) = (engine.scratch::<u64>(count)?, engine.scratch(count)?);
        let kernel = reader(graph, "bfs_visits")?;
        let launch = kernel.items(count).arg(&self.distances).arg(&self.parents);
        let launch = with_order(launch, &self.order, extent).arg(bits);
        // SAFETY: `extent` lists vertices, and each work-item writes its own key and parent.
        unsafe { launch.arg(&mut keys).arg(&mut parents).run()? };
        let level_bits = u32::BITS - extent.level.leading_zeros();
        engine.sort_by(&mut keys, &mut parents, KeyBytes::lowest(bits + level_bits))?;
        let visit = |(key, parent): (u64, u32)| Visit {
            vertex: (key & ((1 << bits) - 1)) as u32,
            distance: (key >> bits) as u32,
            parent: (parent != NO_PARENT).then_some(parent),
        };
        let rows = keys.to_vec()?.into_iter().zip(parents.to_vec()?);
        Ok(rows.map(visit).collect())
    }

    /// The path through `middle`, which is exactly `before` arcs from this side's seeds and `after`
    /// from those of `far`.
    pub fn path(
        &self,
        graph: &DeviceGraph,
        far: &Self,
        middle: u32,
        [before, after]: [u32; 2],
    ) -> Result<Vec<u32>> {
        let mut path = graph.engine.scratch::<u32>((before + after) as usize + 1)?;
        let kernel = reader(graph, "bfs_path")?;
        let launch = kernel.groups(1).arg(&self.parents).arg(&far.parents);
        let launch = launch.arg(middle).arg(before).arg(after).arg(&mut path);
        // SAFETY: a vertex has as many ancestors as its distance, and the path has room for all.
        unsafe { launch.run()? };
        path.to_vec()
    }
}

fn reader(graph: &DeviceGraph, name: &str) -> Result<GroupedKernel> {
    let builder = graph.engine.program(graph.engine.tuning.map_group);
    let builder = builder
        .file(cl!("bfs/visited.cl"))
        .file(cl!("bfs/results.cl"));
    builder.build()?.get(name)
}

fn with_order<'a>(launch: Launch<'a>, order: &'a Buffer<u32>, extent: Extent) -> Launch<'a> {
    let launch = launch.arg(order).arg(order.len() as u32);
    launch.arg(extent.front).arg(extent.reached() as u32)
}
