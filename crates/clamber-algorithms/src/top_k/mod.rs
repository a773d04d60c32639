//! The k largest or smallest elements.

use clamber_runtime::{Buffer, Result, internal};

use crate::builder::{Kernels, cl};
use crate::sort::KeyBytes;
use crate::{Engine, Number};

/// The winners of [`top_k`] or [`bottom_k`], best first.
#[derive(Debug)]
#[non_exhaustive]
pub struct TopK<T: Number> {
    /// The elements.
    pub values: Buffer<T>,
    /// Where each stands in the input.
    pub indices: Buffer<u64>,
}

/// The `k` largest of `values`, largest first. Ties go to the lower index, and NaN is largest.
pub fn top_k<T: Number>(values: &Buffer<T>, k: usize) -> Result<TopK<T>> {
    Engine::new(values.device()).top_k(values, k)
}

/// The `k` smallest of `values`, smallest first. Ties go to the lower index, and NaN is largest.
pub fn bottom_k<T: Number>(values: &Buffer<T>, k: usize) -> Result<TopK<T>> {
    Engine::new(values.device()).bottom_k(values, k)
}

/// Buckets in the sample: a power of two.
const BUCKETS: usize = 1024;
/// The longest list that is ordered by comparing all pairs.
const SHORT_LIST: usize = 16 << 10;
/// Samples tried before sorting everything. About one in a million gives a useless threshold.
const ATTEMPTS: u64 = 3;
const WHAT_K_IS: &str = "k, the number of elements to select";

/// Where the winners' values and indices go.
type Places<'a, T> = (&'a mut Buffer<T>, &'a mut Buffer<u64>);

impl Engine {
    /// See [`top_k`].
    pub fn top_k<T: Number>(&self, values: &Buffer<T>, k: usize) -> Result<TopK<T>> {
        self.select(values, k, false)
    }

    /// See [`bottom_k`].
    pub fn bottom_k<T: Number>(&self, values: &Buffer<T>, k: usize) -> Result<TopK<T>> {
        self.select(values, k, true)
    }

    fn select<T: Number>(&self, values: &Buffer<T>, k: usize, smallest: bool) -> Result<TopK<T>> {
        internal::at_most(WHAT_K_IS, k, values.len())?;
        let mut top = self.blank_top(k)?;
        self.select_into(values, smallest, (&mut top.values, &mut top.indices))?;
        Ok(top)
    }

    /// Selects as many elements as the shorter buffer of `top` has room for.
    pub fn select_into<T: Number>(
        &self,
        values: &Buffer<T>,
        smallest: bool,
        mut top: Places<T>,
    ) -> Result<()> {
        let (len, k) = (values.len(), top.0.len().min(top.1.len()));
        internal::at_most(WHAT_K_IS, k, len)?;
        if k == 0 {
            return Ok(());
        }
        let kernels = self
            .stream_program::<T>(self.tuning.stream_group)
            .flag("SMALLEST", smallest)
            .flag("NAN_WINS", false)
            .file(cl!("ranked.cl"))
            .file(cl!("top_k/top_k.cl"))
            .build()?;
        let selection = Selection {
            engine: self,
            kernels,
            values,
            k,
        };
        if len >= 16 * BUCKETS && k <= len / 4 {
            for seed in 0..ATTEMPTS {
                if selection.by_sample(seed << 48, &mut top)? {
                    return Ok(());
                }
            }
        }
        selection.by_sorting(&self.null()?, len, &mut top)
    }

    fn blank_top<T: Number>(&self, k: usize) -> Result<TopK<T>> {
        Ok(TopK {
            values: self.scratch(k)?,
            indices: self.scratch(k)?,
        })
    }
}

/// One call's inputs. Its lists are buffers of (rank, index) pairs of words.
struct Selection<'a, T: Number> {
    engine: &'a Engine,
    kernels: Kernels,
    values: &'a Buffer<T>,
    k: usize,
}

