//! Each kernel's inputs, and the test of its result.
//!
//! Floats are small whole numbers where they can be, so that sums are exact in any order.

use anyhow::{Context, Result};
use clap::ValueEnum;
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::launch::Argument::Local;
use super::launch::{GROUP, Runner, TILE, float, input, int, line, output, plane};
use crate::host::{ensure_all, generate};

/// The side of a work-item's part of the product in `gemm`.
const WORK: usize = 4;
const BINS: usize = 256;
/// The mean length of a sparse matrix's row.
const ROW: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
pub enum Workload {
    /// A scaled sum of two vectors
    Saxpy,
    /// A tree reduction in local memory
    Reduction,
    /// A matrix product through local tiles
    Matmul,
    /// A histogram by atomics
    Histogram,
    /// A five-point stencil in two dimensions
    Stencil,
    /// A transposition through a local tile
    Transpose,
    /// RGB bytes to grey, with three stores each
    Grey,
    /// A CSR matrix times a vector
    Spmv,
    /// The pull of all bodies on each, through local tiles
    Nbody,
    /// A bitonic sort in local memory
    Bitonic,
    /// A double-buffered scan in local memory
    Scan,
    /// A matrix product with a private 4 x 4 tile
    Gemm,
    /// Hash rounds over a private array of 16
    Hash,
    /// Saxpy by a grid-stride loop
    GridStride,
    /// 16 work-items on a 256 MiB buffer, at affine indices
    SmallAffine,
    /// 16 work-items on a 256 MiB buffer, through an index buffer
    SmallScatter,
    /// The peak memory of a scatter into a 64 MiB buffer, from 16 queues in turn
    Queues,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sizes {
    /// Elements in an array, pixels in an image, and entries in a sparse matrix.
    pub len: usize,
    /// The side of the dense matrices.
    pub side: usize,
    pub bodies: usize,
    /// Elements in the buffer of the small launches. That of the queues has a quarter as many.
    pub large: usize,
}

impl Sizes {
    /// Not multiples of a group, wherever a kernel has a guard for that.
    pub const QUICK: Self = Self {
        len: 5000,
        side: TILE * WORK,
        bodies: 300,
        large: 1 << 16,
    };

    /// Arrays of 2^`power` elements, and other inputs that take comparable time.
    pub fn of(power: u32) -> Self {
        Self {
            len: 1 << power,
            side: (1 << ((power - 4) / 2)).max(TILE * WORK),
            bodies: 1 << ((2 * power - 4) / 3),
            large: 1 << 26,
        }
    }

    fn image(self) -> (usize, usize) {
        let width = self.len.isqrt();
        (width, self.len / width)
    }
}

impl Workload {
    pub fn name(self) -> String {
        let value = self.to_possible_value().expect("none is skipped");
        value.get_name().to_owned()
    }

    /// Whether it is one of the fourteen that work through their whole input.
    pub fn is_kernel(self) -> bool {
        self <= Self::GridStride
    }

    /// Whether it is one of the ten that follow the four basic patterns.
    pub fn is_of_the_ten(self) -> bool {
        (Self::Stencil..=Self::GridStride).contains(&self)
    }

