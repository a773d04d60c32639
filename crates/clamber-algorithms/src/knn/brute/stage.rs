//! Points and queries as the prefilter reads them. `stage.cl` has the method.

use std::ops::Range;

use clamber_runtime::{Buffer, Result};

use super::POINT_TILE;
use super::cells::Cells;
use super::slots::Slots;
use crate::builder::{Kernels, ProgramBuilder, cl};
use crate::knn::Coordinate;
use crate::knn::space::Space;

/// What coordinates are rounded to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Precision {
    /// Twice as fast on matrix units, but lets more points through.
    Bytes,
    /// Halves on matrix units, and floats elsewhere.
    Floats,
}

/// How staged rows lie in memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub precision: Precision,
    pub matrix_units: bool,
    /// The 32-bit words in a row.
    words: usize,
    /// The work-group size of the prefilter.
    pub group: usize,
    /// The queries and the points that such a work-group multiplies at a time, whatever the
    /// precision.
    pub query_block: usize,
    point_block: usize,
}

impl Layout {
    pub fn new(space: &Space, precision: Precision) -> Self {
        let tuning = &space.engine.tuning;
        if tuning.brute_matrix_units == 0 {
            return Self {
                precision,
                matrix_units: false,
                words: space.dimensions,
                group: tuning.brute_group,
                query_block: tuning.brute_group * tuning.brute_queries,
                point_block: 16,
            };
        }
        let steps = space.dimensions.div_ceil(match precision {
            Precision::Bytes => 32,
            Precision::Floats => 16,
        });
        Self {
            precision,
            matrix_units: true,
            words: 8 * steps,
            group: 128,
            query_block: 128,
            point_block: 128,
        }
    }

    /// Starts a program with `stage.cl`.
    pub fn program<T: Coordinate>(
        self,
        space: &Space,
        group: usize,
        wide: bool,
    ) -> ProgramBuilder<'_> {
        space
            .program::<T>(group, wide)
            .flag("MATRIX_UNITS", self.matrix_units)
            .flag("BYTES", self.precision == Precision::Bytes)
            .define("WORDS", self.words)
            .define("QUERY_BLOCK", self.query_block)
            .define("POINT_BLOCK", self.point_block)
            .define("POINT_TILE", POINT_TILE)
            .file(cl!("knn/brute/stage.cl"))
    }

    fn preparing_kernels<T: Coordinate>(self, space: &Space, wide: bool) -> Result<Kernels> {
        let tuning = &space.engine.tuning;
        let team = tuning.brute_stage_team;
        let builder = self.program::<T>(space, tuning.brute_stage_group, wide);
        let builder = builder.smallest_group(team).define("TEAM", team);
        builder.file(cl!("knn/brute/prepare.cl")).build()
    }
}

/// All points, in the order of their cells' slots.
#[derive(Debug)]
pub(super) struct StagedPoints<T: Coordinate> {
    pub layout: Layout,
    pub values: Buffer<f32>,
    /// Integers for bytes on matrix units.
    pub biases: Buffer<f32>,
    /// Each cell's scale.
    pub scales: Buffer<T>,
    most_moved: Buffer<u32>,
}

/// A portion of a round's queries.
pub(super) struct StagedQueries {
    pub values: Buffer<f32>,
    pub biases: Buffer<f32>,
    /// The two `terms` of `query_bias` for each.
    pub terms: Buffer<f32>,
}

impl<T: Coordinate> StagedPoints<T> {
    pub fn new(
        space: &Space,
        points: &Buffer<T>,
        cells: &Cells<T>,
        precision: Precision,
    ) -> Result<Self> {
        let (engine, layout, slots) = (&space.engine, Layout::new(space, precision), &cells.points);
        // Matrix units load one step past the last point.
        let spare = 8 * layout.point_block;
        let mut staged = Self {
            layout,
            values: engine.scratch(slots.len() * layout.words + spare)?,
            biases: engine.scratch(slots.len())?,
            scales: engine.device.upload(match precision {
                Precision::Bytes => &cells.byte_scales,
                Precision::Floats => &cells.float_scales,
            })?,
            most_moved: engine.device.zeros(1)?,
        };
        let kernel = layout
            .preparing_kernels::<T>(space, false)?
            .get("stage_points")?;
        let launch = kernel
            .items(slots.len() * engine.tuning.brute_stage_team)
            .arg(points)
            .arg(&slots.rows)
            .arg(&slots.tile_cells)
            .arg(&cells.centres)
            .arg(&staged.scales)
            .arg(&mut staged.values)
            .arg(&mut staged.biases);
        // SAFETY: slots hold rows of `points` or none, and they and the outputs are whole tiles.
        unsafe { launch.arg(&mut staged.most_moved).run()? };
        Ok(staged)
    }

    pub fn bytes(&self) -> usize {
        (self.values.len() + self.biases.len()) * size_of::<f32>()
    }

    /// Stages `queries`, to find these points within `bounds`.
    pub fn stage_queries(
        &self,
        space: &Space,
        cells: &Cells<T>,
        queries: &Queries<'_, T>,
        bounds: &Buffer<T>,
    ) -> Result<StagedQueries> {
        let (engine, len) = (&space.engine, queries.portion.len());
        let mut staged = StagedQueries {
            values: engine.scratch(len * self.layout.words)?,
            biases: engine.scratch(len)?,
            terms: engine.scratch(2 * len)?,
        };
        let kernel = self
            .layout
            .preparing_kernels::<T>(space, queries.wide)?
            .get("stage_queries")?;
        let launch = kernel
            .items(len * engine.tuning.brute_stage_team)
            .arg(queries.rows)
            .arg(&queries.slots.rows)
            .arg(&queries.slots.tile_cells)
            .arg(&cells.centres)
            .arg(&self.scales)
            .arg(queries.portion.start as u32)
            .arg(bounds)
            .arg(&self.most_moved)
            .arg(&mut staged.values)
            .arg(&mut staged.biases);
        // SAFETY: slots hold rows of the queries or none, and they and the outputs are whole tiles.
        unsafe { launch.arg(&mut staged.terms).run()? };
        Ok(staged)
    }
}

/// The queries that are searched for together.
pub(super) struct Queries<'a, T: Coordinate> {
    pub rows: &'a Buffer<T>,
    pub wide: bool,
    pub slots: &'a Slots,
    /// Whole tiles of `slots`.
    pub portion: Range<usize>,
}
