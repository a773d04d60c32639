//! Querying in batches, so that memory does not grow with the size of the answer.

use std::ops::Range;

use clamber::{Device, KnnIndex, KnnMethod, KnnMetric, KnnOptions, NO_NEIGHBOR, RadiusNeighbors};
use indicatif::ProgressBar;

use super::globe;
use super::precision::{Pair, Real};
use super::results::{Batch, Destination, Layout};
use crate::failure::Result;
use crate::terminal;

/// Enough neighbours to keep a GPU busy, and few enough to hold as text.
const NEIGHBOURS_PER_BATCH: usize = 1 << 20;

/// How many coordinates a batch of brute force may compare, so that progress stays visible.
const COMPARISONS_PER_BATCH: u64 = 1 << 40;

/// What a query within a radius counts for in a batch, before its neighbours are counted.
const USUAL_NEIGHBOURS: usize = 16;

pub struct Search {
    pub devices: Vec<Device>,
    pub options: KnnOptions,
    pub dimensions: usize,
    pub layout: Layout,
    pub radius: Option<f64>,
}

impl Search {
    pub fn run<T: Real>(self, pair: &Pair<T>, destination: Destination) -> Result<()> {
        let Self {
            devices,
            options,
            dimensions,
            layout,
            radius,
        } = self;
        let queries = pair.queries();
        let total = queries.len() / dimensions;

        let spinner = terminal::spinner("Indexing the points".to_owned());
        let index = options.build_on(&devices, &pair.points, dimensions)?;
        drop(spinner);

        let is_on_globe = index.metric() == KnnMetric::Haversine;
        let mut radius = T::nearest_to(radius.unwrap_or(f64::INFINITY));
        if is_on_globe {
            radius = globe::largest_angle(radius);
        }

        // A progress bar would be drawn through results that go to the same screen.
        let progress = match &devices[..] {
            _ if destination.is_terminal() => ProgressBar::hidden(),
            [one] => terminal::progress(format!("Searching on {:.40}", one.info().name), total),
            all => terminal::progress(format!("Searching on {} devices", all.len()), total),
        };
        let mut writer = destination.start(layout)?;

        // A shard may have to be sent to its device again for each batch.
        let size = match index.shard_count() > devices.len() {
            true => (index.len() / 4).max(NEIGHBOURS_PER_BATCH),
            false => NEIGHBOURS_PER_BATCH,
        };
        let size = match layout {
            Layout::Nearest(k) => size / k,
            Layout::Ragged | Layout::Pairs => size / USUAL_NEIGHBOURS,
        };
        let size = size.clamp(1, most_queries_per_batch(&index));
        let mut done = 0;
        let mut write = |mut batch: Batch<T>| -> Result<()> {
            if layout == Layout::Pairs {
                keep_later_rows(&mut batch, done);
            }
            if is_on_globe {
                (batch.distances.iter_mut()).for_each(|it| *it = globe::kilometres(*it));
            }
            writer.write(done, &batch)?;
            done += batch.rows.len();
            progress.set_position(done as u64);
            Ok(())
        };
        for part in queries.chunks(size * dimensions) {
            match layout {
                Layout::Nearest(k) => write(nearest(&index, part, k, radius)?)?,
                _ => index.within_chunks(part, radius, NEIGHBOURS_PER_BATCH, |found| {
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
        _ => usize::MAX,
    }
}

fn nearest<T: Real>(index: &KnnIndex<T>, queries: &[T], k: usize, radius: T) -> Result<Batch<T>> {
    let found = index.query_within(queries, k, radius)?;
    let row = |start: usize| -> Range<usize> {
        start..start + found.indices[start..][..k].partition_point(|&row| row != NO_NEIGHBOR)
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

/// Leaves each query, which is a point, with the neighbours that follow it, in the order of rows.
fn keep_later_rows<T: Real>(batch: &mut Batch<T>, first_query: usize) {
    let mut later = Vec::new();
    for (query, row) in (first_query..).zip(&mut batch.rows) {
        let all = row
            .clone()
            .map(|at| (batch.indices[at], batch.distances[at]));
        later.extend(all.filter(|&(index, _)| index as usize > query));
        later.sort_unstable_by_key(|&(index, _)| index);
        row.end = row.start + later.len();
        for (at, entry) in row.clone().zip(later.drain(..)) {
            (batch.indices[at], batch.distances[at]) = entry;
        }
    }
}
