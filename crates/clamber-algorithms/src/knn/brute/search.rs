//! Takes queries through the prefilter and the refining.
//!
//! A cell's points are taken in ever longer chunks. Each chunk tightens every query's bound, so a
//! query scores about k points exactly each time the number seen grows by a constant factor.

use std::ops::Range;

use clamber_runtime::{Buffer, Result};

use super::cells::Tour;
use super::stage::{Layout, Precision, Queries, StagedPoints};
use super::{BruteForce, POINT_TILE, parts};
use crate::builder::{GroupedKernel, Kernels, cl};
use crate::knn::Coordinate;
use crate::knn::list::Output;
use crate::knn::space::Space;

/// Queries are taken in portions that leave room for chunks of this many points.
const LONG_CHUNK: usize = 1 << 16;
/// The points in a unit of `passes.cl`, and in a word of its summary.
const UNIT: usize = 16;
const SUMMARY_WORD: usize = 32 * UNIT;

struct Search<'a, T: Coordinate> {
    space: &'a Space,
    index: &'a BruteForce<T>,
    staged: &'a StagedPoints<T>,
    output: &'a mut Output<T>,
    /// The score that a point must beat, for each query.
    bounds: Buffer<T>,
}

impl<T: Coordinate> BruteForce<T> {
    pub fn search(&self, space: &Space, queries: &Buffer<T>, output: &mut Output<T>) -> Result<()> {
        let (rows, wide, tile) = (
            space.rows(queries),
            output.wide,
            self.staged.layout.query_block,
        );
        let mut search = Search {
            space,
            index: self,
            staged: &self.staged,
            output,
            bounds: space.engine.scratch(rows)?,
        };
        let lists = search.refining_kernels()?;
        let open = lists.get("brute_open")?;
        let launch = open.items(rows).arg(rows as u32).arg(&mut search.bounds);
        // SAFETY: `output` and `bounds` were sized for these queries.
        unsafe { search.output.pass_to(launch).run()? };

        let pairs = space.engine.tuning.brute_prefilter_mib << 23;
        let portion = (pairs / LONG_CHUNK).max(1).next_multiple_of(tile);
        let mut tour = Tour::new(space, &self.cells, queries, wide)?;
        while let Some(slots) = tour.next_round(&search.bounds, tile)? {
            for start in (0..slots.len()).step_by(portion) {
                search.visit(&Queries {
                    rows: queries,
                    wide,
                    slots: &slots,
                    portion: start..slots.len().min(start + portion),
                })?;
            }
        }

        let close = lists.get("brute_close")?;
        // SAFETY: `output` was sized for these queries.
        unsafe {
            search
                .output
                .pass_to(close.items(rows).arg(rows as u32))
                .run()
        }
    }
}

fn prefilter<T: Coordinate>(space: &Space, layout: Layout) -> Result<GroupedKernel> {
    let tuning = &space.engine.tuning;
    let builder = layout.program::<T>(space, layout.group, false);
    let builder = builder.file(cl!("knn/brute/passes.cl"));
    let builder = match layout.matrix_units {
        true => builder
            .smallest_group(layout.group)
            .file(cl!("knn/brute/matrix.cl")),
        false => builder
            .define("QUERIES", tuning.brute_queries)
            .file(cl!("knn/brute/prefilter.cl")),
    };
    builder.build()?.get("brute_prefilter")
}

/// Divides `len` points into ever longer chunks.
fn chunks(len: usize, growth: usize, longest: usize) -> Vec<Range<usize>> {
    let from = |start: usize| start..len.min(start + (start * growth).clamp(POINT_TILE, longest));
    let next = |last: &Range<usize>| (last.end < len).then(|| from(last.end));
    std::iter::successors(Some(from(0)), next).collect()
}

