//! Search in many dimensions: a fast, approximate prefilter over all pairs, then exact scores for
//! the few that pass. `stage.cl` says why no neighbour is lost.
//!
//! Points are taken in ever longer chunks. Each chunk tightens every query's bound, so a query
//! scores about k points exactly each time the number seen grows by a constant factor.

mod frame;

use clamber_runtime::{Buffer, Result, internal};

use self::frame::Frame;
use super::Coordinate;
use super::list::Output;
use super::ranking::Scorer;
use super::space::Space;
use crate::builder::{ProgramBuilder, cl};

/// Slots come in multiples of this, the points that the matrix kernel writes a full word for.
const SLOT_MULTIPLE: usize = 128;

#[derive(Debug)]
pub(super) struct BruteForce<T: Coordinate> {
    pub points: Buffer<T>,
    stride: u32,
    frame: Frame<T>,
    staged: Staged,
}

/// Rows as the prefilter reads them.
#[derive(Debug)]
struct Staged {
    values: Buffer<f32>,
    biases: Buffer<f32>,
}

fn uses_matrix_units(space: &Space) -> bool {
    let arch = internal::nvidia_arch(&space.engine.device);
    space.engine.tuning.brute_matrix_units != 0 && arch.is_some_and(|arch| arch >= 80)
}

/// The queries that `brute_group` work-items of the prefilter take.
fn query_block(space: &Space) -> usize {
    let tuning = &space.engine.tuning;
    // On matrix units, four lanes share each query.
    let sharing = if uses_matrix_units(space) { 4 } else { 1 };
    tuning.brute_group * tuning.brute_queries / sharing
}

fn program<T: Coordinate>(space: &Space, group: usize, wide: bool) -> ProgramBuilder<'_> {
    space
        .program::<T>(group, wide)
        .flag("MATRIX_UNITS", uses_matrix_units(space))
        .define("QUERIES", space.engine.tuning.brute_queries)
        .define("QUERY_BLOCK", query_block(space))
        .file(cl!("knn/brute/stage.cl"))
}

fn preparing_kernels<T: Coordinate>(space: &Space) -> Result<crate::builder::Kernels> {
    let builder = program::<T>(space, space.engine.tuning.brute_team, false);
    builder.file(cl!("knn/brute/prepare.cl")).build()
}

/// A step that visits all of `count` rows, spreading them as evenly as the golden ratio does.
fn scattering_stride(count: usize) -> u32 {
    let coprime = |&stride: &usize| {
        let (mut a, mut b) = (stride, count);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let golden = (count as f64 * 0.618_033_988_75) as usize;
    (golden..count).find(coprime).unwrap_or(1) as u32
}

impl<T: Coordinate> BruteForce<T> {
    /// There is at least one point.
    pub fn build(space: &Space, points: Buffer<T>) -> Result<Self> {
        let stride = scattering_stride(space.rows(&points));
        let frame = Frame::around(space, &points, stride)?;
        let staged = stage(space, &frame, &points, Some(stride))?;
        Ok(Self {
            points,
            stride,
            frame,
            staged,
        })
    }

    pub fn bytes(&self) -> usize {
        (self.points.len() + self.frame.centre.len()) * size_of::<T>()
            + (self.staged.values.len() + self.staged.biases.len()) * size_of::<f32>()
    }

    pub fn scorer(&self, space: &Space, wide: bool) -> Result<Scorer<'_, T>> {
        let builder = space
            .program::<T>(space.engine.tuning.map_group, wide)
            .file(cl!("knn/brute/score.cl"))
            .file(cl!("knn/brute/score_all.cl"));
        Ok(Scorer {
            kernel: builder.build()?.get("score_all")?,
            points: &self.points,
            work_items: space.rows(&self.points),
        })
    }

    pub fn search(&self, space: &Space, queries: &Buffer<T>, output: &mut Output<T>) -> Result<()> {
        let (engine, tuning) = (&space.engine, &space.engine.tuning);
        let prefilter = program::<T>(space, tuning.brute_group, false)
            .file(cl!("knn/brute/prefilter.cl"))
            .build()?
            .get("brute_prefilter")?;
        let refine = output
            .persistent_list(program::<T>(space, tuning.brute_team, output.wide))
            .file(cl!("knn/brute/score.cl"))
            .file(cl!("knn/brute/refine.cl"))
            .build()?
            .get("brute_refine")?;

        let staged = stage(space, &self.frame, queries, None)?;
        let (query_slots, point_slots) = (staged.biases.len(), self.staged.biases.len());
        let mut biases = staged.biases.try_clone()?;
        // Chunks stay long enough to outweigh the launches, whatever the budget.
        let longest = ((tuning.brute_prefilter_mib << 23) / query_slots)
            .next_multiple_of(SLOT_MULTIPLE)
            .max(16 * SLOT_MULTIPLE)
            .min(point_slots);
        let mut passes = engine.scratch::<u32>(query_slots * (longest / 32))?;

        // The first, empty chunk opens the lists.
        let (mut first, mut len) = (0, 0_usize);
        while first < point_slots {
            let words = len / 32;
            let launch = prefilter
                .grid(
                    query_slots / query_block(space) * tuning.brute_group,
                    words.div_ceil(tuning.brute_span),
                )
                .arg(&staged.values)
                .arg(&biases)
                .arg(&self.staged.values)
                .arg(&self.staged.biases)
                .arg(first as u32)
                .arg(words as u32)
                .arg(tuning.brute_span as u32);
            // SAFETY: both sides are padded to whole tiles, and the chunk is at most `longest`.
            unsafe { launch.arg(&mut passes).run()? };

            let launch = refine
                .groups(space.rows(queries))
                .arg(&self.points)
                .arg(&self.staged.biases)
                .arg(space.rows(&self.points) as u32)
                .arg(self.stride)
                .arg(queries)
                .arg(&staged.biases)
                .arg(self.frame.scale)
                .arg(&passes)
                .arg(first as u32)
                .arg(words as u32)
                .arg(u32::from(first + len == point_slots))
                .arg(&mut biases);
            // SAFETY: every bit names a slot of the chunk, every slot maps to a row, and `output`
            // was sized for these queries.
            unsafe { output.pass_to(launch).run()? };

            first += len;
            len = (first * tuning.brute_growth).clamp(SLOT_MULTIPLE, longest);
            len = len.min(point_slots - first);
        }
        Ok(())
    }
}

/// Stages points, which have a `stride`, or queries, which keep their order.
fn stage<T: Coordinate>(
    space: &Space,
    frame: &Frame<T>,
    rows: &Buffer<T>,
    stride: Option<u32>,
) -> Result<Staged> {
    let (engine, count) = (&space.engine, space.rows(rows));
    let slots = count.next_multiple_of(match stride {
        Some(_) => SLOT_MULTIPLE,
        None => query_block(space),
    });
    let floats = match uses_matrix_units(space) {
        true => space.dimensions.next_multiple_of(16) / 2,
        false => space.dimensions,
    };
    let mut values = engine.scratch::<f32>(slots * floats)?;
    let mut biases = engine.scratch::<f32>(slots)?;
    let kernel = preparing_kernels::<T>(space)?.get("brute_stage")?;
    let launch = kernel
        .groups(slots)
        .arg(rows)
        .arg(count as u32)
        .arg(stride.unwrap_or(1))
        .arg(u32::from(stride.is_none()))
        .arg(&frame.centre)
        .arg(frame.scale);
    // SAFETY: slots map to rows modulo their count, and the outputs are whole tiles.
    unsafe { launch.arg(&mut values).arg(&mut biases).run()? };
    Ok(Staged { values, biases })
}
