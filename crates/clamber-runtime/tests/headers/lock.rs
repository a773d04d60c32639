//! `<clamber/lock.h>`.

use clamber_runtime::{Kernel, Result};

use crate::grid::Grid;
use crate::{DEVICE, run, source};

at_both_scales!(
    sections_form_one_chain,
    any_path_may_lead_in_and_out,
    local_data_is_protected_between_barriers
);

fn kernel(name: &str) -> Result<Kernel> {
    DEVICE.build(&source(include_str!("lock.cl")))?.kernel(name)
}

fn sections_form_one_chain(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("enrol")?;
    let mut lock = DEVICE.zeros::<u32>(1)?;
    for &grid in grids {
        let (mut length, mut digest) = (DEVICE.zeros::<u32>(1)?, DEVICE.zeros::<u32>(1)?);
        let mut book = DEVICE.zeros::<u32>(grid.items())?;
        let launch = grid.launch(&kernel).arg(&mut lock).arg(&mut length);
        run(launch.arg(&mut digest).arg(&mut book))?;

        let mut book = book.to_vec()?;
        let mix = |digest: u32, item: &u32| digest.wrapping_mul(31).wrapping_add(*item);
        let replayed = book[..book.len() - 1].iter().fold(0, mix);
        assert_eq!(length.to_vec()?, [grid.items() as u32], "{grid:?}");
        assert_eq!(digest.to_vec()?, [replayed], "{grid:?}");
        book.sort_unstable();
        assert!(book.into_iter().eq(0..grid.items() as u32), "{grid:?}");
        assert_eq!(lock.to_vec()?, [0], "{grid:?}");
    }
    Ok(())
}

fn any_path_may_lead_in_and_out(grids: &[Grid]) -> Result<()> {
    const BINS: usize = 61;
    let kernel = kernel("scatter")?;
    for &grid in grids {
        let (mut locks, mut totals) = (DEVICE.zeros::<u32>(BINS)?, DEVICE.zeros::<u64>(BINS)?);
        let mut evaluations = DEVICE.zeros::<u32>(grid.items())?;
        let launch = grid.launch(&kernel).arg(&mut locks).arg(BINS as u32);
        run(launch.arg(&mut totals).arg(&mut evaluations))?;

        let mut expected = [0; BINS];
        for (item, evaluated) in evaluations.to_vec()?.into_iter().enumerate() {
            let (visits, enters) = (item % 4, item % 7 != 0);
            assert_eq!(evaluated as usize, visits * if enters { 1 } else { 100 });
            for visit in (0..visits).filter(|_| enters) {
                let terms = [1, item as u64, (visit as u64) << 40];
                expected[(item / 3 + visit) % BINS] += terms[..=item % 3].iter().sum::<u64>();
            }
        }
        assert_eq!(totals.to_vec()?, expected, "{grid:?}");
        assert_eq!(locks.to_vec()?, [0; BINS], "{grid:?}");
    }
    Ok(())
}

fn local_data_is_protected_between_barriers(grids: &[Grid]) -> Result<()> {
    let kernel = kernel("tally")?;
    for &grid in grids {
        let mut locks = DEVICE.zeros::<u32>(grid.groups)?;
        let mut totals = DEVICE.zeros::<u32>(grid.groups)?;
        run(grid.launch(&kernel).arg(&mut locks).arg(&mut totals))?;
        let total: u32 = (1..=grid.size() as u32).sum();
        assert!(totals.to_vec()?.iter().all(|&it| it == total), "{grid:?}");
    }
    Ok(())
}
