//! Tight clusters, each searched on its own.
//!
//! Seen from a distant origin, the prefilter's rounding hides the distances within a cluster. So a
//! cluster gets a cell with its own frame, and a ball around it that lets most queries pass it by.
//! The first cell takes all other points, and usually is the only one.

use clamber_runtime::{Buffer, Result};

use super::POINT_TILE;
use super::frame::Frame;
use super::slots::{Assignment, Slots};
use crate::builder::{Kernels, cl};
use crate::knn::Coordinate;
use crate::knn::space::{PointStats, Space};
use crate::knn::survey::{Survey, scattering_stride};

/// A sampled point starts a cell if two others are within this share of its distance from the
/// origin.
const TIGHT: f64 = 1.0 / 4.0;
/// The cell then takes the points within this share.
const CAPTURE: f64 = 1.0 / 3.0;
/// Cells cost a pass over the points, and save scores in proportion to the squares of their sizes.
/// This is one cluster with 2% of the points.
const WORTH_ASSIGNING: usize = 64;
/// The axes along which a point's nearest cell is sought.
const AXES: usize = 12;

#[derive(Debug)]
pub(super) struct Cells<T: Coordinate> {
    pub points: Slots,
    /// `points.starts`.
    pub starts: Buffer<u32>,
    pub centres: Buffer<T>,
    pub float_scales: Vec<T>,
    pub byte_scales: Vec<T>,
    /// How far each cell's points are from its centre at most. Empty if there is one cell.
    radii: Buffer<T>,
}

/// Sampled points that lie together.
struct Cluster<'a, T> {
    members: Vec<&'a [T]>,
    capture: f64,
}

/// Whether two rows are within `radius` of each other. Most pairs fail after a few coordinates.
fn are_within<T: Coordinate>(a: &[T], b: &[T], radius: f64) -> bool {
    let mut sum = 0.0;
    a.iter().zip(b).all(|(&x, &y)| {
        sum += (x.into() - y.into()).powi(2);
        sum <= radius * radius
    })
}

/// Leader clustering of the sample's tightly packed points.
fn find_clusters<'a, T: Coordinate>(survey: &'a Survey<T>, origin: &[T]) -> Vec<Cluster<'a, T>> {
    let mut clusters: Vec<Cluster<'a, T>> = Vec::new();
    for (row, spacing) in survey.spacings() {
        if are_within(row, origin, spacing / TIGHT) {
            continue;
        }
        let is_home =
            |cluster: &&mut Cluster<'a, T>| are_within(row, cluster.members[0], cluster.capture);
        if let Some(home) = clusters.iter_mut().find(is_home) {
            home.members.push(row);
        } else if clusters.len() + 1 < Assignment::MOST_CELLS {
            let squares = row
                .iter()
                .zip(origin)
                .map(|(&x, &y)| (x.into() - y.into()).powi(2));
            clusters.push(Cluster {
                members: vec![row],
                capture: CAPTURE * squares.sum::<f64>().sqrt(),
            });
        }
    }
    clusters.retain(|cluster| cluster.members.len() > 2);
    // Among a thousand small clusters, some always get three points of the sample.
    let weights = clusters
        .iter()
        .map(|cluster| (cluster.members.len() - 2).pow(2));
    if weights.sum::<usize>() < WORTH_ASSIGNING {
        clusters.clear();
    }
    clusters
}

fn kernels<T: Coordinate>(space: &Space, group: usize, wide: bool) -> Result<Kernels> {
    space
        .program::<T>(group, wide)
        .define("AXES", AXES.min(space.dimensions))
        .file(cl!("knn/sample.cl"))
        .file(cl!("knn/brute/score.cl"))
        .file(cl!("knn/brute/cells.cl"))
        .build()
}

impl<T: Coordinate> Cells<T> {
    pub fn build(
        space: &Space,
        points: &Buffer<T>,
        stats: PointStats,
        survey: &Survey<T>,
    ) -> Result<Self> {
        let (engine, rows) = (&space.engine, space.rows(points));
        let mut frames = vec![Frame::around(survey.rows(), space)];
        let clusters = match stats.wide {
            true => Vec::new(),
            false => find_clusters(survey, &frames[0].centre),
        };
        let members = clusters
            .iter()
            .map(|cluster| cluster.members.iter().copied());
        frames.extend(members.map(|members| Frame::around(members, space)));
        let centres: Vec<T> = frames
            .iter()
            .flat_map(|frame| &frame.centre)
            .copied()
            .collect();
        let centres = engine.device.upload(&centres)?;

        let (slots, radii) = match clusters.is_empty() {
            true => (
                Slots::of_one_cell(engine, rows, scattering_stride(rows), POINT_TILE)?,
                Vec::new(),
            ),
            false => assign(space, points, survey, &centres, &clusters)?,
        };
        Ok(Self {
            starts: engine.device.upload(&slots.starts)?,
            points: slots,
            centres,
            float_scales: frames.iter().map(|frame| frame.float_scale).collect(),
            byte_scales: frames.iter().map(|frame| frame.byte_scale).collect(),
            radii: engine.device.upload(&radii)?,
        })
    }