impl<T: Coordinate> Search<'_, T> {
    fn refining_kernels(&self) -> Result<Kernels> {
        // Longer rows take longer to score, so more are scored side by side.
        let tuning = &self.space.engine.tuning;
        let more = (self.space.dimensions / 128).max(1).next_power_of_two();
        let team = (tuning.brute_team * more).min(tuning.brute_largest_team);
        let builder = self
            .staged
            .layout
            .program::<T>(self.space, team, self.output.wide);
        (self.output.persistent_list(builder))
            .define("PARTS", parts(self.space))
            .file(cl!("knn/brute/score.cl"))
            .file(cl!("knn/brute/passes.cl"))
            .file(cl!("knn/brute/refine.cl"))
            .build()
    }

    /// Offers each of `queries` the points of its cell.
    fn visit(&mut self, queries: &Queries<'_, T>) -> Result<()> {
        let (tuning, portion) = (&self.space.engine.tuning, &queries.portion);
        let is_visited =
            |slots: &Range<usize>| slots.start.max(portion.start) < slots.end.min(portion.end);
        let cells = queries.slots.cells().zip(self.index.cells.points.cells());
        let visited = cells.filter(|(slots, _)| is_visited(slots));
        let len = visited.map(|(_, points)| points.len()).max().unwrap_or(0);
        let longest = ((tuning.brute_prefilter_mib << 23) / portion.len()).clamp(1, len.max(1));
        // Slower growth takes more launches and fewer exact scores, which are dear for long rows.
        let growth = (256 / self.space.dimensions).clamp(1, tuning.brute_growth);
        let chunks = chunks(len, growth, longest.next_multiple_of(SUMMARY_WORD));

        let done = self.sweep(queries, &chunks)?;
        if done < chunks.len() {
            self.staged = self.index.finer(self.space)?;
            self.sweep(queries, &chunks[done..])?;
        }
        Ok(())
    }

    /// Takes `chunks` in turn and returns how many, which is all unless bytes prove too coarse.
    fn sweep(&mut self, queries: &Queries<'_, T>, chunks: &[Range<usize>]) -> Result<usize> {
        let (space, index, points) = (self.space, self.index, self.staged);
        let (engine, cells, layout) = (&space.engine, &index.cells, points.layout);
        let (first_query, count) = (queries.portion.start as u32, queries.portion.len());
        let prefilter = prefilter::<T>(space, layout)?;
        let refine = self.refining_kernels()?.get("brute_refine")?;
        let mut staged = points.stage_queries(space, cells, queries, &self.bounds)?;

        let longest = chunks.iter().map(Range::len).max().unwrap_or(0);
        let units = longest.next_multiple_of(SUMMARY_WORD) / UNIT;
        let mut passes = engine.scratch::<u16>(count * units)?;
        let mut summary = engine.device.zeros::<u32>(count * units / 32)?;
        let is_coarse = layout.precision == Precision::Bytes;
        let mut needless = engine.device.zeros::<u32>(usize::from(is_coarse))?;

        for (nth, chunk) in chunks.iter().enumerate() {
            let (first, len, span) = (
                chunk.start as u32,
                chunk.len() as u32,
                engine.tuning.brute_span,
            );
            let launch = prefilter
                .grid(
                    count / layout.query_block * layout.group,
                    chunk.len().div_ceil(span),
                )
                .arg(&staged.values)
                .arg(&staged.biases)
                .arg(&queries.slots.tile_cells)
                .arg(first_query)
                .arg(&points.values)
                .arg(&points.biases)
                .arg(&cells.starts)
                .arg(first)
                .arg(len)
                .arg(span as u32)
                .arg(&mut passes)
                .arg(&mut summary);
            // SAFETY: both sides are padded to whole tiles, spans end with their cell, and a row
            // of `passes` holds the longest chunk.
            unsafe { launch.arg(units as u32).run()? };

            let launch = refine
                .groups(count)
                .arg(&index.points)
                .arg(&cells.points.rows)
                .arg(&points.biases)
                .arg(&cells.starts)
                .arg(&points.scales)
                .arg(queries.rows)
                .arg(&queries.slots.rows)
                .arg(&queries.slots.tile_cells)
                .arg(first_query)
                .arg(&staged.terms)
                .arg(first)
                .arg(len)
                .arg(&mut staged.biases)
                .arg(&mut self.bounds)
                .arg(&mut needless)
                .arg(&mut passes)
                .arg(&mut summary)
                .arg(units as u32);
            // SAFETY: every pass names a slot of the chunk, padding is absent on both sides, and
            // `output` was sized for these queries.
            unsafe { self.output.pass_to(launch).run()? };

            if is_coarse && self.floats_pay(&needless, count, &chunks[nth..])? {
                return Ok(nth + 1);
            }
        }
        Ok(chunks.len())
    }

    /// Whether, after the first of `chunks`, needless scores will cost more than bytes save.
    fn floats_pay(
        &self,
        needless: &Buffer<u32>,
        queries: usize,
        chunks: &[Range<usize>],
    ) -> Result<bool> {
        let (seen, len) = (chunks[0].end, chunks[chunks.len() - 1].end);
        // Before this little is lost, and after it little is left to gain.
        if !(len / 1024..len / 4).contains(&seen) {
            return Ok(false);
        }
        // Each time the number seen doubles, it adds at least a third to the count so far.
        let expected = needless.get(0)? as usize * (len / seen).ilog2() as usize / 3;
        let saved = queries * (len - seen) / self.space.engine.tuning.brute_score_pairs;
        let staging = match self.index.finer.get() {
            Some(_) => 0,
            None => self.index.cells.points.len(),
        };
        Ok(expected > saved + staging)
    }
}
