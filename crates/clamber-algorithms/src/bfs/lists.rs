//! A graph's adjacency lists in one direction, built on the device.

use clamber_runtime::{Buffer, Launch, Result};

use crate::Engine;
use crate::builder::{Kernels, cl};
use crate::sort::KeyBytes;

/// Bitmaps hold a multiple of this many vertices, which every tile of a pull divides.
const BITMAP_STEP: usize = 1 << 12;

/// A pull reads aligned runs of this many targets, past the end of a list.
const TARGET_RUN: usize = 8;

/// Which arcs an edge `[u, v]` stands for.
#[derive(Clone, Copy)]
pub(super) enum Arcs {
    Forward,
    Backward,
    Both,
}

/// Sorted lists with no repeats or self-loops.
pub(super) struct Lists {
    /// Vertex `v` has the entries `offsets[v]..offsets[v + 1]` of `targets`.
    pub offsets: Buffer<u32>,
    pub targets: Buffer<u32>,
    /// The entries of each list that a pull tries first.
    hints: Buffer<u32>,
    /// A bit for each vertex whose list is empty, or that is past the last.
    empty: Buffer<u32>,
    pub arcs: usize,
    pub longest: u32,
}

/// The words in a bitmap of the vertices.
pub(super) fn bitmap_words(vertices: usize) -> usize {
    vertices.max(1).next_multiple_of(BITMAP_STEP) / 32
}

/// The bits that a vertex takes in a sort key.
pub(super) fn vertex_bits(vertices: usize) -> u32 {
    vertices.next_power_of_two().ilog2()
}

impl Lists {
    /// `edges` holds pairs of numbers below `vertices`, and both are within a graph's limits.
    pub fn new(engine: &Engine, vertices: usize, edges: &Buffer<u32>, arcs: Arcs) -> Result<Self> {
        let builder = engine.program(engine.tuning.map_group);
        let builder = builder.define("HINTS", engine.tuning.bfs_hints);
        let kernels = builder.file(cl!("bfs/lists.cl")).build()?;
        let bits = vertex_bits(vertices);
        let keys = distinct_keys(engine, &kernels, edges, arcs, bits)?;
        let arcs = keys.len();

        let padded = arcs.next_multiple_of(TARGET_RUN);
        let mut targets = engine.scratch(padded)?;
        let kernel = kernels.get("lists_targets")?;
        let launch = kernel.items(padded).arg(&keys).arg(arcs as u32).arg(bits);
        // SAFETY: each work-item reads its own key and writes its own target, within both lengths.
        unsafe { launch.arg(&mut targets).arg(padded as u32).run()? };

        let mut offsets = engine.scratch(vertices + 1)?;
        let kernel = kernels.get("lists_offsets")?;
        let launch = kernel.items(vertices + 1).arg(&keys).arg(arcs as u32);
        let launch = launch.arg(bits).arg(&mut offsets).arg(vertices as u32);
        // SAFETY: each work-item bisects the keys and writes its own offset.
        unsafe { launch.run()? };

        let mut hints = engine.scratch(vertices * engine.tuning.bfs_hints)?;
        let kernel = kernels.get("lists_hints")?;
        let launch = kernel.items(vertices).arg(&offsets).arg(&targets);
        // SAFETY: every target is a vertex, and each work-item writes its own hints.
        unsafe { launch.arg(vertices as u32).arg(&mut hints).run()? };

        let words = bitmap_words(vertices);
        let (mut empty, mut longest) = (engine.scratch(words)?, engine.device.zeros::<u32>(1)?);
        let kernel = kernels.get("lists_empty")?;
        let launch = kernel.items(words).arg(&offsets).arg(vertices as u32);
        let launch = launch.arg(&mut empty).arg(words as u32).arg(&mut longest);
        // SAFETY: each work-item writes its own word, and `longest` atomically.
        unsafe { launch.run()? };

        Ok(Self {
            offsets,
            targets,
            hints,
            empty,
            arcs,
            longest: longest.get(0)?,
        })
    }

    /// Adds the arguments of `LISTS` in `step.cl`.
    pub fn bind<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        let launch = launch.arg(&self.offsets).arg(&self.targets);
        launch.arg(&self.hints).arg(&self.empty)
    }
}

/// The sorted keys of the arcs, without repeats or self-loops.
fn distinct_keys(
    engine: &Engine,
    kernels: &Kernels,
    edges: &Buffer<u32>,
    arcs: Arcs,
    bits: u32,
) -> Result<Buffer<u64>> {
    let edge_count = edges.len() / 2;
    let (first_key, count) = match arcs {
        Arcs::Forward => (0, edge_count),
        Arcs::Backward => (edge_count, edge_count),
        Arcs::Both => (0, 2 * edge_count),
    };
    let mut keys = engine.scratch::<u64>(count)?;
    let kernel = kernels.get("lists_keys")?;
    let launch = kernel.items(count).arg(edges).arg(edge_count as u32);
    let launch = launch.arg(first_key as u32).arg(bits);
    // SAFETY: there are at most two keys for an edge, and each work-item writes its own.
    unsafe { launch.arg(&mut keys).arg(count as u32).run()? };
    let no_values = &mut engine.null::<u32>()?;
    engine.sort_by(&mut keys, no_values, KeyBytes::lowest(2 * bits))?;

    let mut keep = engine.scratch::<u8>(count)?;
    let kernel = kernels.get("lists_distinct")?;
    let launch = kernel.items(count).arg(&keys).arg(count as u32);
    // SAFETY: each work-item reads two keys below the count, and writes its own flag.
    unsafe { launch.arg(bits).arg(&mut keep).run()? };
    engine.compact(&keys, &keep)
}