    pub fn bytes(&self) -> usize {
        (self.points.len() + self.points.tile_cells.len()) * size_of::<u32>()
            + self.centres.len() * size_of::<T>()
    }

    pub fn count(&self) -> usize {
        self.float_scales.len()
    }
}

/// The points' slots, and the cells' radii.
fn assign<T: Coordinate>(
    space: &Space,
    points: &Buffer<T>,
    survey: &Survey<T>,
    centres: &Buffer<T>,
    clusters: &[Cluster<'_, T>],
) -> Result<(Slots, Vec<T>)> {
    let (engine, rows) = (&space.engine, space.rows(points));
    let captures = clusters.iter().map(|cluster| cluster.capture);
    let captures: Vec<T> = [f64::INFINITY]
        .into_iter()
        .chain(captures)
        .map(T::from_f64)
        .collect();
    let (axes, on_device) = (
        engine.device.upload(&survey.leading_axes(AXES))?,
        engine.device.upload(&captures)?,
    );
    let mut assignment = Assignment::scratch(engine, rows)?;
    let mut extents = engine.device.zeros::<u32>(captures.len())?;
    let kernel = kernels::<T>(space, engine.tuning.map_group, false)?.get("cells_assign")?;
    let launch = kernel
        .items(rows)
        .arg(points)
        .arg(rows as u32)
        .arg(scattering_stride(rows))
        .arg(&axes)
        .arg(centres)
        .arg(&on_device)
        .arg(captures.len() as u32)
        .arg(&mut assignment.cells)
        .arg(&mut assignment.rows);
    // SAFETY: there are two cells or more, each with a centre and a radius, and axes are dimensions.
    unsafe { launch.arg(&mut extents).run()? };
    let slots = Slots::of_cells(engine, assignment, captures.len(), POINT_TILE)?;
    // A share may have vanished in rounding.
    let radius = |(bits, capture): (u32, T)| {
        T::from_f64(f64::from(f32::from_bits(bits) + f32::EPSILON) * capture.into())
    };
    Ok((
        slots,
        extents
            .to_vec()?
            .into_iter()
            .zip(captures)
            .map(radius)
            .collect(),
    ))
}

/// The queries' way through the cells, in rounds in which each visits at most one.
pub(super) struct Tour<'a, T: Coordinate> {
    space: &'a Space,
    cells: &'a Cells<T>,
    queries: &'a Buffer<T>,
    wide: bool,
    rounds: usize,
    progress: Buffer<u32>,
}

impl<'a, T: Coordinate> Tour<'a, T> {
    pub fn new(
        space: &'a Space,
        cells: &'a Cells<T>,
        queries: &'a Buffer<T>,
        wide: bool,
    ) -> Result<Self> {
        let tracked = usize::from(cells.count() > 1) * space.rows(queries);
        Ok(Self {
            space,
            cells,
            queries,
            wide,
            rounds: 0,
            progress: space.engine.scratch(tracked)?,
        })
    }

    /// The queries that have another cell to visit, given the scores that they must beat.
    pub fn next_round(&mut self, bounds: &Buffer<T>, tile: usize) -> Result<Option<Slots>> {
        let (engine, rows, cells) = (&self.space.engine, bounds.len(), self.cells);
        self.rounds += 1;
        if self.rounds > cells.count() {
            return Ok(None);
        } else if cells.count() == 1 {
            return Slots::of_one_cell(engine, rows, 1, tile).map(Some);
        }
        let mut assignment = Assignment::scratch(engine, rows)?;
        let kernel =
            kernels::<T>(self.space, engine.tuning.brute_team, self.wide)?.get("cells_choose")?;
        let launch = kernel
            .groups(rows)
            .arg(self.queries)
            .arg(bounds)
            .arg(&cells.centres)
            .arg(&cells.radii)
            .arg(&cells.starts)
            .arg(cells.count() as u32)
            .arg(u32::from(self.rounds == 1))
            .arg(&mut self.progress)
            .arg(&mut assignment.cells);
        // SAFETY: the outputs have a place for each query, and the first round fills `progress`.
        unsafe { launch.arg(&mut assignment.rows).run()? };
        let slots = Slots::of_cells(engine, assignment, cells.count(), tile)?;
        Ok((slots.len() > 0).then_some(slots))
    }
}