impl<T: Number> Selection<'_, T> {
    /// Returns false if the sample set the threshold too high or far too low.
    fn by_sample(&self, seed: u64, top: &mut Places<T>) -> Result<bool> {
        let (engine, len, k) = (self.engine, self.values.len(), self.k);
        // Few enough draws that most buckets miss the top k.
        let draws = (len / (16 * k.max(BUCKETS))).clamp(1, engine.tuning.top_draws);
        let hits = (BUCKETS * draws) as f64 * k as f64 / len as f64;
        // Five standard deviations more bucket winners than should be among the top k.
        let nth = (hits + 5.0 * hits.sqrt()) as usize + 5;
        let per_winner = len.div_ceil(BUCKETS * draws);
        let capacity = (nth + nth / 2 + 24) * per_winner;
        if capacity > i32::MAX as usize {
            return Ok(false);
        }

        let mut winners = engine.scratch::<u64>(2 * BUCKETS)?;
        let sample = self.kernels.get("top_sample")?;
        let launch = sample.groups(BUCKETS).arg(self.values).arg(len as u64);
        // SAFETY: draws fall within the length, and each group writes one entry.
        unsafe { launch.arg(draws as u32).arg(seed).arg(&mut winners).run()? };
        let mut thresholds = engine.blank_top(nth + 1)?;
        let places = &mut (&mut thresholds.values, &mut thresholds.indices);
        self.by_counting(&winners, &engine.null()?, nth + 1, places)?;

        let chunks = engine.stream_chunks(len);
        let mut found = engine.device.zeros::<u32>(1)?;
        let mut kept = engine.scratch::<u64>(2 * capacity)?;
        let prefilter = self.kernels.get("top_prefilter")?;
        let launch = prefilter.groups(chunks.count).arg(self.values);
        let launch = launch
            .arg(len as u64)
            .arg(chunks.len)
            .arg(&thresholds.indices);
        let launch = launch.arg(nth as u32).arg(capacity as u32);
        // SAFETY: `nth` is under BUCKETS because k is at most a quarter of the length, so the
        // threshold is an element; writes stop at the capacity.
        unsafe { launch.arg(&mut found).arg(&mut kept).run()? };

        // A short list is ordered before its length is read, so that the device never waits.
        let is_short = engine.tuning.tiled && nth * per_winner <= SHORT_LIST;
        if is_short {
            self.by_counting(&kept, &found, k, top)?;
        }
        let found = found.get(0)? as usize;
        let is_sound = (k..=capacity).contains(&found);
        if is_sound && !is_short {
            self.by_sorting(&kept, found, top)?;
        }
        Ok(is_sound)
    }

    /// The best `k` of a short list, whose length is `found` if that is not empty.
    fn by_counting(
        &self,
        list: &Buffer<u64>,
        found: &Buffer<u32>,
        k: usize,
        top: &mut Places<T>,
    ) -> Result<()> {
        let place = self.kernels.get("top_place")?;
        let launch = place.groups(BUCKETS).arg(self.values).arg(list);
        let launch = launch.arg(list.len() as u32 / 2).arg(found).arg(k as u32);
        // SAFETY: the entries read were written by a sample or a prefilter, so they name elements,
        // and only the first `k` places are written.
        unsafe { launch.arg(&mut *top.0).arg(&mut *top.1).run()? };
        Ok(())
    }

    /// The best of a list's first `len` entries; of all elements if the list is empty.
    fn by_sorting(&self, list: &Buffer<u64>, len: usize, top: &mut Places<T>) -> Result<()> {
        let engine = self.engine;
        let mut order = engine.scratch::<u64>(len)?;
        let indices = self.kernels.get("top_indices")?;
        let launch = indices.items(len).arg(list).arg(len as u64);
        // SAFETY: `order` has `len` elements, and a list that is not empty has as many entries.
        unsafe { launch.arg(&mut order).run()? };
        if !list.is_empty() {
            // The prefilter keeps no order, and ties need one.
            let bytes = KeyBytes::lowest(self.values.len().ilog2() + 1);
            engine.sort_by(&mut order, &mut engine.null::<u32>()?, bytes)?;
        }

        let mut keys = engine.scratch::<T::Bits>(len)?;
        let rank = self.kernels.get("top_keys")?;
        let launch = rank.items(len).arg(self.values).arg(&order);
        // SAFETY: `order` holds `len` indices of elements.
        unsafe { launch.arg(len as u64).arg(&mut keys).run()? };
        engine.sort_pairs(&mut keys, &mut order)?;

        let take = self.kernels.get("top_take")?;
        let launch = take.items(self.k).arg(self.values).arg(&order);
        let launch = launch.arg(self.k as u64).arg(&mut *top.0);
        // SAFETY: k is at most `len`, and both outputs have room for it.
        unsafe { launch.arg(&mut *top.1).run()? };
        Ok(())
    }
}
