//! `<clamber/atomic.h>`.

use clamber_runtime::{Element, Kernel, Result};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::grid::Grid;
use crate::{DEVICE, has_64_bit_atomics, rng, run, source};

at_both_scales!(floats, doubles);

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// The cells' usual starting values.
const EMPTY: [f64; 3] = [0.0, INFINITY, -INFINITY];

/// A floating-point type on the device. The oracle works in `f64`.
trait Real: Element + Into<f64> {
    const NAME: &str;
    fn rounded(value: f64) -> Self;
}

impl Real for f32 {
    const NAME: &str = "float";
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const NAME: &str = "double";
    fn rounded(value: f64) -> Self {
        value
    }
}

fn floats(grids: &[Grid]) -> Result<()> {
    check::<f32>(grids, 1.0)
}

/// The unit has bits in both halves of a double.
fn doubles(grids: &[Grid]) -> Result<()> {
    if !has_64_bit_atomics() {
        let error = build::<f64>("").unwrap_err().to_string();
        assert!(error.contains("double"), "{error}");
        return Ok(());
    }
    check::<f64>(grids, 1.0 + 0.5f64.powi(25))
}

fn build<T: Real>(options: &str) -> Result<Kernel> {
    let source = source(include_str!("atomic.cl")).define("NUMBER", T::NAME);
    DEVICE.build(&source.option(options))?.kernel("combine")
}

/// The launch's three cells, and then each group's.
fn combine<T: Real>(
    kernel: &Kernel,
    grid: Grid,
    start: [f64; 3],
    values: &[f64],
) -> Result<Vec<f64>> {
    let upload = |all: &[f64]| DEVICE.upload(&Vec::from_iter(all.iter().map(|&it| T::rounded(it))));
    let (values, mut cells) = (upload(values)?, upload(&start.repeat(1 + grid.groups))?);
    run(grid.launch(kernel).arg(&values).arg(&mut cells))?;
    Ok(cells.to_vec()?.into_iter().map(Into::into).collect())
}

fn oracle([sum, least, greatest]: [f64; 3], values: &[f64]) -> [f64; 3] {
    let numbers = |start| {
        values
            .iter()
            .copied()
            .chain([start])
            .filter(|it| !it.is_nan())
    };
    [
        values.iter().fold(sum, |sum, value| sum + value),
        numbers(least).min_by(f64::total_cmp).unwrap_or(NAN),
        numbers(greatest).max_by(f64::total_cmp).unwrap_or(NAN),
    ]
}

/// Compares the cells from `first` on: a sum is left out where it depends on the order.
fn compare<T: Real>(
    kernel: &Kernel,
    grid: Grid,
    start: [f64; 3],
    values: &[f64],
    first: usize,
) -> Result<()> {
    let cells = combine::<T>(kernel, grid, start, values)?;
    let parts = [values].into_iter().chain(values.chunks(grid.size()));
    for (found, part) in cells.chunks(3).zip(parts) {
        let expected = oracle(start, part);
        let is_same = |(a, b): (&f64, f64)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        assert!(
            found.iter().zip(expected).skip(first).all(is_same),
            "{found:?} is not {expected:?}: {grid:?}, from {start:?}, of {:?}...",
            &values[..8]
        );
    }
    Ok(())
}

/// Small multiples of `unit` must sum exactly, in any order.
fn check<T: Real>(grids: &[Grid], unit: f64) -> Result<()> {
    let (kernel, mut rng) = (build::<T>("")?, rng());
    let whole = Vec::from_iter((-7..=8).map(|it| f64::from(it) * unit));
    for &grid in grids {
        for (start, choices) in [
            (EMPTY, &whole[..]),
            ([100.0, -3.0, 3.0], &whole),
            ([NAN, NAN, NAN], &whole[..7]),
            ([-0.0, -NAN, -NAN], &whole[8..]),
            (EMPTY, &[NAN, -NAN, -2.0, 5.0]),
            ([1.0, NAN, 2.0], &[NAN, -NAN]),
            (EMPTY, &[INFINITY, -INFINITY, 1.0]),
            ([-0.0, 0.0, -0.0], &[0.0, -0.0]),
            ([-0.0, INFINITY, -INFINITY], &[-0.0]),
        ] {
            let values = (0..grid.items()).map(|_| *choices.choose(&mut rng).unwrap());
            compare::<T>(&kernel, grid, start, &Vec::from_iter(values), 0)?;
        }
        // Each of these is a new record, if work-items come in order.
        let middle = grid.items() as f64 / 2.0;
        for sign in [1.0, -1.0] {
            let values = (0..grid.items()).map(|item| (item as f64 - middle) * sign * unit);
            compare::<T>(&kernel, grid, EMPTY, &Vec::from_iter(values), 1)?;
        }
    }
    Ok(())
}

#[test]
fn under_fast_math_a_sum_is_within_rounding_and_nan_is_still_ignored() -> Result<()> {
    let (kernel, mut rng) = (build::<f32>("-cl-fast-relaxed-math")?, rng());
    let grid = crate::grid::quick()[1];
    let mut values = Vec::from_iter((0..grid.items()).map(|_| f64::from(rng.random::<f32>())));
    let sum = combine::<f32>(&kernel, grid, EMPTY, &values)?[0];
    assert!(
        (sum / oracle(EMPTY, &values)[0] - 1.0).abs() < 2e-5,
        "{sum}"
    );
    values[9] = NAN;
    compare::<f32>(&kernel, grid, EMPTY, &values, 1)
}
