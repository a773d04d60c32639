//! Querying in batches, so that memory does not grow with the size of the answer.

use std::ops::Range;

use clamber::{Device, KnnIndex, KnnMethod, KnnOptions, NO_NEIGHBOR, RadiusNeighbors};
use indicatif::ProgressBar;

use super::metric::Metric;
use super::precision::{Pair, Real};
use super::results::{Batch, Destination};
use crate::failure::Result;
use crate::terminal;

/// Enough neighbours to keep a GPU busy, and few enough to hold as text.
const NEIGHBOURS_PER_BATCH: usize = 1 << 20;

/// How many coordinates a batch of brute force may compare, so that progress stays visible.
const COMPARISONS_PER_BATCH: u64 = 1 << 40;

/// Enough queries to keep a GPU busy while their neighbours are counted.
const RADIUS_QUERIES_PER_BATCH: usize = 1 << 16;

/// At least one of `k` and `radius` is given.
pub struct Search {
    pub device: Device,
    pub options: KnnOptions,
    pub dimensions: usize,
    pub k: Option<usize>,
    pub radius: Option<f64>,
    pub metric: Metric,
}

impl Search {
    pub fn run<T: Real>(self, pair: &Pair<T>, destination: Destination) -> Result<()> {
        let Self {
            device,
            options,
            dimensions,
            k,
            radius,
            metric,
        } = self;
        let queries = pair.queries();
        let total = queries.len() / dimensions;
        let radius = T::nearest_to(radius.map_or(f64::INFINITY, |it| metric.to_euclidean(it)));

        let spinner = terminal::spinner("Indexing the points".to_owned());
        let index = options.build(&device, &pair.points, dimensions)?;
        drop(spinner);

        // A progress bar would be drawn through results that go to the same screen.
        let progress = if destination.is_terminal() {
            ProgressBar::hidden()
        } else {
            terminal::progress(format!("Searching on {:.40}", device.info().name), total)
        };
        let mut writer = destination.start(k)?;

        let size = k.map_or(RADIUS_QUERIES_PER_BATCH, |k| NEIGHBOURS_PER_BATCH / k);
        let size = size.clamp(1, most_queries_per_batch(&index));
        let mut done = 0;
        let mut write = |mut batch: Batch<T>| -> Result<()> {
            metric.convert(&mut batch.distances);
            writer.write(done, &batch)?;
            done += batch.rows.len();
            progress.set_position(done as u64);
            Ok(())
        };
        for part in queries.chunks(size * dimensions) {
            match k {
                Some(k) => write(nearest(&index, part, k, radius)?)?,
                None => index.within_chunks(part, radius, NEIGHBOURS_PER_BATCH, |found| {
                    write(ragged(found))
                })?,
            }
        }
        writer.finish()
    }
}

fn most_queries_per_batch<T: Real>(index: &KnnIndex<T>) -> usize {
    match index.method() {
        KnnMethod::BruteForce => {
            let per_query = index.len() as u64 * index.dimensions() as u64;
            (COMPARISONS_PER_BATCH / per_query).clamp(1, NEIGHBOURS_PER_BATCH as u64) as usize
        }
        _ => NEIGHBOURS_PER_BATCH,
    }
}

fn nearest<T: Real>(index: &KnnIndex<T>, queries: &[T], k: usize, radius: T) -> Result<Batch<T>> {
    let found = index.query(queries, k)?;
    let row = |start: usize| -> Range<usize> {
        let wanted =
            |&at: &usize| found.indices[at] != NO_NEIGHBOR && found.distances[at] <= radius;
        start..start + (start..start + k).take_while(wanted).count()
    };
    let rows = (0..found.indices.len()).step_by(k).map(row).collect();
    Ok(Batch {
        rows,
        indices: found.indices,
        distances: found.distances,
    })
}

fn ragged<T>(found: RadiusNeighbors<T>) -> Batch<T> {
    let rows = found.offsets.windows(2).map(|ends| ends[0]..ends[1]);
    Batch {
        rows: rows.collect(),
        indices: found.indices,
        distances: found.distances,
    }
}
