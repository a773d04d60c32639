//! The space that points lie in, and the statistics that are taken of them before a search.

use clamber_runtime::{Buffer, Result};

use super::{Coordinate, KnnMetric, KnnOptions};
use crate::Engine;
use crate::builder::{ProgramBuilder, cl};

/// An engine, and the geometry that its kernels are built for.
#[derive(Debug)]
pub(super) struct Space {
    pub engine: Engine,
    /// Those of the points that are searched, which may not be the user's [`Self::columns`].
    pub dimensions: usize,
    pub metric: KnnMetric,
    /// A side for each axis.
    pub box_size: Option<Vec<f64>>,
}

/// Facts about a set of points.
#[derive(Clone, Copy, Debug)]
pub(super) struct PointStats {
    /// Points with a non-finite coordinate.
    pub skipped: usize,
    /// Whether squares of differences could overflow or vanish.
    pub wide: bool,
    /// The first point that is not skipped, if there is one.
    pub first_finite: u32,
}

impl Space {
    pub fn new(engine: &Engine, options: &KnnOptions, columns: usize) -> Self {
        let each_axis = |sides: &Vec<f64>| sides.iter().copied().cycle().take(columns).collect();
        Self {
            engine: engine.clone(),
            dimensions: columns + usize::from(options.metric == KnnMetric::Haversine),
            metric: options.metric,
            box_size: options.box_size.as_ref().map(each_axis),
        }
    }

    /// The numbers in one of the user's rows. A latitude and a longitude make a point in space.
    pub fn columns(&self) -> usize {
        self.dimensions - usize::from(self.metric == KnnMetric::Haversine)
    }

    /// Starts a program with `distance.cl`.
    pub fn program<T: Coordinate>(&self, group: usize, wide: bool) -> ProgramBuilder<'_> {
        self.engine
            .program(group)
            .number::<T>()
            .define("DIM", self.dimensions)
            .flag("WIDE", wide)
            .flag("HAVERSINE", self.metric == KnnMetric::Haversine)
            .flag("INNER_PRODUCT", self.metric == KnnMetric::InnerProduct)
            .flag("PERIODIC", self.box_size.is_some())
            .file(cl!("knn/distance.cl"))
    }

    pub fn rows<T: Coordinate>(&self, points: &Buffer<T>) -> usize {
        points.len() / self.dimensions
    }

    pub fn point_stats<T: Coordinate>(&self, points: &Buffer<T>) -> Result<PointStats> {
        let rows = self.rows(points);
        let mut facts = self.engine.device.zeros::<u32>(3)?;
        let group = self.engine.tuning.stream_group;
        // Enough coordinates that a work-group's closing atomics cost little.
        let run = (16_384 / self.dimensions).max(1);
        let builder = self.program::<T>(group, false).define("RUN", run);
        let kernel = builder
            .file(cl!("knn/point_stats.cl"))
            .build()?
            .get("point_stats")?;
        let launch = kernel.groups(rows.div_ceil(run)).arg(points);
        // SAFETY: reads stop at the last row, and three words are written.
        unsafe { launch.arg(rows as u32).arg(&mut facts).run()? };
        let facts = facts.to_vec()?;
        Ok(PointStats {
            skipped: facts[0] as usize,
            wide: facts[1] != 0,
            first_finite: !facts[2],
        })
    }
}
