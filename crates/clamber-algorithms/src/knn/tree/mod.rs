//! The spatial index: points in a spatial order under a tree of boxes. `layout.cl` has the format.

mod curve;
mod splits;

use clamber_runtime::{Buffer, Result};

use self::curve::Curve;
use self::splits::Splits;
use super::Coordinate;
use super::list::{Goal, Output};
use super::ranking::Scorer;
use super::scoring::Scoring;
use super::space::{PointStats, Space};
use super::survey::Survey;
use crate::Engine;
use crate::builder::{ProgramBuilder, cl};
use crate::sort::KeyBytes;

#[derive(Debug)]
pub(super) struct Tree<T: Coordinate> {
    ordering: Ordering<T>,
    leaves: usize,
    blocks: Buffer<T>,
    nodes: Buffer<T>,
    first_leaf: usize,
}

/// How the points were put in order.
#[derive(Debug)]
enum Ordering<T: Coordinate> {
    Curve(Curve<T>),
    Splits(Splits<T>),
}

/// The rows of some queries, and the leaf where each should start.
struct Located {
    order: Buffer<u32>,
    seeds: Buffer<u32>,
}

fn program<T: Coordinate>(space: &Space, group: usize, wide: bool) -> ProgramBuilder<'_> {
    space
        .program::<T>(group, wide)
        .define("LEAF", space.engine.tuning.tree_leaf)
        .file(cl!("knn/tree/layout.cl"))
}

/// The work-items that share a query. One alone would hold too many coordinates, and read too
/// little of each cache line.
fn team(space: &Space) -> usize {
    let tuning = &space.engine.tuning;
    if space.dimensions <= tuning.tree_solo_dimensions {
        return 1;
    }
    let members = space.dimensions.div_ceil(tuning.tree_share);
    members.next_power_of_two().min(tuning.tree_team)
}

