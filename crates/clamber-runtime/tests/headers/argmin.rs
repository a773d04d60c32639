//! `<clamber/argmin.h>`.

use std::fmt::Debug;

use clamber_runtime::{Element, Result};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::grid::Grid;
use crate::{DEVICE, has_64_bit_atomics, rng, run, source};

at_both_scales!(floats, integers);

/// The first work-item's index, which is the highest that can be told from none.
const LAST: u32 = u32::MAX - 1;

fn floats(grids: &[Grid]) -> Result<()> {
    let (nan, infinity, mut rng) = (f32::NAN, f32::INFINITY, rng());
    let any_bits = Vec::from_iter((0..50_000).map(|_| f32::from_bits(rng.random())));
    let choices: [&[f32]; 6] = [
        &any_bits,
        &[0.0, -0.0, 1e-45],
        &[nan, -nan, infinity],
        &[nan, -nan],
        &[-infinity, f32::MIN, -1.0],
        &[0.5, 0.25, 3.0],
    ];
    check("float", grids, &choices)
}

fn integers(grids: &[Grid]) -> Result<()> {
    let signed: [&[i32]; 3] = [&[i32::MIN, -1, 0, i32::MAX], &[-1, 0, 1], &[i32::MAX]];
    check("int", &grids[1..2], &signed)?;
    let spread = Vec::from_iter((0..50_000).map(|it| it * 85_000));
    check::<u32>("uint", grids, &[&spread, &[1, 1 << 31], &[u32::MAX]])
}

fn check<T: Element + PartialOrd + Debug>(
    name: &str,
    grids: &[Grid],
    choices: &[&[T]],
) -> Result<()> {
    let program = DEVICE.build(&source(include_str!("argmin.cl")).define("NUMBER", name));
    if !has_64_bit_atomics() {
        let error = program.unwrap_err().to_string();
        assert!(error.contains("argmin.h needs a device with"), "{error}");
        return Ok(());
    }
    let program = program?;
    let (find, unpack, mut rng) = (program.kernel("find")?, program.kernel("unpack")?, rng());
    for &grid in grids {
        for choices in choices {
            let values = (0..grid.items()).map(|_| *choices.choose(&mut rng).unwrap());
            let values = Vec::from_iter(values);
            let (uploaded, count) = (DEVICE.upload(&values)?, 1 + grid.groups);
            let mut bests = DEVICE.upload(&vec![u64::MAX; count])?;
            run(grid.launch(&find).arg(&uploaded).arg(LAST).arg(&mut bests))?;
            let (mut least, mut indices) = (DEVICE.zeros::<T>(count)?, DEVICE.zeros::<u32>(count)?);
            let launch = unpack.launch(count).group(1).arg(&bests);
            run(launch.arg(&mut least).arg(&mut indices))?;

            let (bests, least, indices) = (bests.to_vec()?, least.to_vec()?, indices.to_vec()?);
            let parts = std::iter::once(0..grid.items()).chain(grid.members());
            for (part, items) in parts.enumerate() {
                let entries = items.map(|item| (values[item], LAST - item as u32));
                let numbers = entries.filter(|it| it.0.partial_cmp(&it.0).is_some());
                let expected = numbers.min_by(|a, b| a.partial_cmp(b).unwrap());
                let found = (indices[part] != u32::MAX).then_some((least[part], indices[part]));
                assert_eq!(found, expected, "{name}, {grid:?}, part {part}");
                assert_eq!(bests[part] as u32, indices[part]);
            }
        }
    }
    Ok(())
}