    /// Its median time. Fails if its result is wrong.
    pub fn run(self, runner: &dyn Runner, sizes: Sizes) -> Result<f64> {
        let Sizes { len, large, .. } = sizes;
        match self {
            Self::Saxpy => saxpy(runner, "saxpy", len, len),
            Self::Reduction => reduction(runner, len),
            Self::Matmul => product(runner, "matmul", sizes.side, 1),
            Self::Histogram => histogram(runner, len),
            Self::Stencil => stencil(runner, sizes.image()),
            Self::Transpose => transpose(runner, sizes.image()),
            Self::Grey => grey(runner, len),
            Self::Spmv => spmv(runner, len / ROW),
            Self::Nbody => nbody(runner, sizes.bodies),
            Self::Bitonic => bitonic(runner, len),
            Self::Scan => scan(runner, len),
            Self::Gemm => product(runner, "gemm", sizes.side, WORK),
            Self::Hash => hash(runner, len),
            Self::GridStride => saxpy(runner, "grid_stride", len, len / 256),
            Self::SmallAffine => sparse_counts(runner, false, large, 16),
            Self::SmallScatter => sparse_counts(runner, true, large, 16),
            // Enough work-items to reach every page of the buffer.
            Self::Queues => sparse_counts(runner, true, large / 4, large / 1024),
        }
        .with_context(|| self.name())
    }
}

fn digits(len: usize, seed: u64) -> Vec<f32> {
    generate(len, seed, |rng| f32::from(rng.random_range(0..10u8)))
}

fn words(len: usize, seed: u64) -> Vec<u32> {
    generate(len, seed, |rng| rng.random())
}

fn verify(len: usize, holds: impl Fn(usize) -> bool + Sync) -> Result<()> {
    ensure_all(len, "the result is wrong", holds)
}

fn saxpy(runner: &dyn Runner, kernel: &str, len: usize, work_items: usize) -> Result<f64> {
    let (x, y) = (digits(len, 1), digits(len, 2));
    let mut found = y.clone();
    let arguments = &mut [input(&x), output(&mut found), float(2.0), int(len)];
    let seconds = runner.time(kernel, line(work_items), arguments)?;
    let factor = 2.0 * runner.runs().total() as f32;
    verify(len, |i| found[i] == factor * x[i] + y[i])?;
    Ok(seconds)
}

fn reduction(runner: &dyn Runner, len: usize) -> Result<f64> {
    let (values, mut sums) = (digits(len, 3), vec![-1f32; len.div_ceil(GROUP)]);
    let arguments = &mut [
        input(&values),
        output(&mut sums),
        Local(4 * GROUP),
        int(len),
    ];
    let seconds = runner.time("reduction", line(len), arguments)?;
    verify(sums.len(), |group| {
        sums[group] == values[group * GROUP..].iter().take(GROUP).sum::<f32>()
    })?;
    Ok(seconds)
}

/// Each work-item computes `work` by `work` elements.
fn product(runner: &dyn Runner, kernel: &str, side: usize, work: usize) -> Result<f64> {
    let (a, b) = (digits(side * side, 4), digits(side * side, 5));
    let mut c = vec![-1f32; side * side];
    let arguments = &mut [input(&a), input(&b), output(&mut c), int(side)];
    let seconds = runner.time(kernel, plane(side / work, side / work), arguments)?;

    // Freivalds' test: compare both sides' effect on a vector, in quadratic time.
    let apply = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
        let dot = |row: &[f32]| row.iter().zip(vector).map(|(&m, v)| m as f64 * v).sum();
        matrix.chunks(side).map(dot).collect()
    };
    let vector = generate(side, 6, |rng| f64::from(rng.random_range(1..1000)));
    let (expected, found) = (apply(&a, &apply(&b, &vector)), apply(&c, &vector));
    verify(side, |row| found[row] == expected[row])?;
    Ok(seconds)
}

fn histogram(runner: &dyn Runner, len: usize) -> Result<f64> {
    let (values, mut bins) = (words(len, 7), [0u32; BINS]);
    let arguments = &mut [input(&values), output(&mut bins), int(len)];
    let seconds = runner.time("histogram", line(len), arguments)?;
    let mut expected = [0; BINS];
    for value in values {
        expected[value as usize % BINS] += runner.runs().total() as u32;
    }
    verify(BINS, |bin| bins[bin] == expected[bin])?;
    Ok(seconds)
}

fn stencil(runner: &dyn Runner, (width, height): (usize, usize)) -> Result<f64> {
    let (old, mut new) = (digits(width * height, 8), vec![-1f32; width * height]);
    let arguments = &mut [input(&old), output(&mut new), int(width), int(height)];
    let seconds = runner.time("stencil", plane(width, height), arguments)?;
    verify(old.len(), |i| {
        if (1..width - 1).contains(&(i % width)) && (1..height - 1).contains(&(i / width)) {
            let around = old[i - 1] + old[i + 1] + old[i - width] + old[i + width];
            new[i] == old[i] / 2.0 + around / 8.0
        } else {
            new[i] == old[i]
        }
    })?;
    Ok(seconds)
}

fn transpose(runner: &dyn Runner, (width, height): (usize, usize)) -> Result<f64> {
    let (old, mut new) = (digits(width * height, 9), vec![-1f32; width * height]);
    let arguments = &mut [input(&old), output(&mut new), int(width), int(height)];
    let seconds = runner.time("transpose", plane(width, height), arguments)?;
    verify(old.len(), |i| new[i % width * height + i / width] == old[i])?;
    Ok(seconds)
}

fn grey(runner: &dyn Runner, len: usize) -> Result<f64> {
    let pixels = generate(len, 10, |rng| rng.random::<[u8; 3]>());
    let mut found = vec![[0u8, 1, 2]; len];
    let arguments = &mut [input(&pixels), output(&mut found), int(len)];
    let seconds = runner.time("grey", line(len), arguments)?;
    verify(len, |i| {
        let [red, green, blue] = pixels[i].map(u32::from);
        found[i] == [((77 * red + 150 * green + 29 * blue) / 256) as u8; 3]
    })?;
    Ok(seconds)
}

