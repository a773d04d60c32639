//! The spatial index: points in curve order under a tree of boxes. `layout.cl` has the format.

mod curve;

use clamber_runtime::{Buffer, Result};

use self::curve::Curve;
use super::Coordinate;
use super::list::{Goal, Output};
use super::ranking::Scorer;
use super::space::{PointStats, Space};
use crate::Engine;
use crate::builder::{ProgramBuilder, cl};

#[derive(Debug)]
pub(super) struct Tree<T: Coordinate> {
    curve: Curve<T>,
    blocks: Buffer<T>,
    nodes: Buffer<T>,
    first_leaf: usize,
}

fn program<T: Coordinate>(space: &Space, group: usize, wide: bool) -> ProgramBuilder<'_> {
    space
        .program::<T>(group, wide)
        .define("LEAF", space.engine.tuning.tree_leaf)
        .file(cl!("knn/tree/layout.cl"))
}

fn with_walk<'a>(builder: ProgramBuilder<'a>, engine: &Engine, goal: Goal) -> ProgramBuilder<'a> {
    let tuning = &engine.tuning;
    if !tuning.tiled {
        return builder.file(cl!("knn/tree/walk_serial.cl"));
    }
    // Enough leaves for k points and some to spare. A radius is already as tight as it gets.
    let window = match goal {
        Goal::Nearest(k) => k.div_ceil(tuning.tree_leaf) + tuning.tree_spare_leaves,
        Goal::Count | Goal::Ranges { .. } => 1,
    };
    builder
        .define("QUEUE", tuning.tree_queue)
        .define("WINDOW", window.min(tuning.tree_queue))
        .file(cl!("knn/tree/walk_queued.cl"))
}

impl<T: Coordinate> Tree<T> {
    /// At least one of `points` is finite.
    pub fn build(space: &Space, points: &Buffer<T>, stats: PointStats) -> Result<Self> {
        let (engine, dimensions) = (&space.engine, space.dimensions);
        let (width, leaf) = (engine.tuning.width, engine.tuning.tree_leaf);
        let (curve, order) = Curve::build(space, points, stats)?;
        let leaves = order.len().div_ceil(leaf);

        // Each work-group bounds this many levels.
        let levels = engine.tuning.map_group.ilog(width).max(1);
        let builder = program::<T>(space, width.pow(levels), false).group_base(width);
        let kernels = builder.file(cl!("knn/tree/build.cl")).build()?;
        let group = kernels.group();

        let places = leaves * leaf;
        let mut blocks = engine.scratch::<T>(places * (dimensions + 1))?;
        let gather = kernels.get("tree_gather")?;
        let launch = gather.items(places).arg(points).arg(&order);
        let launch = launch.arg(order.len() as u32).arg(places as u32);
        // SAFETY: `order` holds rows of `points`, and `blocks` has room for every place.
        unsafe { launch.arg(&mut blocks).run()? };

        // A level that starts at node i has i * (width - 1) + 1 places.
        let mut first_leaf = 1;
        while first_leaf * (width - 1) + 1 < leaves {
            first_leaf = first_leaf * width + 1;
        }
        let parents = first_leaf / width + leaves.div_ceil(width);
        let mut nodes = engine.scratch::<T>(parents * (2 * dimensions + 2) * width)?;
        let bound = kernels.get("tree_bound")?;
        let (mut first, mut count) = (first_leaf, leaves);
        while first > 0 {
            let launch = bound.items(count).arg(&blocks).arg(&mut nodes);
            let launch = launch.arg(first_leaf as u32).arg(first as u32);
            // SAFETY: `nodes` reaches to the last leaf's parent, and a level reads only the
            // children that the level before it wrote.
            unsafe { launch.arg(count as u32).run()? };
            first /= group;
            count = count.div_ceil(group);
        }
        Ok(Self {
            curve,
            blocks,
            nodes,
            first_leaf,
        })
    }

    pub fn bytes(&self) -> usize {
        (self.blocks.len() + self.nodes.len()) * size_of::<T>() + self.curve.bytes()
    }

    pub fn scorer(&self, space: &Space, wide: bool) -> Result<Scorer<'_, T>> {
        let tuning = &space.engine.tuning;
        let builder = program::<T>(space, tuning.map_group, wide)
            .file(cl!("knn/tree/score.cl"))
            .file(cl!("knn/tree/score_all.cl"));
        Ok(Scorer {
            kernel: builder.build()?.get("score_all")?,
            points: &self.blocks,
            work_items: self.curve.leaves * tuning.tree_leaf / tuning.width,
        })
    }

    pub fn search(&self, space: &Space, queries: &Buffer<T>, output: &mut Output<T>) -> Result<()> {
        let engine = &space.engine;
        let (order, seeds) = self.curve.locate(space, queries)?;
        let list = output.private_list(&engine.tuning);
        let builder = output.with_list(list, program::<T>(space, list.group, output.wide));
        let builder = builder.file(cl!("knn/tree/score.cl"));
        let kernel = with_walk(builder.file(cl!("knn/tree/visit.cl")), engine, output.goal)
            .file(cl!("knn/tree/search.cl"))
            .build()?
            .get("tree_search")?;
        let launch = kernel
            .items(order.len())
            .arg(&self.blocks)
            .arg(&self.nodes)
            .arg(self.first_leaf as u32)
            .arg(self.curve.leaves as u32)
            .arg(queries)
            .arg(order.len() as u32)
            .arg(&order)
            .arg(&seeds);
        // SAFETY: seeds are leaves, empty boxes are never entered, `order` is a permutation of the
        // queries, and `output` was sized for them.
        unsafe { output.pass_to(launch).run() }
    }
}