/// Starts a program with `score.cl`, for work-groups of up to `queries` teams.
fn scoring_program<T: Coordinate>(space: &Space, queries: usize, wide: bool) -> ProgramBuilder<'_> {
    let (tuning, team) = (&space.engine.tuning, team(space));
    program::<T>(space, (queries * team).min(tuning.map_group), wide)
        .smallest_group(team)
        .define("TEAM", team)
        .define("UNROLLED_SHARE", tuning.tree_unrolled)
        .file(cl!("knn/tree/team.cl"))
        .file(cl!("knn/tree/score.cl"))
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
        let (ordering, order) = if dimensions <= engine.tuning.tree_curve_dimensions {
            let (curve, order) = Curve::build(space, points, stats)?;
            (Ordering::Curve(curve), order)
        } else {
            let (splits, order) = Splits::build(space, points, stats)?;
            (Ordering::Splits(splits), order)
        };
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
            ordering,
            leaves,
            blocks,
            nodes,
            first_leaf,
        })
    }

    pub fn bytes(&self) -> usize {
        let ordering = match &self.ordering {
            Ordering::Curve(curve) => curve.bytes(),
            Ordering::Splits(splits) => splits.bytes(),
        };
        (self.blocks.len() + self.nodes.len()) * size_of::<T>() + ordering
    }

    /// Puts `queries` in the order of the points.
    fn locate(&self, space: &Space, queries: &Buffer<T>) -> Result<Located> {
        /// With fewer queries, sorting them costs more than their locality saves.
        const WORTH_SORTING: usize = 4096;
        let (engine, rows) = (&space.engine, space.rows(queries));
        let mut located = Located {
            seeds: engine.scratch(rows)?,
            order: engine.scratch(rows)?,
        };
        match &self.ordering {
            Ordering::Curve(curve) => curve.locate(space, queries, &mut located)?,
            Ordering::Splits(splits) => splits.locate(space, queries, &mut located)?,
        }
        if rows >= WORTH_SORTING {
            // Up to four leaves may stay mixed if that saves a pass.
            let bits = self.leaves.next_power_of_two().ilog2();
            let count = bits.saturating_sub(2).div_ceil(8);
            let bytes = KeyBytes {
                first_bit: bits.saturating_sub(8 * count),
                count: count as usize,
            };
            engine.sort_by(&mut located.seeds, &mut located.order, bytes)?;
        }
        Ok(located)
    }

    /// Copies the points back to their rows, of which there are as many as it was built from.
    pub fn scatter(&self, space: &Space, points: &mut Buffer<T>) -> Result<()> {
        let tuning = &space.engine.tuning;
        let builder = program::<T>(space, tuning.map_group, false);
        let kernel = builder
            .file(cl!("knn/tree/scatter.cl"))
            .build()?
            .get("tree_scatter")?;
        let blocks = self.leaves * tuning.tree_leaf / tuning.width;
        let launch = kernel.items(blocks).arg(&self.blocks).arg(blocks as u32);
        // SAFETY: every row in a block is one of `points`.
        unsafe { launch.arg(points).run() }
    }

    pub fn scorer(&self, space: &Space, wide: bool) -> Result<Scorer<'_, T>> {
        let tuning = &space.engine.tuning;
        let builder =
            scoring_program::<T>(space, tuning.map_group, wide).file(cl!("knn/tree/score_all.cl"));
        Ok(Scorer {
            kernel: builder.build()?.get("score_all")?,
            points: &self.blocks,
            work_items: self.leaves * tuning.tree_leaf / tuning.width * team(space),
        })
    }

    pub fn search(&self, space: &Space, queries: &Buffer<T>, output: &mut Output<T>) -> Result<()> {
        self.walk(space, queries, output, u32::MAX, &mut space.engine.null()?)
    }

    /// Whether searches for the surveyed points cost less than measuring them against all `len`.
    pub fn beats_brute_force(
        &self,
        space: &Space,
        survey: &Survey<T>,
        len: usize,
        wide: bool,
    ) -> Result<bool> {
        const PROBES: usize = 64;
        const K: usize = 8;
        /// What brute force's exact scores cost a query, in the walk's units.
        const REFINING: usize = 300;
        let (engine, tuning, dimensions) = (&space.engine, &space.engine.tuning, space.dimensions);
        let pairs_per_vector =
            tuning.tree_vector_pairs * dimensions / (dimensions + tuning.brute_overhead);
        let even = len / pairs_per_vector.max(1) + REFINING;
        let budget = 2 * even;

        let probes: Vec<T> = survey.rows().take(PROBES).flatten().copied().collect();
        let probes = engine.device.upload(&probes)?;
        let count = space.rows(&probes);
        if count == 0 {
            return Ok(false);
        }
        let mut costs = engine.scratch::<u32>(count)?;
        let scoring = Scoring::new(space, T::from_f64(f64::INFINITY), wide, true)?;
        let mut output = Output::nearest(engine, count, K, scoring)?;
        self.walk(space, &probes, &mut output, budget as u32, &mut costs)?;
        // A search that was given up may be among points that the tree cannot tell apart.
        let unfinished = budget.max(len / tuning.width / 4);
        let costs = costs.to_vec()?.into_iter().map(|cost| cost as usize);
        let total: usize = costs
            .map(|cost| if cost > budget { unfinished } else { cost })
            .sum();
        Ok(total <= even * count)
    }

    /// Searches in full if `costs` is empty. Otherwise it has a place for each query.
    fn walk(
        &self,
        space: &Space,
        queries: &Buffer<T>,
        output: &mut Output<T>,
        budget: u32,
        costs: &mut Buffer<u32>,
    ) -> Result<()> {
        let engine = &space.engine;
        let Located { order, seeds } = self.locate(space, queries)?;
        let sides = space.sides::<T>()?;
        let mut list = output.private_list(&engine.tuning);
        if !costs.is_empty() {
            // Probes are few and far apart, so in one work-group they would only wait for each other.
            list.group = 1;
        }
        let builder = output.with_list(list, scoring_program::<T>(space, list.group, output.wide));
        let builder = builder.flag("PROBING", !costs.is_empty());
        let kernel = with_walk(builder.file(cl!("knn/tree/visit.cl")), engine, output.goal)
            .file(cl!("knn/tree/search.cl"))
            .build()?
            .get("tree_search")?;
        let launch = kernel
            .items(order.len() * team(space))
            .arg(&self.blocks)
            .arg(&self.nodes)
            .arg(self.first_leaf as u32)
            .arg(self.leaves as u32)
            .arg(queries)
            .arg(order.len() as u32)
            .arg(&order)
            .arg(&seeds)
            .arg(&sides)
            .arg(budget)
            .arg(costs);
        // SAFETY: seeds are leaves, empty boxes are never entered, `order` is a permutation of the
        // queries, and `output` and `costs` were sized for them.
        unsafe { output.pass_to(launch).run() }
    }
}