fn spmv(runner: &dyn Runner, rows: usize) -> Result<f64> {
    let mut starts = vec![0u32];
    for length in generate(rows, 11, |rng| rng.random_range(ROW / 2..=ROW * 3 / 2)) {
        starts.push(starts[starts.len() - 1] + length as u32);
    }
    let entries = starts[rows] as usize;
    let columns = generate(entries, 12, |rng| rng.random_range(0..rows as u32));
    let (values, x, mut y) = (digits(entries, 13), digits(rows, 14), vec![-1f32; rows]);
    let arguments = &mut [
        input(&starts),
        input(&columns),
        input(&values),
        input(&x),
        output(&mut y),
        int(rows),
    ];
    let seconds = runner.time("spmv", line(rows), arguments)?;
    verify(rows, |row| {
        let entries = starts[row] as usize..starts[row + 1] as usize;
        let terms = entries.map(|j| values[j] * x[columns[j] as usize]);
        y[row] == terms.sum::<f32>()
    })?;
    Ok(seconds)
}

fn nbody(runner: &dyn Runner, count: usize) -> Result<f64> {
    let bodies = generate(count, 15, |rng| rng.random::<[f32; 4]>());
    let mut pulls = vec![[f32::NAN; 4]; count];
    let tile = Local(size_of::<[f32; 4]>() * GROUP);
    let arguments = &mut [input(&bodies), output(&mut pulls), tile, int(count)];
    let seconds = runner.time("nbody", line(count), arguments)?;

    // All pairs would take the host minutes, so the rest need only have been written.
    let spacing = (count / 256) | 1;
    verify(count, |i| {
        if !i.is_multiple_of(spacing) {
            return pulls[i].iter().all(|it| it.is_finite());
        }
        let (mut expected, mut magnitude) = ([0f64; 3], 0f64);
        for other in &bodies {
            let offset = [0, 1, 2].map(|axis| f64::from(other[axis] - bodies[i][axis]));
            let square = offset.iter().map(|it| it * it).sum::<f64>() + 0.01;
            let scale = f64::from(other[3]) / (square * square.sqrt());
            (0..3).for_each(|axis| expected[axis] += scale * offset[axis]);
            magnitude += scale * square.sqrt();
        }
        (0..3).all(|axis| (f64::from(pulls[i][axis]) - expected[axis]).abs() < 1e-4 * magnitude)
    })?;
    Ok(seconds)
}

fn bitonic(runner: &dyn Runner, len: usize) -> Result<f64> {
    let (mut keys, mut found) = (words(len, 16), vec![0u32; len]);
    let arguments = &mut [input(&keys), output(&mut found), int(len)];
    let seconds = runner.time("bitonic", line(len), arguments)?;
    keys.par_chunks_mut(GROUP).for_each(<[_]>::sort_unstable);
    verify(len, |i| found[i] == keys[i])?;
    Ok(seconds)
}

fn scan(runner: &dyn Runner, len: usize) -> Result<f64> {
    let (values, mut sums) = (words(len, 17), vec![0u32; len]);
    let arguments = &mut [
        input(&values),
        output(&mut sums),
        Local(8 * GROUP),
        int(len),
    ];
    let seconds = runner.time("scan", line(len), arguments)?;
    verify(len, |i| {
        let before = if i.is_multiple_of(GROUP) {
            0
        } else {
            sums[i - 1]
        };
        sums[i] == before.wrapping_add(values[i])
    })?;
    Ok(seconds)
}

fn hash(runner: &dyn Runner, len: usize) -> Result<f64> {
    let (values, mut found) = (words(len, 18), vec![0u32; len]);
    let arguments = &mut [input(&values), output(&mut found), int(len)];
    let seconds = runner.time("hash", line(len), arguments)?;
    verify(len, |i| {
        let (mut schedule, mut hash) = ([0u32; 80], values[i]);
        for (t, word) in (0u32..).zip(&mut schedule[..16]) {
            *word = values[i].wrapping_add(t.wrapping_mul(0x9e37_79b9));
        }
        for t in 16..80 {
            let mixed = schedule[t - 3] ^ schedule[t - 8] ^ schedule[t - 14] ^ schedule[t - 16];
            schedule[t] = mixed.rotate_left(1);
            hash = hash.rotate_left(5).wrapping_add(schedule[t]);
        }
        found[i] == hash
    })?;
    Ok(seconds)
}

/// A few work-items each count the runs in one element, spread evenly over `len`.
fn sparse_counts(runner: &dyn Runner, is_indexed: bool, len: usize, items: usize) -> Result<f64> {
    let (stride, mut counts) = (len / items, vec![0u32; len]);
    let seconds = if is_indexed {
        let places = Vec::from_iter((0..items).rev().map(|i| (i * stride) as u32));
        let arguments = &mut [input(&places), output(&mut counts), int(items)];
        runner.time("scatter", line(items), arguments)?
    } else {
        let arguments = &mut [output(&mut counts), int(stride), int(items)];
        runner.time("strided", line(items), arguments)?
    };
    let runs = runner.runs().total() as u32;
    verify(len, |i| {
        counts[i] == if i.is_multiple_of(stride) { runs } else { 0 }
    })?;
    Ok(seconds)
}
